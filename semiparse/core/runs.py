"""A loop's folder: its settings, curve, report, trees and models."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

from semiparse.core import registry
from semiparse.core.curve import write_curve
from semiparse.core.data import Sentence
from semiparse.core.errors import SetupError, Waiting
from semiparse.core.files import StrPath, read_text, write_text
from semiparse.core.formats import write
from semiparse.core.interfaces import Grammar
from semiparse.core.loop import Loop
from semiparse.core.model import ModelLike
from semiparse.core.modelfile import EXTENSION
from semiparse.core.options import is_trained, values_of
from semiparse.core.report import write_report

SETTINGS, CURVE, REPORT = "run.json", "curve.csv", "report.html"
TREE_EXTENSIONS = {"constituency": ".mrg", "dependency": ".conllu"}

_Asked = dict[int, list[list[str]]]


def _digest(sentences: Iterable[Sentence] | None) -> str:
    digest, count = hashlib.sha256(), 0
    for sentence in sentences or ():
        digest.update(repr((sentence.words, getattr(sentence, "parts", ()))).encode())
        count += 1
    return f"{count} sentences, digest {digest.hexdigest()[:12]}" if count else "none"


def _learned(grammar: Grammar) -> str:
    data, arrays = grammar.dump()
    digest = hashlib.sha256(json.dumps(data).encode())
    for array in arrays.values():
        digest.update(array.tobytes())
    return f"trained, digest {digest.hexdigest()[:12]}"


def describe(loop: Loop) -> dict[str, str]:
    """What makes a run the run that it is. Ask before its first round."""

    def component(kind: str, value: object) -> str:
        options = ", ".join(f"{name}={value}" for name, value in values_of(value).items())
        return registry.name_of(kind, value) + (f" ({options})" if options else "")

    facts = {"loop": loop.recipe}
    for student in loop.students:
        start = student.trainer.start
        parts = {
            "grammar": start.grammar,
            "parser": start.parser,
            "learner": student.trainer.learner,
        }
        facts[f"model {student.name}"] = "; ".join(component(*pair) for pair in parts.items())
        if is_trained(start.grammar):
            facts[f"model {student.name}"] += f"; {_learned(start.grammar)}"
    for kind in ("scorer", "selector", "oracle"):
        facts[kind] = component(kind, getattr(loop, kind)) if getattr(loop, kind) else "none"
    facts |= {name: str(getattr(loop, name)) for name in ("batch", "candidates", "seed")}
    return facts | {
        name: _digest(getattr(loop, name)) for name in ("labelled", "pool", "dev", "test")
    }


def _claim(folder: Path, facts: dict[str, str], rounds: int, outputs: Sequence[Path]) -> _Asked:
    """Take the folder, unless that would overwrite another run or a longer one.

    Returns what this run has asked of an annotator so far.
    """
    advice = "Choose another folder, or remove this one."
    asked: _Asked = {}
    if (folder / SETTINGS).is_file():
        try:
            earlier = dict(json.loads(read_text(folder / SETTINGS)))
            asked = {int(number): keys for number, keys in dict(earlier.get("asked", {})).items()}
        except (TypeError, ValueError):
            earlier = {}
        done = read_text(folder / CURVE).count("\n") - 1 if (folder / CURVE).is_file() else 0
        different = [key for key in facts if earlier.get(key) != facts[key]]
        if done and different:
            raise SetupError(f"{folder} holds another run (its {different[0]} differs). {advice}")
        if done > (rounds + 1) * sum(key.startswith("model ") for key in facts):
            raise SetupError(f"{folder} holds more rounds of this run. {advice}")
        asked = {} if different else asked
    elif taken := [path.name for path in outputs if path.exists()]:
        raise SetupError(f"{folder} already has a {taken[0]}, which would be lost. {advice}")
    _write_settings(folder, facts, asked)
    return asked


def _write_settings(folder: Path, facts: dict[str, str], asked: _Asked) -> None:
    with write_text(folder / SETTINGS) as stream:
        json.dump({**facts, "asked": asked} if asked else facts, stream, indent=2)


def learn(
    recipe: str,
    models: ModelLike | Sequence[ModelLike],
    *,
    rounds: int = 10,
    folder: StrPath | None = None,
    on_round: Callable[[Loop], None] = lambda loop: None,
    **arguments: Any,
) -> Loop:
    """Make a `Loop` of the other arguments and run it, writing each round's results to a folder."""
    if str(folder) == "-":
        raise SetupError("a run needs a folder, and cannot go to standard output")
    loop = Loop(recipe, models, folder=folder, **arguments)
    facts = describe(loop) if folder else {}
    save = _saver(loop, Path(folder), rounds, facts) if folder else lambda: None
    try:
        for _ in loop.run(rounds):
            save()
            on_round(loop)
    except Waiting:
        # A mended answer changes the model, and with it later choices that are already answered.
        if folder:
            _write_settings(Path(folder), facts, loop.asked)
        raise
    return loop


def _saver(loop: Loop, folder: Path, rounds: int, facts: dict[str, str]) -> Callable[[], None]:
    extension = TREE_EXTENSIONS[loop.students[0].model.grammar.formalism]
    models = [folder / f"{student.name}{EXTENSION}" for student in loop.students]
    trees = [folder / f"{student.name}-labelled{extension}" for student in loop.students]
    loop.asked = _claim(folder, facts, rounds, [folder / CURVE, folder / REPORT, *models, *trees])

    def save() -> None:
        for student, model_path, trees_path in zip(loop.students, models, trees, strict=True):
            student.kept.save(model_path)
            write(student.examples, trees_path)
        write_curve(folder / CURVE, loop.curve)
        curves = {s.name: [row for row in loop.curve if row.model == s.name] for s in loop.students}
        write_report(folder / REPORT, curves, title=loop.recipe, metric=loop.metric, facts=facts)

    return save

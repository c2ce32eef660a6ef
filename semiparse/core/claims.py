"""What makes a run the run that it is, and the right to write in a folder."""

from __future__ import annotations

import contextlib
import hashlib
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from semiparse.core import registry
from semiparse.core.data import Sentence
from semiparse.core.errors import SetupError
from semiparse.core.files import check_writable, read_text, write_text
from semiparse.core.interfaces import Grammar
from semiparse.core.locks import locked
from semiparse.core.loop import Loop
from semiparse.core.options import is_trained, values_of
from semiparse.core.students import Student

SETTINGS, CURVE = "run.json", "curve.csv"

_ADVICE = "Choose another folder, or remove this one."
_LATER = ("options", "annotation")
"""Facts that the first release did not record."""
_FREE = ("asked", "dropped", "budget")
"""What may differ when a run goes on."""
_STEER_NOTHING = ("stop", "point_cost", "patience")

Asked = dict[int, list[list[str]]]


def _digest(sentences: Iterable[Sentence] | None) -> str:
    digest, count = hashlib.sha256(), 0
    for sentence in sentences or ():
        digest.update(repr((sentence.words, getattr(sentence, "parts", ()))).encode())
        count += 1
    return f"{count} sentences, digest {digest.hexdigest()[:12]}" if count else "none"


def _annotation(loop: Loop) -> str:
    """A digest of what `_digest` leaves out: tags, weights and the pool's hidden trees."""
    digest = hashlib.sha256()
    for sentences in loop.labelled, loop.pool if loop.pool.tagged else (), loop.dev, loop.test:
        for sentence in sentences or ():
            digest.update(ascii((sentence.tags, float(sentence.weight))).encode())
    digest.update((loop.oracle.edition() if loop.oracle else "").encode())
    return f"digest {digest.hexdigest()[:12]}"


def _learned(grammar: Grammar) -> str:
    data, arrays = grammar.dump()
    digest = hashlib.sha256(json.dumps(data).encode())
    for array in arrays.values():
        digest.update(array.tobytes())
    return f"trained, digest {digest.hexdigest()[:12]}"


def _component(kind: str, value: object) -> str:
    options = ", ".join(f"{name}={value}" for name, value in values_of(value).items())
    return registry.name_of(kind, value) + (f" ({options})" if options else "")


def _model(student: Student) -> str:
    start = student.trainer.start
    parts = {"grammar": start.grammar, "parser": start.parser, "learner": student.trainer.learner}
    text = "; ".join(_component(*pair) for pair in parts.items())
    return f"{text}; {_learned(start.grammar)}" if is_trained(start.grammar) else text


def describe(loop: Loop) -> dict[str, str]:
    """What makes a run the run that it is. Ask before its first round."""
    facts = {"loop": loop.recipe}
    facts |= {f"model {student.name}": _model(student) for student in loop.students}
    facts |= {f"adviser {n}": _model(adviser) for n, adviser in enumerate(loop.cast.advisers, 1)}
    for kind in ("scorer", "selector", "oracle"):
        facts[kind] = _component(kind, getattr(loop, kind)) if getattr(loop, kind) else "none"
    options = values_of(loop.cast.recipe).items()
    facts["options"] = ", ".join(f"{k}={v}" for k, v in options if k not in _STEER_NOTHING)
    facts |= {name: str(getattr(loop, name)) for name in ("batch", "candidates", "seed")}
    budget = loop.budget
    unusual = {
        "partial": loop.partial and "yes",
        "budget": budget.total and f"{budget.total} {budget.unit}",
        "round budget": budget.round and f"{budget.round} {budget.unit}",
        "assess every": loop.assess_every > 1 and f"{loop.assess_every} rounds",
    }
    facts |= {name: value for name, value in unusual.items() if value}
    facts |= {name: _digest(getattr(loop, name)) for name in ("labelled", "pool", "dev", "test")}
    return facts | {"annotation": _annotation(loop), "dropped": loop.pool.overlap}


def _same(earlier: object, now: str | None, first_release: bool) -> bool:
    """Components have gained options since the first release, which its folders cannot name."""
    if not (first_release and now and isinstance(earlier, str)):
        return earlier == now
    old, new = (re.findall(r"[^\s,;()]+", text) for text in (earlier, now))
    names = {word.partition("=")[0] for word in old}
    return sorted(old) == sorted(w for w in new if "=" not in w or w.partition("=")[0] in names)


def _difference(earlier: dict[str, Any], facts: dict[str, str]) -> str | None:
    first_release = "options" not in earlier
    for key in facts | earlier:
        free = key in _FREE or (first_release and key in _LATER)
        if not free and not _same(earlier.get(key), facts.get(key), first_release):
            return key
    old, new = (str(some.get("budget", "inf")).split() for some in (earlier, facts))
    raised = old[1:] == new[1:] and old[0].isdigit() and int(old[0]) <= int(new[0])
    return None if old == new or raised else "budget"


def _check(
    folder: Path, facts: dict[str, str], rounds: int, outputs: Sequence[str]
) -> Asked | None:
    if not (folder / SETTINGS).is_file():
        if taken := [name for name in outputs if (folder / name).exists()]:
            raise SetupError(f"{folder} already has a {taken[0]}, which would be lost. {_ADVICE}")
        return None
    try:
        earlier = dict(json.loads(read_text(folder / SETTINGS)))
        asked = {int(number): keys for number, keys in dict(earlier.get("asked", {})).items()}
    except (TypeError, ValueError):
        earlier, asked = {}, {}
    done = read_text(folder / CURVE).count("\n") - 1 if (folder / CURVE).is_file() else 0
    different = _difference(earlier, facts)
    if different and (done or "loop" not in earlier):
        raise SetupError(f"{folder} holds another run (its {different} differs). {_ADVICE}")
    if done > (rounds + 1) * sum(key.startswith("model ") for key in facts):
        raise SetupError(f"{folder} holds more rounds of this run. {_ADVICE}")
    return None if different else asked


@contextlib.contextmanager
def claim(
    folder: Path, facts: dict[str, str], rounds: int, outputs: Sequence[str]
) -> Iterator[Asked | None]:
    """Hold the folder, unless it has another run, a longer one, or a live one.

    Gives what this run has asked of an annotator so far, or None if it is new to the folder.
    """
    check_writable(folder / SETTINGS)
    _check(folder, facts, rounds, outputs)  # so that a folder that is refused gets no lock file
    folder.mkdir(parents=True, exist_ok=True)
    with locked(folder, f"{folder} is in use by a run that is still going"):
        yield _check(folder, facts, rounds, outputs)


def write_settings(folder: Path, facts: dict[str, str], asked: Asked) -> None:
    """Write what `claim` reads."""
    with write_text(folder / SETTINGS) as stream:
        json.dump({**facts, "asked": asked} if asked else facts, stream, indent=2)

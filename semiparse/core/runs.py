"""A loop's folder: its settings, curve, report, trees and models."""

from __future__ import annotations

import shutil
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from semiparse.core import checkpoints
from semiparse.core.claims import CURVE, SETTINGS, claim, describe, write_settings
from semiparse.core.curve import write_curve
from semiparse.core.errors import SetupError, Waiting, log
from semiparse.core.files import StrPath, write_binary, write_text
from semiparse.core.loop import Loop
from semiparse.core.model import ModelLike
from semiparse.core.modelfile import EXTENSION
from semiparse.core.report import write_report

REPORT, DETAILS = "report.html", "details.csv"
TREE_EXTENSIONS = {"constituency": ".mrg", "dependency": ".conllu"}


def learn(
    recipe: str,
    models: ModelLike | Sequence[ModelLike],
    *,
    rounds: int | None = None,
    folder: StrPath | None = None,
    on_round: Callable[[Loop], None] = lambda loop: None,
    **arguments: Any,
) -> Loop:
    """Make a `Loop` of the other arguments and run it, writing each round's results to a folder.

    If the folder holds the start of this run, the loop goes on from there.
    """
    if str(folder) == "-":
        raise SetupError("a run needs a folder, and cannot go to standard output")
    loop = Loop(recipe, models, folder=folder, **arguments)
    if folder:
        _Folder(loop, Path(folder)).run(loop.last_round(rounds), on_round)
    else:
        for _ in loop.run(rounds):
            on_round(loop)
    return loop


class _Folder:
    def __init__(self, loop: Loop, path: Path) -> None:
        self.loop, self.path, self.facts = loop, path, describe(loop)
        self.state = checkpoints.Checkpoints(loop, path)
        self.extension = TREE_EXTENSIONS[loop.students[0].model.grammar.formalism]
        self.shown: dict[str, int] = {}
        """The round of each model in the folder."""

    @property
    def outputs(self) -> list[str]:
        kinds = "labelled", "machine"
        ends = [EXTENSION, *(f"-{k}{end}" for k in kinds for end in (self.extension, ".partial"))]
        own = [student.name + end for student in self.loop.students for end in ends]
        return [CURVE, REPORT, DETAILS, checkpoints.FOLDER, *own]

    def run(self, rounds: int, on_round: Callable[[Loop], None]) -> None:
        loop = self.loop
        with claim(self.path, self.facts, rounds, self.outputs) as asked:
            for name in (*self.outputs, SETTINGS):  # what a killed run was writing
                for scratch in self.path.glob(f".{name}.*.tmp"):
                    scratch.unlink()
            for scratch in (self.path / checkpoints.FOLDER).glob(".*.tmp"):
                scratch.unlink()
            loop.asked = dict(asked or {})
            if asked is not None and self.state.restore():
                log.info("Going on from round %d.", loop.round - 1)
                write_settings(self.path, self.facts, asked)
                self.publish()
            else:
                if asked is None:
                    self.state.clear()
                write_settings(self.path, self.facts, loop.asked)
                self.state.clear()
            try:
                for _ in loop.run(rounds):
                    self.state.save()
                    self.publish()
                    on_round(loop)
            except Waiting:
                # A mended answer changes the model, and so later choices that are already answered.
                write_settings(self.path, self.facts, loop.asked)
                raise
            self.report()

    def publish(self) -> None:
        texts = self.state.texts
        for student in self.loop.students:
            if self.shown.get(student.name) != student.kept_round:
                with (
                    self.state.kept_path(student).open("rb") as source,
                    write_binary(self.path / f"{student.name}{EXTENSION}") as target,
                ):
                    shutil.copyfileobj(source, target)
                self.shown[student.name] = student.kept_round
            if self.loop.oracle:
                texts.setdefault(f"{student.name}-labelled{self.extension}", [])
        for name, trees in texts.items():
            with write_text(self.path / name) as stream:
                stream.write("".join(trees))
        self.report()

    def report(self) -> None:
        loop, facts = self.loop, self.facts | {"kept": kept_rounds(self.loop)}
        notes = {"held out": len(loop.course.held_out), "ended": loop.ending, "advice": loop.advice}
        curves = {s.name: [row for row in loop.curve if row.model == s.name] for s in loop.students}
        write_curve(self.path / DETAILS, loop.curve, details=True)
        write_report(
            self.path / REPORT,
            curves,
            title=loop.recipe,
            metric=loop.metric,
            facts=facts | {name: note for name, note in notes.items() if note},
        )
        write_curve(self.path / CURVE, loop.curve)


def kept_rounds(loop: Loop) -> str:
    """Which round's model each parser has kept, in words."""
    return ", ".join(f"{student.name} of round {student.kept_round}" for student in loop.students)

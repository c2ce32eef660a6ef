"""What a run needs to go on from its last round: a small file for each round, and the models.

A round counts once its file is there. Its models are written before it, and older ones are removed
after it, so a run may be killed at any moment.
"""

from __future__ import annotations

import functools
import itertools
import json
import re
import time
from collections import Counter
from pathlib import Path
from typing import Any

import attrs

from semiparse.core import modelfile
from semiparse.core.curve import SPENT, Round
from semiparse.core.data import Arc, ConstituencyTree, DependencyTree, Span, Tree
from semiparse.core.errors import InputError, log
from semiparse.core.files import read_text, write_text
from semiparse.core.formats import brackets, conllu, partial
from semiparse.core.formats.base import Format, Output, Source
from semiparse.core.loop import Loop
from semiparse.core.model import Model
from semiparse.core.students import Lesson, Student
from semiparse.core.tagset import TagSet

FOLDER = "state"


def round_of(name: str) -> int | None:
    """The round that a file makes count, if it is such a file."""
    found = re.fullmatch(rf"{FOLDER}/round-(\d+)\.json", name)
    return int(found[1]) if found else None


def _format(tree: Tree) -> Format:
    if isinstance(tree, ConstituencyTree):
        return partial.FORMAT if tree.partial else brackets.FORMAT
    return conllu.FORMAT


@functools.lru_cache(16)
def _tagset_text(tagset: TagSet) -> str:
    return json.dumps(attrs.asdict(tagset, recurse=False), default=sorted)


@functools.lru_cache(16)
def _tagset(text: str) -> TagSet:
    fields = json.loads(text)
    fields["equal_labels"] = tuple(map(tuple, fields["equal_labels"]))
    return TagSet(**fields | {k: frozenset(v) for k, v in fields.items() if type(v) is list})


def _dumped(tree: Tree, count: int, tagsets: dict[str, int]) -> dict[str, Any]:
    names = ["words", "tags", "parts", "id", "weight", "source"]
    data = {name: getattr(tree, name) for name in names} | {"absent": sorted(tree.absent, key=str)}
    if isinstance(tree, ConstituencyTree):
        number = tagsets.setdefault(_tagset_text(tree.tagset), len(tagsets))
        data |= {"partial": tree.partial, "root": tree.root, "tagset": number}
    return data | {"text": _format(tree).write(tree, Output(count)), "read": bool(tree.record)}


def _restored(data: dict[str, Any], tagsets: list[str]) -> Tree:
    kind, part = (ConstituencyTree, Span) if "root" in data else (DependencyTree, Arc)
    fields = {key: value for key, value in data.items() if key not in ("text", "read")}
    fields |= {key: [part(*items) for items in data[key]] for key in ("parts", "absent")}
    tagset: dict[str, Any] = {"tagset": _tagset(tagsets[data["tagset"]])} if "root" in data else {}
    tree: Tree = kind(**fields | tagset)
    if data["read"]:
        source = Source(data["text"].split("\n"), FOLDER, *tagset.values())
        read = next(_format(tree).read(source), None)
        if isinstance(read, Tree) and read == tree:
            return attrs.evolve(tree, parts=read.parts, record=read.record)
    return tree


class Checkpoints:
    """The state of one loop in one folder."""

    def __init__(self, loop: Loop, folder: Path) -> None:
        self._loop, self._folder = loop, folder / FOLDER
        self._saved = {student.name: 0 for student in loop.students}
        self.texts: dict[str, list[str]] = {}
        """The trees that the students have been given, by the name of the file that shows them."""

    def _path(self, number: int) -> Path:
        return self._folder / f"round-{number}.json"

    def _model_path(self, student: Student, number: int) -> Path:
        return self._folder / f"{student.name}-{0 if student.fixed else number}.spm"

    def kept_path(self, student: Student, number: int | None = None) -> Path:
        """The file of a student's kept model, or of the one that it kept in some round."""
        path = self._model_path(student, student.kept_round if number is None else number)
        return path.with_suffix(".kept.spm") if self._loop.course.held_out else path

    def _digest(self, asked: list[list[str]]) -> str:
        loop = self._loop
        keys = [key for n, some in enumerate(asked) if loop.cast.reviews(n) for key in some]
        return loop.oracle.digest(keys) if loop.oracle else ""

    def _note(self, student: Student, own: dict[str, Any], trees: list[Lesson]) -> None:
        if own["revised"]:
            self.texts |= {
                name: [] for name in self.texts if name.rpartition("-")[0] == student.name
            }
        for dumped, lesson in zip(own["lessons"], trees, strict=True):
            for kind, data, tree in zip(("labelled", "machine"), dumped, lesson, strict=True):
                if tree:
                    name = f"{student.name}-{kind}{_format(tree).extensions[0]}"
                    self.texts.setdefault(name, []).append(data["text"])
        self._saved[student.name] = len(student.lessons)

    def save(self) -> None:
        """Add the round that has just ended."""
        loop, number = self._loop, self._loop.round - 1
        tagsets: dict[str, int] = {}
        students, needed = [], set()
        for student in loop.students:
            models = {self._model_path(student, number): student.model}
            for path, model in (models | {self.kept_path(student): student.kept}).items():
                if not number or (
                    not student.fixed and (path in models or student.kept_round == number)
                ):
                    modelfile.write(path, model.grammar, model.parser)
                needed.add(path)
            revised = student.revision == number
            start = 0 if revised else self._saved[student.name]
            lessons = [
                [tree and _dumped(tree, count, tagsets) for tree in lesson]
                for count, lesson in enumerate(student.lessons[start:], start + 1)
            ]
            own = {"lessons": lessons, "revised": revised, "best": student.best}
            students.append(own | {"baseline": None if number else student.baseline})
            self._note(student, own, student.lessons[start:])
        asked = loop.asked.get(number, [])
        rows = [attrs.asdict(row) for row in loop.curve[-len(students) :]]
        state = {"rows": rows, "asked": asked, "answers": self._digest(asked)}
        with write_text(self._path(number)) as stream:
            stream.write(json.dumps(state | {"tagsets": list(tagsets), "students": students}))
        for path in set(self._folder.glob("*.spm")) - needed:
            path.unlink()

    def clear(self) -> None:
        """Forget every round, the first of them first."""
        self._path(0).unlink(missing_ok=True)
        for path in [*self._folder.glob("round-*.json"), *self._folder.glob("*.spm")]:
            path.unlink()

    def restore(self) -> bool:
        """Put a new loop where the last saved round left it, if that can be done.

        If an answer has been changed since, the loop is told only which sentences were asked for.
        """
        loop = self._loop
        paths = itertools.takewhile(Path.is_file, map(self._path, itertools.count()))
        try:
            states = [json.loads(read_text(path)) for path in paths]
            loop.asked |= {number: state["asked"] for number, state in enumerate(states) if number}
            if not states:
                return False
            if any(state["answers"] != self._digest(state["asked"]) for state in states):
                log.info("An answer has changed, so the run learns its answers afresh.")
                return False
            curve = [Round(**row) for state in states for row in state["rows"]]
            found = [self._read(n, states) for n in range(len(loop.students))]
        except (InputError, LookupError, TypeError, ValueError) as error:
            log.warning("%s is damaged, so the run is done again: %s", self._folder, error)
            return False
        for n, (student, (model, kept, rounds)) in enumerate(
            zip(loop.students, found, strict=True)
        ):
            student.model, student.kept = model, kept
            student.kept_round = states[-1]["rows"][n]["kept"]
            for own, lessons in rounds:
                if own["revised"]:
                    student.lessons = []
                student.lessons += lessons
                student.best, student.baseline = own["best"], own["baseline"] or student.baseline
                self._note(student, own, lessons)
            student.count(student.lessons)
        # A round that was assessed only for being the last may no longer be that.
        every = loop.assess_every
        loop.curve = [attrs.evolve(row, score=None) if row.round % every else row for row in curve]
        loop.spent = Counter({name: getattr(curve[-1], name) for name in SPENT})
        loop.pool.remove(key for state in states for some in state["asked"] for key in some)
        loop.started = time.perf_counter() - curve[-1].seconds
        return True

    def _read(
        self, n: int, states: list[dict[str, Any]]
    ) -> tuple[Model, Model, list[tuple[dict[str, Any], list[Lesson]]]]:
        student = self._loop.students[n]
        last = self._model_path(student, len(states) - 1)
        kept = self.kept_path(student, states[-1]["rows"][n]["kept"])
        models = {path: Model(*modelfile.read(path)) for path in {last, kept}}
        rounds = []
        for state in states:
            own, tagsets = state["students"][n], state["tagsets"]
            pairs = ([data and _restored(data, tagsets) for data in two] for two in own["lessons"])
            rounds.append((own, [Lesson(*pair) for pair in pairs]))
        return models[last], models[kept], rounds

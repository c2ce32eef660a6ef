"""Oracles that look their answers up."""

from __future__ import annotations

import hashlib
import json
import zlib
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import ClassVar, Literal

import attrs

from semiparse.core.annotation import identity
from semiparse.core.data import Sentence, Tree, is_fallback
from semiparse.core.errors import InputError, SetupError, Waiting, located, log
from semiparse.core.files import StrPath
from semiparse.core.formats import read, write
from semiparse.core.interfaces import Oracle, Question
from semiparse.core.options import option
from semiparse.core.runs import TREE_EXTENSIONS


def _digest(trees: Iterable[Tree | None]) -> str:
    digest = hashlib.sha256()
    for tree in trees:
        digest.update(json.dumps(tree and (tree.tags, tree.parts)).encode())
    return digest.hexdigest()


@attrs.define
class Gold(Oracle):
    """The pool's own trees, for a simulation."""

    offers: ClassVar[frozenset[str]] = frozenset({"gold"})

    _trees: dict[str, Tree] = attrs.field(factory=dict, init=False, repr=False)

    def begin(self, pool: Sequence[Sentence], folder: StrPath | None) -> None:
        self._trees = {}
        for sentence in pool:
            if not (isinstance(sentence, Tree) and sentence.complete):
                cause = (
                    "the oracle gold needs whole trees in the pool; for text, use the oracle file"
                )
                raise InputError(cause, sentence.place)
            self._trees[identity(sentence)] = sentence

    def trees(self, questions: Sequence[Question]) -> list[Tree | None]:
        return [self._trees[identity(question.sentence)] for question in questions]

    def edition(self) -> str:
        return _digest(self._trees.values())


@attrs.define
class File(Oracle):
    """Trees from files that an annotator fills in; the run waits for those that are missing."""

    answers_parts: ClassVar[bool] = False

    answers: str | None = option(None, "A file or folder of trees; by default the run's answers/.")
    unanswered: Literal["wait", "skip"] = option("wait", "What to do if a sentence has no tree.")
    tagset: str | None = option(None, "The tag set of the answers, as for --tagset.")
    _trees: dict[str, Tree] = attrs.field(factory=dict, init=False, repr=False)
    _folder: Path = attrs.field(factory=Path, init=False, repr=False)
    _batches: int = attrs.field(default=0, init=False, repr=False)

    @property
    def _answers(self) -> Path:
        return Path(self.answers or self._folder / "answers")

    def begin(self, pool: Sequence[Sentence], folder: StrPath | None) -> None:
        if not folder and (not self.answers or self.unanswered == "wait"):
            raise SetupError(
                "with no folder for the run, the oracle file needs answers and unanswered=skip"
            )
        self._folder, self._trees, self._batches = Path(folder or ""), {}, 0
        if not self.answers and not any(self._answers.glob("[!.]*")):
            return
        for tree in read(self._answers, tagset=self.tagset):
            if not isinstance(tree, Tree):
                raise InputError("an answer must be a tree", tree.place)
            earlier = self._trees.setdefault(identity(tree), tree)
            if earlier != tree and self.unanswered == "wait" and not self.answers:
                raise InputError(f"this sentence has another answer at {earlier.place}", tree.place)
        if not self.answers:  # trees from elsewhere may well cover more than the pool
            self._note_strays(pool)

    def _note_strays(self, pool: Sequence[Sentence]) -> None:
        known = {key for key in map(identity, pool) if key in self._trees}
        if strays := [tree for key, tree in self._trees.items() if key not in known]:
            more = f", nor are {len(strays) - 1} more" if strays[1:] else ""
            cause = f"these words are no sentence of the pool, so the tree is not used{more}"
            log.warning("%s", located(f"{cause}; keep the words as asked", strays[0].place))

    def trees(self, questions: Sequence[Question]) -> list[Tree | None]:
        self._batches = (questions and questions[0].round) or self._batches + 1
        found = [self._trees.get(identity(question.sentence)) for question in questions]
        missing = [
            q.proposal for q, tree in zip(questions, found, strict=True) if not tree and q.proposal
        ]
        if missing and self.unanswered == "wait":
            raise Waiting(self._request(missing, len(questions)))
        return [None if not tree or is_fallback(tree) else tree for tree in found]

    def digest(self, keys: Sequence[str]) -> str:
        return _digest(map(self._trees.get, keys))

    def _request(self, proposals: list[Tree], asked: int) -> str:
        name = f"batch-{self._batches}"
        if len(proposals) < asked:  # a name for just these, so that no stale file stands for them
            name += f"-rest-{zlib.crc32(repr(list(map(identity, proposals))).encode()):08x}"
        extension = TREE_EXTENSIONS[str(proposals[0].formalism)]
        while (self._answers / f"{name}{extension}").exists():  # moving it there would replace that
            name += "-again"
        path = self._folder / "questions" / f"{name}{extension}"
        if not path.exists():  # the annotator may be at work on it
            write(proposals, path)
        if not self.answers:
            self._answers.mkdir(exist_ok=True)
        where = (
            f"move it into {self._answers}"
            if self._answers.is_dir()
            else f"add them to {self._answers}"
        )
        return (
            f"Waiting for {len(proposals)} tree{'s' * (len(proposals) > 1)}. "
            f"Correct the proposals in {path}, {where}, and run the same command again."
        )

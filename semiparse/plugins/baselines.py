"""The baselines ``left``, ``right`` and ``random``: parsers, and empty grammars that name them."""

from __future__ import annotations

import functools
import hashlib
from abc import abstractmethod
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, Self

import attrs
import numpy as np

from semiparse.core.chart.arc_parses import ArcParse
from semiparse.core.chart.projective import FLAT, Batch
from semiparse.core.chart.rules import Floats
from semiparse.core.data import Formalism, Sentence, Tree
from semiparse.core.interfaces import Grammar, Learner, Parser, Training
from semiparse.core.options import option
from semiparse.core.parse import Parse, lazy
from semiparse.plugins.dmv.conventions import Conventions
from semiparse.plugins.dmv.punctuation import with_marks, without_marks

if TYPE_CHECKING:
    from semiparse.core.interfaces import Arrays

MAX_RANDOM = 1000
"""A longer sentence gets a fallback tree from ``random``, whose time is cubic."""


@functools.lru_cache(1024)
def _conventions(tags: frozenset[str | None]) -> Conventions:
    """Those of the tag set that has most of these tags. With none, marks are known by spelling."""
    best = max(_tag_sets(), key=lambda known: len(known.tags & tags))
    return best if best.tags & tags and None not in tags else Conventions()


@functools.cache
def _tag_sets() -> list[Conventions]:
    return [Conventions.load("ud"), Conventions.load("penn")]


@attrs.frozen
class Baseline(Parser):
    """A parser that ignores its grammar. Punctuation is passed over, and attached as dmv does."""

    formalism: ClassVar[Formalism | None] = "dependency"
    takes_tags: ClassVar[bool] = True
    batch: ClassVar[int] = 64

    keep_punctuation: bool = option(False, "Treat punctuation like other words.")

    @abstractmethod
    def heads(self, words: Sequence[str]) -> list[int] | None:
        """A projective tree of some words, or None if there are too many."""

    def parse(self, grammar: Any, sentences: Sequence[Sentence]) -> list[Parse]:
        return [_Parse(sentence, self) for sentence in sentences]


class _Parse(ArcParse):
    def __init__(self, sentence: Sentence, parser: Baseline) -> None:
        super().__init__(sentence, type(parser).__name__.lower())
        seen, kept = sentence, list(range(1, len(sentence) + 1))
        self._conventions = _conventions(frozenset(sentence.tags))
        if not parser.keep_punctuation:
            seen, kept = without_marks(sentence, self._conventions)
        heads = parser.heads(seen.words) if kept else None
        self._heads = heads and with_marks(sentence.words, kept, heads)
        if not heads:
            self.failure = f"it has {len(kept):,} words"

    def label(self, head: int, word: int) -> str:
        if head and self._conventions.is_punct(self.sentence.words[word - 1], self.tags[word - 1]):
            return "punct"
        return super().label(head, word)

    @lazy
    def failed(self) -> bool:
        return not self._heads

    @lazy
    def tree(self) -> Tree:
        return self.tree_of(self._heads) if self._heads else self.fallback()

    @property
    def arc_marginals(self) -> Floats:
        self._not_offered("marginals")


@attrs.frozen
class Left(Baseline):
    """The baseline in which each word's head is the one before it."""

    def heads(self, words: Sequence[str]) -> list[int]:
        return list(range(len(words)))


@attrs.frozen
class Right(Baseline):
    """The baseline in which each word's head is the next one."""

    def heads(self, words: Sequence[str]) -> list[int]:
        return [*range(2, len(words) + 1), 0]


@attrs.frozen
class Random(Baseline):
    """The baseline that draws each projective tree with the same chance."""

    seed: int = option(0, "With a sentence's words, it decides the tree; --seed sets it.", least=0)

    def seeded(self, seed: int) -> Self:
        return attrs.evolve(self, seed=seed)

    def heads(self, words: Sequence[str]) -> list[int] | None:
        if len(words) > MAX_RANDOM:
            return None
        digest = hashlib.sha256("\n".join(words).encode(errors="replace")).digest()
        rng = np.random.default_rng([self.seed, int.from_bytes(digest)])
        batch = Batch(np.zeros((1, len(words)), np.int32), exact=True)
        heads: list[int] = batch.sample(FLAT, rng)[1][0].tolist()
        return heads


@attrs.frozen
class Empty(Grammar):
    """A grammar with no parameters."""

    formalism: ClassVar[Formalism] = "dependency"
    default_learner: ClassVar[str] = "nothing"
    default_inducer: ClassVar[str | None] = "nothing"
    offers: ClassVar[frozenset[str]] = frozenset({"emptiness"})
    labels_arcs: ClassVar[bool] = False

    def dump(self) -> tuple[dict[str, Any], Arrays]:
        return {}, {}

    def restore(self, data: dict[str, Any], arrays: Arrays) -> Self:
        return self


class LeftGrammar(Empty):
    """The baseline parser left as a model. It needs no training."""

    default_parser: ClassVar[str] = "left"


class RightGrammar(Empty):
    """The baseline parser right as a model. It needs no training."""

    default_parser: ClassVar[str] = "right"


class RandomGrammar(Empty):
    """The baseline parser random as a model. It needs no training."""

    default_parser: ClassVar[str] = "random"


@attrs.frozen
class Nothing(Learner):
    """Leaves a baseline as it is."""

    needs: ClassVar[frozenset[str]] = Empty.offers
    incremental: ClassVar[bool] = True
    needs_examples: ClassVar[bool] = False

    def learn(self, grammar: Empty, examples: Iterable[Sentence], training: Training) -> Grammar:
        for _ in examples:  # faults in the input are reported as for any other model
            pass
        return grammar

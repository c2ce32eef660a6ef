"""Bases for the systems that hold a dmv and something more."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterable, Sequence
from typing import Any, ClassVar, Literal, Self

import attrs
import numpy as np

from semiparse.core.chart.rules import Ints
from semiparse.core.data import Sentence, Tree
from semiparse.core.drawing.markup import Markup
from semiparse.core.errors import InputError, log
from semiparse.core.parse import Parse, lazy
from semiparse.plugins.dmv.corpus import Block, Corpus
from semiparse.plugins.dmv.grammar import Dmv, fixed
from semiparse.plugins.dmv.parser import SplitHead
from semiparse.plugins.dmv.parses import DmvParse


@attrs.frozen(eq=False, slots=False)
class Extended(Dmv):
    """A grammar with a learner of its own, which is its `default_inducer`."""

    @property
    def default_learner(self) -> str:
        return str(self.default_inducer)

    def gather(self, examples: Iterable[Sentence]) -> Corpus:
        """Whole trees are not counted, but allow their sentences one tree."""
        return self._gather(examples, self.train_length or self.usual_length, trees=False)

    def begin(self, examples: Iterable[Sentence], rng: np.random.Generator) -> tuple[Self, Corpus]:
        """`start`, without the sentences whose known arcs no projective tree has."""
        start, corpus = self.start(self.gather(examples), rng)
        kept = [b.rows(np.isfinite(b.log_totals(start.tables))) for b in corpus.batches]
        projective = attrs.evolve(corpus, blocks=[Block(batch) for batch in kept if len(batch)])
        if not len(projective):
            raise InputError("no sentence has a projective tree that keeps to its known arcs")
        if left_out := len(corpus) - len(projective):
            log.warning("%s sentences have no projective tree and are left out", left_out)
        return start, projective

    def picture(self, sample: Sequence[Sentence]) -> Iterable[Markup]:
        return ()


@attrs.frozen(slots=False)
class Choosing(SplitHead):
    """A parser whose model has no chart, so that it gives a tree and no probabilities."""

    offers: ClassVar[frozenset[str]] = frozenset({"tree", "constraints"})

    decode: Literal["min-risk", "viterbi"] = fixed("min-risk")

    @abstractmethod
    def choose(self, grammar: Any, parse: DmvParse) -> Ints:
        """The heads of the words that the dmv's parse sees."""

    def parse(self, grammar: Dmv, sentences: Sequence[Sentence]) -> list[Parse]:
        return [_Chosen(parse, grammar, self) for parse in super().parse(grammar, sentences)]


class _Chosen(Parse):
    def __init__(self, inner: Any, grammar: Dmv, parser: Choosing) -> None:
        super().__init__(inner.sentence)
        self._inner: DmvParse = inner
        self._grammar, self._parser = grammar, parser
        self.failed, self.failure = inner.failed, inner.failure

    @lazy
    def tree(self) -> Tree:
        if self.failed or len(self._inner.seen) == 1:
            return self._inner.tree
        return self._inner.answer(self._parser.choose(self._grammar, self._inner))

"""The ``split-head`` Parser."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from typing import ClassVar, Literal, Self

import attrs
import numpy as np

from semiparse.core.chart.projective import Tables
from semiparse.core.chart.rules import Floats
from semiparse.core.data import Sentence
from semiparse.core.estimation import Expectation, ExpectingParser
from semiparse.core.interfaces import Grammar
from semiparse.core.options import option
from semiparse.core.parallel import spread
from semiparse.core.parse import QUESTIONS, Parse
from semiparse.core.pipeline import check_tag_set
from semiparse.plugins.dmv.corpus import Corpus
from semiparse.plugins.dmv.grammar import MAX_LENGTH, Dmv
from semiparse.plugins.dmv.parses import DmvParse

_HARD = 8.0
"""Weights to a greater power than this would leave the chart's range, so best trees are counted."""


@attrs.frozen(slots=False)
class SplitHead(ExpectingParser):
    """Exact projective parsing for dmv on the cubic split-head chart."""

    grammars: ClassVar[tuple[type[Grammar], ...]] = (Dmv,)
    offers: ClassVar[frozenset[str]] = (
        QUESTIONS | ExpectingParser.offers | {"constraints", "sample"}
    )
    needs: ClassVar[frozenset[str]] = frozenset({"tags"})
    batch: ClassVar[int] = 64

    decode: Literal["min-risk", "viterbi"] = option("min-risk", "How the tree is chosen.")
    repair: bool = option(False, "Turn round each arc from a determiner to its noun.")
    max_length: int = option(
        MAX_LENGTH, "Longer sentences get a fallback tree.", least=1, most=MAX_LENGTH
    )
    _power: float = 1.0
    _seed: int = 0

    def suited_to(self, grammar: Dmv) -> Self:
        suited = attrs.evolve(self)
        if grammar.classes:  # tags are then only carried through to the output
            vars(suited).update(needs=frozenset(), takes_tags=True)
        return suited

    def parse(self, grammar: Dmv, sentences: Sequence[Sentence]) -> list[Parse]:
        for sentence in () if grammar.classes else sentences:
            check_tag_set(sentence, grammar.trained.layout.tags)
        return [self.parse_of(sentence, grammar) for sentence in sentences]

    def parse_of(self, sentence: Sentence, grammar: Dmv) -> DmvParse:
        """The parse of one sentence."""
        return DmvParse(sentence, grammar, self)

    def sharpened(self, power: float, seed: int) -> Self:
        return attrs.evolve(self, power=power, seed=seed)

    def expect(self, grammar: Dmv, sentences: Sequence[Sentence]) -> Expectation:
        return self.expect_all(grammar, sentences, 1)

    def expect_all(
        self, grammar: Grammar, sentences: Iterable[Sentence], jobs: int | None
    ) -> Expectation:
        assert isinstance(grammar, Dmv)
        corpus, hard = grammar.numbered(sentences), self._power > _HARD
        tables = grammar.tables if hard or self._power == 1 else grammar.tables**self._power

        def work(number: int) -> tuple[Floats, Tables]:
            batch = corpus.blocks[number].batch
            if not hard:
                log_totals, counts, _ = batch.expect(tables)
                return log_totals / self._power, counts
            scores, heads = batch.best(tables, np.random.default_rng([self._seed, number]))
            return scores, batch.found(scores).count(tables, heads)

        return summed(grammar, corpus, spread(work, range(len(corpus.blocks)), jobs, [corpus]))


def summed(grammar: Dmv, corpus: Corpus, results: Iterable[tuple[Floats, Tables]]) -> Expectation:
    """An E-step's result, from the log totals and the counts of each of a corpus's batches."""
    total, log_likelihood, failed = grammar.tables.zeros(), 0.0, []
    for block, (log_totals, counts) in zip(corpus.blocks, results, strict=True):
        total += counts
        value = float(block.batch.weight @ log_totals)
        if not math.isfinite(value):
            found = np.isfinite(log_totals)
            value = float(block.batch.weight[found] @ log_totals[found])
            failed += [corpus.sentence(block, row) for row in np.flatnonzero(~found).tolist()]
        log_likelihood += value
    return Expectation(grammar.counts(total), log_likelihood, failed)

"""From a sentence to its forest: exhaustively, or coarse-to-fine."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from semiparse.core.chart.cky import Chart, Index
from semiparse.core.chart.constraints import Constraints, constraints_of
from semiparse.core.chart.dense import Dense
from semiparse.core.chart.forest import Forest
from semiparse.core.chart.refine import Refinement
from semiparse.core.chart.rules import Floats, Ints, Rules
from semiparse.core.data import Sentence
from semiparse.core.parse import lazy

_WIDENINGS = (1, 1e-2, 1e-6, 0)
_DENSE_SYMBOLS = 500
_FINER = 0.1
"""The threshold for fine edges, as a share of that for coarse items."""


class Emissions(NamedTuple):
    """The weight of each lexical symbol at each word, in the fine and the coarse grammar."""

    fine: Floats
    coarse: Floats


class Search:
    """Builds forests of ``rules``, pruned by the posteriors of a coarse grammar or by their own.

    A coarse grammar has the same labels. ``group`` maps each fine symbol to a coarse one, as
    `Refinement` needs.
    """

    def __init__(self, rules: Rules, coarse: Rules | None = None, group: Ints | None = None):
        self.rules = rules
        self.coarse = coarse or rules
        self._group = group
        self._refinement = None if group is None else Refinement(rules, self.coarse, group)
        self._dense = Dense(self.coarse)

    @lazy
    def _index(self) -> Index:
        return Index(self.rules, self._group)

    @lazy
    def _coarse_index(self) -> Index:
        return Index(self.coarse) if self._refinement else self._index

    def forest(self, sentence: Sentence, emissions: Emissions, threshold: float) -> Forest:
        """The derivations that keep to the sentence's known brackets.

        Coarse items with a posterior below the threshold are pruned. If that leaves no derivation,
        the threshold is lowered.
        """
        return self._forest(emissions, constraints_of(sentence, self.rules), threshold)

    def _forest(self, emissions: Emissions, known: Constraints | None, threshold: float) -> Forest:
        for widening in _WIDENINGS if threshold else ():
            log_total, keep = self._dense.keep(emissions.coarse, known, threshold * widening)
            if not math.isfinite(log_total):
                break
            if known:  # the sweep only favours known labels, so it cannot prune among them
                keep[(known.row > 0) & (known.wanted[known.row] > 1)] = True
            forest: Forest = Chart(self._coarse_index, emissions.coarse, keep, known)
            if forest.root and self._refinement:
                forest = self._refinement.expand(forest, emissions.fine, threshold * _FINER)
                if not forest.root:  # an unsmoothed grammar has dead ends, which this avoids
                    forest = Chart(self._index, emissions.fine, keep, known)
            if forest.root:
                return forest
        if threshold and self._refinement and not math.isnan(log_total):
            return Forest(self.rules.label)
        return Chart(self._index, emissions.fine, None, known)

    def count(
        self, sentence: Sentence, emissions: Emissions, threshold: float, counts: Floats
    ) -> tuple[float, Floats]:
        """log P(sentence), and the expected counts of the emissions. Adds those of the rules.

        ``counts`` has a place for each rule, then scratch space for each fine emission.
        """
        rules, known = self.rules, constraints_of(sentence, self.rules)
        size = len(rules.weight)
        small = self.coarse is rules and rules.spoken <= _DENSE_SYMBOLS and not rules.silent
        if small and (not known or known.unlabelled):
            log_total, words = self._dense.count(emissions.fine, known, counts[:size])
            if math.isfinite(log_total):
                return log_total, words
        scratch = counts[size : size + emissions.fine.size]
        scratch[:] = 0
        log_total = self._forest(emissions, known, threshold).count_rules(counts)
        return log_total, np.reshape(scratch, emissions.fine.shape).copy()

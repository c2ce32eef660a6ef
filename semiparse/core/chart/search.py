"""From a sentence to its forest: exhaustively, or coarse-to-fine."""

from __future__ import annotations

import math
from typing import NamedTuple

import attrs
import numpy as np

from semiparse.core.chart.cky import Chart, Index
from semiparse.core.chart.constraints import Constraints, constraints_of
from semiparse.core.chart.dense import Dense
from semiparse.core.chart.forest import Forest
from semiparse.core.chart.powers import Powered
from semiparse.core.chart.recognise import Recogniser
from semiparse.core.chart.refine import Refinement
from semiparse.core.chart.rules import Floats, Ints, Rules
from semiparse.core.data import Sentence
from semiparse.core.parse import lazy

_WIDENINGS = (1, 1e-2, 1e-6, 0)
_DENSE_SYMBOLS = 500
_FINER = 0.1
"""The threshold for fine edges, as a share of that for coarse items."""
_DENSE_POWER = 8
"""Weights to this power fit doubles about as the weights themselves fit floats."""
_TINY = 1e-300
_FIRST_TRY, _TRIES, _LOST = 1e-3, 4, 1e-9
"""For `Search._peak`: its first threshold, how often it tries, and what an item may lose."""
_CROWDED = 0.3
"""Pruning that keeps this share of the items is not worth a second try."""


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
        self._last_raised = 1.0, self._dense

    @lazy
    def _index(self) -> Index:
        return Index(self.rules, self._group)

    @lazy
    def _coarse_index(self) -> Index:
        return Index(self.coarse) if self._refinement else self._index

    @lazy
    def _recogniser(self) -> Recogniser:
        return Recogniser(self.coarse)

    def derives(self, sentence: Sentence, emissions: Emissions) -> bool:
        """Whether the coarse grammar, which has no silent symbols, can keep to the brackets."""
        return self._recogniser.accepts(emissions.coarse, constraints_of(sentence, self.rules))

    def forest(self, sentence: Sentence, emissions: Emissions, threshold: float) -> Forest:
        """The derivations that keep to the sentence's known brackets.

        Coarse items with a posterior below the threshold are pruned. If that leaves no derivation,
        the threshold is lowered.
        """
        return self._forest(emissions, constraints_of(sentence, self.rules), threshold)

    def _forest(self, emissions: Emissions, known: Constraints | None, threshold: float) -> Forest:
        if known and self._refinement and not self._recogniser.accepts(emissions.coarse, known):
            return Forest(self.rules.label)  # which widening would be slow to find out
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
        self,
        sentence: Sentence,
        emissions: Emissions,
        threshold: float,
        counts: Floats,
        power: float = 1,
        seed: int = 0,
    ) -> tuple[float, Floats]:
        """log P(sentence), and the expected counts of the emissions. Adds those of the rules.

        ``counts`` has a place for each rule, then scratch space for each fine emission. For the
        power and the seed, see `Powered`.
        """
        rules, known = self.rules, constraints_of(sentence, self.rules)
        size = len(rules.weight)
        small = self.coarse is rules and rules.spoken <= _DENSE_SYMBOLS and not rules.silent
        found: Forest | Powered | None = None
        if small and (not known or known.unlabelled):
            if power <= _DENSE_POWER:
                dense, weights, log_scale = self._raised(emissions.fine, power)
                log_total, words = dense.count(weights, known, counts[:size])
                if math.isfinite(log_total):
                    return log_total / power + log_scale, words
            else:
                found = self._peak(emissions.fine, known, power, seed)
        if found is None:
            forest = self._forest(emissions, known, threshold)
            found = forest if power == 1 else Powered(forest, power, seed)
        scratch = counts[size : size + emissions.fine.size]
        scratch[:] = 0
        log_total = found.count_rules(counts)
        return log_total, np.reshape(scratch, emissions.fine.shape).copy()

    def _raised(self, emissions: Floats, power: float) -> tuple[Dense, Floats, float]:
        """The sweep and the emissions to a power, and the log of what these were divided by."""
        if power == 1:
            return self._dense, emissions, 0.0
        if (last := self._last_raised)[0] != power:
            rules = attrs.evolve(self.rules, weight=np.maximum(self.rules.weight**power, _TINY))
            last = self._last_raised = power, Dense(rules, single=False)
        most = emissions.max(1, keepdims=True, initial=_TINY)
        return last[1], (emissions / most) ** power, float(np.log(most).sum())

    def _peak(
        self, emissions: Floats, known: Constraints | None, power: float, seed: int
    ) -> Powered | None:
        """The few derivations that matter at a high power, found by a sweep at a lower one.

        No derivation has a higher posterior than any of its items. So a threshold safely below
        that of the derivations which it leaves has pruned none that could compete with them.
        """
        dense, weights, log_scale = self._raised(emissions, _DENSE_POWER)
        margin, threshold = _LOST ** (_DENSE_POWER / power) / 2, _FIRST_TRY
        for _ in range(_TRIES):
            log_total, keep = dense.keep(weights, known, threshold * margin)
            if not math.isfinite(log_total) or keep.mean() > _CROWDED:
                break
            found = Powered(Chart(self._index, emissions, keep, known), power, seed)
            share = math.exp(min(_DENSE_POWER * (found.log_total - log_scale) - log_total, 0))
            if share >= threshold:
                return found
            threshold = share / 2 or threshold * _FIRST_TRY
        return None

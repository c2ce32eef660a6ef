"""The E-step that prices arcs, found by descent on its dual.

It maximises E_q[log weight] + (1 - ambiguity) H(q) - price(E_q[features] - bounds). The best q
weighs each tree by (weight * exp(-duals . features)) ** power, with power = 1 / (1 - ambiguity).
The duals minimise (sum of log totals) / power + duals . bounds, whose gradient is minus the excess.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from semiparse.core.chart.projective import Tables
from semiparse.core.chart.rules import Floats
from semiparse.core.estimation import Expectation
from semiparse.core.parallel import ordered_map
from semiparse.plugins.dmv.corpus import Corpus
from semiparse.plugins.dmv.grammar import Dmv
from semiparse.plugins.dmv.parser import summed
from semiparse.plugins.learners.loop import Stage
from semiparse.plugins.learners.steps import LIKELIHOOD, EStep, log_weight
from semiparse.plugins.regularisation.features import Features

_NOISE = 1e-7
"""The relative error of a sum of log totals in single precision."""
_RATES = 1e-3, 100.0
"""The least and the greatest step, in units of the inverse curvature."""


class Point(NamedTuple):
    """The distribution q that some duals give."""

    duals: Floats
    expectation: Expectation
    counts: Tables
    arcs: Floats
    """The expected count of each arc."""
    excess: Floats
    value: float
    """That of the dual. No q has a higher objective."""


class Dual:
    """The dual problem under one grammar."""

    def __init__(
        self, grammar: Dmv, corpus: Corpus, features: Features, power: float, jobs: int | None
    ) -> None:
        self._grammar, self._corpus, self._features = grammar, corpus, features
        self._tables, self._power, self._jobs = grammar.tables**power, power, jobs
        self._batches = corpus.batches
        sizes = (batch.tag.size * (batch.length + 1) for batch in self._batches)
        self._starts = [0, *itertools.accumulate(sizes)]

    def at(self, duals: Floats) -> Point:
        """One pass over the corpus."""
        features = self._features
        arcs = features.matrix @ (-self._power * duals)

        def work(number: int) -> tuple[Floats, Tables]:
            batch = self._batches[number]
            own = arcs[self._starts[number] : self._starts[number + 1]]
            own = own.reshape(*batch.tag.shape, -1)
            found = batch.times(np.exp(own, out=own)).expect(self._tables, marginals=True)
            np.multiply(found.marginals, batch.weight[:, None, None], out=own)
            return found.log_totals / self._power, found.counts

        results = list(ordered_map(work, range(len(self._batches)), self._jobs))
        counts = sum((counts for _, counts in results), self._tables.zeros())
        expectation = summed(self._grammar, self._corpus, results)
        value = expectation.log_likelihood + float(duals @ features.bound)
        excess = arcs @ features.matrix - features.bound
        return Point(duals, expectation, counts, arcs, excess, value)

    def gap(self, point: Point) -> float:
        """How far the objective of a point's q is below the dual's value. It is 0 at the best."""
        return self._features.price(point.excess) - float(point.duals @ point.excess)

    def descend(self, duals: Floats, steps: int) -> Iterator[Point]:
        """The first point, then those of projected gradient steps with Barzilai-Borwein lengths."""
        point = self.at(duals)
        yield point
        curvature = self._power * self._features.curvature(point.arcs)
        rate, ceiling = 1.0, point.value + _NOISE * abs(point.value)
        for _ in range(steps):
            new = self.at(self._features.nearest(point.duals + rate * point.excess / curvature))
            move = new.duals - point.duals
            bend = float(move @ (point.excess - new.excess))
            fitted = float(move @ (move * curvature)) / bend if bend > 0 else math.inf
            if new.value > ceiling or len(new.expectation.failed) > len(point.expectation.failed):
                rate = min(fitted, rate / 2)
            else:
                point, rate = new, min(max(fitted, _RATES[0]), _RATES[1])
                yield point


class _Kept(NamedTuple):
    """The q of the step before."""

    counts: Tables
    rest: float
    """Its objective less E_q[log weight], which is all that depends on the grammar."""


class Projected(EStep):
    """Goes on from the duals of the last step. If it finds no better q, it keeps the last."""

    objective = f"regularised {LIKELIHOOD}"

    def __init__(
        self, stage: Stage, features: Features, ambiguity: float, steps: int, tolerance: float
    ) -> None:
        super().__init__(stage)
        self._corpus, self._features = stage.start.numbered(stage.examples), features
        self._power, self._steps, self._tolerance = 1 / (1 - ambiguity), steps, tolerance
        self._kept: _Kept | None = None
        self.duals = np.zeros(len(features.bound))

    def __call__(self, grammar: Dmv) -> Expectation:
        def weight(counts: Tables) -> float:
            return sum(map(log_weight, counts.counted, grammar.tables.counted))

        dual = Dual(grammar, self._corpus, self._features, self._power, self.stage.jobs)
        kept = self._kept
        best = before = kept.rest + weight(kept.counts) if kept else -math.inf
        for point in dual.descend(self.duals, self._steps):
            value = point.value - dual.gap(point)
            if value > best:
                best, kept = value, _Kept(point.counts, value - weight(point.counts))
            if close := point.value - best <= self._tolerance * abs(best):
                break
        assert kept
        self.duals, self._kept, self.settled = point.duals, kept, close or best > before
        return Expectation(grammar.counts(kept.counts), best, point.expectation.failed)

"""Projective dependency trees with one root, weighted by valence tables and by factors on arcs.

A matrix of arcs has a row for each word and a column for each head, the root first.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import attrs
import numpy as np

from semiparse.core.chart.processor import kernels
from semiparse.core.chart.rules import Floats, Ints, floats, ints
from semiparse.core.parse import lazy

LEFT, RIGHT = STOP, GO = 0, 1


@attrs.frozen(eq=False, slots=False)
class Tables:
    """Weights, or their counts. A word has a tag as a dependent and a kind as a head.

    Valence is 0 until a head has a dependent on that side, and then 1.
    """

    root: Floats = attrs.field(converter=floats)
    """By tag."""
    child: Floats = attrs.field(converter=floats)
    """By kind, side, tag and valence."""
    decide: Floats = attrs.field(converter=floats)
    """By kind, side, valence, and STOP or GO."""
    distance: Floats = attrs.field(default=(1.0,), converter=floats)
    """A factor by an arc's length. The last holds for all longer arcs. It is not counted."""

    def __attrs_post_init__(self) -> None:
        kinds, tags = len(self.decide), self.root.size
        shapes = self.child.shape, self.decide.shape
        if shapes != ((kinds, 2, tags, 2), (kinds, 2, 2, 2)) or not self.distance.size:
            raise ValueError("the tables do not fit each other")

    @property
    def counted(self) -> tuple[Floats, Floats, Floats]:
        """The three that have counts."""
        return self.root, self.child, self.decide

    def zeros(self) -> Tables:
        """Counts to add to."""
        return Tables(*(np.zeros(table.shape) for table in self.counted))

    def __add__(self, other: Tables) -> Tables:
        return Tables(*map(np.add, self.counted, other.counted))

    def __pow__(self, power: float) -> Tables:
        """Every weight to a power. A weight of 0 stays 0."""
        return Tables(*(t**power * (t > 0) for t in (*self.counted, self.distance)))

    @lazy
    def _flat(self) -> dict[type, list[Any]]:
        with np.errstate(over="ignore"):
            return {
                real: [t.ravel().astype(real, copy=False) for t in (*self.counted, self.distance)]
                for real in (np.float32, np.float64)
            }


FLAT = Tables(np.ones(1), np.ones((1, 2, 1, 2)), np.ones((1, 2, 2, 2)))
"""The tables under which a tree weighs the product of its arcs' factors."""


class Expected(NamedTuple):
    """What `Batch.expect` found. A sentence with no tree has -inf, and counts for nothing."""

    log_totals: Floats
    counts: Tables
    """Summed over the sentences, each times its weight."""
    marginals: Floats
    """A matrix of arcs for each sentence, if they were asked for."""


@attrs.frozen(eq=False, slots=False)
class Batch:
    """Sentences of one length, which go through the chart in SIMD lanes.

    Any that single precision cannot hold is done again in double; with ``exact``, all are.
    """

    tag: Ints = attrs.field(converter=ints)
    """By sentence and word."""
    kind: Ints = attrs.field(default=attrs.Factory(lambda self: self.tag, True), converter=ints)
    weight: Floats = attrs.field(
        default=attrs.Factory(lambda self: np.ones(len(self.tag)), True), converter=floats
    )
    factors: Floats | None = attrs.field(default=None, converter=attrs.converters.optional(floats))
    """A matrix of arcs for each sentence, to multiply into their weights."""
    exact: bool = False

    def __attrs_post_init__(self) -> None:
        size, n = self.tag.shape
        fits = self.factors is None or self.factors.shape == (size, n, n + 1)
        if not (n and fits and self.kind.shape == (size, n) and self.weight.shape == (size,)):
            raise ValueError("a batch needs words, and arrays that fit each other")

    @staticmethod
    def of_arcs(factors: Floats, exact: bool = True) -> Batch:
        """A batch to use with `FLAT`."""
        return Batch(np.zeros(factors.shape[:2], np.int32), factors=factors, exact=exact)

    def times(self, factors: Floats) -> Batch:
        """The batch with further factors on its arcs."""
        return attrs.evolve(
            self, factors=factors if self.factors is None else factors * self.factors
        )

    def __len__(self) -> int:
        return len(self.tag)

    @property
    def length(self) -> int:
        """The number of words in each sentence."""
        return int(self.tag.shape[1])

    def log_totals(self, tables: Tables) -> Floats:
        """The log of the summed weights of each sentence's trees."""
        return self._sweep(tables)

    def expect(self, tables: Tables, marginals: bool = False) -> Expected:
        """The E-step."""
        counts, arcs = tables.zeros(), self._matrices() if marginals else None
        log_totals = self._sweep(tables, counts=counts, marginals=arcs)
        return Expected(log_totals, counts, np.zeros(0) if arcs is None else arcs)

    def marginals(self, tables: Tables, best: bool = False) -> tuple[Floats, Floats]:
        """Log totals, and each arc's probability.

        With ``best``: the best trees' log weights, and for each arc the weight of the best tree
        that has it, as a share of the best of all.
        """
        arcs = self._matrices()
        return self._sweep(tables, best, marginals=arcs), arcs

    def best(self, tables: Tables, rng: np.random.Generator | None = None) -> tuple[Floats, Ints]:
        """The log weight and the heads of each best tree. A generator breaks ties."""
        heads = np.zeros(self.tag.shape, np.int32)
        return self._sweep(tables, True, heads=heads, rng=rng), heads

    def sample(self, tables: Tables, rng: np.random.Generator) -> tuple[Floats, Ints]:
        """Log totals, and the heads of a tree drawn for each sentence."""
        heads = np.zeros(self.tag.shape, np.int32)
        return self._sweep(tables, heads=heads, rng=rng), heads

    def count(self, tables: Tables, heads: Ints) -> Tables:
        """The counts in one tree for each sentence, whose arcs may cross."""
        size, n = self.tag.shape
        counts = tables.zeros()
        np.add.at(counts.root, self.tag[heads == 0], self.weight[np.nonzero(heads == 0)[0]])
        sentence, word = np.nonzero(heads)
        head = heads[sentence, word] - 1
        side, distance = (word > head).astype(int), abs(word - head)
        nearest = np.full((size, n, 2), n)
        np.minimum.at(nearest, (sentence, head, side), distance)
        later = (distance > nearest[sentence, head, side]).astype(int)
        kind, weight = self.kind[sentence, head], self.weight[sentence]
        np.add.at(counts.child, (kind, side, self.tag[sentence, word], later), weight)
        np.add.at(counts.decide[..., GO], (kind, side, later), weight)
        stops = self.kind[..., None], np.array([LEFT, RIGHT]), (nearest < n).astype(int)
        np.add.at(counts.decide[..., STOP], stops, self.weight[:, None, None])
        return counts

    def _matrices(self) -> Floats:
        return np.zeros((len(self), self.length, self.length + 1))

    @lazy
    def _greatest(self) -> tuple[int, int]:
        """The greatest tag and kind. A negative one counts as huge."""
        tag, kind = (int(a.view(np.uint32).max(initial=0)) for a in (self.tag, self.kind))
        return tag, kind

    def _sweep(
        self,
        tables: Tables,
        best: bool = False,
        counts: Tables | None = None,
        marginals: Floats | None = None,
        heads: Ints | None = None,
        rng: np.random.Generator | None = None,
    ) -> Floats:
        if self._greatest[0] >= tables.root.size or self._greatest[1] >= len(tables.decide):
            raise ValueError("a tag or a kind is not in the tables")
        log_totals = np.full(len(self), np.nan)
        seeds = None if rng is None else rng.integers(1, 1 << 64, len(self), np.uint64)
        flat = counts and [table.ravel() for table in counts.counted]
        given = self.kind, self.tag, self.factors, self.weight
        for kernel in kernels("valence")[self.exact :]:
            weights = tables._flat[kernel.REAL]
            kernel.sweep(weights, *given, log_totals, best, flat, marginals, heads, seeds)
            if not (left := np.isnan(log_totals)).any():
                return log_totals
        log_totals[left] = -np.inf
        return log_totals

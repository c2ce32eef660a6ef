"""Projective dependency trees with one root, weighted by valence tables and by factors on arcs.

A matrix of arcs has a row for each word and a column for each head, the root first.
"""

from __future__ import annotations

import math
from typing import Any, Literal, NamedTuple, get_args

import attrs
import numpy as np

from semiparse.core.chart.processor import kernels
from semiparse.core.chart.rules import Floats, Ints, floats, ints
from semiparse.core.parse import lazy

LEFT, RIGHT = STOP, GO = 0, 1

Fence = Literal["off", "sprawl", "loose"]
"""With ``sprawl``, one word of each fragment has its head outside it. With ``loose``, no other has
dependents outside it."""
_FENCES = get_args(Fence)


@attrs.frozen(eq=False, slots=False)
class Tables:
    """Weights, or their counts. A word has a tag as a dependent and a kind as a head.

    Valence is 0 until a head has a dependent on that side, and then 1; but see `Boundaries`.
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
        decide = self.decide.shape in ((kinds, 2, 2, 2), (kinds, 2, 1 + tags // 2, 2))
        if not (decide and self.child.shape == (kinds, 2, tags, 2) and self.distance.size):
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


@attrs.frozen(eq=False)
class Boundaries:
    """Where punctuation divides a batch's sentences. Such a batch reads its tables differently.

    For T tags they have 2T, and 2T kinds: a dependent in another fragment than its head has its tag
    plus T. The root goes by kind. In ``decide``, the valence of a half that is not empty is 1 plus
    the tag of its fringe word.
    """

    fragment: Ints = attrs.field(converter=ints)
    """By sentence and word, a number that rises at each boundary."""
    fence: Fence = "off"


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
    boundaries: Boundaries | None = None

    def __attrs_post_init__(self) -> None:
        size, n = self.tag.shape
        fits = self.factors is None or self.factors.shape == (size, n, n + 1)
        fits &= not self.boundaries or self.boundaries.fragment.shape == (size, n)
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

    def rows(self, which: Any) -> Batch:
        """Some of the sentences, by any index of NumPy's."""
        factors, own = None if self.factors is None else self.factors[which], self.boundaries
        boundaries = own and Boundaries(own.fragment[which], own.fence)
        words = self.tag[which], self.kind[which]
        return Batch(*words, self.weight[which], factors, self.exact, boundaries)

    def found(self, log_totals: Floats) -> Batch:
        """The batch with no weight on the sentences that have no tree."""
        return attrs.evolve(self, weight=self.weight * (log_totals > -np.inf))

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
        self._check(tables)
        n, tag, kind = self.length, self.tag.ravel(), self.kind.ravel()
        weight, roots = self.weight.repeat(n), heads.ravel() == 0
        word = np.flatnonzero(~roots)
        head = word - word % n + heads.ravel()[word] - 1
        side = (word > head).astype(int)
        half, distance = 2 * head + side, abs(word - head)
        nearest, farthest = np.full(2 * tag.size, n), np.zeros(2 * tag.size, int)
        np.minimum.at(nearest, half, distance)
        np.maximum.at(farthest, half, distance)
        root, dependent, valence = tag, tag[word], np.ones_like(word)
        if self.boundaries:
            fragment, root = self.boundaries.fragment.ravel(), kind
            dependent = dependent + tables.root.size // 2 * (fragment[word] != fragment[head])
            valence += tag[_fringes(word, head, tag.size)[side, word]]
        # Each half decides once while it is empty, and once after each dependent.
        halves, shape = np.arange(2 * tag.size), tables.decide.shape
        empty = kind.repeat(2), halves % 2, 0 * halves, nearest < n
        after = kind[head], side, valence, distance < farthest[half]
        child = kind[head], side, dependent, distance > nearest[half]
        return Tables(
            _tally(tables.root.shape, (root[roots],), weight[roots]),
            _tally(tables.child.shape, child, weight[word]),
            _tally(shape, empty, weight.repeat(2)) + _tally(shape, after, weight[word]),
        )

    def _matrices(self) -> Floats:
        return np.zeros((len(self), self.length, self.length + 1))

    @lazy
    def _greatest(self) -> tuple[int, int]:
        """The greatest tag and kind. A negative one counts as huge."""
        tag, kind = (int(a.view(np.uint32).max(initial=0)) for a in (self.tag, self.kind))
        return tag, kind

    def _check(self, tables: Tables) -> None:
        tags, (kinds, _, valences, _) = tables.root.size, tables.decide.shape
        fits = valences == 2
        if self.boundaries:
            fits, tags = kinds == tags == 2 * (valences - 1), tags // 2
        if not fits or self._greatest[0] >= tags or self._greatest[1] >= kinds:
            raise ValueError("a tag or a kind is not in the tables")

    def _sweep(
        self,
        tables: Tables,
        best: bool = False,
        counts: Tables | None = None,
        marginals: Floats | None = None,
        heads: Ints | None = None,
        rng: np.random.Generator | None = None,
    ) -> Floats:
        self._check(tables)
        log_totals = np.full(len(self), np.nan)
        seeds = None if rng is None else rng.integers(1, 1 << 64, len(self), np.uint64)
        flat = counts and [table.ravel() for table in counts.counted]
        given, own = (self.kind, self.tag, self.factors, self.weight), self.boundaries
        last = (seeds, own.fragment, _FENCES.index(own.fence)) if own else (seeds, None, 0)
        for kernel in kernels("valence")[self.exact :]:
            weights = tables._flat[kernel.REAL]
            kernel.sweep(weights, *given, log_totals, best, flat, marginals, heads, *last)
            if not (left := np.isnan(log_totals)).any():
                return log_totals
        log_totals[left] = -np.inf
        return log_totals


def _tally(shape: tuple[int, ...], index: tuple[Any, ...], weights: Floats) -> Floats:
    places = np.ravel_multi_index(index, shape)
    return floats(np.bincount(places, weights, math.prod(shape)).reshape(shape))


def _fringes(word: Any, head: Any, size: int) -> Any:
    """By side and word, its outermost descendant, or itself."""
    fringes = np.tile(np.arange(size), (2, 1))
    for row, outermost in zip(fringes, (np.minimum, np.maximum), strict=True):
        outermost.at(row, head, word)
        while ((further := row[row]) != row).any():
            row[:] = further
    return fringes

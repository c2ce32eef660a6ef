"""Distributions over dependency trees with one root, in which a tree scores the sum of its arcs.

A sentence's scores are a matrix with a row for each word and a column for each head, the root
first. -inf forbids an arc, and a word's score for itself is not read.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from semiparse.core.chart import arcs, projective_logs, spanning
from semiparse.core.chart.projective import FLAT, Batch
from semiparse.core.chart.rules import Floats, Ints, floats, ints
from semiparse.core.parse import lazy

Indices = NDArray[np.intp]

_RANGE = 600
"""How far behind its word's best an arc may score before the quick chart may lose it."""


class Layout:
    """Where sentences lie in flat arrays: their words end to end, and their matrices too."""

    def __init__(self, lengths: Iterable[int]) -> None:
        self.lengths: Ints = np.fromiter(lengths, np.int32)
        self.starts: Ints = np.zeros(len(self.lengths) + 1, np.int32)
        """The first word of each sentence, and then the number of words."""
        self.lengths.cumsum(out=self.starts[1:])
        self.words = int(self.starts[-1])

    @lazy
    def sentence(self) -> Indices:
        """That of each word."""
        return np.arange(len(self.lengths)).repeat(self.lengths)

    @lazy
    def position(self) -> Indices:
        """That of each word in its sentence, from 1."""
        return np.arange(1, self.words + 1) - self.starts[self.sentence]

    @lazy
    def widths(self) -> Ints:
        """The size of each word's row."""
        return (self.lengths + 1).repeat(self.lengths)

    @lazy
    def rows(self) -> Indices:
        """The first cell of each word's row, and then the number of cells."""
        rows = np.zeros(self.words + 1, np.intp)
        self.widths.cumsum(out=rows[1:])
        return rows

    def matrix(self, flat: NDArray[Any], sentence: int) -> NDArray[Any]:
        """A view of one sentence's cells."""
        first, last = self.starts[sentence : sentence + 2].tolist()
        return flat[self.rows[first] : self.rows[last]].reshape(last - first, -1)

    def by_cell(self, values: NDArray[Any]) -> NDArray[Any]:
        """A value for each sentence, repeated for each of its cells."""
        return values.repeat(self.lengths * (self.lengths + 1))


def marginals(layout: Layout, scores: Floats, projective: bool = False) -> tuple[Floats, Floats]:
    """Each sentence's log total, and each arc's probability. With no tree, they are -inf and 0."""
    scores = floats(scores)
    if not projective:
        return spanning.marginals(layout.lengths, scores)
    totals, chances = np.empty(len(layout.lengths)), np.empty(len(scores))
    for sentences, cells in _by_length(layout):
        totals[sentences], chances[cells] = _projective_marginals(scores[cells])
    return totals, chances


def best(layout: Layout, scores: Floats, projective: bool = False) -> Ints:
    """The head of each word in its sentence's best tree, or -1 if that has no tree."""
    scores = floats(scores)
    if not projective:
        return spanning.best(layout.lengths, scores)
    heads = np.empty(layout.words, np.int32)
    for sentences, cells in _by_length(layout):
        words = layout.starts[sentences, None] + np.arange(cells.shape[1])
        heads[words] = _projective_best(scores[cells])
    return heads


def _by_length(layout: Layout) -> Iterator[tuple[Indices, Indices]]:
    for n in set(layout.lengths.tolist()):
        sentences = np.flatnonzero(layout.lengths == n)
        first = layout.rows[layout.starts[sentences]]
        yield sentences, first[:, None, None] + np.arange(n * (n + 1)).reshape(n, n + 1)


def _normalised(scores: Floats) -> tuple[Floats, Floats, Floats]:
    """A stack of matrices with each row's best at 0, what each lost by that, and its range."""
    n = scores.shape[1]
    scores = np.where(np.eye(n, n + 1, 1, bool), -np.inf, scores)
    top = np.maximum(scores.max(2, keepdims=True), -1e300)
    scores -= top
    return scores, top.sum((1, 2)), -scores.min((1, 2), where=scores > -np.inf, initial=0)


def _projective_best(scores: Floats) -> Ints:
    scores, _, ranges = _normalised(scores)
    totals, heads = Batch.of_arcs(np.exp(scores / np.maximum(ranges, 1)[:, None, None])).best(FLAT)
    return np.where(totals[:, None] > -np.inf, heads, -1)


def _projective_marginals(scores: Floats) -> tuple[Floats, Floats]:
    scores, lost, ranges = _normalised(scores)
    totals, chances = Batch.of_arcs(np.exp(scores)).marginals(FLAT)
    for i in np.flatnonzero((totals == -np.inf) | (np.minimum(-totals, ranges) > _RANGE)):
        totals[i], chances[i] = projective_logs.marginals(scores[i])
    return totals + lost, chances


class TreeCrf:
    """The distribution for one matrix of scores."""

    def __init__(self, scores: Floats, projective: bool = False) -> None:
        self.scores, self.projective = floats(scores), projective
        self._layout = Layout([len(scores)])

    @lazy
    def _summed(self) -> tuple[Floats, Floats]:
        return marginals(self._layout, self.scores.ravel(), self.projective)

    @property
    def log_total(self) -> float:
        """The log of the sum of exp(score) over the trees."""
        return float(self._summed[0][0])

    @property
    def marginals(self) -> Floats:
        """The probability of each arc."""
        return self._summed[1].reshape(self.scores.shape)

    @property
    def entropy(self) -> float:
        """In nats."""
        return entropy(self.scores, self.marginals, self.log_total)

    def best(self, allowed: arcs.Allowed | None = None) -> tuple[float, Ints]:
        """The score and the heads of the best tree, among some arcs or all. -inf if none."""
        scores = self.scores if allowed is None else np.where(allowed, self.scores, -np.inf)
        heads = best(self._layout, scores.ravel(), self.projective)
        total = scores[self._layout.position - 1, heads].sum()
        return float(total) if heads[0] >= 0 else -math.inf, heads

    def ranked(self) -> Iterator[tuple[float, Ints]]:
        """Every tree's score and heads, the best first."""
        return arcs.ranked(len(self.scores), self.best, self._runner_up)

    def _runner_up(self, allowed: arcs.Allowed, heads: Ints) -> tuple[float, int]:
        scores, words = np.where(allowed, self.scores, -np.inf), np.arange(len(heads))
        own = scores[words, heads]
        scores[words, words + 1] = -np.inf
        gains = scores.max(1) - own
        scores[words, heads] = -np.inf
        # No tree without a word's arc can lose less than this, so most need not be looked for.
        bounds = own - scores.max(1) + gains - gains.sum()
        scores[words, heads] = own
        least = math.inf, 0
        for word in np.argsort(bounds, kind="stable").tolist():
            if bounds[word] >= least[0]:
                break
            scores[word, heads[word]] = -np.inf
            other = best(self._layout, scores.ravel(), self.projective)
            if other[0] >= 0:
                least = min(least, (float((own - scores[words, other]).sum()), word))
            scores[word, heads[word]] = own[word]
        return least


def entropy(scores: Floats, chances: Floats, log_total: float) -> float:
    """That of one sentence's trees, from its scores, its marginals and its log total."""
    possible = chances > 0
    return max(log_total - float(chances[possible] @ scores[possible]), 0.0)


def log_count(choices: Floats, projective: bool = False) -> float:
    """The log of the number of trees, given how many labels each arc may have."""
    with np.errstate(divide="ignore"):
        value = TreeCrf(np.log(choices), projective).log_total
    return value if abs(value) > 0.5 else 0.0


def best_heads(scores: Floats) -> list[int]:
    """The head of each word in the tree with the greatest sum of scores. Its arcs may cross."""
    heads: list[int] = spanning.best(ints([len(scores)]), floats(scores).ravel()).tolist()
    return heads

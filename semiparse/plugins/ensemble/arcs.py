"""The combined parse of dependency models."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from semiparse.core.chart import spanning
from semiparse.core.chart.rules import Floats
from semiparse.core.data import Arc, DependencyTree, Part, Sentence, Tree
from semiparse.core.parse import Parse, lazy
from semiparse.plugins.ensemble.votes import SOURCE, Vote

_LEAST = 1e-6
"""Arcs with a lower marginal are used only where a tree needs them, and then count as this."""


class ArcVote(Parse):
    """Each word takes an arc with its mean marginal, given that they make a tree with one root."""

    def __init__(self, sentence: Sentence, votes: Sequence[Vote]) -> None:
        super().__init__(sentence)
        mean: dict[Part, float] = defaultdict(float)
        tags: list[dict[str | None, float]] = [defaultdict(float) for _ in sentence.words]
        for parse, weight in votes:
            for arc, marginal in parse.marginals.items():
                mean[arc] += weight * marginal
            for tally, tag in zip(tags, parse.tree.tags, strict=True):
                tally[tag] += weight if tag else 0
        self.marginals = dict(mean)
        self._tags = [
            given or max(tally, key=tally.__getitem__)
            for given, tally in zip(sentence.tags, tags, strict=True)
        ]
        self._arcs = {arc: marginal for arc, marginal in mean.items() if marginal >= _LEAST}

    @lazy
    def _values(self) -> Floats:
        return np.array(list(self._arcs.values()))

    @lazy
    def _cells(self) -> tuple[np.ndarray, ...]:
        dependents, heads = [arc[1] - 1 for arc in self._arcs], [arc[0] for arc in self._arcs]
        return np.array(dependents, int), np.array(heads, int)

    def _matrix(self, values: Floats | float, over_labels: np.ufunc = np.add) -> Floats:
        matrix = np.zeros((len(self.sentence), len(self.sentence) + 1))
        over_labels.at(matrix, self._cells, values)
        return matrix

    @lazy
    def _risk_heads(self) -> list[int]:
        marginals = self._matrix(self._values)
        return spanning.best_heads(np.where(marginals, marginals, -len(marginals)))

    def _weights(
        self, values: Floats | float, filler: float, over_labels: np.ufunc = np.add
    ) -> Floats:
        """The matrix of some values, with a filler for each missing arc that `tree` needs."""
        matrix, cells = (
            self._matrix(values, over_labels),
            (range(len(self.sentence)), self._risk_heads),
        )
        matrix[cells] += filler * (self._matrix(1)[cells] == 0)
        return matrix

    def _tree(self, heads: list[int]) -> Tree:
        """Each arc gets its likeliest label or, failing that, its word's likeliest."""
        chosen: list[tuple[bool, float, str | None]] = [(False, 0.0, None)] * len(heads)
        for (head, word, label), marginal in self._arcs.items():
            if label and (rank := (head == heads[word - 1], marginal)) > chosen[word - 1][:2]:
                chosen[word - 1] = (*rank, label)
        arcs = [Arc(head, n + 1, chosen[n][2]) for n, head in enumerate(heads)]
        sentence = self.sentence
        return DependencyTree(sentence.words, self._tags, arcs, source=SOURCE, **sentence.context())

    @lazy
    def tree(self) -> Tree:
        return self._tree(self._risk_heads)

    @lazy
    def _best(self) -> tuple[list[int], float]:
        weights = self._weights(self._values, _LEAST, np.maximum)
        never = np.full_like(weights, (len(weights) + 1) * np.log(_LEAST))
        scores = np.log(weights, out=never, where=weights > 0)
        heads = spanning.best_heads(scores)
        return heads, float(scores[range(len(heads)), heads].sum())

    @lazy
    def best(self) -> Tree:
        return self._tree(self._best[0])

    @lazy
    def log_joint(self) -> float:
        return self._best[1]

    @lazy
    def log_total(self) -> float:
        return spanning.log_total(self._weights(self._values, _LEAST))

    @lazy
    def entropy(self) -> float:
        logs = self._weights(self._values * np.log(self._values), _LEAST * np.log(_LEAST))
        mean_log = spanning.mean_sum(self._weights(self._values, _LEAST), logs)
        return max(self.log_total - mean_log, 0.0)

    @lazy
    def log_count(self) -> float:
        return max(spanning.log_total(self._weights(1, 1)), 0.0)

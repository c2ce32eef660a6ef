"""The combined parse of dependency models."""

from __future__ import annotations

import itertools
from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from semiparse.core.chart import tree_crf
from semiparse.core.chart.arc_marginals import ArcMarginals, likely
from semiparse.core.chart.arcs import labelled_ranking
from semiparse.core.chart.rules import Floats, Ints
from semiparse.core.data import Arc, DependencyTree, Part, Sentence, Tree
from semiparse.core.parse import Parse, lazy
from semiparse.plugins.ensemble.votes import SOURCE, Vote

_LEAST = 1e-6
"""Arcs with a lower marginal are used only where a tree needs them, and then count as this."""
_LEAST_VOTE = 1e-3
"""Where members have hundreds of labelled arcs a word, the rest have no say in `ArcVote.tree`."""


class ArcVote(Parse):
    """Each word takes an arc with its mean marginal, given that they make a tree with one root."""

    def __init__(self, sentence: Sentence, votes: Sequence[Vote], least: float = 0) -> None:
        """A member's marginal counts only if it is over ``least``."""
        super().__init__(sentence)
        self._votes, self._least = votes, least

    @lazy
    def marginals(self) -> Mapping[Part, float]:
        mean: dict[Part, float] = defaultdict(float)
        for parse, weight in self._votes:
            for arc, marginal in likely(parse.marginals, self._least):
                mean[arc] += weight * marginal
        return dict(mean)

    @lazy
    def _tags(self) -> tuple[str | None, ...]:
        tags: list[dict[str | None, float]] = [defaultdict(float) for _ in self.sentence.words]
        for parse, weight in self._votes:
            for tally, tag in zip(tags, parse.tree.tags, strict=True):
                tally[tag] += weight if tag else 0
        pairs = zip(self.sentence.tags, tags, strict=True)
        return tuple(given or max(tally, key=tally.__getitem__) for given, tally in pairs)

    @lazy
    def _arcs(self) -> dict[Part, float]:
        return {arc: marginal for arc, marginal in self.marginals.items() if marginal >= _LEAST}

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
        return tree_crf.best_heads(np.where(marginals, marginals, -len(marginals)))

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

    @lazy
    def _choices(self) -> dict[tuple[int, int], list[tuple[float, str | None]]]:
        """The marginal of each label of each head and word, the greatest first."""
        choices = defaultdict(list)
        for (head, word, label), marginal in sorted(self._arcs.items(), key=lambda item: -item[1]):
            choices[head, word].append((marginal, label))
        return dict(choices)

    @lazy
    def _likeliest(self) -> dict[int, str]:
        """Each word's label, for an arc that has none."""
        ranked = sorted(self._arcs.items(), key=lambda item: -item[1])
        return {word: label for (_, word, label), _ in reversed(ranked) if label}

    def _labels(self, heads: Sequence[int]) -> list[list[tuple[float, str | None]]]:
        return [self._choices.get(arc, [(_LEAST, None)]) for arc in zip(heads, itertools.count(1))]

    def _tree(self, heads: list[int], ranks: Sequence[int] = ()) -> Tree:
        """Each arc gets the label of its rank, by default the likeliest, or else its word's."""
        arcs = []
        for word, (head, choices) in enumerate(zip(heads, self._labels(heads), strict=True), 1):
            labels = filter(
                None, (label for _, label in choices[ranks[word - 1] if ranks else 0 :])
            )
            arcs.append(Arc(head, word, next(labels, None) or self._likeliest.get(word)))
        sentence = self.sentence
        return DependencyTree(sentence.words, self._tags, arcs, source=SOURCE, **sentence.context())

    @lazy
    def tree(self) -> Tree:
        many = any(isinstance(vote.parse.marginals, ArcMarginals) for vote in self._votes)
        if many and not self._least:
            return ArcVote(self.sentence, self._votes, _LEAST_VOTE).tree
        return self._tree(self._risk_heads)

    def _crf(self, over_labels: np.ufunc) -> tree_crf.TreeCrf:
        with np.errstate(divide="ignore"):
            return tree_crf.TreeCrf(np.log(self._weights(self._values, _LEAST, over_labels)))

    def _label_logs(self, heads: Ints) -> Floats:
        rows = [[marginal for marginal, _ in row] for row in self._labels(heads.tolist())]
        with np.errstate(divide="ignore"):
            return np.log(list(itertools.zip_longest(*rows, fillvalue=0.0))).T

    def k_best(self, k: int) -> list[tuple[Tree, float]]:
        found = itertools.islice(labelled_ranking(self._maxed.ranked(), self._label_logs), k)
        return [(self._tree(heads, ranks), score) for score, heads, ranks in found]

    @lazy
    def _maxed(self) -> tree_crf.TreeCrf:
        return self._crf(np.maximum)

    @lazy
    def _summed(self) -> tree_crf.TreeCrf:
        return self._crf(np.add)

    @lazy
    def best(self) -> Tree:
        return self._tree(self._maxed.best()[1].tolist())

    @lazy
    def log_joint(self) -> float:
        return self._maxed.best()[0]

    @lazy
    def log_total(self) -> float:
        return self._summed.log_total

    @lazy
    def entropy(self) -> float:
        logs = self._weights(self._values * np.log(self._values), _LEAST * np.log(_LEAST))
        means = logs / np.maximum(self._weights(self._values, _LEAST), _LEAST)
        return tree_crf.entropy(means, self._summed.marginals, self.log_total)

    @lazy
    def log_count(self) -> float:
        return tree_crf.log_count(self._weights(1, 1))

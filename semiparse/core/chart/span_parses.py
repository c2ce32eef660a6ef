"""Parses from any model that scores brackets, and chains of labels on brackets."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from semiparse.core.chart import span_loss, tree_crf
from semiparse.core.chart.arcs import labelled_ranking
from semiparse.core.chart.constraints import contradiction
from semiparse.core.chart.decode import min_risk
from semiparse.core.chart.forest import Forest
from semiparse.core.chart.kbest import derivations
from semiparse.core.chart.parses import ForestParse
from semiparse.core.chart.rules import Floats, Ints, Rules, floats, ints
from semiparse.core.chart.span_loss import Chain, Chains, Evidence, chains_of
from semiparse.core.chart.table import CERTAIN, label_rules
from semiparse.core.data import ConstituencyTree, Sentence, Span, Tree
from semiparse.core.parse import lazy

_CELLS_AT_ONCE = 4096
_NEGLIGIBLE = 1e-10
"""The labels of a bracket with a lower marginal add nothing to the entropy."""
_ANY_LABEL = "X"


class Inventory(NamedTuple):
    """A model's tags and chains, and the `Rules` that name them."""

    chains: Chains
    rules: Rules

    @staticmethod
    def of(tags: Sequence[str | None], chains: Chains, wrapper: str | None = "TOP") -> Inventory:
        """That with these tags, of which there must be one, if only None."""
        return Inventory(chains, label_rules([*tags, *chains.categories], len(tags), wrapper))


class SpanParse(ForestParse):
    """A distribution over labelled trees, each with one derivation. Tags stand apart from it.

    ``scores`` is the matrix of `span_loss`. ``label_scores`` gives a row over the chains for each
    of some starts and ends, and ``tags`` has a row of probabilities for each word. `marginals`
    leaves out brackets that are less probable than ``floor``.
    """

    mends = True

    def __init__(
        self,
        sentence: Sentence,
        inventory: Inventory,
        scores: NDArray[Any],
        label_scores: Callable[[Ints, Ints], NDArray[Any]],
        tags: NDArray[Any],
        source: str,
        risk_threshold: float | None = None,
        floor: float = 1e-5,
    ) -> None:
        self._own, self._label_scores = inventory.chains, label_scores
        self._tags, self._floor, self._scores = tags, floor, floats(scores)
        self._required: Ints | None = None
        self._given: dict[tuple[int, int], Floats] = {}
        super().__init__(sentence, inventory.rules, source, risk_threshold)
        self._chains = self._own
        if isinstance(sentence, ConstituencyTree):
            sentence.validate()
            self.failure = contradiction(sentence)
            self._keep_to(sentence)

    def _keep_to(self, tree: ConstituencyTree) -> None:
        """Narrow the scores to what is known. A chain that the model lacks is added, as certain."""
        known, chains = Evidence.of(tree, self._own), chains_of(tree)
        cells = [(start, end) for start, end in known.cells.tolist()]
        lacking = {
            cell: chains.get(cell) or self._stand_in(tree, cell, cell in chains)
            for cell in itertools.compress(cells, np.sum(known.labels, 1) == 0)
        }
        left, shares = known.narrowed(self._free_labels(*known.cells.T))
        if new := sorted(set(lacking.values()).difference(self._own.names)):
            tags, wrapper = self._rules.names[: self._rules.tags], self._rules.wrapper
            self._chains, self._rules = Inventory.of(
                tags, Chains((*self._own.names, *new)), wrapper
            )
            shares = np.pad(shares, ((0, 0), (0, len(new))))
        for row, cell in zip(shares, cells, strict=True):
            if cell in lacking:
                row[:] = np.arange(len(row)) == self._chains.number[lacking[cell]]
        with np.errstate(divide="ignore"):
            self._given = dict(zip(cells, np.log(shares), strict=True))
        self._scores, self._required = known.applied(self._scores), known.required
        self._scores[tuple(known.cells.T)] += left

    @staticmethod
    def _stand_in(tree: ConstituencyTree, cell: tuple[int, int], known: bool) -> Chain:
        """The chain of a cell that has no known label and can have none of the model's."""
        if not known or (tree.complete and Span(*cell) not in tree.parts):
            return ()
        label = _ANY_LABEL
        while Span(*cell, label) in tree.absent:
            label += _ANY_LABEL
        return (label,)

    def _free_labels(self, starts: NDArray[Any], ends: NDArray[Any]) -> Floats:
        scores = self._label_scores(ints(starts), ints(ends))
        return self._own.log_chances(ends - starts == len(self.sentence), scores)

    def label_logs(self, starts: NDArray[Any], ends: NDArray[Any]) -> Floats:
        """log P(chain | bracket, what is known) for some brackets."""
        logs = self._free_labels(starts, ends)
        if extra := len(self._chains.names) - len(self._own.names):
            logs = np.pad(logs, ((0, 0), (0, extra)), constant_values=-np.inf)
        if self._given:
            for row, cell in enumerate(zip(starts.tolist(), ends.tolist(), strict=True)):
                logs[row] = self._given.get(cell, logs[row])
        return logs

    def _in_turns(self, wanted: NDArray[np.bool_]) -> Iterator[tuple[Any, Floats]]:
        starts, ends = np.nonzero(np.triu(wanted, 1))
        for at in range(0, len(starts), _CELLS_AT_ONCE):
            cells = starts[at : at + _CELLS_AT_ONCE], ends[at : at + _CELLS_AT_ONCE]
            yield cells, self.label_logs(*cells)

    def _over_labels(self, wanted: NDArray[np.bool_], summary: Callable[[Floats], Any]) -> Floats:
        """A matrix with a summary of the label logs of each wanted bracket, and 0 elsewhere."""
        matrix = np.zeros(wanted.shape)
        for cells, logs in self._in_turns(wanted):
            matrix[cells] = summary(logs)
        return matrix

    def build(self) -> Forest:
        """The trees, each bracket with its best chain."""
        if self.failed:
            return Forest(self._rules.label)
        best = self._over_labels(self._scores > -np.inf, lambda logs: logs.max(1))
        return span_loss.forest(self._scores + best, self._required)

    def guess_tags(self) -> list[str | None]:
        return [self._rules.names[tag] for tag in self._tags.argmax(1).tolist()]

    @lazy
    def _summed(self) -> tuple[float, Floats]:
        if self.failure or not self._scores.size:
            return -math.inf, np.zeros_like(self._scores)
        return span_loss.marginals(self._scores, self._required)

    @lazy
    def log_total(self) -> float:
        return self._summed[0]

    @lazy
    def failed(self) -> bool:
        return self.log_total == -math.inf

    @lazy
    def entropy(self) -> float:
        if self.failed:
            return 0.0
        chances = self._summed[1]
        means = self._over_labels(
            chances > _NEGLIGIBLE, lambda logs: (np.exp(logs) * np.maximum(logs, -1e3)).sum(1)
        )
        return tree_crf.entropy(self._scores + means, chances, self.log_total)

    @lazy
    def log_count(self) -> float:
        if self.failed:
            return -math.inf
        choices = np.full_like(self._scores, self._own.filled.sum())
        choices[0, -1] = len(self._own.names)
        for cell, logs in self._given.items():
            choices[cell] = (logs > -np.inf).sum()
        logs = np.where(self._scores > -np.inf, np.log(choices), -np.inf)
        value = span_loss.forest(logs, self._required).log_total()
        return value if value > 0.5 else 0.0

    @lazy
    def _marginals(self) -> tuple[Ints, Floats]:
        chances, chains = self._summed[1], self._chains
        tops = self._tags.max(1, keepdims=True)
        words, tags = np.nonzero(self._tags >= np.minimum(tops, self._floor))
        parts = [np.column_stack([words, words + 1, tags])]
        values = [np.column_stack([self._tags[words, tags], np.zeros(len(words))])]
        for (starts, ends), logs in self._in_turns(chances > self._floor):
            shares = np.exp(logs) * chances[starts, ends, None]
            counts, places = shares @ (chains.counts > 0), shares @ chains.counts
            rows, labels = found = np.nonzero(counts > self._floor)
            above = (shares @ chains.depths)[found] / places[found]
            parts.append(np.column_stack([starts[rows], ends[rows], labels + self._rules.tags]))
            values.append(np.column_stack([counts[found], above]))
        order = np.lexsort(np.vstack(parts).T[::-1])
        return ints(np.vstack(parts)[order]), floats(np.vstack(values)[order])

    @lazy
    def tree(self) -> Tree:
        whole = isinstance(self.sentence, Tree) and self.sentence.complete
        if self._risk_threshold is None or self.failed or whole:
            return self.best
        (parts, values), size, tags = self._marginals, len(self.sentence), self._rules.tags
        # If the sentence is more likely a phrase than not, it gets one, however unsure its label.
        top = np.flatnonzero((parts[:, 1] - parts[:, 0] == size) & (parts[:, 2] >= tags))
        if values[top, 0].sum() > 0.5:
            values = values.copy()
            values[top[values[top, 0].argmax()], 0] = 1
        return self._tree(min_risk(parts, values, size, tags, min(self._risk_threshold, CERTAIN)))

    def k_best(self, k: int) -> list[tuple[Tree, float]]:
        side, tags = len(self.sentence) + 1, self._rules.tags
        number = {label: n for n, label in enumerate(self._chains.categories, tags)}
        tagged = [(n, n + 1, tag) for n, tag in enumerate(self._tags.argmax(1).tolist())]

        def tree(cells: list[int], chains: list[int]) -> Tree:
            pairs = zip(cells, map(self._chains.names.__getitem__, chains), strict=True)
            spans = [(*divmod(cell, side), number[c]) for cell, chain in pairs for c in chain]
            return self._tree(tagged + spans)

        trees = (
            (score, ints([start * side + end for start, end, _ in parts]))
            for parts, score in derivations(self.forest)
        )
        found = labelled_ranking(trees, lambda cells: self.label_logs(*np.divmod(cells, side)))
        return [(tree(cells, chains), score) for score, cells, chains in itertools.islice(found, k)]


class FailedSpanParse(ForestParse):
    """The parse of a sentence that is empty, or longer than ``max_length``."""

    def build(self) -> Forest:
        return Forest(self._rules.label)

    def guess_tags(self) -> tuple[str | None, ...]:
        return self.sentence.tags

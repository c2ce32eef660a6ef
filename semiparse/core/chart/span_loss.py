"""What whole and partial trees say of labelled brackets, and the loss of scores that ignore it.

A sentence's scores are a matrix with a row for each start and a column for each end, from 0, so
they lie in a `Layout` as arcs do. A bracket scores its cell's score plus log P(chain | cell),
where a chain is all the labels over the same words. The whole sentence always has a chain, which
may be empty.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import attrs
import numpy as np
from numpy.typing import NDArray

from semiparse.core.chart.arc_loss import Loss
from semiparse.core.chart.constraints import by_cell
from semiparse.core.chart.rules import Floats, Ints, floats, ints
from semiparse.core.chart.span_forest import SpanForest
from semiparse.core.chart.tree_crf import Layout
from semiparse.core.data import ConstituencyTree, Sentence
from semiparse.core.parse import lazy

Chain = tuple[str, ...]
Mask = NDArray[np.bool_]


def chains_of(tree: ConstituencyTree) -> dict[tuple[int, int], Chain]:
    """The known categories over each known bracket, the upper first."""
    chains: dict[tuple[int, int], Chain] = defaultdict(tuple)
    if tree.complete and tree.words:
        chains[0, len(tree)] = ()
    for start, end, label in tree.parts:
        if label or end - start > 1:
            chains[start, end] += (tree.tagset.category(label),) if label else ()
    return dict(chains)


@attrs.frozen(slots=False)
class Chains:
    """The chains that a model knows. Each keeps its number when more are added."""

    names: tuple[Chain, ...] = ()

    def add(self, examples: Iterable[Sentence]) -> Chains:
        """These chains and those of the examples."""
        found: set[Chain] = set()
        for tree in examples:
            if isinstance(tree, ConstituencyTree):
                found.update(filter(None, chains_of(tree).values()))
                if tree.complete and not any(s.end - s.start == len(tree) for s in tree.parts):
                    found.add(())
        return Chains((*self.names, *sorted(found.difference(self.names))))

    @lazy
    def categories(self) -> tuple[str, ...]:
        """The labels in the chains."""
        return tuple(sorted({label for chain in self.names for label in chain}))

    @lazy
    def counts(self) -> Floats:
        """How often each chain has each category."""
        counts = [[chain.count(c) for c in self.categories] for chain in self.names]
        return floats(counts).reshape(len(self.names), -1)

    @lazy
    def depths(self) -> Floats:
        """How many labels are above each category in each chain, summed over its places there."""
        depths = np.zeros_like(self.counts)
        for row, chain in zip(depths, self.names, strict=True):
            for depth, label in enumerate(chain):
                row[self.categories.index(label)] += depth
        return depths

    @lazy
    def filled(self) -> Mask:
        """Which chains are not empty."""
        return np.array(list(map(bool, self.names)), bool)

    @lazy
    def number(self) -> dict[Chain, int]:
        """The position of each in `names`."""
        return {chain: n for n, chain in enumerate(self.names)}

    def having(self, label: str) -> Mask:
        """Which chains have a category."""
        return np.array([label in chain for chain in self.names], bool)

    def log_chances(self, whole: Mask, scores: NDArray[Any]) -> Floats:
        """log P(chain | cell), from a row of scores for each cell. Some cover all words."""
        logs = np.where(whole[:, None] | self.filled, scores, np.float64(-np.inf))
        logs -= logs.max(1, keepdims=True)
        logs -= np.log(np.exp(logs).sum(1, keepdims=True))
        return logs

    def dump(self) -> list[list[str]]:
        """As JSON."""
        return list(map(list, self.names))

    @staticmethod
    def restore(data: list[list[str]]) -> Chains:
        """The chains that `dump` described."""
        chains = Chains(tuple(map(tuple, data)))
        if not (chains.filled.any() and all(isinstance(c, str) for c in chains.categories)):
            raise ValueError("its labels are not sound")
        return chains


class Evidence(NamedTuple):
    """What is known of the tree of one sentence."""

    complete: bool
    required: Ints
    """The start and the end of each bracket that it has."""
    absent: Ints
    cells: Ints
    """Those of whose chain something is known."""
    labels: Mask
    """For each of `cells`, the chains that it may have. None are left if the model lacks them."""

    @staticmethod
    def of(sentence: Sentence, chains: Chains) -> Evidence:
        """That of one valid tree, or of none."""
        n = len(sentence)
        blank = ConstituencyTree(sentence.words, sentence.tags, partial=True)
        tree = sentence if isinstance(sentence, ConstituencyTree) else blank
        known, category = chains_of(tree), tree.tagset.category
        vague = {(start, end) for start, end, label in tree.parts if not label}
        masks: dict[tuple[int, int], Mask] = {}
        for cell, chain in known.items():
            if tree.complete and cell not in vague:
                masks[cell] = np.arange(len(chains.names)) == chains.number.get(chain, -1)
            elif chain or cell == (0, n):
                masks[cell] = np.logical_and.reduce([chains.filled, *map(chains.having, chain)])
        absent = []
        denied = by_cell(span for span in tree.absent if 0 <= span.start < span.end <= n)
        for cell, labels in sorted(denied.items()):
            mask = masks.get(cell, chains.filled | (cell == (0, n))).copy()
            for label in labels:
                if label is None:
                    mask &= ~chains.filled
                elif category(label) not in known.get(cell, ()):  # NP-OBJ may be, and NP-SBJ not
                    mask &= ~chains.having(category(label))
            if mask.any() or cell in known or cell == (0, n):
                masks[cell] = mask
            else:
                absent.append(cell)
        required, ruled_out, cells = (ints([*c]).reshape(-1, 2) for c in (known, absent, masks))
        labelled = np.array([*masks.values()], bool).reshape(len(masks), len(chains.names))
        return Evidence(tree.complete, required, ruled_out, cells, labelled)

    def applied(self, scores: Floats) -> Floats:
        """A matrix of scores, less the brackets that are ruled out."""
        kept = np.full_like(scores, -np.inf) if self.complete else scores.copy()
        kept[tuple(self.absent.T)] = -np.inf
        kept[tuple(self.required.T)] = scores[tuple(self.required.T)]
        return kept

    def narrowed(self, log_chances: Floats) -> tuple[Floats, Floats]:
        """For `cells`: the log of the chance of the chains that are left, and each one's share.

        Where none is left, nothing is taken to be known of the chain.
        """
        logs = np.where(self.labels | ~self.labels.any(1, keepdims=True), log_chances, -np.inf)
        totals = np.logaddexp.reduce(logs, 1, keepdims=True)
        return totals[:, 0], np.exp(logs - totals)


def forest(scores: Floats, required: Ints | None = None) -> SpanForest:
    """The trees under a matrix of scores, given the starts and ends of some brackets."""
    marks = np.zeros(scores.shape, np.uint8)
    marks[0, -1] = True
    if required is not None:
        marks[tuple(required.T)] = True
    return SpanForest(floats(scores), marks)


def marginals(scores: Floats, required: Ints | None = None) -> tuple[float, Floats]:
    """The log total of those trees, and each bracket's probability."""
    chances = np.zeros(scores.size)
    total = forest(scores, required).count_rules(chances)
    chances[0] = 0
    return total, chances.reshape(scores.shape)


def loss(
    layout: Layout,
    evidence: Sequence[Evidence],
    chains: Chains,
    scores: NDArray[Any],
    label_scores: NDArray[Any],
    weights: Floats,
) -> Loss:
    """The loss of flat scores, and of a row of label scores for each of the evidence's cells."""
    value, gradient, by_label, at = 0.0, np.zeros(len(scores)), np.zeros(label_scores.shape), 0
    for number, (known, weight) in enumerate(zip(evidence, weights.tolist(), strict=True)):
        own, cells = floats(layout.matrix(scores, number)), tuple(known.cells.T)
        rows = slice(at, at := at + len(known.cells))
        log_chances = chains.log_chances(cells[1] - cells[0] == len(own), label_scores[rows])
        left, shares = known.narrowed(log_chances)
        given = known.applied(own)
        given[cells] += left
        (total, expected), (kept, wanted) = marginals(own), marginals(given, known.required)
        if np.isfinite(total - kept):
            value += weight * (total - kept)
            layout.matrix(gradient, number)[:] = weight * (expected - wanted)
            by_label[rows] = (np.exp(log_chances) - shares) * (weight * wanted[cells])[:, None]
    return Loss(value, gradient, by_label)

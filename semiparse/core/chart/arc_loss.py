"""What whole and partial trees say of labelled arcs, and the loss of scores that ignore it.

A labelled arc scores its arc's score plus log P(label | arc), so labels need scoring only on the
arcs that somebody asks about.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import attrs
import numpy as np
from numpy.typing import NDArray

from semiparse.core.chart import tree_crf
from semiparse.core.chart.rules import Floats, Ints, floats
from semiparse.core.chart.tree_crf import Layout
from semiparse.core.data import DependencyTree, Sentence
from semiparse.core.parse import lazy
from semiparse.core.stored import names

_BREACH = 40.0
"""What it costs to go against the evidence, where no tree can keep to it all."""


@attrs.frozen(slots=False)
class Labels:
    """The labels that a model knows. Each keeps its number when more are added."""

    names: tuple[str, ...] = ("root", "dep")
    on_root: frozenset[str] = frozenset()
    """Those seen on arcs from the root."""
    elsewhere: frozenset[str] = frozenset()

    def add(self, examples: Iterable[Sentence]) -> Labels:
        """These labels and those of the examples' arcs."""
        arcs = {arc for s in examples if isinstance(s, DependencyTree) for arc in s.parts}
        on_root = {label for head, _, label in arcs if label and not head}
        elsewhere = {label for head, _, label in arcs if label and head}
        new = sorted((on_root | elsewhere).difference(self.names))
        return Labels((*self.names, *new), self.on_root | on_root, self.elsewhere | elsewhere)

    @lazy
    def number(self) -> dict[str | None, int]:
        """The position of each in `names`."""
        return {name: n for n, name in enumerate(self.names)}

    @lazy
    def allowed(self) -> NDArray[np.bool_]:
        """A row for arcs from the root and one for the rest. ``root`` keeps to the first."""
        on_root = {"root"} if "root" in self.on_root or not self.on_root else self.on_root
        elsewhere = self.elsewhere - {"root"} or {"dep"}
        return np.array([[name in side for name in self.names] for side in (on_root, elsewhere)])

    def masked(self, heads: Ints, scores: NDArray[Any]) -> NDArray[Any]:
        """A row of scores for each arc, with -inf for the labels that it cannot have."""
        penalties = np.where(self.allowed, np.float32(0), np.float32(-np.inf))
        masked: NDArray[Any] = penalties.take(np.minimum(heads, 1), 0) + scores
        return masked

    def log_chances(self, heads: Ints, scores: NDArray[Any]) -> Floats:
        """log P(label | arc), from a row of scores for each arc."""
        logs = self.masked(heads, scores)
        logs -= logs.max(1, keepdims=True)
        # The exponentials take the scores' own precision, as single is many times faster.
        return floats(logs - np.log(np.exp(logs).sum(1, float, keepdims=True)))

    def dump(self) -> list[list[str]]:
        """As JSON."""
        return [list(self.names), sorted(self.on_root), sorted(self.elsewhere)]

    @staticmethod
    def restore(data: list[list[str]]) -> Labels:
        """The labels that `dump` described."""
        known, on_root, elsewhere = map(names, data)
        labels = Labels(tuple(known), frozenset(on_root), frozenset(elsewhere))
        if not ({"root", "dep", *on_root, *elsewhere} <= set(known)):
            raise ValueError("its labels do not fit each other")
        return labels


class Evidence(NamedTuple):
    """What is known of the trees of some sentences. Words count from 0 through them all."""

    known: Ints
    """The head of each word, or -1."""
    absent: Ints
    """A word and a head for each arc that is ruled out."""
    arcs: Ints
    """A word and a head for each arc of whose label something is known."""
    labels: NDArray[np.bool_]
    """For each of `arcs`, the labels that it may have."""

    @staticmethod
    def of(sentence: Sentence, labels: Labels) -> Evidence:
        """That of one valid tree, or of none. A label that an arc cannot have says nothing."""
        n, number = len(sentence), labels.number
        tree = sentence if isinstance(sentence, DependencyTree) else DependencyTree((), ())
        given = [(word - 1, head, number.get(label, -1)) for head, word, label in tree.parts]
        parts = np.array(given, np.int32).reshape(-1, 3)
        known = np.full(n, -1, np.int32)
        known[parts[:, 0]] = parts[:, 1]
        parts = parts[(parts[:, 2] >= 0) & labels.allowed[np.minimum(parts[:, 1], 1), parts[:, 2]]]
        arcs, masks = parts[:, :2], parts[:, 2:] == np.arange(len(number))
        absent = set()
        narrowed: dict[tuple[int, int], NDArray[np.bool_]] = {}
        for head, word, label in tree.absent:
            if not 0 <= head <= n >= word > 0:
                continue
            if label is None:
                absent.add((word - 1, head))
            elif label in number and word - 1 not in parts[:, 0]:
                mask = narrowed.setdefault((word - 1, head), labels.allowed[min(head, 1)].copy())
                mask[number[label]] = False
        absent.update(arc for arc, mask in narrowed.items() if not mask.any())
        if open_arcs := sorted(narrowed.keys() - absent):
            arcs = np.vstack([arcs, np.array(open_arcs, np.int32)])
            masks = np.vstack([masks, *map(narrowed.__getitem__, open_arcs)])
        return Evidence(known, np.array(sorted(absent), np.int32).reshape(-1, 2), arcs, masks)

    @staticmethod
    def joined(layout: Layout, each: Sequence[Evidence]) -> Evidence:
        """That of the sentences of a layout, from that of each."""
        known, absent, arcs, labels = map(np.concatenate, zip(*each, strict=True))
        absent[:, 0] += layout.starts[:-1].repeat([len(one.absent) for one in each])
        arcs[:, 0] += layout.starts[:-1].repeat([len(one.arcs) for one in each])
        return Evidence(known, absent, arcs, labels)

    def penalties(self, layout: Layout, cost: float = np.inf) -> Floats:
        """What to add to the arcs' scores: minus the cost for those that are ruled out."""
        known = self.known >= 0
        flat: Floats = np.where(known, -cost, 0.0).repeat(layout.widths)
        flat[(layout.rows[:-1] + self.known)[known]] = 0
        flat[layout.rows[self.absent[:, 0]] + self.absent[:, 1]] = -cost
        return flat

    def narrowed(self, log_chances: Floats) -> tuple[Floats, Floats]:
        """For `arcs`: the log of the chance of the labels that are left, and each one's share."""
        if np.count_nonzero(self.labels) == len(self.labels):  # one each
            return log_chances[self.labels], self.labels.astype(float)
        logs = np.where(self.labels, log_chances, -np.inf)
        top = logs.max(1, keepdims=True)
        shares = np.exp(logs - top)
        totals = shares.sum(1, keepdims=True)
        return (top + np.log(totals))[:, 0], shares / totals


class Loss(NamedTuple):
    """Minus the weighted log probability of the evidence, and its gradients."""

    value: float
    arcs: Floats
    labels: Floats


def loss(
    layout: Layout,
    evidence: Evidence,
    labels: Labels,
    scores: NDArray[Any],
    label_scores: NDArray[Any],
    weights: Floats,
    projective: bool = False,
) -> Loss:
    """The loss of flat arc scores, and of a row of label scores for each of ``evidence.arcs``.

    Evidence that no tree fits, such as two roots, is taken to mean the trees that come closest.
    """
    words, heads = evidence.arcs.T
    cells = layout.rows[words] + heads
    log_chances = labels.log_chances(heads, label_scores)
    left, shares = evidence.narrowed(log_chances)
    totals, expected = tree_crf.marginals(layout, scores, projective)

    def given(penalties: Floats) -> tuple[Floats, Floats]:
        penalties[cells] += left
        return tree_crf.marginals(layout, scores + penalties, projective)

    kept, wanted = given(evidence.penalties(layout))
    if (unfit := kept == -np.inf).any():
        costs = evidence.penalties(layout, _BREACH), evidence.penalties(layout)
        kept, wanted = given(np.where(layout.by_cell(unfit), *costs))
    fit = np.isfinite(kept) & np.isfinite(totals)
    weights = weights * fit
    shares = np.exp(log_chances.astype(label_scores.dtype)) - shares
    shares *= (wanted[cells] * weights[layout.sentence[words]])[:, None]
    value = float(weights[fit] @ (totals[fit] - kept[fit]))
    return Loss(value, (expected - wanted) * layout.by_cell(weights), shares)

"""The neighbourhood of all strings of a sentence's length, summed by dynamic programming.

When any word may stand anywhere, a half of the split-head chart depends only on its head's kind
and its width. So one small chart serves every sentence.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from semiparse.core.chart.projective import GO, LEFT, RIGHT, STOP, Batch, Tables
from semiparse.core.chart.rules import Floats, Ints, floats, ints

_PROBE = 12
"""The length whose total shows how to scale the weights, so that longer ones stay in range."""


class _Chart:
    """Halves by side, width and kind. Each word's weight is multiplied by ``scale``."""

    def __init__(self, tables: Tables, kinds: Ints, tags: Ints, n: int, scale: float) -> None:
        self.root = scale * tables.root[tags]
        self.child = scale * tables.child[kinds][:, :, tags].transpose(1, 3, 0, 2)
        self.decide = tables.decide[kinds].transpose(1, 2, 3, 0)
        self.distance = tables.distance[np.minimum(np.arange(n), len(tables.distance) - 1)]
        self.closed, self.going = closed, going = np.zeros((2, 2, n, len(kinds)))
        self.arc = np.zeros((2, n, len(kinds), len(kinds)))
        closed[:, 0], going[:, 0] = self.decide[:, 0, STOP], self.decide[:, 0, GO]
        for width in range(1, n):
            for side in LEFT, RIGHT:
                arc = self.arc[side, 1 : width + 1]
                arc[-1] = sum(self._arcs(side, width))
                half = np.einsum("whd,wd->h", arc, closed[side, :width][::-1])
                closed[side, width], going[side, width] = half * self.decide[side, 1]
        self.totals = np.array([self._rooted(length).sum() for length in range(1, n + 1)])

    def _arcs(self, side: int, width: int) -> tuple[Floats, Floats]:
        """By head and dependent, an arc and all beneath it: as the head's first, and as a later."""
        going, facing = self.going[side, :width], self.closed[1 - side, :width][::-1]
        first, later = self.child[side] * self.distance[width]
        return first * np.outer(going[0], facing[0]), later * (going[1:].T @ facing[1:])

    def _rooted(self, length: int) -> Floats:
        left, right = self.closed[:, :length]
        return self.root * (left * right[::-1]).sum(0)  # type: ignore[no-any-return]

    def outside(self, weight: Floats) -> tuple[Floats, Floats, Floats]:
        """The counts of root, child and decide, given each length's weight."""
        closed, going = self.closed, self.going
        root, child, decide = map(np.zeros_like, (self.root, self.child, self.decide))
        d_closed, d_going, d_arc = map(np.zeros_like, (closed, going, self.arc))
        for length, share in enumerate(weight / self.totals, 1):
            root += share * self._rooted(length)
            d_closed[:, :length] += share * self.root * closed[::-1, :length][:, ::-1]
        for width in range(len(weight) - 1, 0, -1):
            for side in LEFT, RIGHT:
                stop, go = self.decide[side, 1]
                d_half = d_closed[side, width] * stop + d_going[side, width] * go
                d_arc[side, 1 : width + 1] += d_half[:, None] * closed[side, :width][::-1, None]
                d_closed[side, :width] += d_half @ self.arc[side, width:0:-1]
                child[side] += d_arc[side, width] * self._arcs(side, width)
                first, later = d_arc[side, width] * self.child[side] * self.distance[width]
                d_going[side, 0] += first @ closed[1 - side, width - 1]
                d_closed[1 - side, width - 1] += going[side, 0] @ first
                d_going[side, 1:width] += closed[1 - side, : width - 1][::-1] @ later.T
                d_closed[1 - side, : width - 1] += going[side, 1:width][::-1] @ later
        for choice, counts in (STOP, d_closed * closed), (GO, d_going * going):
            decide[:, 0, choice], decide[:, 1, choice] = counts[:, 0], counts[:, 1:].sum(1)
        return root, child.transpose(2, 0, 3, 1), decide.transpose(3, 0, 1, 2)


class SameLength:
    """All strings of the kinds of word that the sentences have."""

    def __init__(self, batches: Sequence[Batch], tag_of: Ints) -> None:
        self._kinds = np.unique(np.concatenate([np.unique(batch.kind) for batch in batches]))
        self._tags = tag_of[self._kinds]
        self._length = np.concatenate([np.full(len(batch), batch.length) for batch in batches])

    def expect(self, tables: Tables, weight: Floats) -> tuple[float, Tables]:
        """The weighted sums of each neighbourhood's log total, and of its expected counts."""
        kinds, tags = self._kinds, self._tags
        by_length = floats(np.bincount(self._length, weight)[1:])
        scale = _Chart(tables, kinds, tags, _PROBE, 1).totals[-1] ** (-1 / _PROBE)
        chart, counts = _Chart(tables, kinds, tags, len(by_length), scale), tables.zeros()
        root, child, counts.decide[kinds] = chart.outside(by_length)
        np.add.at(counts.root, tags, root)
        np.add.at(counts.child, np.ix_(kinds, ints([LEFT, RIGHT]), tags), child)
        log_totals = np.log(chart.totals) - np.log(scale) * np.arange(1, len(by_length) + 1)
        return float(by_length @ log_totals), counts

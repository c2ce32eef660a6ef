"""The multinomials of a dependency-and-boundary model, and how they make the chart's tables."""

from __future__ import annotations

from typing import Literal

import attrs
import numpy as np

from semiparse.core.chart.projective import Batch, Boundaries, Fence, Tables
from semiparse.core.chart.rules import Floats, Ints
from semiparse.core.parse import lazy
from semiparse.plugins.dmv.layout import FLOOR, UNSEEN, Head, Layout

Stops = Literal["head", "fringe", "both"]

_TAG_AXES = {"root": [1], "near": [1], "far": [1, 3], "child": [0, 3]}


@attrs.frozen(eq=False, slots=False)
class BoundaryLayout(Layout):
    """An axis that a model ignores has one place.

    =====  ==================================  ===============================================
    root   complete, tag
    near   complete, head, side, 2             stop or go, with no dependent on that side yet
    far    complete, head, side, fringe, 2     and with one
    child  head, side, across a mark, tag
    =====  ==================================  ===============================================

    The tables' kinds are the tags of incomplete sentences, and then those of complete ones.
    """

    stops: Stops
    completeness: bool
    crossing: bool
    fence: Fence

    @lazy
    def shapes(self) -> dict[str, tuple[int, ...]]:
        tags, states = len(self.tags), 1 + self.completeness
        heads, fringes = (1 if self.stops == other else tags for other in ("fringe", "head"))
        return {
            "root": (states, tags),
            "near": (states, tags, 2, 2),
            "far": (states, heads, 2, fringes, 2),
            "child": (tags, 2, 1 + self.crossing, tags),
        }

    @lazy
    def kinds(self) -> list[Head]:
        return [(tag, "") for tag in self.columns]

    @property
    def columns(self) -> list[str]:
        return 2 * super().columns

    def bounded(self, batch: Batch, marks: Ints | None) -> Batch:
        assert marks is not None
        complete = marks[:, -1:] > marks[:, -2:-1]
        # Given arcs come before the fence, which they might make impossible to keep.
        boundaries = Boundaries(marks[:, :-1], self.fence if batch.factors is None else "off")
        kind = batch.tag + (len(self.tags) + 1) * complete
        return attrs.evolve(batch, kind=kind, boundaries=boundaries)

    def tables(self, weights: Floats) -> Tables:
        p, size = self.blocks(weights + FLOOR), len(self.tags) + 1
        root, child = np.full((2, size), UNSEEN), np.full((2, size, 2, 2, size, 2), UNSEEN)
        decide = np.empty((2, size, 2, 1 + size, 2))
        root[:, :-1] = p["root"]
        child[:, :-1, :, :, :-1] = p["child"][..., None]
        decide[:, :-1, :, 0], decide[:, :-1, :, 1:-1] = p["near"], p["far"]
        decide[:, :-1, :, -1] = p["far"].mean(3)
        for table in child, decide:
            table[:, -1] = table[:, :-1].mean(1)
        by_kind = 2 * size, 2, -1, 2
        return Tables(root.ravel(), child.reshape(by_kind), decide.reshape(by_kind))

    def counts(self, seen: Tables, weights: Floats | None) -> Floats:
        counts, size = np.zeros(self.size), len(self.tags) + 1
        decide = seen.decide.reshape(2, size, 2, -1, 2)[:, :-1]
        child = (seen.child[..., 0] + seen.child[..., 1]).reshape(2, size, 2, 2, size).sum(0)
        root = seen.root.reshape(2, size)[:, :-1]
        full = root, decide[:, :, :, 0], decide[:, :, :, 1:-1], child[:-1, :, :, :-1]
        for block, some in zip(self.blocks(counts).values(), full, strict=True):
            ignored = tuple(axis for axis, places in enumerate(block.shape) if places == 1)
            block[:] = some.sum(ignored, keepdims=True)
        return counts

    def carried(self, values: Floats, earlier: Layout) -> Floats:
        result, tags = np.zeros(self.size), [self.tags.index(tag) for tag in earlier.tags]
        for name, block in earlier.blocks(values).items():
            own = self.blocks(result)[name]
            axes = [
                tags if axis in _TAG_AXES[name] and places > 1 else list(range(places))
                for axis, places in enumerate(own.shape)
            ]
            own[np.ix_(*axes)] = block
        return result

"""The arcs of a corpus as constraints see them, and their penalties as one sparse matrix."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import attrs
import numpy as np
from scipy import sparse

from semiparse.core.chart.projective import Batch
from semiparse.core.chart.rules import Floats, Ints, floats, ints
from semiparse.core.errors import SetupError
from semiparse.core.parse import lazy
from semiparse.core.penalties import Arcs, Penalty
from semiparse.plugins.dmv.conventions import ROOT
from semiparse.plugins.dmv.corpus import Corpus
from semiparse.plugins.regularisation.simplex import project

_FAR = 1e10
"""A direction is stretched to this many times the caps, so that it projects to a vertex."""


def arcs_of(corpus: Corpus) -> Arcs:
    """The arcs in the order of the batches' matrices."""
    root = len(corpus.tags)
    as_root, by_rule = corpus.conventions.licensed(corpus.tags)
    licensed = np.concatenate([by_rule, np.tile(as_root, (1, 2, 1))])

    def columns(batch: Batch, first: int) -> list[Any]:
        head = np.arange(batch.length + 1, dtype=np.int32)
        dependent, tag = head[1:, None], batch.tag[:, :, None]
        head_tag = np.insert(batch.tag, 0, root, axis=1)[:, None]
        token = np.arange(first, first + tag.size, dtype=np.int32).reshape(tag.shape)
        matches = licensed[head_tag, ints(dependent > head), tag] & (dependent != head)
        weight = batch.weight[:, None, None]
        return list(np.broadcast_arrays(head, dependent, head_tag, tag, token, weight, matches))

    batches = corpus.batches
    firsts = np.cumsum([0, *(batch.tag.size for batch in batches)]).tolist()
    by_column = zip(*map(columns, batches, firsts), strict=True)
    words = sum(float(batch.weight.sum()) * batch.length for batch in batches)
    return Arcs([*corpus.tags, ROOT], words, *(np.concatenate(c, axis=None) for c in by_column))


@attrs.frozen(eq=False, slots=False)
class Features:
    """Features in the order of their groups. Each has a dual: the price of a unit of it."""

    matrix: Any
    """Their values, by arc and feature."""
    bound: Floats = attrs.field(converter=floats)
    most: Floats = attrs.field(converter=floats)
    """The greatest dual of each."""
    sizes: Ints = attrs.field(converter=ints)
    """How many each group has."""
    budgets: Floats = attrs.field(converter=floats)
    """The greatest sum of each group's duals."""

    @staticmethod
    def of(penalties: Mapping[str, Penalty], arcs: int) -> Features:
        """The features of some constraints, by name."""
        parts = []
        for name, penalty in penalties.items():
            try:
                parts.append(attrs.astuple(_features(penalty, arcs), recurse=False))
            except (ValueError, TypeError, IndexError) as error:
                raise SetupError(f"the constraint {name!r} gave a bad penalty: {error}") from error
        matrices, *rest = zip(*parts, strict=True)
        return Features(sparse.hstack(matrices, format="csr"), *map(np.concatenate, rest))

    @lazy
    def _squares(self) -> Any:
        return self.matrix.power(2)

    @lazy
    def _starts(self) -> Ints:
        return ints(np.append(0, np.cumsum(self.sizes)))

    def nearest(self, duals: Floats) -> Floats:
        """The nearest duals that are allowed."""
        return project(duals, self.most, self._starts, self.budgets)

    def price(self, excess: Floats) -> float:
        """The whole penalty: the most that allowed duals can charge for an excess."""
        if (greatest := excess.max(initial=0)) < np.finfo(np.float32).tiny:
            return 0.0
        stretch = _FAR * self.most.max() / self._by_group(np.maximum(excess, 1e-30 * greatest))
        return float(self.nearest(excess * stretch) @ excess)

    def curvature(self, counts: Floats) -> Floats:
        """About how fast each group's expectations change with its duals, given arcs' counts."""
        return self._by_group(np.maximum(counts @ self._squares, 1e-6))

    def _by_group(self, values: Floats) -> Floats:
        return np.repeat(np.maximum.reduceat(values, self._starts[:-1]), self.sizes)


def _features(penalty: Penalty, arcs: int) -> Features:
    value = np.broadcast_to(np.asarray(penalty.value, float), arcs)
    live = ints(np.flatnonzero(value))
    value, feature = value[live], np.broadcast_to(penalty.feature, arcs)[live]
    group = feature if penalty.group is None else np.broadcast_to(penalty.group, arcs)[live]
    numbers, first, column = np.unique(feature, return_index=True, return_inverse=True)
    if (group != group[first][column]).any():
        raise ValueError("a feature is in two groups")
    order = np.argsort(group[first], kind="stable")
    column = np.argsort(order)[column]
    bound = np.asarray(penalty.bound, float)
    bound = bound[numbers[order]] if bound.ndim else np.full(len(order), bound)
    limits = np.array([penalty.strength, penalty.cap], float)
    if not all(np.isfinite(a).all() for a in (value, bound, limits)) or limits.min() < 0:
        raise ValueError("its numbers must be finite, and its strength and cap at least 0")
    greatest = np.zeros(len(order))
    np.maximum.at(greatest, column, abs(value))
    sizes = np.unique(group[first], return_counts=True)[1]
    return Features(
        sparse.coo_array((value, (live, ints(column))), shape=(arcs, len(order))),
        bound,
        np.minimum(penalty.cap / greatest, penalty.strength),
        sizes,
        np.full(len(sizes), penalty.strength),
    )

"""Counted rows of whole numbers."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from semiparse.core.chart.rules import Floats, Ints, floats, ints


class Numbers(dict[Any, int]):
    """Numbers things as they are first looked up."""

    def __init__(self, things: Iterable[Hashable] = ()) -> None:
        super().__init__((thing, number) for number, thing in enumerate(things))

    def __missing__(self, key: Hashable) -> int:
        number = self[key] = len(self)
        return number


def distinct(rows: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    """The distinct rows in order, and each row's place among them. No value may be negative."""
    key, limit = np.zeros(len(rows), np.int64), 1
    for column in rows.T:
        size = int(column.max(initial=0)) + 1
        if limit * size >= 1 << 62:
            key, limit = np.unique(key, return_inverse=True)[1], len(rows)
        key, limit = key * size + column, limit * size
    keys, place = np.unique(key, return_inverse=True)
    example = np.zeros(len(keys), np.intp)
    example[place] = np.arange(len(rows))
    return rows[example], place


class Table(NamedTuple):
    """Distinct rows, in order, with how often each was seen."""

    rows: Ints
    counts: Floats

    @staticmethod
    def of(rows: NDArray[Any], counts: NDArray[Any]) -> Table:
        """The table that sums the counts of equal rows."""
        rows, place = distinct(rows[counts > 0])
        return Table(ints(rows), floats(np.bincount(place, counts[counts > 0], len(rows))))

    def where(self, wanted: NDArray[np.bool_]) -> Table:
        """Some of the rows."""
        return Table(self.rows[wanted], self.counts[wanted])


def interpolate(
    contexts: NDArray[Any],
    outcomes: NDArray[Any],
    counts: Floats,
    wanted: NDArray[Any],
    strength: float,
) -> Floats:
    """P(outcome | context) for each wanted context, with Witten-Bell back-off.

    The first column of a context is always used, and each further one refines the estimate of
    those before it. A context seen c times with u outcomes gets the weight c / (c + strength * u).
    """
    size, seen = int(outcomes.max()) + 1, len(contexts)
    rows, place = distinct(np.concatenate([contexts, wanted]))
    fresh = np.zeros(len(rows), bool)
    fresh[0] = True
    group, estimate = np.zeros(len(rows), np.intp), np.zeros((1, size))
    for level, column in enumerate(rows.T):
        fresh[1:] |= column[1:] != column[:-1]
        estimate, group = estimate[group[fresh]], np.cumsum(fresh) - 1
        cells, cell = np.unique(group[place[:seen]] * size + outcomes, return_inverse=True)
        count, context = np.bincount(cell, counts), cells // size
        total = np.bincount(context, count, len(estimate))
        variety = np.bincount(context, np.minimum(count, 1), len(estimate))
        prior = variety * (strength if level else 0) + (total == 0)
        estimate *= (prior / (total + prior))[:, None]
        estimate.ravel()[cells] += count / (total + prior)[context]
    result: Floats = estimate[group[place[seen:]]]
    return result

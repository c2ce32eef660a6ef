"""Which earlier siblings a Markov grammar remembers, and the states that follow from that."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np

from semiparse.core.chart.rules import Ints, ints
from semiparse.plugins.pcfg.counts import FIRST, OTHER, START, Counts, Labels
from semiparse.plugins.pcfg.tables import Table, distinct


def telling_siblings(counts: Counts, ancestors: int, most: int) -> set[Labels]:
    """The pairs of a label and a nearest sibling that say most about the next child."""
    rows, weights = counts.children.where(counts.children.rows[:, 0] & FIRST == 0)
    rows, weights = Table.of(rows[:, [1, 2 + ancestors, 0, -1]], weights)

    def total(*columns: int) -> Any:
        place = distinct(rows[:, columns])[1]
        return np.bincount(place, weights)[place]

    gain = weights * np.log(weights / total(0, 1) * total(0) / total(0, 2, 3))
    pairs, place = distinct(rows[:, :2])
    best = np.argsort(-np.bincount(place, gain), kind="stable")[:most]
    return set(map(tuple, pairs[best].tolist()))


class States:
    """The states of one label: each is a kind, then the siblings that it remembers, or OTHER."""

    def __init__(
        self, kinds: list[Labels], nearest: set[Labels], further: set[Labels], width: int
    ) -> None:
        self._size, self._width = len(kinds[0]), width
        kept = {kind + sibling for kind in kinds for sibling in [(), *nearest]}
        kept |= {context for context in further if context[: self._size + 1] in kept}
        self._number = {context: number for number, context in enumerate(sorted(kept))}
        self.contexts = [self._padded(context) for context in self._number]
        self._blank = ints([self._number[kind] for kind in kinds])
        self.kind = np.searchsorted(self._blank, np.arange(len(kept)), side="right") - 1

    def _padded(self, context: Labels) -> Labels:
        return context + (OTHER,) * (self._width - len(context))

    def of(self, contexts: Iterable[list[int]]) -> list[Labels]:
        """The state in which each context is remembered."""
        found = []
        for context in map(tuple, contexts):
            while len(context) > self._size and context not in self._number:
                context = context[:-1]
            found.append(self._padded(context))
        return found

    def transitions(self, labels: list[int]) -> tuple[Ints, Ints]:
        """The next state after each child: from each kind's start, and from each state."""
        size, column = self._size, {label: column for column, label in enumerate(labels)}
        after = np.repeat(self._blank[self.kind][:, None], len(labels), axis=1)
        after_first = after[self._blank]
        # States are sorted, so those that share their nearest siblings are a run.
        run_end = {
            context[:n]: number + 1
            for context, number in self._number.items()
            for n in range(size, len(context) + 1)
        }
        for context, number in self._number.items():
            if len(context) > size:
                child, earlier = column[context[size]], context[size + 1 :]
                if set(earlier) <= {START}:
                    after_first[self.kind[number], child] = number
                if (before := context[:size] + earlier) in self._number:
                    after[self._number[before] : run_end[before], child] = number
        return after_first, after


def common_starts(rows: Ints, counts: Any, least: float, shortest: int = 1) -> set[Labels]:
    """The beginnings of rows that were seen at least so often and do not end in OTHER."""
    common: set[Labels] = set()
    for size in range(shortest, rows.shape[1] + 1):
        table = Table.of(rows[:, :size], counts)
        rows_kept = table.rows[(table.counts >= least) & (table.rows[:, -1] != OTHER)]
        common.update(map(tuple, rows_kept.tolist()))
    return common

"""Neighbourhoods that are listed string by string."""

from __future__ import annotations

import itertools
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

import attrs
import numpy as np

from semiparse.core.chart.projective import Batch, Tables
from semiparse.core.chart.rules import Floats, Ints, ints
from semiparse.core.errors import SetupError
from semiparse.core.parallel import ordered_map

Edits = Callable[[int], Iterator[list[int]]]
"""For a length, the positions of the words that make up each neighbour."""

_STRINGS_AT_ONCE = 2048
_MOST_WORDS = 200_000_000


def deletions(n: int, widest: int = 1) -> Iterator[list[int]]:
    """Leave out so many adjacent words or fewer, but never all."""
    for width in range(1, min(widest, n - 1) + 1):
        for start in range(n - width + 1):
            yield [*range(start), *range(start + width, n)]


def transpositions(n: int) -> Iterator[list[int]]:
    """Swap two adjacent words."""
    for first in range(n - 1):
        yield [*range(first), first + 1, first, *range(first + 2, n)]


EDITS: dict[str, Edits] = {
    "delete": deletions,
    "transpose": transpositions,
    "delete-or-transpose": lambda n: itertools.chain(deletions(n), transpositions(n)),
    "subsequence": lambda n: deletions(n, n),
}


def _distinct(strings: Ints) -> tuple[Ints, Ints]:
    """The different rows, and each row's number among them."""
    keys = strings.view(f"V{strings.itemsize * strings.shape[1]}").ravel()
    _, first, number = np.unique(keys, return_index=True, return_inverse=True)
    return strings[first], ints(number)


class Listed:
    """Each sentence with its neighbours. A string is parsed once, however many have it."""

    def __init__(
        self, batches: Sequence[Batch], edits: Edits, tag_of: Ints, jobs: int | None
    ) -> None:
        sizes = (len(batch) * len(edit) for batch in batches for edit in edits(batch.length))
        if any(words > _MOST_WORDS for words in itertools.accumulate(sizes)):
            raise SetupError(
                f"the neighbourhoods have over {_MOST_WORDS:,} words; use fewer or shorter "
                "sentences, or neighbourhood=length"
            )
        by_length: dict[int, list[tuple[Ints, Ints, list[int]]]] = defaultdict(list)
        count, exact = 0, any(batch.exact for batch in batches)
        for batch in batches:
            owners = ints(np.arange(count, count := count + len(batch)))
            for edit in list(range(batch.length)), *edits(batch.length):
                by_length[len(edit)].append((owners, batch.kind, edit))
        self._batches: list[Batch] = []
        self._jobs, pairs, count = jobs, [], 0
        for _, edited in sorted(by_length.items()):
            strings, number = _distinct(ints(np.vstack([k[:, edit] for _, k, edit in edited])))
            owners = np.concatenate([owners for owners, _, _ in edited])
            pairs.append(np.unique((owners.astype(np.int64) << 32) + number + count))
            count += len(strings)
            for kind in np.split(strings, range(_STRINGS_AT_ONCE, len(strings), _STRINGS_AT_ONCE)):
                self._batches.append(Batch(tag_of[kind], kind, exact=exact))
        owner, string = np.divmod(np.sort(np.concatenate(pairs)), 1 << 32)
        self._owner, self._string = ints(owner), ints(string)
        self._first = np.flatnonzero(np.diff(owner, prepend=-1))
        self._ends = np.cumsum([len(batch) for batch in self._batches])

    def expect(self, tables: Tables, weight: Floats) -> tuple[float, Tables]:
        """The weighted sums of each neighbourhood's log total, and of its expected counts."""
        found = ordered_map(lambda batch: batch.log_totals(tables), self._batches, self._jobs)
        logs = np.concatenate(list(found))[self._string]
        log_totals = np.logaddexp.reduceat(logs, self._first)
        shares = weight[self._owner] * np.exp(logs - log_totals[self._owner])
        summed = np.split(np.bincount(self._string, shares), self._ends[:-1])
        batches = (attrs.evolve(b, weight=w) for b, w in zip(self._batches, summed, strict=True))
        counts = ordered_map(lambda batch: batch.expect(tables).counts, batches, self._jobs)
        return float(weight @ log_totals), sum(counts, tables.zeros())

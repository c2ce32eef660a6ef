"""P(word | tag, parent), smoothed towards P(word | tag) and that towards the word's spelling."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np

from semiparse.core.chart.rules import Ints, offsets
from semiparse.core.chart.search import Emissions
from semiparse.core.spelling import normal_form
from semiparse.plugins.pcfg.counts import OTHER, Counts
from semiparse.plugins.pcfg.emitter import Emitter
from semiparse.plugins.pcfg.tables import Table
from semiparse.plugins.pcfg.words import Guesser

_RARE = 10
"""Words seen at most so often show what unseen words are like."""
_GUESS = 0.12
"""How many sightings the guess from a word's spelling is worth, for each unit of smoothing."""
_PARENT = 0.25
"""The strength of the back-off from a tag's parent, likewise."""
_FEWEST = 1e-30
"""A tag counts as seen at least so often, which keeps every weight finite."""


class Lexicon:
    """``symbols`` has the tag and the parent of each lexical symbol, in order.

    An unseen word counts as one draw of a single unknown word, so probabilities of sentences
    compare only over the same unseen words.
    """

    def __init__(self, counts: Counts, symbols: Ints, smoothing: float) -> None:
        rows, count = counts.leaves
        if (symbols[:, 1] == OTHER).all():
            rows, count = Table.of(rows * [1, 1, OTHER], count)
        word, tag, parent = rows.T
        self._number = {spelling: number for number, spelling in enumerate(counts.words)}
        self._start = offsets(word, len(counts.words)).tolist()
        tags, tag_of = np.unique(symbols[:, 0], return_inverse=True)
        self._tag, self._count = np.searchsorted(tags, tag), count
        key = [len(counts.labels), 1]
        symbol = np.searchsorted(symbols @ key, np.column_stack([tag, parent]) @ key)

        pairs = Table.of(np.column_stack([word, self._tag]), count)
        frequency = np.bincount(word, count)[pairs.rows[:, 0]]
        share = pairs.counts / np.maximum(frequency, 1)
        rare = frequency <= _RARE
        types = np.bincount(pairs.rows[:, 1], share)
        spellings = [counts.words[number] for number in pairs.rows[rare, 0].tolist()]
        self._guess = Guesser(spellings, pairs.rows[rare, 1], share[rare], types / types.sum())
        self._guess_weight = _GUESS * smoothing
        seen = np.bincount(self._tag, count) + self._guess_weight * types
        self._per_tag = 1 / np.maximum(seen, _FEWEST)

        variety = _PARENT * smoothing * np.bincount(symbol, np.minimum(count, 1))
        total = np.bincount(symbol, count) + variety
        self._emit = Emitter(tag_of, variety / total, symbol, count / total[symbol])
        self._entry = functools.lru_cache(maxsize=1 << 14)(self._look_up)

    def _seen(self, word: str) -> tuple[Any, int, int]:
        """The count of a word under each tag, if it is known, and its first and last row."""
        number = self._number.get(word, -1)
        first, last = self._start[number : number + 2] if number >= 0 else (0, 0)
        if first == last:
            return None, 0, 0
        return (
            np.bincount(self._tag[first:last], self._count[first:last], len(self._per_tag)),
            first,
            last,
        )

    def _look_up(self, spelling: str) -> tuple[bytes, int, int]:
        word = normal_form(spelling)
        guess = self._guess(word)
        if word != word.lower() and (lower := self._seen(word.lower())[0]) is not None:
            guess = (guess + lower / lower.sum()) / 2
        seen, first, last = self._seen(word)
        by_tag = (guess if seen is None else seen + self._guess_weight * guess) * self._per_tag
        return by_tag.tobytes(), first, last

    def emissions(self, words: Sequence[str]) -> Emissions:
        """The probability of each word under each symbol, and under each tag."""
        return Emissions(*self._emit(list(map(self._entry, words))))

    def likeliest_tags(self, words: Sequence[str]) -> Ints:
        """For each word, the place of its likeliest tag among the tags."""
        return (self.emissions(words).coarse / self._per_tag).argmax(1)  # type: ignore[no-any-return]

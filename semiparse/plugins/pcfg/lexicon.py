"""P(word | tag, parent), smoothed towards P(word | tag) and that towards the word's spelling."""

from __future__ import annotations

import functools
from collections.abc import Sequence

import numpy as np

from semiparse.core.chart.rules import Floats, Ints, offsets
from semiparse.core.chart.search import Emissions
from semiparse.plugins.pcfg.counts import OTHER, Counts
from semiparse.plugins.pcfg.tables import Table
from semiparse.plugins.pcfg.words import Guesser, normal_form

_RARE = 10
"""Words seen at most so often show what unseen words are like."""
_GUESS = 0.12
"""How many sightings the guess from a word's spelling is worth."""
_LOWER = 1.0
"""How many times that guess the tags of its lower-case form are worth."""
_PARENT = 0.25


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
        tags, self._tag_of = np.unique(symbols[:, 0], return_inverse=True)
        self._tag, self._count = np.searchsorted(tags, tag), count
        key = [len(counts.labels), 1]
        self._symbol = np.searchsorted(symbols @ key, np.column_stack([tag, parent]) @ key)

        pairs = Table.of(np.column_stack([word, self._tag]), count)
        frequency = np.bincount(word, count)[pairs.rows[:, 0]]
        share = pairs.counts / np.maximum(frequency, 1)
        rare = frequency <= _RARE
        types = np.bincount(pairs.rows[:, 1], share)
        spellings = [counts.words[number] for number in pairs.rows[rare, 0].tolist()]
        self._guess = Guesser(spellings, pairs.rows[rare, 1], share[rare], types / types.sum())
        self._guess_weight = _GUESS * smoothing
        self._per_tag = 1 / (np.bincount(self._tag, count) + self._guess_weight * types)

        variety = _PARENT * smoothing * np.bincount(self._symbol, np.minimum(count, 1))
        self._per_symbol = 1 / (np.bincount(self._symbol, count) + variety)
        self._backoff = variety * self._per_symbol
        self._own = count * self._per_symbol[self._symbol]
        self._entry = functools.lru_cache(maxsize=1 << 14)(self._look_up)

    def _rows(self, word: str) -> slice:
        number = self._number.get(word)
        return slice(0) if number is None else slice(self._start[number], self._start[number + 1])

    def _seen(self, rows: slice) -> Floats:
        return np.bincount(self._tag[rows], self._count[rows], len(self._per_tag))

    def _look_up(self, spelling: str) -> tuple[Floats, Ints, Floats]:
        """P(word | tag), and the symbols that it was seen with, and what that adds for them."""
        word = normal_form(spelling)
        rows, guess = self._rows(word), self._guess(word)
        if word != word.lower() and (total := (lower := self._seen(self._rows(word.lower()))).sum()):
            guess = (guess + _LOWER * lower / total) / (1 + _LOWER)
        seen = self._seen(rows)
        by_tag = (seen + (self._guess_weight if seen.any() else 1) * guess) * self._per_tag
        return by_tag, self._symbol[rows], self._own[rows]

    def emissions(self, words: Sequence[str]) -> Emissions:
        """The probability of each word under each symbol, and under each tag."""
        by_tag, symbols, own = zip(*map(self._entry, words), strict=True)
        coarse = np.array(by_tag)
        fine = coarse.take(self._tag_of, axis=1) * self._backoff
        position = np.repeat(np.arange(len(words)), [len(row) for row in own])
        fine[position, np.concatenate(symbols)] += np.concatenate(own)
        return Emissions(fine, coarse)

    def likeliest_tags(self, words: Sequence[str]) -> Ints:
        """For each word, the place of its likeliest tag among the tags."""
        return (self.emissions(words).coarse / self._per_tag).argmax(1)  # type: ignore[no-any-return]

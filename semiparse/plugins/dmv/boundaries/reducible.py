"""How likely each tag is to end a phrase, judged by what sentences can do without."""

from __future__ import annotations

import itertools
from array import array
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from semiparse.core.chart.rules import Floats
from semiparse.core.data import Sentence
from semiparse.core.pipeline import untagged
from semiparse.plugins.dmv.conventions import Conventions
from semiparse.plugins.dmv.punctuation import without_marks

MEAN_STOP = 2 / 3
"""A tree of n words has 2n stops, and about n decisions to go on."""

_LONGEST_SPAN = 3
_BASE = 0x9E3779B97F4A7C15


class Text:
    """Sentences without their marks, end to end, as numbers."""

    def __init__(self, sentences: Iterable[Sentence], conventions: Conventions) -> None:
        vocabulary: dict[Any, int] = defaultdict(itertools.count().__next__)
        self.number: dict[Any, int] = defaultdict(itertools.count().__next__)
        """Each tag's."""
        words, tags, lengths = array("i"), array("i"), array("i")
        for sentence in map(conventions.tagged, sentences):
            if None in sentence.tags:
                raise untagged(sentence, "reducibility", training=True)
            seen = without_marks(sentence.bare(tags=True), conventions)[0]
            words.extend(map(vocabulary.__getitem__, map(str.lower, seen.words)))
            tags.extend(map(self.number.__getitem__, seen.tags))
            lengths.append(len(seen))
        self.words, self.tags, self.lengths = (np.array(a, int) for a in (words, tags, lengths))

    def reducible(self, symbols: NDArray[Any], shortest: int) -> NDArray[Any]:
        """The first and last word of each span that leaves another sentence when it is deleted.

        Sentences are compared by a polynomial hash, from which a span is taken in constant time.
        """
        ends, word = self.lengths.cumsum().repeat(self.lengths), np.arange(len(symbols))
        starts = ends - self.lengths.repeat(self.lengths)
        powers = np.full(self.lengths.max(initial=0), _BASE, np.uint64).cumprod()
        codes = np.random.default_rng(0).integers(0, 1 << 64, symbols.max(initial=0) + 1, np.uint64)
        sums = np.zeros(len(symbols) + 1, np.uint64)
        sums[1:] = (codes[symbols] * powers[word - starts]).cumsum()
        attested, spans = (sums[ends] - sums[starts])[word == starts], []
        for size in range(1, _LONGEST_SPAN + 1):
            first = word[(word + size <= ends) & (ends - starts >= shortest)]
            shift = np.uint64(pow(_BASE, -size, 1 << 64))
            before, after = (
                sums[first] - sums[starts[first]],
                sums[ends[first]] - sums[first + size],
            )
            first = first[np.isin(before + after * shift, attested)]
            spans.append([first, first + size - 1])
        return np.concatenate(spans, 1)

    def stop_chances(self, spans: NDArray[Any]) -> dict[str, Floats]:
        """Each tag's chance of stopping on the left and on the right. Their mean is `MEAN_STOP`."""
        if not spans.size:
            return {}
        counts = np.bincount(self.tags)
        edges = np.array([np.bincount(self.tags[edge], minlength=len(counts)) for edge in spans])
        rate = spans.shape[1] / len(self.tags)
        scores, low, high = (edges + 1) / (counts + 1 / rate), -40.0, 40.0
        for _ in range(50):
            chances = scores / (scores + np.exp(middle := (low + high) / 2))
            above = chances.mean(0) @ counts > MEAN_STOP * counts.sum()
            low, high = (middle, high) if above else (low, middle)
        return dict(zip(self.number, chances.T, strict=True))

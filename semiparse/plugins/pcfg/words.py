"""What the spelling of a word says about its tag, in any script."""

from __future__ import annotations

import bisect
import functools

import numpy as np

from semiparse.core.chart.rules import Floats, Ints
from semiparse.core.spelling import CLASSES

_LONGEST_SUFFIX = 5
_SUFFIX_SMOOTHING = 2.0


@functools.lru_cache(maxsize=4096)
def _shape(classes: str) -> str:
    later = sum(1 << "Aa0-.".index(c) for c in set(classes[1:]))
    return classes[:1] + chr(ord("A") + later)


def _signature(word: str) -> str:
    """Clues, the most general first: the first character's class, the others', then the ending."""
    classes = "aa" if word.islower() and word.isalpha() else word[:30].translate(CLASSES)
    return _shape(classes) + word[: -_LONGEST_SUFFIX - 1 : -1].lower()


class Guesser:
    """P(tag | spelling), from the tags of rare words. Each clue refines those before it."""

    def __init__(self, words: list[str], tags: Ints, weights: Floats, prior: Floats) -> None:
        signatures = [_signature(word) for word in words]
        order = sorted(range(len(words)), key=signatures.__getitem__)
        self._signatures = [signatures[i] for i in order]
        self._tags, self._weights, self._prior = tags[order], weights[order], prior
        self._given = functools.lru_cache(maxsize=1 << 13)(self._estimate)

    def __call__(self, word: str) -> Floats:
        return self._given(_signature(word))

    def _estimate(self, clues: str) -> Floats:
        general = self._given(clues[:-1]) if clues else self._prior
        first = bisect.bisect_left(self._signatures, clues)
        last = bisect.bisect_left(self._signatures, clues + "\U0010ffff", first)
        if first == last:
            return general
        seen = np.bincount(self._tags[first:last], self._weights[first:last], len(general))
        estimate: Floats = seen + _SUFFIX_SMOOTHING * general
        estimate /= estimate.sum()
        return estimate

"""Context-free productions of any length, as a user writes them."""

from __future__ import annotations

import itertools
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import attrs
import numpy as np

from semiparse.core.chart.rules import Floats, Ints, floats, ints
from semiparse.core.estimation import Multinomials

UNKNOWN = "<unk>"
"""A grammar that has this word takes it for every word that it lacks."""


class Word(NamedTuple):
    """A terminal symbol."""

    text: str


class Production(NamedTuple):
    """``left -> right``."""

    left: str
    right: tuple[str | Word, ...]
    probability: float


@attrs.frozen(eq=False)
class Productions:
    """Productions in arrays. Symbol 0 is the start; ``~n`` on a right side is word n."""

    names: list[str]
    words: list[str]
    left: Ints = attrs.field(converter=ints)
    start: Ints = attrs.field(converter=ints)
    """Where each production's symbols start in ``right``, and where the last ends."""
    right: Ints = attrs.field(converter=ints)
    probability: Floats = attrs.field(converter=floats)

    def __attrs_post_init__(self) -> None:
        sound = len(self.left) == len(self.probability) == len(self.start) - 1
        sound &= self.start[0] == 0 and self.start[-1] == len(self.right)
        sound &= bool(((-len(self.words) <= self.right) & (self.right < len(self.names))).all())
        if not (sound and ((self.left >= 0) & (self.left < len(self.names))).all()):
            raise ValueError("the productions are out of range")

    @staticmethod
    def of(start: str, productions: list[Production]) -> Productions:
        """Productions from a list."""
        names: dict[str, int] = {start: 0}
        words: dict[str, int] = {}
        left = [names.setdefault(production.left, len(names)) for production in productions]
        right = [
            names.setdefault(s, len(names))
            if isinstance(s, str)
            else ~words.setdefault(s.text, len(words))
            for production in productions
            for s in production.right
        ]
        ends = np.cumsum([0, *(len(production.right) for production in productions)])
        weights = [production.probability for production in productions]
        return Productions(list(names), list(words), left, ends, right, weights)

    @staticmethod
    def random(
        text: Iterable[str], phrases: int, tags: int, rng: np.random.Generator
    ) -> Productions:
        """Every binary rule over so many phrases and tags, and every word under every tag.

        Words that occur once in the text stand for the unknown word.
        """
        frequency = Counter(text)
        words = [word for word, count in frequency.items() if count > 1 and word != UNKNOWN]
        words.append(UNKNOWN)
        names = ["S", *(f"X{n}" for n in range(phrases)), *(f"T{n}" for n in range(tags))]
        children = np.arange(1, len(names))
        binary = np.array(list(itertools.product(children[:phrases], children, children)))
        left = [np.zeros_like(children), binary[:, 0], np.repeat(children[phrases:], len(words))]
        right = [children, binary[:, 1:].ravel(), np.tile(~np.arange(len(words)), tags)]
        ends = np.cumsum([0, *np.repeat([1, 2, 1], [len(run) for run in left])])
        counts = rng.uniform(0.1, 1, len(ends) - 1)
        counts[-len(left[2]) :] *= np.tile([frequency[word] + 1 for word in words], tags)
        uneven = Productions(
            names, words, np.concatenate(left), ends, np.concatenate(right), counts
        )
        return uneven.normalised(counts)

    @property
    def multinomials(self) -> Multinomials:
        """The probabilities. A production that has none is no part of the grammar."""
        prior = np.where(self.probability > 0, np.nan, 0)
        return Multinomials(self.probability, self.left, np.zeros(len(prior)), prior)

    def normalised(self, counts: Floats) -> Productions:
        """Relative frequencies. A symbol that was never counted keeps its probabilities."""
        return attrs.evolve(self, probability=self.multinomials.normalised(counts))

    def __iter__(self) -> Iterator[Production]:
        symbols: list[str | Word] = [*self.names, *map(Word, reversed(self.words))]
        right, start = [symbols[n] for n in self.right.tolist()], self.start.tolist()
        for n in np.flatnonzero(self.probability).tolist():
            sides = self.names[self.left[n]], tuple(right[start[n] : start[n + 1]])
            yield Production(*sides, float(self.probability[n]))

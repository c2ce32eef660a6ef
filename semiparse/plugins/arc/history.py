"""Which examples a model has learned from, so that going on need not start again."""

from __future__ import annotations

import itertools
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from semiparse.core.stored import checked


class History(NamedTuple):
    """Hashes and tags, but no text."""

    examples: NDArray[np.int64] = np.zeros(0, np.int64)
    sentences: NDArray[np.int64] = np.zeros(0, np.int64)
    lengths: NDArray[np.int32] = np.zeros(0, np.int32)
    guesses: NDArray[np.uint16] = np.zeros((0, 3), np.uint16)
    """What the tagger made of each of those sentences' words before it had seen their tags."""

    def checked(self, tags: int) -> History:
        """Itself, if its arrays are sound."""
        checked(self.examples, np.int64, self.examples.size)
        checked(self.sentences, np.int64, self.sentences.size)
        checked(self.lengths, np.int32, self.sentences.size)
        checked(self.guesses, np.uint16, int(self.lengths.sum()), 3)
        if self.guesses[:, :2].max(initial=0) > tags or self.lengths.min(initial=1) < 1:
            raise ValueError("its history does not fit its tags")
        return self

    def guessed(self) -> dict[int, NDArray[np.uint16]]:
        """The guesses for each sentence, by the hash of its words."""
        ends = itertools.pairwise([0, *self.lengths.cumsum().tolist()])
        return dict(zip(self.sentences.tolist(), [self.guesses[a:b] for a, b in ends], strict=True))

    def add(self, examples: NDArray[np.int64], guessed: dict[int, NDArray[np.uint16]]) -> History:
        """The history with more examples, and the guesses for sentences that it lacked."""
        return History(
            np.union1d(self.examples, examples),
            np.append(self.sentences, np.fromiter(guessed, np.int64)),
            np.append(self.lengths, np.fromiter(map(len, guessed.values()), np.int32)),
            np.vstack([self.guesses, *guessed.values()]),
        )

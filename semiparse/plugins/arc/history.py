"""Which examples a model has learned from, so that going on need not start again."""

from __future__ import annotations

import hashlib
import itertools
from collections.abc import Sequence
from operator import itemgetter
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from semiparse.core.data import Sentence
from semiparse.plugins.arc.words import checked


def _digest(text: str) -> bytes:
    return hashlib.blake2s(text.encode(errors="surrogatepass"), digest_size=8).digest()


def fingerprints(examples: Sequence[Sentence]) -> NDArray[np.int64]:
    """For each example, a hash of its words and one of all that it says of them."""
    digests = []
    for example in examples:
        words, parts = "\n".join(example.words), getattr(example, "parts", ())
        names = filter(None, itertools.chain(example.tags, map(itemgetter(2), parts)))
        places = [*map(itemgetter(0), parts), *map(itemgetter(1), parts)]
        absent = sorted(map(repr, getattr(example, "absent", ())))
        said = [words, example.source, str(places), *names, *absent]
        digests += [_digest(words), _digest("\t".join(said))]
    return np.frombuffer(b"".join(digests), "<i8").reshape(-1, 2)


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

"""Selectors for sample selection."""

from __future__ import annotations

from collections.abc import Iterable
from hashlib import blake2b
from typing import ClassVar

import attrs
import numpy as np

from semiparse.core.annotation import identity
from semiparse.core.interfaces import Candidates, Selector
from semiparse.core.options import option


@attrs.frozen
class Top(Selector):
    """The highest scores; of equal ones, the earlier sentence."""

    streams: ClassVar[bool] = True

    def select(self, candidates: Candidates, n: int, rng: np.random.Generator) -> Iterable[int]:
        return np.argsort(-candidates.scores, kind="stable")[:n]


@attrs.frozen
class Random(Top):
    """A uniform sample: the baseline."""

    needs: ClassVar[frozenset[str]] = frozenset()


@attrs.frozen
class Weighted(Selector):
    """A sample that favours high scores, so that a large pool's oddest sentences do not fill it."""

    streams: ClassVar[bool] = True

    power: float = option(5.0, "A sentence's weight is its score to this power.", least=0, most=100)

    def select(self, candidates: Candidates, n: int, rng: np.random.Generator) -> Iterable[int]:
        # Luck comes from the words and the seed, so a sentence has the same each time it is met.
        seed, scores = rng.bit_generator.seed_seq.generate_state(4).tolist(), candidates.scores
        texts = (ascii((seed, identity(sentence))).encode() for sentence in candidates.sentences)
        bits = np.frombuffer(b"".join(blake2b(t, digest_size=4).digest() for t in texts), "<u4")
        luck = -np.log(-np.log((bits + 0.5) / 2**32))
        keys = self.power * np.log(scores.clip(1e-300, 1e300)) + luck
        drawn = np.lexsort((-keys, scores <= 0))[:n]
        return drawn[np.argsort(-scores[drawn], kind="stable")]


@attrs.frozen
class Sequential(Selector):
    """The pool in its own order, as a treebank is usually annotated."""

    needs: ClassVar[frozenset[str]] = frozenset()
    streams: ClassVar[bool] = True

    def draw(self, size: int, n: int, rng: np.random.Generator) -> Iterable[int]:
        return range(n)

    def select(self, candidates: Candidates, n: int, rng: np.random.Generator) -> Iterable[int]:
        return range(min(n, len(candidates.sentences)))

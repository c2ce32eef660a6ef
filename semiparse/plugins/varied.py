"""The ``varied`` Selector."""

from __future__ import annotations

import itertools
import math
import zlib
from collections.abc import Iterable, Sequence
from typing import ClassVar

import attrs
import numpy as np

from semiparse.core.data import Sentence
from semiparse.core.interfaces import Candidates, Selector
from semiparse.core.options import option

_DIMENSIONS = 2048
_ITERATIONS = 8
_BLOCK = 256


def _vectors(sentences: Sequence[Sentence]) -> np.ndarray:
    """Unit vectors of each sentence's words and pairs of words, hashed."""
    vectors = np.zeros((len(sentences), _DIMENSIONS), np.float32)
    for row, sentence in zip(vectors, sentences, strict=True):
        words = [word.lower() for word in sentence.words]
        for feature in {*words, *map(" ".join, itertools.pairwise(words))}:
            code = zlib.crc32(feature.encode(errors="replace"))
            row[code % _DIMENSIONS] += 1 if code >> 31 else -1
    return _unit(vectors)


def _unit(vectors: np.ndarray) -> np.ndarray:
    unit: np.ndarray = vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)
    return unit


def _distinct(vectors: np.ndarray, similarity: float) -> list[int]:
    """The rows that are no more like any earlier one of them than this."""
    kept = np.zeros(len(vectors), bool)
    for start in range(0, len(vectors), _BLOCK):
        alike = vectors[start : start + _BLOCK] @ vectors[: start + _BLOCK].T > similarity
        for rank, row in enumerate(alike, start):
            kept[rank] = not (row[:rank] & kept[:rank]).any()
    rows: list[int] = np.flatnonzero(kept).tolist()
    return rows


def _clusters(vectors: np.ndarray, k: int) -> np.ndarray:
    """Spherical k-means, from the first vector and then each that is farthest from those taken."""
    first, nearest = [0], vectors @ vectors[0]
    while len(first) < k:
        first.append(int(nearest.argmin()))
        nearest = np.maximum(nearest, vectors @ vectors[first[-1]])
    centres = vectors[first]
    for _ in range(_ITERATIONS):
        cluster: np.ndarray = (vectors @ centres.T).argmax(1)
        centres = _unit(np.eye(k, dtype=np.float32)[cluster].T @ vectors)
    return cluster


@attrs.frozen
class Varied(Selector):
    """High scores, spread over clusters of sentences, with no near-duplicates."""

    streams: ClassVar[bool] = True

    breadth: float = option(
        3.0, "Choose among so many batches of the highest scores.", least=1, most=100
    )
    clusters: int = option(20, "How many clusters share the batch.", least=1, most=1000)
    similarity: float = option(
        0.7, "The cosine above which two sentences are near-duplicates.", least=0, most=1
    )

    def narrow(self, candidates: Candidates, n: int, rng: np.random.Generator) -> Iterable[int]:
        # A small batch still needs room to pass over near-duplicates.
        return np.argsort(-candidates.scores, kind="stable")[: max(int(self.breadth * n), 100)]

    def select(self, candidates: Candidates, n: int, rng: np.random.Generator) -> Iterable[int]:
        order = np.fromiter(self.narrow(candidates, n, rng), int)
        if not len(order):
            return []
        vectors = _vectors([candidates.sentences[position] for position in order])
        distinct = _distinct(vectors, self.similarity)[: math.ceil(self.breadth * n)]
        cluster = _clusters(vectors[distinct], min(self.clusters, n, len(distinct)))
        # Each cluster gives its best first, and then more in proportion to its size.
        turn = np.zeros(len(distinct))
        for members in (np.flatnonzero(cluster == c) for c in set(cluster.tolist())):
            turn[members] = np.arange(len(members)) / len(members)
        picks: list[int] = order[distinct][np.argsort(turn, kind="stable")[:n]].tolist()
        return picks

"""What raw text says of each word: its classes, and a vector of its neighbours."""

from __future__ import annotations

from typing import Any

import numpy as np

from semiparse.core.chart.rules import Floats
from semiparse.core.classes import WordClasses
from semiparse.core.classes.clustering import Counts, cluster

_CLASSES = 24, 64, 128, 256
_NEIGHBOURS, _DIMENSIONS, _SPARE, _POWERS = 1500, 48, 16, 5
_FLATTER = 0.75
"""The power of the neighbours' counts, so that rare neighbours do not seem to say the most."""


def classes_of(counts: Counts) -> tuple[WordClasses, ...]:
    """Ever finer classes."""
    return tuple(cluster(counts, max(min(n, len(counts.words)), 2)) for n in _CLASSES)


def _information(pairs: Any) -> Any:
    """Positive pointwise mutual information."""
    cells, share = pairs.tocoo(), pairs.sum(0) ** _FLATTER
    expected = pairs.sum(1)[cells.row] * share[cells.col] / share.sum()
    cells.data = np.maximum(np.log(cells.data / expected), 0)
    return cells


def vectors_of(counts: Counts, rng: np.random.Generator) -> Floats:
    """A unit row for each word: the main components of which frequent words stand beside it."""
    from scipy.sparse import hstack

    pairs, size = counts.bigrams.astype(float), len(counts.words)
    frequent = [*range(min(_NEIGHBOURS, size)), size]
    rows = hstack([_information(m.tocsr()[:, frequent]) for m in (pairs, pairs.T)]).tocsr()[:-1]
    rows = (rows * (1e-9 + (rows * rows).sum(1))[:, None] ** -0.5).tocsr()
    basis = rng.normal(size=(rows.shape[1], _DIMENSIONS + _SPARE))
    for _ in range(_POWERS):
        basis = np.linalg.qr(rows.T @ (rows @ basis))[0]
    reduced = rows @ basis
    vectors: Floats = reduced @ np.linalg.eigh(reduced.T @ reduced)[1][:, -_DIMENSIONS:]
    vectors -= vectors.mean(0)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-9
    return vectors

"""Grave and Elhadad's features of an arc, and ridge regression on them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from semiparse.core.chart.projective import Batch
from semiparse.core.chart.rules import Floats

Keys = NDArray[np.int64]

TEMPLATES = 7
_LENGTHS = [1, 2, 3, 4, 5, 6, 11]
"""Where each bin of an arc's length begins."""
_RADIX = 1024
_EDGE, _ROOT = _RADIX - 1, _RADIX - 2
"""Tags for what lies beyond a sentence's ends, and for the root."""


def keys_of(batch: Batch) -> Keys:
    """By sentence, word, head and template. Each has the arc's direction and length.

    The head's tag and the dependent's are taken alone, together, and together with each of their
    four neighbours. In rising order, features come before the more general ones that they overlap.
    """
    n = batch.length
    tags = np.pad(batch.tag.astype(np.int64), [(0, 0), (2, 1)], constant_values=_EDGE)
    tags[:, 1] = _ROOT
    word, head = np.arange(2, n + 2)[:, None], np.arange(1, n + 2)[None]
    bins = np.searchsorted(_LENGTHS, abs(word - head), "right")
    span = np.where(head > 1, 2 * bins + (word > head), 1) * _RADIX**4
    above, below = tags[:, head] * _RADIX**2, tags[:, word] * _RADIX
    pair = span + (above + below) * 8
    around = enumerate((head - 1, head + 1, word - 1, word + 1))
    keys = [pair + k * _RADIX + tags[:, beside] for k, beside in around] + [pair + 4 * _RADIX]
    keys += [span + 8 * _RADIX**3 + below, span + 9 * _RADIX**3 + above]
    return np.stack(keys, -1)


class Ridge:
    """Regression from features to arcs. A vector has every batch's matrices, end to end."""

    def __init__(self, batches: Sequence[Batch], penalty: float) -> None:
        from scipy import sparse
        from scipy.sparse.linalg import splu

        self._shapes = [(len(batch), batch.length, batch.length + 1) for batch in batches]
        words = sum(batch.weight.sum() * batch.length for batch in batches)
        self.weight = self.joined(
            b.weight[:, None, None] * ~np.eye(b.length, b.length + 1, 1, bool) / words
            for b in batches
        )
        """Each arc's share in the loss. No word is its own head."""
        each = [np.unique(keys_of(batch), return_inverse=True) for batch in batches]
        self.keys: Keys = np.unique(np.concatenate([keys for keys, _ in each]))
        columns = np.concatenate(
            [self.keys.searchsorted(keys).astype(np.int32)[at.ravel()] for keys, at in each]
        )
        rows = np.arange(0, len(columns) + 1, TEMPLATES)
        self._x = sparse.csr_matrix((np.ones(len(columns)), columns, rows))
        gram = self._x.T @ (sparse.diags(self.weight) @ self._x)
        normal = (gram + penalty * sparse.identity(len(self.keys))).tocsc()
        self._solve = splu(normal, "NATURAL", 0, options={"SymmetricMode": True}).solve

    @staticmethod
    def joined(matrices: Any) -> Floats:
        """A vector, from each batch's matrices."""
        return np.concatenate([some.ravel() for some in matrices], dtype=float)

    def split(self, vector: Floats) -> list[Floats]:
        """Each batch's matrices."""
        pieces = np.split(vector, np.prod(self._shapes, 1).cumsum()[:-1])
        return [piece.reshape(shape) for piece, shape in zip(pieces, self._shapes, strict=True)]

    def fit(self, arcs: Floats) -> tuple[Floats, Floats, float]:
        """The best weights, what they predict, and their penalised loss."""
        weighted = self.weight * arcs
        weights = self._solve(self._x.T @ weighted)
        predicted = self._x @ weights
        return weights, predicted, float(weighted @ arcs - weighted @ predicted) / 2

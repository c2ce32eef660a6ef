"""The scorer with a small recurrent network: embeddings, two BiLSTMs, and a layer for each arc."""

from __future__ import annotations

import importlib
import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from semiparse.core.chart.processor import instruction_set
from semiparse.core.chart.rules import Ints
from semiparse.core.stored import checked
from semiparse.plugins.arc.words import DOUBT, SECOND, SHARE, TAG, Singles, Words

_BITS, _EMBEDDING, LAYERS, _DISTANCES = 16, 64, 2, 16
UNIT = 1 / 48
"""Of a stored embedding."""
_SALTS = np.arange(1, DOUBT + 1, dtype=np.uint32) * np.uint32(0x3C6EF372)
_SALTS[SECOND] = _SALTS[TAG]

FLOOR, _SPREAD = 1.0, 0.7
"""An embedding's first sum of squares, and the scale of the first weights."""
_LARGEST = 1000
"""Decay keeps dense weights far below this. Greater ones would overflow in further training."""


def kernels() -> Any:
    """The build of _network.pxi for this processor."""
    return importlib.import_module(f"{__package__}._network_{instruction_set()}")


def _shapes(width: int, labels: int) -> dict[str, tuple[int, ...]]:
    shapes: dict[str, tuple[int, ...]] = {}
    for layer in range(LAYERS):
        shapes[f"input{layer}"] = (2 * width if layer else _EMBEDDING) + 1, 6 * width
        shapes[f"loop{layer}"] = 2, width, 3 * width
    return shapes | {
        "ends": (2 * width + 1, 4 * width),
        "distances": (_DISTANCES, 2 * width),
        "reader": (1, 2 * width),
        "labels": (2 * width + 1, 32 * math.ceil(labels / 32)),
    }


def _size(width: int, labels: int) -> int:
    return sum(map(math.prod, _shapes(width, labels).values()))


def views(flat: Singles, width: int, labels: int) -> dict[str, Singles]:
    """The matrices in a flat array. Those with an odd row have their bias in the last."""
    found, at = {}, 0
    for name, shape in _shapes(width, labels).items():
        found[name] = flat[at : (at := at + math.prod(shape))].reshape(shape)
    return found


def aligned(values: NDArray[Any]) -> Singles:
    """A copy that starts a cache line, as vectors that straddle two are slow to load."""
    spare = np.empty(len(values) + 16, np.float32)
    copy = spare[-spare.ctypes.data % 64 // 4 :][: len(values)]
    copy[:] = values
    return copy


def inputs(words: Words) -> tuple[Ints, Singles]:
    """The rows of each word's embeddings, and the share of each."""
    atoms = words.atoms[:, :DOUBT]
    shares = (atoms != 0).astype(np.float32)
    shares[:, SECOND] = words.atoms[:, SHARE] / 255
    shares[:, TAG] -= shares[:, SECOND]
    rows = (atoms + _SALTS) * np.uint32(0x9E3779B1) >> np.uint32(32 - _BITS)
    return rows.view(np.int32), shares


class NetworkPass:
    """The scores of one batch."""

    def __init__(self, weights: dict[str, Singles], words: Words, embedded: Singles) -> None:
        self._weights, self._layout, self._kernels = weights, words.layout, kernels()
        self._order = np.argsort(-words.layout.lengths, kind="stable")
        values = embedded
        for layer in range(LAYERS):
            gates = self._affine(f"input{layer}", values).reshape(len(values), 2, -1)
            values = self._recur(layer, gates).reshape(len(values), -1)
        self._ends = self._affine("ends", values)
        self.scores = np.empty(words.layout.rows[-1], np.float32)
        tables = self._ends, weights["distances"], self._reader()
        self._kernels.arc_scores(words.layout.starts, *tables, self.scores)

    def _affine(self, name: str, values: Singles) -> Singles:
        weights = self._weights[name]
        result = np.empty((len(values), weights.shape[1]), np.float32)
        self._kernels.product(values, weights[:-1], result, weights[-1])
        return result

    def _recur(self, layer: int, gates: Singles) -> Singles:
        return self._states(layer, gates)[1]  # type: ignore[no-any-return]

    def _states(self, layer: int, gates: Singles) -> Singles:
        weights = self._weights[f"loop{layer}"]
        both = np.empty((2, len(gates), 2, weights.shape[1]), np.float32)
        self._kernels.recur(self._layout.starts, self._order, weights, gates, *both, False)
        return both

    def _reader(self) -> Singles:
        return self._weights["reader"]

    def labels(self, arcs: Ints, count: int) -> Singles:
        """A row of scores for each arc."""
        layers = self._kernels.layers(arcs, self._ends, self._weights["distances"])
        return self._affine("labels", layers)[:, :count]


class Network(NamedTuple):
    """The weights, and how far each embedding has been trained."""

    width: int
    labels: int
    dense: Singles
    embeddings: NDArray[np.int8]
    squares: Singles

    @staticmethod
    def new(width: int, rng: np.random.Generator) -> Network:
        """One with random weights. Embeddings start at 0, so what was never seen adds nothing."""
        dense = np.zeros(_size(width, 1), np.float32)
        for name, view in views(dense, width, 1).items():
            if name.startswith(("input", "ends")):
                view[:-1] = rng.normal(0, _SPREAD / math.sqrt(len(view)), view[:-1].shape)
            elif name != "labels":
                view[:] = rng.normal(0, 0.5 / math.sqrt(width), view.shape)
        embeddings = np.zeros((1 << _BITS, _EMBEDDING), np.int8)
        return Network(width, 1, dense, embeddings, np.full(1 << _BITS, FLOOR, np.float32))

    def dump(self) -> dict[str, Any]:
        """Its arrays, as they are stored."""
        dense = self.dense.astype(np.float16)
        return {"dense": dense, "embeddings": self.embeddings, "squares": self.squares}

    @staticmethod
    def restore(width: int, labels: int, arrays: Mapping[str, NDArray[Any]]) -> Network:
        """The network whose arrays `dump` gave, if they are sound."""
        dense = checked(aligned(arrays["dense"]), np.float32, _size(width, labels))
        if abs(dense).max() > _LARGEST:
            raise ValueError("a weight is out of range")
        embeddings = checked(arrays["embeddings"], np.int8, 1 << _BITS, _EMBEDDING)
        squares = np.maximum(checked(arrays["squares"], np.float32, 1 << _BITS), FLOOR)
        return Network(width, labels, dense, embeddings, squares)

    def widened(self, labels: int) -> Network:
        """A copy with room for more labels."""
        dense = aligned(np.zeros(_size(self.width, labels)))
        wider = views(dense, self.width, labels)
        for name, view in views(self.dense, self.width, self.labels).items():
            wider[name][..., : view.shape[-1]] = view
        return self._replace(labels=labels, dense=dense)

    def read(self, words: Words) -> NetworkPass:
        """Score a batch."""
        rows, shares = inputs(words)
        embedded = kernels().embed(self.embeddings, rows, shares * np.float32(UNIT))
        return NetworkPass(views(self.dense, self.width, self.labels), words, embedded)

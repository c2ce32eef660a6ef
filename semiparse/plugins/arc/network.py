"""The scorer with a small recurrent network: embeddings, two BiLSTMs, and a layer for each arc."""

from __future__ import annotations

import importlib
import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from semiparse.core.chart.arc_loss import Loss
from semiparse.core.chart.processor import instruction_set
from semiparse.core.chart.rules import Ints
from semiparse.plugins.arc.words import CLASS, DOUBT, SECOND, SHARE, TAG, Singles, Words, checked

_BITS, _EMBEDDING, _LAYERS, _DISTANCES = 16, 64, 2, 16
_UNIT = 1 / 48
"""Of a stored embedding."""
_SALTS = np.arange(1, DOUBT + 1, dtype=np.uint32) * np.uint32(0x3C6EF372)
_SALTS[SECOND] = _SALTS[TAG]

_RATE, _EMBEDDING_RATE, _FLOOR = 0.004, 0.5, 1.0
_DECAY, _SPREAD = 0.05, 0.7
_NEWS = 0.1, 0.02
"""The share of each gradient in Adam's two moments."""
_DROPOUT, _ARC_DROPOUT = 0.3, 0.15
_CLUE_DROPOUT, _WORD_DROPOUT, _TAG_DROPOUT = 0.2, 0.2, 0.1
_LEAST = 0.002
"""An arc with a smaller gradient is passed over."""


def _kernels() -> Any:
    return importlib.import_module(f"{__package__}._network_{instruction_set()}")


def _shapes(width: int, labels: int) -> dict[str, tuple[int, ...]]:
    shapes: dict[str, tuple[int, ...]] = {}
    for layer in range(_LAYERS):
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


def _views(flat: Singles, width: int, labels: int) -> dict[str, Singles]:
    """The matrices in a flat array. Those with an odd row have their bias in the last."""
    views, at = {}, 0
    for name, shape in _shapes(width, labels).items():
        views[name] = flat[at : (at := at + math.prod(shape))].reshape(shape)
    return views


def _aligned(values: NDArray[Any]) -> Singles:
    """A copy that starts a cache line, as vectors that straddle two are slow to load."""
    spare = np.empty(len(values) + 16, np.float32)
    copy = spare[-spare.ctypes.data % 64 // 4 :][: len(values)]
    copy[:] = values
    return copy


def _inputs(words: Words) -> tuple[Ints, Singles]:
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
        self._weights, self._layout, self._kernels = weights, words.layout, _kernels()
        self._order = np.argsort(-words.layout.lengths, kind="stable")
        values = embedded
        for layer in range(_LAYERS):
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
        for name, view in _views(dense, width, 1).items():
            if name.startswith(("input", "ends")):
                view[:-1] = rng.normal(0, _SPREAD / math.sqrt(len(view)), view[:-1].shape)
            elif name != "labels":
                view[:] = rng.normal(0, 0.5 / math.sqrt(width), view.shape)
        embeddings = np.zeros((1 << _BITS, _EMBEDDING), np.int8)
        return Network(width, 1, dense, embeddings, np.full(1 << _BITS, _FLOOR, np.float32))

    def checked(self) -> Network:
        """Itself, if its arrays are sound. ``dense`` may be in half precision, as it is stored."""
        dense = checked(_aligned(self.dense), np.float32, _size(self.width, self.labels))
        embeddings = checked(self.embeddings, np.int8, 1 << _BITS, _EMBEDDING)
        squares = np.maximum(checked(self.squares, np.float32, 1 << _BITS), _FLOOR)
        return Network(self.width, self.labels, dense, embeddings, squares)

    def widened(self, labels: int) -> Network:
        """A copy with room for more labels."""
        dense = _aligned(np.zeros(_size(self.width, labels)))
        views = _views(dense, self.width, labels)
        for name, view in _views(self.dense, self.width, self.labels).items():
            views[name][..., : view.shape[-1]] = view
        return self._replace(labels=labels, dense=dense)

    def read(self, words: Words) -> NetworkPass:
        """Score a batch."""
        rows, shares = _inputs(words)
        embedded = _kernels().embed(self.embeddings, rows, shares * np.float32(_UNIT))
        return NetworkPass(_views(self.dense, self.width, self.labels), words, embedded)


class Dropout:
    """Masks, cut from long runs of random numbers that are drawn once."""

    def __init__(self, rng: np.random.Generator) -> None:
        self._rng = rng
        self._runs: dict[float, Singles] = {}

    def __call__(self, chance: float, *shape: int) -> Singles:
        size, run = math.prod(shape), self._runs.get(chance)
        if run is None or len(run) < 2 * size:
            kept = self._rng.random(4 * size + 50_000, np.float32) >= chance
            run = self._runs[chance] = kept * np.float32(1 / (1 - chance))
        return run[self._rng.integers(len(run) - size) :][:size].reshape(shape)


class TracedPass(NetworkPass):
    """A pass with dropout, which keeps what its gradients need."""

    def __init__(
        self, weights: dict[str, Singles], words: Words, embedded: Singles, dropout: Dropout
    ) -> None:
        self._dropout = dropout
        self._trace: dict[Any, tuple[Singles, ...]] = {}
        super().__init__(weights, words, embedded)

    def _affine(self, name: str, values: Singles) -> Singles:
        mask = self._dropout(_ARC_DROPOUT if name == "labels" else _DROPOUT, *values.shape)
        self._trace[name] = values * mask, mask
        return super()._affine(name, self._trace[name][0])

    def _recur(self, layer: int, gates: Singles) -> Singles:
        self._trace[layer] = gates, *self._states(layer, gates)
        return self._trace[layer][2]

    def _reader(self) -> Singles:
        mask = self._dropout(_ARC_DROPOUT, self._layout.words, self._ends.shape[1] // 2)
        self._trace["reader"] = super()._reader() * mask, mask
        return self._trace["reader"][0]

    def _affine_back(self, name: str, slope: Singles, slopes: dict[str, Singles]) -> Singles:
        values, mask = self._trace[name]
        self._kernels.product(values.T, slope, slopes[name][:-1])
        slopes[name][-1] += slope.sum(0)
        result = np.zeros(values.shape, np.float32)
        self._kernels.product(slope, self._weights[name][:-1].T, result)
        result *= mask
        return result

    def _recur_back(self, layer: int, slope: Singles, slopes: dict[str, Singles]) -> Singles:
        (gates, states, outputs), starts = self._trace[layer], self._layout.starts
        weights = self._weights[f"loop{layer}"].swapaxes(1, 2).copy()
        slope = slope.reshape(states.shape)
        self._kernels.recur(starts, self._order, weights, gates, states, slope, True)
        outputs[starts[1:] - 1, 0] = outputs[starts[:-1], 1] = 0  # these fed no further word
        self._kernels.product(outputs[:-1, 0].T, gates[1:, 0], slopes[f"loop{layer}"][0])
        self._kernels.product(outputs[1:, 1].T, gates[:-1, 1], slopes[f"loop{layer}"][1])
        return gates.reshape(len(gates), -1)

    def back(self, arcs: Ints, loss: Loss, slopes: dict[str, Singles], least: float) -> Singles:
        """Add to the gradients of the weights, and return that of the embeddings."""
        slope = np.zeros((len(arcs), slopes["labels"].shape[1]), np.float32)
        slope[:, : loss.labels.shape[1]] = loss.labels * (abs(loss.labels) > 1e-12)
        layers = self._affine_back("labels", slope, slopes) * (self._trace["labels"][0] > 0)
        slope, (reader, mask) = np.zeros_like(self._ends), self._trace["reader"]
        read = np.zeros_like(reader)
        self._kernels.layers_back(arcs, layers, slope, slopes["distances"])
        tables = self._layout.starts, self._ends, self._weights["distances"], reader
        self._kernels.arc_scores_back(*tables, loss.arcs, least, slope, slopes["distances"], read)
        slopes["reader"] += (read * mask).sum(0)
        slope = self._affine_back("ends", slope, slopes)
        for layer in reversed(range(_LAYERS)):
            slope = self._recur_back(layer, slope, slopes)
            slope = self._affine_back(f"input{layer}", slope, slopes)
        return slope


class NetworkDescent:
    """A `Network` in training: Adam for the dense weights, AdaGrad for the embeddings."""

    def __init__(
        self, start: Network, rates: tuple[float, float], rng: np.random.Generator
    ) -> None:
        """The rate moves from the first of ``rates`` to the last, as shares of the full one."""
        self._start, self._rates = start, rates
        self._dense = _aligned(start.dense)
        self._slopes = _aligned(np.zeros_like(start.dense))
        self._moments = np.zeros((2, len(self._dense)), np.float32)
        self._views = [_views(a, start.width, start.labels) for a in (self._dense, self._slopes)]
        self._embeddings = start.embeddings * np.float32(_UNIT)
        self._squares = start.squares.copy()
        self._dropout, self._steps, self._kernels = Dropout(rng), 0, _kernels()

    def forward(self, words: Words, arcs: Ints, labels: int) -> tuple[Singles, Singles]:
        """The scores of all arcs, and those of the labels of some."""
        rows, shares = _inputs(words)
        n = len(rows)
        shares[:, :TAG] *= self._dropout(_CLUE_DROPOUT, n, TAG)
        shares[:, :CLASS] *= self._dropout(_WORD_DROPOUT, n, 1) > 0
        if shares[:, 0].any():
            shares[:, TAG:] *= self._dropout(_TAG_DROPOUT, n, 1) > 0
        embedded = self._kernels.embed(self._embeddings, rows, shares)
        self._pass = TracedPass(self._views[0], words, embedded, self._dropout)
        self._arcs, self._inputs = arcs, (rows, shares)
        return self._pass.scores, self._pass.labels(arcs, labels)

    def step(self, loss: Loss, progress: float) -> None:
        """Learn from the loss of the last scores."""
        slope = self._pass.back(self._arcs, loss, self._views[1], _LEAST)
        self._steps += 1
        first, last = self._rates
        share = (first + (last - first) * progress) * min(self._steps / 20, 1)
        tables = self._embeddings, self._squares
        self._kernels.embed_back(*tables, *self._inputs, slope, _EMBEDDING_RATE)
        news = (max(new, 1 / self._steps) for new in _NEWS)
        rate = _RATE * share
        self._kernels.adam(self._dense, self._slopes, self._moments, rate, *news, 1 - rate * _DECAY)

    def result(self) -> Network:
        """The weights as they are stored."""
        embeddings, used = self._start.embeddings.copy(), self._squares > self._start.squares
        embeddings[used] = np.rint(self._embeddings[used] / _UNIT).clip(-127, 127)
        dense = _aligned(self._dense.astype(np.float16))
        return self._start._replace(dense=dense, embeddings=embeddings, squares=self._squares)

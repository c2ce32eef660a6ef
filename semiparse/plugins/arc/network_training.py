"""The network's gradients, and its training."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from semiparse.core.chart.arc_loss import Loss
from semiparse.core.chart.rules import Ints
from semiparse.plugins.arc.network import (
    LAYERS,
    UNIT,
    Network,
    NetworkPass,
    aligned,
    inputs,
    kernels,
    views,
)
from semiparse.plugins.arc.words import CLASS, TAG, Singles, Words

_RATE, _EMBEDDING_RATE, _DECAY = 0.004, 0.5, 0.05
_NEWS = 0.1, 0.02
"""The share of each gradient in Adam's two moments."""
_DROPOUT, _ARC_DROPOUT = 0.3, 0.15
_CLUE_DROPOUT, _WORD_DROPOUT, _TAG_DROPOUT = 0.2, 0.2, 0.1
_LEAST = 0.002
"""An arc with a smaller gradient is passed over."""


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
        for layer in reversed(range(LAYERS)):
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
        self._dense = aligned(start.dense)
        self._slopes = aligned(np.zeros_like(start.dense))
        self._moments = np.zeros((2, len(self._dense)), np.float32)
        self._views = [views(a, start.width, start.labels) for a in (self._dense, self._slopes)]
        self._embeddings = start.embeddings * np.float32(UNIT)
        self._squares = start.squares.copy()
        self._dropout, self._steps, self._kernels = Dropout(rng), 0, kernels()

    def forward(self, words: Words, arcs: Ints, labels: int) -> tuple[Singles, Singles]:
        """The scores of all arcs, and those of the labels of some."""
        rows, shares = inputs(words)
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
        embeddings[used] = np.rint(self._embeddings[used] / UNIT).clip(-127, 127)
        dense = aligned(self._dense.astype(np.float16))
        return self._start._replace(dense=dense, embeddings=embeddings, squares=self._squares)

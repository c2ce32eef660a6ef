"""A small network on top of the encoder: LSTMs, a tagger, and scores for pairs of positions.

An arc pairs a word with its head, and a bracket pairs the gaps at its two ends. Either way a
sentence has a row for each word and one column more, as in a `Layout`.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from semiparse.core.chart.tree_crf import Indices, Layout
from semiparse.core.data import Sentence
from semiparse.core.tagging.features import CLUES, clues_of

Weights = Mapping[str, Tensor]
Dropout = Callable[..., Tensor]

FIXED = ("centre", "scale")
"""The weights that standardise the encoder's vectors, and are not trained."""
_REACH = 16
"""Each distance up to this has a score of its own."""
_LSTM = ("input", "hidden", "bias")
_DROP_WORDS, _DROP_INPUT, _DROP_STATES, _DROP_PAIRS = 0.05, 0.3, 0.3, 0.2
_DROP_CLUES = 0.3
_SPELLING = ("lower", "shape", "stem", "start1", "start2", "start3", "end1", "end2", "end3", "end4")
_COLUMNS = np.array([CLUES.index(clue) for clue in _SPELLING])
_BUCKETS, _SPELLING_SCALE = 1 << 14, 4
_PAST_LSTM = 0.3
"""How much of a word's own vector is added to its states."""


class Shape(NamedTuple):
    """The sizes of a network."""

    size: int
    width: int
    depth: int
    spelling: int
    tags: int
    labels: int

    def weights(self) -> dict[str, tuple[int, ...]]:
        """The shape of each."""
        size, width, wide = self.size, self.width, 2 * self.width
        shapes: dict[str, tuple[int, ...]] = dict.fromkeys(FIXED, (size,))
        shapes |= {"marks": (2, wide), "distances": (2 * _REACH + 1,)}
        for name, rows, columns in [
            ("enter", wide, size),
            ("rows", wide, wide),
            ("columns", wide, wide),
            ("pairs", width, width),
            ("tags", max(self.tags, 1), wide + size),
            ("labels", self.labels, wide),
        ]:
            shapes |= {name: (rows, columns), f"{name}.bias": (rows,)}
        if self.spelling:
            shapes |= {"clues": (_BUCKETS, self.spelling), "spelt": (wide, self.spelling)}
        for layer in range(2 * self.depth):
            sizes = (4 * width, wide), (4 * width, width), (4 * width,)
            shapes |= {f"lstm{layer}.{k}": s for k, s in zip(_LSTM, sizes, strict=True)}
        return shapes

    def filled(
        self, earlier: Mapping[str, NDArray[np.float32]], rng: np.random.Generator
    ) -> dict[str, NDArray[np.float32]]:
        """Weights to start from: the earlier ones, with room for any new tags and labels."""
        weights = {}
        for name, shape in self.weights().items():
            weights[name] = own = np.zeros(shape, np.float32)
            if name in earlier:
                own[: len(earlier[name])] = earlier[name]
            elif len(shape) == 2 and name not in ("pairs", "tags", "labels", "clues"):
                own[:] = rng.normal(0, 0.6 * shape[1] ** -0.5, shape)
        return weights


class Noise:
    """Dropout with a generator of its own. Masks are cut from one long draw, which is quick."""

    def __init__(self, rng: np.random.Generator, device: str) -> None:
        self._rng, self._device = rng, device
        self._drawn: dict[float, Tensor] = {}

    def __call__(self, x: Tensor, rate: float, whole_rows: bool = False) -> Tensor:
        shape = (*x.shape[:-1], 1) if whole_rows else x.shape
        count = int(np.prod(shape))
        if len(self._drawn.get(rate, ())) < 2 * count or rate not in self._drawn:
            kept = self._rng.random(4 * count + 1, np.float32) >= rate
            self._drawn[rate] = torch.from_numpy(kept).to(self._device) / (1 - rate)
        at = self._rng.integers(len(self._drawn[rate]) - count)
        return x * self._drawn[rate][at : at + count].view(shape)


def _quiet(x: Tensor, rate: float, whole_rows: bool = False) -> Tensor:
    return x


class Batch(NamedTuple):
    """Some sentences, with a row for each word of the encoder's vectors and of spelling clues."""

    layout: Layout
    vectors: Tensor
    clues: Tensor

    @staticmethod
    def of(sentences: Sequence[Sentence], vectors: Tensor) -> Batch:
        """That of some sentences and their vectors."""
        hashes = clues_of(word for sentence in sentences for word in sentence.words)
        clues = (hashes[:, _COLUMNS] + 1009 * _COLUMNS) % _BUCKETS
        return Batch(
            Layout(map(len, sentences)), vectors, torch.from_numpy(clues).to(vectors.device)
        )


class Reading:
    """What a network makes of some sentences."""

    def __init__(self, weights: Weights, batch: Batch, gaps: bool, noise: Dropout = _quiet) -> None:
        layout, vectors, clues = batch
        self._weights, self._layout, self._noise = weights, layout, noise
        self._device, drop = vectors.device, self._noise
        standard = drop((vectors.float() - weights["centre"]) * weights["scale"], _DROP_INPUT)
        words = drop(self._linear("enter", standard), _DROP_WORDS, True)
        if "clues" in weights:
            kept = drop(standard.new_full(clues.shape, _SPELLING_SCALE), _DROP_CLUES)
            bag = functional.embedding_bag(
                clues, weights["clues"], mode="sum", per_sample_weights=kept
            )
            words = words + drop(functional.linear(bag, weights["spelt"]), _DROP_CLUES, True)
        states = self._in_context(words)
        sentence, position = self._index(layout.sentence), self._index(layout.position)
        self.tags = self._linear("tags", torch.cat([states[sentence, position], standard / 4], 1))
        """A row of scores for each word."""
        width = states.shape[2] // 2
        if gaps:
            places = torch.cat([states[:, :-1, :width], states[:, 1:, width:]], 2)
        else:
            places = states[:, :-1]
        rows = self._linear("rows", places[:, :-1] if gaps else places[:, 1:])
        rows, self._row_labels = rows.chunk(2, 2)
        columns, self._column_labels = self._linear("columns", places).chunk(2, 2)
        rows, columns = (drop(functional.leaky_relu(x, 0.1), _DROP_PAIRS) for x in (rows, columns))
        rows = self._linear("pairs", rows)
        square = rows @ columns.transpose(1, 2)
        down, across = torch.arange(square.shape[1])[:, None], torch.arange(square.shape[2])
        distances = (across - down).clamp(-_REACH, _REACH) + _REACH
        square = square + 4 * weights["distances"][distances.to(self._device)]
        lengths = torch.from_numpy(layout.lengths)[:, None, None]
        self.scores = square.masked_select(
            ((down < lengths) & (across <= lengths)).to(self._device)
        )
        """Each sentence's matrix, flat."""

    def _index(self, numbers: NDArray[Any]) -> Tensor:
        return torch.tensor(numbers, dtype=torch.long, device=self._device)

    def _linear(self, name: str, x: Tensor) -> Tensor:
        return functional.linear(x, self._weights[name], self._weights[f"{name}.bias"])

    def _in_context(self, words: Tensor) -> Tensor:
        """By sentence and position, the states of a first mark, the words and a last mark."""
        layout, weights = self._layout, self._weights
        lengths, steps = layout.lengths[:, None], np.arange(layout.lengths.max() + 2)
        order = np.where(steps <= lengths, layout.starts[:-1, None] + steps + 1, 1)
        order[:, 0] = 0
        x = functional.embedding(self._index(order), torch.cat([weights["marks"], words]))
        # Each sentence is turned within its own length, so that no padding is read before a word.
        back = np.where(steps <= lengths + 1, lengths + 1 - steps, steps)
        turn = self._index(back + len(steps) * np.arange(len(lengths))[:, None])

        def turned(states: Tensor) -> Tensor:
            return functional.embedding(turn, states.flatten(0, 1))

        layer = 0
        while f"lstm{layer}.bias" in weights:
            seen = self._noise(x, _DROP_STATES) if layer else x
            both = self._lstm(layer, seen), turned(self._lstm(layer + 1, turned(seen)))
            x = (x if layer else x * _PAST_LSTM) + torch.cat(both, 2)
            layer += 2
        return self._noise(x, _DROP_STATES)

    def _lstm(self, layer: int, x: Tensor) -> Tensor:
        own = [self._weights[f"lstm{layer}.{name}"] for name in _LSTM]
        start = x.new_zeros(1, len(x), own[1].shape[1])
        own.append(torch.zeros_like(own[2]))
        return torch.lstm(x, (start, start), own, True, 1, 0, x.requires_grad, False, True)[0]

    def labels(self, words: NDArray[Any], columns: NDArray[Any]) -> Tensor:
        """A row of scores for each of some cells. Words count from 0 through all the sentences."""
        layout = self._layout
        sentence, rows = self._index(layout.sentence[words]), layout.position[words] - 1
        first = self._row_labels[sentence, self._index(rows)]
        second = self._column_labels[sentence, self._index(columns)]
        pair = torch.cat([functional.relu(first + second), first * second], 1)
        return self._linear("labels", self._noise(pair, _DROP_PAIRS))


def alike(lengths: NDArray[Any], room: float) -> Iterator[Indices]:
    """Batches of sentences of like length, each of about so many words with its padding."""
    order, first = lengths.argsort(kind="stable"), 0
    for last, length in enumerate(lengths[order].tolist()):
        if last > first and (last + 1 - first) * length > room:
            yield order[first:last]
            first = last
    if len(order):
        yield order[first:]

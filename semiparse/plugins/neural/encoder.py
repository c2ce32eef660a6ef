"""A vector for each word, from a pretrained encoder or from the cache."""

from __future__ import annotations

import hashlib
import itertools
import json
import operator
import threading
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Protocol

import attrs
import numpy as np
import tokenizers
import torch
from numpy.typing import NDArray
from torch import Tensor

from semiparse.core.examples import runs
from semiparse.core.parallel import ordered_map
from semiparse.plugins.neural import bert, machine, source
from semiparse.plugins.neural.cache import Cache
from semiparse.plugins.neural.grammar import Backbone, Halves, Neural
from semiparse.plugins.neural.pieces import Pieces, Window

Words = Sequence[str]

_MOST_ROOM, _WORDS_AT_ONCE, _WORDS_A_WRITE = 512, 300, 5000
_SAMPLE = (
    "When the rain had stopped , she walked to the station ( about 3 km away ) and bought two "
    "tickets . Nobody knew why the committee 's earlier recommendations were never implemented ! "
    "Il pleut depuis hier ; wir bleiben heute zu Hause . Завтра мы поедем в город . "
    "我们 明天 去 北京 。"
)
"""From this text, the layers in eight bits learn how large each feature is."""


class Layers(Protocol):
    """The first layers of a pretrained encoder."""

    vocabulary: int

    @property
    def positions(self) -> int | None:
        """How many it has embeddings for, if not for any number. The first two may be unused."""

    def tunable(self) -> dict[str, Tensor]:
        """All the weights but the table of subwords, which is most of them."""

    def start_learning(self) -> None:
        """Turn its dropout on."""

    def states(self, windows: Sequence[Window]) -> Iterator[Tensor]:
        """After each layer, a row for each mark and each word."""


def backbone_of(grammar: Neural) -> Backbone:
    """The encoder that a grammar's options name."""
    pinned = source.Source.pinned(grammar.encoder, grammar.revision)
    with source.loading(folder := pinned.folder()):
        if bert.fits(config := source.configuration(folder)):
            depth, size = config.get("num_hidden_layers", 12), config.get("hidden_size", 768)
        else:
            from semiparse.plugins.neural import foreign

            other = foreign.configuration(folder)
            depth, size = other.num_hidden_layers, other.hidden_size
        if min(map(operator.index, (depth, size))) < 1:
            raise ValueError("it has no layers")
    depth = min(grammar.layers, depth)
    return Backbone(pinned, depth, min(grammar.subword_layers, depth), size)


def _layers(folder: Path, backbone: Backbone, device: str, int8: bool) -> Layers:
    if bert.fits(source.configuration(folder)):
        return bert.Bert(folder, backbone.layers, backbone.subword_layers, device, int8)
    from semiparse.plugins.neural import foreign

    return foreign.Foreign(folder, backbone.layers, device)


def _tokenizer(folder: Path) -> Any:
    if (path := folder / "tokenizer.json").is_file():
        return tokenizers.Tokenizer.from_file(str(path))
    if not any(any(folder.glob(pattern)) for pattern in ("vocab.*", "*.model")):
        raise ValueError("it has no tokenizer")
    from semiparse.plugins.neural import foreign

    return foreign.tokenizer(folder)


class Encoder:
    """Gives a word its mean over its subwords, and over the upper half of the layers."""

    def __init__(self, backbone: Backbone, device: str, int8: bool, moved_to: str | None) -> None:
        folder = backbone.source.folder(moved_to)
        with source.loading(folder), torch.no_grad():
            self.layers, tokenizer = _layers(folder, backbone, device, int8), _tokenizer(folder)
            own = self.layers.tunable()
            for name, array in backbone.tuned.items():
                if name not in own or own[name].shape != array.shape:
                    raise ValueError(f"it has no place for this model's {name}")
                own[name].copy_(torch.tensor(array))
            if tokenizer.get_vocab_size() > self.layers.vocabulary:
                raise ValueError("it does not fit its tokenizer")
            room = min((self.layers.positions or _MOST_ROOM) - 2, _MOST_ROOM)
            self.pieces, self._lower = Pieces(tokenizer, room), backbone.layers // 2
            if self([_SAMPLE.split()]).shape[1] != backbone.size:
                raise ValueError("its vectors are not of this model's size")

    def __call__(self, sentences: Sequence[Words]) -> Tensor:
        """A row for each word of some sentences."""
        windows = [window for words in sentences for window in self.pieces.windows(words)]
        firsts = itertools.accumulate((len(window.sizes) for window in windows), initial=0)
        wanted = [at + n for at, w in zip(firsts, windows, strict=False) for n in w.wanted]
        upper = list(self.layers.states(windows))[self._lower :]
        return sum(upper[1:], upper[0])[wanted] / len(upper)


_loaded: dict[tuple[str, str], Encoder] = {}
_loading = threading.Lock()
_MOST_LOADED = 3


@attrs.frozen
class Frozen:
    """An encoder that does not change. It is loaded only if the cache lacks some sentence."""

    backbone: Backbone
    device: str
    int8: bool
    moved_to: str | None

    @property
    def _name(self) -> str:
        own = self.backbone
        sizes = own.layers, own.subword_layers, own.size
        return json.dumps([own.source.revision, sizes, own.digest, self.int8])

    def _encoder(self) -> Encoder:
        with _loading:
            key = self._name, self.device
            if key not in _loaded:
                for old in list(_loaded)[: 1 - _MOST_LOADED]:
                    del _loaded[old]
                _loaded[key] = Encoder(self.backbone, self.device, self.int8, self.moved_to)
            return _loaded[key]

    def vectors(self, sentences: Sequence[Words], trained: bool, jobs: int | None) -> list[Halves]:
        """A matrix for each sentence. ``trained`` tells the cache that they will be learned."""
        cache, name, size = Cache(), self._name, self.backbone.size
        keys = [hashlib.sha256(json.dumps([name, words]).encode()).digest() for words in sentences]
        unique = list(dict(zip(keys, sentences, strict=True)).items())
        found: dict[bytes, bytes] = {}

        def fetch(run: slice) -> Mapping[bytes, bytes]:
            some = dict(unique[run])
            known = cache.get(list(some), trained)
            new = [key for key in some if key not in known]
            made = dict(zip(new, self._encoded([some[key] for key in new]), strict=True))
            cache.put(made, trained)
            return known | made

        lengths = [len(words) for _, words in unique]
        for some in ordered_map(fetch, runs(lengths, _WORDS_A_WRITE), jobs):
            found.update(some)
        return [np.frombuffer(found[key], "<f2").reshape(-1, size) for key in keys]

    def _encoded(self, sentences: Sequence[Words]) -> Iterator[bytes]:
        for run in runs(list(map(len, sentences)), _WORDS_AT_ONCE):
            with machine.working():
                rows: NDArray[Any] = self._encoder()(sentences[run]).cpu().numpy()
            ends = np.cumsum([len(words) for words in sentences[run]])
            for own in np.split(rows.clip(-6e4, 6e4).astype("<f2"), ends[:-1]):
                yield own.tobytes()

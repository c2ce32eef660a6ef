"""A vector for each word, from a pretrained encoder or from the cache."""

from __future__ import annotations

import hashlib
import itertools
import json
import threading
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import attrs
import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from semiparse.core.errors import SetupError
from semiparse.core.examples import runs
from semiparse.core.parallel import ordered_map
from semiparse.plugins.neural import layers, machine, source
from semiparse.plugins.neural.cache import Cache
from semiparse.plugins.neural.grammar import Backbone, Halves
from semiparse.plugins.neural.pieces import Pieces, Window

Words = Sequence[str]

_MOST_ROOM, _WORDS_AT_ONCE, _WORDS_A_WRITE = 512, 300, 5000
_BY_SUBWORD = 3
"""How many layers see subwords."""
_SAMPLE = (
    "When the rain had stopped , she walked to the station ( about 3 km away ) and bought two "
    "tickets . Nobody knew why the committee 's earlier recommendations were never implemented ! "
    "Il pleut depuis hier ; wir bleiben heute zu Hause . Завтра мы поедем в город . "
    "我们 明天 去 北京 。"
)
"""From this text, the layers in eight bits learn how large each feature is."""


class Encoder:
    """The first layers of a pretrained encoder.

    A word's vector is its mean over the upper half of them. Only the lower layers see subwords:
    then each word becomes the mean of its own, which leaves the rest less to do.
    """

    def __init__(self, backbone: Backbone, device: str, int8: bool, moved_to: str | None) -> None:
        folder = backbone.source.folder(moved_to)
        self.model, self._depth = source.model(folder, backbone.layers), backbone.layers
        tokenizer, config = source.tokenizer(folder), self.model.config
        tuned = {name: torch.tensor(array).float() for name, array in backbone.tuned.items()}
        own = self.tunable()
        if (
            config.hidden_size != backbone.size
            or tokenizer.get_vocab_size() > self.model.get_input_embeddings().num_embeddings
            or any(name not in own or own[name].shape != t.shape for name, t in tuned.items())
        ):
            raise SetupError(f"the encoder in {folder} does not fit its tokenizer or this model")
        self.model.load_state_dict(tuned, strict=False, assign=True)
        self.model.requires_grad_(False).to(device)
        self._device = device
        room = min(getattr(config, "max_position_embeddings", _MOST_ROOM) - 2, _MOST_ROOM)
        self.pieces = Pieces(tokenizer, room)
        self._layers = []
        if layers.fits(self.model):
            self._layers = [layers.Layer(module, int8) for module in self.model.encoder.layer]
            if int8:
                self([_SAMPLE.split()])

    def tunable(self) -> dict[str, Tensor]:
        """All the weights but the table of subwords, which is most of them."""
        table = self.model.get_input_embeddings().weight
        named = self.model.named_parameters()
        return {name: w for name, w in named if w is not table and "pooler" not in name}

    def __call__(self, sentences: Sequence[Words]) -> Tensor:
        """A row for each word of some sentences."""
        windows = [window for words in sentences for window in self.pieces.windows(words)]
        firsts = itertools.accumulate((len(window.sizes) for window in windows), initial=0)
        wanted = [at + n for at, w in zip(firsts, windows, strict=False) for n in w.wanted]
        upper = list(self._states(windows))[self._depth // 2 :]
        return sum(upper[1:], upper[0])[wanted] / len(upper)

    def _states(self, windows: Sequence[Window]) -> Iterator[Tensor]:
        """After each layer, a row for each mark and each word."""
        ids = [torch.tensor([window.ids], device=self._device) for window in windows]
        sizes = torch.tensor([n for window in windows for n in window.sizes], device=self._device)

        def by_word(x: Tensor) -> Tensor:
            return torch.segment_reduce(x, "mean", lengths=sizes)

        if not self._layers:
            found = [self.model(one, output_hidden_states=True).hidden_states for one in ids]
            yield from (by_word(torch.cat(x, 1)[0]) for x in list(zip(*found, strict=True))[1:])
            return
        x = torch.cat([self.model.embeddings(input_ids=one)[0] for one in ids])
        lengths = [len(window.ids) for window in windows]
        for depth, layer in enumerate(self._layers, 1):
            x = layer(x, lengths)
            if depth == _BY_SUBWORD:
                x, lengths = by_word(x), [len(window.sizes) for window in windows]
            yield x if depth >= _BY_SUBWORD else by_word(x)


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
        return json.dumps([own.source.revision, own.layers, own.size, own.digest, self.int8])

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

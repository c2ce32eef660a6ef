"""Runs a BERT-like encoder from its file of weights, on sentences end to end with no padding.

This spares the import of transformers, which takes longer than all the rest of the loading.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file
from torch import Tensor
from torch.nn import functional

from semiparse.plugins.neural import source
from semiparse.plugins.neural.pieces import Window, by_word

_FAMILY = ("bert", "roberta", "xlm-roberta", "camembert")
_TABLE = "embeddings.word_embeddings.weight"
_OLD_NAMES = {"gamma": "weight", "beta": "bias"}
_ATTEND = tuple(f"attention.self.{name}" for name in ("query", "key", "value"))
_MIX, _WIDEN, _NARROW = "attention.output.dense", "intermediate.dense", "output.dense"
_NORMS = "attention.output.LayerNorm", "output.LayerNorm"


def fits(config: Mapping[str, Any]) -> bool:
    """Whether a configuration is of an encoder that `Bert` runs."""
    absolute = config.get("position_embedding_type", "absolute") == "absolute"
    usual = absolute and not config.get("is_decoder") and config.get("hidden_act", "gelu") == "gelu"
    return usual and config.get("model_type") in _FAMILY


def _weights(folder: Path, depth: int) -> dict[str, Tensor]:
    """Those of the first layers, by the names that transformers gives them."""
    stored = load_file(folder / source.WEIGHTS)
    prefix = next((name.removesuffix(_TABLE) for name in stored if name.endswith(_TABLE)), "")
    found = {}
    for name, tensor in stored.items():
        owner, _, kind = name.removeprefix(prefix).rpartition(".")
        found[f"{owner}.{_OLD_NAMES.get(kind, kind)}"] = tensor
    parts = *_ATTEND, _MIX, _WIDEN, _NARROW, *_NORMS
    owners = [
        "embeddings.LayerNorm",
        *(f"encoder.layer.{n}.{p}" for n in range(depth) for p in parts),
    ]
    names = [f"embeddings.{kind}_embeddings.weight" for kind in ("word", "position", "token_type")]
    names += [f"{owner}.{kind}" for owner in owners for kind in ("weight", "bias")]
    if missing := [name for name in names if name not in found]:
        raise ValueError(f"it has no weights for {missing[0]}")
    return {name: found[name].float() for name in names}


class Bert:
    """The first layers. In eight bits, they take their measure from the first input."""

    def __init__(
        self, folder: Path, depth: int, subword_depth: int, device: str, int8: bool
    ) -> None:
        config = source.configuration(folder)
        self._weights = {name: w.to(device) for name, w in _weights(folder, depth).items()}
        self._depth, self._subword_depth, self._int8 = depth, subword_depth, int8
        self._heads = config.get("num_attention_heads", 12)
        self._epsilon = config.get("layer_norm_eps", 1e-12)
        self._rate, self._learning = config.get("hidden_dropout_prob", 0.1), False
        self._first = 0 if config["model_type"] == "bert" else config.get("pad_token_id", 1) + 1
        self._quick: dict[tuple[str, ...], Callable[[Tensor], Tensor]] = {}
        self.vocabulary = len(self._weights[_TABLE])
        places = len(self._weights["embeddings.position_embeddings.weight"])
        self.positions = places - max(self._first - 2, 0)

    def tunable(self) -> dict[str, Tensor]:
        return {name: w for name, w in self._weights.items() if name != _TABLE}

    def start_learning(self) -> None:
        self._learning = True

    def states(self, windows: Sequence[Window]) -> Iterator[Tensor]:
        weights, lengths = self._weights, [len(window.ids) for window in windows]
        x = weights[_TABLE][[id for window in windows for id in window.ids]]
        places = torch.cat([torch.arange(n, device=x.device) for n in lengths]) + self._first
        x += functional.embedding(places, weights["embeddings.position_embeddings.weight"])
        x += weights["embeddings.token_type_embeddings.weight"][0]
        x = self._dropped(self._normal("embeddings.LayerNorm", x))
        for depth in range(self._depth):
            x = self._layer(f"encoder.layer.{depth}.", x, lengths)
            words = by_word(x, windows) if depth < self._subword_depth else x
            if depth + 1 == self._subword_depth:
                x, lengths = words, [len(window.sizes) for window in windows]
            yield words

    def _layer(self, at: str, x: Tensor, lengths: list[int]) -> Tensor:
        attended = []
        for rows in torch.split(self._linear(x, *(at + name for name in _ATTEND)), lengths):
            query, key, value = rows.view(1, len(rows), 3, self._heads, -1).permute(2, 0, 3, 1, 4)
            found = functional.scaled_dot_product_attention(query, key, value)
            attended.append(found[0].transpose(0, 1).flatten(1))
        mixed = self._linear(torch.cat(attended), at + _MIX)
        x = self._normal(at + _NORMS[0], self._dropped(mixed).add_(x))
        narrowed = self._linear(self._linear(x, at + _WIDEN, gelu=True), at + _NARROW)
        return self._normal(at + _NORMS[1], self._dropped(narrowed).add_(x))

    def _pair(self, *owners: str) -> list[Tensor]:
        """The weight and the bias of some layers, side by side."""
        both = ([self._weights[f"{o}.{kind}"] for o in owners] for kind in ("weight", "bias"))
        return [torch.cat(each) if each[1:] else each[0] for each in both]

    def _linear(self, x: Tensor, *owners: str, gelu: bool = False) -> Tensor:
        if not self._int8:
            y = functional.linear(x, *self._pair(*owners))
            return functional.gelu(y) if gelu else y
        if owners not in self._quick:
            from semiparse.plugins.neural.eight_bits import Int8

            weight, bias = self._pair(*owners)
            self._quick[owners] = Int8(weight, bias, x, gelu)
        return self._quick[owners](x)

    def _normal(self, owner: str, x: Tensor) -> Tensor:
        weight, bias = self._pair(owner)
        return functional.layer_norm(x, x.shape[1:], weight, bias, self._epsilon)

    def _dropped(self, x: Tensor) -> Tensor:
        return functional.dropout(x, self._rate, self._learning)

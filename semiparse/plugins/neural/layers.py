"""Runs the layers of a BERT-like encoder on sentences laid end to end, with no padding.

In eight bits, each subword is scaled alone and the products are exact, so what a sentence gets
does not depend on the others in its batch.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from semiparse.core.chart.processor import instruction_sets

FAMILY = frozenset({"bert", "roberta", "xlm-roberta", "camembert"})

Linear = Callable[[Tensor], Tensor]

_MOST_WEIGHT = 63
"""Without VNNI, pairs of products are added in sixteen bits, so a weight may have only seven."""


def fits(model: Any) -> bool:
    """Whether a model's layers are those that `Layer` runs."""
    config = model.config
    absolute = getattr(config, "position_embedding_type", "absolute") == "absolute"
    usual = absolute and not getattr(config, "is_decoder", False)
    return usual and config.model_type in FAMILY and config.hidden_act == "gelu"


class Int8:
    """A linear layer in eight bits, perhaps with a GELU after it."""

    def __init__(self, weight: Tensor, bias: Tensor, sample: Tensor, gelu: bool = False) -> None:
        # A few features are always far from 0, and would leave the rest only a few bits. So each
        # is centred, and its spread is shared with the weights (Xiao et al. 2023).
        centre, spread = sample.mean(0), sample.std(0)
        spread = (spread.clamp_min(spread.median()) + 1e-6).sqrt()
        self._before = (1 / spread).numpy(), (-centre / spread).numpy()
        bias, weight = bias + weight @ centre, weight * spread
        scales = weight.abs().amax(1).clamp_min(1e-12) / _MOST_WEIGHT
        whole = weight.div_(scales[:, None]).round_()
        self._after = (whole.sum(1) * scales).numpy(), bias.numpy(), gelu
        packed = torch.ops.onednn.qlinear_prepack(whole.to(torch.int8), None)
        self._weights = packed, scales, torch.zeros(len(weight), dtype=torch.long)

    def __call__(self, x: Tensor) -> Tensor:
        from semiparse.plugins.neural.bytes_avx2 import from_products, to_bytes

        whole, ranges = np.empty(x.shape, np.uint8), np.empty((len(x), 2), np.float32)
        to_bytes(x.numpy(), *self._before, whole, ranges)
        unscaled: tuple[Any, ...] = None, 1.0, 0, torch.float32, "none", [], ""
        y: Tensor = torch.ops.onednn.qlinear_pointwise(
            torch.from_numpy(whole), 1.0, 0, *self._weights, *unscaled
        )
        from_products(y.numpy(), ranges, *self._after)
        return y


@functools.cache
def has_int8() -> bool:
    """Whether this processor and this build of torch multiply bytes quickly and rightly."""
    if "avx2" not in instruction_sets():
        return False
    ones, x = torch.ones(64, 64), torch.ones(4, 64)
    try:
        return torch.allclose(Int8(ones, ones[0], torch.stack([-x[0], x[0]]))(x), x * 65, rtol=0.01)
    except (AttributeError, ImportError, RuntimeError):
        return False


def _exact(maps: Sequence[Any], gelu: bool = False) -> Linear:
    def apply(x: Tensor) -> Tensor:
        y: Tensor = torch.cat([one(x) for one in maps], 1) if maps[1:] else maps[0](x)
        return functional.gelu(y) if gelu else y

    return apply


def _in_eight_bits(maps: Sequence[Any], gelu: bool = False) -> Linear:
    made: list[Int8] = []

    def apply(x: Tensor) -> Tensor:
        if not made:
            weight, bias = (torch.cat([getattr(m, k) for m in maps]) for k in ("weight", "bias"))
            made.append(Int8(weight, bias, x, gelu))
        return made[0](x)

    return apply


class Layer:
    """One layer. In eight bits, it takes its measure of the features from its first input."""

    def __init__(self, module: Any, int8: bool) -> None:
        own, made = module.attention.self, _in_eight_bits if int8 else _exact
        self._heads, self._ends = own.num_attention_heads, (module.attention.output, module.output)
        self._attend = made([own.query, own.key, own.value])
        self._widen = made([module.intermediate.dense], gelu=True)
        self._mix, self._narrow = (made([end.dense]) for end in self._ends)

    def __call__(self, x: Tensor, lengths: Sequence[int]) -> Tensor:
        (first, second), attended = self._ends, []
        for rows in torch.split(self._attend(x), list(lengths)):
            query, key, value = rows.view(1, len(rows), 3, self._heads, -1).permute(2, 0, 3, 1, 4)
            found = functional.scaled_dot_product_attention(query, key, value)
            attended.append(found[0].transpose(0, 1).flatten(1))
        x = first.LayerNorm(first.dropout(self._mix(torch.cat(attended))).add_(x))
        y: Tensor = second.LayerNorm(second.dropout(self._narrow(self._widen(x))).add_(x))
        return y

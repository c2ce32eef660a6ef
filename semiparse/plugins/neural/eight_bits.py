"""Linear layers in eight bits. Import this only where the processor has AVX2.

Each row is scaled alone and the products are exact, so what a sentence gets does not depend on the
others in its batch, or on which of the two multipliers is used.
"""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from semiparse.plugins.neural import bytes_avx2 as kernel
from semiparse.plugins.neural.bytes_avx2 import BLOCK, COLUMNS, ROWS, ZERO

Array = NDArray[Any]
Product = Callable[[Array], Array]


class Int8:
    """A linear layer, perhaps with a GELU after it. A sample tells how large each feature is."""

    def __init__(self, weight: Tensor, bias: Tensor, sample: Tensor, gelu: bool = False) -> None:
        # A few features are always far from 0, and would leave the rest only a few bits. So each
        # is centred, and its spread is shared with the weights (Xiao et al. 2023).
        centre, spread = sample.mean(0), sample.std(0)
        spread = (spread.clamp_min(spread.median()) + 1e-6).sqrt()
        self._before = _in_blocks(1 / spread), _in_blocks(-centre / spread)
        whole, steps = rounded(weight, _in_blocks(spread), _in_blocks(0 * spread), weights=True)
        self._after = steps, (bias + weight @ centre).numpy(), gelu
        self._product = _multiplier()((whole ^ ZERO).view(np.int8))

    def __call__(self, x: Tensor) -> Tensor:
        whole, steps = rounded(x, *self._before, weights=False)
        y = self._product(whole)
        kernel.from_products(y, steps, *self._after)
        return torch.from_numpy(y)[: len(x), : len(self._after[0])].contiguous()


def _in_blocks(x: Tensor) -> Array:
    short = -x.shape[-1] % BLOCK
    return (torch.nn.functional.pad(x, (0, short)) if short else x).contiguous().numpy()


def rounded(x: Tensor, factor: Array, shift: Array, weights: bool) -> tuple[Array, Array]:
    """Rows of bytes, with blank ones to fill the last tile; and what 1 stands for in each."""
    count = len(x) + -len(x) % (COLUMNS if weights else ROWS)
    whole, steps = np.empty((count, len(factor)), np.uint8), np.empty(len(x), np.float32)
    whole[len(x) :] = ZERO
    kernel.to_bytes(_in_blocks(x), factor, shift, whole, steps, weights)
    return whole, steps


def by_kernel(weights: Array) -> Product:
    """Multiplies by some weights with AVX2 alone."""
    fours = weights.view(np.int32).reshape(-1, COLUMNS, weights.shape[1] // BLOCK, BLOCK // 4)
    panels = np.empty((len(fours), fours.shape[2], BLOCK // 4 + 1, COLUMNS), np.int32)
    panels[:, :, 1:] = fours.transpose(0, 2, 3, 1)
    sums = panels[:, :, 1:].view(np.int8).sum(2, np.int16)
    panels[:, :, 0] = (-ZERO * (sums[..., ::2] + sums[..., 1::2])).view(np.int32)

    def product(rows: Array) -> Array:
        y = np.empty((len(rows), len(panels) * COLUMNS), np.float32)
        kernel.multiply(rows.view(np.int32), panels, y)
        return y

    return product


def by_onednn(weights: Array) -> Product:
    """Multiplies by some weights with oneDNN, which is the faster where there is VNNI."""
    packed = torch.ops.onednn.qlinear_prepack(torch.from_numpy(weights), None)
    plain = torch.ones(len(weights)), torch.zeros(len(weights), dtype=torch.long)
    rest: tuple[Any, ...] = packed, *plain, None, 1.0, 0, torch.float32, "none", [], ""

    def product(rows: Array) -> Array:
        y: Tensor = torch.ops.onednn.qlinear_pointwise(torch.from_numpy(rows), 1.0, ZERO, *rest)
        return y.numpy()

    return product


@functools.cache
def _multiplier() -> Callable[[Array], Product]:
    has: dict[str, Any] = getattr(torch.cpu, "get_capabilities", dict)()
    if has.get("avx512_vnni") or has.get("avx_vnni"):
        # These operators are no part of torch's public interface, so they are tried first.
        weights, rows = np.ones((COLUMNS, BLOCK), np.int8), np.full((ROWS, BLOCK), 3, np.uint8)
        try:
            if np.array_equal(by_onednn(weights)(rows), by_kernel(weights)(rows)):
                return by_onednn
        except (AttributeError, RuntimeError):
            pass
    return by_kernel

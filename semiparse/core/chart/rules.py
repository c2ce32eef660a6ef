"""A weighted context-free grammar in the flat form that the kernels read."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.int32]
Floats = NDArray[np.float64]
Flags = NDArray[np.uint8]

NONE = -1
"""No symbol, or no label."""


def ints(values: Any) -> Ints:
    """Values as the kernels take whole numbers."""
    return np.ascontiguousarray(values, dtype=np.int32)


def floats(values: Any) -> Floats:
    """Values as the kernels take weights."""
    return np.ascontiguousarray(values, dtype=np.float64)


def offsets(keys: NDArray[Any], size: int) -> Ints:
    """Where each key from 0 to ``size`` starts, once the keys are sorted."""
    return ints(np.concatenate([[0], np.cumsum(np.bincount(keys, minlength=size))]))


@attrs.frozen(eq=False, slots=False, kw_only=True)
class Rules:
    """Numbered symbols, and rules ``parent -> left right`` with positive weights.

    Symbols come in three runs. The first ``lexical`` cover one word, with weights that each
    sentence brings. The last ``silent`` cover no word: they rewrite to earlier silent symbols or
    to NONE. A rule for any other symbol is binary, or it is unary: ``right`` is NONE or silent, and
    ``left`` is an earlier symbol. So no rules form a cycle over the same words.
    """

    names: Sequence[str | None]
    """The labels: first those of ``tags`` tags (None for a word without one), then of phrases."""
    tags: int
    label: Ints = attrs.field(converter=ints)
    """For each symbol, its place in ``names``, or NONE if trees do not show it."""
    lexical: int
    silent: int = 0
    root: int
    parent: Ints = attrs.field(converter=ints)
    left: Ints = attrs.field(converter=ints)
    right: Ints = attrs.field(converter=ints)
    weight: Floats = attrs.field(converter=floats)
    unfinished: Ints = attrs.field(default=(), converter=ints)
    """Symbols that stand for only some of the children of a phrase."""
    endless: Ints = attrs.field(default=(), converter=ints)
    """Symbols that stand for an unrolled cycle: a sentence that uses one has endless trees."""
    wrapper: str | None = None
    """The label around the trees, if the root symbol is not their top phrase. Without one, a tag
    is a category like any other, and satisfies a known bracket of its name."""

    def __attrs_post_init__(self) -> None:
        # The kernels check no bounds, so everything that they assume is checked here.
        parent, left, right = self.parent, self.left, self.right
        size, spoken = len(self.label), self.spoken
        if not len(parent) == len(left) == len(right) == len(self.weight):
            raise ValueError("the columns of the rules differ in length")
        quiet_left, quiet_right = ((c == NONE) | (c >= spoken) for c in (left, right))
        sound = np.where(
            parent >= spoken,
            quiet_left & quiet_right & (left < parent) & (right < parent),
            ~quiet_left & (~quiet_right | (left < parent)),
        )
        sound &= (parent >= self.lexical) & (np.minimum(left, right) >= NONE)
        sound &= (np.maximum(parent, right) < size) & (self.weight > 0) & (self.weight < np.inf)
        if not sound.all():
            raise ValueError(f"rule {int(np.argmin(sound))} is out of order or out of range")
        if not (0 <= self.lexical <= spoken <= size and 0 <= self.root < spoken):
            raise ValueError("the root or a run of symbols is out of range")
        if not ((self.label >= NONE) & (self.label < len(self.names))).all():
            raise ValueError("a label is out of range")
        if (self.label[spoken:] != NONE).any():
            raise ValueError("a silent symbol has a label")

    @property
    def spoken(self) -> int:
        """The number of symbols that cover words."""
        return len(self.label) - self.silent

    def by_kind(self) -> tuple[Ints, Ints, Ints]:
        """The numbers of the binary, the unary and the silent rules."""
        silent = self.parent >= self.spoken
        binary = ~silent & (self.right != NONE) & (self.right < self.spoken)
        numbers = ints(np.arange(len(self.parent)))
        quiet = numbers[silent][np.argsort(self.parent[silent], kind="stable")]
        return numbers[binary], numbers[~binary & ~silent], quiet

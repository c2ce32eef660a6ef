"""The ``collins`` Grammar: Models 1 and 2 of Collins (2003)."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from typing import Any, Literal

import attrs
import numpy as np

from semiparse.core.chart.rules import ints, offsets
from semiparse.core.heads import HeadRules
from semiparse.core.options import option
from semiparse.plugins.lexicalised.automaton import Automaton
from semiparse.plugins.lexicalised.collins_steps import CollinsSteps
from semiparse.plugins.lexicalised.events import Events
from semiparse.plugins.lexicalised.grammar import Lexicalised
from semiparse.plugins.lexicalised.inventory import (
    ARGUMENT,
    BASE,
    CLOSE,
    Derived,
    Inventory,
    check_range,
    codes_of,
)
from semiparse.plugins.pcfg.counts import PHRASE
from semiparse.plugins.pcfg.tables import Numbers

_MOST_ARGUMENTS = 4
"""On one side of a head; any further ones count as adjuncts."""


@attrs.frozen(eq=False)
class Collins(Lexicalised):
    """A head-driven generative parser: the head child, then modifiers outward to STOP."""

    smoothing: float = option(7.0, "Strength of back-off.", least=0.01, most=1000)
    model: Literal[1, 2] = option(2, "Model 2 adds arguments and subcategorisation frames.")

    def new_inventory(self, heads: HeadRules) -> Inventory:
        return CollinsInventory(heads, self.model == 2)


def _less(frame: tuple[int, ...]) -> list[tuple[int, ...]]:
    """What is left of a frame without each of its arguments."""
    return [frame[:place] + frame[place + 1 :] for place in range(len(frame))]


class CollinsInventory(Inventory):
    """Labels, frames (sorted labels of arguments), and where each frame was seen."""

    def __init__(self, heads: HeadRules, with_frames: bool) -> None:
        super().__init__(heads)
        self._with_frames = with_frames
        self.frames = Numbers([()])
        self._offered: set[tuple[int, ...]] = set()

    def dump(self) -> dict[str, Any]:
        return super().dump() | {"frames": list(self.frames), "offered": sorted(self._offered)}

    def restore(self, data: dict[str, Any]) -> None:
        super().restore(data)
        self.frames = Numbers(map(tuple, data["frames"]))
        if len(self.frames) != len(data["frames"]) or self.frames.get(()) != 0:
            raise ValueError("its frames are out of order")
        for frame in self.frames:
            if len(frame) > _MOST_ARGUMENTS or not all(map(self.frames.__contains__, _less(frame))):
                raise ValueError("a frame cannot be used up")
        self._offered = {(parent, head, side, n) for parent, head, side, n in data["offered"]}
        check_range(
            itertools.chain(*self.frames, *(o[:2] for o in self._offered)), len(self.labels)
        )
        check_range((o[2] for o in self._offered), 2)
        check_range((o[3] for o in self._offered), len(self.frames))

    def phrase(
        self, name: str, children: list[Derived], head: int, arguments: Sequence[bool]
    ) -> Derived:
        label = self.labels[PHRASE + name]
        special = name == self.heads.base_phrase
        if special and all(child.label != label and not child.own for child in children):
            label = self.labels[BASE + name]
        children = [
            self._wrapped(child) if child.own and not (special and number == head) else child
            for number, child in enumerate(children)
        ]
        frames, choices = [0, 0], [0] * len(children)
        if self._with_frames and any(arguments):
            for side, outward in enumerate(
                [range(head - 1, -1, -1), range(head + 1, len(children))]
            ):
                taken = [number for number in outward if arguments[number]][:_MOST_ARGUMENTS]
                for number in taken:
                    choices[number] = ARGUMENT
                if taken:
                    frames[side] = self._frame(tuple(sorted(children[n].label for n in taken)))
                    self._offered.add((label, children[head].label, side, frames[side]))
        steps, depth = self._steps(label, children, head, choices, frames)
        steps += CLOSE, 0, 0
        return Derived(label, steps, depth, label != self.labels[PHRASE + name])

    def _wrapped(self, base: Derived) -> Derived:
        """A base phrase under the full one that the treebank leaves out."""
        return self.phrase(str(self.heads.base_phrase), [base], 0, [False])

    def _frame(self, frame: tuple[int, ...]) -> int:
        if frame not in self.frames:
            for rest in _less(frame):
                self._frame(rest)
        return self.frames[frame]

    def attachment(self, choice: int, leaf: int, height: int) -> str:
        return "argument" if choice == ARGUMENT else "adjunct"

    def automaton(self, events: Events, smoothing: float) -> Automaton:
        names, size = list(self.labels), len(self.labels)
        without = np.full((len(self.frames), size), -1, np.int32)
        for frame, number in self.frames.items():
            for label, rest in zip(frame, _less(frame), strict=True):
                without[number, label] = self.frames[rest]
        codes = codes_of(" ".join(sorted(names[label] for label in frame)) for frame in self.frames)
        offered = ints(sorted(self._offered)).reshape(-1, 4)
        first = offsets(offered[:, :3] @ [2 * size, 2, 1], 2 * size * size)
        base, full = (
            self.labels.get(f"{kind}{self.heads.base_phrase}", -1) for kind in (BASE, PHRASE)
        )
        common = self._common(events, smoothing)
        return CollinsSteps(common, codes, without, first, ints(offered[:, 3]), base, full)

"""The ``ltag`` Grammar: elementary trees extracted from a treebank, after Chiang (2000)."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Sequence
from typing import Any, NamedTuple

import attrs
import numpy as np

from semiparse.core.chart.rules import Ints, ints, offsets
from semiparse.core.heads import HeadRules
from semiparse.core.options import option
from semiparse.plugins.lexicalised.automaton import Automaton
from semiparse.plugins.lexicalised.events import Events
from semiparse.plugins.lexicalised.grammar import Lexicalised
from semiparse.plugins.lexicalised.inventory import (
    ADJUNCTION,
    ARGUMENT,
    CLOSE,
    LEAF,
    Derived,
    Inventory,
    check_range,
    codes_of,
)
from semiparse.plugins.lexicalised.ltag_steps import LtagSteps
from semiparse.plugins.pcfg.counts import PHRASE

_OPERATIONS = "sister-adjunction", "substitution", "adjunction"
_MOST_SLOTS = 100


@attrs.frozen(eq=False)
class Ltag(Lexicalised):
    """A lexicalised tree-adjoining grammar: substitution, sister adjunction and adjunction."""

    smoothing: float = option(14.0, "Strength of back-off.", least=0.01, most=1000)

    def new_inventory(self, heads: HeadRules) -> Inventory:
        return LtagInventory(heads)


class Level(NamedTuple):
    """A node on a spine, with the labels of its substitution slots, outward from the head."""

    label: int
    left: tuple[int, ...] = ()
    right: tuple[int, ...] = ()
    foot: bool = False
    """Whether its last child is a foot, which makes it the root of an auxiliary tree."""


Template = tuple[Level, ...]
"""An elementary tree without its word: the spine, from the tag upward."""


@functools.lru_cache(maxsize=1 << 15)
def _level(
    label: int, children: tuple[int, ...], head: int, arguments: tuple[bool, ...]
) -> tuple[Level, Sequence[int]]:
    """The node that a phrase adds to its head's spine, and how each child attaches to it."""
    choices = [
        int(argument and abs(n - head) <= _MOST_SLOTS) for n, argument in enumerate(arguments)
    ]
    # A last argument with its parent's label is the node that this tree adjoins to.
    foot = len(children) > head + 1 and arguments[-1] and children[-1] == label
    if foot:
        choices[-1] = ADJUNCTION
    left = tuple(children[n] for n in range(head - 1, -1, -1) if choices[n] == ARGUMENT)
    right = tuple(children[n] for n in range(head + 1, len(children)) if choices[n] == ARGUMENT)
    return Level(label, left, right, foot), choices


class LtagInventory(Inventory):
    """Labels and templates. The nodes of all templates are numbered in one run."""

    def __init__(self, heads: HeadRules) -> None:
        super().__init__(heads)
        self.templates: dict[Template, int] = {}
        """The number of each template's first node."""
        self._spines: list[Template] = []  # for each node
        self._ended: list[tuple[int, Template]] = []  # by position, in the tree at hand

    def dump(self) -> dict[str, Any]:
        return super().dump() | {"templates": list(self.templates)}

    def restore(self, data: dict[str, Any]) -> None:
        super().restore(data)
        self.templates, self._spines, self._ended = {}, [], []
        for levels in data["templates"]:
            self._number(
                tuple(Level(x, tuple(left), tuple(right), foot) for x, left, right, foot in levels)
            )
        nodes = set(itertools.chain.from_iterable(self.templates))
        check_range((x for n in nodes for x in (n.label, *n.left, *n.right)), len(self.labels))

    def _number(self, template: Template) -> int:
        if template not in self.templates:
            self.templates[template] = len(self._spines)
            self._spines += [template] * len(template)
        return self.templates[template]

    def word(self, tag: int, position: int) -> Derived:
        return Derived(tag, [LEAF, tag, 0], 0, (position, (_level(tag, (), 0, ())[0],)))

    def phrase(
        self, name: str, children: list[Derived], head: int, arguments: Sequence[bool]
    ) -> Derived:
        label = self.labels[PHRASE + name]
        level, choices = _level(label, tuple([c.label for c in children]), head, tuple(arguments))
        spines = [child.own for child in children]
        spines[head] = spines[head][0], (*spines[head][1], level)
        own = spines.pop(-1 if level.foot else head)
        self._ended += spines
        steps, depth = self._steps(label, children, head, choices)
        if not level.foot:
            steps += CLOSE, 0, 0
        return Derived(label, steps, depth, own)

    def finish(self, whole: Derived) -> Ints:
        steps, spines, self._ended = super().finish(whole), sorted([*self._ended, whole.own]), []
        steps[steps[:, 0] == LEAF, 2] = [self._number(spine) for _, spine in spines]
        return steps

    def _name(self, label: int) -> str:
        return next(itertools.islice(self.labels, label, None))[1:] or "TOP"

    def anchored(self, tag: str, choice: int) -> str:
        """The template, with ◇ on its anchor, ↓ on its slots and * on its foot."""
        text = f"{tag}◇"
        for label, left, right, foot in self._spines[choice][1:]:
            before, after = ([f"{self._name(slot)}↓" for slot in side] for side in (left, right))
            children = [*reversed(before), text, *after] + [f"{self._name(label)}*"] * foot
            text = f"{self._name(label)}({','.join(children)})"
        return text

    def attachment(self, choice: int, leaf: int, height: int) -> str:
        return f"{_OPERATIONS[choice]}:{self._name(self._spines[leaf][height].label)}"

    def automaton(self, events: Events, smoothing: float) -> Automaton:
        names = list(self.labels)
        nodes, shapes, slots = [], [], [0]
        for template, anchor in self.templates.items():
            shape = repr(
                [
                    (names[x], [names[s] for s in (*left, *right)], len(left), foot)
                    for x, left, right, foot in template[1:]
                ]
            )
            for height, (label, left, right, foot) in enumerate(template):
                at = len(slots)
                nodes.append(
                    (
                        label,
                        anchor,
                        height == len(template) - 1,
                        foot,
                        at,
                        at + len(left),
                        at + len(left) + len(right),
                    )
                )
                slots += *left, *right
                shapes.append(f"{height}{shape}")
        table, anchors = ints(nodes), ints(list(self.templates.values()))
        tags = table[anchors, 0]
        by_tag = anchors[np.argsort(tags, kind="stable")]
        common = self._common(events, smoothing)
        return LtagSteps(
            common, table, codes_of(shapes), ints(slots), offsets(tags, len(names)), by_tag
        )

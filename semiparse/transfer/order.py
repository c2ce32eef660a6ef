"""How like a target language a source is, and its trees in an order that is more so."""

from __future__ import annotations

import itertools
from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from semiparse.core.chart.rules import Floats
from semiparse.core.data import Arc, DependencyTree, Sentence
from semiparse.core.parallel import batches

Numbers = NDArray[np.int64]
Sides = Mapping[str, int]
"""For some relations, the side of its head that each dependent goes to."""

BEFORE, AFTER = -1, 1

_INNER = {"fixed", "flat", "goeswith"}
_OUTER = {"cc", "conj", "appos", "list", "parataxis", "punct"}
"""UD fixes the direction of these two sets. What moves goes between them."""
_FUNCTIONAL = ["case", "mark", "aux", "cop"]
_COMPLEMENTS = ["obj", "iobj", "obl", "xcomp", "ccomp", "nmod", "acl"]
_MODIFIERS = ["nsubj", "csubj", "advcl", "amod", "advmod", "compound", "det", "nummod"]
_TYPES: list[Sides] = [
    {},
    dict.fromkeys(_COMPLEMENTS, AFTER) | dict.fromkeys(_FUNCTIONAL, BEFORE),
    dict.fromkeys(_COMPLEMENTS + _MODIFIERS, BEFORE) | dict.fromkeys(_FUNCTIONAL, AFTER),
]
"""Where a search may start: as it is, head-initial or head-final. Word orders go together."""
_MOST_TAGS = 40
"""Rarer tags count as one."""
_BACK_OFF = 20
"""A shorter history counts as so many trigrams."""
_RARE = 0.004
"""A relation moves only if at least this share of the words have it."""
_GAIN, _EVIDENCE = 0.03, 20
"""A move must gain so many nats for each of the target's words, and so many in all."""
_PASSES = 2
_GROUP = 12
_JITTER = 2.0
"""Times the variety, the deviation in the log of each distance when sisters are shuffled."""
_FAR = 50


class Trigrams:
    """The tag trigrams of the target language."""

    def __init__(self, sentences: Sequence[Sentence]) -> None:
        often = Counter(tag for sentence in sentences for tag in sentence.tags)
        self._number = {tag: n for n, (tag, _) in enumerate(often.most_common(_MOST_TAGS), 2)}
        self.words = often.total()
        self._counts = self._count(self.numbered(sentences))
        self._own = self._cross_entropy(self._counts)

    def numbered(self, sentences: Sequence[Sentence]) -> Numbers:
        """The tags in a row, with a 0 before each sentence."""
        number = self._number.get
        return np.array([n for s in sentences for n in (0, *(number(t, 1) for t in s.tags))])

    def _count(self, tags: Numbers) -> Numbers:
        size, second = len(self._number) + 2, np.roll(tags, 1)
        first = np.roll(tags, 2) * (second > 0)
        cells = (first * size + second) * size + tags
        return np.bincount(cells, minlength=size**3).reshape(size, size, size)

    def _cross_entropy(self, counts: Numbers) -> float:
        chance = np.full(len(counts), 1 / len(counts))
        for seen in counts.sum((0, 1)), counts.sum(0), counts:
            chance = (seen + _BACK_OFF * chance) / (seen.sum(-1, keepdims=True) + _BACK_OFF)
        return float(-(self._counts * np.log(chance)).sum() / self._counts.sum())

    def divergence(self, tags: Numbers) -> float:
        """The nats lost on each target tag by a trigram model of these, beside its own."""
        return self._cross_entropy(self._count(tags)) - self._own


class Treebank:
    """Whole trees as arrays. Node 0 of each sentence is its root, and its own head."""

    def __init__(self, trees: Sequence[DependencyTree]) -> None:
        self.trees = trees
        self._starts = np.cumsum([0, *(len(tree) + 1 for tree in trees)])
        arcs = [arc for tree in trees for arc in (Arc(0, 0), *tree.parts)]
        self._origin = np.repeat(self._starts[:-1], np.diff(self._starts))
        self._head = head = self._origin + [arc.head for arc in arcs]
        labels = [(arc.label or "").partition(":")[0] * bool(arc.head) for arc in arcs]
        self._labels, self._label = np.unique(labels, return_inverse=True)
        self._offset = offset = np.arange(len(arcs)) - head
        self._size = np.ones(len(arcs), np.int64)
        above = head[offset != 0]
        while len(above):
            np.add.at(self._size, above, 1)
            above = head[above[offset[above] != 0]]
        # How far from its head each word would stand on the other side.
        side, distance = (offset > 0).astype(int), np.abs(offset)
        inner, outer = (np.isin(labels, sorted(names)) for names in (_INNER, _OUTER))
        self._pinned = np.select([inner, outer], [1 / _FAR, _FAR], 0.0)
        least, most = np.zeros((len(arcs), 2)), np.full((len(arcs), 2), np.inf)
        np.maximum.at(least, (head[inner], side[inner]), distance[inner])
        np.minimum.at(most, (head[outer], side[outer]), distance[outer])
        room = np.clip(distance, least[head, 1 - side] + 0.5, most[head, 1 - side] - 0.5)
        self._mirrored = -np.sign(offset) * (room + distance / (4 * distance.max()))

    @property
    def movable(self) -> list[str]:
        """The relations that may change sides, the commonest first."""
        often = np.bincount(self._label) / len(self._label)
        labels = self._labels[np.argsort(-often, kind="stable")[: (often >= _RARE).sum()]]
        return [label for label in labels.tolist() if label not in {"", *_INNER, *_OUTER}]

    def shuffle(self, deviation: float, rng: np.random.Generator) -> Floats:
        """A factor for each node's distance from its head, which lets sisters change places."""
        drawn = rng.lognormal(0, deviation, len(self._head))
        return np.where(self._pinned, self._pinned, drawn)

    def positions(self, sides: Sides, stretch: Floats | float = 1.0) -> Numbers:
        """Where each node goes. Phrases move whole, so no arcs cross."""
        head, offset, size = self._head, self._offset, self._size
        wanted = np.array([sides.get(label, 0) for label in self._labels])[self._label]
        key = np.where(wanted * offset < 0, self._mirrored, offset) * stretch
        order = np.lexsort((key, head))
        order = order[offset[order] != 0]
        before = np.cumsum(size[order]) - size[order]
        start = np.zeros(len(head), np.int64)
        start[order] = before - before[np.searchsorted(head[order], head[order])] + (key[order] > 0)
        above = head
        while start[above].any():  # each round doubles the ancestors that are summed
            start, above = start + start[above], above[above]
        left = np.bincount(head, size * (key < 0), len(head)).astype(np.int64)
        places: Numbers = self._origin + start + left
        return places

    def reordered(self, sides: Sides, stretch: Floats | float = 1.0) -> list[DependencyTree]:
        """The trees with their words in the new order."""
        places = (self.positions(sides, stretch) - self._origin).tolist()
        trees = []
        for tree, (start, end) in zip(self.trees, itertools.pairwise(self._starts), strict=True):
            new = places[start:end]
            arcs = sorted(tree.parts, key=lambda arc: new[arc.dependent])
            words = [tree.words[arc.dependent - 1] for arc in arcs]
            tags = [tree.tags[arc.dependent - 1] for arc in arcs]
            parts = [Arc(new[head], new[word], label) for head, word, label in arcs]
            trees.append(
                DependencyTree(
                    words, tags, parts, weight=tree.weight, source=tree.source, place=tree.place
                )
            )
        return trees


def best_sides(source: Treebank, target: Trigrams) -> tuple[Sides, float]:
    """The moves that make the source most like the target, found greedily; and its divergence."""
    tags = target.numbered(source.trees)

    def divergence(sides: Sides) -> float:
        moved = np.empty_like(tags)
        moved[source.positions(sides)] = tags
        return target.divergence(moved)

    price = max(_GAIN, _EVIDENCE / target.words)

    def cost(sides: Sides, start: Sides) -> float:
        departures = sum(sides.get(name, 0) != start.get(name, 0) for name in {*sides, *start})
        return divergence(sides) + price * departures

    start = sides = min(_TYPES, key=lambda sides: divergence(sides) + price * bool(sides) / 2)
    least = cost(sides, start)
    for _, label, side in itertools.product(range(_PASSES), source.movable, (BEFORE, AFTER, 0)):
        tried = {name: s for name, s in {**sides, label: side}.items() if s}
        if tried != sides and (found := cost(tried, start)) < least:
            sides, least = tried, found
    return sides, divergence(sides)


def varied(
    trees: Sequence[DependencyTree], sides: Sides, variety: float, rng: np.random.Generator
) -> list[DependencyTree]:
    """The trees with these moves, and with random ones, so that no order is learned too well."""
    whole = [tree for tree in trees if tree.complete]
    if not whole or not (sides or variety):
        return list(trees)
    found, movable = [tree for tree in trees if not tree.complete], Treebank(whole).movable
    for group in batches(whole, _GROUP):
        drawn = zip(movable, rng.choice([BEFORE, AFTER], len(movable)).tolist(), strict=True)
        chance = dict(itertools.compress(drawn, rng.random(len(movable)) < variety))
        treebank = Treebank(group)
        stretch = treebank.shuffle(_JITTER * variety, rng) if variety else 1.0
        found += treebank.reordered({**sides, **chance}, stretch)
    return found


def described(sides: Sides) -> str:
    """The moves, as the end of a sentence."""
    return "".join(
        f"; {name} their heads: {' '.join(labels)}"
        for name, side in (("before", BEFORE), ("after", AFTER))
        if (labels := sorted(label for label in sides if sides[label] == side))
    )

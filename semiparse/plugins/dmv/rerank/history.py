"""A generative model of dependency trees whose contexts are too rich for a cubic chart."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from semiparse.core.chart.rules import Floats, floats

Numbers = NDArray[np.int64]
Keys = NDArray[np.uint64]

_DIVERSITY = 5
"""A context that was seen c times with u outcomes is trusted by c / (c + 5u)."""
_NONE, _STOP = -1, -2
_MIX = np.uint64(0x9E3779B97F4A7C15)


class Forest(NamedTuple):
    """Trees, end to end. A head is a place in these arrays, or -1 for the root."""

    tags: Numbers
    words: Numbers
    heads: Numbers
    tree: Numbers
    """The number of each word's tree."""

    @staticmethod
    def of(trees: Sequence[tuple[Any, Any, Any]]) -> Forest:
        """From each tree's tags, words and heads, which count from 1."""
        tags, words, heads = (np.concatenate(a, dtype=np.int64) for a in zip(*trees, strict=True))
        lengths = np.array([len(some) for some, _, _ in trees])
        starts = (lengths.cumsum() - lengths).repeat(lengths)
        heads = np.where(heads, heads + starts, 0) - 1
        return Forest(tags, words, heads, np.arange(len(trees)).repeat(lengths))


class _Choices(NamedTuple):
    tree: Numbers
    outcome: Numbers
    contexts: list[list[Numbers]]
    """What each level adds to the one before."""


def _choices(forest: Forest) -> tuple[_Choices, _Choices]:
    """Each head draws, on each side and outward, tags until it stops; and each tag draws a word."""
    tags, words, heads = (np.append(values, _NONE) for values in forest[:3])
    word = np.arange(len(forest.tags))
    # The dependents, and then a stop on each side of each word.
    dependent = np.concatenate([word, np.full(2 * len(word), _NONE)])
    head = np.concatenate([forest.heads, word, word])
    side = np.concatenate([word > forest.heads, 0 * word, 0 * word + 1])
    order = np.lexsort((np.where(dependent < 0, len(word), abs(dependent - head)), side, head))
    dependent, head, side = dependent[order], head[order], side[order]
    # Each half ends in a stop, so only the first follows something else: the roots.
    sibling = np.where(np.roll(head, 1) < 0, _NONE, np.roll(dependent, 1))
    elder = np.where(sibling < 0, _NONE, np.roll(sibling, 1))
    above, tree = heads[head], forest.tree[np.where(head < 0, dependent, head)]
    placed = np.where(above < 0, _NONE, head > above)
    contexts: Any = [[tags[head], side, sibling < 0], [tags[sibling]], [tags[above], placed]]
    outcome = np.where(dependent < 0, _STOP, tags[dependent])
    up = forest.heads
    lexical = [[forest.tags], [tags[up], word > up], [words[up]]]
    return (
        _Choices(tree, outcome, [*contexts, [tags[elder]], [words[head]]]),
        _Choices(forest.tree, forest.words, lexical),
    )


def _mixed(key: Keys, values: Numbers) -> Keys:
    key = (key + values.astype(np.uint64)) * _MIX
    return key ^ key >> np.uint64(29)


def _levels(choices: _Choices, salt: int) -> Iterator[tuple[Keys, Keys]]:
    """Hashes of each level's contexts, alone and with their outcomes."""
    key = np.full(len(choices.tree), salt, np.uint64) * _MIX
    for more in choices.contexts:
        for values in more:
            key = _mixed(key, values)
        yield key, _mixed(~key, choices.outcome)


class History(NamedTuple):
    """Interpolated relative frequencies. A level gives ``own + rest * the level before``."""

    keys: Keys
    """In rising order."""
    values: Floats
    """For a context its rest, and for a context with an outcome its own share."""

    @staticmethod
    def of(forest: Forest, weights: Floats) -> History:
        """The model of some trees, each with a weight."""
        keys, values = [], []
        for salt, choices in enumerate(_choices(forest), 1):
            for context, event in _levels(choices, salt):
                events, first, which = np.unique(event, return_index=True, return_inverse=True)
                contexts, owner = np.unique(context[first], return_inverse=True)
                counts = np.bincount(which, weights[choices.tree])
                doubt = _DIVERSITY * np.bincount(owner)
                total = np.bincount(owner, counts) + doubt
                keys += [contexts, events]
                values += [doubt / total, counts / total[owner]]
        order = np.concatenate(keys).argsort()
        return History(np.concatenate(keys)[order], np.concatenate(values)[order])

    def checked(self) -> History:
        """Itself, if its arrays are sound."""
        keys, values = self.keys.astype(np.uint64), floats(self.values)
        if not (keys.size and keys.shape == values.shape == (keys.size,)):
            raise ValueError("the reranker's arrays do not fit each other")
        if not ((values > 0) & (values <= 1)).all():
            raise ValueError("its chances are not between 0 and 1")
        return History(keys, values)

    def _get(self, keys: Keys, default: float) -> Floats:
        at = np.minimum(self.keys.searchsorted(keys), len(self.keys) - 1)
        return np.where(self.keys[at] == keys, self.values[at], default)

    def log_chances(self, forest: Forest, tags: int, words: int) -> Floats:
        """Each tree's log probability, where there are so many tags and words."""
        total, outcomes = np.zeros(forest.tree[-1] + 1), (tags + 1, words)
        for salt, (choices, size) in enumerate(zip(_choices(forest), outcomes, strict=True), 1):
            chance = np.full(len(choices.tree), 1 / size)
            for context, event in _levels(choices, salt):
                chance = self._get(event, 0) + self._get(context, 1) * chance
            total += np.bincount(choices.tree, np.log(chance))
        return total

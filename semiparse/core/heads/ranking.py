"""Ranks the children of each category as heads, from a treebank's productions alone.

A phrase draws one child from its category's distribution of heads, and the others from that of
dependents. Fitting this by EM favours a set of children of which each phrase has exactly one.
Where several sets would do, as a preposition or its object would, the cues decide.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Set
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Productions = Counter[tuple[str, tuple[str, ...]]]
Floats = NDArray[np.float64]

_ROUNDS = 8
_FAVOURED = 4.0
"""The odds on a word, or on a phrase of its parent's category, against any other phrase."""
_ALONE = 0.3
"""Added to the share of a child's uses in which it has no sibling, so that 0 is no veto."""
_DAMPING = 0.8


class Candidate(NamedTuple):
    """A kind of child under one category."""

    parent: str
    child: str
    from_right: bool
    uses: float
    heads: float
    """In how many phrases it is expected to be the head."""
    specificity: float
    """The share of all such children that are under this category."""


def candidates(productions: Productions, words: Set[str]) -> list[Candidate]:
    """Every pair of parent and child, the best heads first. ``words`` are the kinds of word."""
    pairs = sorted({(parent, child) for parent, children in productions for child in children})
    numbers = {pair: i for i, pair in enumerate(pairs)}
    parents, kinds = (
        np.unique(names, return_inverse=True)[1] for names in zip(*pairs, strict=True)
    )
    # These have one entry for each child of each production.
    pair = np.array([numbers[parent, c] for parent, children in productions for c in children])
    sizes = np.array([len(children) for _, children in productions])
    phrase = np.repeat(np.arange(len(sizes)), sizes)
    weight = np.array(list(productions.values()), float)[phrase]
    before = np.arange(len(pair)) - (np.cumsum(sizes) - sizes)[phrase]
    after = sizes[phrase] - 1 - before

    def total(values: NDArray[np.generic]) -> Floats:
        return np.bincount(pair, weight * values).astype(float)

    def pooled(values: Floats, groups: NDArray[np.intp]) -> Floats:
        return np.bincount(groups, values)[groups].astype(float)

    count, alone = total(np.ones(len(pair))), total(before + after == 0)
    specificity = count / (pooled(count, kinds) + 1)
    own = np.array([parent == child for parent, child in pairs])
    favoured = own | [child in words for _, child in pairs]
    # A phrase is hardly ever alone in one of its own category, so it gets the usual share.
    usual = pooled(alone, parents) / pooled(count, parents)
    independence = np.where(own, usual, (alone + usual) / (count + 1))
    cues = specificity * (independence + _ALONE) * _FAVOURED**favoured
    score = cues
    for _ in range(_ROUNDS):
        heads = total(score[pair] / np.bincount(phrase, score[pair])[phrase])
        score = cues * ((heads + 0.5) / (count - heads + 1)) ** _DAMPING
    # Of like children, the head is on the side where they usually are, or is the first conjunct.
    from_right = (total(after == 0) > total(before == 0)) & ~own
    columns = [column.tolist() for column in (from_right, count, heads, specificity)]
    return [
        Candidate(*pairs[i], *(column[i] for column in columns))
        for i in np.argsort(-score, kind="stable")
    ]

"""The marginals of a sentence's parts as arrays, and a forest made from them alone."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from semiparse.core.chart.forest import Forest
from semiparse.core.chart.odds import odds_forest
from semiparse.core.chart.rules import NONE, Floats, Ints, Rules, ints
from semiparse.core.data import Sentence

LEAST = 1e-3
"""Parts with a lower marginal are not in the forest."""
CERTAIN = 1 - 1e-6


class PartTable(NamedTuple):
    """The marginals of tags and phrases, as `Forest.marginals` gives them, with their labels."""

    parts: Ints
    values: Floats
    names: Sequence[str | None]
    tags: int
    """How many of the names, the first, are tags."""
    wrapper: str | None


def label_rules(names: Sequence[str | None], tags: int, wrapper: str | None) -> Rules:
    """No rules, but a symbol for each label and then one with none."""
    return Rules(
        names=names, tags=tags, label=[*range(len(names)), NONE], lexical=tags, root=len(names),
        parent=(), left=(), right=(), weight=(), wrapper=wrapper,
    )  # fmt: skip


def independent_forest(sentence: Sentence, rules: Rules, parts: Ints, values: Floats) -> Forest:
    """Each bracket is present with its marginal, given that they make a tree.

    ``rules`` are as `label_rules` gives them.
    """
    size, marginal, phrase = len(sentence), values[:, 0], parts[:, 2] >= rules.tags
    cell = parts[:, 0] * (size + 1) + parts[:, 1]
    known = [(0, size), *(span[:2] for span in getattr(sentence, "parts", ()))]
    needed = np.zeros((size + 1) ** 2, bool)
    needed[[start * (size + 1) + end for start, end in known]] = True
    required = needed[cell] & (np.bincount(cell, marginal * phrase)[cell] > CERTAIN)
    weight = np.where(phrase, marginal / np.maximum(1 - marginal, 1 - CERTAIN), marginal)
    weight[required & phrase & (marginal > CERTAIN)] = np.inf
    order = np.lexsort((-parts[:, 2], -values[:, 1], phrase, -parts[:, 0], parts[:, 1]))
    order = order[marginal[order] >= LEAST]
    rows = ints(np.column_stack([parts, required])[order])
    return odds_forest(rules.label, rows, weight[order], size, rules.tags)

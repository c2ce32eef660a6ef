"""The combined parse of constituency models."""

from __future__ import annotations

import functools
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from semiparse.core.chart.forest import Forest
from semiparse.core.chart.parses import ForestParse
from semiparse.core.chart.rules import Floats, Ints, Rules, floats, ints
from semiparse.core.chart.table import PartTable, independent_forest, label_rules
from semiparse.core.data import Sentence
from semiparse.core.parse import Parse
from semiparse.plugins.ensemble.votes import SOURCE, Vote


class BracketVote(ForestParse):
    """Its forest has each bracket present with its mean marginal, given that they make a tree."""

    def __init__(self, sentence: Sentence, votes: Sequence[Vote], risk: float) -> None:
        # Members that can derive what is known have the say, if there are any.
        sound = [vote for vote in votes if not getattr(vote.parse, "mended", False)]
        if 0 < len(sound) < len(votes):
            total = sum(vote.weight for vote in sound)
            votes = [Vote(parse, weight / total) for parse, weight in sound]
        tables = [_table_of(vote.parse) for vote in votes]
        labels = tuple((tuple(table.names), table.tags) for table in tables)
        rules, numbers = _merged_labels(labels, tables[0].wrapper)
        super().__init__(sentence, rules, SOURCE, risk)
        self.failed, self.mended = False, not sound
        self.mends = any(getattr(vote.parse, "mends", False) for vote in votes)
        self._marginals = _mean(tables, [vote.weight for vote in votes], numbers)

    def build(self) -> Forest:
        return independent_forest(self.sentence, self._rules, *self._marginals)

    def guess_tags(self) -> tuple[str | None, ...]:
        return self.sentence.tags


def _table_of(parse: Parse) -> PartTable:
    """Without a forest, a member's tags and the order of its unary chains are those of its tree."""
    if isinstance(parse, ForestParse):
        return parse.part_table
    tree, marginals = parse.tree, parse.marginals
    tags = list(dict.fromkeys(tree.tags))
    phrases = sorted({span.label for span in marginals if span.label})
    number = {label: n for n, label in enumerate(phrases, len(tags))}
    chains = defaultdict(list)
    for start, end, label in tree.parts:
        chains[start, end].append(label)
    parts = [(word, word + 1, tags.index(tag)) for word, tag in enumerate(tree.tags)]
    values = [(1.0, 0.0)] * len(parts)
    for (start, end, label), marginal in marginals.items():
        if label and marginal > 0:
            chain = chains[start, end]
            parts.append((start, end, number[label]))
            values.append((marginal, chain.index(label) if label in chain else len(chain) / 2))
    wrapper = getattr(tree, "root", None)
    return PartTable(ints(parts), floats(values), [*tags, *phrases], len(tags), wrapper)


@functools.lru_cache(maxsize=64)
def _merged_labels(
    labels: tuple[tuple[tuple[str | None, ...], int], ...], wrapper: str | None
) -> tuple[Rules, list[Ints]]:
    """A symbol for each label of any member, then one with none; and each member's numbers."""
    keys = [[(n >= tags, name) for n, name in enumerate(names)] for names, tags in labels]
    merged = sorted(dict.fromkeys(key for own in keys for key in own), key=lambda key: key[0])
    number = {key: n for n, key in enumerate(merged)}
    tags = sum(not phrase for phrase, _ in merged)
    rules = label_rules([name for _, name in merged], tags, wrapper)
    return rules, [ints([number[key] for key in own]) for own in keys]


def _mean(
    tables: Sequence[PartTable], weights: Sequence[float], numbers: Sequence[Ints]
) -> tuple[Ints, Floats]:
    """Each part's mean marginal and depth, in rows sorted by span."""
    parts = np.concatenate([table.parts for table in tables])
    values = np.concatenate([table.values for table in tables])
    parts[:, 2] = np.concatenate([n[t.parts[:, 2]] for n, t in zip(numbers, tables, strict=True)])
    shares = np.minimum(values[:, 0], 1) * np.repeat(weights, [len(t.parts) for t in tables])
    keys = parts @ np.array([1 << 42, 1 << 21, 1])
    _, first, row = np.unique(keys, return_index=True, return_inverse=True)
    marginal, depth = np.bincount(row, shares), np.bincount(row, shares * values[:, 1])
    return parts[first], np.column_stack([marginal, depth / np.maximum(marginal, 1e-300)])

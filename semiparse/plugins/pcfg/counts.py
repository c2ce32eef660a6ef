"""What a treebank grammar counts. Counts add up, so more trees never mean starting again."""

from __future__ import annotations

import functools
import re
from collections.abc import Iterable, Sequence
from typing import Any

import attrs
import numpy as np

from semiparse.core.chart.rules import ints
from semiparse.core.data import FALLBACK, ConstituencyTree
from semiparse.core.errors import InputError
from semiparse.core.spelling import normal_form
from semiparse.plugins.pcfg.tables import Numbers, Table

Labels = tuple[int, ...]

OTHER, START, ROOT = range(3)
"""Reserved labels: a context that is not told apart; no sibling yet; the phrase around a tree."""
BRANCH = START
"""In place of an only child: the phrase has several."""
FIRST, LAST = 2, 1

TAG, PHRASE = "t", "p"
RESERVED = ("other", "start", PHRASE)


@attrs.frozen(eq=False)
class Counts:
    """Three tables. In each, every column but the first holds labels.

    ``phrases``: depth in its unary chain, label, ancestors, and its only child or BRANCH.
    ``children``, of phrases with several: FIRST and LAST flags, parent, the parent's ancestors,
    earlier siblings, and label. Ancestors and siblings come nearest first.
    ``leaves``: word, tag and parent.
    """

    labels: Sequence[str]
    """The reserved labels, then names that start with TAG or PHRASE."""
    words: Sequence[str]
    phrases: Table
    children: Table
    leaves: Table

    @property
    def tables(self) -> dict[str, Table]:
        """The tables by name."""
        return {"phrases": self.phrases, "children": self.children, "leaves": self.leaves}

    def __add__(self, other: Counts) -> Counts:
        labels, new_label = _joined(self.labels, other.labels)
        words, new_word = _joined(self.words, other.words)
        tables = []
        for mine, theirs in zip(self.tables.values(), other.tables.values(), strict=True):
            first = new_word[theirs.rows[:, 0]] if mine is self.leaves else theirs.rows[:, 0]
            rows = np.column_stack([first, new_label[theirs.rows[:, 1:]]])
            counts = np.concatenate([mine.counts, theirs.counts])
            tables.append(Table.of(np.concatenate([mine.rows, rows]), counts))
        return Counts(labels, words, *tables)


def _joined(mine: Sequence[str], theirs: Sequence[str]) -> tuple[list[str], Any]:
    number = Numbers(mine)
    renumbered = ints([number[name] for name in theirs])
    return list(number), renumbered


@functools.lru_cache(maxsize=1 << 14)
def _without_indices(label: str) -> str:
    return re.sub(r"(?<=.)[-=]\d+(?![^-=])", "", label)


def count(
    trees: Iterable[ConstituencyTree], ancestors: int, siblings: int, function_tags: bool
) -> Counts:
    """The counts of whole trees, each as often as its weight."""
    labels = Numbers(RESERVED)
    spellings = Numbers()
    label: list[int]
    word: list[int]
    label, parent, leaf, word, sizes, weights = [], [], [], [], [], []
    for tree in trees:
        if None in tree.tags:
            missing = tree.words[tree.tags.index(None)]
            raise InputError(f"the word {missing!r} has no tag, which training needs", tree.place)
        name_of = _without_indices if function_tags else tree.tagset.category
        first = len(label)
        around, ends = [first], [len(tree) + 1]
        label.append(ROOT)
        parent.append(first)
        spans = iter(tree.parts)
        start, end, name = next(spans, (-1, -1, ""))
        for position, tag in enumerate(tree.tags):
            while ends[-1] == position:
                del around[-1], ends[-1]
            while start == position:
                if not name or name == FALLBACK or not start < end <= ends[-1]:
                    tree.validate()
                    cause = f"a bracket is labelled {name}" if name else "a bracket has no label"
                    raise InputError(f"{cause}, so this is no tree to train on", tree.place)
                number = labels[PHRASE + name_of(name)]
                # A phrase whose only child has the same label is counted once.
                if (number, end, len(label) - 1) != (label[-1], ends[-1], around[-1]):
                    parent.append(around[-1])
                    around.append(len(label))
                    ends.append(end)
                    label.append(number)
                start, end, name = next(spans, (-1, -1, ""))
            parent.append(around[-1])
            leaf.append(len(label))
            label.append(labels[f"{TAG}{tag}"])
        if start >= 0 or max(ends[1:], default=0) > len(tree):
            raise InputError("its brackets are out of order or past its words", tree.place)
        word += map(spellings.__getitem__, tree.words)
        sizes.append(len(label) - first)
        weights.append(tree.weight)
    words = Numbers()
    word_of = ints([words[normal_form(spelling)] for spelling in spellings])[word]
    nodes = ints(label), ints(parent), np.repeat(weights, sizes)
    return Counts(
        list(labels), list(words), *_tables(*nodes, ints(leaf), word_of, ancestors, siblings)
    )


def _tables(
    label: Any, parent: Any, weight: Any, leaf: Any, word: Any, ancestors: int, siblings: int
) -> tuple[Table, Table, Table]:
    """Count nodes that are given in preorder. A root is its own parent."""
    is_root = label == ROOT
    child = np.flatnonzero(~is_root)
    arity = np.bincount(parent[child], minlength=len(label))

    lineage, above = [label], np.arange(len(label))
    for _ in range(ancestors):
        lineage.append(np.where(is_root[above], OTHER, label[parent[above]]))
        above = parent[above]

    # In preorder an only child follows its parent, so a unary chain is a run.
    node = np.arange(len(label))
    depth = node - np.maximum.accumulate(np.where(is_root | (arity[parent] > 1), node, 0))
    phrase = np.flatnonzero(arity)
    outcome = np.where(arity[phrase] == 1, label[phrase + 1], BRANCH)
    phrases = np.column_stack([depth[phrase], *(column[phrase] for column in lineage), outcome])

    child = child[arity[parent[child]] > 1]
    child = child[np.argsort(parent[child], kind="stable")]
    mother = parent[child]
    rank = np.arange(len(child)) - np.searchsorted(mother, mother)
    flags = FIRST * (rank == 0) + LAST * (rank == arity[mother] - 1)
    history = [np.where(rank > i, np.roll(label[child], i + 1), START) for i in range(siblings)]
    children = np.column_stack([flags, *(c[mother] for c in lineage), *history, label[child]])

    leaves = np.column_stack([word, label[leaf], label[parent[leaf]]])
    return (
        Table.of(phrases, weight[phrase]),
        Table.of(children, weight[child]),
        Table.of(leaves, weight[leaf]),
    )

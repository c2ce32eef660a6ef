"""Known brackets, as tables over a chart's cells.

Cells are numbered by width, then by start. ``cells.pxd`` says the same to the kernels.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable

import attrs
import numpy as np

from semiparse.core.chart.rules import NONE, Floats, Ints, Rules, ints
from semiparse.core.data import ConstituencyTree, Sentence, Span
from semiparse.core.errors import InputError

CLOSED = -1
FORBIDDEN = -1
MOST_LABELS = 8
"""The most labels that may be required over the same words."""

_BOOST = 1e4


@attrs.frozen(eq=False)
class Constraints:
    """Each cell is CLOSED, or follows one row of ``marks`` and ``wanted``."""

    row: Ints
    marks: Ints
    """For each label, FORBIDDEN or the bits that it sets."""
    wanted: Ints
    """The bits that the cell's unary chain must set."""
    unlabelled: bool
    """Whether brackets without labels are all that is known."""

    def factors(self, rules: Rules) -> Floats:
        """For the dense sweep: each row's factors on a symbol's binary rules, and on its total.

        They are exact for brackets without labels. A required label is only favoured, which is
        enough to steer pruning.
        """
        marks = np.where(rules.label == NONE, 0, self.marks[:, rules.label])[:, : rules.spoken]
        factors = np.ones((len(marks), 2, rules.spoken))
        factors[np.flatnonzero(self.wanted)[:, None], 0, rules.unfinished] = 0
        factors[:, 1][marks == FORBIDDEN] = 0
        factors[:, 1][marks > 1] = _BOOST
        return factors


def constraints_of(sentence: Sentence, rules: Rules) -> Constraints | None:
    """The constraints that a sentence's known and absent brackets set, if it has any."""
    if not isinstance(sentence, ConstituencyTree):
        return None
    sentence.validate()
    phrases = np.arange(len(rules.names)) >= rules.tags

    def named(label: str | None) -> Ints:
        return ints(phrases) if label is None else _named(label, sentence, rules)

    known = _by_cell(s for s in sentence.parts if s.label or s.end - s.start > 1)
    absent = _by_cell(s for s in sentence.absent if 0 <= s.start < s.end <= len(sentence))
    if sentence.partial and not known and not absent:
        return None

    n = len(sentence)
    width = np.repeat(np.arange(1, n + 1), np.arange(n, 0, -1))
    first = np.searchsorted(width, np.arange(n + 1))
    starts = np.arange(len(width)) - first[width]
    ends = starts + width
    cells = sorted(known.keys() | absent.keys())
    row = np.zeros(len(width), np.int32)
    marks = np.zeros((len(cells) + 1, len(phrases)), np.int32)
    wanted = np.zeros(len(cells) + 1, np.int32)
    for number, (start, end) in enumerate(cells, 1):
        row[first[end - start] + start] = number
        labels = known.get((start, end), {})
        if len(labels) > MOST_LABELS:
            cause = f"more than {MOST_LABELS} labels are given for words {start + 1} to {end}"
            raise InputError(cause, sentence.place)
        for place, label in enumerate(filter(None, labels), 1):
            marks[number] |= named(label) << place
            wanted[number] |= 1 << place
        if None in labels:
            marks[number] |= named(None)
            wanted[number] |= 1
        for wrong in absent.get((start, end), ()):
            marks[number, (named(wrong) & phrases) > 0] = FORBIDDEN
    if sentence.complete:
        marks[(marks == 0) & phrases] = FORBIDDEN
    for start, end in known:
        row[(starts < start) & (start < ends) & (ends < end)] = CLOSED
        row[(start < starts) & (starts < end) & (end < ends)] = CLOSED
    unlabelled = bool((marks != FORBIDDEN).all() and (wanted <= 1).all())
    return Constraints(row, marks, wanted, unlabelled)


def unknown_label(sentence: Sentence, rules: Rules) -> str | None:
    """The first label of a known bracket that the grammar lacks."""
    if isinstance(sentence, ConstituencyTree):
        for _, _, label in sentence.parts:
            if label and not _named(label, sentence, rules).any():
                return label
    return None


def _named(label: str, tree: ConstituencyTree, rules: Rules) -> Ints:
    """Which names a bracket's label stands for. In a treebank's grammar, a tag is no bracket."""
    names = np.array(rules.names, dtype=object)
    if rules.wrapper is not None:
        names[: rules.tags] = None
    exact = names == label
    return ints(exact if exact.any() else names == tree.tagset.category(label))


def _by_cell(spans: Iterable[Span]) -> dict[tuple[int, int], dict[str | None, None]]:
    cells: dict[tuple[int, int], dict[str | None, None]] = defaultdict(dict)
    for start, end, label in spans:
        cells[start, end][label] = None
    return dict(cells)

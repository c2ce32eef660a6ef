"""Known brackets, as tables over a chart's cells.

Cells are numbered by width, then by start. ``cells.pxd`` says the same to the kernels.
"""

from __future__ import annotations

import functools
import itertools
from collections import defaultdict
from collections.abc import Iterable, Sequence

import attrs
import numpy as np
from numpy.typing import NDArray

from semiparse.core.chart.rules import NONE, Floats, Ints, Rules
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

    def named(label: str | None) -> Sequence[int]:
        return numbers_named(label, sentence, rules)

    known = by_cell(s for s in sentence.parts if s.label or s.end - s.start > 1)
    absent = by_cell(s for s in sentence.absent if 0 <= s.start < s.end <= len(sentence))
    if sentence.partial and not known and not absent:
        return None

    n = len(sentence)
    first, starts, ends = _cells(n)
    cells = sorted(known.keys() | absent.keys())
    row = np.zeros(len(starts), np.int32)
    marks = np.zeros((len(cells) + 1, len(phrases)), np.int32)
    wanted = np.zeros(len(cells) + 1, np.int32)
    for number, (start, end) in enumerate(cells, 1):
        row[first[end - start] + start] = number
        labels = known.get((start, end), {})
        if len(labels) > MOST_LABELS:
            cause = f"more than {MOST_LABELS} labels are given for words {start + 1} to {end}"
            raise InputError(cause, sentence.place)
        own, goal = [0] * len(phrases), int(None in labels)
        for name in named(None) if goal else ():
            own[name] = 1
        for place, label in enumerate(filter(None, labels), 1):
            goal |= 1 << place
            for name in named(label):
                own[name] |= 1 << place
        for wrong in absent.get((start, end), ()):
            for name in named(wrong):
                # With NP-OBJ known, an absent NP-SBJ does not rule out the model's NP.
                if name >= rules.tags and (own[name] < 2 or not wrong or wrong in labels):
                    own[name] = FORBIDDEN
        marks[number], wanted[number] = own, goal
    if sentence.complete:
        marks[(marks == 0) & phrases] = FORBIDDEN
    if known:
        # A cell crosses a bracket that holds one of its edges inside it, but not the other.
        left, right = np.array(list(known)).T[:, :, None]
        edge = np.arange(n + 1)
        inside = (left < edge) & (edge < right)
        row[
            (np.where(inside, right, n).min(0)[starts] < ends)
            | (np.where(inside, left, 0).max(0)[ends] > starts)
        ] = CLOSED
    unlabelled = bool((marks != FORBIDDEN).all() and (wanted <= 1).all())
    return Constraints(row, marks, wanted, unlabelled)


def unknown_label(sentence: Sentence, rules: Rules) -> str | None:
    """The first label of a known bracket that the grammar lacks."""
    if isinstance(sentence, ConstituencyTree):
        for _, _, label in sentence.parts:
            if label and not numbers_named(label, sentence, rules):
                return label
    return None


def contradiction(tree: ConstituencyTree) -> str:
    """Why no tree has the known brackets and lacks the absent ones, or nothing."""
    for start, end, label in tree.parts:
        if (label or end - start > 1) and tree.absent & {(start, end, label), (start, end, None)}:
            return f"a bracket over words {start + 1} to {end} is both given and absent"
    return ""


def numbers_named(label: str | None, tree: ConstituencyTree, rules: Rules) -> Sequence[int]:
    """Which names a bracket's label stands for. In a treebank's grammar, a tag is no bracket."""
    if label is None:
        return range(rules.tags, len(rules.names))
    numbers = _numbers(tuple(rules.names), 0 if rules.wrapper is None else rules.tags)
    return numbers.get(label) or numbers.get(tree.tagset.category(label), ())


def as_given(tree: ConstituencyTree, spans: Iterable[Span]) -> list[Span]:
    """A parser's brackets, with the known ones spelt, ordered and repeated as they were given."""
    given: dict[tuple[int, int], list[str]] = defaultdict(list)
    for start, end, label in tree.parts:
        if label:
            given[start, end].append(label)
    result = []
    for (start, end), group in itertools.groupby(spans, lambda span: (span.start, span.end)):
        chain, known = [span.label for span in group], given[start, end]
        places: list[int] = []
        labels: list[str | None] = []
        for label in known:
            name = label if label in chain else tree.tagset.category(label)
            if name in chain:
                places.append(chain.index(name))
                labels.append(label)
        for place, own in enumerate(chain):
            count = places.count(place)
            result += [Span(start, end, shown) for shown in labels[:count] or [own]]
            del labels[:count]
    return result


@functools.lru_cache(maxsize=64)
def _numbers(names: tuple[str | None, ...], first: int) -> dict[str | None, list[int]]:
    numbers: dict[str | None, list[int]] = {}
    for number, name in enumerate(names[first:], first):
        numbers.setdefault(name, []).append(number)
    return numbers


@functools.lru_cache(maxsize=8)
def _cells(n: int) -> tuple[NDArray[np.intp], ...]:
    """The first cell of each width, and each cell's start and end."""
    width = np.repeat(np.arange(1, n + 1), np.arange(n, 0, -1))
    first = np.searchsorted(width, np.arange(n + 1))
    starts = np.arange(len(width)) - first[width]
    return first, starts, starts + width


def by_cell(spans: Iterable[Span]) -> dict[tuple[int, int], dict[str | None, None]]:
    """The different labels over each start and end, in order."""
    cells: dict[tuple[int, int], dict[str | None, None]] = defaultdict(dict)
    for start, end, label in spans:
        cells[start, end][label] = None
    return dict(cells)

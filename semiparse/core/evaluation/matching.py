"""Scoring one sentence: which parts count, and which of them two trees share."""

from __future__ import annotations

import functools
import itertools
import unicodedata
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from semiparse.core.data import FALLBACK, ConstituencyTree, Tree, is_fallback
from semiparse.core.errors import InputError
from semiparse.core.evaluation.pairing import check_pair
from semiparse.core.tagset import TagSet

Scored = tuple[int, int, str]
"""A part as it is compared: start, end and label, or head, dependent and label."""

_NO_HEAD = -1
_UNIVERSAL_WORD_TAGS = frozenset(
    "ADJ ADP ADV AUX CCONJ DET INTJ NOUN NUM PART PRON PROPN SCONJ SYM VERB X".split()  # noqa: SIM905
)


class Match(NamedTuple):
    """The parts in both trees, in the gold tree only, and in the parse only."""

    matched: list[Scored]
    missed: list[Scored]
    spurious: list[Scored]

    @property
    def parts(self) -> int:
        """How many parts the two trees have together."""
        return 2 * len(self.matched) + len(self.missed) + len(self.spurious)

    def mislabelled(self) -> int:
        """How many more parts would match if labels were ignored."""
        if not self.missed or not self.spurious:
            return 0
        missed, spurious = ([(a, b, "") for a, b, _ in side] for side in self[1:])
        return len(match(missed, spurious).matched)

    def crossing(self) -> int:
        """How many brackets of the parse cross a gold one. Matched brackets never take part."""
        if not self.missed or not self.spurious:
            return 0
        size = 1 + max(end for _, end, _ in self.missed + self.spurious)
        around = [(0, size)] * size  # the narrowest gold bracket around each gap between words
        for start, end, _ in sorted(self.missed, key=lambda span: span[0] - span[1]):
            around[start + 1 : end] = [(start, end)] * (end - start - 1)
        return sum(around[i][1] < j or around[j][0] > i for i, j, _ in self.spurious)


def match(gold: list[Scored], parsed: list[Scored]) -> Match:
    """Match two multisets of parts: a repeated part is found as often as both sides have it."""
    if gold == parsed:
        return Match(gold, [], [])
    left = Counter(gold)
    matched, spurious = [], []
    for part in parsed:
        if left.get(part):
            left[part] -= 1
            matched.append(part)
        else:
            spurious.append(part)
    return Match(matched, list(left.elements()), spurious)


def f_score(matched: int, parts: int) -> float:
    """F1 in percent. It is also LAS, as both sides have one arc for each scored word."""
    return 200 * matched / parts if parts else 100.0


def is_punctuation(gold: Tree) -> list[bool]:
    """For each word, whether the gold tree makes it punctuation."""
    if isinstance(gold, ConstituencyTree):
        return list(map(gold.tagset.punctuation.__contains__, gold.tags))
    return [
        tag == "PUNCT" or (tag not in _UNIVERSAL_WORD_TAGS and _only_marks(word))
        for word, tag in zip(gold.words, gold.tags, strict=True)
    ]


def _only_marks(word: str) -> bool:
    return all(c == "`" or unicodedata.category(c).startswith("P") for c in word)


def scored_words(gold: Tree, punctuation: bool = True) -> list[bool]:
    """For each word, whether it is scored. In a constituency tree, punctuation never is."""
    if punctuation and not isinstance(gold, ConstituencyTree):
        return [True] * len(gold)
    return [not mark for mark in is_punctuation(gold)]


def failed(parsed: Tree) -> bool:
    """Whether a parser gave up on this sentence."""
    if isinstance(parsed, ConstituencyTree):
        return not parsed.words or is_fallback(parsed)
    return not parsed.parts


def match_trees(gold: Tree, parsed: Tree, scored: Sequence[bool]) -> Match:
    """Match two trees of one sentence, over the words that are scored."""
    if not isinstance(gold, ConstituencyTree):
        return match(*_arcs(gold, parsed, scored))
    if gold.partial:
        raise InputError("the gold tree has only some of its brackets", gold.place)
    position = [0, *itertools.accumulate(scored)]
    names = _bracket_names(gold.tagset)
    return match(_brackets(gold, position, names), _brackets(parsed, position, names))


def sentence_score(gold: Tree, parsed: Tree) -> float:
    """F1 or LAS of one sentence, in percent; 100 if neither tree has a part to score."""
    check_pair(gold, parsed)
    found = match_trees(gold, parsed, scored_words(gold))
    return f_score(len(found.matched), found.parts)


class _BracketNames(dict[str | None, str | None]):
    """The name under which each phrase label is scored; None if it is not."""

    def __init__(self, tagset: TagSet) -> None:
        self.tagset = tagset

    def __missing__(self, label: str | None) -> str | None:
        tagset = self.tagset
        category = tagset.category(label or "")
        name: str | None = next((g[0] for g in tagset.equal_labels if category in g), category)
        if category == FALLBACK or category in tagset.roots | tagset.punctuation:
            name = None
        self[label] = name
        return name


_bracket_names = functools.lru_cache(maxsize=16)(_BracketNames)


def _brackets(tree: Tree, position: list[int], names: _BracketNames) -> list[Scored]:
    return [
        (i, j, name)
        for start, end, label in tree.parts
        if (i := position[start]) < (j := position[end]) and (name := names[label]) is not None
    ]


def _arcs(gold: Tree, parsed: Tree, scored: Sequence[bool]) -> tuple[list[Scored], list[Scored]]:
    """One arc on each side for each scored word whose gold head is known."""
    proposed = {arc.dependent: arc for arc in parsed.parts}
    expected, found = [], []
    for head, word, label in gold.parts:
        if scored[word - 1]:
            its_head, _, its_label = proposed.get(word) or (_NO_HEAD, word, None)
            expected.append((head, word, _relation(label)))
            found.append((its_head, word, _relation(label and its_label)))
    return expected, found


@functools.lru_cache(maxsize=1 << 12)
def _relation(label: str | None) -> str:
    return (label or "").partition(":")[0]

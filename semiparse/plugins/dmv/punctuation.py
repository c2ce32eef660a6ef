"""Takes punctuation out of a sentence, and attaches it to a tree of the other words."""

from __future__ import annotations

import itertools
import unicodedata
from collections.abc import Sequence

from semiparse.core.data import Arc, DependencyTree, Sentence
from semiparse.plugins.dmv.conventions import Conventions

_OPENS, _CLOSES = 1, 2
_FACES = {"Ps": _OPENS, "Pi": _OPENS, "Pe": _CLOSES, "Pf": _CLOSES}
_JOINERS = frozenset("-/\u2010\u2011")


def without_marks(sentence: Sentence, conventions: Conventions) -> tuple[Sentence, list[int]]:
    """The sentence that the grammar sees, and the numbers that its words had, from 1.

    A mark stays if it is known to be a head or the root, or if there is nothing but marks.
    """
    keep = [not mark for mark in conventions.marks(sentence.words, sentence.tags)]
    arcs = sentence.parts if isinstance(sentence, DependencyTree) else ()
    absent = sentence.absent if isinstance(sentence, DependencyTree) else frozenset()
    for head, word, _ in arcs:
        if 0 < (needed := head or word) <= len(keep):
            keep[needed - 1] = True
    if all(keep) or not any(keep):
        return sentence, list(range(1, len(keep) + 1))
    kept = list(itertools.compress(itertools.count(1), keep))
    words, tags = itertools.compress(sentence.words, keep), itertools.compress(sentence.tags, keep)
    if not (arcs or absent):
        return Sentence(words, tags, weight=sentence.weight, place=sentence.place), kept
    new = {old: new for new, old in enumerate([0, *kept])}
    parts, banned = (
        [Arc(new[h], new[d], label) for h, d, label in some if h in new and d in new]
        for some in (arcs, absent)
    )
    return DependencyTree(words, tags, parts, absent=banned, **sentence.context()), kept


def boundaries_of(words: Sequence[str], kept: Sequence[int]) -> list[int]:
    """How many marks come before each kept word, and before the end. Hyphens and slashes join."""
    gaps = itertools.pairwise([0, *kept, len(words) + 1])
    between = (sum(word not in _JOINERS for word in words[a : b - 1]) for a, b in gaps)
    return list(itertools.accumulate(between))


def with_marks(words: Sequence[str], kept: Sequence[int], heads: Sequence[int]) -> list[int]:
    """A head for every word, given a projective tree of those that were kept.

    Marks at either end go to the root. Others go to the phrase that they set off from its head;
    a bracket or a quotation mark goes to the side that it faces. No arc crosses another.
    """
    number, above = [0, *kept], [0, *heads]
    full = [number[above.index(0, 1)]] * len(words)
    for word, head in zip(kept, heads, strict=True):
        full[word - 1] = number[head]
    first, last = list(range(len(above))), list(range(len(above)))
    for word in range(1, len(above)):
        if above[word] > word:
            first[above[word]] = min(first[above[word]], first[word])
    for word in range(len(above) - 1, 0, -1):
        if above[word] < word:
            last[above[word]] = max(last[above[word]], last[word])
    gaps = {
        gap: [_FACES.get(unicodedata.category(word[:1] or " ")) for word in words[start : end - 1]]
        for gap, (start, end) in enumerate(itertools.pairwise(kept), 1)
        if end > start + 1
    }
    for gap, faces in gaps.items():
        # A bracket climbs no higher than the words between it and its partner.
        opened = (g for g in gaps if g < gap and _OPENS in gaps[g]) if _CLOSES in faces else ()
        closed = (g for g in gaps if g > gap and _CLOSES in gaps[g]) if _OPENS in faces else ()
        lowest, highest = max(opened, default=0), min(closed, default=len(kept))
        left, right = gap, gap + 1
        while above[left] > lowest and last[above[left]] == gap:
            left = above[left]
        while 0 < above[right] <= highest and first[above[right]] == gap + 1:
            right = above[right]
        split = max((n for n, face in enumerate(faces, 1) if face == _CLOSES), default=0)
        if not 0 < above[right] <= gap:
            split = max(split, [*faces, _OPENS].index(_OPENS))
        for n in range(len(faces)):
            full[number[gap] + n] = number[left if n < split else right]
    return full

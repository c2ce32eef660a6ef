"""Carries the trees of some translations of a sentence through their word alignments."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import TypeVar

from semiparse.core.data import Arc, DependencyTree, Sentence
from semiparse.transfer.common import UNIVERSAL_TAGS
from semiparse.transfer.links import Links

T = TypeVar("T")

SOURCE = "projection"

_KINDS = [
    {"NOUN", "PROPN", "NUM", "SYM", "X"},
    {"NOUN", "PROPN", "ADJ", "X"},
    {"ADJ", "VERB"},
    {"ADJ", "ADV"},
    {"ADJ", "NUM"},
    {"DET", "PRON", "ADJ"},
    {"ADP", "SCONJ", "PART"},
    {"ADV", "PART"},
]
_UNLIKE = {
    (one, other)
    for one in UNIVERSAL_TAGS
    for other in UNIVERSAL_TAGS - {one}
    if not any({one, other} <= kind for kind in _KINDS)
}
"""Words with these UD tags seldom have one place in their trees, so their link is ignored."""


def _depths(tree: DependencyTree) -> list[int]:
    heads, depths = (None, *tree.heads), [0] * (len(tree) + 1)
    for word in range(1, len(heads)):
        path, above = [], word
        while above and not depths[above]:
            path.append(above)
            above = heads[above] or 0
        for depth, lower in enumerate(reversed(path), depths[above] + 1):
            depths[lower] = depth
    return depths[1:]


def counterparts(tree: DependencyTree, target: Sentence, links: Links) -> dict[int, int]:
    """The target word that stands for each linked source word, the highest in the tree first.

    Of several it is one with the same tag, and then one not yet taken, and then the longest.
    """
    linked = defaultdict(list)
    for i, j in links:
        if (tree.tags[i], target.tags[j]) not in _UNLIKE:
            linked[i].append(j)
    found, taken = dict[int, int](), set[int]()
    for i in sorted(linked, key=_depths(tree).__getitem__):
        ranked = (
            (target.tags[j] == tree.tags[i], j not in taken, len(target.words[j]), j)
            for j in linked[i]
        )
        found[i] = max(ranked)[-1]
        taken.add(found[i])
    return found


def _proposals(
    tree: DependencyTree, target: Sentence, links: Links
) -> Iterator[tuple[int, str | None, Arc | None]]:
    """Target words, from 1, with the tag and any arc of the highest source word of each."""
    image = {i + 1: j + 1 for i, j in counterparts(tree, target, links).items()}
    highest = {word: own for own, word in reversed(image.items())}
    arcs, image[0] = {arc.dependent: arc for arc in tree.parts}, 0
    for word, own in highest.items():
        arc = arcs.get(own)
        carried = Arc(image[arc.head], word, arc.label) if arc and arc.head in image else None
        yield word, tree.tags[own - 1], carried


def _winner(votes: Iterable[T | None]) -> tuple[T | None, int]:
    """What has the most votes, or None if there is a tie; and its lead."""
    ranked = Counter(vote for vote in votes if vote is not None).most_common(2)
    (first, most), (_, fewer) = [*ranked, (None, 0), (None, 0)][:2]
    return first if most > fewer else None, most - fewer


def projected(target: Sentence, sources: Sequence[tuple[DependencyTree, Links]]) -> DependencyTree:
    """A partial tree, with the heads, labels and missing tags that most sources vote for."""
    tags, arcs = defaultdict[int, list[str | None]](list), defaultdict[int, list[Arc]](list)
    for tree, links in sources:
        for word, tag, arc in _proposals(tree, target, links):
            tags[word].append(tag)
            arcs[word] += [arc] if arc else []
    elected = {word: _winner(arc.head for arc in arcs[word]) for word in sorted(arcs)}
    heads: dict[int, int] = {}
    for word in sorted(elected, key=lambda word: -elected[word][1]):
        above = head = elected[word][0]
        while above in heads:
            above = heads[above]
        if head is not None and above != word and (head or 0 not in heads.values()):
            heads[word] = head
    parts = [
        Arc(head, word, _winner(arc.label for arc in arcs[word] if arc.head == head)[0])
        for word, head in sorted(heads.items())
    ]
    filled = [tag or _winner(tags[word])[0] for word, tag in enumerate(target.tags, 1)]
    return DependencyTree(target.words, filled, parts, source=SOURCE, **target.context())

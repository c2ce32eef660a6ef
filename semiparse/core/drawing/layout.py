"""The geometry that both kinds of picture share."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Sequence

import attrs
import regex

from semiparse.core.data import ConstituencyTree, Sentence
from semiparse.core.drawing.markup import visible
from semiparse.core.errors import InputError

UNKNOWN = "?"
MAX_WORDS = 20_000

_EMOJI = regex.compile(r"(?=\p{Emoji_Presentation}|.\ufe0f)\X")
_WIDE = regex.compile(r"(?V1)[[\p{ea=W}\p{ea=F}]--\p{M}]")
_UNSEEN = regex.compile(r"[\p{Mn}\p{Me}\p{Cf}\p{hst=V}\p{hst=T}]")
_LEFTWARD = regex.compile(r"[\p{bc=R}\p{bc=AL}]")
_RIGHTWARD = regex.compile(r"\p{bc=L}")


def cells(text: str) -> int:
    """How many columns of a terminal the text takes."""
    if text.isascii():
        return len(text)
    text = _UNSEEN.sub("", _EMOJI.sub("..", text))
    return len(text) + len(_WIDE.findall(text))


def right_to_left(words: Sequence[str]) -> bool:
    """Whether more of the words are written from right to left than from left to right."""
    return sum(bool(_LEFTWARD.search(w)) - bool(_RIGHTWARD.search(w)) for w in words) > 0


def tagged_words(sentence: Sentence, most: int = MAX_WORDS) -> list[tuple[str, str]]:
    """Each word and its tag, as they are shown. A tag that is not known is empty."""
    if len(sentence) > most:
        cause = f"this sentence is over the limit of {most:,} words for such a drawing"
        raise InputError(cause, sentence.place)
    pairs = zip(sentence.words, sentence.tags, strict=True)
    return [(visible(word), visible(tag or "")) for word, tag in pairs]


@attrs.define(eq=False, repr=False)
class Node:
    """A phrase or, without children, the word at ``start`` with its tag as the label."""

    label: str
    start: int
    end: int
    children: list[Node] = attrs.Factory(list)
    height: int = 0
    x: int = 0


def nodes_of(tree: ConstituencyTree) -> list[Node]:
    """The phrases and words of a tree under one root, each before its children."""
    tree.validate()
    phrases = [Node(visible(label or UNKNOWN), start, end) for start, end, label in tree.parts]
    words = [Node(tag, i, i + 1) for i, (_, tag) in enumerate(tagged_words(tree))]
    root = Node(visible(tree.root or "TOP"), 0, len(tree))
    nodes = sorted([*phrases, *words], key=lambda node: (node.start, -node.end))
    around = [root]
    for node in nodes:
        while around[-1].end <= node.start:
            around.pop()
        around[-1].children.append(node)
        around.append(node)
    if len(root.children) > 1:
        nodes.insert(0, root)
    for node in reversed(nodes):
        node.height = max((child.height + 1 for child in node.children), default=0)
    return nodes


def spread(
    nodes: Sequence[Node], words: Sequence[str], measure: Callable[[str], int], gap: int
) -> int:
    """Give each node an ``x`` at which no labels overlap, and return the width of the tree."""
    slots = [measure(word) for word in words]
    for node in nodes:
        # A label is centred between its first and last words, so it stays within their slots.
        for edge in (node.start, node.end - 1):
            slots[edge] = max(slots[edge], measure(node.label), 1)
    lefts = [0, *itertools.accumulate(slot + gap for slot in slots)]
    for node in reversed(nodes):
        if node.children:
            middle = (node.children[0].x + node.children[-1].x) // 2
            near = (child.x for child in node.children[1:-1] if abs(child.x - middle) <= gap)
            node.x = next(near, middle)  # a line that is nearly straight is made straight
        else:
            node.x = lefts[node.start] + (slots[node.start] - 1) // 2
    return lefts[-1] - gap

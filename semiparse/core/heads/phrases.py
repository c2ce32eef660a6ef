"""The phrases of a tree, each with its children."""

from __future__ import annotations

from collections.abc import Iterator

from semiparse.core.data import ConstituencyTree
from semiparse.core.formats.base import UNKNOWN

Phrase = tuple[str, tuple[str, ...], tuple[bool, ...], list[int]]


def phrases(tree: ConstituencyTree) -> Iterator[Phrase]:
    """A phrase's label and its children's labels, whether they are words, and their first words.

    Children come before their parents. Last comes the root, whose label is empty.
    """
    size = len(tree)
    # Of the widest node so far that starts at each word:
    labels, is_word = [tag or UNKNOWN for tag in tree.tags], [True] * size
    ends = list(range(1, size + 1))
    for start, end, label in [*reversed(tree.parts), (0, size, "")] if size else ():
        at, starts, children, words = start, [], [], []
        while at < end:
            starts.append(at)
            children.append(labels[at])
            words.append(is_word[at])
            at = ends[at]
        labels[start] = UNKNOWN if label is None else label
        is_word[start], ends[start] = False, end
        yield labels[start], tuple(children), tuple(words), starts

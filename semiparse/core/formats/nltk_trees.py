"""To and from NLTK's trees."""

from __future__ import annotations

from typing import Any

from semiparse.core.data import ConstituencyTree
from semiparse.core.errors import SetupError
from semiparse.core.formats.base import UNKNOWN
from semiparse.core.formats.brackets import escape, from_brackets
from semiparse.core.tagset import PENN, TagSet


def to_nltk(tree: ConstituencyTree) -> Any:
    """An ``nltk.Tree`` with the tree's wrapper, if it has one, and its words unescaped."""
    try:
        from nltk import Tree
    except ImportError:
        raise SetupError("NLTK is not installed; run: pip install 'semiparse[nltk]'") from None
    top = Tree(tree.root or "", [])
    opened = [(top, len(tree))]
    spans = list(reversed(tree.parts))
    for i, (word, tag) in enumerate(zip(tree.words, tree.tags, strict=True)):
        while opened[-1][1] <= i:
            opened.pop()
        while spans and spans[-1].start == i:
            span = spans.pop()
            node = Tree(span.label or UNKNOWN, [])
            opened[-1][0].append(node)
            opened.append((node, span.end))
        opened[-1][0].append(word if tag is None else Tree(tag, [word]))
    return top[0] if tree.root is None and len(top) == 1 and isinstance(top[0], Tree) else top


def from_nltk(nltk_tree: Any, tagset: TagSet = PENN) -> ConstituencyTree:
    """The tree that reading an ``nltk.Tree`` from a file would give.

    A leaf may also be a (word, tag) pair, as chunkers make.
    """
    pieces, pending = [], [nltk_tree]
    while pending:
        node = pending.pop()
        if node is None:
            pieces.append(")")
        elif isinstance(node, list):
            label = str(node.label())  # type: ignore[attr-defined]
            pieces.append(f"({escape(label) if label else ''}")
            bare = [(c, None) if not label and isinstance(c, str) else c for c in node]
            pending += [None, *reversed(bare)]
        elif isinstance(node, tuple):
            pieces.append(f"({escape(node[1])} {escape(node[0])})")
        else:
            pieces.append(escape(str(node)))
    return from_brackets(" ".join(pieces).replace(" )", ")"), tagset)

"""A draft as a bracketed tree, with the traces, ids and lemmas that it was imported with."""

from __future__ import annotations

import functools
import re
from collections import Counter

import attrs

from semiparse.core.data import ConstituencyTree
from semiparse.core.formats import format_of
from semiparse.core.formats.base import BLANKS, Output
from semiparse.core.formats.brackets import Dialect, dialect_of, escape
from semiparse.core.formats.corpus_search import FORMAT as CORPUS_SEARCH
from semiparse.core.formats.corpus_search import CorpusSearch
from semiparse.core.tagset import TagSet
from semiparse.workbench.draft import Draft, Empty, Mark
from semiparse.workbench.settings import Settings

_ITEM = re.compile(rf"\(([^(){BLANKS}]*)|\)|[^(){BLANKS}]+")


def _dialect(settings: Settings) -> Dialect:
    kind = CorpusSearch if settings.format == CORPUS_SEARCH.name else Dialect
    return dialect_of(kind, settings.tagset)


def with_markup(draft: Draft, tree: ConstituencyTree, settings: Settings) -> Draft:
    """The draft of a tree, with whatever else its text holds."""
    dialect, text = _dialect(settings), format_of("", settings.format).write(tree, Output())
    leaves: list[str] = []
    empties: list[Empty] = []
    rungs = Counter[tuple[int, int]]()
    opened: list[tuple[str, int, int, list[Empty]]] = [("", 0, 0, [])]
    for item in _ITEM.finditer(text):
        if item[1] is not None:
            opened.append((item[1], item.start(), len(leaves), []))
        elif item[0] != ")":
            ignored = any(node[0] in dialect.ignored for node in opened)
            if not ignored and dialect.word(opened[-1][0], item[0]):
                leaves.append(item[0])
        else:
            label, offset, start, held = opened.pop()
            if start == len(leaves):
                opened[-1][3].append(Empty(start, " ".join(text[offset : item.end()].split())))
            else:
                end, rung = len(leaves), rungs[start, len(leaves)]
                empties += [e._replace(start=start, end=end, label=label, rung=rung) for e in held]
                rungs[start, end] += "(" in text[offset + 1 : item.end()]  # a tag is no bracket
    words = list(draft.words)
    if len(leaves) == len(words):
        pairs = zip(words, leaves, strict=True)
        words = [
            w if leaf == _leaf(dialect, w.form) else w._replace(leaf=leaf) for w, leaf in pairs
        ]
    return attrs.evolve(draft, words=words, empties=empties, root=dialect.parse(text.strip()).root)


@functools.lru_cache(1 << 14)
def _leaf(dialect: Dialect, form: str) -> str:
    if not isinstance(dialect, CorpusSearch):
        return escape(form)
    return dialect.text_of(ConstituencyTree([form], ["X"]), [True], None).split()[2][:-1]


def _host(draft: Draft, empty: Empty, tagset: TagSet) -> int:
    """Which bracket holds an empty element: its own or the nearest. -1 is the wrapper."""
    if not empty.label or empty.label in tagset.roots:
        return -1
    around = [(i, m) for i, m in enumerate(draft.marks) if m.a <= empty.after <= m.b]
    depth = max((i for i, m in around if m.a < empty.after < m.b), default=-1)
    lowest = {mark[:2]: i for i, mark in around}

    def distance(pair: tuple[int, Mark]) -> tuple[int, ...]:
        index, (start, end, label, *_) = pair
        rung = lowest[start, end] - index
        moved = abs(start - empty.start) + abs(end - empty.end)
        return moved, label != empty.label, abs(rung - empty.rung)

    return min((pair for pair in around if pair[0] >= depth), key=distance, default=(-1,))[0]


def text_of(draft: Draft, name: str, settings: Settings) -> str:
    """The tree on one line."""
    dialect = _dialect(settings)
    held: dict[tuple[int, int], list[str]] = {}
    for empty in draft.empties:
        host = _host(draft, empty, settings.tagset)
        enclosed = host < 0 and any(mark.a < empty.after < mark.b for mark in draft.marks)
        after = len(draft.words) if enclosed else empty.after
        held.setdefault((host, after), []).append(empty.text)
    items: list[str] = []
    opened, following = [-1], 0
    for gap in range(len(draft.words) + 1):
        while opened[-1] >= 0 and draft.marks[opened[-1]].b == gap:
            items += held.pop((opened.pop(), gap), [])
            items[-1] += ")"
        items += held.pop((opened[-1], gap), [])
        while following < len(draft.marks) and draft.marks[following].a == gap:
            items += [f"({escape(draft.marks[following].label)}", *held.pop((following, gap), [])]
            opened.append(following)
            following += 1
        for word in draft.words[gap : gap + 1]:
            items.append(f"({escape(word.tag)} {word.leaf or _leaf(dialect, word.form)})")
    text = " ".join(items)
    if isinstance(dialect, CorpusSearch):
        id = "" if dialect.id_in(text) else f" (ID {escape(name)})"
        return f"( {text}{id})\n\n"
    whole = draft.marks and draft.marks[0][:2] == (0, len(draft.words))
    if draft.root is None and whole and text.startswith(f"({escape(draft.marks[0].label)} "):
        return f"{text}\n"
    return f"({escape(draft.root)} {text})\n" if draft.root else f"( {text} )\n"

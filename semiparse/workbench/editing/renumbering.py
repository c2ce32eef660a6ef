"""Carries a draft's annotation over to other words."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence

import attrs

from semiparse.core.data import Formalism, Span
from semiparse.core.formats.base import UNKNOWN
from semiparse.workbench.draft import Draft, Empty, Word
from semiparse.workbench.editing.brackets import in_order

_EDGE = re.compile(r"[0-9]{1,9}(\.[0-9]{1,9}(\+[0-9]+)*)?:").match


def edges(deps: str) -> list[tuple[str, str]]:
    """The heads and the labels in a DEPS column. It has none if it is put to another use."""
    items = deps.split("|")
    return [item.partition(":")[::2] for item in items] if all(map(_EDGE, items)) else []


def with_heads(deps: str, rename: Callable[[str], str | None], own: str = "") -> str:
    """A DEPS column with its heads renamed. Edges from nowhere, or from itself, are dropped."""
    if not edges(deps):
        return deps
    renamed = ((rename(head), label) for head, label in edges(deps))
    kept = (f"{head}:{label}" for head, label in renamed if head not in (None, own))
    return "|".join(dict.fromkeys(kept)) or UNKNOWN


def with_empty_heads(empty: Empty, rename: Callable[[str], str | None]) -> Empty:
    """The same for an empty node, whose text is its columns. A trace has none."""
    if not empty.name:
        return empty
    *before, deps, misc = empty.text.split("\t")
    return empty._replace(text="\t".join([*before, with_heads(deps, rename), misc]))


def renumbered(
    draft: Draft,
    formalism: Formalism,
    words: Sequence[Word],
    word: Callable[[int], int | None],
    gap: Callable[[int], int],
) -> Draft:
    """The draft over new words. What is left without words is dropped.

    ``word`` gives each old word's new number. ``gap`` does so for the places between words, and
    must keep their order, so that no brackets come to cross.
    """
    empties = {empty.name for empty in draft.empties}

    def head(old: int) -> int | None:
        return old and word(old)

    def rename(name: str) -> str | None:
        if not name.isdecimal():
            return name if name in empties else None
        return None if (new := head(int(name))) is None else str(new)

    if formalism == "dependency":
        arcs = ((head(mark.a), word(mark.b), mark) for mark in draft.marks)
        marks = [m._replace(a=a, b=b) for a, b, m in arcs if a is not None and b and a != b]
        marks.sort(key=lambda mark: mark.b)
    else:
        moved = (mark._replace(a=gap(mark.a), b=gap(mark.b)) for mark in draft.marks)
        marks = in_order(mark for mark in moved if mark.a < mark.b)
    absent = (Span(gap(start), gap(end), label) for start, end, label in draft.absent)
    spans = {mark[:2] for mark in marks}
    tokens = (token._replace(start=gap(token.start), end=gap(token.end)) for token in draft.tokens)
    return attrs.evolve(
        draft,
        words=[
            w._replace(deps=with_heads(w.deps, rename, str(n)), basis=with_heads(w.basis, rename))
            for n, w in enumerate(words, 1)
        ],
        marks=marks,
        absent=[
            new
            for old, new in zip(draft.absent, absent, strict=True)
            if new.start < new.end
            and (new.end - new.start >= old.end - old.start or new[:2] not in spans)
        ],
        tokens=[token for token in tokens if token.end - token.start > 1],
        empties=[
            with_empty_heads(e, rename)._replace(
                after=gap(e.after), start=gap(e.start), end=gap(e.end)
            )
            for e in draft.empties
        ],
    )

"""Cutting a sentence in two, and joining two into one."""

from __future__ import annotations

import re

import attrs

from semiparse.core.data import Formalism
from semiparse.workbench.draft import MAX_WORDS, Draft, Refusal, text_comment
from semiparse.workbench.editing.renumbering import renumbered, with_empty_heads, with_heads

_ONCE = re.compile(r"^#\s*(?=(sent_id|newdoc|newpar|parallel_id|global\.columns)\b)")


def cut(draft: Draft, formalism: Formalism, at: int) -> tuple[Draft, Draft]:
    """The first so many words, and the rest. Only arcs from one to the other are lost."""
    if not 0 < at < len(draft.words):
        raise Refusal("A new sentence must start at the second word or later.")
    if any(token.start < at < token.end for token in draft.tokens):
        raise Refusal("A sentence cannot end inside a multiword token.")

    def part(start: int, end: int) -> Draft:
        def gap(old: int) -> int:
            return min(max(old, start), end) - start

        marks = list(draft.marks)
        if formalism == "constituency":  # a bracket that is cut would only repeat one inside it
            inner = {(gap(m.a), gap(m.b)) for m in marks if not m.a < at < m.b}
            marks = [m for m in marks if not (m.a < at < m.b and (gap(m.a), gap(m.b)) in inner)]
        own = attrs.evolve(
            draft,
            marks=marks,
            absent=[span for span in draft.absent if not span.start < at < span.end],
            empties=[empty for empty in draft.empties if (empty.after > at) == bool(start)],
            comments=() if start else draft.comments,
        )
        words = draft.words[start:end]
        return renumbered(
            own, formalism, words, lambda n: gap(n) if start < n <= end else None, gap
        )

    return part(0, at), part(at, len(draft.words))


def _root_lock(draft: Draft) -> int:
    return max((mark.lock for mark in draft.marks if mark.a == 0), default=-1)


def _rootless(draft: Draft) -> Draft:
    return attrs.evolve(draft, marks=[mark for mark in draft.marks if mark.a])


def joined(first: Draft, second: Draft, formalism: Formalism) -> Draft:
    """One sentence of two. Of two roots, the second loses its arc, unless it alone is locked."""
    n = len(first.words)
    if n + len(second.words) > MAX_WORDS:
        raise Refusal(f"A sentence can have at most {MAX_WORDS:,} words.")
    if formalism == "dependency":
        if _root_lock(first) >= _root_lock(second):
            second = _rootless(second)
        else:
            first = _rootless(first)

    def rename(name: str) -> str:
        return name if name.isdecimal() else f"{name}+{n}"

    second = attrs.evolve(
        second,
        words=[word._replace(deps=with_heads(word.deps, rename)) for word in second.words],
        empties=[
            with_empty_heads(e, rename)._replace(name=e.name and rename(e.name))
            for e in second.empties
        ],
    )
    words = [*first.words, *second.words]
    second = renumbered(second, formalism, words, lambda word: word + n, lambda gap: gap + n)
    comments = [_ONCE.sub("# joined_", line) for line in second.comments if not text_comment(line)]
    return attrs.evolve(
        first,
        words=[*first.words, *second.words[n:]],
        comments=[*first.comments, *comments],
        closed=False,
        suggester=first.suggester or second.suggester,
        **{
            name: getattr(first, name) + getattr(second, name)
            for name in ("marks", "absent", "tokens", "empties", "makers")
        },
    )

"""Edits of a constituency tree. An edit names a bracket by its place among the draft's marks."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

import attrs

from semiparse.core.data import Span
from semiparse.workbench.draft import Clash, Draft, Mark, Refusal
from semiparse.workbench.editing.checks import check_label, check_word
from semiparse.workbench.settings import Settings

MAX_CHAIN = 8


def in_order(marks: Iterable[Mark]) -> list[Mark]:
    """Brackets in reading order. Those over the same words keep theirs."""
    return sorted(marks, key=lambda mark: (mark.a, -mark.b))


def _cross(one: Mark, other: Mark) -> bool:
    return one.a < other.a < one.b < other.b or other.a < one.a < other.b < one.b


def _chain(kept: Sequence[Mark], offered: Sequence[Mark], settings: Settings) -> list[Mark]:
    """The brackets over some words: the kept ones in their order, among the suggested ones."""
    waiting, chain = list(kept), []
    for mark in offered:
        wanted = [own.label and settings.category(own.label) for own in waiting]
        category = mark.label and settings.category(mark.label)
        if category in wanted or None in wanted:
            at = wanted.index(category if category in wanted else None)
            own = waiting[at]
            chain += [*waiting[:at], own if own.label else mark._replace(lock=own.lock)]
            del waiting[: at + 1]
        elif all(own.label is None or settings.category(own.label) != category for own in kept):
            chain.append(mark)
    return chain + waiting


def merged(kept: Iterable[Mark], offered: Iterable[Mark], settings: Settings) -> list[Mark]:
    """Some brackets, with those suggestions that fit around them."""
    kept = list(kept)
    chains: dict[tuple[int, int], tuple[list[Mark], list[Mark]]] = {}
    fitting = (mark for mark in offered if not any(_cross(mark, own) for own in kept))
    for side, marks in enumerate([kept, fitting]):
        for mark in marks:
            chains.setdefault(mark[:2], ([], []))[side].append(mark)
    return in_order(mark for pair in chains.values() for mark in _chain(*pair, settings))


def _bracket(draft: Draft, bracket: int) -> Mark:
    if not 0 <= bracket < len(draft.marks):
        raise Refusal("There is no such bracket.")
    return draft.marks[bracket]


def _check_span(draft: Draft, start: int, end: int) -> None:
    check_word(draft, start + 1)
    check_word(draft, end)
    if start >= end:
        raise Refusal("A bracket needs at least one word.")


def _with(draft: Draft, settings: Settings, marks: Iterable[Mark], *absent: Span) -> Draft:
    """The draft with these brackets. No bracket that is locked stays ruled out."""
    marks = in_order(marks)
    locked = {
        Span(m.a, m.b, label)
        for m in marks
        if m.lock
        for label in (None, m.label and settings.category(m.label))
    }
    ruled_out = dict.fromkeys(span for span in (*draft.absent, *absent) if span not in locked)
    return attrs.evolve(draft, marks=marks, absent=ruled_out)


def add(
    draft: Draft,
    settings: Settings,
    start: int,
    end: int,
    label: str,
    above: str | None = None,
    force: bool = False,
) -> Draft:
    """Lock a bracket. Of those over the same words, it is the lowest, or ``above`` a label."""
    _check_span(draft, start, end)
    check_label(settings, label)
    new = Mark(start, end, label)
    crossed = next((mark for mark in draft.marks if mark.lock and _cross(mark, new)), None)
    if crossed and not force:
        raise Clash(
            f"{label} over {draft.quote(start, end)} would cross the locked "
            f"{crossed.label or 'bracket'} over {draft.quote(crossed.a, crossed.b)}."
        )
    marks = list(draft.marks)
    if above is None:
        for index, mark in enumerate(marks):
            if mark[:3] == new[:3]:
                return relabel(draft, settings, index, label)
    if sum(mark[:2] == new[:2] for mark in marks) >= MAX_CHAIN:
        raise Refusal(f"The same words can have at most {MAX_CHAIN} brackets.")
    lower = (i for i, mark in enumerate(marks) if above and mark[:3] == (start, end, above))
    marks.insert(next(lower, len(marks)), new)
    return _with(draft, settings, [mark for mark in marks if not _cross(mark, new)])


def relabel(draft: Draft, settings: Settings, bracket: int, label: str) -> Draft:
    """Lock a bracket with this label, and rule out the one that it had."""
    old = _bracket(draft, bracket)
    check_label(settings, label)
    marks = [*draft.marks[:bracket], Mark(old.a, old.b, label), *draft.marks[bracket + 1 :]]
    wrong = [Span(old.a, old.b, settings.category(old.label))] if old.label else []
    return _with(draft, settings, marks, *wrong)


def remove(draft: Draft, settings: Settings, bracket: int) -> Draft:
    """Take a bracket away, and rule it out."""
    old = _bracket(draft, bracket)
    marks = [*draft.marks[:bracket], *draft.marks[bracket + 1 :]]
    others = any(mark[:2] == old[:2] for mark in marks)
    label = settings.category(old.label) if others and old.label else None
    return _with(draft, settings, marks, Span(old.a, old.b, label))


def rule_out(draft: Draft, settings: Settings, start: int, end: int, label: str) -> Draft:
    """Decide against a bracket, whether or not it is shown."""
    _check_span(draft, start, end)
    marks = [mark for mark in draft.marks if mark[:3] != (start, end, label)]
    absent = dict.fromkeys([*draft.absent, Span(start, end, label)])
    return attrs.evolve(draft, marks=marks, absent=absent)


def release(draft: Draft, settings: Settings, bracket: int) -> Draft:
    """Take back the decisions on a bracket, and on those ruled out inside it."""
    old = _bracket(draft, bracket)
    marks = [*draft.marks[:bracket], *draft.marks[bracket + 1 :]]
    absent = [span for span in draft.absent if not old.a <= span.start < span.end <= old.b]
    return attrs.evolve(draft, marks=marks, absent=absent, closed=False)


def lacking(draft: Draft, settings: Settings) -> str | None:
    """What keeps the brackets from being a whole tree."""
    for mark in draft.marks:
        if mark.label is None:
            return f"The bracket over {draft.quote(mark.a, mark.b)} has no label."
    return None if draft.marks or len(draft.words) == 1 else "This sentence has no brackets."


EDITS = {
    "add": add,
    "label": relabel,
    "remove": remove,
    "rule-out": rule_out,
    "release": release,
}

"""Edits of a dependency tree."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

import attrs

from semiparse.core.data import first_cycle
from semiparse.workbench.draft import Clash, Draft, Lock, Mark, Refusal
from semiparse.workbench.editing.checks import check_label, check_word
from semiparse.workbench.editing.words import retag
from semiparse.workbench.settings import Settings

ROOT = "root"
"""If the inventory has this label, the arc from the root has it, and no other does."""


def _obstacle(arcs: dict[int, Mark], new: Mark) -> Mark | None:
    """The arc that must go before another can join these."""
    if new.a == 0:
        return next((arc for arc in arcs.values() if arc.a == 0 and arc.b != new.b), None)
    cycle = first_cycle({new.b: new.a} | {b: arc.a for b, arc in arcs.items() if b != new.b})
    return arcs.get(cycle[-1], new) if cycle else None


def _fitted(mark: Mark, settings: Settings) -> Mark:
    if ROOT not in settings.labels.glosses or mark.lock == Lock.WHOLE:
        return mark
    if mark.a == 0:
        return mark._replace(label=ROOT, lock=Lock.WHOLE if mark.lock else Lock.NONE)
    return mark._replace(label=None) if mark.label == ROOT else mark


def _suits(label: str, head: int, settings: Settings) -> bool:
    return ROOT not in settings.labels.glosses or (label == ROOT) == (head == 0)


def with_relations(draft: Draft, offered: Iterable[Mark], settings: Settings) -> Iterator[Mark]:
    """Suggested arcs, with the labels that were imported without heads in place of the model's."""
    for mark in offered:
        relation = draft.words[mark.b - 1].relation
        suits = relation and _suits(relation, mark.a, settings)
        yield mark._replace(label=relation) if suits else mark


def merged(kept: Iterable[Mark], offered: Iterable[Mark], settings: Settings) -> list[Mark]:
    """Some arcs, with those suggestions that fit around them."""
    arcs = {mark.b: mark for mark in kept}
    for mark in offered:
        if (own := arcs.get(mark.b)) is None:
            if not _obstacle(arcs, mark):
                arcs[mark.b] = _fitted(mark, settings)
        elif own.a == mark.a and own.label is None:
            arcs[mark.b] = _fitted(mark._replace(lock=own.lock), settings)
    return [arcs[word] for word in sorted(arcs)]


def _placed(draft: Draft, settings: Settings, new: Mark, force: bool) -> Draft:
    locks = {mark.b: mark for mark in draft.marks if mark.lock}
    while obstacle := _obstacle(locks, new):
        if not force:
            raise Clash(_reason(draft, new, obstacle))
        del locks[obstacle.b]
    locks[new.b] = _fitted(new, settings)
    offered = [mark for mark in draft.marks if not mark.lock]
    return attrs.evolve(draft, marks=merged(locks.values(), offered, settings))


def _reason(draft: Draft, new: Mark, obstacle: Mark) -> str:
    word, other = draft.quote(new.b - 1), draft.quote(obstacle.b - 1)
    if new.a == 0:
        return f"A tree has one root, and {other} is locked as the root."
    through = "" if obstacle.b == new.a else f", through {other}"
    return f"That would make a cycle: {draft.quote(new.a - 1)} is locked below {word}{through}."


def _arc_of(draft: Draft, word: int) -> Mark | None:
    check_word(draft, word)
    return next((mark for mark in draft.marks if mark.b == word), None)


def attach(
    draft: Draft,
    settings: Settings,
    word: int,
    head: int,
    label: str | None = None,
    force: bool = False,
) -> Draft:
    """Lock a word's head, and with a label its whole arc. A label already locked is kept."""
    old = _arc_of(draft, word)
    if head:
        check_word(draft, head)
    if head == word:
        raise Refusal("A word cannot be its own head.")
    if relation := draft.words[word - 1].relation:
        draft = draft.with_word(word - 1, relation=None)
        label = label or (relation if _suits(relation, head, settings) else None)
    if label is not None:
        check_label(settings, label)
        if not _suits(label, head, settings):
            raise Refusal(f"The root of the sentence is labelled {ROOT}, and no other word is.")
        return _placed(draft, settings, Mark(head, word, label), force)
    if old and old.lock == Lock.WHOLE and (old.a == 0) == (head == 0):
        return _placed(draft, settings, old._replace(a=head), force)
    return _placed(draft, settings, Mark(head, word, old and old.label, Lock.SHAPE), force)


def relabel(draft: Draft, settings: Settings, word: int, label: str) -> Draft:
    """Lock a word's arc as it is shown, with this label."""
    if (arc := _arc_of(draft, word)) is None:
        raise Refusal(f"Give {draft.quote(word - 1)} a head before a label.")
    return attach(draft, settings, word, arc.a, label)


def confirm(
    draft: Draft,
    settings: Settings,
    word: int,
    head: int | None,
    label: str | None,
    tag: str | None,
) -> Draft:
    """Lock a word's arc and tag, as a person saw them."""
    if head is None and tag is None:
        raise Refusal(f"Nothing is suggested for {draft.quote(check_word(draft, word))}.")
    draft = retag(draft, settings, word, tag)
    return draft if head is None else attach(draft, settings, word, head, label)


def release(draft: Draft, settings: Settings, word: int) -> Draft:
    """Take back the decision on a word's arc."""
    arc = _arc_of(draft, word)
    return attrs.evolve(draft, marks=[mark for mark in draft.marks if mark is not arc])


def lacking(draft: Draft, settings: Settings) -> str | None:
    """What keeps the arcs from being a whole tree."""
    arcs = {mark.b: mark for mark in draft.marks}
    for word in range(1, len(draft.words) + 1):
        if word not in arcs or arcs[word].label is None:
            what = "label" if word in arcs else "head"
            return f"Word {word}, {draft.quote(word - 1)}, has no {what}."
    roots = [draft.quote(mark.b - 1) for mark in draft.marks if mark.a == 0]
    return f"A tree has one root, and this has {' and '.join(roots)}." if roots[1:] else None


EDITS = {"attach": attach, "label": relabel, "confirm": confirm, "release": release}

"""Where annotators agree, and where they differ."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

import attrs

from semiparse.core.data import Formalism, Span
from semiparse.core.formats.base import UNKNOWN
from semiparse.workbench.draft import Draft, Lock, Mark

Drafts = Mapping[str, Draft]

_COLUMNS = ("lemma", "xpos", "feats")


def parts_of(draft: Draft) -> Counter[tuple[int, int, str | None]]:
    """The labelled arcs or brackets."""
    return Counter(mark[:3] for mark in draft.marks)


def same(one: Draft, other: Draft) -> bool:
    """Whether two drafts have the same words, tags and parts."""
    words = [[word[:2] for word in draft.words] for draft in (one, other)]
    return words[0] == words[1] and parts_of(one) == parts_of(other)


def pooled(drafts: Drafts) -> Draft:
    """The first draft, with the lemmas, XPOS and features that only the others have filled in."""
    first, *others = drafts.values()
    for other in (other for other in others if other.forms == first.forms):
        words = [
            word._replace(**{k: getattr(more, k) for k in _COLUMNS if getattr(word, k) == UNKNOWN})
            for word, more in zip(first.words, other.words, strict=True)
        ]
        first = attrs.evolve(first, words=words)
    return first


def agreed(drafts: Drafts, formalism: Formalism) -> Draft:
    """What all have in common. If their words differ, that is the first one's words alone."""
    first, (_, *others) = pooled(drafts), drafts.values()
    alike = all(other.forms == first.forms for other in others)
    words = [
        word
        if alike and all(other.words[i].tag == word.tag for other in others)
        else word._replace(tag=None, sure=False)
        for i, word in enumerate(first.words)
    ]
    marks, parts = [], list(map(parts_of, others))
    for mark in first.marks if alike else ():
        if all(own[mark[:3]] for own in parts):
            marks.append(mark)
        elif formalism == "dependency" and all(mark[:2] in (p[:2] for p in own) for own in parts):
            marks.append(Mark(mark.a, mark.b, None, Lock.SHAPE))
    return attrs.evolve(first, words=words, marks=marks, absent=(), closed=False)


def _option(text: str, by: list[str], chosen: bool, action: str, **given: Any) -> dict[str, Any]:
    return {"text": text, "by": by, "chosen": chosen, "action": action, "given": given}


def _grouped(values: Mapping[str, Any]) -> dict[Any, list[str]]:
    groups: dict[Any, list[str]] = {}
    for annotator, value in values.items():
        groups.setdefault(value, []).append(annotator)
    return groups


def differences(drafts: Drafts, final: Draft, formalism: Formalism) -> list[dict[str, Any]]:
    """Each difference: its words, and for each view of it the edit that takes that view."""
    wordings = _grouped({name: draft.forms for name, draft in drafts.items()})
    if len(wordings) > 1:
        options = [
            _option(
                " | ".join(forms), by, bool(final.marks) and final.forms == forms, "take", of=by[0]
            )
            for forms, by in wordings.items()
        ]
        return [{"what": "words", "start": 0, "end": len(final.words), "options": options}]
    if final.forms not in wordings:  # the adjudicator has words of their own
        return []
    parts = _of_arcs if formalism == "dependency" else _of_brackets
    found = [*_of_tags(drafts, final), *parts(drafts, final)]
    return sorted(found, key=lambda difference: (difference["start"], -difference["end"]))


def _of_tags(drafts: Drafts, final: Draft) -> Iterator[dict[str, Any]]:
    for i, word in enumerate(final.words):
        if len(tags := _grouped({name: d.words[i].tag for name, d in drafts.items()})) > 1:
            options = [
                _option(tag, by, word.tag == tag, "tag", word=i + 1, tag=tag)
                for tag, by in tags.items()
            ]
            yield {"what": "tag", "start": i, "end": i + 1, "options": options}


def _of_arcs(drafts: Drafts, final: Draft) -> Iterator[dict[str, Any]]:
    chosen = parts_of(final)
    for i in range(len(final.words)):
        if len(arcs := _grouped({name: d.marks[i][:3] for name, d in drafts.items()})) > 1:
            options = [
                _option(
                    f"{label} of {head} {final.quote(head - 1)}" if head else label,
                    by,
                    (head, word, label) in chosen,
                    "attach",
                    word=word,
                    head=head,
                    label=label,
                )
                for (head, word, label), by in arcs.items()
            ]
            yield {"what": "arc", "start": i, "end": i + 1, "options": options}


def _of_brackets(drafts: Drafts, final: Draft) -> Iterator[dict[str, Any]]:
    parts, chosen = {name: parts_of(draft) for name, draft in drafts.items()}, parts_of(final)
    for part in dict.fromkeys(part for own in parts.values() for part in own):
        if len(views := _grouped({name: part in own for name, own in parts.items()})) > 1:
            start, end, label = part
            given = {"start": start, "end": end, "label": label}
            rival = any(
                (a < start < b < end or start < a < end < b)
                or (
                    (a, b) == (start, end)
                    and any((a, b, other) not in own for own in parts.values())
                )
                for a, b, other in chosen
            )
            out = part not in chosen and (rival or Span(*part) in final.absent)
            chain = [mark[:3] for mark in drafts[views[True][0]].marks if mark[:2] == part[:2]]
            lower = (own[2] for own in chain[chain.index(part) + 1 :] if own in chosen)
            above = None if part in chosen else next(lower, None)
            options = [
                _option(f"{label}", views[True], part in chosen, "add", **given, above=above),
                _option(f"no {label}", views[False], out, "rule-out", **given),
            ]
            yield {"what": "bracket", "start": start, "end": end, "options": options}

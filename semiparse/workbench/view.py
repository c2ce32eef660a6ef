"""A copy of a sentence, as the page gets it."""

from __future__ import annotations

from typing import Any

from semiparse.core.drawing.layout import right_to_left
from semiparse.workbench.differences import differences
from semiparse.workbench.draft import space_after
from semiparse.workbench.editing import lacking
from semiparse.workbench.history import neighbour
from semiparse.workbench.settings import Settings
from semiparse.workbench.store import FINAL, Connection, Copy
from semiparse.workbench.verdicts import accepted, in_dispute, split_of

View = dict[str, Any]

_CONTEXT = 200


def differences_in(db: Connection, copy: Copy, settings: Settings) -> list[dict[str, Any]]:
    """What there is to adjudicate in a copy."""
    if copy.seat != FINAL or not in_dispute(copies := db.copies(copy.sentence)):
        return []
    found = differences(accepted(copies), copy.draft, settings.formalism)
    return [d | {"settled": any(option["chosen"] for option in d["options"])} for d in found]


def view_of(db: Connection, copy: Copy, settings: Settings) -> View:
    """All that the page shows of a sentence."""
    draft = copy.draft
    (row,) = db.all("SELECT * FROM sentences WHERE id = ?", copy.sentence)
    before, after = (neighbour(db, row, step) for step in (-1, 1))
    notes = "SELECT author, note FROM annotations WHERE sentence = ? AND seat != ? AND note != ''"
    doubt = "SELECT reason FROM doubts WHERE sentence = ? AND doubt > 0.5 AND (revision = ? OR ?)"
    return {
        "id": copy.sentence,
        "revision": copy.revision,
        "name": row["name"],
        "split": split_of(db, copy.sentence, draft),
        "status": copy.status,
        "final": copy.seat == FINAL,
        "author": copy.author,
        "note": copy.note,
        "notes": list(map(dict, db.all(notes, copy.sentence, copy.seat))) if not copy.seat else [],
        "doubt": db.one(doubt, copy.sentence, copy.revision, not copy.seat and copy.untouched),
        "suggester": draft.suggester,
        "direction": "rtl" if right_to_left(draft.forms) else "ltr",
        "before": before and before["text"][-_CONTEXT:],
        "after": after and after["text"][:_CONTEXT],
        "comments": draft.comments,
        "words": [word._asdict() | {"space": space_after(word.misc)} for word in draft.words],
        "tokens": [{"start": t.start, "end": t.end, "form": t.form} for t in draft.tokens],
        "marks": [mark._asdict() for mark in draft.marks],
        "lacking": lacking(draft, settings),
        "differences": differences_in(db, copy, settings),
        "undo": bool(copy.undo),
        "redo": bool(copy.redo),
    }

"""Who gets which sentence. An open copy is a lease, which lapses only if it holds no work."""

from __future__ import annotations

import time
from collections.abc import Mapping

from semiparse.workbench.draft import Draft, Refusal
from semiparse.workbench.settings import HELD_OUT, Settings
from semiparse.workbench.store import FINAL, FREE, Connection, Copy
from semiparse.workbench.verdicts import verdict_on

LEASE = 30 * 60
HELD_OUT_EVERY = 5


def _lapse(db: Connection, annotator: str) -> None:
    db.execute(
        "DELETE FROM annotations WHERE status = 'open' AND author != ? AND time < ? "
        "AND undo = '[]' AND redo = '[]' AND (SELECT NOT retired FROM sentences "
        "WHERE id = sentence)",
        (annotator, time.time() - LEASE),
    )


def _lease(db: Connection, sentence: int, annotator: str, *, served: bool) -> tuple[Copy, int]:
    draft = Draft.load(db.one("SELECT draft FROM sentences WHERE id = ?", sentence))
    teacher = db.one("SELECT teacher FROM queue WHERE sentence = ?", sentence) or 0
    db.execute("DELETE FROM queue WHERE sentence = ?", (sentence,))
    return db.save(
        Copy(sentence, annotator, annotator, draft, served=served), annotator, "take"
    ), teacher


def _free(db: Connection, split: str) -> int | None:
    query = f"SELECT id FROM sentences WHERE split = ? AND {FREE} ORDER BY lot LIMIT 1"
    found: int | None = db.one(query, split)
    return found


def next_for(db: Connection, settings: Settings, annotator: str) -> tuple[Copy, int] | None:
    """The copy that an annotator should work on now, and the parser that is to propose its tree.

    That is the one in hand, or else one of the overlap, a dev or test sentence in its turn, or
    the first of the queue.
    """
    _lapse(db, annotator)
    in_hand = db.all(
        "SELECT a.* FROM annotations a CROSS JOIN sentences s ON s.id = a.sentence "
        "WHERE status = 'open' AND author = ? AND NOT retired AND (served OR undo != '[]') "
        "ORDER BY served DESC, position LIMIT 1",
        annotator,
    )
    if in_hand:
        return Copy.of(in_hand[0]), 0
    turns, turn = divmod(
        db.one("SELECT count(*) FROM annotations WHERE seat = ? AND served", annotator),
        HELD_OUT_EVERY,
    )
    held_out = _free(db, HELD_OUT[turns % 2]) or _free(db, HELD_OUT[1 - turns % 2])
    sentence = (
        db.one(
            "SELECT id FROM sentences INDEXED BY taken_once WHERE takers = 1 AND dice < ? "
            "AND NOT retired "
            "AND NOT EXISTS (SELECT 1 FROM annotations WHERE sentence = id AND seat IN (?, ?))",
            settings.overlap,
            annotator,
            FINAL,
        )
        or (turn == HELD_OUT_EVERY - 1 and held_out)
        or db.one(
            f"SELECT id FROM queue CROSS JOIN sentences ON id = sentence WHERE {FREE} ORDER BY rank"
        )
        or _free(db, "train")
        or held_out
        or db.one(  # one that they only looked at
            "SELECT id FROM annotations CROSS JOIN sentences ON id = sentence "
            "WHERE status = 'open' AND seat = ? AND NOT retired",
            annotator,
        )
    )
    if not sentence:
        return None
    own = db.copies(sentence).get(annotator)
    return (own, 0) if own else _lease(db, sentence, annotator, served=True)


def overtaking(copies: Mapping[str, Copy]) -> Copy | None:
    """An annotator's copy that has changed since a review was opened and left untouched."""
    final, last = copies[FINAL], max(copies.values(), key=lambda copy: copy.revision)
    return last if final.untouched and last is not final else None


def copy_for(
    db: Connection, settings: Settings, annotator: str, sentence: int, *, review: bool = False
) -> tuple[Copy, int]:
    """The copy of a sentence that an annotator gets on looking it up.

    If others have finished with it, or with ``review``, that is its final copy.
    """
    _lapse(db, annotator)
    dice = db.one("SELECT dice FROM sentences WHERE id = ? AND NOT retired", sentence)
    if dice is None:
        raise Refusal("That sentence has been split or joined; find its words under Sentences.")
    copies = db.copies(sentence)
    own, final = copies.get(annotator), copies.get(FINAL)
    if own and own.status == "open":
        return own, 0
    if final and not final.untouched:
        return final, 0
    if own and (not review or len(copies) == 1):
        return own, 0
    if len(copies) < 1 + (dice < settings.overlap and not review):
        return _lease(db, sentence, annotator, served=False)
    if busy := [copy.author for copy in copies.values() if copy.seat and copy.status == "open"]:
        raise Refusal(f"{busy[0]} is working on that sentence.")
    if final and not overtaking(copies):
        return final, 0
    verdict = verdict_on(copies, settings.formalism)
    assert verdict
    return db.save(Copy(sentence, FINAL, annotator, verdict.draft), annotator, "review"), 0

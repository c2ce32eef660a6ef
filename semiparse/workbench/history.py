"""Undo and redo, and the edits that replace whole sentences.

An item on a copy's stacks is the number of an earlier state, or a swap of sentences.
"""

from __future__ import annotations

import hashlib
import random
from collections.abc import Iterable, Sequence
from typing import Any

import attrs

from semiparse.workbench.draft import IMPORTED, Draft, Refusal
from semiparse.workbench.editing import sentences
from semiparse.workbench.settings import SPLITS, Settings
from semiparse.workbench.store import FINAL, Connection, Copy
from semiparse.workbench.verdicts import verdict_on

MAX_UNDO = 500
_NARROWEST = 2**-20


def stepped(copy: Copy, **changes: Any) -> Copy:
    """The copy after an edit that can be undone."""
    return attrs.evolve(copy, undo=[*copy.undo[1 - MAX_UNDO :], copy.revision], redo=[], **changes)


def travel(db: Connection, copy: Copy, annotator: str, action: str) -> Copy:
    """Undo or redo one step. The history grows either way."""
    opposite = "redo" if action == "undo" else "undo"
    if not getattr(copy, action):
        raise Refusal(f"There is nothing to {action}.")
    *rest, item = getattr(copy, action)
    changes: dict[str, Any]
    if isinstance(item, int):
        (state,) = db.all("SELECT * FROM edits WHERE id = ?", item)
        changes = {name: state[name] for name in ("author", "status", "note")}
        changes |= {action: rest, opposite: [*getattr(copy, opposite), copy.revision]}
        return db.save(
            attrs.evolve(copy, draft=Draft.load(state["draft"]), **changes), annotator, action
        )
    if _fingerprint(db, item["out"]) != item["fingerprint"]:
        raise Refusal("There has been work on these sentences since; split or join them instead.")
    _swap(db, item["out"], item["in"])
    changes = {opposite: [_way_back(db, copy, item["out"], item["in"])]}
    shown = db.copies(item["shown"])[copy.seat]
    return db.save(attrs.evolve(shown, **changes), annotator, action)


def _swap(db: Connection, out: Sequence[int], into: Sequence[int]) -> None:
    flags = [(1, id) for id in out] + [(0, id) for id in into]
    db.executemany("UPDATE sentences SET retired = ? WHERE id = ?", flags)


def _fingerprint(db: Connection, ids: Sequence[int]) -> str:
    states = sorted(
        (
            id,
            copy.seat,
            copy.status,
            copy.note,
            attrs.evolve(copy.draft.decided(), suggester=None).dump(),
        )
        for id in ids
        for copy in db.copies(id).values()
        if copy.status != "open" or copy.undo
    )
    return hashlib.sha256(repr(states).encode()).hexdigest()[:16]


def _way_back(db: Connection, left: Copy, old: Sequence[int], new: Sequence[int]) -> dict[str, Any]:
    return {"out": new, "in": old, "shown": left.sentence, "fingerprint": _fingerprint(db, new)}


def _replace(
    db: Connection,
    copy: Copy,
    annotator: str,
    action: str,
    old: list[int],
    new: list[tuple[Draft, dict[str, Any]]],
    note: str,
) -> Copy:
    """Put new sentences in the place of old ones, all in the hands of this annotator."""
    made = []
    for draft, cells in new:
        bare = attrs.evolve(
            draft.decided(),
            marks=(),
            absent=(),
            closed=False,
            suggester=None,
            makers=(),
            words=[word._replace(tag=None, sure=False) for word in draft.words],
        )
        id = db.add_sentence(bare, random.Random(), document=_row(db, old[0])["document"], **cells)
        draft = draft if draft.suggester == IMPORTED else draft.decided()
        own = Copy(id, copy.seat, annotator, draft, note=note, served=True, undo=[copy.revision])
        made.append(db.save(own, annotator, action))
    ids = [own.sentence for own in made]
    _swap(db, old, ids)
    back = _way_back(db, copy, old, ids)
    made = [db.save(attrs.evolve(own, undo=[back]), annotator, action) for own in made]
    return made[0]


def _row(db: Connection, sentence: int) -> Any:
    return db.all("SELECT * FROM sentences WHERE id = ?", sentence)[0]


def _beside(db: Connection, row: Any, step: int) -> Any:
    side, order = (">", "ASC") if step > 0 else ("<", "DESC")
    query = f"SELECT * FROM sentences WHERE NOT retired AND position {side} ?"
    return next(iter(db.all(f"{query} ORDER BY position {order} LIMIT 1", row["position"])), None)


def neighbour(db: Connection, row: Any, step: int) -> Any:
    """The sentence before or after another in its document, if there is one."""
    other = _beside(db, row, step)
    return other if other and other["document"] == row["document"] else None


def _check_alone(db: Connection, copy: Copy) -> None:
    others = [
        c.author for c in db.copies(copy.sentence).values() if c.seat not in (FINAL, copy.seat)
    ]
    if others and copy.seat != FINAL:
        raise Refusal(
            f"{others[0]} has this sentence too; flag it, to be split or joined in review."
        )


def _credited(draft: Draft, copies: Iterable[Copy]) -> Draft:
    names = (copy.author for copy in copies if not copy.untouched and copy.author != IMPORTED)
    return attrs.evolve(draft, makers=dict.fromkeys([*draft.makers, *names]))


def _with_makers(db: Connection, copy: Copy) -> Draft:
    """A copy's draft, naming the annotators whose work it reviews."""
    others = (own for own in db.copies(copy.sentence).values() if own.seat != copy.seat)
    return _credited(copy.draft, others if copy.seat == FINAL else ())


def _position_after(db: Connection, row: Any) -> float:
    """A position between a sentence's and the next one's. Halving soon uses up a float's digits."""
    following = _beside(db, row, 1)
    gap = following["position"] - row["position"] if following else 1
    if gap < _NARROWEST:
        shift = "UPDATE sentences SET position = position + 1 WHERE position > ?"
        db.execute(shift, (row["position"],))
        gap += 1
    return float(row["position"] + gap / 2)


def split(db: Connection, settings: Settings, copy: Copy, annotator: str, at: int) -> Copy:
    """Cut a sentence after so many words. Returns the first part; the second is served next."""
    _check_alone(db, copy)
    row = _row(db, copy.sentence)
    middle = _position_after(db, row)
    halves = sentences.cut(_with_makers(db, copy), settings.formalism, at)
    new = [
        (half, {"name": row["name"] + letter, "position": position, "split": row["split"]})
        for half, letter, position in zip(halves, "ab", (row["position"], middle), strict=True)
    ]
    return _replace(db, copy, annotator, "split-sentence", [row["id"]], new, copy.note)


def join(db: Connection, settings: Settings, copy: Copy, annotator: str, step: int) -> Copy:
    """Join a sentence to the one before or after. If either is held out, so is the new one."""
    _check_alone(db, copy)
    row = _row(db, copy.sentence)
    if (other := neighbour(db, row, step)) is None:
        raise Refusal(f"There is no sentence {'after' if step > 0 else 'before'} this one.")
    copies = db.copies(other["id"])
    if busy := [c.author for c in copies.values() if c.status == "open" and c.author != annotator]:
        raise Refusal(f"{busy[0]} is working on the other sentence.")
    verdict = verdict_on(copies, settings.formalism)
    if verdict and verdict.status == "disputed":
        raise Refusal("The other sentence must be adjudicated first.")
    beside = _credited(verdict.draft, verdict.copies) if verdict else Draft.load(other["draft"])
    pair = [(row, _with_makers(db, copy)), (other, beside)]
    (first, before), (_, after) = pair if step > 0 else reversed(pair)
    whole = sentences.joined(before, after, settings.formalism)
    split = max(row["split"], other["split"], key=SPLITS.index)
    cells = {"name": first["name"], "position": first["position"], "split": split}
    notes = dict.fromkeys(filter(None, (c.note for c in (copy, *copies.values()))))
    new = [(whole if split == "train" else whole.decided(), cells)]
    return _replace(
        db, copy, annotator, "join-sentences", [row["id"], other["id"]], new, " ".join(notes)
    )

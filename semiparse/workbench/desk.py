"""An annotator's requests: get a sentence, edit it, decide on it. Each returns what to show.

A parse is never made while the database is locked, so a save checks its revision again after it.
"""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Mapping
from typing import Any

import attrs

from semiparse.core.errors import SemiparseError, log
from semiparse.workbench import editing, history, seating
from semiparse.workbench.draft import IMPORTED, Draft, Refusal
from semiparse.workbench.store import FINAL, Connection, Copy, Store
from semiparse.workbench.suggestions import Proposers
from semiparse.workbench.verdicts import accepted, in_dispute, split_of
from semiparse.workbench.view import View, differences_in, view_of

MAX_PAUSE = 120
"""The seconds before an edit that count as work."""

_DECISIONS = ("accept", "unfinished", "skip", "flag")


class Stale(SemiparseError):
    """An edit to a state that is no longer the latest. Nothing has changed."""


def _given(given: Mapping[str, Any], name: str, kind: type) -> Any:
    if type(given.get(name)) is not kind:
        raise Refusal(f"The edit is malformed: {name} is missing or has the wrong type.")
    return given[name]


class Desk:
    """Serves any number of annotators, from any number of threads."""

    def __init__(self, store: Store) -> None:
        self.store, self.proposers = store, Proposers(store)

    def next(self, annotator: str) -> View | None:
        """The sentence to work on, or None if none is left."""
        with self.store.writing() as db:
            found = seating.next_for(db, self.store.settings, annotator)
        return self._opened(*found, annotator) if found else None

    def open(self, annotator: str, sentence: int, *, review: bool = False) -> View:
        """A sentence that is asked for by its id."""
        with self.store.writing() as db:
            found = seating.copy_for(db, self.store.settings, annotator, sentence, review=review)
        return self._opened(*found, annotator)

    def _opened(self, copy: Copy, teacher: int, annotator: str) -> View:
        warning = None
        if copy.status != "accepted" and not self._is_proposed(copy):
            draft, warning = self._suggested(copy, copy.draft, teacher)
            if draft != copy.draft:
                with contextlib.suppress(Stale), self._saving(copy) as db:
                    copy = db.save(attrs.evolve(copy, draft=draft), annotator, "suggest")
        return self._view(copy, warning)

    def _is_proposed(self, copy: Copy) -> bool:
        """Whether a copy has a whole proposal, and may keep it."""
        draft = copy.draft
        if draft == draft.decided() or editing.lacking(draft, self.store.settings):
            return False
        with self.store.reading() as db:
            return split_of(db, copy.sentence, draft) == "train"

    def edit(
        self,
        annotator: str,
        sentence: int,
        revision: int,
        action: str,
        given: Mapping[str, Any] | None = None,
        seconds: float = 0.0,
    ) -> View:
        """Make one edit to the state with this revision. On return it is on the disk."""
        given, settings, warning = given or {}, self.store.settings, None
        with self.store.reading() as db:
            copy = self._current(db, sentence, revision, (annotator, FINAL))
        copy = attrs.evolve(copy, seconds=copy.seconds + min(max(seconds, 0), MAX_PAUSE))
        if action in ("undo", "redo", "split-sentence", "join-sentences"):
            with self._saving(copy) as db:
                if action == "split-sentence":
                    new = history.split(db, settings, copy, annotator, _given(given, "at", int))
                elif action == "join-sentences":
                    new = history.join(db, settings, copy, annotator, _given(given, "step", int))
                else:
                    new = history.travel(db, copy, annotator, action)
                db.wake_trainer()
            return (
                self._view(new) if action in ("undo", "redo") else self._opened(new, 0, annotator)
            )
        if action in _DECISIONS:
            new = self._decided(copy, action, given, annotator)
        else:
            draft, warning = self._suggested(copy, self._edited(copy, action, given))
            whole = draft == draft.confirmed() and not editing.lacking(draft, settings)
            whole = whole and (draft.closed or settings.formalism == "dependency")
            status = "unfinished" if copy.status == "accepted" and not whole else copy.status
            new = history.stepped(copy, draft=draft, status=status, author=annotator)
        with self._saving(copy) as db:
            new = db.save(new, annotator, action)
            if {copy.status, new.status} != {"open"}:
                db.wake_trainer()
        return self._view(new, warning)

    def _edited(self, copy: Copy, action: str, given: Mapping[str, Any]) -> Draft:
        if action == "reparse":
            imported = copy.draft.suggester == IMPORTED and self.proposers.models
            return attrs.evolve(copy.draft, suggester=None) if imported else copy.draft
        if action == "take":
            with self.store.reading() as db:
                trees = accepted(db.copies(copy.sentence))
            if copy.seat != FINAL or _given(given, "of", str) not in trees:
                raise Refusal("There is no such tree to take.")
            return trees[given["of"]]
        return editing.apply(copy.draft, self.store.settings, action, given)

    def _decided(self, copy: Copy, action: str, given: Mapping[str, Any], annotator: str) -> Copy:
        settings = self.store.settings
        if action == "accept":
            with self.store.reading() as db:
                differences = differences_in(db, copy, settings)
            cause = editing.lacking(copy.draft, settings)
            if not cause and any(d["what"] == "bracket" and not d["settled"] for d in differences):
                cause = "Some differences are not yet settled."
            if cause:
                raise Refusal(cause)
            draft = attrs.evolve(
                copy.draft.confirmed(), closed=settings.formalism == "constituency"
            )
            return history.stepped(copy, draft=draft, status="accepted", author=annotator)
        if action == "unfinished" and copy.status != "accepted":
            return history.stepped(copy, status="unfinished", author=annotator)
        note = editing.clean(_given(given, "note", str)) if action == "flag" else copy.note
        leaves = copy.status == "open" and (action == "skip" or note)
        return history.stepped(copy, note=note, status="skipped" if leaves else copy.status)

    def _suggested(self, copy: Copy, draft: Draft, teacher: int = 0) -> tuple[Draft, str | None]:
        """The draft parsed again where that is allowed, and a warning if the parser failed."""
        with self.store.reading() as db:
            if split_of(db, copy.sentence, draft) != "train":
                return draft.decided(), None
            if copy.seat == FINAL and in_dispute(db.copies(copy.sentence)):
                return draft, None
        try:
            return self.proposers.suggest(draft, self.store.settings, teacher), None
        except Exception as error:  # no plugin's fault may cost a person's edit
            log.warning("the parser failed: %r", error)
            return draft, f"The parser failed on this sentence: {error}"

    def _current(
        self, db: Connection, sentence: int, revision: int, seats: tuple[str, ...]
    ) -> Copy:
        if db.one("SELECT retired FROM sentences WHERE id = ?", sentence) != 0:
            raise Stale("This sentence has been split or joined elsewhere.")
        copies = db.copies(sentence)
        own, final = [copies[seat] for seat in seats if seat in copies], copies.get(FINAL)
        for copy in own:
            if copy.revision == revision:
                if copy.seat and final and not final.untouched and copy.status != "open":
                    raise Stale(f"This sentence has since been reviewed, by {final.author}.")
                if copy is final and (newer := seating.overtaking(copies)):
                    raise Stale(f"This sentence has since been changed, by {newer.author}.")
                return copy
        if not own:
            raise Stale("This sentence was left idle, and has gone back to the pool.")
        last = max(copy.revision for copy in own)
        who = db.one("SELECT annotator FROM edits WHERE id = ?", last)
        raise Stale(f"This sentence has been changed in another tab, by {who}.")

    @contextlib.contextmanager
    def _saving(self, copy: Copy) -> Iterator[Connection]:
        with self.store.writing() as db:
            self._current(db, copy.sentence, copy.revision, (copy.seat,))
            yield db

    def _view(self, copy: Copy, warning: str | None = None) -> View:
        with self.store.reading() as db:
            return view_of(db, copy, self.store.settings) | {"warning": warning}

"""Lists of sentences, a page at a time."""

from __future__ import annotations

from typing import Any

from semiparse.workbench.draft import Refusal
from semiparse.workbench.store import Connection, Store
from semiparse.workbench.verdicts import verdict_on

PAGE = 50

_COPIES = (
    "SELECT id FROM annotations CROSS JOIN sentences ON id = sentence WHERE {} AND {{}} "
    "GROUP BY id ORDER BY max(time) DESC"
)
_QUERIES = {
    "mine": _COPIES.format("author = :annotator AND (status != 'open' OR undo != '[]')"),
    "accepted": _COPIES.format("status = 'accepted'"),
    "unfinished": _COPIES.format("status = 'unfinished'"),
    "skipped": _COPIES.format("status = 'skipped'"),
    "flagged": _COPIES.format("note != ''"),
    "disputed": (
        "SELECT id FROM sentences WHERE id IN (SELECT value FROM json_each(:disputed)) AND {} "
        "ORDER BY position"
    ),
    "all": "SELECT id FROM sentences WHERE {} ORDER BY position",
}
_FOUND = "NOT retired AND (:search = '' OR instr(folded(text), :folded) OR name = :search)"


def disputed(db: Connection, store: Store) -> list[int]:
    """The sentences that wait for adjudication."""
    query = (
        "SELECT sentence FROM annotations WHERE status = 'accepted' "
        "GROUP BY sentence HAVING count(*) > 1 AND min(seat) != ''"
    )
    formalism = store.settings.formalism
    verdicts = ((id, verdict_on(db.copies(id), formalism)) for (id,) in db.all(query))
    return [id for id, verdict in verdicts if verdict and verdict.status == "disputed"]


def listing(store: Store, annotator: str, which: str, search: str, offset: int) -> dict[str, Any]:
    """One page of a list, and whether it has more."""
    if which not in _QUERIES:
        raise Refusal(f"The lists are: {', '.join(_QUERIES)}.")
    with store.reading() as db:
        values = {"annotator": annotator, "search": search, "offset": offset}
        values["folded"] = search.casefold()
        values["disputed"] = str(disputed(db, store) if which == "disputed" else [])
        query = f"{_QUERIES[which].format(_FOUND)} LIMIT {PAGE + 1} OFFSET :offset"
        ids = [id for (id,) in db.execute(query, values).fetchall()]
        return {"rows": [_row(db, store, id) for id in ids[:PAGE]], "more": len(ids) > PAGE}


def _row(db: Connection, store: Store, id: int) -> dict[str, Any]:
    (row,) = db.all("SELECT id, name, split, text FROM sentences WHERE id = ?", id)
    copies = db.copies(id)
    verdict = verdict_on(copies, store.settings.formalism)
    status = verdict.status if verdict else "unannotated"
    if status == "begun" and any(copy.status == "skipped" for copy in copies.values()):
        status = "skipped"
    return dict(row) | {
        "status": status,
        "by": list(dict.fromkeys(copy.author for copy in copies.values() if not copy.untouched)),
        "notes": [copy.note for copy in copies.values() if copy.note],
    }

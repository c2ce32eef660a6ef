"""What the treebank holds for each sentence, given all its copies."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from semiparse.core.data import Formalism
from semiparse.workbench.differences import agreed, pooled, same
from semiparse.workbench.draft import Draft
from semiparse.workbench.store import FINAL, Connection, Copy, key_of


class Verdict(NamedTuple):
    """A sentence's annotation, with nothing in it that is only suggested."""

    status: str
    """``accepted``, ``disputed``, ``unfinished``, ``begun`` or ``unannotated``."""
    draft: Draft
    copies: list[Copy]
    """Those that it rests on. A final copy comes last."""


class Entry(NamedTuple):
    """A sentence of the workbench."""

    id: int
    name: str
    split: str
    repeated: bool
    verdict: Verdict
    copies: dict[str, Copy]


def accepted(copies: Mapping[str, Copy]) -> dict[str, Draft]:
    """The trees that annotators have accepted, each on their own."""
    return {seat: c.draft for seat, c in copies.items() if seat and c.status == "accepted"}


def in_dispute(copies: Mapping[str, Copy]) -> bool:
    """Whether annotators accepted different trees, settled since or not."""
    return not all(itertools.starmap(same, itertools.pairwise(accepted(copies).values())))


def verdict_on(copies: Mapping[str, Copy], formalism: Formalism) -> Verdict | None:
    """A final copy that is accepted stands; else what the annotators agree on; else the latest."""
    trees, final = accepted(copies), copies.get(FINAL)
    behind = [copies[seat] for seat in trees]
    if final and final.status == "accepted":
        return Verdict("accepted", final.draft, [*behind, final])
    if in_dispute(copies):
        return Verdict("disputed", agreed(trees, formalism), behind)
    if trees:
        return Verdict("accepted", pooled(trees), behind)
    if worked := [copy for copy in copies.values() if not copy.untouched]:
        last = max(worked, key=lambda copy: (copy.status == "unfinished", copy.revision))
        status = "unfinished" if last.status == "unfinished" else "begun"
        return Verdict(status, last.draft.decided(), [last])
    return None


def split_of(db: Connection, sentence: int, draft: Draft) -> str:
    """A sentence's split, which is that of any dev or test sentence that it has come to equal."""
    query = (
        "SELECT split FROM sentences WHERE key IN (?, (SELECT key FROM sentences WHERE id = ?)) "
        "ORDER BY split = 'train', id != ?"
    )
    return str(db.one(query, key_of(draft), sentence, sentence))


def entries(db: Connection, formalism: Formalism, *, everything: bool = False) -> Iterator[Entry]:
    """The sentences in order: those that have annotation, or all.

    One that has come to equal a dev or test sentence, by any edit, belongs to that split.
    """
    copies: dict[int, dict[str, Copy]] = {}
    for row in db.all("SELECT * FROM annotations ORDER BY rowid"):
        copies.setdefault(row["sentence"], {})[row["seat"]] = Copy.of(row)
    held: dict[bytes, str] = {}
    for id, key, split in db.all(
        "SELECT id, key, split FROM sentences WHERE split IN ('dev', 'test')"
    ):
        held |= dict.fromkeys([key, *(key_of(c.draft) for c in copies.get(id, {}).values())], split)
    some = "SELECT sentence FROM annotations UNION SELECT id FROM sentences WHERE given"
    which = "1" if everything else f"id IN ({some})"
    for row in db.execute(
        f"SELECT * FROM sentences WHERE {which} AND retired = 0 ORDER BY position"
    ):
        own = copies.get(row["id"], {})
        verdict = verdict_on(own, formalism)
        if verdict is None:
            status = "unfinished" if row["given"] else "unannotated"
            verdict = Verdict(status, Draft.load(row["draft"]).decided(), [])
        split, repeated = row["split"], bool(row["repeated"])
        if split == "train" and (twin := held.get(row["key"]) or held.get(key_of(verdict.draft))):
            split, repeated = twin, True
        yield Entry(row["id"], row["name"], split, repeated, verdict, own)

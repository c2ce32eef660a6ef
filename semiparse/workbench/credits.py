"""Who labelled what."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path

from semiparse.core.spreadsheets import write_csv
from semiparse.workbench.draft import IMPORTED
from semiparse.workbench.store import FINAL
from semiparse.workbench.verdicts import Entry

_ROLES = ("annotated_by", "reviewed_by", "suggested_by")


def makers_of(entry: Entry) -> dict[str, str]:
    """Who annotated a sentence here, who then reviewed it, and whose suggestions they saw."""
    used = [copy for copy in entry.verdict.copies if copy.author != IMPORTED]
    finals = [copy.author for copy in used if copy.seat == FINAL]
    own = [copy.seat for copy in used if copy.seat]
    if finals and not own:
        own = [copy.seat for copy in entry.copies.values() if copy.seat and not copy.untouched]
    own = [*entry.verdict.draft.makers, *own]
    shown = (copy.draft.suggester for copy in used)
    makers = zip(_ROLES, [own, finals, list(filter(None, shown))], strict=True)
    return {key: ", ".join(dict.fromkeys(names)) for key, names in makers}


def _row(entry: Entry) -> list[object]:
    makers, copies = makers_of(entry), entry.copies.values()
    makers["annotated_by"] = makers["annotated_by"] or IMPORTED
    seconds = round(sum(copy.seconds for copy in copies))
    notes = " | ".join(copy.note for copy in copies if copy.note)
    status, draft, _ = entry.verdict
    return [entry.name, entry.split, status, *makers.values(), seconds, notes, draft.text]


def write_record(listed: Iterable[Entry], path: Path) -> None:
    """A row for each sentence that has annotation."""
    rows = (_row(entry) for entry in listed if entry.verdict.status != "unannotated")
    write_csv(path, ["id", "split", "status", *_ROLES, "seconds", "notes", "text"], rows)

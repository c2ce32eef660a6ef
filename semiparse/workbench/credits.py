"""Who labelled what."""

from __future__ import annotations

import csv
from collections.abc import Sequence
from pathlib import Path

from semiparse.core.files import write_text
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


def _cell(value: object) -> str:
    """A value that no spreadsheet takes for a formula."""
    text = str(value)
    return f"'{text}" if text[:1] in ("=", "+", "-", "@") else text


def write_record(listed: Sequence[Entry], path: Path) -> None:
    """A row for each sentence that has annotation."""
    with write_text(path) as stream:
        writer = csv.writer(stream, lineterminator="\n")
        writer.writerow(["id", "split", "status", *_ROLES, "seconds", "notes", "text"])
        for entry in listed:
            if entry.verdict.status != "unannotated":
                makers, copies = makers_of(entry), entry.copies.values()
                makers["annotated_by"] = makers["annotated_by"] or IMPORTED
                row = [entry.name, entry.split, entry.verdict.status, *makers.values()]
                row += [str(round(sum(copy.seconds for copy in copies)))]
                row += [
                    " | ".join(copy.note for copy in copies if copy.note),
                    entry.verdict.draft.text,
                ]
                writer.writerow(map(_cell, row))

"""CSV files that are safe to open in a spreadsheet."""

from __future__ import annotations

import csv
from collections.abc import Iterable

from semiparse.core.files import StrPath, write_text


def write_csv(path: StrPath, headings: Iterable[str], rows: Iterable[Iterable[object]]) -> None:
    """Write a table. Text is kept to one line, and numbers to four decimals."""
    with write_text(path) as stream:
        writer = csv.writer(stream, lineterminator="\n")
        writer.writerow(headings)
        writer.writerows(map(_cell, row) for row in rows)


def _cell(value: object) -> object:
    if isinstance(value, str):
        text = " ".join(value.split())
        # A spreadsheet would run a cell that starts with one of these as a formula.
        return f"'{text}" if text.startswith(tuple("=+-@＝＋－＠")) else text
    return round(value, 4) if isinstance(value, float) else value

"""A learning curve: what each round of a loop cost, and how good it left a parser."""

from __future__ import annotations

import csv
from collections.abc import Iterable, Sequence

import attrs

from semiparse.core.files import StrPath, write_text


@attrs.frozen
class Round:
    """One parser after one round. Costs are cumulative and leave out the seed set."""

    round: int
    model: str
    sentences: int
    words: int
    parts: int
    """The brackets or arcs that the oracle was asked about."""
    reviewed: int
    corrected: int
    score: float | None
    """F1 or LAS on the test trees, if there are any."""
    seconds: float
    dev_score: float | None = None


def columns(rounds: Sequence[Round]) -> list[str]:
    """The fields that a table of these rounds shows."""
    has_dev = any(row.dev_score is not None for row in rounds)
    return [name for name in attrs.fields_dict(Round) if has_dev or name != "dev_score"]


def write_curve(path: StrPath, rounds: Iterable[Round]) -> None:
    """Write a CSV file with a row for each round."""
    rows = list(rounds)
    names = columns(rows)
    with write_text(path) as stream:
        writer = csv.writer(stream, lineterminator="\n")
        writer.writerow(names)
        writer.writerows([_cell(getattr(row, name)) for name in names] for row in rows)


def _cell(value: object) -> object:
    if isinstance(value, str):
        text = " ".join(value.split())
        # A spreadsheet would run a cell that starts with one of these as a formula.
        return f"'{text}" if text.startswith(tuple("=+-@＝＋－＠")) else text
    return round(value, 4) if isinstance(value, float) else value

"""A learning curve: what each round of a loop cost, and how good it left a parser."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

import attrs

from semiparse.core.files import StrPath
from semiparse.core.spreadsheets import write_csv

SPENT = ("parts", "reviewed", "corrected", "missing", "spurious", "read")
"""The costs that are the whole run's: the oracle's work for all its parsers, each counted once."""
LEARNED = ("sentences", "words", "machine")
"""The counts that are each parser's own."""
_MAIN = 9
"""How many fields of a `Round` every table has."""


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
    missing: int = 0
    spurious: int = 0
    read: int = 0
    """The words of the sentences that were reviewed."""
    machine: int = 0
    """The sentences that it learned from a teacher alone."""
    held_out_score: float | None = None
    estimate: float | None = None
    """The accuracy that it expects of itself, on some sentences of the pool."""
    kept: int = 0
    """The round whose model is kept so far."""


def columns(rounds: Sequence[Round], details: bool = False) -> list[str]:
    """The fields that a table of these rounds shows. Details are shown if any round has them."""
    names = list(attrs.fields_dict(Round))
    has_dev = any(row.dev_score is not None for row in rounds)
    more = [n for n in names[_MAIN + 1 :] if details and any(getattr(row, n) for row in rounds)]
    return names[: _MAIN + has_dev] + more


def write_curve(path: StrPath, rounds: Iterable[Round], details: bool = False) -> None:
    """Write a CSV file with a row for each round. With ``details``, it has every field."""
    rows = list(rounds)
    names = list(attrs.fields_dict(Round)) if details else columns(rows)
    write_csv(path, names, ([getattr(row, name) for name in names] for row in rows))

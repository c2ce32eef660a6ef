"""The totals that EVALB keeps, and its report, column for column."""

from __future__ import annotations

import enum
import itertools
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple, Self

import attrs

from semiparse.core.evaluation.matching import Match, Scored
from semiparse.core.evaluation.parameters import Parameters, category
from semiparse.core.evaluation.scores import Scores, percent

_RULE = "=" * 76
_HEAD = (
    "  Sent.                        Matched  Bracket   Cross        Correct Tag",
    " ID  Len.  Stat. Recal  Prec.  Bracket gold test Bracket Words  Tags Accracy",
    _RULE,
)
_DELETED, _NOT_COMPARED = 5, 9


class Status(enum.IntEnum):
    VALID = 0
    ERROR = 1
    SKIPPED = 2


class Side(NamedTuple):
    """The gold or the test tree of a sentence, less its deleted words."""

    words: list[str]
    tags: list[str]
    brackets: list[Scored]
    scored: list[Scored | None]
    """What each bracket was compared as; None if it was deleted."""


@attrs.define
class EvalbScores(Scores):
    """The figures of the valid sentences. As a string, it is EVALB's whole report."""

    params: Parameters = attrs.field(kw_only=True, repr=False)
    short: Scores = attrs.field(kw_only=True, repr=False)
    """The same for the sentences within ``CUTOFF_LEN``."""
    everything: Counter[Status] = attrs.field(factory=Counter, init=False)
    _short_ones: Counter[Status] = attrs.field(factory=Counter, init=False, repr=False)
    _rows: list[str] = attrs.field(factory=list, init=False, repr=False)

    @classmethod
    def start(cls, params: Parameters) -> Self:
        return cls("constituency", params=params, short=Scores("constituency"))

    def keep(
        self,
        number: int,
        length: int,
        found: Match,
        tags: list[bool],
        failed: bool,
        sides: tuple[Side, Side],
    ) -> None:
        """Count a valid sentence."""
        self.add(found, len(tags), tags, failed)
        if length <= self.params.cutoff_len:
            self.short.add(found, len(tags), tags, failed)
        self._row(number, length, Status.VALID, sides, found, tags)

    def leave_out(self, number: int, length: int, status: Status, sides: tuple[Side, Side]) -> None:
        """Count a sentence that takes no part in the figures."""
        self._row(number, length, status, sides, Match([], [], []), [])

    def _row(
        self,
        number: int,
        length: int,
        status: Status,
        sides: tuple[Side, Side],
        found: Match,
        tags: list[bool],
    ) -> None:
        self.everything[status] += 1
        self._short_ones[status] += length <= self.params.cutoff_len
        matched = len(found.matched)
        gold, test = matched + len(found.missed), matched + len(found.spurious)
        self._rows.append(
            f"{number:4}  {length:3}    {status:d}  {percent(matched, gold):6.2f} "
            f"{percent(matched, test):6.2f}   {matched:3}    {gold:3}  {test:3}    "
            f"{found.crossing():3}   {len(tags):4}  {sum(tags):4}   "
            f"{percent(sum(tags), len(tags)):6.2f}"
        )
        if self.params.debug:
            self._rows.extend(_details(*sides, found, tags))

    def to_dict(self, *, by_label: bool = False) -> dict[str, Any]:
        def left_out(statuses: Counter[Status]) -> dict[str, int]:
            return {f"{s.name.lower()}_sentences": statuses[s] for s in Status if s}

        return {
            **super().to_dict(by_label=by_label),
            **left_out(self.everything),
            "cutoff": {
                "length": self.params.cutoff_len,
                **self.short.to_dict(by_label=by_label),
                **left_out(self._short_ones),
            },
        }

    def __str__(self) -> str:
        totals = f"  {self.words:5} {self.right_tags:5}   {self.tagging_accuracy or 0:6.2f}"
        if self.gold and self.parsed:
            totals = (
                f"{self.recall:22.2f} {self.precision:6.2f} {self.matched:6} {self.gold:5} "
                f"{self.parsed:5}  {self.crossing:5}{totals}"
            )
        return "\n".join(
            [
                *_HEAD,
                *self._rows,
                _RULE,
                totals,
                "=== Summary ===",
                *_summary("All", self, self.everything),
                *_summary(f"len<={self.params.cutoff_len}", self.short, self._short_ones),
            ]
        )


def _summary(title: str, scores: Scores, statuses: Counter[Status]) -> Iterator[str]:
    yield f"\n-- {title} --"
    counts = {
        "": statuses.total(),
        "Error ": statuses[Status.ERROR],
        "Skip  ": statuses[Status.SKIPPED],
        "Valid ": statuses[Status.VALID],
    }
    for kind, count in counts.items():
        yield f"{f'Number of {kind}sentence':26}= {count:6}"
    recall, precision = percent(scores.matched, scores.gold), percent(scores.matched, scores.parsed)
    figures = {
        "Bracketing Recall": recall,
        "Bracketing Precision": precision,
        # From the two percentages, so that a tie rounds the way it does in EVALB.
        "Bracketing FMeasure": 2 * precision * recall / (precision + recall or 1),
        "Complete match": scores.exact_match,
        "Average crossing": scores.average_crossing,
        "No crossing": scores.no_crossing,
        "2 or less crossing": scores.crossing_at_most(2),
        "Tagging accuracy": scores.tagging_accuracy or 0,
    }
    for caption, figure in figures.items():
        yield f"{caption:26}= {figure:6.2f}"


def _details(gold: Side, test: Side, found: Match, tags: list[bool]) -> Iterator[str]:
    """What ``DEBUG 1`` adds: the words and brackets of both sides, each with its verdict."""

    def words(side: Side) -> Iterator[str]:
        for i, (word, tag) in enumerate(zip(side.words, side.tags, strict=True)):
            yield f"{i:3} : {tags[i] if tags else _NOT_COMPARED:d} : {tag:6}  {word:16}"

    def brackets(side: Side) -> Iterator[str]:
        left = Counter(found.matched)
        for i, (start, end, label) in enumerate(side.brackets):
            verdict = _NOT_COMPARED
            if side.scored:
                label = category(label) if start < end else label
                verdict = _DELETED
                if bracket := side.scored[i]:
                    verdict = left[bracket] > 0
                    left[bracket] -= 1
            yield f"{i:3} : {verdict:d} : {start:3}  {end:3}  {label:6}"

    yield (" " * 11).join(
        f"-<{n}>---(wn{n}={len(side.words):3}, bn{n}={len(side.brackets):3})-"
        for n, side in enumerate((gold, test), 1)
    )
    for cells, width in (words, 40), (brackets, 32):
        for one, other in itertools.zip_longest(cells(gold), cells(test), fillvalue=""):
            yield (one + " " * 6 if one else " " * width) + other
        yield ""
    yield "========"

"""Counts over many sentences, the figures that follow from them, and how they are shown."""

from __future__ import annotations

import operator
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import attrs

from semiparse.core.data import Formalism
from semiparse.core.evaluation.matching import Match, f_score

_label = operator.itemgetter(2)

# The keys of `Scores.to_dict`, each with its caption.
_FIGURES = {
    "constituency": {
        "sentences": "Sentences",
        "failed": "Failed parses",
        "words": "Scored words",
        "gold": "Gold brackets",
        "parsed": "Parsed brackets",
        "matched": "Matched brackets",
        "precision": "Precision",
        "recall": "Recall",
        "f1": "F1",
        "unlabelled_precision": "Unlabelled precision",
        "unlabelled_recall": "Unlabelled recall",
        "unlabelled_f1": "Unlabelled F1",
        "exact_match": "Exact match",
        "average_crossing": "Average crossing",
        "no_crossing": "No crossing",
        "tagging_accuracy": "Tagging accuracy",
    },
    "dependency": {
        "sentences": "Sentences",
        "failed": "Failed parses",
        "words": "Scored words",
        "uas": "UAS",
        "las": "LAS",
        "exact_match": "Exact match",
        "tagging_accuracy": "Tagging accuracy",
    },
}


def percent(part: int, whole: int) -> float:
    """A share in percent; 0 if there is no whole."""
    return 100 * part / whole if whole else 0.0


def columns(rows: Iterable[Sequence[object]]) -> str:
    """A table: its first column to the left, the others to the right, floats to two places."""
    cells = [[f"{v:.2f}" if isinstance(v, float) else str(v) for v in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join(
        "  ".join([name.ljust(widths[0]), *map(str.rjust, values, widths[1:])])
        for name, *values in cells
    )


@attrs.frozen
class Counts:
    """How many parts are in both trees, in the gold trees and in the parses."""

    matched: int
    gold: int
    parsed: int
    vacuous: float = attrs.field(default=100.0, repr=False)
    """The figures when neither side has a part."""

    @property
    def precision(self) -> float:
        return percent(self.matched, self.parsed) if self.parsed else self.f1

    @property
    def recall(self) -> float:
        return percent(self.matched, self.gold) if self.gold else self.f1

    @property
    def f1(self) -> float:
        parts = self.gold + self.parsed
        return f_score(self.matched, parts) if parts else self.vacuous

    def to_dict(self) -> dict[str, float]:
        names = "gold", "parsed", "matched", "precision", "recall", "f1"
        return {name: getattr(self, name) for name in names}


@attrs.define
class Scores:
    """The result of `evaluate`. Shares are in percent, and summed over parts, not sentences."""

    formalism: Formalism
    sentences: int = 0
    failed: int = 0
    """How many of the sentences the parser gave up on."""
    words: int = 0
    _matched: Counter[str] = attrs.field(factory=Counter, init=False, repr=False)
    _missed: Counter[str] = attrs.field(factory=Counter, init=False, repr=False)
    _spurious: Counter[str] = attrs.field(factory=Counter, init=False, repr=False)
    _crossings: Counter[int] = attrs.field(factory=Counter, init=False, repr=False)
    _mislabelled: int = attrs.field(default=0, init=False, repr=False)
    _exact: int = attrs.field(default=0, init=False, repr=False)
    tags: int = attrs.field(default=0, init=False, repr=False)
    right_tags: int = attrs.field(default=0, init=False, repr=False)

    def add(self, found: Match, words: int, tags: list[bool], failed: bool = False) -> None:
        """Count a sentence, given whether each of its scored tags is right."""
        self.sentences += 1
        self.failed += failed
        self.words += words
        self.tags += len(tags)
        self.right_tags += sum(tags)
        self._matched.update(map(_label, found.matched))
        if found.missed or found.spurious:
            self._missed.update(map(_label, found.missed))
            self._spurious.update(map(_label, found.spurious))
            self._mislabelled += found.mislabelled()
        elif not failed:
            self._exact += 1
        self._crossings[found.crossing() if self.formalism == "constituency" else 0] += 1

    @property
    def metric(self) -> str:
        """The name of `score`."""
        return "F1" if self.formalism == "constituency" else "LAS"

    @property
    def score(self) -> float:
        """F1 or LAS."""
        return self.labelled.f1

    f1 = las = score

    @property
    def matched(self) -> int:
        return self._matched.total()

    @property
    def gold(self) -> int:
        return self.matched + self._missed.total()

    @property
    def parsed(self) -> int:
        return self.matched + self._spurious.total()

    @property
    def labelled(self) -> Counts:
        return Counts(self.matched, self.gold, self.parsed, 100.0 if self.sentences else 0.0)

    @property
    def unlabelled(self) -> Counts:
        return attrs.evolve(self.labelled, matched=self.matched + self._mislabelled)

    @property
    def precision(self) -> float:
        return self.labelled.precision

    @property
    def recall(self) -> float:
        return self.labelled.recall

    @property
    def unlabelled_precision(self) -> float:
        return self.unlabelled.precision

    @property
    def unlabelled_recall(self) -> float:
        return self.unlabelled.recall

    @property
    def unlabelled_f1(self) -> float:
        return self.unlabelled.f1

    uas = unlabelled_f1

    @property
    def exact_match(self) -> float:
        return percent(self._exact, self.sentences)

    @property
    def crossing(self) -> int:
        """How many parsed brackets cross a gold one."""
        return sum(brackets * sentences for brackets, sentences in self._crossings.items())

    @property
    def average_crossing(self) -> float:
        return self.crossing / max(self.sentences, 1)

    @property
    def no_crossing(self) -> float:
        return self.crossing_at_most(0)

    def crossing_at_most(self, brackets: int) -> float:
        """The share of sentences with no more crossing brackets than this."""
        return percent(sum(self._crossings[n] for n in range(brackets + 1)), self.sentences)

    @property
    def tagging_accuracy(self) -> float | None:
        """None if no scored word has a gold tag."""
        return percent(self.right_tags, self.tags) if self.tags else None

    @property
    def by_label(self) -> dict[str, Counts]:
        """The counts of each label, the commonest in the gold trees first. ``_`` is no label."""
        gold, parsed = self._matched + self._missed, self._matched + self._spurious
        return {
            label or "_": Counts(self._matched[label], gold[label], parsed[label])
            for label in sorted(gold | parsed, key=lambda label: (-gold[label], label))
        }

    def to_dict(self, *, by_label: bool = False) -> dict[str, Any]:
        """The figures, ready for JSON."""
        figures = {
            key: getattr(self, key) for key in ("metric", "score", *_FIGURES[self.formalism])
        }
        if by_label:
            figures["by_label"] = {label: c.to_dict() for label, c in self.by_label.items()}
        return figures

    def label_table(self) -> str:
        """`by_label` as text."""
        rows = [[label, *counts.to_dict().values()] for label, counts in self.by_label.items()]
        return columns([["Label", "Gold", "Parsed", "Matched", "Precision", "Recall", "F1"], *rows])

    def figures(self) -> dict[str, float]:
        """The figures that are known, by their captions."""
        values = {caption: getattr(self, key) for key, caption in _FIGURES[self.formalism].items()}
        return {caption: value for caption, value in values.items() if value is not None}

    def __str__(self) -> str:
        return columns(self.figures().items())

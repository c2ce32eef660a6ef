"""Sample selection, and the options of every recipe that asks an oracle."""

from __future__ import annotations

from collections.abc import Sequence
from typing import ClassVar

import attrs

from semiparse.core.data import Part
from semiparse.core.interfaces import Recipe
from semiparse.core.options import option
from semiparse.core.parse import Parse
from semiparse.core.survey import CHANCES
from semiparse.plugins.doubts import Measure, ranked

_DOUBTS = {"constituency": 0.2, "dependency": 0.4}
"""A span is a phrase or not, so its doubt seldom passes a half. A word has many heads to choose."""


@attrs.frozen(slots=False)
class Annotating(Recipe):
    """How parts are asked about and learned, and when annotation stops paying."""

    oracle: ClassVar[str | None] = "gold"
    asks_parts: ClassVar[bool] = True

    share: bool = option(True, "Every parser learns every answer, whichever it was chosen for.")
    ask: Measure = option("error", "With --partial, how the doubt about a part is measured.")
    doubt: float | None = option(
        None,
        "The doubt that earns a question; unset, 0.2 for spans, 0.4 for arcs.",
        least=0,
        most=1,
    )
    tag_doubt: float = option(1.0, "Multiplies the doubt about a word's tag.", least=0, most=100)
    fewest_questions: int = option(1, "The fewest questions about a chosen sentence.", least=1)
    most_questions: float = option(
        1.0, "The most questions for each of its words.", least=0, most=9
    )
    at_once: int = option(100, "The most questions before a sentence is parsed again.", least=1)
    completed_weight: float = option(
        0.5, "The weight of a completed tree, for a learner that counts.", least=0, most=100
    )
    completion_weight: float = option(
        0.0, "The weight of a completed tree, beside the partial one.", least=0, most=100
    )
    probe: int = option(200, "With no dev trees, estimate accuracy on so many sentences.", least=0)
    point_cost: float = option(
        50_000.0, "The most parts that a point of accuracy is worth.", least=0
    )
    patience: int = option(5, "The fewest rounds that tell what a point costs.", least=1)
    stop: bool = option(False, "End the run when a point costs more; by default, only say so.")

    @property
    def doubts_need(self) -> frozenset[str]:
        return frozenset({CHANCES if self.ask == "error" else "marginals"})

    def doubts(self, parse: Parse, others: Sequence[Parse], asked: Sequence[Part]) -> list[Part]:
        every = ranked(self.ask, parse, others, self.tag_doubt)
        found = [pair for pair in every if pair[0] not in asked]
        most = max(self.fewest_questions, int(self.most_questions * len(parse.sentence)))
        least = _DOUBTS[str(parse.tree.formalism)] if self.doubt is None else self.doubt
        doubtful = sum(doubt >= least for _, doubt in found)
        wanted = min(max(doubtful, self.fewest_questions - len(asked)), most - len(asked))
        return [part for part, _ in found[: max(wanted, 0)]]


@attrs.frozen(slots=False)
class SampleSelection(Annotating):
    """A parser chooses the sentences that an oracle annotates for it."""

    takes_more: ClassVar[bool] = True
    scorer: ClassVar[str] = "tree-entropy"
    partial_scorer: ClassVar[str | None] = "expected-errors"
    selector: ClassVar[str] = "top"
    batch: ClassVar[int] = 100
    candidates: ClassVar[int] = 1000
    rounds: ClassVar[int] = 10

    relabel: int = option(0, "Complete the partial trees afresh every so many rounds.", least=0)

    def teacher_of(self, student: int, students: int) -> int:
        return student

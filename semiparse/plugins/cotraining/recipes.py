"""Self-training and co-training: parsers learn from trees that no person has seen."""

from __future__ import annotations

from collections.abc import Sequence
from typing import ClassVar, Literal

import attrs

from semiparse.core.data import Tree
from semiparse.core.interfaces import Recipe
from semiparse.core.options import option
from semiparse.core.parse import Parse
from semiparse.plugins.cotraining import teachers

Teacher = Literal["other", "agreement", "agreed-parts", "ensemble"]


@attrs.frozen(slots=False)
class Teaching(Recipe):
    """The options of every recipe in which a teacher proposes trees."""

    teacher: Teacher = option("other", "Whose tree a parser is given.")
    agreement: float = option(
        100.0, "The F1 or LAS between parses that the teacher agreement needs.", least=0, most=100
    )
    own_vote: float = option(1.0, "A student's weight in its ensemble; others have 1.", least=0)
    vote_risk: float = option(
        0.44, "The mean marginal that a bracket of the ensemble needs.", least=0, most=1
    )
    fixed: str | None = option(None, "Models that only teach: names or numbers, with commas.")
    advisers: str | None = option(None, "More names or model files that vote, with commas.")
    weight: float = option(
        1.0, "How much a machine tree counts; a person's is 1.", least=0, most=100
    )
    relabel: int = option(0, "Make the machine trees afresh every so many rounds.", least=0)
    hold_out: float = option(
        0.15,
        "With no dev trees, the share of the seed that decides what is kept.",
        least=0,
        most=0.5,
    )
    margin: float = option(
        1.5, "By how many standard errors a round must beat round 0 on that share.", least=0
    )

    @property
    def needs(self) -> frozenset[str]:
        return frozenset({"tree", "marginals"} if self.teacher == "ensemble" else {"tree"})

    def teach(
        self, parses: Sequence[Parse], student: int, teacher: int, partial: bool
    ) -> Tree | None:
        parse = parses[teacher]
        if self.teacher == "ensemble" and len(parses) > 1:
            weights = [self.own_vote if n == student else 1.0 for n in range(len(parses))]
            return teachers.voted(parses, weights, self.vote_risk)
        if self.teacher == "agreed-parts":
            return teachers.agreed_parts(parse, parses, partial)
        if self.teacher == "agreement" and (
            100 * teachers.least_agreement(parse, parses) < self.agreement
        ):
            return None
        return None if parse.failed else parse.tree


@attrs.frozen(slots=False)
class SelfTraining(Teaching):
    """A parser learns from its own most reliable trees."""

    scorer: ClassVar[str] = "expected-accuracy"
    selector: ClassVar[str] = "best"
    oracle: ClassVar[str | None] = None
    examiner: ClassVar[str | None] = "gold"
    batch: ClassVar[int] = 400
    candidates: ClassVar[int] = 500
    rounds: ClassVar[int] = 10

    def reviews(self, student: int) -> bool:
        return False


@attrs.frozen(slots=False)
class CoTraining(SelfTraining):
    """Two parsers learn from each other's most reliable trees."""

    models: ClassVar[int] = 2
    takes_more: ClassVar[bool] = True

    teacher: Teacher = option("ensemble", "Whose tree a parser is given.")

"""Self-training and co-training: parsers learn from trees that no person has seen."""

from __future__ import annotations

from collections.abc import Sequence
from typing import ClassVar, Literal, Self

import attrs

from semiparse.core.data import Tree
from semiparse.core.interfaces import Grammar, Recipe
from semiparse.core.options import is_trained, option
from semiparse.core.parse import Parse
from semiparse.plugins.cotraining import teachers

Teacher = Literal["other", "agreement", "agreed-parts", "ensemble"]

_ADVISER, _FEWEST_TREES = "spans", 200


@attrs.frozen(slots=False)
class Teaching(Recipe):
    """The options of every recipe in which a teacher proposes trees."""

    teacher: Teacher = option("other", "Whose tree a parser is given.")
    agreement: float = option(
        100.0, "The F1 or LAS between parses that the teacher agreement needs.", least=0, most=100
    )
    own_vote: float = option(1.0, "A student's weight in its ensemble; its peers have 1.", least=0)
    adviser_vote: float = option(1.0, "Each adviser's weight in the ensemble.", least=0)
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
        0.2,
        "With no dev trees, the share of the seed that decides what is kept.",
        least=0,
        most=0.5,
    )
    margin: float = option(
        0.5, "By how many standard errors a round must beat round 0 on that share.", least=0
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
            advisers = sum(bool(name.strip()) for name in str(self.advisers or "").split(","))
            weights[len(parses) - advisers :] = [self.adviser_vote] * advisers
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
    """A parser learns from its own trees."""

    scorer: ClassVar[str] = "expected-accuracy"
    selector: ClassVar[str] = "short"
    scored_selector: ClassVar[str | None] = "best"
    oracle: ClassVar[str | None] = None
    examiner: ClassVar[str | None] = "gold"
    batch: ClassVar[int] = 2000
    candidates: ClassVar[int] = 2500
    rounds: ClassVar[int] = 4

    weight: float = option(
        0.3, "How much a machine tree counts; a person's is 1.", least=0, most=100
    )

    def reviews(self, student: int) -> bool:
        return False


@attrs.frozen(slots=False)
class CoTraining(SelfTraining):
    """Two parsers learn from the trees that they vote for together."""

    models: ClassVar[int] = 2
    takes_more: ClassVar[bool] = True

    teacher: Teacher = option("ensemble", "Whose tree a parser is given.")
    advisers: str | None = option(
        "auto", "More names or model files that vote, with commas; or auto, or none."
    )
    adviser_vote: float = option(1.5, "Each adviser's weight in the ensemble.", least=0)

    def suited_to(self, grammars: Sequence[Grammar], seed_trees: int) -> Self:
        if self.advisers not in ("auto", "none"):
            return self
        # An adviser that knows only the seed must not outvote a parser that knows more.
        peers = all(g.formalism == "constituency" and not is_trained(g) for g in grammars)
        votes = self.advisers == "auto" and self.teacher == "ensemble" and not self.fixed
        advised = peers and votes and seed_trees >= _FEWEST_TREES
        return attrs.evolve(self, advisers=_ADVISER if advised else None)

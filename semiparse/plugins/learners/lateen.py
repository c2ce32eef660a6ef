"""The ``lateen`` Learner."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any, ClassVar, Literal, NamedTuple

import attrs

from semiparse.core.options import option
from semiparse.plugins.learners.em import Em, Sharpened
from semiparse.plugins.learners.loop import Stage, Update
from semiparse.plugins.learners.steps import EStep, MStep


class Point(NamedTuple):
    """A grammar, and its value under one objective."""

    value: float
    grammar: Any
    failed: Any = ()


@attrs.frozen(slots=False)
class Lateen(Em):
    """Hard and soft EM in turn, each freeing the other when stuck (Spitkovsky et al. 2011)."""

    grammar: ClassVar[str] = "dbm"
    usual_alpha: ClassVar[float] = 0.1

    tolerance: float = option(1e-3, "An objective is stuck at a smaller relative gain.", least=0)
    primary: Literal["hard", "soft"] = option("hard", "The objective that judges the result.")
    strategy: Literal["simple", "shallow", "early-stopping"] = option(
        "simple", "The other objective is raised until stuck, raised once, or only never lowered."
    )

    def updates(self, stage: Stage) -> Iterator[Update]:
        m_step, hard = self.m_step(stage.start), self.primary == "hard"
        primary, secondary = Sharpened(stage, hard), Sharpened(stage, not hard)
        objective = f"best {m_step.objective(primary.objective)}"
        best = point = Point(-math.inf, stage.grammar)

        def report(kept: Point) -> Update:
            return Update(objective, kept.value, lambda: kept.grammar, kept.failed, settled=False)

        while True:
            before, guard = best.value, -math.inf
            for point in self._ascent(primary, m_step, point.grammar):  # noqa: B020
                if self.strategy == "early-stopping":
                    earlier, guard = guard, next(self._ascent(secondary, m_step, point.grammar))[0]
                    if guard < earlier:
                        return
                best = point if point.value > best.value else best
                yield report(best)
            if self.strategy == "early-stopping" or self._stuck(before, best.value):
                return
            for steps, point in enumerate(self._ascent(secondary, m_step, point.grammar)):  # noqa: B007, B020
                if steps and self.strategy == "shallow":
                    break
                yield report(best)

    def _ascent(self, e_step: EStep, m_step: MStep, grammar: Any) -> Iterator[Point]:
        """This grammar and those that EM makes of it, until it is stuck."""
        earlier = -math.inf
        while True:
            counts, value, failed = e_step(grammar)
            working, _, gain = m_step(grammar, counts)
            yield Point(value + gain, grammar, failed)
            if self._stuck(earlier, value + gain):
                return
            earlier, grammar = value + gain, working()

    def _stuck(self, earlier: float, value: float) -> bool:
        return value - earlier <= self.tolerance * abs(value)

"""An E-step and an M-step as separate pieces, and the learner that alternates between them.

A learner is a subclass of `Alternating` that brings an `e_step`, an `m_step` or both, with their
options. So one that inherits from two, as ``class PrVb(Vb, Pr)``, is their composition.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import attrs
import numpy as np

from semiparse.core.chart.rules import Floats
from semiparse.core.estimation import Expectation
from semiparse.core.interfaces import Grammar
from semiparse.plugins.learners.loop import Iterating, Stage, Update, adjustable

LIKELIHOOD = "log likelihood"


class EStep:
    """The plain E-step. One is made for each stage, so a subclass may keep state.

    A subclass finds another distribution q over each example's trees. It gives the counts under q,
    and in place of the log likelihood, E_q[log weight] + H(q) less whatever it penalises q by.
    """

    objective = LIKELIHOOD
    settled = True
    """See `Update.settled`. It is read after each step."""

    def __init__(self, stage: Stage) -> None:
        self.stage = stage

    def __call__(self, grammar: Any) -> Expectation:
        return self.stage.parser.expect_all(grammar, self.stage.examples, self.stage.jobs)


class Estimate(NamedTuple):
    """The result of an M-step."""

    working: Callable[[], Grammar]
    """Makes the grammar for the next E-step."""
    final: Callable[[], Grammar]
    """Makes the grammar to return."""
    gain: float
    """What the whole objective has beside the E-step's value."""


class MStep(ABC):
    """Estimates a grammar from counts."""

    @abstractmethod
    def __call__(self, grammar: Any, counts: Any) -> Estimate:
        """The estimate from the counts that an E-step found under a grammar."""

    @abstractmethod
    def objective(self, of_e_step: str) -> str:
        """The name of the whole objective."""


def log_weight(counts: Floats, weights: Floats) -> float:
    """The sum of count * log(weight). A weight of zero stands for the smallest there is."""
    return float((counts * np.log(np.maximum(weights, np.finfo(float).tiny))).sum())


class Maximise(MStep):
    """Relative frequencies, after adding alpha to each count if the grammar has multinomials."""

    def __init__(self, start: Any, alpha: float = 0.0) -> None:
        self._start, self._alpha = start, alpha
        self._own = start.multinomials if alpha or adjustable(start) else None

    def __call__(self, grammar: Any, counts: Any) -> Estimate:
        gain = 0.0
        if (own := self._own) is not None:
            counts = counts + self._alpha * np.isnan(own.prior)
            added = own.counted + np.nan_to_num(own.prior, nan=self._alpha)
            gain = log_weight(added, grammar.multinomials.weights) if added.any() else 0.0
        result = self._start.maximise(counts)
        return Estimate(lambda: result, lambda: result, gain)

    def objective(self, of_e_step: str) -> str:
        return f"smoothed {of_e_step}" if self._alpha else of_e_step


@attrs.frozen(slots=False)
class Alternating(Iterating):
    """Expectation maximisation, with either step open to replacement."""

    def e_step(self, stage: Stage) -> EStep:
        """The E-step for one set of examples."""
        return EStep(stage)

    def m_step(self, start: Any) -> MStep:
        """The M-step. This is called before any long work, so it may refuse the start."""
        return Maximise(start)

    def updates(self, stage: Stage) -> Iterator[Update]:
        m_step, e_step = self.m_step(stage.start), self.e_step(stage)
        grammar = stage.grammar
        while True:
            counts, value, failed = e_step(grammar)
            working, final, gain = m_step(grammar, counts)
            objective = m_step.objective(e_step.objective)
            yield Update(objective, value + gain, final, failed, e_step.settled)
            grammar = working()

    def supervised(self, start: Any) -> Grammar:
        m_step = self.m_step(start)
        if not adjustable(start):
            return super().supervised(start)
        return m_step(start, np.zeros_like(start.multinomials.weights)).final()

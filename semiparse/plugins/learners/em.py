"""The ``em``, ``viterbi-em`` and ``softmax-em`` Learners."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterable
from typing import Any, ClassVar

import attrs

from semiparse.core.errors import SetupError
from semiparse.core.estimation import Expectation, Parametric
from semiparse.core.options import option
from semiparse.plugins.learners.loop import Stage, adjustable
from semiparse.plugins.learners.steps import LIKELIHOOD, Alternating, EStep, Maximise, MStep


class Sharpened(EStep):
    """Penalises sigma times the entropy of the trees, which raises each to 1 / (1 - sigma).

    Sigma takes the values on the ``way``, one for each step, and then stays at ``sigma``.
    """

    def __init__(self, stage: Stage, sigma: float, way: Iterable[float] = ()) -> None:
        super().__init__(stage)
        self._last, self._sigmas = sigma, itertools.chain(way, itertools.repeat(sigma))
        self.objective = f"{'Viterbi' if sigma == 1 else 'softmax'} {LIKELIHOOD}"

    def __call__(self, grammar: Any) -> Expectation:
        stage, sigma = self.stage, next(self._sigmas)
        self.settled = sigma == self._last
        parser = stage.parser
        if sigma:
            power = 1 / (1 - sigma) if sigma < 1 else math.inf
            parser = parser.sharpened(power, int(stage.rng.integers(1 << 31)))
        return parser.expect_all(grammar, stage.examples, stage.jobs)


@attrs.frozen(slots=False)
class Em(Alternating):
    """Expectation maximisation (inside-outside) from raw text, partial trees and whole ones."""

    usual_alpha: ClassVar[float] = 0.0

    alpha: float | None = option(
        None, "Add this to each count. By default 0, or 0.1 if best trees are counted.", least=0,
        most=1e6,
    )  # fmt: skip

    def m_step(self, start: Any) -> MStep:
        if self.alpha is None:
            return Maximise(start, self.usual_alpha if adjustable(start) else 0.0)
        if self.alpha and not isinstance(start, Parametric):
            raise SetupError("this grammar has no multinomials to smooth, so alpha must be 0")
        return Maximise(start, self.alpha)


@attrs.frozen(slots=False)
class ViterbiEm(Em):
    """Hard EM: counts only the best tree of each sentence."""

    usual_alpha: ClassVar[float] = 0.1

    def e_step(self, stage: Stage) -> EStep:
        return Sharpened(stage, 1)


@attrs.frozen(slots=False)
class SoftmaxEm(Em):
    """EM that favours unambiguous grammars (Tu and Honavar 2012): between em and viterbi-em."""

    usual_alpha: ClassVar[float] = 0.1

    sigma: float | None = option(
        None,
        "0 is em and 1 is viterbi-em. By default it falls from 1 to 0 in half the iterations.",
        least=0,
        most=1,
    )

    def e_step(self, stage: Stage) -> EStep:
        if self.sigma is not None:
            return Sharpened(stage, self.sigma)
        steps = stage.iterations // 2
        return Sharpened(stage, 0, (1 - step / steps for step in range(steps)))

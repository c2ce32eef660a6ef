"""How much annotation to ask for: budgets, and the rule that says when it stops paying."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence

import attrs
import numpy as np

from semiparse.core.annotation import expected_match
from semiparse.core.curve import Round
from semiparse.core.data import Sentence
from semiparse.core.errors import SetupError, unknown
from semiparse.core.model import Model

_UNITS = {"parts": "parts", "words": "read", "sentences": "reviewed"}
"""The field of a `Round` that counts each unit."""
_ERRORS, _FLAT = 2, 0.01
"""A slope's margin in standard errors, and the slope that counts as none."""


@attrs.frozen
class Budget:
    """The most that an oracle may be asked for, in all and in a round."""

    total: int | None = None
    round: int | None = None
    unit: str = "parts"

    def __attrs_post_init__(self) -> None:
        if self.unit not in _UNITS:
            raise unknown("unit", self.unit, _UNITS)
        if any(n is not None and not n >= 1 for n in (self.total, self.round)):
            raise SetupError("a budget must be at least 1")

    def __bool__(self) -> bool:
        return bool(self.total or self.round)

    def left(self, spent: Mapping[str, int]) -> float:
        """What remains of the total."""
        return (self.total or math.inf) - spent[_UNITS[self.unit]]

    def parts(self, spent: Mapping[str, int]) -> float:
        """How many parts this round may ask about."""
        return min(self.left(spent), self.round or math.inf) if self.unit == "parts" else math.inf

    def affords(self, wanted: Sequence[tuple[int, int]], spent: Mapping[str, int]) -> int:
        """How many sentences, each with its words and its likely parts, this round may ask for.

        A round always has room for one sentence, if the total has.
        """
        costs = [{"words": w, "parts": p, "sentences": 1}[self.unit] for w, p in wanted]
        sums = np.cumsum(costs)
        in_round = max(1, int((sums <= (self.round or math.inf)).sum()))
        return min(in_round, int((sums <= self.left(spent)).sum()))


def estimate(model: Model, sentences: Sequence[Sentence], jobs: int | None) -> float | None:
    """The accuracy that a model expects of itself on some sentences, by its marginals."""
    if not sentences or "marginals" not in model.parser.offers:
        return None
    right, parts = np.sum(list(model.map(expected_match, sentences, jobs=jobs)), axis=0)
    return float(100 * right / parts) if parts else None


def _slope(points: Sequence[tuple[int, float]]) -> tuple[float, float]:
    """That of accuracy against the log of the parts, and its standard error."""
    parts, levels = np.array(points).T
    x, y = (values - values.mean() for values in (np.log1p(parts), levels))
    slope = x @ y / (x @ x)
    return slope, math.sqrt(((y - slope * x) ** 2).sum() / max(len(x) - 2, 1) / (x @ x))


def price(rounds: Sequence[Round], seed_parts: int, patience: int) -> float | None:
    """The fewest parts that one more point of accuracy is likely to cost, if that can be told.

    Accuracy is the dev score or else the `estimate`. It is fitted as a straight line against the
    log of all the parts learned, over the later half of the rounds and at least ``patience``.
    The slope is taken at the steep end of its margin, so noise never speaks for stopping.
    """
    points = [
        (seed_parts + row.parts, level)
        for row in rounds
        if (level := row.estimate if row.dev_score is None else row.dev_score) is not None
    ]
    later = points[-1 - max(patience, len(points) // 2) :]
    if len({parts for parts, _ in later}) <= patience:
        return None
    slope, error = _slope(later)
    slope += _ERRORS * error
    if rounds[-1].dev_score is None:
        # A parser's opinion of itself also stalls or falls when it just grows more modest.
        if (overall := _slope(points)[0]) <= _FLAT:
            return None
        slope = max(slope, overall / 2)
    return later[-1][0] * math.expm1(1 / slope) if slope > _FLAT else math.inf

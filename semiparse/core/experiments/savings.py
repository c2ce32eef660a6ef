"""What a strategy costs at the accuracy that a baseline reaches, and how seeds differ."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from semiparse.core.curve import Round

if TYPE_CHECKING:
    from semiparse.core.chart.rules import Floats

COSTS = {"sentences": "reviewed", "words": "read", "parts": "parts", "corrections": "corrected"}
"""The field of a `Round` that counts each of the oracle's costs."""

Curve = Sequence[Round]
"""One parser's rounds in one run."""


def column(curve: Curve, field: str) -> Floats:
    """One field of each round."""
    return np.array([getattr(row, field) for row in curve], float)


def scored(curve: Curve) -> list[Round]:
    """The rounds that were assessed."""
    return [row for row in curve if row.score is not None]


def rising(curve: Curve) -> tuple[Floats, Floats]:
    """The rounds and the scores of a strictly rising fit: centred isotonic regression.

    Rounds whose scores do not rise are pooled into one point, at their mean. So a lucky round is
    averaged with the worse ones after it.
    """
    blocks: list[Floats] = []  # the sums of the rounds and of the scores, and how many there are
    for row in scored(curve):
        block = np.array([row.round, row.score, 1.0])
        while blocks and blocks[-1][1] / blocks[-1][2] >= block[1] / block[2]:
            block += blocks.pop()
        blocks.append(block)
    rounds, scores, sizes = np.array(blocks).T
    return rounds / sizes, scores / sizes


def accuracy_at(curve: Curve, sentences: float) -> float:
    """The fitted score once so many sentences have been annotated, or at the end."""
    when = np.interp(sentences, column(curve, "reviewed"), column(curve, "round"))
    return float(np.interp(when, *rising(curve)))


class Cost(NamedTuple):
    """What it took to reach an accuracy or, if that was never reached, all that was spent."""

    reached: bool
    spent: dict[str, float]


def cost_of(curve: Curve, accuracy: float) -> Cost:
    """The costs where the fit crosses an accuracy."""
    rounds, scores = rising(curve)
    reached = bool(accuracy <= scores[-1] + 1e-9)
    when = float(np.interp(accuracy, scores, rounds)) if reached else curve[-1].round
    if accuracy <= scores[0]:  # round 0 is at least as good as the point that it is pooled into
        when = 0
    every = column(curve, "round")
    return Cost(reached, {k: float(np.interp(when, every, column(curve, COSTS[k]))) for k in COSTS})


class Saving(NamedTuple):
    """One parser of a strategy against the baseline, with one seed."""

    strategy: str
    model: str
    seed: int
    accuracy: float
    own: Cost
    baseline: Cost

    def percent(self, unit: str) -> float | None:
        """The share of the baseline's cost that is saved; a bound if the strategy fell short.

        There is none if the baseline fell short, or needed nothing.
        """
        if not (self.baseline.reached and self.baseline.spent[unit]):
            return None
        return 100 * (1 - self.own.spent[unit] / self.baseline.spent[unit])


Lines = Mapping[tuple[str, str], Mapping[int, Curve]]
"""By strategy and model, the curve of each seed."""


def savings(lines: Lines, baseline: str, sentences: float, accuracy: float | None) -> list[Saving]:
    """Compare each curve that asked an oracle with the baseline's for the same seed and model.

    They are compared at ``accuracy``, or else at the baseline's after so many sentences. A model
    that the baseline does not have is compared with its first.
    """
    theirs = {model: curves for (name, model), curves in lines.items() if name == baseline}
    found = []
    for (name, model), curves in lines.items():
        if name != baseline and any(curve[-1].reviewed for curve in curves.values()):
            for seed, curve in curves.items():
                other = (theirs.get(model) or next(iter(theirs.values())))[seed]
                level = accuracy or accuracy_at(other, sentences)
                costs = cost_of(curve, level), cost_of(other, level)
                found.append(Saving(name, model, seed, level, *costs))
    return found


def band(curves: Sequence[Curve], field: str) -> tuple[Floats, Floats, Floats]:
    """Values of a field that every curve reaches, the mean score at each, and its 95% margin."""
    from scipy.special import stdtrit

    rows = [scored(curve) for curve in curves]
    xs = [column(own, field) for own in rows]
    shortest = min(map(len, xs))
    grid = np.unique(np.minimum(np.mean([x[:shortest] for x in xs], 0), min(x[-1] for x in xs)))
    ys = np.array([np.interp(grid, x, column(r, "score")) for x, r in zip(xs, rows, strict=True)])
    if len(ys) == 1:
        return grid, ys[0], np.zeros(len(grid))
    return grid, ys.mean(0), stdtrit(len(ys) - 1, 0.975) * ys.std(0, ddof=1) / np.sqrt(len(ys))

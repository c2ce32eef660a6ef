"""Eisner's chart in logarithms: slow, but with no limit on how sharp the scores may be."""

from __future__ import annotations

from typing import Any

import numpy as np

from semiparse.core.chart.rules import Floats

_JOINED, _RIGHT_ARC, _LEFT_ARC, _RIGHT_HALF, _LEFT_HALF = range(5)
_STEPS = (
    (_JOINED, _RIGHT_HALF, _LEFT_HALF, 0, 1),
    (_RIGHT_HALF, _RIGHT_ARC, _RIGHT_HALF, 1, 0),
    (_LEFT_HALF, _LEFT_HALF, _LEFT_ARC, 0, 0),
)
"""An item, its two parts, the first split after its start, and the gap between the parts."""


def marginals(scores: Floats) -> tuple[float, Floats]:
    """The log total and the arcs' probabilities for one matrix of scores, or -inf and zeros."""
    n = len(scores)
    inside, chance = np.full((5, n, n), -np.inf), np.zeros((5, n, n))
    inside[_RIGHT_HALF:, range(n), range(n)] = 0

    def parts(width: int, step: tuple[int, ...]) -> tuple[Any, Any]:
        _, left, right, first, gap = step
        start = np.arange(n - width)[:, None]
        split = start + first + np.arange(width)
        return (left, start, split), (right, split + gap, start + width)

    for width in range(1, n):
        i, j = np.arange(n - width), np.arange(width, n)
        for step in _STEPS:
            left, right = parts(width, step)
            inside[step[0], i, j] = total = np.logaddexp.reduce(inside[left] + inside[right], 1)
            if step[0] == _JOINED:
                inside[_RIGHT_ARC, i, j] = total + scores[j, i + 1]
                inside[_LEFT_ARC, i, j] = total + scores[i, j + 1]
    rooted = scores[:, 0] + inside[_LEFT_HALF, 0] + inside[_RIGHT_HALF, :, -1]
    log_total = float(np.logaddexp.reduce(rooted))
    if log_total == -np.inf:
        return log_total, np.zeros(scores.shape)

    roots = np.exp(rooted - log_total)
    chance[_LEFT_HALF, 0] = chance[_RIGHT_HALF, :, -1] = roots
    for width in range(n - 1, 0, -1):
        i, j = np.arange(n - width), np.arange(width, n)
        for step in reversed(_STEPS):
            if step[0] == _JOINED:
                chance[_JOINED, i, j] = chance[_RIGHT_ARC, i, j] + chance[_LEFT_ARC, i, j]
            left, right = parts(width, step)
            total = np.maximum(inside[step[0], i, j, None], -1e300)
            shares = np.exp(inside[left] + inside[right] - total) * chance[step[0], i, j, None]
            chance[left] += shares
            chance[right] += shares
    return log_total, np.column_stack([roots, chance[_RIGHT_ARC].T + chance[_LEFT_ARC]])

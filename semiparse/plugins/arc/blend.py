"""How much each scorer counts. Fitted on trees that neither has seen, it calibrates them too."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from semiparse.core.chart.arc_loss import Loss
from semiparse.core.chart.rules import Floats
from semiparse.plugins.arc.words import Singles

_LEAST, _MOST = 0.05, 2.0
_MOST_STEPS, _PROBE = 4, 0.01
_WAYS = np.tile(np.eye(2), 2)
_STIFFNESS = 1.0
"""The curvature that the loss of one known arc has, roughly."""
_MEMORY = 1500.0
"""Earlier trees count as at most so many arcs, since the scorers have changed."""


class Blend(NamedTuple):
    """A factor for each scorer's arcs and labels."""

    network_arcs: float = 0.45
    linear_arcs: float = 0.36
    network_labels: float = 0.4
    linear_labels: float = 0.4
    support: float = 100.0
    """How many arcs these rest on."""

    def checked(self) -> Blend:
        """Itself, if its numbers are sound."""
        if not (all(_LEAST <= n <= _MOST for n in self[:4]) and 0 < self.support <= _MEMORY):
            raise ValueError("its blend is out of range")
        return self

    def softened(self, factor: float) -> Blend:
        """A blend that is less sure."""
        return Blend(*[*(max(factor * own, _LEAST) for own in self[:4]), self.support])

    def arcs(self, network: Singles, linear: Singles) -> Singles:
        """The scores of arcs."""
        return self.network_arcs * network + self.linear_arcs * linear

    def labels(self, network: Singles, linear: Singles) -> Singles:
        """The scores of labels."""
        return self.network_labels * network + self.linear_labels * linear

    def fitted(
        self, scores: Sequence[Singles], loss: Callable[[Singles, Singles], Loss], arcs: int
    ) -> Blend:
        """Newton's method, held near this blend. ``scores`` are in the order of the factors."""
        start = factors = np.array(self[:4])
        stiffness = _STIFFNESS * self.support
        reach = 1 + min(arcs / self.support, 3) / 2  # a few odd trees must not upset the blend

        def assessed(factors: Floats) -> tuple[float, Floats]:
            blend, away = Blend(*factors.tolist()), factors - start
            value, arcs, labels = loss(blend.arcs(*scores[:2]), blend.labels(*scores[2:]))
            pairs = zip((arcs, arcs, labels, labels), scores, strict=True)
            slope = np.array([(slope * score).sum() for slope, score in pairs])
            return value + stiffness * (away @ away) / 2, slope + stiffness * away

        value, slope = assessed(factors)
        for _ in range(_MOST_STEPS):
            # Arcs and labels hardly interact, so one probe serves a factor of each.
            probes = [(assessed(factors + _PROBE * way)[1] - slope) / _PROBE for way in _WAYS]
            curvature = np.array(probes * 2) * np.kron(np.eye(2), np.ones((2, 2)))
            values, vectors = np.linalg.eigh((curvature + curvature.T) / 2)
            step = vectors / np.maximum(values, stiffness) @ vectors.T @ slope
            while abs(step).max() > _PROBE:
                trial = (factors - step).clip(start / reach, start * reach).clip(_LEAST, _MOST)
                if (found := assessed(trial))[0] < value:
                    factors, (value, slope) = trial, found
                    break
                step /= 2
            if abs(step).max() < 3 * _PROBE:
                break
        return Blend(*[*factors.round(4).tolist(), min(self.support + arcs, _MEMORY)])

"""How much each scorer counts. Fitted on trees that neither has seen, it calibrates them too."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from semiparse.core.chart.arc_loss import Loss
from semiparse.core.chart.rules import Floats
from semiparse.plugins.arc.words import Singles

_LEAST, _MOST = 0.05, 2.0
_STIFFNESS = 0.3
"""The curvature that the loss of one known arc has, roughly."""
_MEMORY = 1500
"""Earlier trees count as at most so many arcs, since the scorers have changed."""


class Blend(NamedTuple):
    """A factor for each scorer's arcs and labels."""

    network_arcs: float = 0.45
    linear_arcs: float = 0.5
    network_labels: float = 0.5
    linear_labels: float = 0.5
    support: float = 100
    """How many arcs these rest on."""

    def checked(self) -> Blend:
        """Itself, if its numbers are sound."""
        if not (all(_LEAST <= n <= _MOST for n in self[:4]) and 0 < self.support <= _MEMORY):
            raise ValueError("its blend is out of range")
        return self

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

        def gradient(factors: Floats) -> Floats:
            blend = Blend(*factors.tolist())
            _, arcs, labels = loss(blend.arcs(*scores[:2]), blend.labels(*scores[2:]))
            pairs = zip((arcs, arcs, labels, labels), scores, strict=True)
            return np.array([(slope * score).sum() for slope, score in pairs])

        slope = gradient(start)
        curvature = np.array([gradient(start + 0.02 * unit) - slope for unit in np.eye(4)]) / 0.02
        values, vectors = np.linalg.eigh((curvature + curvature.T) / 2)
        inverse = vectors / (abs(values) + stiffness) @ vectors.T
        for step in range(4):
            slope = gradient(factors) + stiffness * (factors - start) if step else slope
            factors = (factors - (inverse @ slope).clip(-0.15, 0.15)).clip(_LEAST, _MOST)
        return Blend(*factors.round(4).tolist()[:4], min(self.support + arcs, _MEMORY))  # type: ignore[call-arg]

"""The ``arc-ridge`` Grammar."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self

import attrs
import numpy as np

from semiparse.core.chart.projective import Batch
from semiparse.core.chart.rules import Floats, floats
from semiparse.core.options import learned, option
from semiparse.core.parse import lazy
from semiparse.plugins.dmv.convex.features import Keys, keys_of
from semiparse.plugins.dmv.extended import Extended

if TYPE_CHECKING:
    from semiparse.core.interfaces import Arrays

_RANGE = 60
"""No head of a word is more than so much log weight behind another, which keeps it possible."""


class Regression(NamedTuple):
    """The features that training met, in rising order, and their weights."""

    keys: Keys
    weights: Floats


def factors_of(log_weights: Floats) -> Floats:
    """Factors for matrices of arcs, scaled for each word."""
    return floats(np.exp(np.maximum(log_weights - log_weights.max(-1, keepdims=True), -_RANGE)))


@attrs.frozen(eq=False, slots=False)
class ArcRidge(Extended):
    """Arcs scored by a regression on their tags and by universal rules, alone or times a dmv."""

    default_inducer: ClassVar[str | None] = "convex"
    offers: ClassVar[frozenset[str]] = frozenset({"arc_regression"})

    mu: float = option(0.1, "What an arc scores for matching a universal rule.", least=0, most=10)
    sharpness: float = option(25.0, "The log weight of a unit of score.", least=0.01, most=100)
    regression: Regression | None = learned()

    @lazy
    def _licensed(self) -> tuple[Any, Any]:
        return self.trained.conventions.licensed(self.trained.layout.columns)

    def rewards(self, batch: Batch) -> Floats:
        """What each arc scores by the rules."""
        (root, arcs), (word, head) = self._licensed, np.indices((batch.length,) * 2)
        between = arcs[batch.tag[:, None, :], (word > head).astype(int), batch.tag[:, :, None]]
        return self.mu * floats(np.concatenate([root[batch.tag][..., None], between], 2))

    def for_parsing(self, batch: Batch) -> Batch:
        assert self.regression
        (known, weights), keys = self.regression, keys_of(batch)
        at = np.minimum(known.searchsorted(keys), len(known) - 1)
        scores = (weights[at] * (known[at] == keys)).sum(-1) + self.rewards(batch)
        return batch.times(factors_of(self.sharpness * scores))

    def dump(self) -> tuple[dict[str, Any], Arrays]:
        assert self.regression
        data, arrays = super().dump()
        return data, {**arrays, "features": self.regression.keys, "ridge": self.regression.weights}

    def restore(self, data: dict[str, Any], arrays: Arrays) -> Self:
        keys, weights = arrays["features"].astype(np.int64), floats(arrays["ridge"])
        if not (keys.size and keys.shape == weights.shape == (keys.size,)):
            raise ValueError("the weights do not fit the features")
        if not np.isfinite(weights).all():
            raise ValueError("a weight is not a number")
        return attrs.evolve(super().restore(data, arrays), regression=Regression(keys, weights))

"""A scoring strategy that needs nothing but marginals, and so suits any model."""

from __future__ import annotations

import math

import attrs
import numpy as np
from scipy.special import entr

import semiparse as sp


@attrs.frozen
class PartEntropy(sp.Scorer):
    """The entropy of the brackets or arcs, taken one by one, for each part to be annotated."""

    needs = frozenset({"marginals"})
    cost_power: float = sp.option(
        1.0, "Divide by the expected number of parts to this power.", least=0, most=2
    )

    def score(self, parse: sp.Parse) -> float:
        if parse.failed:
            return math.inf
        chances = np.fromiter(parse.marginals.values(), float).clip(0, 1)
        nats = entr(chances).sum()
        # A word's arcs are the outcomes of one choice. Each bracket is a choice: there, or not.
        if isinstance(next(iter(parse.marginals), None), sp.Span):
            nats += entr(1 - chances).sum()
        return float(nats / max(chances.sum(), 1) ** self.cost_power)


@sp.hookimpl
def semiparse_scorers() -> dict[str, type]:
    return {"part-entropy": PartEntropy}

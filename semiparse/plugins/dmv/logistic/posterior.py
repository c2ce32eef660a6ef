"""The variational E-step: each sentence goes through the chart with weights of its own."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import attrs
import numpy as np

from semiparse.core.chart.projective import Batch, Tables
from semiparse.core.chart.rules import Floats, floats, ints
from semiparse.plugins.dmv.logistic.gaussians import Draws, Experts, Moments

Prior = Sequence[Experts]
"""The experts of root, of child and of decide."""


class Round(NamedTuple):
    """A pass through the chart."""

    log_totals: Floats
    counts: list[Floats]
    expected: list[Floats]


class Posterior:
    """The variational parameters of a batch. Each tag of each sentence is a kind to the chart."""

    def __init__(self, batch: Batch, prior: Prior, shares: Floats, biases: Tables) -> None:
        """``shares`` has each expert's share in each tag's logits."""
        size, self._biases, self._weight = len(batch), biases, batch.weight
        self._rows = np.arange(size)[:, None]
        pairs, kind = np.unique(batch.tag * np.int64(size) + self._rows, return_inverse=True)
        self._tag, sentence = np.divmod(pairs, size)
        self._batch = attrs.evolve(batch, kind=kind.reshape(size, -1), weight=np.ones(size))
        self.draws = [
            Draws(prior[0], ints(self._rows.ravel()), np.ones((size, 1))),
            *(Draws(experts, sentence, shares[self._tag]) for experts in prior[1:]),
        ]

    def chart(self) -> Round:
        """The distribution over trees that is best for the present draws."""
        batch, biases = self._batch, self._biases
        (root, child, decide), expected = zip(*(d.weights() for d in self.draws), strict=True)
        heads, tags = len(child), root.shape[-1]
        factors = np.ones((len(batch), batch.length, batch.length + 1))
        factors[..., 0] = root[self._rows, 0, batch.tag]
        by_valence, table = child.reshape(heads, 2, -1, tags), biases.child[self._tag, :, :tags]
        table[..., 0] *= by_valence[:, :, 0]
        table[..., 1] *= by_valence[:, :, -1]
        decide = biases.decide[self._tag] * decide.reshape(heads, 2, 2, 2)
        tables = Tables(biases.root[:tags], table, decide, biases.distance)
        log_totals, seen, marginals = batch.times(factors).expect(tables, marginals=True)
        roots = np.zeros(root.shape)
        np.add.at(roots[:, 0], (self._rows, batch.tag), marginals[..., 0])
        if by_valence.shape[2] == 1:
            children = seen.child[..., 0] + seen.child[..., 1]
        else:
            children = seen.child.swapaxes(2, 3).reshape(child.shape)
        return Round(log_totals, [roots, children, seen.decide.reshape(-1, 4, 2)], list(expected))

    def divergences(self, prior: Prior) -> Floats:
        """What each sentence's bound lacks of its log total."""
        pairs = zip(self.draws, prior, strict=True)
        return floats(np.sum([np.bincount(d.sentence, d.divergences(p)) for d, p in pairs], 0))

    def improve(self, prior: Prior, steps: int) -> tuple[Floats, list[Moments]]:
        """Update trees and draws in turn. Return each sentence's last bound, and the moments."""
        for left in reversed(range(steps)):
            bounds, counts, expected = self.chart()
            if not left:
                bounds -= self.divergences(prior)
            for number, draws in enumerate(self.draws):
                draws.improve(prior[number], counts[number], expected[number])
        weight = self._weight * np.isfinite(bounds)
        return bounds, [d.moments(p, weight) for d, p in zip(self.draws, prior, strict=True)]

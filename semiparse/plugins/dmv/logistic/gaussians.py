"""Gaussian experts, and the variational posteriors of the sentences' draws from them.

Arrays are by row, multinomial and outcome: a row holds one head's multinomials of one size. Each
sentence draws once from each expert that it can use, and a head's logits are the mean of its
experts' draws. The posterior of a draw is Gaussian with a diagonal covariance.
"""

from __future__ import annotations

import itertools
from typing import NamedTuple

import attrs
import numpy as np

from semiparse.core.chart.rules import Floats, Ints
from semiparse.core.parse import lazy

_SHARE = 0.8
"""How the bound on a step's curvature is split between means and variances, in favour of means."""


def _summed(values: Floats) -> Floats:
    """Sums over the outcomes. NumPy's own are slow on so short an axis."""
    outcomes = values.shape[-1]
    return (values.reshape(-1, outcomes) @ np.ones(outcomes)).reshape(*values.shape[:-1], 1)


def _times(vectors: Floats, matrices: Floats) -> Floats:
    """Each row's vectors, times their multinomial's matrix."""
    result = np.empty(vectors.shape)
    np.matmul(vectors.swapaxes(0, 1), matrices, out=result.swapaxes(0, 1))
    return result


class Moments(NamedTuple):
    """By expert: weighted sums over draws of 1, of the offset from the mean, and of its square."""

    weight: Floats
    first: Floats
    second: Floats


@attrs.frozen(eq=False, slots=False)
class Experts:
    """The prior."""

    mean: Floats
    covariance: Floats

    @lazy
    def spectrum(self) -> tuple[Floats, Floats]:
        """The eigenvalues and eigenvectors of each precision matrix."""
        values, vectors = np.linalg.eigh(self.covariance)
        return 1 / values, vectors

    @lazy
    def diagonal(self) -> Floats:
        """The diagonal of each precision matrix."""
        values, vectors = self.spectrum
        return (vectors**2 * values[..., None, :]).sum(-1)  # type: ignore[no-any-return]

    def fitted(self, moments: Moments) -> Experts:
        """The M-step. An expert that nothing drew from stays as it is."""
        mean, covariance, used = self.mean.copy(), self.covariance.copy(), moments.weight > 0
        weight = moments.weight[used, None, None]
        shift = moments.first[used] / weight
        mean[used] += shift
        square = shift[..., None] * shift[..., None, :]
        covariance[used] = moments.second[used] / weight[..., None] - square
        return Experts(mean, covariance)


class Draws:
    """The posteriors of some sentences' draws."""

    def __init__(self, prior: Experts, sentence: Ints, shares: Floats) -> None:
        """For each head, give its sentence and each expert's share in its logits."""
        from scipy.sparse import csr_array

        head, expert = np.nonzero(shares)
        size = int(sentence.max()) + 1
        pairs, draw = np.unique(expert * size + sentence[head], return_inverse=True)
        average = csr_array((shares[head, expert], (head, draw)))
        self._powers = [average.power(power) for power in (1, 2, 3)]
        self._plain = np.array_equal(head, draw)
        expert, self.sentence = np.divmod(pairs, size)
        starts = np.searchsorted(expert, np.arange(len(prior.mean) + 1)).tolist()
        ranges = enumerate(itertools.pairwise(starts))
        self._experts = [(number, slice(a, b)) for number, (a, b) in ranges if a < b]
        self.mean, self.variance = prior.mean[expert], 1 / prior.diagonal[expert]

    def _mixed(self, values: Floats, power: int, back: bool = False) -> Floats:
        """From draws to heads or back, by a power of the shares."""
        if self._plain:
            return values
        matrix = self._powers[power - 1].T if back else self._powers[power - 1]
        mixed: Floats = matrix @ values.reshape(len(values), -1)
        return mixed.reshape(-1, *values.shape[1:])

    def weights(self) -> tuple[Floats, Floats]:
        """By head: the bound on exp E[log probability], and each outcome's share of its divisor."""
        weights = np.exp(self._mixed(self.mean, 1))
        expected = np.exp(self._mixed(self.variance, 2) / 2) * weights
        inverse = 1 / _summed(expected)
        weights *= inverse
        expected *= inverse
        return weights, expected

    def divergences(self, prior: Experts) -> Floats:
        """Each draw's KL divergence from the prior."""
        result, (values, vectors) = np.zeros(len(self.mean)), prior.spectrum
        for e, rows in self._experts:
            offset = _times(self.mean[rows] - prior.mean[e], vectors[e])
            ratio = self.variance[rows] * prior.diagonal[e]
            terms = offset**2 * values[e] + ratio - np.log(self.variance[rows] * values[e])
            result[rows] = (terms.sum((1, 2)) - values[e].size) / 2
        return result

    def slopes(self, counts: Floats, expected: Floats) -> tuple[Floats, Floats]:
        """The gradient of the sentences' log totals by the means, and -2 times it by variances."""
        predicted = _summed(counts) * expected
        return self._mixed(counts - predicted, 1, True), self._mixed(predicted, 2, True)

    def improve(self, prior: Experts, counts: Floats, expected: Floats) -> None:
        """Raise the bound, given the heads' counts under the present `weights`.

        The curvature of log-sum-exp is at most 1/2 (Böhning). With that in its place the best
        means and variances have closed forms, so no step needs a line search.
        """
        (values, vectors), totals = prior.spectrum, _summed(counts)
        pull, push = self.slopes(counts, expected)
        stiff_mean = self._mixed(totals, 1, True) / (2 * _SHARE)
        stiff_variance = self._mixed(totals, 3, True) / (4 * (1 - _SHARE))
        for e, rows in self._experts:
            stiff = stiff_mean[rows]
            target = _times(pull[rows] + stiff * (self.mean[rows] - prior.mean[e]), vectors[e])
            target /= values[e] + stiff
            self.mean[rows] = prior.mean[e] + _times(target, vectors[e].swapaxes(1, 2))
            stiff = stiff_variance[rows]
            linear = prior.diagonal[e] + push[rows] - stiff * self.variance[rows]
            self.variance[rows] = 2 / (linear + np.sqrt(linear**2 + 4 * stiff))

    def moments(self, prior: Experts, weight: Floats) -> Moments:
        """What the M-step needs, given each sentence's weight."""
        total = np.zeros(len(prior.mean))
        first, second = np.zeros_like(prior.mean), np.zeros_like(prior.covariance)
        diagonal, weight = np.arange(prior.mean.shape[-1]), weight[self.sentence]
        for e, rows in self._experts:
            offset = self.mean[rows] - prior.mean[e]
            weighted = weight[rows, None, None] * offset
            total[e], first[e] = weight[rows].sum(), weighted.sum(0)
            second[e] = weighted.transpose(1, 2, 0) @ offset.swapaxes(0, 1)
            second[e][:, diagonal, diagonal] += np.tensordot(weight[rows], self.variance[rows], 1)
        return Moments(total, first, second)

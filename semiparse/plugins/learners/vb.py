"""The ``vb`` Learner."""

from __future__ import annotations

from typing import Any, ClassVar

import attrs
import numpy as np

from semiparse.core.chart.rules import Floats
from semiparse.core.estimation import Parametric
from semiparse.core.options import option
from semiparse.plugins.learners.steps import LIKELIHOOD, Alternating, Estimate, MStep, log_weight


class Variational(MStep):
    """Finds each multinomial's Dirichlet posterior, and weights of exp E[log probability].

    With that posterior, the bound on the log evidence is the entropy of the E-step's trees plus
    log B(prior + counts) - log B(prior). That holds whatever weights the E-step used.
    """

    def __init__(self, start: Parametric, alpha: float) -> None:
        self._start, self._own = start, start.multinomials
        self._prior = np.nan_to_num(self._own.prior, nan=alpha)
        self._live = self._prior > 0
        self._group = np.unique(self._own.group[self._live], return_inverse=True)[1]
        self._log_prior_beta = self._log_beta(self._prior[self._live])

    def _log_beta(self, live: Floats) -> float:
        from scipy.special import gammaln

        return float(gammaln(live).sum() - gammaln(np.bincount(self._group, live)).sum())

    def _weights(self, live: Floats) -> Floats:
        from scipy.special import digamma

        weights = np.zeros(len(self._live))
        expected_log = digamma(live) - digamma(np.bincount(self._group, live))[self._group]
        weights[self._live] = np.exp(expected_log)
        return weights

    def __call__(self, grammar: Parametric, counts: Floats) -> Estimate:
        posterior = self._prior + self._own.counted + counts
        live = posterior[self._live]
        evidence = self._log_beta(live) - self._log_prior_beta
        return Estimate(
            lambda: self._start.reweighted(self._weights(live)),
            lambda: self._start.reweighted(self._own.normalised(posterior)),
            evidence - log_weight(counts, grammar.multinomials.weights),
        )

    def objective(self, of_e_step: str) -> str:
        return f"variational {'bound' if of_e_step == LIKELIHOOD else of_e_step}"


@attrs.frozen(slots=False)
class Vb(Alternating):
    """Variational Bayes with a Dirichlet prior. It returns the posterior mean."""

    needs: ClassVar[frozenset[str]] = Parametric.offers

    alpha: float = option(
        0.25, "The Dirichlet parameter; below 1 favours sparse grammars.", least=0.01, most=1e6
    )

    def m_step(self, start: Any) -> MStep:
        return Variational(start, self.alpha)

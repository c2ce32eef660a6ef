"""The ``tsg`` Learner."""

from __future__ import annotations

from collections.abc import Iterable
from typing import ClassVar

import attrs
import numpy as np

from semiparse.core.chart.projective import Tables
from semiparse.core.chart.rules import Floats, ints
from semiparse.core.data import Sentence
from semiparse.core.errors import log
from semiparse.core.interfaces import Grammar, Learner, Step, Training
from semiparse.core.options import option
from semiparse.plugins.dmv.corpus import Corpus
from semiparse.plugins.dmv.tsg.franchise import TYPES, Franchise
from semiparse.plugins.dmv.tsg.grammar import Derivations, Sample, Tsg

_OBJECTIVE = "log probability of the derivations"
_SMOOTHING = 0.1
"""Added to each count of the dmv that proposes."""


class Sampler:
    """A chain over derivations, tables and the base distribution."""

    def __init__(self, start: Tsg, corpus: Corpus, rng: np.random.Generator) -> None:
        self.proposer, self._batches, self._rng = start, corpus.batches, rng
        tag_of = start.trained.layout.tag_of
        words = sum(np.bincount(b.kind.ravel(), minlength=len(tag_of)) for b in self._batches) + 1.0
        shares = words / np.bincount(tag_of, words)[tag_of]
        self.sample = Sample(start.trained.weights, np.full(TYPES, 0.5), shares, [])
        self._nodes = sum(5 * batch.tag.size for batch in self._batches)

    def sweep(self) -> tuple[float, float]:
        """Offer each sentence a new derivation. Returns the share taken, and their log chance."""
        grammar, sample, rng = self.proposer, self.sample, self._rng
        franchise, first = grammar.seated(sample, self._nodes), not sample.derivations
        proposal = np.log(grammar.rule_weights(grammar.trained.weights, sample.shares))
        each = sample.derivations or [
            Derivations(b.kind, 0 * b.kind, np.zeros((len(b), 5 * b.length - 2), np.int32))
            for b in self._batches
        ]
        totals = np.zeros(2)
        for batch, some in zip(self._batches, each, strict=True):
            proposed = batch.sample(grammar.tables, rng)[1]
            totals += franchise.resample(*some, proposed, proposal, rng, first)
        used = np.zeros(2 * self._nodes + 1, bool)
        for some in each:
            used[some.seats] = True
        number = ints(np.append(used[:-1].cumsum() - 1, -1))
        self._franchise: Franchise = franchise
        self.sample = sample._replace(derivations=[d._replace(seats=number[d.seats]) for d in each])
        return totals[0] / sum(map(len, self._batches)), totals[1]

    def redraw_base(self, alpha: float) -> None:
        """Draw the base's rules and chances of a site, given the fragment at each table."""
        sample, own = self.sample, self.proposer.trained
        kinds, tag_of = len(sample.shares), own.layout.tag_of
        rules, sites = np.zeros(kinds * (2 * kinds + 9)), np.ones((TYPES, 2))
        met = np.zeros(self._nodes, np.uint8)
        for some in sample.derivations:
            self._franchise.tally(*some, met, rules, sites)
        root, child, decide = np.split(rules, [kinds, kinds * (2 * kinds + 1)])
        by_tag = np.eye(tag_of.max() + 1)[tag_of]
        child = (child.reshape(kinds, 2, kinds) @ by_tag)[..., None] * [1, 0]
        seen = Tables(root @ by_tag, child, decide.reshape(kinds, 2, 2, 2))
        counts = own.layout.counts(seen, sample.base) + np.nan_to_num(own.layout.prior, nan=alpha)
        base = own.layout.normalised(self._rng.gamma(counts))
        self.sample = sample._replace(base=base, cuts=self._rng.beta(sites[:, 1], sites[:, 0]))

    def counts(self) -> Floats:
        """The proposing dmv's counts in the present trees."""
        tables, pairs = (
            self.proposer.tables,
            zip(self._batches, self.sample.derivations, strict=True),
        )
        each = (batch.count(tables, some.heads) for batch, some in pairs)
        return self.proposer.counts(sum(each, tables.zeros()))


@attrs.frozen(slots=False)
class TsgSampling(Learner):
    """Blocked Metropolis-Hastings over the derivations of a tsg (Blunsom and Cohn 2010)."""

    grammar: ClassVar[str] = "tsg"
    needs: ClassVar[frozenset[str]] = Tsg.offers
    takes_partial: ClassVar[bool] = True

    iterations: int = option(150, "Sweeps over the sentences.", least=1)
    alpha: float = option(1.0, "The Dirichlet parameter of each base rule.", least=0.01, most=1e6)

    def learn(self, grammar: Tsg, examples: Iterable[Sentence], training: Training) -> Grammar:
        rng = np.random.default_rng(training.seed)
        start, corpus = grammar.begin(examples, rng)
        sampler = Sampler(start, corpus, rng)
        for sweep in range(1, self.iterations + 1):
            taken, value = sampler.sweep()
            sampler.redraw_base(self.alpha)
            sampler.proposer = start.maximise(sampler.counts() + _SMOOTHING)
            training.on_step(Step(_OBJECTIVE, value))
            if sweep % start.pace.log_every == 0:
                log.info(
                    "Sweep %s: %s %.1f, %.0f%% accepted", sweep, _OBJECTIVE, value, 100 * taken
                )
        return attrs.evolve(sampler.proposer, sample=sampler.sample)

"""The ``convex`` and ``convex-dmv`` Learners."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator
from typing import ClassVar, NamedTuple

import attrs
import numpy as np

from semiparse.core.chart.projective import FLAT, Batch, Tables
from semiparse.core.chart.rules import Floats, Ints
from semiparse.core.data import Sentence
from semiparse.core.errors import log
from semiparse.core.interfaces import Grammar, Learner, Step, Training
from semiparse.core.options import option
from semiparse.plugins.dmv.convex.features import Ridge
from semiparse.plugins.dmv.convex.grammar import ArcRidge, Regression, factors_of
from semiparse.plugins.dmv.corpus import Corpus
from semiparse.plugins.learners.em import Em
from semiparse.plugins.learners.steps import Maximise, log_weight

_ALPHA = 0.1
"""Added to each count of the dmv."""


class Iterate(NamedTuple):
    """A point in the hull of trees. No other's objective is lower by more than ``gap``."""

    arcs: Floats
    weights: Floats
    objective: float
    gap: float


def _arcs_of(ridge: Ridge, trees: Iterable[Ints]) -> Floats:
    return ridge.joined(heads[..., None] == np.arange(heads.shape[1] + 1) for heads in trees)


def frank_wolfe(grammar: ArcRidge, corpus: Corpus, ridge: Ridge) -> Iterator[Iterate]:
    """Minimise the regression's loss less the arcs' rewards, of which the biases are part."""
    batches = [Batch(0 * b.tag, factors=b.factors) for b in corpus.batches]
    rewards = ridge.joined(
        grammar.rewards(b) + grammar.log_biases(b) / grammar.sharpness for b in corpus.batches
    )

    def corner(scores: Floats) -> Floats:
        pairs = zip(batches, ridge.split(scores), strict=True)
        return _arcs_of(ridge, (b.times(factors_of(some)).best(FLAT)[1] for b, some in pairs))

    arcs = ridge.joined(batch.marginals(FLAT)[1] for batch in batches)
    for step in itertools.count():
        weights, predicted, loss = ridge.fit(arcs)
        downhill = predicted + rewards - arcs
        way = corner(downhill) - arcs
        objective = loss - float(ridge.weight @ (rewards * arcs))
        yield Iterate(arcs, weights, objective, float(ridge.weight @ (downhill * way)))
        arcs = arcs + 2 / (step + 2) * way


@attrs.frozen(slots=False)
class Convex(Learner):
    """Finds the trees that a regression on arcs predicts best (Grave and Elhadad 2015)."""

    grammar: ClassVar[str] = "arc-ridge"
    needs: ClassVar[frozenset[str]] = ArcRidge.offers
    takes_partial: ClassVar[bool] = True

    penalty: float = option(1e-3, "The weight of the regression's squared norm.", least=1e-9)
    iterations: int = option(200, "The most steps of Frank-Wolfe.", least=1)
    gap: float = option(3e-3, "Stop at a smaller duality gap.", least=0)

    def learn(self, grammar: ArcRidge, examples: Iterable[Sentence], training: Training) -> Grammar:
        start, corpus = grammar.begin(examples, np.random.default_rng(training.seed))
        ridge = Ridge(corpus.batches, self.penalty)
        weights = self._solved(start, corpus, ridge, training).weights
        flat = start.reweighted(np.ones_like(start.trained.weights))
        return attrs.evolve(flat, regression=Regression(ridge.keys, weights))

    def _solved(self, start: ArcRidge, corpus: Corpus, ridge: Ridge, training: Training) -> Iterate:
        for point in itertools.islice(frank_wolfe(start, corpus, ridge), self.iterations):
            training.on_step(Step("rewards less loss", -point.objective, "Frank-Wolfe"))
            if point.gap < self.gap:
                break
        log.info("Frank-Wolfe: objective %.5f, duality gap %.5f", point.objective, point.gap)
        return point


@attrs.frozen(slots=False)
class ConvexDmv(Convex):
    """Trains convex and a dmv apart, and then on the trees they agree on (Jiang et al. 2017)."""

    rounds: int = option(20, "The most rounds of joint training.", least=0)

    def learn(self, grammar: ArcRidge, examples: Iterable[Sentence], training: Training) -> Grammar:
        grammar = grammar.filled(leaves=True, length_penalty=0.1)
        start, corpus = grammar.begin(examples, np.random.default_rng(training.seed))
        ridge, m_step = Ridge(corpus.batches, self.penalty), Maximise(start, _ALPHA)
        weights, predicted, _ = ridge.fit(self._solved(start, corpus, ridge, training).arcs)
        dmv = Em(alpha=_ALPHA).learn(start, corpus, attrs.evolve(training, dev_score=None))
        assert isinstance(dmv, ArcRidge)
        rewards = ridge.joined(map(start.rewards, corpus.batches))
        words, arcs = sum(b.weight.sum() * b.length for b in corpus.batches), np.zeros(0)
        for _ in range(self.rounds):
            tables, scores = dmv.tables, ridge.split(start.sharpness * (predicted + rewards))
            pairs = zip(corpus.batches, scores, strict=True)
            trees = [batch.times(factors_of(some)).best(tables)[1] for batch, some in pairs]
            earlier, arcs = arcs, _arcs_of(ridge, trees)
            if np.array_equal(earlier, arcs):
                break
            each = (b.count(tables, heads) for b, heads in zip(corpus.batches, trees, strict=True))
            seen = sum(each, tables.zeros())
            counts = dmv.counts(seen)
            dmv = start.maximise(counts + _ALPHA)
            weights, predicted, loss = ridge.fit(arcs)
            value = _log_weight(seen, dmv.tables) + m_step(dmv, counts).gain
            value += start.sharpness * words * (float(ridge.weight @ (rewards * arcs)) - loss)
            value += sum(map(_log_distance, corpus.batches, trees, itertools.repeat(tables)))
            training.on_step(Step("joint objective", float(value), "joint"))
        return attrs.evolve(dmv, regression=Regression(ridge.keys, weights))


def _log_weight(seen: Tables, tables: Tables) -> float:
    pairs = zip(seen.counted, tables.counted, strict=True)
    return sum(log_weight(counts, weights) for counts, weights in pairs)


def _log_distance(batch: Batch, heads: Ints, tables: Tables) -> float:
    lengths = np.minimum(abs(heads - 1 - np.arange(batch.length)), len(tables.distance) - 1)
    return float(batch.weight @ (np.log(tables.distance)[lengths] * (heads > 0)).sum(1))

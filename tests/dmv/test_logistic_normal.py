"""The logistic-normal learners, against sampling, enumeration and finite differences."""

from types import SimpleNamespace

import attrs
import numpy as np
import pytest
from dependency_enumeration import all_heads, weight
from scipy.special import softmax

from semiparse.core.data import Arc, DependencyTree
from semiparse.core.errors import SetupError
from semiparse.core.interfaces import Training
from semiparse.plugins.dmv.grammar import Dmv
from semiparse.plugins.dmv.logistic.gaussians import Experts
from semiparse.plugins.dmv.logistic.learner import (
    LogisticNormal,
    SharedLogisticNormal,
    point_estimate,
)
from semiparse.plugins.dmv.logistic.posterior import Posterior
from semiparse.plugins.dmv.parser import SplitHead

TAGS = ["DET", "NOUN", "PRON", "VERB", "AUX"]
LEARNERS = [LogisticNormal(), SharedLogisticNormal()]
GRAMMARS = [Dmv(), Dmv(extended=True, backoff=False, tie=True, length_penalty=0.3, rule_bias=1.0)]


def example(tags, heads=(), weight=1.0):
    parts = [Arc(head, word, None) for word, head in enumerate(heads, 1) if head is not None]
    return DependencyTree(tags, tags, parts=parts, weight=weight)


def examples(size=60):
    rng = np.random.default_rng(0)
    return [example(rng.choice(TAGS, n).tolist()) for n in rng.integers(1, 7, size)]


def learned(learner, data, grammar=GRAMMARS[0], jobs=1, **options):
    steps, learner = [], attrs.evolve(learner, **{"iterations": 6, **options})
    grammar = learner.learn(grammar, data, Training(SplitHead(), jobs=jobs, on_step=steps.append))
    return grammar.trained.weights, np.array([step.value for step in steps])


class Tiny:
    """One sentence, under a prior with random means."""

    def __init__(self, learner, grammar, heads=()):
        self.rng = np.random.default_rng(0)
        sentence = example(["NOUN", "VERB", "PRON"], heads)
        start, corpus = grammar.start([sentence], self.rng)
        self.grammar, self.layout = start.scrambled(self.rng), start.trained.layout
        self.shares = learner.shares(start)
        self.prior = learner.prior(self.grammar, self.shares)
        self.batch = attrs.evolve(corpus.batches[0], exact=True)
        self.biases = start.reweighted(np.ones(self.layout.size)).tables
        by_tag = self.shares[self.layout.row]
        self.posterior = Posterior(self.batch, self.prior, by_tag, self.biases)

    def bound(self, prior=None):
        return (self.posterior.chart()[0] - self.posterior.divergences(prior or self.prior))[0]

    def likelihood(self, size=40_000):
        """The mean, over grammars drawn from the prior, of the sum over all trees."""
        draws = []
        for experts, mix in zip(self.prior, [[[1]], self.shares, self.shares], strict=True):
            noise = self.rng.normal(size=(*experts.mean.shape, size))
            logits = experts.mean[..., None] + np.linalg.cholesky(experts.covariance) @ noise
            draws.append(softmax(np.tensordot(mix, logits, 1), axis=2))
        root, child, decide = draws[0][0, 0], *(d[self.layout.row] for d in draws[1:])
        child = np.broadcast_to(child.reshape(3, 2, -1, 3, size), (3, 2, 2, 3, size))
        arrays = root, child.swapaxes(2, 3), decide.reshape(3, 2, 2, 2, size)
        drawn = SimpleNamespace(counted=arrays, distance=[1])
        tags = self.batch.tag[0]
        trees = [[weight(h, t, tags, tags) for t in (drawn, self.biases)] for h in all_heads(3)]
        return np.log(sum(each * bias for each, bias in trees).mean())


@pytest.mark.parametrize("grammar", GRAMMARS)
@pytest.mark.parametrize("learner", LEARNERS)
class TestEither:
    def test_the_bound_never_falls(self, learner, grammar):
        known = [example(TAGS[:4], [2, 4, 4, 0], 3.0), example(TAGS[1:4], [3, None, None], 0.5)]
        bounds = learned(learner, examples() + known, grammar, iterations=20, steps=1)[1]
        assert len(bounds) == 20
        assert (np.diff(bounds) > 0).all()

    def test_the_bound_rises_to_a_little_below_the_likelihood(self, learner, grammar):
        tiny = Tiny(attrs.evolve(learner, variance=0.1, correlation=0.1), grammar)
        bounds = [tiny.posterior.improve(tiny.prior, 1)[0][0] for _ in range(30)]
        assert (np.diff(bounds) > -1e-12).all()
        assert bounds[0] < bounds[-1] < tiny.likelihood() < bounds[-1] + 0.6

    def test_a_narrow_prior_gives_the_likelihood_of_its_mean(self, learner, grammar):
        tiny = Tiny(attrs.evolve(learner, variance=1e-3, correlation=0), grammar, [2, None, None])
        tiny.posterior.improve(tiny.prior, 3)
        tables = point_estimate(tiny.grammar, tiny.prior, tiny.shares).tables
        assert tables.child == pytest.approx(tiny.grammar.tables.child, abs=1e-4)
        assert tiny.bound() == pytest.approx(tiny.batch.log_totals(tables)[0], abs=0.01)

    def test_the_gradients_equal_finite_differences(self, learner, grammar):
        tiny = Tiny(learner, grammar)
        tiny.posterior.improve(tiny.prior, 1)
        _, counts, expected = tiny.posterior.chart()
        for draws, *seen in zip(tiny.posterior.draws, counts, expected, strict=True):
            pull, push = draws.slopes(*seen)
            for values, gradient in (draws.mean, pull), (draws.variance, -push / 2):
                step, ends = 1e-5 * tiny.rng.normal(size=values.shape), []
                for move in 1, -2, 1:
                    values += move * step
                    ends.append(tiny.posterior.chart().log_totals[0])
                assert (ends[0] - ends[1]) / 2 == pytest.approx((gradient * step).sum(), abs=1e-11)

    def test_each_step_ends_where_the_bound_is_flat(self, learner, grammar):
        tiny = Tiny(learner, grammar)
        moments = tiny.posterior.improve(tiny.prior, 200)[1]
        for draws in tiny.posterior.draws:
            for values in draws.mean, draws.variance:
                step, ends = 1e-5 * tiny.rng.normal(size=values.shape), []
                for move in 1, -2, 1:
                    values += move * step
                    ends.append(tiny.bound())
                assert ends[0] == pytest.approx(ends[1], abs=1e-10)
        fitted, ends = list(map(Experts.fitted, tiny.prior, moments)), []
        for move in 1e-5, -1e-5:
            moved = [Experts(e.mean + move, e.covariance * (1 + move) + move) for e in fitted]
            ends.append(tiny.bound(moved))
        assert ends[0] == pytest.approx(ends[1], abs=1e-10)

    def test_threads_change_nothing(self, learner, grammar):
        one, three = (learned(learner, examples(), grammar, jobs)[0] for jobs in (1, 3))
        assert np.array_equal(one, three)


def test_the_shared_form_with_nothing_tied_is_the_plain_one():
    plain, shared = (learned(learner, examples())[0] for learner in LEARNERS)
    assert np.array_equal(learned(SharedLogisticNormal(tied="none"), examples())[0], plain)
    assert not np.allclose(shared, plain, atol=1e-3)


def test_covariances_start_from_families():
    tiny = Tiny(LogisticNormal(), Dmv())
    assert list(tiny.layout.tags) == ["NOUN", "PRON", "VERB"]
    assert tiny.prior[1].covariance[2, 0].tolist() == [[1, 0.5, 0], [0.5, 1, 0], [0, 0, 1]]


@pytest.mark.parametrize("learner", LEARNERS)
def test_a_weight_is_a_repeat_and_an_example_with_no_tree_is_nothing(learner):
    first, *rest = examples()
    crossing, grammar = example(TAGS[:4], [3, 4, None, None]), Dmv(init="uniform")
    weighted = learned(learner, [attrs.evolve(first, weight=3.0), crossing, *rest], grammar)
    for a, b in zip(weighted, learned(learner, [first] * 3 + rest, grammar), strict=True):
        assert a == pytest.approx(b, rel=1e-5)


def test_whole_trees_go_on_teaching():
    tree = example(["DET", "NOUN"], [0, 1])
    weights, bounds = learned(LogisticNormal(), [tree] * 3 + [example(tree.tags)], iterations=20)
    assert weights[0] > 0.97
    assert bounds[0] < bounds[-1]


@pytest.mark.parametrize(
    ("learner", "grammar", "cause"),
    [
        (LogisticNormal(), Dmv(extended=True), "backoff=false"),
        (LogisticNormal(), Dmv(lexical=True), "lexical=false"),
        (SharedLogisticNormal(tied="nuons"), Dmv(), "nouns"),
        (SharedLogisticNormal(), Dmv(rules="none"), "no families"),
    ],
)
def test_refusals(learner, grammar, cause):
    with pytest.raises(SetupError, match=cause):
        learned(learner, examples(), grammar)

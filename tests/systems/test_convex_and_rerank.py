"""Frank-Wolfe's certificate, the joint objective, and the reranker's probabilities."""

import itertools

import numpy as np
import pytest
from dependency_enumeration import all_heads
from scipy.optimize import minimize
from tagged_text import clauses, tagged

import semiparse as sp
from semiparse.core.interfaces import Training
from semiparse.plugins.dmv.convex.features import Ridge, keys_of
from semiparse.plugins.dmv.convex.grammar import ArcRidge
from semiparse.plugins.dmv.convex.learners import ConvexDmv, frank_wolfe
from semiparse.plugins.dmv.parser import SplitHead
from semiparse.plugins.dmv.rerank.grammar import words_of
from semiparse.plugins.dmv.rerank.history import Forest, History


def test_the_duality_gap_closes_on_the_minimum_over_all_mixtures_of_trees():
    text = tagged("DET NOUN VERB", "NOUN VERB NOUN", "ADJ NOUN VERB")
    start, corpus = ArcRidge().begin(text, np.random.default_rng(0))
    (batch,), penalty, real = corpus.batches, 0.1, np.tile(~np.eye(3, 4, 1, bool).ravel(), 3)
    ridge, corners = Ridge([batch], penalty), np.eye(4)[np.array(all_heads(3))].reshape(7, -1)
    x = (keys_of(batch).reshape(36, -1, 1) == ridge.keys).sum(1)[real]
    solve = np.linalg.solve(x.T @ x / 9 + penalty * np.eye(x.shape[1]), x.T / 9)

    def objective(mixtures):
        y = (mixtures.reshape(3, 7) @ corners).ravel()[real]
        w, rewards = solve @ y, start.rewards(batch).ravel()[real]
        return ((y - x @ w) ** 2).sum() / 18 + penalty * w @ w / 2 - rewards @ y / 9

    whole = {"type": "eq", "fun": lambda mixtures: mixtures.reshape(3, 7).sum(1) - 1}
    least = minimize(
        objective, np.full(21, 1 / 7), bounds=[(0, 1)] * 21, constraints=whole, tol=1e-12
    )
    points = list(itertools.islice(frank_wolfe(start, corpus, ridge), 400))
    assert all(p.objective - p.gap - 1e-6 <= least.fun <= p.objective + 1e-6 for p in points)
    assert points[-1].gap < 1e-3 < 0.02 < points[0].gap


def test_arcs_share_a_feature_only_if_they_agree_in_it():
    _, corpus = ArcRidge().begin(tagged("A B A B C"), np.random.default_rng(0))
    keys = keys_of(corpus.batches[0])[0]
    assert (keys[0, 2] == keys[2, 4]).tolist() == [True, False, False, True, True, True, True]
    assert not np.isin(keys[0, 2], keys[2, 2]).any() and len(set(keys[0, 2])) == 7


def test_joint_training_never_lowers_its_objective():
    rng, steps = np.random.default_rng(0), []
    text = tagged(*(" ".join(rng.choice(list("ABCD"), 7)) for _ in range(80)))
    grammar = ArcRidge(rules="none", sharpness=2, init="random")
    ConvexDmv(iterations=10).learn(grammar, text, Training(SplitHead(), on_step=steps.append))
    joint = [step.value for step in steps if step.stage == "joint"]
    assert len(joint) > 1 and np.diff(joint).min() > -1e-6


def test_the_rerankers_probabilities_are_those_of_its_story():
    history = History.of(Forest.of([([0, 1], [0, 0], [2, 0])] * 5), np.ones(5))

    def chance(prior, levels):
        for _ in range(levels):  # each context was seen five times, with one outcome
            prior = (1 + prior) / 2
        return prior

    # One root, one dependent and four stops; there is only one word to draw.
    (found,) = history.log_chances(Forest.of([([0, 1], [0, 0], [2, 0])]), 2, 1)
    assert found == pytest.approx(6 * np.log(chance(1 / 3, 5)))


def test_the_rerankers_probabilities_sum_to_nearly_one():
    seen = [([0], [1], [0]), ([0, 1], [0, 1], [2, 0]), ([1, 0, 0], [1, 1, 0], [0, 1, 1])]
    history = History.of(Forest.of(seen), np.array([900.0, 600, 300]))
    trees = [
        (tags, words, heads)
        for n in (1, 2, 3, 4)
        for tags, words in itertools.product(itertools.product([0, 1], repeat=n), repeat=2)
        for heads in all_heads(n)
    ]
    assert 0.97 < np.exp(history.log_chances(Forest.of(trees), 2, 2)).sum() <= 1


def test_with_every_tree_a_candidate_it_gives_the_rerankers_best():
    settings = {"first": "em", "rounds": 0, "candidates": 30, "effort": 0.1}
    model = sp.induce(clauses(40), learner="rerank", settings=settings)
    (_, history, vocabulary), layout = model.grammar.pair, model.grammar.trained.layout
    (text,) = tagged("ADJ NOUN VERB NOUN")
    tags, trees = [layout.tags.index(tag) for tag in text.tags], all_heads(4)
    forest = Forest.of([(tags, words_of(text, vocabulary), heads) for heads in trees])
    chances = history.log_chances(forest, len(layout.columns), len(vocabulary) + 1)
    assert next(model.parse([text])).tree.heads == trees[chances.argmax()]

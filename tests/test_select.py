"""The defaults of select, and how its work grows."""

from typing import ClassVar

import numpy as np
import pytest

import semiparse as sp
from semiparse import selection


@pytest.fixture(scope="module")
def model(toy):
    return sp.train("pcfg", toy[:30])


def test_the_default_is_a_sample_by_expected_errors_and_a_named_scorer_gets_its_top(model, toy):
    def chosen(scorer=None, selector=None):
        return sp.select(model, toy[30:130], 5, scorer=scorer, selector=selector)

    assert chosen() == chosen("expected-errors", "weighted") != chosen("expected-errors")
    assert chosen("tree-entropy") == chosen("tree-entropy", "top") != chosen(None, "top")


def test_a_parser_without_marginals_gets_tree_entropy(model, toy):
    class Plain(sp.Parser):
        offers = model.parser.offers - {"marginals"}

        def parse(self, grammar, sentences):
            return model.parser.parse(grammar, sentences)

    chosen = sp.select(sp.Model(model.grammar, Plain()), toy[30:60], 5)
    assert chosen == sp.select(model, toy[30:60], 5, scorer="tree-entropy", selector="weighted")


def test_a_random_choice_needs_no_scores():
    assert len(sp.select("right", ["a b", "c d", "e"], 2, selector="random")) == 2


def test_a_selector_that_sees_the_whole_pool_costs_linear_work(monkeypatch):
    class First(sp.Selector):
        needs: ClassVar = frozenset()

        def select(self, candidates, n, rng):
            assert len(candidates.sentences) == 300
            return range(n)

    seen = []
    monkeypatch.setattr(selection, "_AT_ONCE", 10)
    monkeypatch.setattr(selection, "identity", lambda s: seen.append(s) or sp.identity(s))
    sp.select("right", [f"w{n % 300}" for n in range(600)], 1, selector=First())
    assert len(seen) == 300


def weighted(scores, n, seed, power=2, numbers=None):
    sentences = [sp.Sentence([str(number)]) for number in numbers or range(len(scores))]
    offer = sp.Candidates(sentences, np.array(scores), np.array(scores), False)
    selector = sp.create("selector", "weighted", power=power)
    return [
        int(sentences[k].words[0]) for k in selector.select(offer, n, np.random.default_rng(seed))
    ]


def test_weighted_draws_by_the_power_of_the_score():
    drawn = [weighted([0.1, 0.2, 0.3, 0.0, -1.0], 1, seed)[0] for seed in range(2000)]
    shares = np.bincount(drawn, minlength=5) / len(drawn)
    assert shares == pytest.approx(np.array([1, 4, 9, 0, 0]) / 14, abs=0.03)


def test_weighted_takes_a_score_of_nothing_last_at_any_power():
    assert sorted(weighted([0.0] * 20 + [0.1, 0.2], 2, seed=0, power=0)) == [20, 21]


def test_weighted_chooses_the_same_from_a_pool_in_parts():
    scores = np.random.default_rng(0).random(200)
    both = weighted(scores[:100], 10, 3) + list(range(100, 200))
    whole = weighted(scores, 10, 3)
    assert weighted(scores[both], 10, 3, numbers=both) == whole
    assert list(scores[whole]) == sorted(scores[whole], reverse=True)

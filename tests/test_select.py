"""The defaults of select, and how its work grows."""

from typing import ClassVar

import pytest

import semiparse as sp
from semiparse import selection


@pytest.fixture(scope="module")
def model(toy):
    return sp.train("pcfg", toy[:30])


def test_the_default_scorer_is_expected_errors(model, toy):
    usual, own, hwa = (
        sp.select(model, toy[30:130], 5, scorer=scorer)
        for scorer in (None, "expected-errors", "tree-entropy")
    )
    assert usual == own != hwa


def test_a_parser_without_marginals_gets_tree_entropy(model, toy):
    class Plain(sp.Parser):
        offers = model.parser.offers - {"marginals"}

        def parse(self, grammar, sentences):
            return model.parser.parse(grammar, sentences)

    chosen = sp.select(sp.Model(model.grammar, Plain()), toy[30:60], 5)
    assert chosen == sp.select(model, toy[30:60], 5, scorer="tree-entropy")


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

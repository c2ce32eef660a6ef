import attrs
import numpy as np
import pytest

import semiparse as sp
from semiparse.plugins.spans.grammar import chances
from semiparse.plugins.spans.learner import _Example, _slopes

QUICK = {"effort": 0.3}


@pytest.fixture(scope="module")
def model(toy):
    return sp.train("spans", toy[:100] + [t.bare() for t in toy[100:300]], settings=QUICK)


def test_it_learns(model, toy):
    assert sp.assess(model, toy[300:340]).f1 > 85


def test_the_gradient_is_that_of_the_logistic_loss():
    scores = np.random.default_rng(0).normal(size=(4, 5))
    brackets = np.array([[0, 3, 0], [1, 2, 0], [3, 3, 0]])

    def loss(scores):
        right = np.zeros((4, 4), bool)
        right[brackets[:, 0], brackets[:, 1]] = True
        p = chances(scores)
        return -0.5 * np.log(np.where(right, p, 1 - p))[np.triu_indices(4)].sum()

    steps = np.eye(20).reshape(20, 4, 5) * 1e-5
    expected = np.reshape([(loss(scores + d) - loss(scores - d)) / 2e-5 for d in steps], (4, 5))
    slopes = _slopes(scores, _Example(None, brackets, 0.5))
    expected[range(4), range(1, 5)] /= 2  # a word is both ends of its own span
    assert slopes[:, 1:] == pytest.approx(expected[:, 1:], abs=1e-6)
    assert slopes.sum(1) == pytest.approx(0)


def test_words_of_the_raw_text_get_classes(toy):
    model = sp.train("spans", [*toy[:5], sp.Sentence(["the", "zork", "sleeps"])], settings=QUICK)
    assert all("zork" in own.listed for own in model.grammar.trained.tagger.classes)


def test_one_word_is_enough_and_no_tree_is_refused():
    tree = sp.ConstituencyTree(["Go"], ["VB"], [sp.Span(0, 1, "S"), sp.Span(0, 1, "VP")])
    (parse,) = sp.train("spans", [tree] * 9, settings={"effort": 3}).parse([["Go"]])
    assert parse.tree == tree
    with pytest.raises(sp.InputError, match="whole trees"):
        sp.train("spans", [tree.bare(), attrs.evolve(tree, partial=True)])


def test_too_long_a_sentence_gets_a_fallback_tree(model):
    (parse,) = model.parse([["the"] * 1001])
    assert (parse.failed, parse.marginals, len(parse.tree)) == (True, {}, 1001)


def test_too_long_a_tree_is_left_out_with_a_warning(toy, caplog):
    long = sp.ConstituencyTree(["a"] * 1001, ["DT"] * 1001, [sp.Span(0, 1001, "LONG")])
    model = sp.train("spans", [*toy[:3], long], settings={"effort": 0.01})
    assert ("LONG",) not in model.grammar.trained.chains
    assert "left out this sentence of 1,001 words" in caplog.text

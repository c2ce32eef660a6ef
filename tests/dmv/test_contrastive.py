"""Contrastive estimation, against enumeration and finite differences."""

import itertools
import math

import attrs
import numpy as np
import pytest
from dependency_enumeration import all_heads, weight

import semiparse as sp
from semiparse.core.data import Arc, DependencyTree, Sentence
from semiparse.core.errors import SetupError
from semiparse.core.interfaces import Training
from semiparse.plugins.dmv.contrastive import neighbours
from semiparse.plugins.dmv.contrastive.learner import Contrast, Contrastive, Point, ascent
from semiparse.plugins.dmv.contrastive.lengths import SameLength
from semiparse.plugins.dmv.grammar import Dmv
from semiparse.plugins.dmv.parser import SplitHead

NEIGHBOURHOODS = ["delete", "transpose", "delete-or-transpose", "subsequence", "length"]
GRAMMARS = [
    Dmv(),
    Dmv(length_penalty=0.4, rule_bias=1.0, leaves=True, tie=True),
    Dmv(extended=True, lexical=True, frequent=3),
]
TAGS = {"a": "DET", "dog": "NOUN", "cat": "NOUN", "ran": "VERB"}


def example(text, heads=(), weight=1.0):
    words = text.split()
    parts = [Arc(head, word, None) for word, head in enumerate(heads, 1) if head is not None]
    return DependencyTree(words, [TAGS[word] for word in words], parts=parts, weight=weight)


EXAMPLES = [
    example("ran"),
    example("dog dog ran", weight=2.5),
    example("a dog ran cat"),
    example("dog ran dog", [None, 0, None], weight=0.5),
]


def neighbourhood(name, x, alphabet):
    n = len(x)
    if name == "length":
        return set(itertools.product(alphabet, repeat=n))
    widest = {"transpose": 0, "subsequence": n}.get(name, 1)
    found = {x[:i] + x[i + width :] for i in range(n) for width in range(widest + 1)}
    if "transpose" in name:
        found |= {(*x[:i], x[i + 1], x[i], *x[i + 2 :]) for i in range(n - 1)}
    return found - {()}


def enumerated(grammar, name, examples):
    def string(example):
        heads = zip(example.tags, example.words, strict=True)
        return tuple(map(grammar.trained.layout.number, heads))

    def total(x, known=()):
        trees = [h for h in all_heads(len(x)) if all(h[d - 1] == head for head, d, _ in known)]
        return sum(weight(heads, grammar.tables, *zip(*x, strict=True)) for heads in trees)

    alphabet, value = {word for e in examples for word in string(e)}, 0
    for e in examples:
        around = sum(map(total, neighbourhood(name, string(e), alphabet)))
        value += e.weight * math.log(total(string(e), e.parts) / around)
    return value


def prepared(grammar, name):
    rng = np.random.default_rng(0)
    start, corpus = grammar.start(EXAMPLES, rng)
    blocks = [b._replace(batch=attrs.evolve(b.batch, exact=True)) for b in corpus.blocks]
    contrast = Contrast(start, attrs.evolve(corpus, blocks=blocks), name, 2.0, 1)
    return contrast, rng.normal(size=start.trained.layout.size)


@pytest.mark.parametrize("grammar", GRAMMARS)
@pytest.mark.parametrize("name", NEIGHBOURHOODS)
def test_the_objective_equals_enumeration_and_its_gradient_finite_differences(grammar, name):
    contrast, at = prepared(grammar, name)
    point = contrast(at)
    assert point.value == pytest.approx(
        enumerated(contrast.grammar(at), name, EXAMPLES) - at @ at / 4, abs=1e-9
    )
    for step in 1e-5 * np.random.default_rng(1).normal(size=(4, len(at))):
        difference = contrast(at + step).value - contrast(at - step).value
        assert difference / 2 == pytest.approx(point.gradient @ step, abs=1e-11)


def test_the_length_neighbourhood_stays_in_range():
    start, corpus = Dmv(train_length=300).start([example("a dog " * 150)], np.random.default_rng(0))
    tables = start.reweighted(np.full(start.trained.layout.size, 50.0)).tables
    value, counts = SameLength(corpus.batches, start.trained.layout.tag_of).expect(tables, [1.0])
    trees = math.comb(3 * 300 - 2, 299) // 300
    assert value == pytest.approx(math.log(trees * 2**300 * 50 ** (4 * 300 - 1)))
    assert (counts.root.sum(), counts.child.sum()) == pytest.approx((1, 299))


def test_ascent_finds_the_top_of_a_curved_valley():
    from scipy.optimize import rosen, rosen_der

    points = ascent(lambda x: Point(x, -rosen(x), -rosen_der(x), []), np.zeros(5))
    *_, last = itertools.islice(points, 100)
    assert last.at == pytest.approx(np.ones(5), abs=1e-5)


def test_whole_trees_are_examples_too():
    examples, steps = [example("a dog ran", [2, 3, 0], 2.0), *EXAMPLES], []
    learner = Contrastive(iterations=5, variance=1)
    grammar = learner.learn(Dmv(), examples, Training(SplitHead(), on_step=steps.append))
    at, values = np.log(grammar.trained.weights), [step.value for step in steps]
    expected = enumerated(grammar, learner.neighbourhood, examples) - at @ at / 2
    assert values[-1] == pytest.approx(expected, abs=1e-4)
    assert values == sorted(set(values))


def test_an_example_with_no_tree_changes_nothing(caplog):
    crossing = example("a dog ran cat", [3, 4, None, None])
    results = []
    for examples in EXAMPLES, [*EXAMPLES, crossing]:
        grammar = Contrastive(iterations=4).learn(
            Dmv(init="uniform"), examples, Training(SplitHead())
        )
        results.append(grammar.trained.weights)
    assert results[0] == pytest.approx(results[1], rel=1e-4)
    assert "1 sentences have no tree" in caplog.text


def test_threads_change_nothing():
    rng = np.random.default_rng(0)
    words = [rng.choice(list(TAGS), n).tolist() for n in rng.integers(1, 9, 200)]
    raw = [Sentence(some, [TAGS[word] for word in some]) for some in words]
    one, three = (
        sp.train("dmv", raw, learner="contrastive", settings={"iterations": 5}, jobs=jobs)
        for jobs in (1, 3)
    )
    assert np.array_equal(one.grammar.trained.weights, three.grammar.trained.weights)


def test_neighbourhoods_that_are_too_large_are_refused(monkeypatch):
    monkeypatch.setattr(neighbours, "_MOST_WORDS", 10)
    with pytest.raises(SetupError, match="neighbourhood=length"):
        Contrastive().learn(Dmv(), EXAMPLES, Training(SplitHead()))

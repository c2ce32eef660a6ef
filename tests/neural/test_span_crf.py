"""The bracket CRF against every tree, and its gradients against finite differences."""

import functools
import itertools
import math
from collections import Counter

import attrs
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import log_softmax, logsumexp

from semiparse.core.chart import span_loss
from semiparse.core.chart.span_forest import SpanForest
from semiparse.core.chart.span_loss import Chains, Evidence
from semiparse.core.chart.span_parses import Inventory, SpanParse
from semiparse.core.chart.tree_crf import Layout
from semiparse.core.data import ConstituencyTree, Sentence, Span

CHAINS = Chains((("A",), ("B", "A"), ()))


@functools.cache
def all_trees(n):
    """Each as its cells and the numbers of their chains."""
    cells = [(i, j) for i in range(n) for j in range(i + 1, n + 1) if j - i < n]
    trees = []
    for labels in itertools.product([None, 0, 1], repeat=len(cells)):
        inner = [(c, label) for c, label in zip(cells, labels, strict=True) if label is not None]
        if not any(a < c < b < d for (a, b), _ in inner for (c, d), _ in inner):
            trees += [[((0, n), top), *inner] for top in range(3)]
    return trees


def spans_of(tree):
    spans = [Span(*cell, label) for cell, chain in tree for label in CHAINS.names[chain]]
    return ConstituencyTree.in_order(spans)


def keeps_to(spans, known):
    has = {*spans, *(Span(start, end) for start, end, _ in spans)}
    if known.complete:
        return spans == known.parts
    wanted = {span for span in known.parts if span.label or span.end - span.start > 1}
    return wanted <= has and not has & known.absent


def scores_for(n, seed, scale=1.5):
    rng = np.random.default_rng(seed)
    return scale * rng.normal(size=(n, n + 1)), scale * rng.normal(size=(n, n + 1, 3))


def weighed(n, scores, labels):
    inner, top = log_softmax(labels[:, :, :2], 2), log_softmax(labels[0, n])
    return {
        spans_of(tree): top[tree[0][1]]
        + scores[0, n]
        + sum(scores[cell] + inner[cell][chain] for cell, chain in tree[1:])
        for tree in all_trees(n)
    }


def parse_of(sentence, scores, labels, risk=0.5):
    tags = np.ones((len(sentence), 1))
    inventory = Inventory.of(["T"], CHAINS)
    return SpanParse(sentence, inventory, scores, lambda a, b: labels[a, b], tags, "test", risk, 0)


def partial(n, parts=(), absent=()):
    words = [f"w{i}" for i in range(n)]
    return ConstituencyTree(words, [None] * n, parts, absent=absent, partial=True)


@st.composite
def knowledge(draw, most=4):
    """Some of what is true of a tree."""
    n = draw(st.integers(1, most))
    spans = spans_of(all_trees(n)[draw(st.integers(0, len(all_trees(n)) - 1))])
    if draw(st.integers(0, 4)) == 0:
        return attrs.evolve(partial(n, spans), partial=False)
    parts = [draw(st.sampled_from([s, s._replace(label=None), None])) for s in spans]
    every = [Span(i, j, x) for i in range(n) for j in range(i + 1, n + 1) for x in ("A", "B", None)]
    absent = draw(st.lists(st.sampled_from(every), max_size=4))
    absent = [span for span in absent if keeps_to(spans, partial(n, absent=[span]))]
    return partial(n, [part for part in parts if part], absent)


@settings(max_examples=40)
@given(knowledge(), st.integers(0, 99))
def test_every_answer_is_that_of_all_the_trees(known, seed):
    scores, labels = scores_for(len(known), seed)
    trees = {t: w for t, w in weighed(len(known), scores, labels).items() if keeps_to(t, known)}
    total, parse = logsumexp(list(trees.values())), parse_of(known, scores, labels)
    chances, marginals = {tree: math.exp(w - total) for tree, w in trees.items()}, Counter()
    for tree, chance in chances.items():
        marginals.update(dict.fromkeys(tree, chance))
    assert parse.log_total == pytest.approx(total)
    assert parse.log_count == pytest.approx(math.log(len(trees)))
    assert parse.entropy == pytest.approx(-sum(p * math.log(p) for p in chances.values()), abs=1e-6)
    assert parse.marginals == pytest.approx(dict(marginals))
    ranked = sorted(trees.items(), key=lambda item: -item[1])[:20]
    assert [tree.parts for tree, _ in parse.k_best(20)] == [tree for tree, _ in ranked]
    assert [score for _, score in parse.k_best(20)] == pytest.approx([w for _, w in ranked])
    assert parse.log_joint == pytest.approx(ranked[0][1])
    assert keeps_to(parse.tree.parts, known)
    assert {span for span, p in marginals.items() if p > 0.5} <= set(parse.tree.parts)


@settings(max_examples=15)
@given(knowledge(3), st.integers(0, 99))
def test_the_loss_is_the_marginal_likelihood_with_its_gradient(known, seed):
    n, evidence = len(known), Evidence.of(known, CHAINS)
    scores, labels = scores_for(n, seed)
    trees = weighed(n, scores, labels)
    kept = [weight for tree, weight in trees.items() if keeps_to(tree, known)]
    at = [scores.ravel(), labels[tuple(evidence.cells.T)]]

    def loss():
        return span_loss.loss(Layout([n]), [evidence], CHAINS, *at, np.array([2.0]))

    value, *gradients = loss()
    assert value == pytest.approx(2 * (logsumexp(list(trees.values())) - logsumexp(kept)))
    for array, gradient in zip(at, gradients, strict=True):
        for place in np.ndindex(array.shape):
            array[place] += 1e-6
            assert (loss().value - value) / 1e-6 == pytest.approx(gradient[place], abs=1e-4)
            array[place] -= 1e-6


def test_trees_are_counted_by_the_little_schroeder_numbers():
    for n, count in enumerate([1, 3, 11, 45, 197, 903, 4279], 2):
        scores = np.where(np.eye(n, n + 1, 1), -np.inf, 0)
        assert span_loss.forest(scores).log_count() == pytest.approx(math.log(count))


def test_a_long_sentence_with_sharp_scores_has_sound_marginals():
    scores, labels = scores_for(120, 0, scale=80)
    parse = parse_of(Sentence(["w"] * 120), scores, labels)
    assert parse.log_joint <= parse.log_total < parse.log_joint + 10
    assert {parse.marginals[span] > 0.01 for span in parse.best.parts} == {True}
    parse.tree.validate()


def test_labels_that_the_model_lacks_are_kept_as_given():
    known = partial(4, [Span(0, 2, "Z-SBJ"), Span(2, 4, "A-TMP"), Span(3, 4, "A"), Span(3, 4, "Q")])
    parse = parse_of(known, *scores_for(4, 1))
    for tree in parse.tree, parse.best:
        assert [span for span in tree.parts if span in known.parts] == list(known.parts)
    assert [parse.marginals[span] for span in known.parts] == pytest.approx([1] * 4)
    no_label = partial(3, [Span(0, 2)], [Span(0, 2, "A")])
    assert Span(0, 2, "X") in parse_of(no_label, *scores_for(3, 1)).tree.parts


def test_a_contradiction_fails_with_its_cause():
    parse = parse_of(partial(3, [Span(0, 2, "A")], [Span(0, 2)]), *scores_for(3, 0))
    assert parse.failed
    assert "both given and absent" in parse.failure
    assert (parse.k_best(2), parse.entropy, parse.tree.parts[0].label) == ([], 0, "NOPARSE")


@pytest.mark.parametrize("shapes", [((0, 1), (0, 1)), ((2, 2), (2, 2)), ((2, 3), (1, 3))])
def test_the_kernel_refuses_wrong_shapes(shapes):
    with pytest.raises(ValueError, match="must have"):
        SpanForest(np.zeros(shapes[0]), np.zeros(shapes[1], np.uint8))

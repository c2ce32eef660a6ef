"""The CRF over labelled trees, against enumeration and finite differences."""

import itertools
import math

import numpy as np
import pytest
from dependency_enumeration import all_heads, is_tree
from scipy.special import logsumexp

import semiparse as sp
from semiparse.core.chart import tree_crf
from semiparse.core.chart.arc_loss import Evidence, Labels, loss
from semiparse.core.chart.arc_marginals import likely
from semiparse.core.chart.labelled_parses import Scored
from semiparse.core.chart.tree_crf import Layout, TreeCrf

LABELS = Labels(("root", "dep", "a", "b"), frozenset({"root"}), frozenset({"dep", "a", "b"}))
both_kinds = pytest.mark.parametrize("projective", [False, True])


@both_kinds
@pytest.mark.parametrize("sharpness", [0, 1, 30, 400, 1000])
def test_unlabelled_trees_agree_with_enumeration(projective, sharpness):
    rng = np.random.default_rng(sharpness)
    for n in [1, 2, 3, 4, 5] * 12:
        every = np.array(all_heads(n, projective))
        scores = sharpness * rng.normal(size=(n, n + 1))
        scores[rng.random(scores.shape) < rng.choice([0, 0.3, 0.6])] = -np.inf
        crf, sums = TreeCrf(scores, projective), scores[range(n), every].sum(1)
        ranked = list(itertools.islice(crf.ranked(), 12))
        assert [s for s, _ in ranked] == pytest.approx(sorted(sums[sums > -np.inf])[::-1][:12])
        assert len({tuple(heads) for _, heads in ranked}) == len(ranked)
        if not ranked:
            assert (crf.log_total, crf.marginals.sum()) == (-np.inf, 0)
            continue
        chances = np.exp(sums - logsumexp(sums))
        expected = np.zeros_like(scores)
        np.add.at(expected, (range(n), every), chances[:, None])
        assert crf.log_total == pytest.approx(logsumexp(sums), abs=1e-9)
        assert crf.marginals == pytest.approx(expected, abs=1e-8)
        chances = chances[chances > 0]
        assert crf.entropy == pytest.approx(-chances @ np.log(chances), abs=1e-6)


@both_kinds
@pytest.mark.parametrize("sharpness", [0, 5, 100])
def test_long_sentences_stay_in_range(projective, sharpness):
    n = 250
    crf = TreeCrf(sharpness * np.random.default_rng(0).normal(size=(n, n + 1)), projective)
    assert crf.marginals.sum(1) == pytest.approx(np.ones(n))
    assert crf.marginals[:, 0].sum() == pytest.approx(1)
    score, heads = crf.best()
    assert is_tree(heads.tolist())
    assert score <= crf.log_total + 1e-6
    if not sharpness:
        trees = math.comb(3 * n - 2, n - 1) // n if projective else n ** (n - 1)
        assert crf.log_total == pytest.approx(math.log(trees))


def test_scores_must_fit_their_layout():
    with pytest.raises(ValueError, match="do not fit"):
        tree_crf.marginals(Layout([2, 3]), np.zeros(17))


def labelled_trees(n, projective):
    for heads in all_heads(n, projective):
        choices = [["dep", "a", "b"] if head else ["root"] for head in heads]
        for labels in itertools.product(*choices):
            yield tuple(map(sp.Arc, heads, range(1, n + 1), labels))


def random_knowledge(rng, n, trees):
    right, wrong = (trees[i] for i in rng.integers(len(trees), size=2))
    parts = [a if rng.random() < 0.5 else a._replace(label=None) for a in right]
    absent = [a if rng.random() < 0.6 else a._replace(label=None) for a in wrong]
    absent = [a for a in absent if (a.head != right[a[1] - 1].head or a.label) and a not in right]
    return sp.DependencyTree(
        ["w"] * n, parts=[a for a in parts if rng.random() < 0.4], absent=absent
    )


def fits(arcs, known):
    said = {*arcs, *(arc._replace(label=None) for arc in arcs)}
    return said >= set(known.parts) and not said & known.absent


def score_of(arcs, scores, label_scores):
    total = 0
    for head, word, label in arcs:
        row = label_scores[word - 1, head]
        total += scores[word - 1, head]
        total += row[LABELS.number[label]] - np.log(np.exp(row[1:]).sum()) if head else 0
    return total


def parse_of(known, scores, label_scores, projective=False):
    def label_rows(words, heads):
        return label_scores[words, heads]

    given = [known], [known.tags], Layout([len(known)]), scores.ravel(), LABELS, label_rows
    return Scored(*given, "test", projective, floor=1e-13).parses()[0]


@both_kinds
@pytest.mark.parametrize("seed", range(16))
def test_a_parse_agrees_with_enumeration(projective, seed):
    rng, n = np.random.default_rng(seed), 1 + seed % 4
    trees = list(labelled_trees(n, projective))
    known = random_knowledge(rng, n, trees) if seed > 3 else sp.Sentence(["w"] * n)
    scores, label_scores = 2 * rng.normal(size=(n, n + 1)), rng.normal(size=(n, n + 1, 4))
    parse = parse_of(known, scores, label_scores, projective)
    sums = {t: score_of(t, scores, label_scores) for t in trees if seed <= 3 or fits(t, known)}
    total = logsumexp(list(sums.values()))
    chances = {tree: math.exp(score - total) for tree, score in sums.items()}
    marginals = {}
    for tree, chance in chances.items():
        for arc in tree:
            marginals[arc] = marginals.get(arc, 0) + chance
    assert dict(parse.marginals) == pytest.approx(marginals)
    assert dict(likely(parse.marginals, 0.1)).keys() == {a for a in marginals if marginals[a] > 0.1}
    assert (parse.log_total, parse.log_joint) == pytest.approx((total, max(sums.values())))
    assert parse.entropy == pytest.approx(-sum(p * math.log(p) for p in chances.values()), abs=1e-7)
    assert parse.log_count == pytest.approx(math.log(len(sums)))
    ranked = parse.k_best(5000)
    assert [score for _, score in ranked] == pytest.approx(sorted(sums.values(), reverse=True))
    assert {tree.parts: score for tree, score in ranked} == pytest.approx(sums)
    assert parse.best == ranked[0][0]
    gains = {t: sum(parse.arc_marginals[word - 1, head] for head, word, _ in t) for t in sums}
    assert gains[parse.tree.parts] == pytest.approx(max(gains.values()))
    assert parse.confidence == pytest.approx([marginals[arc] for arc in parse.tree.parts])


def test_given_arcs_are_kept_though_the_model_lacks_them():
    scores = np.zeros((3, 4)), np.zeros((3, 4, 4))
    parse = parse_of(sp.DependencyTree(["w"] * 3, parts=[sp.Arc(2, 1, "new")]), *scores)
    assert parse.marginals[sp.Arc(2, 1, "new")] == pytest.approx(1)
    assert len({tree for tree, _ in parse.k_best(99)}) == len(parse.k_best(99))
    assert parse.tree.parts[0] == parse.best.parts[0] == (2, 1, "new")
    crossing = sp.DependencyTree(["w"] * 3, parts=[sp.Arc(3, 1, "a"), sp.Arc(0, 2, "root")])
    parse = parse_of(crossing, *scores, projective=True)
    assert (parse.failed, parse.k_best(2), parse.tree.heads) == (True, [], (3, 0, 2))


@both_kinds
@pytest.mark.parametrize("seed", range(4))
def test_the_loss_agrees_with_enumeration_and_finite_differences(projective, seed):
    rng, layout = np.random.default_rng(seed), Layout([3, 1, 4])
    trees = [list(labelled_trees(n, projective)) for n in layout.lengths]
    known = [random_knowledge(rng, len(some[0]), some) for some in trees]
    evidence = Evidence.joined(layout, [Evidence.of(tree, LABELS) for tree in known])
    scores, every_label = rng.normal(size=layout.rows[-1]), rng.normal(size=(8, 5, 4))
    label_scores, weights = every_label[tuple(evidence.arcs.T)], rng.random(3) * 2

    def found():
        return loss(layout, evidence, LABELS, scores, label_scores, weights, projective)

    expected, result = 0, found()
    for i, some in enumerate(trees):
        own = layout.matrix(scores, i), every_label[layout.starts[i] :]
        sums = np.array([score_of(tree, *own) for tree in some])
        expected += weights[i] * (
            logsumexp(sums) - logsumexp(sums[[fits(t, known[i]) for t in some]])
        )
    assert result.value == pytest.approx(expected)
    for values, slopes in (scores, result.arcs), (label_scores, result.labels):
        for index in np.ndindex(values.shape):
            values[index] += 1e-6
            assert (found().value - result.value) / 1e-6 == pytest.approx(slopes[index], abs=1e-5)
            values[index] -= 1e-6


@both_kinds
def test_a_tree_that_the_model_cannot_have_still_teaches_what_it_can(projective):
    tree = sp.DependencyTree(["w"] * 4, parts=map(sp.Arc, [3, 0, 0, 3], [1, 2, 3, 4]))
    evidence = Evidence.of(tree, LABELS)
    result = loss(
        Layout([4]), evidence, LABELS, np.zeros(20), np.zeros((0, 4)), np.ones(1), projective
    )
    assert result.arcs.reshape(4, 5)[3, 3] < -0.5

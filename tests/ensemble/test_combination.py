"""What a combined parse answers, against enumeration."""

import itertools
import math

import attrs
import numpy as np
import pytest
from fake_members import combined

import semiparse as sp
from semiparse.core.chart.tree_crf import best_heads


def valid(tree):
    try:
        tree.validate()
    except sp.InputError:
        return False
    return True


def bracketed(text):
    return sp.from_brackets(f"(TOP {text})")


def random_brackets(rng, n):
    spans = [sp.Span(0, n, "S")]
    for start, end in np.sort(rng.integers(n + 1, size=(3, 2))).tolist():
        span = sp.Span(start, end, str(rng.choice(["A", "B"])))
        if span not in spans and valid(sp.ConstituencyTree(["w"] * n, parts=[*spans, span])):
            spans.append(span)
    return sp.ConstituencyTree(["w"] * n, ["T"] * n, sp.ConstituencyTree.in_order(spans))


def all_heads(n):
    for heads in itertools.product(range(n + 1), repeat=n):
        arcs = list(map(sp.Arc, heads, range(1, n + 1)))
        if heads.count(0) == 1 and valid(sp.DependencyTree(["w"] * n, parts=arcs)):
            yield heads


def check_numbers(parse, weights):
    weights = np.array(weights)
    chances = weights / weights.sum()
    assert parse.log_joint == pytest.approx(math.log(weights.max()))
    assert parse.log_total == pytest.approx(math.log(weights.sum()), abs=1e-9)
    assert parse.entropy == pytest.approx(-chances @ np.log(chances), abs=1e-9)
    assert parse.log_count == pytest.approx(math.log(len(weights)), abs=1e-9)


@pytest.mark.parametrize("seed", range(40))
def test_brackets_agree_with_enumeration(seed):
    rng, n = np.random.default_rng(seed), 1 + seed % 6
    trees = [random_brackets(rng, n) for _ in range(4)]
    known = {trees[0].parts[-1]} if seed % 2 else set()
    kept = [tree if known <= set(tree.parts) else trees[0] for tree in trees]
    given = attrs.evolve(trees[0], parts=known, partial=True)
    opinions = [(kept[0], 0.7), (kept[1], 0.3)], [(kept[2], 0.6), (kept[3], 0.4)]
    parse = combined(*opinions, given=given, weights="3,1")

    shares = list(zip(kept, (0.525, 0.225, 0.15, 0.1), strict=True))
    mean = {s: sum(p for t, p in shares if s in t.parts) for tree in kept for s in tree.parts}
    assert parse.marginals == pytest.approx(mean)
    certain = {s for s in mean if mean[s] > 0.999 and s[:2] in [(0, n), *(k[:2] for k in known)]}
    odds = {s: p / max(1 - p, 1e-6) for s, p in mean.items() if s not in certain}
    weights = {
        frozenset({*certain, *some}): math.prod(odds[span] for span in some)
        for size in range(len(odds) + 1)
        for some in itertools.combinations(odds, size)
        if valid(sp.ConstituencyTree(["w"] * n, parts=[*certain, *some]))
    }
    check_numbers(parse, list(weights.values()))
    ranked = parse.k_best(10_000)
    assert len(ranked) == len(weights)
    assert {frozenset(t.parts): math.exp(score) for t, score in ranked} == pytest.approx(weights)
    assert weights[frozenset(parse.best.parts)] == pytest.approx(max(weights.values()))
    gains = {spans: sum(mean[span] - 0.4 for span in spans) for spans in weights}
    assert gains[frozenset(parse.tree.parts)] == pytest.approx(max(gains.values()))


def test_chains_keep_their_order_and_tags_are_voted_on():
    one, other = bracketed("(Z (M (A (X a) (X b))))"), bracketed("(Z (A (Y a) (X b)))")
    parse = combined([(other, 1)], [(one, 1)], [(one, 1)])
    assert parse.tree == parse.best == one
    assert (parse.tree.root, parse.tree.source) == ("TOP", "ensemble")
    assert combined([(other, 1)], [(one, 1)], weights="2,1").tree == other
    assert combined([(other, 1)], [(one, 1)], weights="2,1", risk=0.3).tree.parts == one.parts
    ranked = parse.k_best(4)
    assert {tree.tags for tree, _ in ranked} == {("X", "X"), ("Y", "X")}


def test_a_known_bracket_with_no_label_is_in_every_tree():
    one, other = (bracketed(f"(S ({label} (X a) (X b)) (X c))") for label in "AB")
    given = sp.ConstituencyTree(one.words, parts=[sp.Span(0, 2)], partial=True)
    parse = combined([(one, 1)], [(other, 1)], given=given, risk=0.9)
    trees = [parse.tree, *(tree for tree, _ in parse.k_best(9))]
    assert len(trees) == 4
    assert all((0, 2) in [span[:2] for span in tree.parts] for tree in trees)


def test_members_that_fail_are_left_out():
    tree = bracketed("(S (A (X a)) (X b))")
    parse = combined([], [(tree, 1)])
    assert (parse.failed, parse.tree) == (False, tree)
    assert parse.marginals == dict.fromkeys(tree.parts, 1)
    parse = combined([], [(tree, 1)], weights="1,0")
    assert (parse.failed, parse.failure, parse.k_best(2)) == (True, "it was told nothing", [])


@pytest.mark.parametrize("n", range(1, 6))
def test_the_spanning_tree_is_the_best_with_one_root(n):
    every, rng = np.array(list(all_heads(n))), np.random.default_rng(n)
    for scores in [*rng.normal(size=(100, n, n + 1)), *rng.integers(2, size=(50, n, n + 1))]:
        heads = best_heads(scores)
        assert heads in every.tolist()
        assert scores[range(n), heads].sum() == pytest.approx(scores[range(n), every].sum(1).max())


@pytest.mark.parametrize("seed", range(16))
def test_arcs_agree_with_enumeration(seed):
    rng, n = np.random.default_rng(seed), 1 + seed % 4
    every = list(all_heads(n))

    def tree(heads, labels):
        return sp.DependencyTree(["w"] * n, parts=map(sp.Arc, heads, range(1, n + 1), labels))

    trees = [tree(rng.choice(every).tolist(), rng.choice(["a", "b"], n).tolist()) for _ in range(4)]
    parse = combined([(trees[0], 0.7), (trees[1], 0.3)], [(trees[2], 0.6), (trees[3], 0.4)])
    shares = list(zip(trees, (0.35, 0.15, 0.3, 0.2), strict=True))
    mean = {a: sum(p for t, p in shares if a in t.parts) for one in trees for a in one.parts}
    assert parse.marginals == pytest.approx(mean)
    labelled = [tree(h, labels) for h in every for labels in itertools.product("ab", repeat=n)]
    weights = {t: w for t in labelled if (w := math.prod(mean.get(arc, 0) for arc in t.parts))}
    check_numbers(parse, list(weights.values()))
    assert weights[parse.best] == pytest.approx(max(weights.values()))
    assert {t: math.exp(score) for t, score in parse.k_best(10_000)} == pytest.approx(weights)
    gains = {
        t: sum(p for a, p in mean.items() if t.heads[a.dependent - 1] == a.head) for t in weights
    }
    assert gains[parse.tree] == pytest.approx(max(gains.values()))


def test_members_with_several_roots_or_no_labels_still_give_one_labelled_tree():
    labelled, plain = (
        sp.DependencyTree(["a", "b"], tags, [sp.Arc(0, 1, label), sp.Arc(0, 2, label)])
        for tags, label in ((["X", "Y"], "root"), ([None, None], None))
    )
    parse = combined([(plain, 1)], [(plain, 1)], [(labelled, 1)])
    assert valid(parse.tree)
    assert parse.tree.heads.count(0) == 1
    assert ({arc.label for arc in parse.tree.parts}, parse.tree.tags) == ({"root"}, ("X", "Y"))
    assert -math.inf < parse.log_joint <= parse.log_total

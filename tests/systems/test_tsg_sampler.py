"""The tree-substitution grammar against an enumeration of trees, fragments and tables."""

import functools
import itertools
import math
from collections import Counter

import attrs
import numpy as np
import pytest
from dependency_enumeration import all_heads
from tagged_text import clauses, tagged

import semiparse as sp
from semiparse.plugins.dmv.parser import SplitHead
from semiparse.plugins.dmv.tsg.grammar import Fragments, Tsg
from semiparse.plugins.dmv.tsg.learner import Sampler

TYPES = ["top", "first", "later", "more", "link"]


def derived(heads, tags, tables):
    """A tree of the split-head grammar, as nested (symbol, rule, weight, children)."""

    def half(name, h, side, rest=None):
        if rest is None:
            rest = [d for d, head in enumerate(heads) if head == h + 1 and (d > h) == side]
            rest = rest[::-1] if side else rest
        weight = tables.decide[tags[h], side, int(name == "later"), int(bool(rest))]
        if not rest:
            return (name, tags[h], side), "stop", weight, ()
        d, t = rest[0], tags[rest[0]]
        inner = half("first", d, 1 - side), half("later", h, side, rest[1:])
        below = half("first", d, side), (("link", tags[h], side, t), "", 1, inner)
        more = ("more", tags[h], side), t, tables.child[tags[h], side, t, 0], below
        return (name, tags[h], side), "go", weight, (more,)

    root = heads.index(0)
    halves = half("first", root, 0), half("first", root, 1)
    return ("top",), tags[root], tables.root[tags[root]], halves


def cuttings(node, cuts):
    """Each way to cut a tree: the top fragment, its base chance, and the other such pairs."""
    symbol, rule, weight, children = node

    def ways(child):
        cut = cuts[TYPES.index(child[0][0])]
        for fragment, chance, others in cuttings(child, cuts):
            yield None, cut, ((fragment, chance), *others)
            yield fragment, (1 - cut) * chance, others

    for choice in itertools.product(*map(list, map(ways, children))):
        fragment = symbol, rule, tuple(c[0] for c in choice)
        yield fragment, weight * math.prod(c[1] for c in choice), sum((c[2] for c in choice), ())


@functools.cache
def restaurant(customers, a, b, tables=()):
    """The chance of some customers' fragments, summed over every seating."""
    if not customers:
        return 1.0
    (fragment, base), total = customers[0], sum(size for _, size in tables) + b
    ways = [((b + a * len(tables)) * base, (*tables, (fragment, 1)))]
    for n, (dish, size) in enumerate(tables):
        if dish == fragment:
            ways.append((size - a, (*tables[:n], (dish, size + 1), *tables[n + 1 :])))
    return sum(mass / total * restaurant(customers[1:], a, b, after) for mass, after in ways)


def joint(trees, cuts, a, b):
    total = 0
    each = [[((f, p), *others) for f, p, others in cuttings(tree, cuts)] for tree in trees]
    for derivations in itertools.product(*each):
        by_symbol = {}
        for customer in itertools.chain(*derivations):
            by_symbol.setdefault(customer[0][0], []).append(customer)
        total += math.prod(restaurant(tuple(some), a, b) for some in by_symbol.values())
    return total


@pytest.mark.parametrize("texts", [["A B", "A B"], ["A A A"]])
def test_the_samplers_frequencies_match_the_enumerated_posterior(texts):
    rng, (a, b) = np.random.default_rng(1), (0.4, 0.3)
    start, corpus = Tsg(init="random", discount=a, strength=b).begin(tagged(*texts), rng)
    sampler, cuts = Sampler(start, corpus, rng), np.array([0.5, 0.7, 0.4, 0.6, 0.3])
    layout = start.trained.layout
    base = layout.normalised(rng.uniform(1, 3, layout.size))
    sampler.proposer = start.reweighted(layout.normalised(rng.uniform(1, 3, layout.size)))
    sample, (batch,) = sampler.sample._replace(base=base, cuts=cuts), corpus.batches
    exact = {}
    for trees in itertools.product(all_heads(batch.length), repeat=len(batch)):
        pairs = zip(trees, batch.tag.tolist(), strict=True)
        exact[trees] = joint([derived(*pair, layout.tables(base)) for pair in pairs], cuts, a, b)
    sampler.sample, drawn, sweeps = sample, Counter(), 8000
    for _ in range(sweeps):
        sampler.sweep()
        drawn[tuple(map(tuple, sampler.sample.derivations[0].heads.tolist()))] += 1
    for trees, mass in exact.items():
        assert drawn[trees] / sweeps == pytest.approx(mass / sum(exact.values()), abs=0.04)


@pytest.fixture(scope="module")
def grammar():
    return sp.induce(clauses(30), learner="tsg", settings={"iterations": 3, "strength": 1}).grammar


def test_with_no_fragment_worth_reusing_it_is_its_base(grammar):
    bare = attrs.evolve(grammar.reweighted(grammar.sample.base), strength=1e9)
    trees = np.array(all_heads(4), np.int32)
    kind = np.tile(np.array([0, 2, 3, 2], np.int32), (len(trees), 1))
    assert abs(bare.log_ratios(kind, trees)).max() < 1e-2 < grammar.log_ratios(kind, trees).std()


def test_the_parsers_marginals_match_enumeration(grammar):
    (parse,) = SplitHead().parse(grammar, tagged("NOUN ADJ NOUN VERB NOUN VERB"))
    listed = parse.k_best(1000)
    trees = np.array([tree.heads for tree, _ in listed], np.int32)
    ratios = grammar.log_ratios(parse.batch.kind.repeat(len(trees), 0), trees)
    chances = np.exp(ratios + [score for _, score in listed])
    exact = np.tensordot(chances / chances.sum(), np.eye(7)[trees], 1)
    assert abs(Fragments(passes=300).marginals(grammar, parse) - exact).max() < 0.05
    assert abs(parse.arc_marginals - exact).max() > 0.08

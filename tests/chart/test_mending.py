"""Treebank models keep to any brackets and tags that fit together, however little they know."""

import functools
import itertools
import math
import random
from collections import Counter

import attrs
import pytest

import semiparse as sp
from semiparse.core.chart.cky import Chart, Index
from semiparse.core.chart.constraints import constraints_of
from semiparse.core.data import ConstituencyTree, Span, is_fallback
from semiparse.plugins.pcfg.parser import tagged_emissions

LABELS = [None, None, "NP", "VP", "S", "PP", "NP-SBJ", "NP-OBJ", "ZIP", "ZIP-1", "NN"]
NAMES = ["pcfg", "collins", "ltag", "ensemble"]


@pytest.fixture(scope="module")
def trees(data):
    return list(itertools.islice(sp.read(data / "craft/train-500.mrg"), 300))


@pytest.fixture(scope="module")
def trained(trees):
    return functools.cache(lambda name, size: sp.train(name, trees[:size]))


def cross(a, b):
    return a.start < b.start < a.end < b.end or b.start < a.start < b.end < a.end


def corrections(gold, rng):
    """Some gold brackets, some invented ones, some absent ones and some tags."""
    n = len(gold)

    def invented():
        edges = (0, n) if rng.random() < 0.15 else sorted(rng.sample(range(n + 1), 2))
        return Span(*edges, rng.choice(LABELS))

    parts, share = [], rng.choice([0, 0.3, 1])
    wanted = [invented() for _ in range(rng.choice([0, 1, 4]))]
    wanted += [rng.choice([s, s, s._replace(label=None)]) for s in gold.parts]
    for number, span in enumerate(wanted):
        taken = number < len(wanted) - len(gold.parts) or rng.random() < share
        if taken and not any(cross(span, other) for other in parts):
            parts.append(span)
    absent = [invented() for _ in range(3)]
    absent += [rng.choice([s, s._replace(label=None)]) for s in gold.plain().parts[::3]]
    given = {*parts, *(s._replace(label=None) for s in parts)}
    absent = [s for s in absent if s not in given and rng.random() < 0.5]
    share = rng.choice([0, 0.2, 1])
    tags = [rng.choice([t, t, t, "DT", "new"]) if rng.random() < share else None for t in gold.tags]
    parts = ConstituencyTree.in_order(parts)
    return ConstituencyTree(gold.words, tags, parts, absent=absent, partial=True)


def chain(tree, cell):
    return [span.label for span in tree.parts if span[:2] == cell and span.label]


def check(tree, known):
    tree.validate()
    assert tree.complete and not is_fallback(tree) and all(tree.tags)
    assert tree.parts == ConstituencyTree.in_order(tree.parts)
    assert all(given in (None, tag) for given, tag in zip(known.tags, tree.tags, strict=True))
    for start, end, _ in known.parts:
        labels = iter(chain(tree, (start, end)))
        assert all(label in labels for label in chain(known, (start, end)))
        assert end - start == 1 or chain(tree, (start, end))
    for span in known.absent:
        assert span not in tree.parts if span.label else not chain(tree, span[:2])


@pytest.mark.parametrize("size", [1, 5, 60])
@pytest.mark.parametrize("name", NAMES)
def test_every_answer_keeps_to_random_corrections(trees, trained, name, size):
    rng = random.Random(f"{name}{size}")
    cases = [corrections(t, rng) for t in rng.sample([t for t in trees if len(t) < 25], 25)]
    parses = list(trained(name, size).parse(cases, given_tags=True, jobs=1))
    assert any(parse.mended for parse in parses)
    for known, parse in zip(cases, parses, strict=True):
        assert not parse.failed
        ranked = parse.k_best(3)
        for tree in parse.tree, *(tree for tree, _ in ranked):
            check(tree, known)
        assert ranked[0][1] == pytest.approx(parse.log_joint)
        assert -math.inf < parse.log_joint <= parse.log_total + 1e-9
        assert 0 <= parse.entropy <= parse.log_count + 1e-6
        marginals = parse.marginals
        assert all(marginals[s] == pytest.approx(1) for s in known.parts if s.label)
        assert set(parse.tree.parts) <= set(marginals)
        for span, marginal in marginals.items():
            assert 0 <= marginal <= 1 and not any(cross(span, s) for s in known.parts)
            assert not known.absent & {span, span._replace(label=None)}
        if name in ("collins", "ltag"):
            parse.derivation.validate()
            assert parse.derivation.complete


@pytest.mark.parametrize("name", NAMES)
def test_a_whole_tree_comes_back_with_no_other_brackets(trees, trained, name):
    gold = trees[100:115]
    parses = trained(name, 5).parse(gold, given_parts=True, given_tags=True, jobs=1)
    for parse, tree in zip(parses, gold, strict=True):
        assert (set(parse.tree.parts), parse.tree.tags) == (set(tree.plain().parts), tree.tags)


@pytest.mark.parametrize("name", NAMES)
def test_a_new_label_leaves_the_rest_of_the_tree_alone(trees, trained, name):
    model = trained(name, 60)
    for gold in trees[100:110]:
        cell = next(s[:2] for s in reversed(gold.parts) if s.end - s.start > 1)
        known = [ConstituencyTree(gold.words, parts=[Span(*cell, "Z")], partial=True)]
        known.append(attrs.evolve(known[0], parts=[Span(*cell)]))
        new, unlabelled = model.parse(known, jobs=1)
        assert chain(new.tree, cell) == ["Z"]
        rest = [Counter(s for s in p.tree.parts if s[:2] != cell) for p in (new, unlabelled)]
        assert rest[0] == rest[1]


@pytest.mark.parametrize("name", NAMES)
def test_one_word_and_no_brackets_still_make_a_tree(trained, name):
    known = ConstituencyTree(["Yes"], partial=True)
    (parse,) = trained(name, 1).parse([known])
    check(parse.tree, known)
    assert parse.tree.parts


@pytest.mark.parametrize("name", NAMES)
def test_a_bracket_that_is_given_and_absent_fails_with_the_reason(trained, name):
    known = ConstituencyTree([*"abc"], parts=[Span(0, 2, "NP")], absent=[Span(0, 2)], partial=True)
    (parse,) = trained(name, 5).parse([known])
    assert parse.failed
    assert parse.failure == "a bracket over words 1 to 2 is both given and absent"


def test_the_recogniser_agrees_with_the_whole_chart(trees, trained):
    form, rng, answers = trained("pcfg", 5).grammar.trained, random.Random(0), set()
    search = form.search
    index = Index(search.coarse)
    for gold in [*trees[:100], *(t for t in trees if 64 < len(t) < 90)]:
        known = corrections(gold, rng)
        known = attrs.evolve(known, parts=rng.sample(known.parts, min(len(known.parts), 2)))
        known = attrs.evolve(known, tags=[None] * len(known)) if len(known) > 30 else known
        emissions = tagged_emissions(form, known)
        chart = Chart(index, emissions.coarse, None, constraints_of(known, search.rules))
        assert search.derives(known, emissions) == bool(chart.root)
        answers.add(bool(chart.root))
    assert answers == {False, True}

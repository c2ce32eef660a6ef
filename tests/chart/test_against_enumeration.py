"""Each quantity of a parse equals that found by listing all trees, on small random grammars."""

import itertools
import math
import random

import numpy as np
import pytest
from enumeration import WORDS, cross, derivations, entropy, expectations, notation, random_grammar

import semiparse as sp
from semiparse.core.chart.cky import Chart, Index
from semiparse.core.chart.dense import Dense
from semiparse.core.chart.kbest import derivations as ranked

SEEDS = range(12)


def cases(file, seed, settings=None):
    """A random grammar's model and rules, and sentences with all their derivations."""
    rng = random.Random(seed)
    empty = seed % 3 == 2
    rules = random_grammar(rng, empty=empty)
    model = sp.load(file("random.pcfg", notation(rules)), settings)
    lengths = (1, 1, 2, 2, 2, 3) if empty else (1, 2, 2, 3, 3, 4, 4, 4, 5, 5)
    sentences = [rng.choices(WORDS, k=length) for length in lengths]
    listed = [(words, derivations(rules, words)) for words in sentences]
    assert any(found for _, found in listed)
    return model, rules, listed


def assert_agrees(parse, found):
    assert parse.failed == (not found)
    if not found:
        assert parse.log_total == parse.log_joint == -math.inf
        assert parse.k_best(3) == []
        return
    probabilities = sorted((d.probability for d in found), reverse=True)
    assert parse.log_total == pytest.approx(math.log(sum(probabilities)))
    assert parse.log_joint == pytest.approx(math.log(probabilities[0]))
    assert parse.log_count == pytest.approx(math.log(len(found)))
    assert parse.entropy == pytest.approx(entropy(probabilities), abs=1e-9)
    assert parse.marginals == pytest.approx(dict(expectations(found, "spans")))
    best = parse.k_best(300)
    assert [math.exp(score) for _, score in best] == pytest.approx(probabilities[:300])
    unused = [(d.tags, d.spans, pytest.approx(math.log(d.probability))) for d in found[:3000]]
    for tree, score in best if len(found) <= 3000 else ():
        unused.remove((tree.tags, tree.parts, score))
    assert parse.best == best[0][0]


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("prune", [0, 1e-25])
def test_every_answer(file, kernel, seed, prune):
    model, _, listed = cases(file, seed, {"prune": prune})
    for parse, (_, found) in zip(model.parse([w for w, _ in listed]), listed, strict=True):
        assert_agrees(parse, found)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("prune", [0, 1e-25])
def test_constraints(file, kernel, seed, prune):
    model, _, listed = cases(file, seed, {"prune": prune})
    rng = random.Random(seed)
    for words, found in listed * 3:
        wide = sorted({s for d in found for s in d.spans if s.end - s.start > 1})
        if len(wide) < 2:
            continue
        known = rng.sample(wide, 2)
        known = [
            s._replace(label=None) if rng.random() < 0.5 else s for s in known[: 2 - cross(*known)]
        ]
        absent = [rng.choice(wide)._replace(**rng.choice([{}, {"label": None}]))][
            : rng.randint(0, 1)
        ]

        def has(derivation, span):
            return any(
                s[:2] == span[:2] and span.label in (None, s.label) for s in derivation.spans
            )

        fitting = [
            d for d in found if all(has(d, s) for s in known) and not any(has(d, s) for s in absent)
        ]
        partial = sp.ConstituencyTree(words, parts=known, absent=absent, partial=True)
        assert_agrees(next(model.parse(partial)), fitting)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_whole_tree_or_its_tags_as_constraints(file, seed):
    model, _, listed = cases(file, seed)
    for words, found in listed:
        for chosen in found[:1]:
            tree = sp.ConstituencyTree(words, chosen.tags, chosen.spans)
            tagged = [
                d
                for d in found
                if all(t in (None, u) for t, u in zip(chosen.tags, d.tags, strict=True))
            ]
            assert_agrees(next(model.parse(tree, given_tags=True)), tagged)
            parse = next(model.parse(tree, given_tags=True, given_parts=True))
            assert set(parse.tree.parts) <= set(chosen.spans)
            assert parse.log_total >= math.log(chosen.probability) - 1e-9


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("bracketed", [False, True])
def test_an_em_step(file, kernel, seed, bracketed):
    model, rules, listed = cases(file, seed)
    examples, counts = [], dict.fromkeys(rules, 0.0)
    for weight, (words, found) in enumerate(listed, 1):
        known = [s._replace(label=None) for d in found[-1:] for s in d.spans if s.end - s.start > 1]
        known = known[-1:] if bracketed else []
        examples.append(sp.ConstituencyTree(words, parts=known, partial=True, weight=weight))
        found = [d for d in found if {s[:2] for s in known} <= {s[:2] for s in d.spans}]
        for rule, count in expectations(found, "rules").items():
            counts[rule] += weight * count
    trained = sp.train(model, examples, settings={"iterations": 1})
    learned = {
        (left, tuple(getattr(s, "text", s) for s in right)): probability
        for left, right, probability in trained.grammar.form.productions
    }
    for rule, count in counts.items():
        total = sum(c for other, c in counts.items() if other[0] == rule[0])
        expected = count / total if total else rules[rule]
        assert learned.get(rule, 0) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("risk", [0.1, 0.4])
def test_minimum_risk_beats_every_set_of_brackets(file, seed, risk):
    model, _, listed = cases(file, seed, {"decode": "min-risk", "risk": risk})
    for words, found in listed:
        if not found:
            continue
        gain = {span: p - risk for span, p in expectations(found, "spans").items()}
        cells = {span._replace(label=None) for span, g in gain.items() if g > 0}
        best = max(
            sum(g for span, g in gain.items() if g > 0 and span._replace(label=None) in some)
            for size in range(len(cells) + 1)
            for some in itertools.combinations(cells, size)
            if not any(cross(a, b) for a, b in itertools.combinations(some, 2))
        )
        tree = next(model.parse([words])).tree
        tree.validate()
        # A bracket that is certain keeps a label even if none passes the threshold.
        assert sum(max(gain[span], 0) for span in tree.parts) == pytest.approx(best)


@pytest.mark.parametrize("seed", SEEDS)
def test_the_sweep_on_sentences_wider_than_its_lanes(file, kernel, seed):
    """The forest, shown above to equal enumeration, stands in for it."""
    form = cases(file, seed)[0].grammar.form
    rules, rng = form.search.rules, np.random.default_rng(seed)
    for length in (3, 9, 17, 35):
        emissions = rng.random((length, rules.lexical)) * 10.0 ** rng.integers(-60, 0, (length, 1))
        forest = Chart(Index(rules), emissions)
        log_total, keep = Dense(rules).keep(emissions, None, 1e-30)
        assert log_total == pytest.approx(forest.log_total(), abs=1e-3)
        assert Chart(Index(rules), emissions, keep).log_total() == pytest.approx(
            log_total, abs=1e-3
        )
        if forest.root and not rules.silent:
            expected, counts = np.zeros(forest.rule_limit()), np.zeros(len(rules.weight))
            forest.count_rules(expected)
            words = Dense(rules).count(emissions, None, counts)[1]
            assert np.append(counts, words) == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("seed", SEEDS)
def test_edges_made_anew_give_the_answers_of_stored_ones(file, seed):
    form = cases(file, seed)[0].grammar.form
    emissions = np.random.default_rng(seed).random((7, form.search.rules.lexical))
    stored, remade = (Chart(Index(form.search.rules), emissions, most_edges=n) for n in (10**6, 0))
    assert stored.stored and not remade.stored
    for question in ("log_best", "log_total", "log_count", "entropy"):
        assert getattr(remade, question)() == pytest.approx(getattr(stored, question)())
    for mine, theirs in zip(remade.marginals(), stored.marginals(), strict=True):
        assert mine == pytest.approx(theirs)
    scores = [[s for _, s in itertools.islice(ranked(f), 20)] for f in (stored, remade)]
    assert scores[0] == pytest.approx(scores[1])

"""The E-steps and M-steps, against enumeration and quadrature."""

import math
import random
from collections import Counter

import attrs
import numpy as np
import pytest
from enumeration import WORDS, derivations, expectations, notation, random_grammar
from scipy import stats
from scipy.special import logsumexp

import semiparse as sp
from semiparse.core.interfaces import Training
from semiparse.plugins.learners.em import Em, ViterbiEm
from semiparse.plugins.learners.vb import Vb
from semiparse.plugins.pcfg.parser import Cky

AMBIGUOUS = "S -> A [0.3] | B [0.7]\nA -> 'a' [0.6] | 'b' [0.4]\nB -> 'a' [1.0]"


def sentence(text, weight=1.0):
    return sp.Sentence(text.split(), weight=weight)


def probabilities(grammar):
    return [p for *_, p in grammar.form.productions]


def learn(learner, path, examples):
    steps = []
    grammar = learner.learn(sp.load(path).grammar, examples, Training(Cky(), on_step=steps.append))
    return grammar, steps


@pytest.mark.parametrize("empty", [False, True])
@pytest.mark.parametrize("power", [1, 1.7, 8, 9, 60, 1e4, math.inf])
def test_sharpened_counts_equal_enumeration(file, power, empty):
    rng, checked = random.Random(3), 0
    while checked < 8:
        rules = random_grammar(rng, empty=empty)
        words = rng.choices(WORDS, k=rng.randint(2, 3 if empty else 4))
        if len(found := derivations(rules, words)) < 2:
            continue
        grammar = sp.load(file("g.pcfg", notation(rules))).grammar
        counts, value, _ = Cky().sharpened(power, 0).expect(grammar, [sp.Sentence(words)])
        names = [
            (left, tuple(getattr(symbol, "text", symbol) for symbol in right))
            for left, right, _ in grammar.form.productions
        ]
        logs = np.log([d.probability for d in found])
        if power == math.inf:
            best = [d for d, x in zip(found, logs, strict=True) if x > logs.max() - 1e-9]
            assert +Counter(dict(zip(names, counts, strict=True))) in [
                Counter(d.rules) for d in best
            ]
            assert value == pytest.approx(logs.max())
        else:
            powers = np.exp(power * (logs - logs.max()))
            raised = [d._replace(probability=p) for d, p in zip(found, powers, strict=True)]
            wanted = expectations(raised, "rules")
            assert counts == pytest.approx([wanted[name] for name in names], abs=1e-5)
            assert value == pytest.approx(logsumexp(power * logs) / power, abs=1e-5)
        checked += 1


@pytest.mark.parametrize("power", [3, 20, math.inf])
def test_the_shortcuts_for_small_grammars_lose_nothing(toy, monkeypatch, power):
    settings = {"iterations": 3, "phrases": 3, "tags": 4, "brackets_only": True}
    grammar = sp.train("pcfg", toy[:40], learner="em", settings=settings).grammar
    text = [tree.bare() for tree in toy[:20]]
    quick = Cky().sharpened(power, 0).expect(grammar, text)
    monkeypatch.setattr("semiparse.core.chart.search._DENSE_SYMBOLS", 0)
    whole = Cky().sharpened(power, 0).expect(grammar, text)
    assert quick.log_likelihood == pytest.approx(whole.log_likelihood, abs=1e-5)
    assert quick.counts == pytest.approx(whole.counts, abs=1e-5)


def test_ties_for_the_best_tree_are_broken_at_random(file):
    path = file("g.pcfg", "S -> A | B\nA -> 'a'\nB -> 'a'")
    grammar, _ = learn(ViterbiEm(iterations=1, alpha=0), path, [sentence("a")] * 1000)
    assert probabilities(grammar)[0] == pytest.approx(0.5, abs=0.06)


def test_an_example_counts_as_often_as_its_weight(file):
    grammar = sp.load(file("g.pcfg", AMBIGUOUS)).grammar
    weighted = [sentence("a", 2), sentence("c", 3), sentence("b", 3), sentence("c d", 2)]
    found = Cky().expect(grammar, weighted)
    repeated = Cky().expect(grammar, [sentence("a")] * 2 + [sentence("b")] * 3)
    assert found.counts == pytest.approx(repeated.counts)
    assert found.log_likelihood == pytest.approx(repeated.log_likelihood)
    assert found.failed == weighted[1::2]


@pytest.mark.parametrize("learner", [Em, Vb])
def test_alpha_is_added_to_the_rules_that_the_grammar_has(file, learner):
    path = file("g.pcfg", "S -> 'a' [0.2] | 'b' [0.3] | 'c' [0.5] | 'd' [0]")
    grammar, _ = learn(learner(alpha=0.5), path, [sentence("a", 3), sentence("b")])
    assert probabilities(grammar) == pytest.approx([3.5 / 5.5, 1.5 / 5.5, 0.5 / 5.5])


def test_the_variational_bound_equals_its_definition(file):
    """E_q[log p(words, trees, weights) - log q], by quadrature, and it is below the evidence."""
    alpha, a, b = 1.5, 5, 2
    examples = [sentence("a", a), sentence("b", b)]
    grammar, steps = learn(Vb(alpha=alpha, iterations=3), file("g.pcfg", AMBIGUOUS), examples)
    prior, odds = stats.beta(alpha, alpha), 0.3 * 0.6 / 0.7
    for step in steps:
        q = odds / (1 + odds)  # that an 'a' is an A
        s = stats.beta(alpha + a * q + b, alpha + a * (1 - q))  # S -> A
        t = stats.beta(alpha + a * q, alpha + b)  # A -> 'a'
        s0, s1, t0, t1 = (d.expect(f) for d in (s, t) for f in (np.log, lambda x: np.log1p(-x)))
        bound = a * (q * (s0 + t0) + (1 - q) * s1 + stats.entropy([q, 1 - q])) + b * (s0 + t1)
        bound += sum(d.expect(prior.logpdf) + d.entropy() for d in (s, t))
        assert step.value == pytest.approx(bound, abs=1e-4)
        odds = math.exp(s0 + t0 - s1)
    assert probabilities(grammar)[::2] == pytest.approx([s.mean(), t.mean(), 1], abs=1e-5)
    x = prior.ppf((np.arange(400) + 0.5) / 400)
    of_b = x[:, None] * (1 - x)
    assert steps[-1].value < math.log(((1 - of_b) ** a * of_b**b).mean())


def test_an_e_step_and_an_m_step_compose(file):
    @attrs.frozen(slots=False)
    class Hard(Vb, ViterbiEm):
        pass

    examples = [sentence("a", 5), sentence("b", 2)]
    grammar, steps = learn(Hard(alpha=1), file("g.pcfg", AMBIGUOUS), examples)
    assert probabilities(grammar)[:4] == pytest.approx([3 / 9, 6 / 9, 1 / 4, 3 / 4])
    assert steps[0].objective == "variational Viterbi log likelihood"

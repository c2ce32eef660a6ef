import math

import numpy as np
import pytest

import semiparse as sp
from semiparse.core.chart.dense import Dense
from semiparse.core.chart.forest import Forest
from semiparse.core.chart.kbest import derivations
from semiparse.core.chart.processor import instruction_set
from semiparse.core.chart.rules import Rules

# Every cell is ruled by Easy, which leads nowhere unless the last word is "easy".
OUTWEIGHED = """
S -> Hard 'hard' [0.5] | Easy 'easy' [0.5]
Hard -> H Hard [0.5] | H H [0.5]
Easy -> E Easy [0.5] | E E [0.5]
H -> 'a' [0.000001] | 'b' [0.999999]
E -> 'a' [1.0]
"""


@pytest.mark.parametrize(("length", "in_range"), [(3, True), (20, True), (80, False)])
def test_numbers_out_of_range_are_redone_and_never_wrong(file, kernel, length, in_range):
    model = sp.load(file("g.pcfg", OUTWEIGHED), {"prune": 1e-6})
    words, form = ["a"] * length + ["hard"], model.grammar.form
    expected = length * math.log(0.5e-6)
    swept = Dense(form.search.rules).keep(form.emissions(words).fine, None, 1e-6)[0]
    assert swept == pytest.approx(expected) if in_range else not math.isfinite(swept)
    assert next(model.parse([words])).log_total == pytest.approx(expected)
    assert model.parser.expect(model.grammar, [sp.Sentence(words)]).log_likelihood == pytest.approx(
        expected
    )


def test_counts_beyond_any_float(file):
    n = 560
    model = sp.load(file("g.pcfg", "S -> S S [0.5] | 'a' [0.5]"))
    parse = model.parse_batch([sp.Sentence(["a"] * n)])[0]
    log_catalan = math.log(math.comb(2 * n - 2, n - 1) // n)
    assert log_catalan > math.log(1e308)
    assert parse.log_count == pytest.approx(log_catalan)
    assert parse.entropy == pytest.approx(log_catalan)


def test_a_plugin_can_build_its_own_forest():
    nodes = [
        (0, 1, 0, [(0, 0, 0, 2.0)]),
        (0, 1, 1, [(0, 0, 1, 6.0)]),
        (0, 2, 2, [(1, 0, 2, 1.0), (2, 0, 3, 1.0)]),
    ]
    forest = Forest.build([0, 1, -1], nodes)
    assert math.exp(forest.log_total()) == pytest.approx(8)
    parts, values = forest.marginals()
    assert parts.tolist() == [[0, 1, 0], [0, 1, 1]]
    assert values[:, 0] == pytest.approx([0.25, 0.75])
    assert [parts for parts, _ in derivations(forest)] == [[(0, 1, 1)], [(0, 1, 0)]]
    with pytest.raises(ValueError, match="out of range"):
        Forest.build([0], [(0, 1, 0, [(1, 0, 0, 1.0)])])
    with pytest.raises(ValueError, match="a place for each rule"):
        forest.count_rules(np.zeros(2))


@pytest.mark.parametrize("rule", [(1, 1, -1, 1.0), (1, 0, 7, 1.0), (0, 0, 0, 1.0), (1, 0, 0, 0.0)])
def test_rules_that_the_kernels_cannot_take_are_refused(rule):
    columns = dict(zip(("parent", "left", "right", "weight"), ([v] for v in rule), strict=True))
    with pytest.raises(ValueError, match="rule 0"):
        Rules(names=["T"], tags=1, label=[0, -1], lexical=1, root=1, **columns)


def test_an_unknown_instruction_set_is_refused(monkeypatch):
    monkeypatch.setenv("SEMIPARSE_KERNEL", "quantum")
    with pytest.raises(sp.SetupError, match="baseline"):
        instruction_set()

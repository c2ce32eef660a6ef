import math

import pytest
import semiparse_part_entropy as plugin

import semiparse as sp
from semiparse import testing


@pytest.mark.parametrize("check", testing.contracts(plugin), ids=str)
def test_contract(check):
    check()


def score(marginals, **options):
    parse = sp.Parse(sp.Sentence(["a", "b"]))
    parse.marginals = marginals
    return plugin.PartEntropy(**options).score(parse)


def test_a_bracket_is_there_or_not():
    brackets = {sp.Span(0, 2, "S"): 1.0, sp.Span(0, 1, "NP"): 0.5}
    assert score(brackets, cost_power=0) == pytest.approx(math.log(2))
    assert score(brackets) == pytest.approx(math.log(2) / 1.5)


def test_a_word_has_one_arc():
    arcs = {sp.Arc(0, 1, "root"): 1.0} | {sp.Arc(1, 2, label): 0.25 for label in "abcd"}
    assert score(arcs) == pytest.approx(math.log(4) / 2)


def test_it_is_installed():
    found = {
        (p["kind"], p["name"])
        for p in sp.list_plugins()
        if p["package"] == "semiparse-part-entropy"
    }
    assert found == {("scorer", "part-entropy")}

import pytest
import semiparse_pp_attachment as plugin

import semiparse as sp
from semiparse import testing

CASES = list(plugin.cases_of(testing.toy_trees(count=800)))


@pytest.mark.parametrize("check", testing.contracts(plugin, model="pp", trees=CASES), ids=str)
def test_contract(check):
    check()


def found(trees):
    return [(" ".join(case.words), *case.parts) for case in plugin.cases_of(trees)]


def test_cases_from_brackets():
    start, pp = "(S (NP (PRP I)) (VP (VBD Saw)", "(PP (IN with) (NP (DT a) (NN hat)))"
    ends = f"(NP (NP (DT a) (NN man)) {pp})", f"(NP (DT a) (NN man)) {pp}", pp
    assert found([sp.from_brackets(f"{start} {end}))") for end in ends]) == [
        ("saw man with hat", plugin.TO_NOUN),
        ("saw man with hat", plugin.TO_VERB),
    ]


@pytest.mark.parametrize(("site", "span"), [(1, plugin.TO_VERB), (2, plugin.TO_NOUN)])
def test_cases_from_universal_dependencies(site, span):
    words, tags = "voit homme âgé avec un chapeau", "VERB NOUN ADJ ADP DET NOUN"
    arcs = [sp.Arc(head, word) for word, head in enumerate([0, 1, 2, 6, 6, site], 1)]
    tree = sp.DependencyTree(words.split(), tags.split(), arcs)
    assert found([tree]) == [("voit homme avec chapeau", span)]


def test_it_backs_off_to_the_preposition():
    case = sp.ConstituencyTree(["a", "b", "of", "c"], plugin.TAGS, [plugin.TO_NOUN])
    parses = sp.train("pp", [case]).parse(["x y of z", "a y of z", "a b in c"])
    assert [p.marginals[plugin.TO_NOUN] for p in parses] == pytest.approx([2 / 3, 7 / 9, 1 / 2])


def test_a_part_is_a_case():
    data = {"labelled": CASES[:2], "pool": CASES[2:-10], "test": CASES[-10:]}
    loop = sp.learn("sample-selection", "pp", scorer="pp-unsettled", batch=4, rounds=2, **data)
    assert [row.parts for row in loop.curve] == [0, 4, 8]


def test_it_is_installed():
    found = {
        (p["kind"], p["name"])
        for p in sp.list_plugins()
        if p["package"] == "semiparse-pp-attachment"
    }
    assert found == {("grammar", "pp"), ("parser", "pp"), ("scorer", "pp-unsettled")}

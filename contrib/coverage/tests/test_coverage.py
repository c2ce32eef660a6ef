import numpy as np
import pytest
import semiparse_coverage as plugin

import semiparse as sp
from semiparse import testing


@pytest.mark.parametrize("check", testing.contracts(plugin), ids=str)
def test_contract(check):
    check()


def picks(texts, scores, n, trusts=False, **options):
    scores = np.array(scores, float)
    candidates = sp.Candidates([sp.Sentence(t.split()) for t in texts], scores, scores, trusts)
    return plugin.Coverage(**options).select(candidates, n, np.random.default_rng(0))


def test_it_passes_over_words_that_the_batch_has():
    texts = ["a b", "b a", "c d", "d c"]
    assert picks(texts, [2, 2, 1, 1], 2, doubt=0.1) == [0, 2]
    assert picks(texts, [2, 2, 1, 1], 2, doubt=0.1, decay=1) == [0, 1]


def test_common_words_come_first():
    assert picks(["x y", "a b", "a c", "b d"], [1, 1, 1, 1], 1) == [1]


def test_doubt_is_sought_whichever_way_the_scores_run():
    assert picks(["a", "b", "c"], [0.5, 0.9, 0.1], 3) == [1, 0, 2]
    assert picks(["a", "b", "c"], [0.5, 0.9, 0.1], 3, trusts=True) == [2, 0, 1]


def test_it_is_installed():
    found = {
        (p["kind"], p["name"]) for p in sp.list_plugins() if p["package"] == "semiparse-coverage"
    }
    assert found == {("selector", "coverage")}

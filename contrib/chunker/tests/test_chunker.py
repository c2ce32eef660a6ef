import math

import pytest
import semiparse_chunker as plugin
from click.testing import CliRunner

import semiparse as sp
from semiparse import testing

TREES = list(map(plugin.chunked, testing.toy_trees(count=200)))


@pytest.mark.parametrize("check", testing.contracts(plugin, trees=TREES[:50]), ids=str)
def test_contract(check):
    check()


def test_the_command_keeps_only_base_phrases(tmp_path):
    path = tmp_path / "a.mrg"
    path.write_text("( (S (NP-SBJ (NP (D a) (N b)) (PP (P c) (NP (NP (N d))))) (VP (V e))))")
    written = CliRunner().invoke(plugin.main, [str(path)]).stdout
    assert written == "(TOP (NP (D a) (N b)) (P c) (NP (N d)) (V e))\n"
    assert sp.from_brackets(written).parts == ((0, 2, "NP"), (3, 4, "NP"))


def test_the_chart_has_each_chunking_once():
    model = sp.train("chunk-words", TREES[:20], settings={"prune": 0})
    counts = [math.exp(p.log_count) for p in model.parse([["it"] * n for n in range(1, 7)])]
    assert counts == pytest.approx([2, 5, 13, 34, 89, 233])  # every other Fibonacci number


def test_corrected_co_training_improves_both_views(tmp_path):
    loop = sp.learn(
        "corrected-co-training",
        ["chunk-words", "chunk-tags"],
        labelled=TREES[:4],
        pool=TREES[4:150],
        test=TREES[150:],
        batch=20,
        rounds=3,
        folder=tmp_path,
    )
    for first, last in zip(loop.curve[:2], loop.curve[-2:], strict=True):
        assert last.score > first.score + 5
        kept = sp.load(tmp_path / f"{last.model}.spm")
        assert sp.assess(kept, TREES[150:]).f1 == pytest.approx(last.score)


def test_it_is_installed():
    found = {
        (p["kind"], p["name"]) for p in sp.list_plugins() if p["package"] == "semiparse-chunker"
    }
    assert found == {("grammar", "chunk-words"), ("grammar", "chunk-tags"), ("parser", "chunks")}

"""Model files that an earlier release wrote, from generated trees, still give the same answers."""

import json
import zipfile
from pathlib import Path

import pytest

import semiparse as sp
from semiparse.core import modelfile

STORED = Path(__file__).with_name("stored")
WORDS = ["the", "old", "boat", "sank", ",", "and", "it", "left", "."]
TAGS = ["DET", "ADJ", "NOUN", "VERB", "PUNCT", "CCONJ", "PRON", "VERB", "PUNCT"]


def parsed(name):
    (parse,) = sp.load(STORED / f"format-1-{name}.spm").parse([sp.Sentence(WORDS, TAGS)])
    return parse


@pytest.mark.parametrize(
    ("name", "heads"),
    [
        ("dbm", (4, 1, 2, 0, 8, 8, 6, 4, 4)),
        ("tsg", (2, 4, 2, 0, 6, 4, 8, 6, 4)),
        ("arc-ridge", (3, 3, 0, 3, 6, 3, 8, 3, 3)),
        ("reranked", (3, 3, 4, 8, 6, 4, 8, 0, 8)),
        ("left", (0, 1, 2, 3, 6, 4, 6, 7, 1)),
        ("right", (2, 3, 4, 6, 4, 7, 8, 0, 8)),
        ("random", (0, 1, 2, 8, 7, 7, 4, 2, 1)),
    ],
)
def test_heads(name, heads):
    assert parsed(name).tree.heads == heads


@pytest.mark.parametrize(
    ("name", "rest"),
    [
        ("spans", "(RB sank) (, ,) (CC and) (NP (PRP it)) (ADJP (NN left))"),
        ("ensemble-brackets", "(VP (VBD sank) (DT ,) (VP (VBD and) (NP (DT it) (NN left))))"),
    ],
)
def test_brackets(name, rest):
    assert str(parsed(name).tree) == f"(TOP (S (NP (DT the) (JJ old) (NN boat)) {rest} (. .)))"


@pytest.mark.parametrize(
    ("name", "squares"),
    [("spans", 3.337), ("dbm", 7.501), ("arc-ridge", 6.861), ("ensemble-brackets", 3.449)],
)
def test_marginals(name, squares):
    assert sum(p * p for p in parsed(name).marginals.values()) == pytest.approx(squares, abs=0.01)


@pytest.mark.parametrize("name", ["ensemble", "ensemble-brackets"])
def test_an_ensemble_keeps_the_digest_by_which_a_run_knows_its_start(name, tmp_path):
    header, arrays = modelfile.contents(path := STORED / f"format-1-{name}.spm")
    sp.load(path).save(tmp_path / "m.spm")
    for model in map(sp.load, [path, tmp_path / "m.spm"]):
        data, own = model.grammar.dump()
        assert json.dumps(data) == json.dumps(header["data"])
        assert [a.tobytes() for a in own.values()] == [a.tobytes() for a in arrays.values()]


@pytest.mark.parametrize(("name", "version"), [("collins", 1), ("ensemble-brackets", 2)])
def test_only_a_file_that_saves_by_it_has_format_2(name, version, tmp_path):
    sp.load(STORED / f"format-1-{name}.spm").save(path := tmp_path / "m.spm")
    header, arrays = modelfile.contents(path)
    with zipfile.ZipFile(path) as archive:
        saves = len(archive.namelist()) <= len(arrays)
    assert (header["format"], saves) == (version, version == 2)


def test_a_stored_file_of_format_2_has_all_the_arrays_of_its_twin_in_format_1():
    paths = STORED / "format-1-ensemble-brackets.spm", STORED / "format-2-ensemble.spm"
    old, new = (sp.load(path).grammar.dump()[1] for path in paths)
    assert modelfile.contents(paths[1])[0]["format"] == 2
    assert {k: a.tobytes() for k, a in new.items()} == {k: a.tobytes() for k, a in old.items()}

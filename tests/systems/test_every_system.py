"""What each of the published systems owes its users."""

import pickle
import zipfile

import attrs
import numpy as np
import pytest
from dependency_enumeration import is_tree
from tagged_text import clauses, tagged

import semiparse as sp
from semiparse.core.errors import InputError

QUICK = {
    "lateen": {"iterations": 12},
    "recombine": {"steps": 3, "rounds": 1},
    "reducibility": {"iterations": 8},
    "tsg": {"iterations": 8},
    "convex": {"iterations": 20},
    "convex-dmv": {"iterations": 20},
    "rerank": {"rounds": 1, "candidates": 3, "effort": 0.1},
}
RULES = """
punctuation = ["PUNCT"]
leaves = ["DET"]
[dependents]
ROOT = ["VERB"]
VERB = ["NOUN", "VERB"]
NOUN = ["DET", "ADJ"]
"""
TREES = clauses(50)


def induced(learner, text=TREES, jobs=1, **settings):
    return sp.induce(text, learner=learner, settings=QUICK[learner] | settings, jobs=jobs)


def heads(model, text, **given):
    return [parse.tree.heads for parse in model.parse(text, **given)]


@pytest.fixture(scope="module", params=list(QUICK))
def system(request, tmp_path_factory):
    (rules := tmp_path_factory.mktemp("rules") / "tiny.toml").write_text(RULES)
    biases = {"rules": rules, "leaves": True, "rule_bias": 6, "length_penalty": 0.2}
    return request.param, induced(request.param, **biases), biases


def test_with_the_biases_it_learns_a_tiny_language(system):
    test = clauses(20, seed=1)
    trees = [parse.tree for parse in system[1].parse(test)]
    assert sp.evaluate(test, trees, punctuation=False).uas > 75
    assert not any(t.tags[h - 1] == "DET" for t in trees for h in t.heads if h)


def test_neither_heads_nor_threads_change_its_file_which_parses_alike(system, tmp_path):
    learner, model, biases = system
    model.save(tmp_path / "a.spm")
    bare = [tree.bare(tags=True) for tree in TREES]
    induced(learner, bare, jobs=2, **biases).save(tmp_path / "b.spm")
    assert (tmp_path / "a.spm").read_bytes() == (tmp_path / "b.spm").read_bytes()
    expected = heads(model, TREES[:8])
    assert heads(sp.load(tmp_path / "a.spm"), TREES[:8], jobs=2) == expected
    assert heads(pickle.loads(pickle.dumps(model)), TREES[:8]) == expected


def test_odd_sentences_get_trees_and_given_arcs_are_kept(system):
    odd = tagged("NOUN", ".", ", .", "NEW VERB , OTHER", "DET DET", "NOUN VERB , ADJ " * 20)
    assert all(map(is_tree, heads(system[1], odd)))
    (text,) = tagged("DET NOUN , VERB NOUN .")
    given = sp.DependencyTree(text.words, text.tags, [sp.Arc(1, 5), sp.Arc(1, 2)])
    (found,) = heads(system[1], [given], given_parts=True)
    assert is_tree(found) and found[4] == found[1] == 1


def test_damaged_arrays_are_refused_or_harmless(system, tmp_path):
    system[1].save(good := tmp_path / "good.spm")
    refused = 0
    with zipfile.ZipFile(good) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
        own = [n for n in members if n.endswith(".npy") and "proposer" not in n][:11]
        arrays = {name: np.load(archive.open(name)) for name in own}
    for name, array in arrays.items():
        for damaged in array[:-1], array[::-1], np.full_like(array, 2**30):
            with zipfile.ZipFile(bad := tmp_path / "bad.spm", "w") as archive:
                for other in members.keys() - {name}:
                    archive.writestr(other, members[other])
                with archive.open(name, "w") as member:
                    np.save(member, damaged)
            try:
                assert is_tree(heads(sp.load(bad), TREES[:1])[0])
            except InputError:
                refused += 1
    assert refused >= len(arrays) - 3


@pytest.mark.parametrize("learner", QUICK)
def test_the_command_needs_only_its_name_and_little_text(learner, cli, file, tmp_path):
    text = file("a.tagged", "dogs/NOUN bark/VERB\nyes/INTJ ,/PUNCT go/VERB !/PUNCT\n")
    result = cli("induce", text, "--learner", learner, "-o", tmp_path / "a.spm")
    assert "no report" not in result.output and (tmp_path / "a.report.html").exists()
    assert "root" in cli("parse", tmp_path / "a.spm", text).output


@pytest.mark.parametrize("learner", QUICK)
def test_train_takes_whole_and_partial_trees_too(learner):
    mixed = [*TREES[:10], *(attrs.evolve(tree, parts=tree.parts[:2]) for tree in TREES[10:20])]
    grammar = sp.induce(TREES[:9], learner=learner, settings=QUICK[learner]).name
    model = sp.train(grammar, mixed, learner=learner, settings=QUICK[learner])
    trees = [parse.tree for parse in model.parse(TREES[:10])]
    assert sp.evaluate(TREES[:10], trees, punctuation=False).uas > 60

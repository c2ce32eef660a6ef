"""Rules, classes and alignments: whatever a file holds, it gives a result or a placed error."""

import json

import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

import semiparse as sp
from semiparse.core.tagset import TagSet
from semiparse.plugins.dmv.conventions import CUES, ROLES

fuzzing = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
WORDS, TAGS = ["the", "boat", "sank", "."], ["DET", "NOUN", "VERB", "PUNCT"]
TREE = sp.DependencyTree(WORDS, TAGS, [sp.Arc(*a) for a in [(2, 1), (3, 2), (0, 3), (3, 4)]])


def made_of(*pieces):
    odd = [b"\n", b"\r\n", b" ", b"\t", b"\xef\xbb\xbf", b"\xff", b"\xc2\xa0", b"\xe2\x80\xa8"]
    return st.lists(st.sampled_from([*pieces * 3, *odd]), max_size=10).map(b"".join)


@fuzzing
@given(made_of(b"0-0 ", b"1-2 ", b"2-2 ", b"2-3 ", b"3?1 ", b"4-0", b"-", b"9" * 30))
def test_alignments(file, content):
    try:
        (tree,) = sp.project_trees([TREE], [sp.Sentence(WORDS)], file("a.align", content))
    except sp.InputError as error:
        assert "a.align, line " in str(error)
    else:
        tree.validate()


@fuzzing
@given(made_of(b"boat\t1\n", b"the\t2\n", b"Boat", b"\t3\n", b'"', b'"a"\t"b"\n'))
def test_classes(file, tmp_path, content):
    try:
        classes = sp.read_classes(file("c.tsv", content))
    except sp.InputError as error:
        assert "c.tsv" in str(error)
    else:
        assert all(classes.of(word) == own for word, own in classes.listed.items())
        model = sp.induce([TREE], settings={"classes": tmp_path / "c.tsv", "iterations": 1})
        assert next(model.parse([WORDS])).tree.complete


NAMES = st.sampled_from([*TAGS, "ROOT", "kin", "", "NOUN DET", "a\tb", "before", "root"])
ENTRIES = st.lists(NAMES, max_size=4)
RULES = st.fixed_dictionaries(
    {},
    optional=dict.fromkeys(["punctuation", "leaves"], ENTRIES)
    | dict.fromkeys(
        ["families", "dependents", "before", "labels", "classes"], st.dictionaries(NAMES, ENTRIES)
    )
    | {
        "roles": st.dictionaries(st.sampled_from(ROLES), ENTRIES),
        "cues": st.dictionaries(st.sampled_from(CUES), st.sampled_from([-10, 0.5, 10, 11, "x"])),
    },
)


@fuzzing
@given(RULES)
@example({"labels": {"a\tb": ["DET"]}})
@example({"labels": {"root": ["DET"]}})
def test_rules(file, tmp_path, rules):
    def toml(value):
        if not isinstance(value, dict):
            return json.dumps(value)
        return "{" + ", ".join(f"{json.dumps(k)} = {toml(v)}" for k, v in value.items()) + "}"

    path = file("r.toml", "".join(f"{key} = {toml(value)}\n" for key, value in rules.items()))
    try:
        model = sp.induce([TREE], settings={"rules": path, "iterations": 1})
    except sp.InputError as error:
        assert "r.toml" in str(error)
    else:
        tree = next(model.parse([TREE])).tree
        assert tree.complete and [arc.label for arc in tree.parts].count("root") == 1
        assert all(len(arc.label.split()) == 1 for arc in tree.parts)


@pytest.mark.parametrize(
    "arguments",
    [
        ["induce", "t.conllu", "--set", "classes=mine.tsv", "-o"],
        ["induce", "t.conllu", "--set", "classes=mine.tsv", "-o", "m.spm", "--report"],
        ["train", "ensemble", "t.conllu", "--set", "members=dmv:classes=mine.tsv,dmv", "-o"],
        ["transfer", "direct", "t.conllu", "--set", "classes=mine.tsv", "-o"],
    ],
)
def test_no_output_replaces_a_file_that_an_option_names(cli, file, monkeypatch, arguments):
    classes = file("mine.tsv", "boat\t1\n")
    monkeypatch.chdir(classes.parent)
    sp.write([TREE], "t.conllu")
    assert "replace the input" in cli(*arguments, classes, status=1).stderr
    assert classes.read_text() == "boat\t1\n"


def test_classes_are_not_written_over_a_treebank(cli, file):
    trees = file("mine.conllu", "old")
    assert "names a treebank" in cli("classes", file("t.txt", "a b"), "-o", trees, status=2).stderr
    assert trees.read_text() == "old"


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("roots = " + "9" * 5000, "line 2: .* limit of 500 digits"),
        ("roots = [0x" + "f" * 5000 + "]", "line 2: .* limit of 500 digits"),
        ("a." * 30_000 + "b = 1", "line 2: .* limit of 100 parts"),
        ("[" + "'a' . \"b\"." * 15_000 + "c]", "line 2: .* limit of 100 parts"),
        ("roots = {" + "a." * 30_000 + "b = 1}", "line 2: .* limit of 100 parts"),
        ("corpus_search_empty = '" + "(" * 5000 + ")" * 5000 + "'", "nested too deeply"),
        ("corpus_search_empty = 'a{" + "9" * 30 + "}'", "corpus_search_empty: .* too large"),
    ],
    ids=lambda value: value[:24],
)
def test_a_tag_set_over_a_limit(file, line, cause):
    with pytest.raises(sp.InputError, match=cause):
        TagSet.load(file("tags.toml", f"# mine\n{line}\n"))


def test_a_huge_cycle_has_a_short_message():
    arcs = [sp.Arc(word % 5000 + 1, word) for word in range(1, 5001)]
    with pytest.raises(sp.InputError, match=r"^words 1, .*, 10 and 4,990 more form a cycle$"):
        sp.DependencyTree(["a"] * 5000, [None] * 5000, arcs).validate()

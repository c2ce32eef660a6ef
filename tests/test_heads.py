"""Head tables, learned heads and conversion. The small trees here are model-labelled."""

import itertools
import json
import logging
import re
import subprocess
import sys

import attrs
import pytest
from hypothesis import given
from hypothesis import strategies as st

from semiparse.core.data import ConstituencyTree, Span
from semiparse.core.errors import InputError
from semiparse.core.formats import read
from semiparse.core.formats.brackets import from_brackets
from semiparse.core.heads import HeadRules, heads_for, to_dependencies
from semiparse.core.heads.phrases import phrases
from semiparse.core.tagset import PENN

RULES = HeadRules.load("penn")
OWLS = (
    "( (S (NP-SBJ-1 (DT The) (NNS owls)) (VP (VBD tried) (S (NP-SBJ (-NONE- *-1)) (VP (TO to)"
    " (VP (VB hunt) (PP-TMP (IN at) (NP (NN dusk))))))) (. .)) )\n"
)
HEAD_FINAL = """
(文 (体 (名 猫)) (述 (後 (体 (名 魚)) (助 を)) (動 食べる)) (点 。))
(文 (体 (形 白い) (名 犬)) (述 (動 走る)) (点 。))
(文 (体 (名 鳥)) (述 (後 (体 (形 青い) (名 空)) (助 を)) (動 飛ぶ)) (点 。))
"""


@pytest.mark.parametrize(
    "production",
    [
        "S: NP ADVP *VP .",
        "S: *S , CC S",
        "VP: *MD RB VP",
        "VP: *VP CC VP",
        "NP: DT NN *NNS",
        "NP: NML *NN PRN",
        "NP: NNP *POS",
        "NP: *NP , NP CC NP",
        "NP: *NN CD",
        "NP: *PRP DT",
        "NP: -LRB- *FW -RRB-",
        "NML: *NML CC NML",
        "ADJP: NN HYPH *VBN",
        "ADJP: AFX HYPH *SYM",
        "PP: *PP CC PP",
        "UCP: CC *ADJP CC NP",
        "SBAR: *WHNP S",
        "NOVEL: `` *A B",
        ": *, . :",
    ],
)
def test_penn_heads(production):
    parent, children = production.split(": ", 1)
    head = [child[0] for child in children.split()].index("*")
    assert RULES.head(parent, children.replace("*", "").split()) == head


@pytest.mark.parametrize(
    "production",
    [
        "S-TPC-2: NP-TMP +NP-SBJ-1 VP .",
        "VP: VBD +NP +SBAR=2 S-PRP=1 PP",
        "SBAR: IN +S",
        "PP-LOC: ADVP IN `` PRN +NP-TMP NP",
        "VP: VP CC VP",
        "S: S , CC S",
        "S: CC +NP VP",
        "NP: NP SBAR",
    ],
)
def test_penn_arguments(production):
    parent, children = production.split(": ")
    labels = tuple(children.replace("+", "").split())
    is_word = tuple(PENN.category(label) not in RULES.heads for label in labels)
    marked = tuple(child[0] == "+" for child in children.split())
    assert RULES.analyse(parent, labels, is_word, PENN)[1] == marked


def test_only_phrases_lose_their_function_tags():
    rules = HeadRules.from_json({"heads": {"X": ["left N-D"]}, "argument_functions": ["OB1"]})
    assert rules.analyse("X-1", ("Y-OB1", "N-D"), (False, True), PENN) == (1, (True, False))
    assert rules.analyse("X-1", ("Y-OB1", "N-D"), (False, False), PENN) == (0, (False, False))


LABELS = st.sampled_from(["S", "NP", "VP", "PP", "NN", "NNS", "VB", "CC", ",", "PRN", "?"])


@given(LABELS, st.lists(LABELS, min_size=1, max_size=6))
def test_the_head_beats_each_sibling_alone(parent, children):
    head = RULES.head(parent, children)
    rank, from_right = RULES.rank(parent, children[head])
    for i, child in enumerate(children):
        other = RULES.rank(parent, child)
        assert i == head or other[0] > rank or other == (rank, from_right) == (rank, i < head)


def test_dependencies():
    tree = to_dependencies(from_brackets(OWLS), RULES)
    assert tree.heads == (2, 3, 0, 3, 4, 5, 6, 3)
    assert " ".join(arc.label for arc in tree.parts) == "dep sbj root s vp tmp np punct"
    assert tree.tags[:2] == ("DT", "NNS")


def test_a_deep_tree_and_a_partial_one():
    size = 5000
    tree = ConstituencyTree(["w"] * size, ["VB"] * size, [Span(i, size, "VP") for i in range(size)])
    assert to_dependencies(tree, RULES).heads == tuple(range(size))
    with pytest.raises(InputError, match="lacks some of its brackets"):
        to_dependencies(attrs.evolve(tree, partial=True), RULES)


BRACKETS = st.recursive(
    st.builds("({} {})".format, LABELS | st.just("_"), st.sampled_from(["a", "b", ";"])),
    lambda inner: st.builds(
        "({} {})".format,
        LABELS | st.sampled_from(["_", "NP-SBJ", 'Þ"\\']),
        st.lists(inner, min_size=1, max_size=4).map(" ".join),
    ),
    max_leaves=12,
)


@given(st.lists(BRACKETS, min_size=1, max_size=3), st.sampled_from(["penn", "learn"]))
def test_every_bracket_has_one_word_with_an_outside_head(tmp_path_factory, brackets, choice):
    tree = from_brackets(f"(TOP {' '.join(brackets)})")
    rules = heads_for(choice, [tree])
    converted = to_dependencies(tree, rules)
    converted.validate()
    heads = converted.heads
    for start, end, _ in [*tree.parts, Span(0, len(tree))]:
        assert sum(not start < head <= end for head in heads[start:end]) == 1
    arcs = [sorted(arc[:2]) for arc in converted.parts]
    assert not any(a < c < b < d for (a, b), (c, d) in itertools.permutations(arcs, 2))
    rules.save(path := tmp_path_factory.getbasetemp() / "saved.toml")
    assert HeadRules.load(path) == HeadRules.from_json(json.loads(json.dumps(rules.to_json())))
    assert HeadRules.load(path) == rules


def test_auto_learns_a_head_final_language(caplog):
    trees = list(map(from_brackets, HEAD_FINAL.strip().splitlines()))
    with caplog.at_level(logging.INFO, "semiparse"):
        rules = heads_for("auto", trees)
        assert heads_for("auto", [from_brackets(OWLS)]) == RULES
    assert ["learned" in message for message in caplog.messages] == [True, False]
    assert rules.punctuation == {"点"}
    assert rules.head("述", ["後", "動"]) == rules.head("後", ["体", "助"]) == 1
    assert rules.head("体", ["形", "名"]) == 1


def test_learning_from_no_trees():
    assert heads_for("learn", []).head("A", ["B", "C"]) == 0


def branching(trees):
    """The category and the children's categories or tags of each phrase with several children."""
    for tree in trees:
        category = tree.tagset.category
        for parent, children, is_word, _ in phrases(tree):
            if len(children) > 1:
                pairs = zip(children, is_word, strict=True)
                yield category(parent), [c if word else category(c) for c, word in pairs]


def test_learned_heads_mostly_agree_with_the_penn_table(data):
    trees = list(read(data / "craft" / "train-1000.mrg"))
    rules = heads_for("learn", trees)
    same = [rules.head(*phrase) == RULES.head(*phrase) for phrase in branching(trees)]
    assert sum(same) > 0.9 * len(same)
    assert rules.base_phrase == "NP"
    assert "CC" in rules.conjunctions
    assert RULES.verbs <= rules.verbs
    assert rules.arguments("S", ["NP-TMP", "NP-SBJ", "VP"], 2) == (False, True, False)
    assert rules.arguments("PP", ["IN", "NP"], 0) == (False, True)


def test_learned_heads_of_icelandic(data):
    trees = list(read(data / "icepahc", tagset="icepahc"))
    rules = heads_for("auto", trees)
    expected = {"IP": "(VB|BE|HV|MD|DO|RD)[PD][IS]$", "NP": "N(S|PR|PRS)?-", "PP": "P$"}
    for category, pattern in expected.items():
        right = [
            bool(re.match(pattern, children[rules.head(parent, children)]))
            for parent, children in branching(trees)
            if parent == category and any(re.match(pattern, child) for child in children)
        ]
        assert sum(right) > 0.9 * len(right)
    assert rules.base_phrase == "NP"
    assert "CONJ" in rules.conjunctions


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[heads]\nS = ["left VP"\nNP = []', "line 3: this is not TOML"),
        ('verb = []\n[heads]\nS = ["left"]', "line 1: unknown key 'verb'. Did you mean 'verbs'"),
        ('\nverbs = "VB"', "line 2: 'verbs' must be a list"),
        ("base_phrase = 1", "line 1: base_phrase must be a category"),
        ("heads = []", "line 1: heads must be a section"),
        ('[arguments]\nS = []\n[heads]\nS = ["VP"]', "line 4: the step 'VP' of 'S' must start"),
        ('[heads]\nS = [["left"]]', "line 2: 'S' must be a list"),
        ('[heads]\nverbs = ["VB"]', "line 2: verbs must stand above [heads]"),
        ("", "no [heads] section"),
    ],
)
def test_faulty_tables(cli, file, tmp_path, text, message):
    table, output = file("t.toml", text), tmp_path / "b.conllu"
    said = cli("convert", file("a.mrg", OWLS), output, "--heads", table, status=1).stderr
    assert str(table) in said
    assert message in said
    assert not output.exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("a.mrg b.conllu --heads pen", "Did you mean 'penn'"),
        ("a.mrg b.conllu --heads none.toml", "none.toml: cannot be read"),
        ("a.mrg b.psd --heads penn", "only for output in CoNLL"),
        ("a.txt b.conllu --save-heads t.toml", "no complete constituency trees"),
        ("a.mrg b.conllu --save-heads a.mrg", "would replace the input"),
        ("a.mrg b.conllu --save-heads ./b.conllu", "two different outputs"),
    ],
)
def test_faulty_commands(cli, file, tmp_path, monkeypatch, arguments, message):
    file("a.mrg", OWLS), file("a.txt", "Owls hoot.")
    monkeypatch.chdir(tmp_path)
    assert message in cli("convert", *arguments.split(), status=1).stderr
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.mrg", "a.txt"]


def test_a_saved_table_can_be_edited_and_used(cli, file, tmp_path):
    source, table, output = file("a.mrg", OWLS), tmp_path / "t.toml", tmp_path / "b.conll"
    cli("convert", source, output, "--save-heads", table)
    assert next(read(output)).heads == (2, 3, 0, 3, 4, 5, 6, 3)
    table.write_text(table.read_text().replace('PP = [\n    "right IN"', 'PP = ["left NP"'))
    cli("convert", source, output, "--heads", table)
    assert next(read(output)).heads == (2, 3, 0, 3, 4, 7, 5, 3)
    assert (
        "lacks many" in cli("convert", file("c.mrg", HEAD_FINAL), output, "--heads", table).stderr
    )


def test_a_mixed_folder_keeps_its_order_past_the_sample(cli, file, tmp_path):
    file("in/a.txt", "Owls hoot.")
    file("in/b.mrg", "(S (NN it) (VP (VBZ is)))\n" * 4100)
    file("in/c.partial", "[NP two words ] more")
    result = cli("convert", tmp_path / "in", tmp_path / "out.conllu")
    assert "structure is left out (1 sentence)" in result.stderr
    heads = [tree.heads for tree in read(tmp_path / "out.conllu")]
    assert heads == [(None,) * 3, *[(2, 0)] * 4100, (None,) * 3]


def test_the_official_validator_objects_only_to_tags_and_relations(cli, file, tmp_path):
    pytest.importorskip("udtools")
    cli("convert", file("a.mrg", OWLS + HEAD_FINAL), output := tmp_path / "b.conllu")
    command = [sys.executable, "-m", "udtools.cli", "--lang", "ud", "--level", "2", output]
    said = subprocess.run(command, capture_output=True, text=True, check=False).stderr
    faults = set(re.findall(r"\[L\d \w+ ([\w-]+)\]", said))
    assert "unknown-upos" in faults
    assert all(re.search("upos|deprel", fault) for fault in faults), said

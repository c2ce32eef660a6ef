import itertools
import pickle

import attrs
import nltk
import pytest

from semiparse.core.data import ConstituencyTree, Sentence, Span
from semiparse.core.errors import InputError
from semiparse.core.formats import balancing, read, write
from semiparse.core.formats.brackets import from_brackets, parse_brackets, to_brackets
from semiparse.core.formats.nltk_trees import from_nltk, to_nltk
from semiparse.core.tagset import PENN

TRACED = "( (S (NP-SBJ-1 (NNS Cats)) (VP (VBP try) (S (NP (-NONE- *-1)) (VP (VB purring))))) )"
GOOD = "( (S (NP (N rain)) (VP (V falls))) )\n"
BARE = "(S (NP (N rain)) (VP (V falls)))\n"


def test_parts_keep_function_tags_and_leave_out_empty_elements():
    tree = from_brackets(TRACED)
    assert (tree.words, tree.tags) == (("Cats", "try", "purring"), ("NNS", "VBP", "VB"))
    assert tree.parts == ((0, 3, "S"), (0, 1, "NP-SBJ-1"), (1, 3, "VP"), (2, 3, "S"), (2, 3, "VP"))


@pytest.mark.parametrize(
    ("text", "root", "labels"),
    [
        ("(S (N a))", None, ["S"]),
        ("(N a)", None, []),
        ("((S (N a)))", "", ["S"]),
        ("(ROOT (S (N a)) (X (N b)))", "ROOT", ["S", "X"]),
        ("( (TOP (S (N a))) )", "TOP", ["S"]),
        ("(TOP (S1 (N a)))", "TOP", ["S1"]),
    ],
)
def test_wrappers(text, root, labels):
    tree = from_brackets(text)
    assert (tree.root, [span.label for span in tree.parts]) == (root, labels)


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff(S (NP (N rain))\r\n\r\n(VP (V falls)))",
        "(\nS\n(\nNP\n(N\nrain\n)\n)\n(VP(V\tfalls)))",
        "( S ( NP ( N rain ) ) ( VP ( V falls ) ) )",
        "(S (NP (N\u00a0rain))\n\u00a0\u00a0(VP (V falls)))",
        "*x* header ( *x*\n# note )\n<S ID=1>\n" + BARE + "</S>\n/* a\n( b */",
    ],
)
def test_layout_makes_no_difference(file, text):
    assert list(read(file("a.mrg", text))) == [from_brackets(BARE)]


def test_trees_that_share_lines_have_their_own_places(file):
    trees = read(file("a.mrg", "(S (N a)) (S\n (N b)) (S (N c))\n\n(S (N d))"))
    assert [(t.words[0], t.place.line) for t in trees] == [("a", 1), ("b", 1), ("c", 2), ("d", 4)]


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        (GOOD + GOOD[:-2] + "\n" + GOOD, 2, "never closed"),
        (GOOD + GOOD[:-2], 2, "never closed"),
        (GOOD + GOOD[:-2] + "\n" + GOOD + GOOD[:-1] + ")", 2, "never closed"),
        (BARE + BARE[:-2] + "\n" + BARE[:-1] + ")", 2, "never closed"),
        (GOOD[:-2] + GOOD[:-1] + ")", 1, "not closed"),
        (GOOD + GOOD[:-1] + ")\n" + GOOD, 2, "closing bracket too many"),
        (GOOD + "( (S (NP (N a))))\n  (VP (V b))\n  (. .)) )\n", 2, "too many, on line 4"),
        (GOOD + "rain falls\n", 2, "outside any bracket"),
        (GOOD + "(S (N a) (N ))", 2, r"\(N\) in this tree holds no word"),
        ("(S (P () (N a) (P )))", 1, "-LRB-"),
        (GOOD + "/* note\n" + GOOD, 2, "comment that starts here is never closed"),
        ("(S " * 20_000 + "(N a)" + ")" * 20_000, 1, "limit of 10,000 levels"),
    ],
    ids=range(12),
)
def test_faults_name_the_line_where_the_tree_starts(file, text, line, cause):
    with pytest.raises(InputError, match=rf"a\.mrg, line {line}: .*{cause}"):
        list(read(file("a.mrg", text)))


@pytest.mark.parametrize("rest", [GOOD, "  (NP (N more))"])
def test_an_unclosed_tree_is_reported_before_the_file_ends(monkeypatch, rest):
    monkeypatch.setattr(balancing, "MAX_CHARACTERS", 1000)
    with pytest.raises(InputError, match=r"line 1: .*never closed"):
        next(parse_brackets(itertools.chain(["( (S (N a)"], itertools.repeat(rest))))


def test_wordless_trees_are_skipped_unless_they_are_parses(file, caplog):
    path = file("a.mrg", "(())\n" + GOOD + "( (S (-NONE- *)) )\n(TOP)\n")
    assert [len(tree) for tree in read(path, purpose="parses")] == [0, 2, 0, 0]
    assert not caplog.text
    assert len(list(read(path))) == 1
    assert "line 1, line 3, line 4" in caplog.text


def test_traces_are_written_only_for_the_tree_that_was_read(capsys):
    tree = from_brackets(TRACED)
    parsed = ConstituencyTree(tree.words, tree.tags, list(tree.parts), root="", **tree.context())
    write([tree, pickle.loads(pickle.dumps(tree)), parsed, attrs.evolve(tree, tags="ABC")])
    lines = capsys.readouterr().out.splitlines()
    assert lines[:2] == [TRACED, TRACED]
    assert lines[2] == TRACED.replace(" (NP (-NONE- *-1))", "")
    assert "(A Cats)" in lines[3]


def test_escapes():
    tree = ConstituencyTree(["f(x)", ")", "[", "ice cream"], ["N", ")", "-LRB-", "N"])
    text = "(TOP (N f-LRB-x-RRB-) (-RRB- -RRB-) (-LRB- [) (N ice␣cream))"
    assert str(tree) == text
    assert from_brackets(text).words == tree.words
    assert len(nltk.Tree.fromstring(text).leaves()) == 4


@pytest.mark.parametrize(
    ("tags", "parts", "text"),
    [
        ([None, "NP"], [Span(0, 2, "PP")], "(PP with (NP x))"),
        ([None, None], [Span(0, 2, "PP"), Span(1, 2, "NP")], "(PP with (NP (_ x)))"),
        ([None, None], [], "( (_ with) (_ x) )"),
    ],
)
def test_untagged_words_read_back_untagged(tags, parts, text):
    tree = ConstituencyTree(["with", "x"], tags, parts, root=None)
    assert to_brackets(tree) == text
    assert from_brackets(text) == tree


def test_a_tag_set_with_no_roots_or_empty_tags_keeps_everything():
    verbatim = attrs.evolve(PENN, roots=(), empty_tags=())
    (tree,) = parse_brackets(["(TOP (S (-NONE- *) (V go)))"], "gold", verbatim)
    assert (tree.words, tree.parts) == (("*", "go"), ((0, 2, "TOP"), (0, 2, "S")))


def test_deep_trees_need_no_recursion():
    text = "(X (W a) " * 5000 + "(W z)" + ")" * 5000
    tree = from_brackets(text)
    assert len(tree.parts) == 5000
    assert to_brackets(tree) == text
    assert from_nltk(to_nltk(tree)) == tree


def test_nltk_trees():
    theirs = nltk.Tree("S", [nltk.Tree("NP", [("ice cream", "N")]), "(", nltk.Tree("V", ["melts"])])
    tree = from_nltk(theirs)
    assert (tree.words, tree.tags) == (("ice cream", "(", "melts"), ("N", None, "V"))
    assert to_nltk(from_brackets(GOOD)) == nltk.Tree.fromstring(GOOD)
    assert to_nltk(from_brackets(BARE)) == nltk.Tree.fromstring(BARE)


PSD = """/~*
a ( note
*~/
( (CODE <P_1>))

( (IP-MAT (NP-SBJ *pro*) (CODE {x})
\t  (META (NP (N aside-aside)))
\t  (VBD sendi-senda) (C 0)
\t  (NP-OB1 (N e-bréf-e-bréf) (N $ið-hinn) (NP *ICH*-1))
\t  (. ---))
  (ID SAGA,1.1))
"""


def test_corpus_search(file, caplog):
    (tree,) = read(file("a.psd", PSD), tagset="icepahc")
    assert (tree.words, tree.id) == (("sendi", "e-bréf", "$ið", "-"), "SAGA,1.1")
    assert tree.parts == ((0, 4, "IP-MAT"), (1, 3, "NP-OB1"))
    assert not caplog.text


def test_corpus_search_markup_survives_a_trip_through_penn_brackets(file, tmp_path):
    (tree,) = read(file("a.psd", PSD))
    write(tree, tmp_path / "same.psd")
    assert (tmp_path / "same.psd").read_text().strip() == PSD[PSD.index("( (IP") :].strip()
    write(tree, tmp_path / "b.mrg")
    (penn,) = read(tmp_path / "b.mrg")
    write(penn, tmp_path / "c.psd")
    (back,) = read(tmp_path / "c.psd")
    assert tree == penn == back
    assert tree.id == penn.id == back.id
    for markup in ["(NP-SBJ *pro*)", "(CODE {x})", "(NP *ICH*-1)", "(ID SAGA,1.1)"]:
        assert (tmp_path / "c.psd").read_text().count(markup) == 1


def test_words_that_look_like_corpus_search_markup_stay_words(tmp_path):
    tree = from_brackets("(S (META (CD 0) (SYM *)) (ID me) (SYM \\0) (-NONE- *U*))")
    write([tree, Sentence(["0"])], tmp_path / "a.psd")
    first, second = read(tmp_path / "a.psd")
    assert (first, first.id, second.words) == (tree, None, ("0",))

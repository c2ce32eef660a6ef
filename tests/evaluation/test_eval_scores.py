import json
import subprocess
import sys

import pytest

from semiparse.core.data import Arc, ConstituencyTree, DependencyTree, Span
from semiparse.core.errors import InputError
from semiparse.core.evaluation import evaluate, sentence_score

CATS = "(TOP (S (NP-SBJ (DT The) (NN cat)) (VP (VBD sat) (PRT (RP down))) (. .)))\n"
DOGS = "(TOP (S (NP (NNS Dogs)) (VP (VBP bark))))\n"
TRACE = "( (S (NP (-NONE- *))) )\n"
NOTHING = "(())\n"


def conllu(*words):
    rows = (word.split() for word in words)
    lines = (f"{i}\t{w}\t_\t{t}\t_\t_\t{h}\t{r}\t_\t_\n" for i, (w, t, h, r) in enumerate(rows, 1))
    return "".join(lines) + "\n"


OWLS = conllu("My PRON 2 nmod:poss", "owl NOUN 3 nsubj", "hoots VERB 0 root", "! PUNCT 3 punct")


@pytest.fixture
def score(cli, file):
    def run(gold, parsed, *options, suffix="mrg"):
        paths = file(f"gold.{suffix}", gold), file(f"parsed.{suffix}", parsed)
        return json.loads(cli("eval", *paths, "--json", *options).stdout)

    return run


def pick(figures, keys):
    return [round(figures[key], 2) for key in keys.split()]


def test_wrappers_function_tags_punctuation_and_particles_make_no_difference(score):
    parsed = "( (S (NP (DT The) (NN cat)) (VP=2 (VBD sat) (ADVP (RB down)) (NP (NN .)))) )"
    figures = score(CATS, parsed)
    assert pick(figures, "f1 gold exact_match words tagging_accuracy") == [100, 4, 100, 4, 75]


def test_mislabelled_crossing_and_repeated_brackets(score):
    parsed = "(S (S (DT The) (NP (NN cat) (VBD sat)) (PP (RP down)) (. .)))"
    figures = score(CATS + DOGS, parsed + DOGS, "--by-label")
    assert pick(figures, "matched gold parsed f1 unlabelled_f1") == [4, 7, 7, 57.14, 71.43]
    assert pick(figures, "average_crossing no_crossing exact_match") == [0.5, 50, 50]
    assert list(figures["by_label"]) == ["NP", "S", "VP", "ADVP", "PP"]
    assert pick(figures["by_label"]["S"], "precision recall f1") == [66.67, 100, 80]
    assert pick(figures["by_label"]["PP"], "precision recall f1") == [0, 0, 0]


@pytest.mark.parametrize("failure", [NOTHING, "(TOP (NOPARSE (NNS Dogs) (VBP bark)))\n"])
def test_a_failed_parse_costs_recall_and_is_counted(score, failure):
    figures = score(DOGS + CATS, failure + CATS)
    assert pick(figures, "sentences failed precision recall") == [2, 1, 100, 57.14]
    assert pick(score(DOGS, failure), "precision recall f1 exact_match") == [0, 0, 0, 0]


@pytest.mark.parametrize(
    ("parsed", "failed"),
    [
        (CATS + TRACE + NOTHING + DOGS, 0),
        (CATS + DOGS, 0),
        (CATS + NOTHING + NOTHING + DOGS, 0),
        (CATS + NOTHING, 1),
        (CATS + NOTHING * 3, 1),
        (NOTHING * 2, 2),
    ],
)
def test_gold_trees_without_words_may_or_may_not_have_a_parse(score, parsed, failed):
    assert pick(score(CATS + TRACE + NOTHING + DOGS, parsed), "sentences failed") == [2, failed]


def test_conventions_come_from_the_tag_set(score, file):
    tagset = file("own.toml", 'punctuation = ["PU"]\nequal_labels = [["IP", "CP"]]\n')
    gold, parsed = "(IP (VP (V a)) (PU b) (. c))", "(CP (VP (V a) (PU b)) (X (. c)))"
    assert pick(score(gold, parsed, "--tagset", tagset), "matched gold parsed") == [2, 2, 3]
    assert pick(score(gold, parsed), "matched gold parsed") == [0, 2, 2]


def test_the_length_limit_counts_punctuation_unless_it_is_left_out(score):
    both = CATS + DOGS
    assert score(both, both, "--max-length", 4)["sentences"] == 1
    assert score(both, both, "--max-length", 5)["sentences"] == 2
    assert score(both, both, "--max-length", 4, "--no-punct")["sentences"] == 2


def test_attachment_scores(score):
    parsed = conllu("My DET 2 nmod", "owl NOUN 3 obj", "hoots VERB 0 root", "! X 2 punct")
    figures = score(OWLS, parsed, suffix="conllu")
    assert pick(figures, "uas las words tagging_accuracy exact_match") == [75, 50, 4, 50, 0]
    figures = score(OWLS, parsed, "--no-punct", "--by-label", suffix="conllu")
    assert pick(figures, "uas las words") == [100, 66.67, 3]
    assert list(figures["by_label"]) == ["nmod", "nsubj", "root", "obj"]


def test_what_gold_does_not_know_is_left_out_and_what_the_parse_does_not_is_wrong(score):
    partial = conllu("My _ _ _", "owl _ 3 _", "hoots _ 0 root", "! _ _ _")
    figures = score(partial, OWLS, suffix="conllu")
    assert (figures["las"], figures["tagging_accuracy"]) == (100, None)
    assert pick(score(OWLS, partial, suffix="conllu"), "uas las failed") == [50, 25, 0]
    bare = conllu("My _ _ _", "owl _ _ _", "hoots _ _ _", "! _ _ _")
    assert pick(score(OWLS * 2, OWLS + bare, suffix="conllu"), "las failed") == [50, 1]


def test_punctuation_goes_by_the_word_where_tags_are_not_universal():
    arcs = [Arc(0, word, "x") for word in range(1, 6)]
    tree = DependencyTree(["ja", "«", "``", "%", "&"], ["ITJ", "$(", None, "SYM", "CCONJ"], arcs)
    assert evaluate([tree], [tree], punctuation=False).words == 3


def test_brackets_and_spaces_in_words_equal_their_escapes():
    gold = ConstituencyTree(["f(x)", "New York"], parts=[Span(0, 2, "NP")])
    parsed = ConstituencyTree(["f-LRB-x-RRB-", "New_York"], parts=[Span(0, 2, "NP")])
    assert sentence_score(gold, parsed) == sentence_score(parsed, gold) == 100


def test_a_sentence_with_nothing_to_score_is_right():
    gold = ConstituencyTree(["?"], ["."], [Span(0, 1, "X")])
    assert sentence_score(gold, ConstituencyTree(["?"], ["NN"], [Span(0, 1, "NP")])) == 100


def test_a_partial_gold_tree_is_refused():
    tree = ConstituencyTree(["a", "b"], parts=[Span(0, 1, "X")], partial=True)
    with pytest.raises(InputError, match="only some of its brackets"):
        evaluate([tree], [tree])


def test_deep_trees_that_cross_everywhere():
    size = 3000
    right = ConstituencyTree(["a"] * size, parts=[Span(i, size, "X") for i in range(size)])
    left = ConstituencyTree(["a"] * size, parts=[Span(0, size - i, "X") for i in range(size)])
    scores = evaluate([right], [left])
    assert (scores.matched, scores.crossing) == (1, size - 2)


def test_trees_are_scored_as_they_come():
    tree, order = ConstituencyTree(["a"], parts=[Span(0, 1, "X")]), []

    def trees(side):
        for _ in range(50):
            order.append(side)
            yield tree

    assert evaluate(trees(1), trees(-1)).sentences == 50
    assert all(abs(sum(order[:end])) <= 1 for end in range(100))


@pytest.mark.parametrize(
    ("gold", "parsed", "message"),
    [
        (CATS + DOGS, CATS, "g.mrg, line 2: gold tree 2 has no parse: p.mrg has only 1"),
        (CATS, CATS + DOGS, "p.mrg, line 2: parse 2 has no gold tree: g.mrg has only 1"),
        (CATS, CATS + NOTHING, "p.mrg, line 2: parse 2 has no gold tree"),
        (CATS, "\n" + CATS.replace("cat", "rat"), "p.mrg, line 2: word 2 of the parse is 'rat'"),
        (CATS, CATS.replace("(. .)", ""), "4 words, but the gold tree (g.mrg, line 1) has 5"),
        (CATS, "", "p.mrg has no trees"),
        ("", CATS, "g.mrg: there are no gold trees"),
        ("", "", "g.mrg: there are no gold trees"),
        (TRACE, TRACE, "g.mrg: there are no gold trees"),
    ],
)
def test_files_that_do_not_belong_together(cli, file, monkeypatch, gold, parsed, message):
    monkeypatch.chdir(file("g.mrg", gold).parent)
    file("p.mrg", parsed)
    assert message in cli("eval", "g.mrg", "p.mrg", status=1).stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("a.mrg a.conllu", "a dependency tree cannot be scored against the constituency tree"),
        ("a.tagged a.mrg", "a.tagged, line 1: this is a sentence with no tree"),
        ("a.mrg a.tagged", "a.tagged, line 1: this is a sentence with no tree"),
        ("bare.conllu bare.conllu", "bare.conllu: no scored word has a gold head"),
        ("a.mrg a.mrg --max-length 1", "every sentence is longer than the limit of 1"),
        ("cycle.conllu cycle.conllu", "cycle"),
        ("- - --format mrg", "only one of the inputs can be standard input"),
    ],
)
def test_input_that_cannot_be_scored(cli, file, monkeypatch, arguments, message):
    monkeypatch.chdir(file("a.mrg", DOGS).parent)
    file("a.conllu", OWLS)
    file("a.tagged", "Dogs/NNS bark/VBP\n")
    file("bare.conllu", conllu("Hush _ _ _"))
    file("cycle.conllu", conllu("a X 2 dep", "b X 1 dep", "c X 0 root"))
    assert message in cli("eval", *arguments.split(), status=1).stderr


def test_the_report_goes_to_a_file_and_parses_may_come_from_a_pipe(cli, file, tmp_path):
    gold = file("gold.mrg", DOGS)
    cli("eval", gold, "-", "--by-label", "-o", tmp_path / "out.txt", input=DOGS)
    rows = [line.split() for line in (tmp_path / "out.txt").read_text().splitlines()]
    assert ["F1", "100.00"] in rows
    assert ["NP", "1", "1", "1", "100.00", "100.00", "100.00"] in rows


def test_scoring_does_not_load_numpy(file):
    code = "import sys, semiparse.core.evaluation as e; e.evaluate(*sys.argv[1:]); "
    code += "print('numpy' in sys.modules)"
    path = file("a.mrg", DOGS)
    assert subprocess.check_output([sys.executable, "-c", code, path, path]).strip() == b"False"


def test_folders_and_lists_of_paths_stand_for_their_trees(file):
    paths = [file("gold/1.mrg", CATS), file("gold/2.mrg", DOGS)]
    parsed = file("parser.out", CATS + NOTHING)
    assert evaluate(paths[0].parent, parsed, format="brackets").matched == 4
    assert evaluate(paths, file("parsed.mrg", CATS + NOTHING)).recall == pytest.approx(400 / 7)
    assert evaluate(file("all.mrg", CATS + DOGS), parsed).failed == 1

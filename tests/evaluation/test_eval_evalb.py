import json

import pytest

from semiparse.core.errors import InputError
from semiparse.core.evaluation import Parameters, evaluate

PARAMS = "DELETE_LABEL TOP\nDELETE_LABEL -NONE-\nDELETE_LABEL ''\nDELETE_LABEL_FOR_LENGTH -NONE-\n"
BEES = "(TOP (S (NP-SBJ (NNS Bees)) (VP (VBP hum) (NP (-NONE- *)))))\n"
FLAT = "(TOP (S (NNS Bees) (VP (VB hum))))\n"


@pytest.fixture
def run(cli, file):
    def run(gold, parsed, *options, params="", status=0):
        paths = file("gold", gold), file("test", parsed)
        prm = file("own.prm", PARAMS + params)
        return cli("eval", *paths, "--params", prm, *options, status=status)

    return run


def rows(result):
    """The figures of each sentence, with single spaces."""
    return [" ".join(row.split()) for row in result.stdout.split("=" * 76)[1].strip().splitlines()]


def test_blank_failed_and_mismatched_sentences_leave_the_totals(run):
    parsed = FLAT + "\n(())\n" + FLAT.replace("hum", "sting") + "(S (NNS Bees))\n"
    result = run(BEES * 5, parsed)
    assert rows(result)[0] == "1 2 0 66.67 100.00 2 3 2 0 2 1 50.00"
    assert [row.split()[2] for row in rows(result)] == list("02211")
    assert "Bracketing FMeasure       =  80.00\n" in result.stdout
    assert "test, line 4: sentence 4: Words unmatch (hum|sting)" in result.stderr
    assert "test, line 5: sentence 5: Length unmatch (2|1)" in result.stderr
    figures = json.loads(run(BEES * 5, parsed, "--json", params="CUTOFF_LEN 1").stdout)
    keys = "f1", "sentences", "error_sentences", "skipped_sentences"
    assert [figures[key] for key in keys] == [80, 1, 2, 2]
    assert [figures["cutoff"][key] for key in keys] == [0, 0, 0, 0]


def test_layout_makes_no_difference(run):
    spread = "\n" + BEES.replace(" (VP", "\n\n  (VP") + "\n"
    assert run(spread * 2, FLAT + "\n").stdout == run(BEES * 2, FLAT + "\n").stdout
    assert run(BEES * 2, FLAT * 2 + "\n\n").stdout == run(BEES * 2, FLAT * 2).stdout
    assert run(BEES * 2, spread * 2).stdout == run(BEES * 2, BEES * 2).stdout


def test_an_unlabelled_wrapper_is_a_bracket(run):
    wrapped = BEES.replace("TOP", "")
    assert rows(run(wrapped, wrapped))[0].startswith("1 2 0 100.00 100.00 4 4 4")
    result = run(wrapped, BEES)
    assert rows(result)[0].startswith("1 2 0 75.00 100.00 3 4 3")
    assert "unlabelled outer bracket on one side only" in result.stderr


def test_trees_on_one_line_are_one_sentence(run):
    assert rows(run(BEES, "(NP (NNS Bees)) (VBP hum)"))[0].startswith("1 2 0 33.33 100.00 1 3 1")


@pytest.mark.parametrize(
    ("params", "matched"),
    [("", 1), ("LABELED 0", 3), ("EQ_LABEL X NP", 2), ("EQ_LABEL X Z\nEQ_LABEL Z NP", 1)],
)
def test_which_labels_are_equal(run, params, matched):
    parsed = "(S (X (NNS bees)) (Y (VBP hum)))"
    result = run(BEES, parsed, "--json", params=f"EQ_WORD bees Bees\n{params}")
    assert json.loads(result.stdout)["matched"] == matched


def test_brackets_in_a_parameter_file_are_written_as_in_the_trees(run):
    tree = "(S (-LRB- -LRB-) (NP (NN a)) (-RRB- -RRB-))"
    assert json.loads(run(tree, tree, "--json", params="DELETE_LABEL -LRB-").stdout)["words"] == 2


def test_a_quote_that_one_side_deletes_is_put_back(run):
    gold, parsed = "(NP (NP (NNS bees) (POS ')) (NN wax))", "(NP (NNS bees) ('' ') (NN wax))"
    assert "Length unmatch (3|2)" in run(gold, parsed).stderr
    result = run(gold, parsed, params="QUOTE_LABEL POS\nQUOTE_LABEL ''")
    assert rows(result) == ["1 3 0 50.00 100.00 1 2 1 0 3 2 66.67"]


def test_debug_lists_words_and_brackets_with_their_verdicts(run):
    details = rows(run(BEES, FLAT, params="DEBUG 1"))
    assert "1 : 0 : VBP hum 1 : 0 : VB hum" in details
    assert "2 : 0 : 0 1 NP 2 : 1 : 1 2 VP" in details
    assert "4 : 5 : 2 2 NP" in details


def test_too_many_errors_stop_the_run(run):
    assert len(rows(run(BEES * 2, "(X (Y z))\n" * 2, params="MAX_ERROR 1"))) == 2
    result = run(BEES * 3, "(X (Y z))\n" * 3, params="MAX_ERROR 1", status=1)
    assert "giving up, as MAX_ERROR is 1" in result.stderr


def test_the_length_limit_leaves_sentences_out(run):
    both = "(S (A a) (B b) ('' c))\n" + BEES
    assert [row[0] for row in rows(run(both, both, "--max-length", 2))] == ["2"]


@pytest.mark.parametrize(
    ("gold", "parsed", "options", "message"),
    [
        (BEES * 2, BEES, [], "gold, line 2: gold tree 2 has no parse"),
        (BEES, BEES * 2, [], "test, line 2: parse 2 has no gold tree"),
        ("", "", [], "gold: there are no gold trees"),
        (BEES * 2, BEES + "(S (A a)\n", [], "test, line 2"),
        (BEES, "Bees hum\n", [], "test, line 1"),
        (BEES, BEES, ["--no-punct"], "leave out --no-punct"),
    ],
)
def test_input_that_cannot_be_scored(run, gold, parsed, options, message):
    assert message in run(gold, parsed, *options, status=1).stderr


def test_dependencies_are_refused(file):
    path = file("a.conllu", "1\tHush\t_\tINTJ\t_\t_\t0\troot\t_\t_\n\n")
    with pytest.raises(InputError, match="EVALB scores only"):
        evaluate(path, path, params=Parameters())


def test_a_parameter_file_as_people_type_it(file):
    clean = file("clean.prm", "CUTOFF_LEN 9\nDELETE_LABEL #\nEQ_LABEL A B\n")
    typed = "\ufeffcutoff_len\t9  # words\r\n\r\n  # note\r\n  DELETE_LABEL # \r\nEQ_LABEL\xa0B  A"
    assert Parameters.load(file("typed.prm", typed)) == Parameters.load(clean)
    assert Parameters.load(clean).delete_label == {"#"}


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("LABELLED 1", "Did you mean 'LABELED'"),
        ("CUTOFF_LEN forty", "whole number, not 'forty'"),
        ("EQ_LABEL ADVP", "two values"),
        ("DELETE_LABEL , .", "one value"),
        ("DEBUG", "one value"),
    ],
)
def test_a_faulty_parameter_file(file, line, message):
    with pytest.raises(InputError, match=f"own.prm, line 2: .*{message}"):
        Parameters.load(file("own.prm", f"DEBUG 0\n{line}\n"))


def test_an_empty_parameter_file_gives_evalbs_defaults_and_a_warning(file, caplog):
    assert Parameters.load(file("empty.prm", "# nothing\n")) == Parameters()
    assert "empty.prm sets no parameters" in caplog.text

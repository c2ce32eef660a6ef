import json
import math

import nltk
import pytest

import semiparse as sp

FLIGHTS = """
S -> NP VP [0.8] | Aux NP VP [0.1] | VP [0.1]
NP -> Pronoun [0.2] | Proper [0.2] | Det Nominal [0.6]
Nominal -> Noun [0.3] | Nominal Noun [0.2] | Nominal PP [0.5]
VP -> Verb [0.2] | Verb NP [0.5] | VP PP [0.3]
PP -> Prep NP [1.0]
Det -> 'the' [0.6] | 'a' [0.4]
Noun -> 'book' [0.1] | 'flight' [0.5] | 'meal' [0.4]
Verb -> 'book' [0.5] | 'prefer' [0.5]
Pronoun -> 'I' [1.0]
Proper -> 'Houston' [0.8] | 'Oslo' [0.2]
Aux -> 'does' [1.0]
Prep -> 'through' [0.2] | 'to' [0.8]
"""


def parse_with(file, grammar, text, **settings):
    return next(sp.load(file("g.pcfg", grammar), settings).parse([text]))


def test_the_textbook_sentence(file):
    parse = parse_with(file, FLIGHTS, "book the flight through Houston")
    assert [math.exp(s) for _, s in parse.k_best(5)] == pytest.approx([2.16e-5, 1.296e-5])
    assert math.exp(parse.log_total) == pytest.approx(3.456e-5)
    assert parse.marginals[sp.Span(2, 5, "Nominal")] == pytest.approx(2.16 / 3.456)


@pytest.mark.parametrize(
    "text", ["does I prefer a meal", "I book a flight meal to Oslo through a book"]
)
def test_trees_and_probabilities_equal_nltks(file, text):
    theirs = nltk.InsideChartParser(nltk.PCFG.fromstring(FLIGHTS)).parse(text.split())
    expected = {
        tree.pformat(10**6).rpartition(" (p=")[0] or tree.pformat(10**6): tree.prob()
        for tree in theirs
    }
    mine = {
        str(tree): math.exp(score) for tree, score in parse_with(file, FLIGHTS, text).k_best(999)
    }
    assert mine == pytest.approx(expected)


def test_a_unary_cycle_is_summed_and_its_trees_are_listed(file):
    grammar = "A -> B [0.75] | 'x' [0.25]\nB -> A [0.8] | 'y' [0.2]"
    parse = parse_with(file, grammar, "x")
    assert math.exp(parse.log_total) == pytest.approx(0.25 / (1 - 0.6), rel=1e-12)
    assert parse.entropy == pytest.approx(-math.log(0.4) - 0.6 / 0.4 * math.log(0.6))
    assert parse.log_count == math.inf
    assert [str(tree) for tree, _ in parse.k_best(2)] == ["(A x)", "(A (B (A x)))"]
    assert 0 < sp.create("scorer", "tree-entropy").score(parse) < 1


def test_a_cycle_that_the_sentence_does_not_use_leaves_its_count_finite(file):
    grammar = "S -> 'a' 'b' [0.5] | L 'c' [0.5]\nL -> L [0.5] | 'a' [0.5]"
    assert parse_with(file, grammar, "a b").log_count == 0


def test_empty_rules_on_a_cycle(file):
    parse = parse_with(file, "S -> S S [0.2] | 'a' [0.5] | [0.3]", "a")
    empty = (1 - math.sqrt(1 - 4 * 0.2 * 0.3)) / 0.4
    assert math.exp(parse.log_total) == pytest.approx(0.5 / (1 - 2 * 0.2 * empty), rel=1e-12)


def test_empty_phrases_are_not_shown_and_bare_words_are(file):
    grammar = "S -> NP 'of' N [1.0]\nNP -> D N [1.0]\nD -> '' [0.3] | 'a' [0.7]\nN -> 'tea' [1.0]"
    parse = parse_with(file, grammar, "tea of tea")
    assert (str(parse.tree), math.exp(parse.log_joint)) == (
        "(S (NP (N tea)) of (N tea))",
        pytest.approx(0.3),
    )


@pytest.mark.parametrize(
    "text",
    [
        "S->A A[1]\nA->'x'[.5]|\"y\"[5e-1]",
        "\ufeffA → ‘x’ [0.5]  # curly\r\n  | “y” [0.5]\r\n%start S\r\nS -> A \\\r\n A [1.0]",
        "S -> A A\nA -> 'x' | 'y'",
        "S -> A A [1.0]\nA -> 'x' [0.25] | 'y' [0.5]\nA -> 'x' [0.25]",
    ],
)
def test_ways_of_typing_one_grammar(file, text):
    parse = parse_with(file, text, "x y")
    assert (str(parse.tree), parse.log_total) == ("(S (A x) (A y))", pytest.approx(math.log(0.25)))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("S -> 'a' [1.0]\nS 'b'", "line 2: expected a rule"),
        ("S -> A [1.0]\n\nA -> 'a' [0.5] | 'b' [0.3]", "line 3: .* for A sum to 0.8"),
        ("S -> 'a [1.0]", "line 1: a quote is never closed"),
        ("S -> 'a' [0,5] | 'b' [0,5]", r"line 1: \[0,5\] is not a probability"),
        ("S -> 'a' [nan]", "not a probability"),
        ("S -> 'a' [0.5] 'b' [0.5]", r"is a \| missing"),
        ("S -> 'a' [1.0] | 'b'", r"no \[probability\]"),
        ("%start T\nS -> 'a' [1.0]", "line 1: the start symbol T has no rules"),
        ("# nothing", "there are no rules"),
        ("S -> S [1.0]", "g.pcfg: the start symbol S derives no words"),
        ("S -> S [0.9999] | 'a' [0.0001]", "g.pcfg: .* for S form a cycle that hardly ends"),
    ],
)
def test_faults_are_named(file, text, message):
    with pytest.raises(sp.InputError, match=message):
        sp.load(file("g.pcfg", text))


def test_a_sentence_with_no_parse_keeps_its_place_and_is_reported(cli, file):
    text = file("in.txt", "book a meal\n\nmeal the\nbook a zebra\nI book\n")
    result = cli("parse", file("g.pcfg", FLIGHTS), text, "--tokenized")
    assert [line.split()[0] for line in result.stdout.splitlines()] == [
        "(S",
        "(NOPARSE",
        "(NOPARSE",
        "(S",
    ]
    assert "in.txt, line 3: no parse" in result.stderr
    assert "line 4: no parse (the grammar lacks 'zebra')" in result.stderr
    assert "2 sentences got a fallback" in result.stderr


def test_k_best_and_json_output(cli, file):
    arguments = "parse", file("g.pcfg", FLIGHTS), "-", "--tokenized", "--k-best", 3
    text = "book the flight through Houston\nthe\n"
    first, second, _ = cli(*arguments, input=text).stdout.split("\n\n")
    assert [math.exp(float(line.split("\t")[0])) for line in first.splitlines()] == pytest.approx(
        [2.16e-5, 1.296e-5]
    )
    assert second.startswith("-inf\t(NOPARSE")
    first, second = map(json.loads, cli(*arguments, "--json", input=text).stdout.splitlines())
    assert (len(first["k_best"]), first["log_count"]) == (2, pytest.approx(math.log(2)))
    assert (second["failed"], second["log_total"]) == (True, None)


@pytest.mark.parametrize("name", ["saved.pcfg", "saved.spm"])
def test_a_grammar_survives_saving(file, tmp_path, name):
    model = sp.load(file("g.pcfg", FLIGHTS + 'Odd -> "it\'s" [0.9999999] | [0.0000001]'))
    model.save(tmp_path / name)
    assert list(sp.load(tmp_path / name).grammar.form.productions) == list(
        model.grammar.form.productions
    )
    if name.endswith(".pcfg"):
        assert nltk.PCFG.fromstring((tmp_path / name).read_text()).start().symbol() == "S"


def test_the_shared_cases(cases):
    def parses(name):
        return list(
            sp.load(cases / f"{name}.pcfg").parse(sp.read(cases / f"{name}.txt", tokenized=True))
        )

    owls, failed, they = parses("unary-cycle")
    assert (str(owls.tree), str(they.tree)) == (
        "(S (NP (N owls)) (VP hoot))",
        "(S (NP they) (VP don't))",
    )
    figures = [math.exp(x) for p in (owls, they) for x in (p.log_joint, p.log_total)]
    assert figures == pytest.approx([0.225, 0.28125, 0.125, 0.15625])
    assert failed.failed
    (long,) = parses("underflow")
    assert [long.log_joint, long.log_total] == pytest.approx([-870.5195] * 2)

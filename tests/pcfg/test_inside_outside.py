import logging
import random
import re

import pytest

import semiparse as sp

TRUE = {
    "S": [("a S b", 0.4), ("S c", 0.1), ("T", 0.5)],
    "T": [("d", 0.7), ("T c", 0.0), ("e", 0.3)],
}


def likelihoods(caplog):
    return [float(x) for x in re.findall(r"log likelihood (\S+?)[,\n]", caplog.text)]


def test_em_recovers_a_grammar_from_its_samples(file):
    rng = random.Random(0)

    def sample(symbol):
        if symbol.islower():
            return symbol
        rights, weights = zip(*TRUE[symbol], strict=True)
        return " ".join(map(sample, rng.choices(rights, weights)[0].split()))

    start = file("start.pcfg", "S -> 'a' S 'b' | S 'c' | T\nT -> 'd' | 'e' | 'f'")
    model = sp.train(start, [sample("S") for _ in range(3000)])
    assert [p for *_, p in model.grammar.form.productions] == pytest.approx(
        [0.4, 0.1, 0.5, 0.7, 0.3], abs=0.02
    )


@pytest.mark.parametrize("brackets", [False, True])
def test_from_a_random_start_the_likelihood_never_falls(toy, caplog, brackets):
    caplog.set_level(logging.INFO)
    examples = toy[:150] if brackets else [tree.bare() for tree in toy[:150]]
    settings = {"iterations": 12, "phrases": 4, "tags": 6, "brackets_only": brackets}
    model = sp.train("pcfg", examples, learner="em", settings=settings)
    curve = likelihoods(caplog)
    assert len(curve) == 12
    assert curve == sorted(curve)
    assert not next(model.parse(["the unheard-of boat ."])).failed


def test_a_random_start_keeps_to_brackets_whatever_their_labels(cli, file, tmp_path):
    plain = file("plain.partial", "[ the dog ] barks\n[ the cat ] sees [ the dog ]\n")
    labelled = file("labelled.partial", plain.read_text().replace("[", "[NP"))
    for text in (plain, labelled):
        cli("train", "pcfg", text, "--learner", "em", "-o", text.with_suffix(".pcfg"))
    learned = tmp_path / "labelled.pcfg"
    assert learned.read_text() == (tmp_path / "plain.pcfg").read_text()
    again = cli("train", learned, labelled, "-o", tmp_path / "again.pcfg", status=1)
    assert "set brackets_only=true" in again.stderr


def test_brackets_teach_what_raw_text_does_not(toy):
    settings = {"iterations": 40, "phrases": 6, "tags": 10}
    raw = sp.train("pcfg", [tree.bare() for tree in toy[:200]], learner="em", settings=settings)
    bracketed = sp.train(
        "pcfg", toy[:200], learner="em", settings=settings | {"brackets_only": True}
    )
    crossing = [
        sp.assess(model, toy[300:]).to_dict()["average_crossing"] for model in (raw, bracketed)
    ]
    assert crossing[1] < crossing[0] / 2


def test_expected_counts_of_known_trees_are_their_counts(toy):
    """Partial trees that leave the parser no choice must teach what whole trees do."""
    settings = {"rare": 0, "smoothing": 0, "horizontal": 3}
    seed = toy[:60]
    given = [
        sp.ConstituencyTree(t.words, t.tags, t.parts, partial=True, absent=_other_spans(t))
        for t in seed[:20]
    ]
    by_em = sp.train("pcfg", seed + given, learner="em", settings=settings | {"iterations": 1})
    counted = sp.train("pcfg", seed + seed[:20], settings=settings)
    totals = [[parse.log_total for parse in model.parse(seed)] for model in (by_em, counted)]
    assert totals[0] == pytest.approx(totals[1])


def _other_spans(tree):
    labels = ["S", "NP", "VP", "PP", "SBAR", "ADJP", "ADVP", "QP", "PRT", "WHNP", "INTJ"]
    spans = {sp.Span(i, j, x) for j in range(len(tree) + 1) for i in range(j) for x in labels}
    return spans - set(tree.parts)


def test_dev_trees_choose_the_iteration(toy):
    raw = [tree.bare() for tree in toy[30:300]]
    model = sp.train(
        "pcfg", toy[:30] + raw, learner="em", dev=toy[300:], settings={"iterations": 3}
    )
    assert sp.assess(model, toy[300:]).f1 >= sp.assess(sp.train("pcfg", toy[:30]), toy[300:]).f1


def test_a_seed_gives_one_model_for_any_number_of_threads(toy, tmp_path):
    text = [tree.bare() for tree in toy]
    for name, seed, jobs in (("a", 1, 1), ("b", 1, 3), ("c", 2, 1)):
        sp.train("pcfg", text, learner="em", settings={"iterations": 2}, seed=seed, jobs=jobs).save(
            tmp_path / name
        )
    assert (
        (tmp_path / "a").read_bytes()
        == (tmp_path / "b").read_bytes()
        != (tmp_path / "c").read_bytes()
    )


def test_partly_bracketed_text_on_the_command_line(cli, file, tmp_path):
    grammar = file("g.pcfg", "S -> L 'c' | 'a' R\nL -> 'a' 'b'\nR -> 'b' 'c'")
    text = file("t.partial", "[ a b ] c\n[L a b ] c\n[ a b ] c\na [R b c ]\nc c\n")
    result = cli("train", grammar, text, "-o", tmp_path / "out.pcfg")
    assert "t.partial, line 5: 1 sentences have no tree" in result.stderr
    assert "S -> L 'c' [0.75]" in (tmp_path / "out.pcfg").read_text()

from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

import semiparse as sp

NAMES = ["left", "right", "random"]
TAGGED = "We/PRON ,/PUNCT too/ADV ,/PUNCT won/VERB 5/NUM %/SYM ./PUNCT\n"


def heads(model, sentences, **keywords):
    return [parse.tree.heads for parse in model.parse(sentences, **keywords)]


def test_chains():
    assert heads(sp.load("left"), ["a b c", "a"]) == [(0, 1, 2), (0,)]
    assert heads(sp.load("right"), ["a b c", "a"]) == [(2, 3, 0), (0,)]


def test_punctuation_is_passed_over_by_tag_or_else_by_spelling(file):
    (found,) = heads(sp.load("right"), file("a.tagged", TAGGED))
    assert [found[n] for n in (0, 2, 4, 5, 6, 7)] == [3, 5, 6, 7, 0, 7]
    assert heads(sp.load("right"), ["a b ."]) == [(2, 0, 2)]
    assert heads(sp.load("right", {"keep_punctuation": True}), ["a b ."]) == [(2, 3, 0)]


@pytest.mark.parametrize("name", NAMES)
@given(words=st.lists(st.sampled_from(["a", "b", ",", "(", ")"]), min_size=1, max_size=12))
def test_trees_are_projective_with_one_root(name, words):
    (parse,) = sp.load(name).parse([words])
    parse.tree.validate()
    assert parse.tree.complete and parse.tree.heads.count(0) == 1
    spans = [sorted(arc[:2]) for arc in parse.tree.parts]
    assert not any(a < c < b < d for a, b in spans for c, d in spans)


def test_random_is_uniform_over_the_30_trees_of_four_words():
    counts = Counter(heads(sp.load("random"), [f"w{n} b c d" for n in range(3000)], jobs=1))
    assert len(counts) == 30
    assert sum((count - 100) ** 2 / 100 for count in counts.values()) < 58.3  # chi-square, p=.001


def test_random_depends_on_the_seed_and_the_sentence_alone(cli, file, tmp_path):
    sentences = [f"w{n} b c d e f g" for n in range(150)]
    model = sp.load("random", seed=3)
    expected = heads(model, sentences, jobs=1)
    assert heads(model, sentences[::-1], jobs=2)[::-1] == expected
    text, saved = file("a.txt", "\n".join(sentences)), tmp_path / "r.spm"
    cli("induce", text, "--tokenized", "--model", "random", "--seed", 3, "-o", saved)

    def parsed(*arguments):
        cli("parse", *arguments, text, "--tokenized", "-o", tmp_path / "out.conllu")
        return [tree.heads for tree in sp.read(tmp_path / "out.conllu")]

    assert parsed("random", "--seed", 3) == parsed(saved) == expected
    assert parsed("random") == parsed(saved, "--seed", 0) != expected


def test_a_parser_takes_the_place_of_the_models_own(cli, file, tmp_path, toy):
    text, model = file("a.tagged", TAGGED), tmp_path / "m.spm"
    sp.induce(text).save(model)
    chosen = cli("parse", model, text, "--parser", "left").stdout
    assert chosen == cli("parse", "left", text).stdout != cli("parse", "right", text).stdout
    assert "\tPRON\t" in chosen
    sp.train("pcfg", toy[:10]).save(model)
    assert "cannot use" in cli("parse", model, text, "--parser", "left", status=1).stderr
    assert "must be trained" in cli("parse", "dmv", text, status=1).stderr


def test_right_has_the_known_score(data):
    gold = list(sp.read(data / "ud/wo_wtb/test.conllu"))
    trees = [parse.tree for parse in sp.load("right").parse(gold)]
    assert round(sp.evaluate(gold, trees, punctuation=False, max_length=40).uas, 1) == 26.1

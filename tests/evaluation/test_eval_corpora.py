"""Agreement with EVALB's and udeval's own results, and the awkward cases."""

import random

import pytest

from semiparse.core.errors import InputError
from semiparse.core.evaluation import evaluate
from semiparse.core.formats import read


def test_evalbs_sample_is_reproduced_byte_for_byte(cli, data):
    gold, test, prm = (data / "evalb" / f"sample.{end}" for end in ("gld", "tst", "prm"))
    result = cli("eval", gold, test, "--params", prm)
    assert result.stdout_bytes == (data / "evalb/sample.expected").read_bytes()
    assert result.stderr.count("unmatch") == 5


@pytest.mark.parametrize("language", ["fr_gsd", "vi_vtb"])
def test_attachment_scores_equal_udevals(data, file, language):
    udeval = pytest.importorskip("udtools.udeval")
    gold = next((data / "ud" / language).glob("*test.conllu"))
    rng, blocks = random.Random(0), []
    for block in gold.read_text(encoding="utf-8").strip().split("\n\n"):
        lines = [line.split("\t") for line in block.split("\n")]
        words = {line[0]: line for line in lines if line[0].isdigit()}
        for word in words.values():
            if word[6] != "0" and words[word[6]][6] != "0" and rng.random() < 0.3:
                word[6] = words[word[6]][6]  # moving up to the grandparent keeps it a tree
            word[7] = rng.choice([word[7], word[7], word[7].split(":")[0] + ":x", "obj"])
            word[3] = rng.choice([word[3], word[3], "PUNCT"])
        blocks.append("\n".join(map("\t".join, lines)) + "\n\n")
    parsed = file("parsed.conllu", "".join(blocks))
    expected = udeval.evaluate(*(udeval.load_conllu_file(str(path)) for path in (gold, parsed)))
    scores = evaluate(gold, parsed)
    assert scores.las < scores.uas < 100
    assert [scores.uas, scores.las, scores.tagging_accuracy] == pytest.approx(
        [100 * expected[name].f1 for name in ("UAS", "LAS", "UPOS")]
    )


def test_gold_tags_decide_what_is_punctuation(cases, data):
    paths = cases / "scoring-gold.mrg", cases / "scoring-test.mrg"
    scores = evaluate(*paths)
    assert (scores.matched, scores.gold, scores.parsed, scores.sentences) == (7, 10, 9, 4)
    assert round(scores.f1, 2) == 73.68
    assert round(evaluate(*paths, params=data / "evalb/COLLINS.prm").f1, 2) == 90.91


@pytest.mark.parametrize(
    ("name", "sentences", "parts"),
    [
        ("deep.mrg", 1, 1200),
        ("empty-trees.mrg", 2, 9),
        ("roots-and-crossing.conll", 2, 9),
        ("multiword-and-empty-nodes.conllu", 1, 11),
        ("partial-heads.conllu", 2, 3),
    ],
)
def test_awkward_files_against_themselves(cases, name, sentences, parts):
    for parsed in cases / name, read(cases / name):
        scores = evaluate(cases / name, parsed)
        assert (scores.score, scores.sentences, scores.gold) == (100, sentences, parts)


def test_a_cycle_is_an_error(cases):
    with pytest.raises(InputError, match=r"cycle.conllu, line 8: words 1 and 2 of sentence 'c2'"):
        evaluate(cases / "cycle.conllu", cases / "cycle.conllu")

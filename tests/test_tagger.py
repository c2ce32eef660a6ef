"""The tagger: its kernel against enumeration and finite differences, and its behaviour."""

import itertools
import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import semiparse as sp
from semiparse.core.tagging import Tagger, crf
from semiparse.core.tagging.features import TEMPLATES, clues_of

TAGS, TABLE = 3, 150
CLUES = clues_of(["The", "IL-2", "genes", "bind"])


@pytest.fixture
def weights():
    """A table so small that rows overlap, and then the tag pairs."""
    random = np.random.default_rng(0)
    return np.r_[random.integers(-60, 60, TABLE), random.integers(-300, 300, TAGS**2)].astype("i2")


def exact_marginals(weights):
    steps = crf.steps_of(weights[TABLE:].reshape(TAGS, TAGS) / crf.SCALE)
    starts = np.array([0, len(CLUES)], np.int32)
    return crf.marginals(CLUES, starts, TEMPLATES, weights[:TABLE], TAGS, steps, 1, 0)


def accuracy(tagger, sentences):
    return np.mean(
        [a == b for s in sentences for a, b in zip(tagger.tag(s.words), s.tags, strict=True)]
    )


def tagged(text, **keywords):
    words, tags = zip(*(token.split("/") for token in text.split()), strict=True)
    return sp.Sentence(words, [tag or None for tag in tags], **keywords)


def test_marginals_agree_with_enumeration(weights):
    alone = exact_marginals(np.r_[weights[:TABLE], np.zeros(TAGS**2, "i2")])
    pairs = np.exp(weights[TABLE:].reshape(TAGS, TAGS) / crf.SCALE)
    expected, places = np.zeros_like(alone), range(len(CLUES))
    for path in itertools.product(range(TAGS), repeat=len(CLUES)):
        expected[places, path] += alone[places, path].prod() * pairs[path[:-1], path[1:]].prod()
    assert exact_marginals(weights) == pytest.approx(expected / expected[0].sum(), abs=1e-5)


@pytest.mark.parametrize("word", range(len(CLUES)))
def test_a_step_follows_the_gradient_of_the_known_tags(weights, word):
    # After so many squares, AdaGrad is plain gradient ascent, here with a rate of 2.
    squares = np.full(len(weights), 240, np.uint8)
    descent = crf.Descent(weights, squares, TAGS, TAGS, 2 * (0.1 * 2**30) ** 0.5, 0, 0)
    gold = np.where(np.arange(len(CLUES)) == word, 1, -1).astype("i4")
    descent.run(CLUES, TEMPLATES, gold, np.int32([0, len(CLUES)]), np.float32([1.5]), np.int32([0]))
    step = (descent.rounded()[0] - weights) / crf.SCALE / (2 * 1.5)
    expected = [
        np.log(exact_marginals(weights + d)[word, 1] / exact_marginals(weights - d)[word, 1])
        for d in 4 * np.eye(len(weights), dtype="i2")
    ]
    assert np.abs(step).max() > 0.1
    assert step == pytest.approx(np.array(expected) * crf.SCALE / 8, abs=2e-3)


def test_it_learns_and_its_marginals_sum_to_one(toy):
    tagger = Tagger().add(toy[:300])
    assert accuracy(tagger, toy[300:]) > 0.97
    for words in toy[0].words, [], [""], ["未知", "\ud800", "x" * 999], toy[0].words * 500:
        marginals = tagger.marginals(words)
        assert marginals.shape == (len(words), len(tagger.tags))
        assert marginals.sum(1) == pytest.approx(np.ones(len(words)))
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(tagger.tag, [s.words for s in toy])) == [
            tagger.tag(s.words) for s in toy
        ]


def test_adding_brings_new_tags_and_leaves_the_old_tagger_alone(toy):
    first = Tagger().add(toy[:100])
    before = first.marginals(toy[0].words)
    second = first.add([tagged("hmm/NEW oh/NEW")] * 5)
    assert second.tags == (*first.tags, "NEW")
    assert second.tag(["hmm", "oh"]) == ("NEW", "NEW")
    assert accuracy(second, toy[:100]) > 0.97
    assert (first.marginals(toy[0].words) == before).all()


def test_weights_count_and_untagged_words_are_context():
    tagger = Tagger().add(
        [tagged("a/X", weight=0.1), tagged("a/Y"), tagged("a/Z", weight=0), tagged("b/")]
    )
    assert (tagger.tags, tagger.tag(["a"])) == (("X", "Y"), ("Y",))
    tagger = Tagger().add([tagged("to/ run/V"), tagged("the/ run/N")] * 5)
    assert [tagger.tag([first, "run"])[1] for first in ("to", "the")] == ["V", "N"]


def test_spellings_of_one_word_are_alike(toy):
    tagger = Tagger().add(toy[:20])
    assert (tagger.marginals(["-LRB-", "e\u0301"]) == tagger.marginals(["(", "\xe9"])).all()


def test_four_hundred_tags():
    words = np.random.default_rng(0).integers(400, size=(600, 6))
    sentences = [sp.Sentence([f"w{n}" for n in row], [f"T{n}" for n in row]) for row in words]
    assert accuracy(Tagger().add(sentences[:500]), sentences[500:]) > 0.95


def test_a_restored_tagger_tags_and_learns_alike(toy):
    tagger = Tagger().add(toy[:50])
    data, arrays = tagger.dump()
    restored = Tagger.restore(json.loads(json.dumps(data)), arrays)
    for a, b in (tagger, restored), (tagger.add(toy[50:60]), restored.add(toy[50:60])):
        assert (a.marginals(toy[99].words) == b.marginals(toy[99].words)).all()
    with pytest.raises(ValueError, match="do not fit"):
        Tagger.restore({"tags": ["X"]}, arrays)


def test_another_process_learns_the_same_weights():
    script = (
        "import zlib, semiparse as sp; from semiparse.core.tagging import Tagger;"
        "print(zlib.crc32(Tagger().add([sp.Sentence(['a', 'b'], 'XY')]).dump()[1]['weights']))"
    )
    first, second = (
        subprocess.check_output(
            [sys.executable, "-c", script], env=os.environ | {"PYTHONHASHSEED": n}
        )
        for n in "12"
    )
    assert first == second


def test_refusals():
    with pytest.raises(sp.SetupError, match="no tagged words"):
        Tagger().add([sp.Sentence(["a"])]).tag(["a"])
    with pytest.raises(sp.InputError, match="5000 tags"):
        Tagger().add(sp.Sentence(["a"], [str(n)]) for n in range(5000))


def test_on_a_real_treebank_it_is_calibrated_and_steps_lose_little(data):
    train, dev = (list(sp.read(data / f"ud/wo_wtb/{name}.conllu")) for name in ("train", "dev"))
    at_once, in_steps = Tagger().add(train), Tagger().add(train[:500])
    for start in range(500, len(train), 100):
        in_steps = in_steps.add(train[start : start + 100])
    right = accuracy(at_once, dev)
    assert right > 0.925
    assert accuracy(in_steps, dev) > right - 0.015
    confidence = np.concatenate([at_once.marginals(s.words).max(1) for s in dev])
    assert confidence.mean() == pytest.approx(right, abs=0.015)

import math
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import semiparse as sp
from semiparse.core.classes import WordClasses, clustering
from semiparse.core.classes.exchange import Exchange


def objective(bigrams, classes, spellings, weight, alpha):
    """The class bigram likelihood and the Dirichlet marginal of the spellings, from scratch."""
    member = np.eye(classes.max() + 1)[classes]
    pairs = member.T @ bigrams.toarray() @ member
    total = sum(x * math.log(x) for x in pairs.ravel() if x)
    total -= 2 * sum(x * math.log(x) for x in pairs.sum(1) if x)
    for column in spellings.T:
        prior = alpha * len(set(column))
        for count in Counter(zip(classes, column, strict=False)).values():
            total += weight * (math.lgamma(count + alpha) - math.lgamma(alpha))
        for count in Counter(classes[:-1]).values():
            total -= weight * (math.lgamma(count + prior) - math.lgamma(prior))
    return total


@given(st.lists(st.text("abcdefg", min_size=1), min_size=1, max_size=12), st.integers(0, 99))
def test_exchange_never_loses_and_ends_where_no_move_gains(text, seed):
    counts = clustering.count(sp.Sentence(list(line)) for line in text)
    size, rng = len(counts.words), np.random.default_rng(seed)
    spellings = rng.integers(2, size=(size, 2)) + np.array([0, 2])
    exchange = Exchange(counts.bigrams, [*rng.integers(3, size=size), 3], spellings, 3, 0.7, 0.5)

    def value(classes):
        return objective(counts.bigrams, classes, spellings, 0.7, 0.5)

    last = value(exchange.classes)
    while exchange.sweep(size):
        assert value(exchange.classes) > last
        last = value(exchange.classes)
    for word in range(size):
        classes = exchange.classes
        for other in range(3 * (list(classes).count(classes[word]) > 1)):
            classes[word] = other
            assert value(classes) < last + 1e-5


def test_counts_do_not_depend_on_the_chunks(toy, monkeypatch):
    whole = clustering.count(toy)
    monkeypatch.setattr(clustering, "_CHUNK", 10)
    pieces = clustering.count(toy)
    assert pieces.words == whole.words and not (pieces.bigrams != whole.bigrams).nnz
    assert whole.tokens.sum() == sum(map(len, toy))


def test_classes_follow_the_parts_of_speech_even_of_unseen_words(data):
    classes = sp.induce_classes(data / "ud/fr_gsd/train.conllu", 32)
    assert len(classes.members) == 32
    seen = Counter(
        (classes.of(word), tag, word.lower() in classes.listed or word in classes.listed)
        for sentence in sp.read(data / "ud/fr_gsd/test.conllu")
        for word, tag in zip(sentence.words, sentence.tags, strict=True)
    )
    tag_of = {name: tag for (name, tag, known), _ in reversed(seen.most_common()) if known}
    for wanted, least in (True, 0.75), (False, 0.5):
        right = [(tag_of.get(c) == t, n) for (c, t, known), n in seen.items() if known == wanted]
        assert np.average([r for r, _ in right], weights=[n for _, n in right]) > least


def test_a_word_is_looked_up_then_lowered_then_guessed():
    listed = {f"{stem}ing": "v" for stem in ("walk", "sing", "eat", "hop", "go")}
    classes = WordClasses(listed | {"thing": "n", "Go": "name", "go": "v", "café": "n"})
    words = ["thing", "Thing", "Go", "cafe\u0301", "blorping", "1984"]
    assert list(map(classes.of, words)) == ["n", "n", "name", "n", "v", None]
    assert WordClasses.restore(classes.dump()) == classes
    with pytest.raises(ValueError, match="not lists of words"):
        WordClasses.restore({"a": "b"})


def test_a_file_reads_as_users_save_it(file):
    path = file("c.tsv", "\ufeffsinh viên\t1 \r\n\r\n#\t2\t\r\n" + '"a"\t"3"\n"\t4')
    assert sp.read_classes(path).listed == {"sinh viên": "1", "#": "2", "a": "3", '"': "4"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a\t1\nb 2\n", "line 2: .* no tab"),
        ("01\ta\t7\n", "line 1: .* 2 tabs"),
        ("a\t1\na\t2\n", "line 2: 'a' is given the class '2', but already has '1'"),
        ("\n", "no word classes"),
    ],
)
def test_a_bad_file_is_refused(file, text, message):
    with pytest.raises(sp.InputError, match=message):
        sp.read_classes(file("c.tsv", text))


@pytest.fixture
def text(file, toy):
    return file("text.txt", "".join(" ".join(tree.words) + "\n" for tree in toy))


def test_the_command_writes_what_python_finds(cli, file, text, tmp_path):
    cli("classes", text, "--tokenized", "-n", 8, "-o", tmp_path / "c.tsv")
    found = sp.induce_classes(sp.read(text, tokenized=True), 8)
    assert sp.read_classes(tmp_path / "c.tsv") == found
    assert "would replace" in cli("classes", text, "-o", text, status=1).output
    assert "no words" in cli("classes", file("empty.txt", ""), status=1).output


@pytest.mark.parametrize("learner", ["guided", "vb", "pr", "contrastive"])
def test_induce_takes_classes_for_tags_and_parses_raw_text(cli, file, text, tmp_path, learner):
    model, parsed = tmp_path / "m.spm", tmp_path / "parsed.conllu"
    command = "induce", text, "-o", model, "--learner", learner, "--set", "iterations=2"
    assert "--set classes=32" in cli(*command, status=1).output
    cli(*command, "--set", "classes=32")
    cli("parse", model, file("new.txt", "The quaggas slept, I think."), "-o", parsed)
    (tree,) = sp.read(parsed)
    assert tree.complete and tree.heads.count(0) == 1 and not any(tree.tags)
    assert tree.parts[-1].label == "punct"


def test_the_model_keeps_its_file_of_classes_and_ignores_tags(toy, tmp_path):
    sp.induce_classes(toy, 8).save(path := tmp_path / "c.tsv")
    sp.induce(toy, settings={"classes": path, "iterations": 3}).save(tmp_path / "m.spm")
    path.unlink()
    model = sp.load(tmp_path / "m.spm")
    for tagged, bare in zip(
        model.parse(toy[:9]), model.parse(t.words for t in toy[:9]), strict=True
    ):
        assert tagged.tree.heads == bare.tree.heads and all(tagged.tree.tags)


def test_classes_beat_attaching_to_a_neighbour(data):
    model = sp.induce(data / "ud/fr_gsd/train.conllu", settings={"classes": 32, "iterations": 10})
    gold = list(sp.read(data / "ud/fr_gsd/train.conllu"))[:100]
    trees = [parse.tree for parse in model.parse(tree.words for tree in gold)]
    assert sp.evaluate(gold, trees, punctuation=False).uas > 50

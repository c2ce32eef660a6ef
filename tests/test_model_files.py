import io
import json
import zipfile
from pathlib import Path

import attrs
import numpy as np
import pytest

import semiparse as sp

STORED = Path(__file__).with_name("stored")


@pytest.fixture
def saved(toy, tmp_path):
    sp.train("pcfg", toy[:50], settings={"vertical": 2, "cky.risk": 0.3}).save(tmp_path / "m.spm")
    return tmp_path / "m.spm"


def rewritten(path, name, change):
    with zipfile.ZipFile(path) as archive:
        members = {member: archive.read(member) for member in archive.namelist()}
    with zipfile.ZipFile(path, "w") as archive:
        for member, content in members.items():
            archive.writestr(member, change(content) if member == name else content)
    return path


def as_npy(array):
    stream = io.BytesIO()
    np.save(stream, array)
    return stream.getvalue()


def test_a_model_keeps_its_options_and_its_answers(saved, toy):
    loaded, fresh = (
        sp.load(saved),
        sp.train("pcfg", toy[:50], settings={"vertical": 2, "risk": 0.3}),
    )
    assert (loaded.grammar.vertical, loaded.parser.risk) == (2, 0.3)
    answers = [
        [(p.tree, p.log_total) for p in model.parse(toy[50:80])] for model in (loaded, fresh)
    ]
    assert answers[0] == answers[1]
    assert sp.load(saved, {"risk": "0.5"}).parser.risk == 0.5
    with pytest.raises(sp.SetupError, match="cannot change"):
        sp.train(saved, toy, settings={"vertical": 3})


@pytest.mark.parametrize("name", ["format-1-treebank.spm", "format-1-listed.spm"])
def test_stored_models_still_open(name):
    tree = next(sp.load(STORED / name).parse(["the boat sank ."])).tree
    assert tree == sp.from_brackets("(S (NP (DT the) (NN boat)) (VP (VBD sank)) (. .))")


@pytest.mark.parametrize(
    ("name", "sixth", "labels", "log_total"),
    [
        ("dmv", 8, "dep dep dep root punct dep dep dep punct", -18.874451),
        ("universal", 7, "det amod dep root punct cc dep conj punct", -12.198473),
        ("ensemble", 8, "dep dep dep root punct dep dep dep punct", -0.077040),
    ],
)
def test_stored_dependency_models_still_give_the_same_parse(name, sixth, labels, log_total):
    words, tags = (
        "the old boat sank , and it left .",
        "DET ADJ NOUN VERB PUNCT CCONJ PRON VERB PUNCT",
    )
    model = sp.load(STORED / f"format-1-{name}.spm")
    (parse,) = model.parse([sp.Sentence(words.split(), tags.split())])
    assert parse.tree.heads == (3, 3, 4, 0, 8, sixth, 8, 4, 4)
    assert [arc.label for arc in parse.tree.parts] == labels.split()
    assert parse.log_total == pytest.approx(log_total, abs=1e-4)


@pytest.mark.parametrize(
    ("member", "change", "message"),
    [
        ("model.json", lambda old: json.dumps(json.loads(old) | {"format": 99}), "newer semiparse"),
        ("model.json", lambda old: old[:40], "damaged"),
        ("arrays/leaves_rows.npy", lambda old: as_npy(np.array([{}], object)), "damaged"),
        ("arrays/leaves_rows.npy", lambda old: as_npy(np.load(io.BytesIO(old)) + 999), "damaged"),
    ],
)
def test_a_bad_model_file_is_named(saved, member, change, message):
    with pytest.raises(sp.InputError, match=f"m.spm: .*{message}"):
        sp.load(rewritten(saved, member, change))


def test_other_files_are_not_models(cli, saved, file):
    text = file("t.txt", "Hello.")
    assert "t.txt: this is not a model" in cli("parse", text, text, status=1).stderr
    assert (
        "damaged" in cli("parse", file("cut.spm", saved.read_bytes()[:999]), text, status=1).stderr
    )
    assert "cannot be read" in cli("parse", "missing.spm", text, status=1).stderr


def test_no_output_replaces_an_input(cli, saved, file):
    tree, rules = "(S (N a))\n", "S -> 'a' | 'b'  # mine\n"
    gold, parsed, dev = (file(name, tree) for name in ("gold.mrg", "parsed.mrg", "dev"))
    grammar = file("g.pcfg", rules)
    for arguments in (
        ("eval", gold, parsed, "-o", gold),
        ("eval", gold, parsed, "-o", parsed),
        ("eval", gold, parsed, "--against", dev, "-o", dev),
        ("train", "pcfg", gold, "--format", "mrg", "--dev", dev, "-o", dev),
        ("train", grammar, file("t.txt", "a"), "-o", grammar),
    ):
        assert "replace the input" in cli(*arguments, status=1).stderr
    assert [path.read_text() for path in (gold, parsed, dev, grammar)] == [tree] * 3 + [rules]
    cli("train", saved, gold, "-o", saved)


def test_an_unwritable_output_is_found_before_the_work(cli, saved, file, tmp_path):
    bad = file("bad.mrg", "(S (N a)\n")  # reading it would be another error
    for arguments in (
        ("train", "pcfg", bad, "-o", tmp_path),
        ("train", "pcfg", bad, "-o", bad / "new/m.spm"),
        ("select", saved, bad, "-n", 1, "-o", bad / "next.mrg"),
    ):
        assert "cannot be written" in cli(*arguments, status=1).stderr
    cli("train", "pcfg", bad, "-o", tmp_path / "new/m.spm", status=1)
    assert set(tmp_path.iterdir()) == {saved, bad}


def test_a_text_file_gets_the_trees_not_just_the_words(cli, saved, file, tmp_path):
    arguments = "parse", saved, file("t.txt", "the boat sank .")
    cli(*arguments, "-o", tmp_path / "out.txt")
    assert (tmp_path / "out.txt").read_text() == cli(*arguments).stdout
    assert cli(*arguments, "--to", "text").stdout == "the boat sank .\n"


def test_training_goes_on_from_a_model_file_with_no_extension(saved, toy, monkeypatch):
    monkeypatch.chdir(saved.parent)
    for name in ("mine", "pcfg"):
        sp.load(saved).save(name)
    assert sp.train("mine", toy[:5]).grammar.vertical == 2
    assert sp.train("pcfg", toy[:5]).grammar.vertical == 3


@pytest.mark.parametrize("weight", [-1, float("nan"), float("inf")])
def test_an_impossible_weight_is_refused(toy, weight):
    with pytest.raises(sp.InputError, match="a weight must be"):
        sp.train("pcfg", [*toy[:5], attrs.evolve(toy[5], weight=weight)])


def test_examples_with_no_weight_or_no_words_make_no_model(toy):
    with pytest.raises(sp.InputError, match="no sentences to train on"):
        sp.train("pcfg", [attrs.evolve(toy[0], weight=0), sp.ConstituencyTree([])])


def test_assess_takes_trees_as_they_are_read(saved, toy):
    model, trees = sp.load(saved), toy[50:90]
    assert sp.assess(model, iter(trees)).to_dict() == sp.assess(model, trees).to_dict()


def test_a_string_is_split_as_a_tokenized_line_is(saved):
    (parse,) = sp.load(saved).parse(["the\tboat\n  sank 40\xa0000\n"])
    assert parse.tree.words == ("the", "boat", "sank", "40\xa0000")


def test_a_model_that_no_grammar_file_can_hold_is_kept(cli, file, tmp_path):
    result = cli("train", "pcfg", file("t.mrg", "(S (N a))"), "-o", tmp_path / "g.pcfg", status=1)
    assert "g.pcfg.spm instead" in result.stderr
    assert str(next(sp.load(tmp_path / "g.pcfg.spm").parse(["a"])).tree) == "(TOP (S (N a)))"


def test_a_failed_command_loses_nothing(cli, saved, file):
    before, out = saved.read_bytes(), file("out.mrg", "(S (N old))\n")
    bad = file("bad.mrg", "(S (N a))\n" * 100 + "(S (N b)\n")
    assert "line 101" in cli("train", "pcfg", bad, "-o", saved, status=1).stderr
    assert "line 101" in cli("parse", saved, bad, "-o", out, status=1).stderr
    assert "replace the input" in cli("parse", saved, out, "-o", out, status=1).stderr
    assert (
        "names a treebank"
        in cli("train", "pcfg", file("ok.mrg", "(S (N a))"), "-o", out, status=1).stderr
    )
    assert (saved.read_bytes(), out.read_text()) == (before, "(S (N old))\n")


def test_train_and_parse_on_the_command_line(cli, toy, file, tmp_path):
    sp.write(toy[:200], tmp_path / "train.mrg")
    sp.write(toy[200:220], tmp_path / "dev.mrg")
    model = tmp_path / "new/m.spm"
    assert (
        "F1 on"
        in cli(
            "train", "pcfg", tmp_path / "train.mrg", "-o", model, "--dev", tmp_path / "dev.mrg"
        ).stderr
    )
    raw = file("raw.txt", "The ferry (a well-known one) sank. It didn't wait!")
    cli(
        "parse",
        model,
        raw,
        "-o",
        tmp_path / "out.mrg",
        "--set",
        "hyphens=keep",
        "--set",
        "decode=viterbi",
    )
    assert [" ".join(tree.words) for tree in sp.read(tmp_path / "out.mrg")] == [
        "The ferry ( a well-known one ) sank .",
        "It did n't wait !",
    ]
    assert cli("parse", model, file("empty.txt", "")).stdout == ""
    assert (
        "dependency trees" in cli("parse", model, raw, "-o", tmp_path / "o.conllu", status=1).stderr
    )


def test_lists_of_parses_are_not_written_as_a_treebank(cli, saved, file, tmp_path):
    arguments = "parse", saved, file("t.txt", "Boats sank."), "--k-best", 2, "-o"
    assert "would be no treebank" in cli(*arguments, tmp_path / "k.mrg", status=1).stderr
    cli(*arguments, tmp_path / "k.txt")
    assert (tmp_path / "k.txt").read_text().count("(TOP") == 2


def test_python_callers_are_told_what_they_passed_wrongly(saved, toy):
    model = sp.load(saved)
    for wrong in (next(model.parse(toy[0])), sp.to_nltk(toy[0])):
        with pytest.raises(TypeError, match="is not a sentence"):
            sp.train("pcfg", [wrong])
    with pytest.raises(sp.SetupError, match="at least 1"):
        next(model.parse(toy[0], jobs=-1))

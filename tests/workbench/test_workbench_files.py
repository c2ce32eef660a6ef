import csv
import json
import sqlite3
from pathlib import Path

import pytest
from benches import Person, assert_valid_ud, desk_at, make, toy_trees

import semiparse as sp
from semiparse.workbench.coach import Coach

STORED = Path(__file__).parents[1] / "stored"
STORY = " ".join(f"Ferry number {n} left, didn't it?" for n in range(30))


@pytest.fixture
def no_training(monkeypatch):
    monkeypatch.setattr(Coach, "_train", lambda *_: {})


def blocks(*paths):
    return sorted(b for p in paths for b in p.read_text(encoding="utf-8").split("\n\n") if b)


def test_from_text_to_a_valid_treebank(cli, file, tmp_path):
    bench, out = tmp_path / "bench", tmp_path / "out"
    assert "dev" in cli("init", bench, file("my story.txt", STORY)).stderr
    with desk_at(bench) as desk:
        anna = Person(desk)
        for _ in range(10):
            anna.next()
            anna.annotate()
        Coach(desk.store, 1).catch_up()
        desk.proposers.refresh()
        anna.next()
        anna.do("accept")
        assert anna.next()["marks"]
        anna.do("attach", word=3, head=2, label="nummod")
        anna.do("flag", note="=SUM(A1) <script>")
    assert "anna: 11 accepted" in cli("status", bench).stdout
    splits = json.loads(cli("status", bench, "--json").stdout)["splits"]
    assert [counts["sentences"] for counts in splits.values()] == [24, 3, 3]

    cli("export", bench, "-o", out, "--jobs", 1)
    assert_valid_ud(*out.glob("*.conllu"))
    assert [len(blocks(out / f"{split}.conllu")) for split in splits] == [9, 1, 1]
    text = (out / "train.conllu").read_text()
    assert (text.count("# annotated_by = anna"), text.count("# suggested_by = arc")) == (9, 1)
    assert "# sent_id = my_story-" in text and "left, didn't it?\n" in text
    (begun,) = sp.read(out / "unfinished")
    assert (begun.parts, any(begun.tags)) == (((2, 3, "nummod"),), False)
    assert len(list(sp.read(out / "unannotated"))) == 18
    assert sp.load(out / "model.spm").name == "arc"
    with (out / "annotators.csv").open() as stream:
        assert {row["notes"] for row in csv.DictReader(stream)} == {"", "'=SUM(A1) <script>"}


@pytest.mark.parametrize("name", ["en_ewt/train-500", "vi_vtb/test", "fr_gsd/test", "ug_udt/test"])
def test_a_real_treebank_comes_out_as_it_went_in(data, tmp_path, no_training, name):
    sp.write(list(sp.read(data / f"ud/{name}.conllu"))[:150], source := tmp_path / "in.conllu")
    sp.init(tmp_path / "bench", source)
    counts = sp.export(tmp_path / "bench", tmp_path / "out")
    assert list(counts) == ["dev.conllu", "test.conllu", "train.conllu"]
    assert blocks(*(tmp_path / "out").glob("*.conllu")) == blocks(source)


@pytest.mark.parametrize(
    ("name", "tagset"), [("craft/train-500.mrg", None), ("icepahc", "icepahc")]
)
def test_real_brackets_keep_their_traces_ids_and_lemmas(data, tmp_path, no_training, name, tagset):
    trees = list(sp.read(data / name, tagset=tagset))[:200]
    make(tmp_path / "bench", trees, "constituency")
    (written,) = sp.export(tmp_path / "bench", tmp_path / "out")
    again = list(sp.read(tmp_path / "out" / written, tagset=tagset))
    for old, new in zip(trees, again, strict=True):
        if old.id or not tagset:
            assert "".join(new.record.text.split()) == "".join(old.record.text.split())
    assert again == trees


def test_a_treebank_with_labels_of_its_own_keeps_them(tmp_path, no_training):
    tree = sp.DependencyTree(["a", "b"], ["NOUN", "N"], [sp.Arc(2, 1, "SBJ"), sp.Arc(0, 2, "TOP")])
    with desk_at(make(tmp_path, [tree])) as desk:
        assert list(desk.store.settings.labels.glosses) == ["SBJ", "TOP"]
        assert desk.store.settings.tags.glosses.keys() > {"VERB", "N"}


def rows(*lines):
    return "".join(line.replace(" ", "\t") + "\n" for line in lines)


def test_a_label_with_no_head_is_kept_until_it_gets_one(file, tmp_path):
    text = rows("1 Bees _ NOUN _ _ _ csubj _ _", "2 hum _ VERB _ _ 0 root _ _")
    bank = make(tmp_path / "bank", file("a.conllu", text), labelled=toy_trees("dependency", 3))
    sp.export(bank, tmp_path / "out")
    assert text in (tmp_path / "out/unfinished/train.conllu").read_text()
    with desk_at(bank) as desk:
        anna = Person(desk)
        anna.next()
        assert anna.parts == [(2, 1, "csubj"), (0, 2, "root")]
        anna.do("attach", word=1, head=2)
        anna.do("unfinished")
    sp.export(bank, tmp_path / "out")
    assert "\t2\tcsubj\t" in (tmp_path / "out/unfinished/train.conllu").read_text()


def test_a_deps_column_that_is_no_graph_is_kept(file, tmp_path, no_training):
    text = rows("1 Bees _ NOUN _ _ 2 nsubj ARG0 _", "2 hum _ VERB _ _ 0 root _ _")
    sp.export(make(tmp_path / "bank", file("a.conllu", text)), tmp_path / "out")
    assert text in (tmp_path / "out/train.conllu").read_text()


def test_unreviewed_proposals_are_not_exported(tmp_path):
    make(tmp_path / "bench", toy_trees("dependency", 3), review=True)
    assert sp.export(tmp_path / "bench", tmp_path / "out") == {"unannotated/train.conllu": 3}
    assert not any(tree.parts or any(tree.tags) for tree in sp.read(tmp_path / "out/unannotated"))


def test_a_seed_tree_that_is_also_a_test_sentence_is_held_out(tmp_path, no_training):
    trees = toy_trees("constituency", 5)
    make(tmp_path / "bench", [], "constituency", labelled=trees, test=trees[:1])
    sp.export(tmp_path / "bench", tmp_path / "out")
    assert list(sp.read(tmp_path / "out/train.mrg")) == trees[1:]


def test_an_export_replaces_only_its_own_unchanged_files(cli, file, tmp_path):
    make(tmp_path / "bench", ["a b"])
    mine = file("taken/unannotated/train.conllu", "mine")
    assert (
        "would be lost" in cli("export", tmp_path / "bench", "-o", mine.parents[1], status=1).stderr
    )
    assert mine.read_text() == "mine"
    out = tmp_path / "out"
    cli("export", tmp_path / "bench", "-o", out)
    with desk_at(tmp_path / "bench") as desk:
        anna = Person(desk)
        anna.next()
        anna.annotate()
    cli("export", tmp_path / "bench", "-o", out)
    assert [path.name for path in out.rglob("*.conllu")] == ["train.conllu"]
    (out / "train.conllu").write_text("edited")
    cli("export", tmp_path / "bench", "-o", out, status=1)


def test_more_text_and_other_labels_can_be_added(cli, file, tmp_path):
    bench, story = tmp_path / "bench", file("story.txt", STORY)
    cli("init", bench)
    assert "--add" in cli("init", bench, story, status=1).stderr
    labels = file("labels.txt", "\ufeffSUBJ subject \r\n\r\nTOP\r\n")
    cli("init", bench, story, "--add", "--labels", labels)
    assert sp.status(bench).splits["dev"]["sentences"] == 3
    with desk_at(bench) as desk:
        assert desk.store.settings.labels.glosses == {"SUBJ": "subject", "TOP": ""}
        anna = Person(desk)
        anna.next()
        anna.do("attach", word=1, head=0, label="TOP")
        with pytest.raises(sp.SemiparseError, match="not in the inventory"):
            anna.do("attach", word=2, head=1, label="nsubj")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--dev", 99], "too few"),
        (["--scorer", "error"], "needs gold"),
        (["--model", "pcfg", "--formalism", "dependency"], "makes constituency trees"),
        (["--model", "pcgf"], "Did you mean"),
        (["--set", "colour=red"], "unknown option"),
        (["--labelled", "story.txt"], "a seed tree is needed"),
        (["--labels", "commas.txt"], "line 1: give one name a line"),
        (["long.txt", "--tokenized"], "long.txt, line 1: this sentence is over"),
    ],
)
def test_a_refused_init_leaves_nothing(cli, file, tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    file("story.txt", STORY), file("commas.txt", "a,b,c"), file("long.txt", "a " * 1001)
    assert message in cli("init", "bench", "story.txt", *arguments, status=1).stderr
    assert not (tmp_path / "bench").exists()


def test_what_is_no_workbench_is_refused(cli, file, tmp_path):
    assert "semiparse init" in cli("status", tmp_path, status=1).stderr
    junk = file("junk/workbench.sqlite", "junk" * 100)
    assert "not a database" in cli("status", junk.parent, status=1).stderr
    with sqlite3.connect(make(tmp_path / "new", ["a"]) / "workbench.sqlite") as db:
        db.execute("PRAGMA user_version = 99")
    assert "newer semiparse" in cli("status", tmp_path / "new", status=1).stderr


def test_a_backup_made_during_work_is_a_whole_workbench(cli, tmp_path):
    with desk_at(make(tmp_path / "bench", ["a b"])) as desk:
        anna = Person(desk)
        anna.next()
        anna.annotate()
        cli("export", tmp_path / "bench", "--backup", tmp_path / "copy/workbench.sqlite")
    assert sp.status(tmp_path / "copy").splits["train"]["accepted"] == 1
    cli("export", tmp_path / "bench", "--backup", tmp_path / "copy/workbench.sqlite", status=1)


def test_a_workbench_of_version_1_still_opens(tmp_path, no_training):
    with sqlite3.connect(tmp_path / "workbench.sqlite") as db:
        db.executescript((STORED / "workbench-1.sql").read_text(encoding="utf-8"))
    sp.export(tmp_path, tmp_path / "out")
    (tree,) = sp.read(tmp_path / "out/train.conllu")
    assert (tree.words, tree.heads) == (("Il", "parle", "de", "le", "chat"), (0, 1, 1, 1, 1))
    with desk_at(tmp_path) as desk:
        anna = Person(desk)
        assert anna.next()["marks"] and not anna.do("undo")["marks"]

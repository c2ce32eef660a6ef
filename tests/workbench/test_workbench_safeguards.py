"""Ways in which work could be lost, miscredited, or leak between splits."""

import csv
import signal

import pytest
from benches import Person, desk_at, make, toy_trees

import semiparse as sp
from semiparse.workbench.coach import Coach
from semiparse.workbench.desk import Stale
from semiparse.workbench.project import add_text
from semiparse.workbench.server import Server
from semiparse.workbench.store import Store, StoreError

TREES = toy_trees("constituency", 14)
SEEDS, TEXT = TREES[:10], [tree.bare() for tree in TREES[10:]]


def exported(folder, name="train.conllu"):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Coach, "_train", lambda *_: {})
        sp.export(folder, folder / "out")
    return (folder / "out" / name).read_text()


def test_half_a_sentence_that_equals_a_dev_sentence_gets_no_suggestions(tmp_path):
    both = sp.Sentence(TEXT[0].words + TEXT[1].words)
    with desk_at(make(tmp_path, [both], "constituency", labelled=SEEDS, dev=TEXT[:1])) as desk:
        anna = Person(desk)
        assert anna.next()["marks"]
        view = anna.do("split-sentence", at=len(TEXT[0]))
        assert (view["split"], view["marks"]) == ("dev", [])


def test_sentences_that_are_held_out_later_lose_their_suggestions(tmp_path):
    with desk_at(make(tmp_path, TEXT, "constituency", labelled=SEEDS)) as desk:
        anna = Person(desk)
        assert anna.next()["marks"]
        sp.init(tmp_path, add=True, test=TEXT[:2])
        assert (anna.next()["split"], anna.parts) == ("test", [])
    assert sp.status(tmp_path).splits["train"]["sentences"] == 12


def test_trees_that_are_added_take_the_place_of_their_raw_text(tmp_path):
    make(tmp_path, TEXT[:2], "constituency", labelled=SEEDS)
    sp.init(tmp_path, add=True, labelled=TREES[10:11], dev=TREES[11:12])
    with desk_at(tmp_path) as desk:
        assert Person(desk).next() is None
        Coach(desk.store, 1).catch_up()
    assert sp.status(tmp_path).curve[-1]["score"] is not None


def test_text_added_bit_by_bit_fills_only_the_splits_that_were_not_given(tmp_path):
    sp.init(tmp_path, ["a start"], test=0)
    with Store(tmp_path) as store:
        for n in range(30):
            add_text(store, f"Ferry {n} left. Boat {n} came.")
        add_text(store, " ".join(f"Ship {n} sank." for n in range(20)))
    splits = sp.status(tmp_path).splits
    assert 2 < splits["dev"]["sentences"] < 16 and splits["test"]["sentences"] == 0


def test_a_parsers_trees_are_never_taken_for_a_persons(tmp_path):
    parsed = [parse.tree for parse in sp.train("pcfg", SEEDS, jobs=1).parse(SEEDS[:2])]
    with pytest.raises(sp.InputError, match="made by pcfg"):
        make(tmp_path, [], "constituency", labelled=parsed)
    with desk_at(make(tmp_path, parsed, "constituency")) as desk:
        assert Person(desk).next()["suggester"] == "imported"
    assert sp.export(tmp_path, tmp_path / "out") == {"unannotated/train.partial": 2}


def test_a_review_never_silently_replaces_a_later_correction(tmp_path):
    with desk_at(make(tmp_path, ["a b"])) as desk:
        anna, ben = Person(desk), Person(desk, "ben")
        anna.next()
        anna.annotate()
        ben.open(1, review=True)
        anna.do("label", word=2, label="obj")
        with pytest.raises(Stale, match="changed, by anna"):
            ben.do("accept")
        ben.open(1, review=True)
        ben.do("tag", word=1, tag="VERB")
        with pytest.raises(Stale, match="reviewed, by ben"):
            anna.do("tag", word=2, tag="NOUN")
        anna.open(1)
        anna.do("tag", word=2, tag="NOUN")
        anna.do("accept")
    exported(tmp_path)
    (tree,) = sp.read(tmp_path / "out/train.conllu")
    assert (tree.tags, tree.parts[1].label) == (("VERB", "NOUN"), "obj")


def test_splitting_and_joining_keep_the_annotators_names(tmp_path):
    with desk_at(make(tmp_path, ["a b", "c d", "e f"])) as desk:
        anna, ben, chen = (Person(desk, name) for name in ("anna", "ben", "chen"))
        for person in (anna, ben, anna):
            person.next()
            person.annotate()
        ben.do("join-sentences", step=-1)
        ben.annotate()
        chen.open(3, review=True)
        chen.do("split-sentence", at=1)
        chen.annotate()
    rows = csv.DictReader(exported(tmp_path, "annotators.csv").splitlines())
    assert [(row["annotated_by"], row["reviewed_by"]) for row in rows] == [
        ("anna, ben", ""),
        *[("anna", "chen")] * 2,
    ]


def test_a_locked_root_outlasts_a_suggested_one_in_a_join(tmp_path):
    with desk_at(make(tmp_path, toy_trees("dependency", 2), review=True)) as desk:
        anna = Person(desk)
        anna.open(2)
        anna.do("attach", word=1, head=0)
        n = len(anna.open(1)["words"])
        marks = anna.do("join-sentences", step=1)["marks"]
        assert [(mark["a"], mark["b"]) for mark in marks if mark["lock"]] == [(0, n + 1)]


def test_the_second_annotators_lemmas_are_kept(tmp_path):
    with desk_at(make(tmp_path, ["geese fly"], overlap=1)) as desk:
        for name, word, form, lemma in [("anna", 2, "fly", "fly"), ("ben", 1, "geese", "goose")]:
            person = Person(desk, name)
            person.next()
            person.do("describe", word=word, form=form, lemma=lemma, xpos="", feats="")
            person.annotate()
    assert "geese\tgoose" in (text := exported(tmp_path)) and "fly\tfly" in text


def test_an_imported_text_comment_stands_until_the_words_change(file, tmp_path):
    rows = ["1 Hi _ X _ _ 0 root _ _", "2 ! _ X _ _ 1 dep _ _"]
    block = "# sent_id = a\n# text = Hi!\n" + "\n".join(rows).replace(" ", "\t") + "\n\n"
    bench = make(tmp_path / "bench", file("in.conllu", block))
    assert exported(bench) == block
    with desk_at(bench) as desk:
        anna = Person(desk)
        anna.open(1)
        anna.do("describe", word=1, form="Ho", lemma="", xpos="", feats="")
    assert "# text = Ho !" in exported(bench)


def test_a_users_own_files_in_models_stay(file, tmp_path):
    mine = [file("models/2024-best.spm", "mine"), file("models/1", "mine")]
    with desk_at(make(tmp_path, TEXT, "constituency", labelled=SEEDS)) as desk:
        anna, coach = Person(desk), Coach(desk.store, 1)
        for _ in range(3):
            anna.next()
            anna.do("accept")
            coach.catch_up()
    assert all(path.exists() for path in mine) and len(list(tmp_path.glob("models/*"))) == 4


def test_init_refuses_a_folder_with_the_log_of_another_workbench(file, tmp_path):
    file("workbench.sqlite-wal", "left by a crash")
    with pytest.raises(sp.InputError, match="log of an earlier workbench"):
        make(tmp_path, ["a b"])


def test_a_disk_that_was_full_for_a_moment_leaves_no_false_alarm(tmp_path, monkeypatch):
    def full(_):
        raise StoreError("database or disk is full")

    monkeypatch.setattr(Store, "checkpoint", full)
    with Server(make(tmp_path, ["a b"]), port=0, retrain=False) as server:
        assert server._training()["failure"] is None


@pytest.mark.skipif(not hasattr(signal, "SIGHUP"), reason="there is no SIGHUP here")
def test_a_closed_terminal_leaves_all_in_the_one_file(tmp_path):
    def hang_up():
        assert callable(signal.getsignal(signal.SIGHUP))
        signal.raise_signal(signal.SIGHUP)

    earlier = signal.signal(signal.SIGHUP, signal.SIG_DFL)
    try:
        sp.annotate(make(tmp_path, ["a b"]), port=0, browser=False, retrain=False, until=hang_up)
    finally:
        signal.signal(signal.SIGHUP, earlier)
    assert not (tmp_path / "workbench.sqlite-wal").exists()

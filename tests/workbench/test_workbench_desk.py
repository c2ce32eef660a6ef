import sqlite3

import pytest
from benches import Person, desk_at, make, toy_trees

import semiparse as sp
from semiparse.workbench import seating
from semiparse.workbench.coach import Coach
from semiparse.workbench.desk import Stale
from semiparse.workbench.draft import Refusal
from semiparse.workbench.learning import Material
from semiparse.workbench.listing import listing
from semiparse.workbench.progress import status_of

TEXT = [f"word{n} and more" for n in range(20)]
BOTH = pytest.mark.parametrize("formalism", ["dependency", "constituency"])


def material(desk):
    with desk.store.reading() as db:
        return Material.of(db, desk.store.settings)


def test_search_ignores_case_in_any_script(tmp_path):
    with desk_at(make(tmp_path, ["Ça va", "Утро пришло", "other words"])) as desk:
        for search, text in {"ça": "Ça va", "уТРО": "Утро пришло"}.items():
            rows = listing(desk.store, "anna", "all", search, 0)["rows"]
            assert [row["text"] for row in rows] == [text]


def test_a_sentence_that_is_cut_again_and_again_keeps_its_order(tmp_path):
    words = [f"w{n}" for n in range(70)]
    with desk_at(make(tmp_path, [words, ["last"]])) as desk:
        anna = Person(desk)
        anna.open(1)
        for _ in words[1:]:
            anna.open(anna.do("split-sentence", at=1)["id"] + 1)
        pages = (listing(desk.store, "anna", "all", "", offset) for offset in (0, 50))
        assert [row["text"] for page in pages for row in page["rows"]] == [*words, "last"]


def test_undo_and_redo_only_add_to_the_history(tmp_path):
    with desk_at(make(tmp_path, TEXT)) as desk:
        anna = Person(desk)
        anna.next()
        anna.annotate()
        assert anna.do("undo")["status"] == "open" and not material(desk).examples
        anna.do("undo")
        assert len(anna.parts) == 2
        anna.do("redo")
        assert anna.do("redo")["status"] == "accepted"
        with pytest.raises(Refusal, match="nothing to redo"):
            anna.do("redo")
    with sqlite3.connect(tmp_path / "workbench.sqlite") as db:
        actions = [action for (action,) in db.execute("SELECT action FROM edits")]
        assert actions[-5:] == ["accept", "undo", "undo", "redo", "redo"]
        for change in ("DELETE FROM edits", "UPDATE edits SET note = 'x'"):
            with pytest.raises(sqlite3.IntegrityError, match="only grows"):
                db.execute(change)


def test_a_stale_edit_changes_nothing(tmp_path):
    with desk_at(make(tmp_path, TEXT)) as desk:
        one, other = Person(desk), Person(desk)
        assert one.next() == other.next()
        one.do("attach", word=1, head=2)
        with pytest.raises(Stale, match="another tab, by anna"):
            other.do("attach", word=1, head=3)
        assert other.next()["marks"] == one.view["marks"]


def test_an_incomplete_tree_is_not_accepted_and_an_accepted_one_can_be_mended(tmp_path):
    with desk_at(make(tmp_path, TEXT)) as desk:
        anna = Person(desk)
        first = anna.next()["id"]
        with pytest.raises(Refusal, match="Word 1, “word0”, has no head"):
            anna.do("accept")
        anna.annotate()
        anna.next()
        anna.open(first)
        assert anna.do("label", word=2, label="cc")["status"] == "accepted"
        assert anna.do("unfinished")["status"] == "accepted"
        assert anna.do("release", word=2)["status"] == "unfinished"


@BOTH
def test_corrections_are_locked_and_only_locks_are_learned(tmp_path, formalism):
    trees = toy_trees(formalism, 30)
    text = max(trees[20:], key=len).bare()
    with desk_at(make(tmp_path, [text], formalism, labelled=trees[:20])) as desk:
        anna = Person(desk)
        view = anna.next()
        assert view["marks"] and not any(mark["lock"] for mark in view["marks"])
        assert all(0 <= mark["belief"] <= 1 for mark in view["marks"]) and not view["lacking"]
        if formalism == "dependency":
            odd = len(text), 1, "vocative"
            anna.do("attach", head=odd[0], word=1, label="vocative")
        else:
            odd = 1, len(text) - 2, "UCP"
            anna.do("add", start=1, end=odd[1], label="UCP")
        assert odd in anna.parts and len(anna.parts) > 3 and not anna.view["lacking"]
        anna.do("unfinished")
        example = material(desk).examples[view["id"]]
        assert (example.parts, example.complete, any(example.tags)) == ((odd,), False, False)

        Coach(desk.store, 1).catch_up()
        assert desk.proposers.refresh()
        assert anna.open(view["id"]) == anna.view and odd in anna.parts
        anna.do("reparse")
        assert odd in anna.parts and not anna.view["warning"]
        anna.do("accept")
        assert list(material(desk).examples[view["id"]].parts) == anna.parts


def test_both_halves_of_a_sentence_are_parsed_afresh(tmp_path):
    trees = toy_trees("constituency", 20)
    with desk_at(
        make(tmp_path, ["a dog slept . it left ."], "constituency", labelled=trees)
    ) as desk:
        anna = Person(desk)
        anna.next()
        assert not anna.do("split-sentence", at=4)["lacking"]
        anna.do("accept")
        anna.next()
        (parse,) = desk.proposers.models["collins"].parse(["it left ."])
        assert tuple(anna.parts) == parse.tree.parts


def test_a_removed_bracket_stays_away(tmp_path):
    trees = toy_trees("constituency", 40)
    folder = make(tmp_path, [trees[-1].bare()], "constituency", labelled=trees[:-1])
    with desk_at(folder) as desk:
        anna = Person(desk)
        anna.next()
        gone = anna.parts[1]
        anna.do("remove", bracket=1)
        assert gone not in anna.parts and anna.parts


def test_a_failing_parser_costs_no_edit(tmp_path, monkeypatch):
    with desk_at(make(tmp_path, TEXT)) as desk:
        anna = Person(desk)
        anna.next()
        monkeypatch.setattr(desk.proposers, "suggest", lambda *_: 1 / 0)
        assert "division by zero" in anna.do("attach", word=1, head=2)["warning"]
        assert anna.parts == [(2, 1, None)]


def test_held_out_sentences_come_in_turn_without_suggestions_and_are_never_learned(tmp_path):
    seeds = toy_trees("constituency", 10)
    text = [*TEXT, *TEXT, *(line.replace(" and", "and") for line in TEXT)]
    with desk_at(make(tmp_path, text, "constituency", labelled=seeds, dev=3, test=3)) as desk:
        anna, served = Person(desk), []
        while anna.next():
            assert bool(anna.parts) == (anna.view["split"] == "train")
            served.append((anna.view["split"], anna.forms[0]))
            anna.do("add", start=0, end=1, label="NP")
            assert (len(anna.parts) == 1) == (anna.view["split"] != "train")
            anna.annotate()
        assert [split for split, _ in served[:10]] == [
            *["train"] * 4,
            "dev",
            *["train"] * 4,
            "test",
        ]
        assert len(served) == 20
        held = {first for split, first in served if split != "train"}
        for row in listing(desk.store, "anna", "all", min(held) + "and", 0)["rows"]:
            assert anna.open(row["id"])["split"] != "train"
            anna.annotate()
        anna.open(listing(desk.store, "anna", "all", served[0][1] + " ", 0)["rows"][0]["id"])
        anna.do("describe", word=1, form=min(held), lemma="", xpos="", feats="")
        learned = [tree.words[0].removesuffix("and") for tree in material(desk).examples.values()]
        assert len(learned) == 10 + 13 and not held.intersection(learned)


def test_leases_and_the_overlap(tmp_path):
    with desk_at(make(tmp_path, TEXT, overlap=0.3)) as desk:
        people = [Person(desk, name) for name in ("anna", "ben", "chen")]
        takers = {}
        while working := [person for person in people if person.next()]:
            for person in working:
                takers.setdefault(person.view["id"], []).append(person.name)
                person.do("skip")
        with desk.store.reading() as db:
            doubled = {id for (id,) in db.all("SELECT id FROM sentences WHERE dice < 0.3")}
        assert doubled and len(takers) == 20
        assert all(
            len({*names}) == len(names) == 1 + (id in doubled) for id, names in takers.items()
        )


def test_only_a_lease_with_no_work_lapses(tmp_path, monkeypatch):
    with desk_at(make(tmp_path, TEXT[:2])) as desk:
        anna, ben, chen = (Person(desk, name) for name in ("anna", "ben", "chen"))
        anna.next()
        ben.next()
        ben.do("attach", word=1, head=2)
        assert chen.next() is None
        with pytest.raises(Refusal, match="anna is working"):
            chen.open(anna.view["id"])
        monkeypatch.setattr(seating, "LEASE", -1)
        assert chen.next()["id"] == anna.view["id"]
        with pytest.raises(Stale, match="back to the pool"):
            anna.do("skip")
        assert ben.next()["marks"]


@BOTH
def test_agreement_and_adjudication(tmp_path, formalism):
    if formalism == "dependency":
        arcs = [sp.Arc(0, 1, "root"), sp.Arc(1, 2, "dep")]
        trees = [
            sp.DependencyTree(TEXT[0].split(), ["X", "X", tag], [*arcs, last])
            for tag, last in [("X", sp.Arc(1, 3, "obj")), ("ADV", sp.Arc(2, 3, "obj"))]
        ]
    else:
        trees = map(
            sp.from_brackets,
            ["(S (NP (X word0) (X and)) (X more))", "(S (X word0) (VP (X and) (ADV more)))"],
        )
    with desk_at(make(tmp_path, TEXT[:1], formalism, overlap=1)) as desk:
        for name, tree in zip(["anna", "ben"], trees, strict=True):
            person = Person(desk, name)
            assert not person.next()["marks"]
            person.annotate(tree)
        status = status_of(desk.store)
        (pair,) = status.agreement
        assert pair["labelled"] == pytest.approx(200 / 3 if formalism == "dependency" else 50)
        assert (pair["tags"], pair["kappa"]) == pytest.approx((200 / 3, 0))
        assert status.splits["train"]["disputed"] == 1
        assert not material(desk).examples[1].complete

        chen = Person(desk, "chen")
        differences = chen.open(1, review=True)["differences"]
        assert len(differences) == (2 if formalism == "dependency" else 3)
        with pytest.raises(Refusal):
            chen.do("accept")
        for difference in differences:
            (option,) = (option for option in difference["options"] if option["by"] == ["ben"])
            chen.do(option["action"], **option["given"])
        chen.do("accept")
        with pytest.raises(Stale, match="reviewed, by chen"):
            person.do("undo")
        assert material(desk).examples[1] == tree
        after = status_of(desk.store)
        assert (after.splits["train"]["accepted"], after.agreement) == (1, status.agreement)


def test_an_adjudicated_bracket_takes_its_place_in_a_chain(tmp_path):
    trees = list(map(sp.from_brackets, ["(VP (X go) (X on))", "(S (VP (X go) (X on)))"]))
    with desk_at(make(tmp_path, ["go on"], "constituency", overlap=1)) as desk:
        for name, tree in zip("ab", trees, strict=True):
            person = Person(desk, name)
            person.next()
            person.annotate(tree)
        (difference,) = person.open(1, review=True)["differences"]
        person.do("add", **difference["options"][0]["given"])
        assert tuple(person.parts) == trees[1].parts


def test_annotators_with_different_words_are_adjudicated_as_wholes(tmp_path):
    with desk_at(make(tmp_path, TEXT[:1], overlap=1)) as desk:
        anna, ben = Person(desk), Person(desk, "ben")
        anna.next()
        ben.next()
        with pytest.raises(Refusal, match="anna has this sentence too"):
            ben.do("split-sentence", at=1)
        ben.do("join-words", word=2)
        anna.annotate()
        ben.annotate()
        (difference,) = anna.open(1, review=True)["differences"]
        assert [option["by"] for option in difference["options"]] == [["anna"], ["ben"]]
        anna.do("take", of="ben")
        anna.do("accept")
        assert material(desk).examples[1].words == ("word0", "and more")


def test_sentences_are_split_and_joined_and_that_is_undone(tmp_path):
    def texts():
        return [row["text"] for row in listing(desk.store, "anna", "all", "", 0)["rows"]]

    with desk_at(make(tmp_path, ["a b c d", "e f"])) as desk:
        anna, tab = Person(desk), Person(desk)
        anna.next()
        anna.do("attach", word=4, head=3, label="obj")
        tab.next()
        anna.do("split-sentence", at=2)
        assert texts() == ["a b", "c d", "e f"]
        with pytest.raises(Stale, match="split or joined"):
            tab.do("skip")
        anna.do("undo")
        assert (texts(), anna.parts) == (["a b c d", "e f"], [(3, 4, "obj")])
        anna.do("redo")
        anna.annotate()
        anna.next()
        assert (anna.forms, anna.parts) == (["c", "d"], [(1, 2, "obj")])
        with pytest.raises(Refusal, match="work on these sentences since"):
            anna.do("undo")
        anna.do("join-sentences", step=-1)
        anna.do("join-sentences", step=1)
        assert texts() == ["a b c d e f"]
        assert anna.parts == [(0, 1, "root"), (1, 2, "dep"), (3, 4, "obj")]
        anna.do("undo")
        anna.do("undo")
        assert texts() == ["a b", "c d", "e f"] and len(material(desk).examples) == 1


def test_a_sentence_joined_to_a_held_out_one_is_held_out(tmp_path):
    with desk_at(make(tmp_path, TEXT[:2], dev=1)) as desk:
        anna = Person(desk)
        assert anna.next()["split"] == "train"
        assert anna.do("join-sentences", step=1 if anna.view["after"] else -1)["split"] == "dev"


def test_flags_and_lists(tmp_path):
    with desk_at(make(tmp_path, TEXT)) as desk:
        anna = Person(desk)
        anna.next()
        anna.do("flag", note="Is this\na sentence?")
        assert anna.next()["id"] == 2
        anna.annotate()
        assert anna.do("flag", note="check")["status"] == "accepted"
        rows = listing(desk.store, "anna", "flagged", "", 0)["rows"]
        assert [(row["status"], *row["notes"]) for row in rows] == [
            ("accepted", "check"),
            ("skipped", "Is this a sentence?"),
        ]
        assert Person(desk, "ben").open(1)["notes"][0]["author"] == "anna"

import shutil
from concurrent.futures import ThreadPoolExecutor

import attrs
import pytest
from benches import Person, desk_at, make, toy_trees, until

import semiparse as sp
from semiparse.workbench.coach import Coach
from semiparse.workbench.progress import status_of

TREES = toy_trees("constituency", 90)
TEXT = [tree.bare() for tree in TREES[60:]]
RIGHT = {tree.words: tree for tree in TREES}


def test_from_no_model_to_suggestions_and_a_curve_on_the_latest_dev_trees(tmp_path):
    with desk_at(make(tmp_path, TEXT, "constituency", dev=4, selector=None)) as desk:
        anna, coach, dev = Person(desk), Coach(desk.store, 1), []
        for _ in range(10):
            assert not anna.next()["marks"]
            dev += [RIGHT[tuple(anna.forms)]] * (anna.view["split"] == "dev")
            anna.annotate(RIGHT[tuple(anna.forms)])
            assert coach.is_behind()
            coach.catch_up()
        assert desk.proposers.refresh() and anna.next()["suggester"] == "collins"
        curve = status_of(desk.store).curve
        assert [point["sentences"] for point in curve] == list(range(1, 9))
        assert None not in [point["score"] for point in curve] and len(dev) == 2
        assert curve[-1]["score"] == sp.assess(desk.proposers.models["collins"], dev, 1).score
        assert curve[0]["minutes"] < curve[-1]["minutes"]


def test_a_parser_that_has_just_begun_is_given_short_sentences_first(tmp_path):
    long = sp.Sentence([word for tree in TREES[60:64] for word in tree.words])
    text = [long, *sorted(TEXT, key=len)[:3]]
    with desk_at(make(tmp_path, text, "constituency", labelled=TREES[:3], selector=None)) as desk:
        anna = Person(desk)
        for _ in text:
            anna.next()
            anna.do("skip")
        assert tuple(anna.forms) == long.words


def test_the_order_is_that_of_the_scorer_and_the_selector(tmp_path):
    make(tmp_path, TEXT, "constituency", labelled=TREES[:20], selector="top", scorer="entropy")
    with desk_at(tmp_path) as desk:
        wanted = sp.select(desk.proposers.models["collins"], TEXT, 4, scorer="entropy", jobs=1)
        anna = Person(desk)
        for choice in wanted:
            anna.next()
            assert (tuple(anna.forms), tuple(anna.parts)) == (choice[0].words, choice[0].parts)
            anna.do("skip")


def test_with_two_parsers_each_proposes_for_the_other(tmp_path):
    arguments = {"labelled": TREES[:20], "models": ["collins", "pcfg"], "selector": None}
    with desk_at(make(tmp_path, TEXT, "constituency", settings={"n": 90}, **arguments)) as desk:
        anna, teachers = Person(desk), set()
        for _ in range(8):
            teachers.add(anna.next()["suggester"])
            assert anna.do("remove", bracket=0)["suggester"] in teachers
            anna.do("skip")
        assert teachers == {"collins", "pcfg"}
    sp.export(tmp_path, tmp_path / "out", jobs=1)
    assert sp.load(tmp_path / "out/model-2.spm").name == "pcfg"


def test_a_planted_error_is_the_most_doubted(tmp_path):
    short = min(TREES[:60], key=len)
    wrong = attrs.evolve(short, parts=[short.parts[0]._replace(label="PP"), *short.parts[1:]])
    seeds = [wrong if tree is short else tree for tree in TREES[:60]]
    with desk_at(make(tmp_path, [], "constituency", labelled=seeds, models="pcfg")) as desk:
        coach = Coach(desk.store, 1)
        coach.catch_up()
        coach.use_spare_time()
        doubts = {row["text"]: row for row in status_of(desk.store).doubts[:5]}
        found = doubts[" ".join(short.words)]
        assert found["reason"].startswith("The model would have S over")
        anna = Person(desk)
        assert anna.open(found["id"], review=True)["doubt"] == found["reason"]
        anna.do("label", bracket=0, label="S")
        assert found not in status_of(desk.store).doubts


def test_the_database_alone_restores_a_workbench_with_its_starting_model(tmp_path):
    start = sp.train("pcfg", TREES[:20], jobs=1)
    make(tmp_path / "one", TEXT, "constituency", models=start)
    (tmp_path / "two").mkdir()
    shutil.copy(tmp_path / "one/workbench.sqlite", tmp_path / "two")
    with desk_at(tmp_path / "two") as desk:
        Coach(desk.store, 1).catch_up()
        desk.proposers.refresh()
        anna = Person(desk)
        anna.next()
        assert tuple(anna.parts) == next(start.parse(TEXT[:1])).tree.parts


def test_an_induced_model_stands_in_and_suggests_no_labels(tmp_path):
    tagged = [tree.bare(tags=True) for tree in toy_trees("dependency", 12)]
    induced = sp.induce(tagged, model="dmv", learner="em", jobs=1)
    with desk_at(make(tmp_path, tagged, models=induced)) as desk:
        anna = Person(desk)
        assert anna.next()["suggester"] == "dmv (stand-in)"
        assert {label for _, _, label in anna.parts} == {"root", None}
        assert desk.store.settings.models == ["arc"]


def test_the_model_in_training_tags_and_labels_for_a_stand_in_and_is_the_one_measured(tmp_path):
    trees = toy_trees("dependency", 30)
    induced = sp.induce([tree.bare(tags=True) for tree in trees], model="dmv", learner="em", jobs=1)
    right, raw = {tree.words: tree for tree in trees}, [tree.bare() for tree in trees[:9]]
    with desk_at(make(tmp_path, raw, models=induced, dev=trees[9:12], selector=None)) as desk:
        anna, coach = Person(desk), Coach(desk.store, 1)
        assert not anna.next()["marks"]
        first = right[tuple(anna.forms)]
        for word, tag in enumerate(first.tags, 1):
            anna.do("tag", word=word, tag=tag)
        assert len(anna.parts) == len(first)
        anna.annotate(first)
        coach.catch_up()
        desk.proposers.refresh()
        view = anna.next()
        assert (view["suggester"], view["lacking"]) == ("dmv (stand-in)", None)
        assert not any(
            w["sure"] or m["lock"] for w, m in zip(view["words"], view["marks"], strict=True)
        )
        tagged = sp.Sentence(anna.forms, [word["tag"] for word in view["words"]])
        assert tuple(head for head, _, _ in anna.parts) == next(induced.parse([tagged])).tree.heads
        (point,) = status_of(desk.store).curve
    sp.export(tmp_path, tmp_path / "out", jobs=1)
    assert point["score"] == sp.assess(sp.load(tmp_path / "out/model.spm"), trees[9:12], 1).las


def test_a_selector_that_wants_nothing_gives_way_to_the_most_doubted(tmp_path):
    arguments = {"labelled": TREES[:20], "models": ["collins", "pcfg"], "selector": "intersection"}
    with desk_at(make(tmp_path, TEXT[:8], "constituency", settings={"n": 0}, **arguments)) as desk:
        anna, teachers = Person(desk), set()
        while anna.next():
            teachers.add(anna.view["suggester"])
            anna.do("skip")
        assert teachers == {"collins", "pcfg"}


def test_imported_proposals_stay_until_the_model_is_asked(tmp_path):
    flat = sp.ConstituencyTree(TREES[60].words, TREES[60].tags, [sp.Span(0, len(TREES[60]), "X")])
    with desk_at(make(tmp_path, [flat], "constituency", review=True, labelled=TREES[:9])) as desk:
        anna = Person(desk)
        assert anna.next()["suggester"] == "imported"
        anna.do("add", start=0, end=1, label="NP")
        assert [label for _, _, label in anna.parts] == ["X", "NP"]
        assert anna.do("reparse")["suggester"] == "collins" and (0, 1, "NP") in anna.parts


def test_the_human_oracle_can_serve_the_page_and_wait(tmp_path):
    oracle = sp.create("oracle", "human", page="now", port=0, browser=False)
    oracle.begin(TEXT, tmp_path)
    with ThreadPoolExecutor(1) as pool:
        asked = pool.submit(oracle.trees, [sp.Question(TEXT[0], TREES[60])])
        until((tmp_path / "workbench/.lock").exists)
        with desk_at(tmp_path / "workbench") as desk:
            anna = Person(desk)
            anna.next()
            anna.do("accept")
        assert asked.result(30) == [TREES[60]]


def test_the_human_oracle_answers_a_loop(tmp_path):
    def run():
        arguments = {"labelled": TREES[:20], "pool": TEXT, "batch": 2, "rounds": 1, "jobs": 1}
        return sp.learn("sample-selection", "pcfg", oracle="human", folder=tmp_path, **arguments)

    assert "human" in [entry["name"] for entry in sp.list_plugins() if entry["kind"] == "oracle"]
    with pytest.raises(sp.Waiting, match=r"2 trees\. Run semiparse annotate"):
        run()
    with desk_at(tmp_path / "workbench") as desk:
        anna = Person(desk)
        assert anna.next()["marks"]
        anna.do("add", start=0, end=1, label="INTJ")
        anna.do("accept")
        answered = tuple(anna.parts)
        anna.next()
        anna.do("skip")
        assert anna.next() is None
    assert [tree.parts for tree in run().students[0].examples] == [answered]

import math
import pickle
from collections import Counter

import attrs
import numpy as np
import pytest

import semiparse as sp
from semiparse.core.keeping import verdict

TEACHERS = ["other", "agreement", "agreed-parts", "ensemble"]


def outcome(loop):
    return [s.lessons for s in loop.students], [attrs.evolve(r, seconds=0) for r in loop.curve]


def nonsense(tree):
    if isinstance(tree, sp.ConstituencyTree):
        return sp.ConstituencyTree(tree.words, ["X"] * len(tree), [sp.Span(0, len(tree), "Y")])
    return attrs.evolve(tree, parts=[sp.Arc(n, n + 1, "x") for n in range(len(tree))])


@pytest.mark.parametrize("teacher", TEACHERS)
def test_the_pools_trees_change_nothing(bench, teacher):
    settings = {"teacher": teacher, "relabel": 2}
    honest = bench.run("co-training", settings=settings)
    fake = bench.run("co-training", settings=settings, pool=map(nonsense, bench.sets["pool"]))
    assert outcome(honest) == outcome(fake)
    last = honest.curve[-1]
    assert last.sentences == last.machine > 0 == last.parts == last.reviewed
    assert "person" not in {tree.source for s in honest.students for tree in s.examples}


@pytest.mark.parametrize(
    ("recipe", "more"),
    [
        ("corrected-co-training", {"settings": {"n": 70}}),
        ("sample-selection", {"partial": True}),
        ("sample-selection", {"scorer": "entropy", "selector": "varied"}),
        ("corrected-co-training", {"scorer": "disagreement", "selector": "top"}),
    ],
)
def test_the_pools_trees_change_no_question(bench, recipe, more):
    fake = bench.loop(recipe, pool=map(nonsense, bench.sets["pool"]), **more)
    assert bench.loop(recipe, **more).choose() == fake.choose() != [[], []]


@pytest.mark.parametrize("recipe", ["self-training", "co-training", "corrected-co-training"])
def test_the_test_set_steers_nothing(phrases, recipe):
    (lessons, rows), without = (
        outcome(phrases.run(recipe, test=test)) for test in (phrases.sets["test"], None)
    )
    assert (lessons, [attrs.evolve(row, score=None) for row in rows]) == without


def test_plain_text_and_the_folder(cli, phrases, toy, tmp_path):
    sp.write(toy[:40], tmp_path / "seed.mrg")
    sp.write(toy[37:90] + toy[88:90], tmp_path / "pool.txt")
    said = cli(
        *("learn", "co-training", "--model", "pcfg", "--model", "pcfg", "--tokenized"),
        *("--labelled", tmp_path / "seed.mrg", "--pool", tmp_path / "pool.txt"),
        *("--batch", 5, "--rounds", 2, "--set", "weight=0.5", "-o", tmp_path / "run"),
    ).stderr
    for text in said, (tmp_path / "run/report.html").read_text():
        assert "5 pool sentences: 3 in the seed set, 2 repeats" in text
    assert len(list(sp.read(tmp_path / "run/pcfg-2-machine.mrg"))) == 10
    assert not list((tmp_path / "run").glob("*labelled*"))


def test_machine_trees_have_their_weight(phrases):
    loop = phrases.run("self-training", settings={"weight": 0.25})
    assert {tree.weight for tree in loop.students[0].examples} == {0.25}


def test_a_bad_teacher_leaves_the_parser_as_it_began(phrases):
    bad = sp.train("pcfg", [attrs.evolve(t, parts=t.parts[:1]) for t in phrases.sets["labelled"]])
    settings = {"fixed": "2", "teacher": "other", "weight": 50}
    loop = phrases.run("co-training", models=["pcfg", bad], settings=settings, batch=20)
    student, teacher = loop.students
    test, plain = phrases.sets["test"], sp.train("pcfg", phrases.sets["labelled"])
    assert teacher.model.grammar is bad.grammar
    assert loop.curve[-2].score < loop.curve[0].score == sp.assess(plain, test).f1
    assert sp.assess(student.kept, test).f1 == loop.curve[0].score


def test_a_good_teacher_is_heeded_and_no_seed_tree_is_lost(phrases, toy):
    seed = [attrs.evolve(t, parts=t.parts[:1]) if n % 4 else t for n, t in enumerate(toy[:40])]
    loop = phrases.run(
        "co-training", 1, labelled=seed, models=["pcfg", sp.train("pcfg", toy[200:300])],
        settings={"fixed": "pcfg-2", "teacher": "other", "hold_out": 0},
    )  # fmt: skip
    assert loop.students[0].kept_round == 1
    loop = phrases.run("self-training", 1, settings={"weight": 1e-3})
    student, test = loop.students[0], toy[300:320]
    assert len(loop.course.held_out) == 8
    whole = sp.train(phrases.models[0], phrases.sets["labelled"] + student.examples)
    assert [p.log_total for p in student.finished(loop.course).parse(test)] == pytest.approx(
        [p.log_total for p in whole.parse(test)]
    )


def test_chance_is_seldom_taken_for_a_gain():
    rng = np.random.default_rng(0)

    def marks(accuracy):
        return np.column_stack([rng.binomial(20, accuracy, 30), np.full(30, 40)])

    def kept(accuracy, margin=0.5, best=0):
        return sum(verdict(marks(accuracy), marks(0.8), best, margin)[1] for _ in range(300)) / 3

    # The standard error is 2.3 points.
    assert kept(0.8, margin=1.5) < 12
    assert kept(0.77) < 8 < 85 < kept(0.85)
    assert kept(0.85, best=91) < 5


def test_too_small_a_seed_keeps_the_first_model(phrases, toy, caplog):
    assert phrases.run("self-training", labelled=toy[:8]).students[0].kept_round == 0
    assert "too few seed trees" in caplog.text


def test_the_ensemble_teacher_is_the_ensemble(phrases):
    loop = phrases.run("co-training", 1, settings={"hold_out": 0})
    members = {"members": "pcfg:vertical=1,pcfg:vertical=2"}
    ensemble = sp.train("ensemble", phrases.sets["labelled"], settings=members)
    taught = loop.students[0].examples
    assert taught == [parse.tree for parse in ensemble.parse(taught)]


def test_agreed_parts_reach_a_learner_that_can_use_them(arcs):
    recipe = sp.create("loop", "co-training", teacher="agreed-parts")
    one, other = (sp.Parse(sp.Sentence(["a", "b", "c"])) for _ in range(2))
    for parse, head in (one, 2), (other, 3):
        parts = [sp.Arc(head, 1, "x"), sp.Arc(3, 2, "x"), sp.Arc(0, 3, "root")]
        parse.tree = sp.DependencyTree(parse.sentence.words, parts=parts)
    assert recipe.teach([one, other], 0, 1, True).parts == other.tree.parts[1:]
    whole = recipe.teach([one, other], 0, 1, False)
    assert (whole, whole.weight) == (other.tree, pytest.approx(2 / 3))


def test_a_sentence_chosen_twice_is_charged_once(bench):
    loop = bench.run("corrected-co-training", 1, selector="sequential")
    trees, last = bench.sets["pool"][:6], loop.curve[-1]
    assert [student.examples for student in loop.students] == [trees, trees]
    assert (last.reviewed, last.parts) == (6, sum(len(tree.parts) for tree in trees))
    assert last.corrected == last.missing + last.spurious


def test_one_sided_review(phrases):
    settings = {"one_sided": True, "share": False}
    loop = phrases.run("corrected-co-training", selector="best", settings=settings)
    first, second = ({tree.source for tree in s.examples} for s in loop.students)
    assert (first, second) == ({"person"}, {"pcfg"})
    assert (loop.curve[-1].reviewed, loop.curve[-1].machine) == (12, 12)


def test_the_oracle_scorer_labels_nothing(phrases):
    loop = phrases.run("co-training", 1, scorer="f-score", selector="above", settings={"n": 100})
    assert loop.curve[-1].reviewed == 0 < loop.curve[-1].machine
    with pytest.raises(sp.SetupError, match="asks no oracle"):
        phrases.run("co-training", oracle="gold")


def test_each_parser_reads_each_candidate_once_through_a_picklable_map(phrases, monkeypatch):
    seen, original = Counter(), sp.Model.map

    def counting(self, function, sentences, **keywords):
        seen.update((self.grammar.vertical, sentence.words) for sentence in sentences)
        found = original(self, pickle.loads(pickle.dumps(function)), sentences, **keywords)
        return pickle.loads(pickle.dumps(list(found)))

    loop = phrases.loop("co-training", test=None, selector="best")
    loop.begin()
    monkeypatch.setattr(sp.Model, "map", counting)
    loop.choose()
    assert list(seen.values()) == [1] * 40


@pytest.mark.parametrize(
    ("name", "n", "expected"),
    [("above", 70, [0, 3, 1]), ("diff", 30, [3, 1]), ("intersection", 60, [3, 1])],
)
def test_the_published_selectors(name, n, expected):
    student, teacher = np.array([0.9, 0.4, 0.1, 0.2, 0.6]), np.array([0.95, 0.7, 0.2, 0.8, 0.1])
    selector = sp.create("selector", name, n=n)
    for offer in (student, teacher, True), (1 - student, 1 - teacher, False):
        assert list(selector.select(sp.Candidates([None] * 5, *offer), 5, None)) == expected


def test_scorers_against_the_list_of_all_trees(arcs):
    model = sp.train("dmv", arcs.sets["labelled"])
    tree = max(arcs.sets["pool"], key=len)
    (parse,) = model.parse([sp.Sentence(tree.words[:4], tree.tags[:4])])
    trees, n = parse.k_best(10_000), len(parse.sentence)
    chances = np.exp([weight for _, weight in trees])
    chances /= chances.sum()
    right = chances @ [len(set(tree.parts) & set(parse.tree.parts)) for tree, _ in trees]
    expected = {
        "cprob": chances[0],
        "joint": trees[0][1],
        "entropy": -sum(p * math.log(p) for p in chances) / n,
        "expected-accuracy": right / n,
        "expected-errors": 2 * (n - right) / n,
    }
    found = {name: sp.create("scorer", name).score(parse) for name in expected}
    assert found == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize(
    ("seed", "settings", "advisers"),
    [
        (200, {}, ["spans"]),
        (199, {}, []),
        (200, {"advisers": "none"}, []),
        (200, {"teacher": "other"}, []),
        (200, {"fixed": "2"}, []),
        (40, {"advisers": "pcfg"}, ["pcfg"]),
    ],
)
def test_who_advises(phrases, toy, seed, settings, advisers):
    loop = phrases.loop("co-training", labelled=toy[:seed], pool=toy[200:], settings=settings)
    assert [adviser.name for adviser in loop.cast.advisers] == advisers
    assert bool(loop.course.text) == (advisers == ["spans"])


def test_an_adviser_reads_only_the_pools_words_and_the_same_after_a_stop(phrases, tmp_path):
    settings = {"advisers": "spans:effort=0.1"}
    whole = phrases.run("co-training", settings=settings)
    pool = list(map(nonsense, phrases.sets["pool"]))
    for rounds in 1, 2:
        resumed = phrases.run("co-training", rounds, settings=settings, pool=pool, folder=tmp_path)
    assert outcome(resumed) == outcome(whole)


def test_by_default_the_longest_candidates_are_left_but_a_named_scorer_is_heeded(phrases):
    loop = phrases.loop("co-training", candidates=1000)
    lengths = [len(question.sentence) for question in loop.choose()[0]]
    assert lengths == sorted(map(len, loop.pool))[:6]
    assert phrases.loop("co-training", scorer="cprob").selector == sp.create("selector", "best")

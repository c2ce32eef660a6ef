import csv
import random
import re
from pathlib import Path
from typing import ClassVar

import attrs
import pytest

import semiparse as sp


@pytest.fixture
def sets(toy):
    return {"labelled": toy[:10], "pool": toy[10:300], "test": toy[300:340]}


@pytest.fixture
def files(sets, tmp_path):
    for name, trees in sets.items():
        sp.write(trees, tmp_path / f"{name}.mrg")
    named = [item for name in sets for item in (f"--{name}", tmp_path / f"{name}.mrg")]
    return [
        "learn",
        "sample-selection",
        "--model",
        "pcfg",
        *named,
        "--batch",
        5,
        "-o",
        tmp_path / "run",
    ]


def run(sets, rounds=2, **arguments):
    return sp.learn("sample-selection", "pcfg", **{"batch": 5, **sets, **arguments}, rounds=rounds)


def picked(loop):
    return [tree.words for tree in loop.students[0].examples]


def test_a_run_writes_its_curve_report_trees_and_model(cli, files, sets, tmp_path):
    cli(*files, "--rounds", 3)
    with (tmp_path / "run/curve.csv").open() as stream:
        rows = list(csv.DictReader(stream))
    assert ",".join(rows[0]) == "round,model,sentences,words,parts,reviewed,corrected,score,seconds"
    assert [(r["round"], r["model"], r["sentences"]) for r in rows] == [
        (str(n), "pcfg", str(5 * n)) for n in range(4)
    ]
    labelled = list(sp.read(tmp_path / "run/pcfg-labelled.mrg"))
    assert set(labelled) <= set(sets["pool"])
    assert int(rows[-1]["words"]) == sum(map(len, labelled))
    assert int(rows[-1]["parts"]) == sum(len(tree.parts) for tree in labelled)
    for model in (
        sp.load(tmp_path / "run/pcfg.spm"),
        sp.train("pcfg", sets["labelled"] + labelled),
    ):
        assert sp.assess(model, sets["test"]).f1 == pytest.approx(
            float(rows[-1]["score"]), abs=1e-3
        )
    assert "constituents" in (tmp_path / "run/report.html").read_text()


@pytest.mark.parametrize("scorer", ["tree-entropy", "least-confidence", "length"])
def test_the_pools_trees_and_the_test_set_steer_nothing(sets, scorer):
    nonsense = [
        sp.ConstituencyTree(t.words, ["X"] * len(t), [sp.Span(0, len(t), "Y")])
        for t in sets["pool"]
    ]
    honest = picked(run(sets, 1, scorer=scorer))
    assert picked(run(sets, 1, scorer=scorer, pool=nonsense, test=None)) == honest


def test_scorers_see_no_gold(sets):
    class Spy(sp.Scorer):
        def score(self, parse):
            seen.append(
                (
                    type(parse.sentence),
                    set(parse.sentence.tags),
                    parse.sentence.record,
                    hasattr(parse, "gold"),
                )
            )
            return 0

    seen = []
    run(sets, 1, scorer=Spy())
    assert seen == [(sp.Sentence, {None}, None, False)] * 50


def test_the_error_scorer_picks_the_worst_parses(sets):
    model = sp.train("pcfg", sets["labelled"])
    accuracy = {
        t.words: sp.evaluate([t], [p.tree]).f1
        for t, p in zip(sets["pool"], model.parse(sets["pool"]), strict=True)
    }
    loop = run(sets, 1, scorer="error", candidates=1000)
    assert [accuracy[words] for words in picked(loop)] == pytest.approx(
        sorted(accuracy.values())[:5]
    )
    assert loop.curve[-1].corrected > 0


def test_selectors(sets):
    assert picked(run(sets, selector="sequential")) == [tree.words for tree in sets["pool"][:10]]
    longest = picked(run(sets, 1, scorer="length", candidates=1000))
    assert list(map(len, longest)) == sorted(map(len, sets["pool"]), reverse=True)[:5]
    by_seed = [picked(run(sets, selector="random", seed=seed)) for seed in (0, 0, 1)]
    assert by_seed[0] == by_seed[1] != by_seed[2]


def test_threads_change_nothing(sets):
    one, three = (run(sets, jobs=jobs) for jobs in (1, 3))
    assert picked(one) == picked(three)
    assert [row.score for row in one.curve] == [row.score for row in three.curve]


def test_overlap_is_dropped_and_the_pool_may_run_out(toy, caplog):
    caplog.set_level("INFO")
    loop = run({"labelled": toy[:10], "test": toy[10:20], "pool": toy[:27] + toy[25:27]}, rounds=9)
    assert sorted(picked(loop)) == sorted(tree.words for tree in toy[20:27])
    assert "Dropped 22 " in caplog.text
    assert [row.sentences for row in loop.curve] == [0, 5, 7]


def test_dev_decides_which_model_is_kept(sets):
    flat = [attrs.evolve(t, parts=t.parts[:1]) for t in sets["pool"]]
    loop = run(sets, pool=flat, dev=sets["test"], test=None, batch=50)
    assert loop.curve[0].dev_score > loop.curve[-1].dev_score
    assert sp.assess(loop.students[0].kept, sets["test"]).f1 == max(r.dev_score for r in loop.curve)


def test_a_trained_model_needs_no_seed_trees(sets):
    model = sp.train("pcfg", sets["labelled"])
    loop = sp.learn("sample-selection", model, **sets | {"labelled": []}, batch=5, rounds=2)
    assert [row.score for row in loop.curve] == [row.score for row in run(sets).curve]
    with pytest.raises(sp.InputError, match="no sentences to train on"):
        run(sets, labelled=[])


def test_a_run_from_another_model_is_another_run(sets, tmp_path):
    def learn(model):
        sp.learn("sample-selection", model, **sets, batch=5, rounds=1, folder=tmp_path / "run")

    sp.train("pcfg", sets["pool"][:5]).save(tmp_path / "start.spm")
    learn(tmp_path / "start.spm")
    learn(tmp_path / "start.spm")
    for other in ("pcfg", tmp_path / "run/pcfg.spm"):
        with pytest.raises(sp.SetupError, match="its model pcfg differs"):
            learn(other)


def test_a_person_can_drive_the_loop(sets):
    loop = sp.Loop("sample-selection", "pcfg", **sets, batch=2)
    (questions,) = loop.choose()
    assert loop.choose() == [questions]
    loop.update([questions], [[sp.Answer(questions[0].proposal, 7, 0, 0), None]])
    assert (loop.curve[-1].sentences, loop.curve[-1].parts, len(loop.pool)) == (1, 7, 288)


def test_two_parsers_teach_each_other_when_there_is_no_oracle(sets):
    class Teaching(sp.Recipe):
        models, scorer, selector, oracle = 2, "least-confidence", "top", None

    sp.register("loop", "teaching", Teaching)
    grammars = [sp.create("grammar", "pcfg", vertical=v) for v in (1, 3)]
    loop = sp.learn("teaching", grammars, **sets, batch=4, rounds=1)
    for student, teacher in zip(loop.students, reversed(grammars), strict=True):
        taught = [
            parse.tree for parse in sp.train(teacher, sets["labelled"]).parse(student.examples)
        ]
        assert student.examples == taught
        assert {tree.source for tree in student.examples} == {"pcfg"}
    assert [(row.model, row.reviewed) for row in loop.curve[2:]] == [("pcfg", 0), ("pcfg-2", 0)]


def test_the_oracle_counts_what_it_is_asked_and_what_it_mends():
    gold = sp.from_brackets("(S (NP-SBJ (D a) (N b)) (VP (V c)))")
    proposal = sp.from_brackets("(S (D a) (VP (N b) (V c)))")
    oracle = sp.create("oracle", "gold")
    oracle.begin([gold], None)
    asked = sp.Span(1, 3, "VP"), sp.Span(0, 2, "NP")
    whole, some = oracle.ask(
        [sp.Question(gold.bare(), proposal), sp.Question(gold.bare(), proposal, asked)]
    )
    assert (whole.tree, whole.parts, whole.missing, whole.spurious) == (gold, 3, 2, 1)
    assert (some.tree.parts, some.tree.absent, some.tree.complete) == (
        asked[1:],
        set(asked[:1]),
        False,
    )
    assert (some.parts, some.missing, some.spurious) == (2, 1, 1)


def test_the_file_oracle_waits_for_an_annotator(cli, files, sets, tmp_path):
    sp.write(sets["pool"], tmp_path / "pool.txt")
    gold = {tree.words: tree for tree in sets["pool"]}
    arguments = [
        *files,
        "--pool",
        tmp_path / "pool.txt",
        "--tokenized",
        "--oracle",
        "file",
        "--rounds",
        2,
    ]
    for number in (1, 2):
        assert "Waiting for 5 trees" in cli(*arguments).stderr
        asked = tmp_path / f"run/questions/batch-{number}.mrg"
        sp.write([gold[tree.words] for tree in sp.read(asked)], asked)
        corrected = asked.read_text()
        cli(*arguments)
        assert asked.read_text() == corrected
        asked.rename(tmp_path / "run/answers" / asked.name)
    assert "Round 2" in cli(*arguments).stderr
    assert [tree.words for tree in sp.read(tmp_path / "run/pcfg-labelled.mrg")] == picked(run(sets))


def waiting(sets, folder):
    """Run as far as the answers reach, and return the file of questions."""
    with pytest.raises(sp.Waiting) as stop:
        run(sets, 9, oracle="file", folder=folder)
    return Path(re.search(r"proposals in (.+?), move", str(stop.value))[1])


def test_mending_an_early_answer_wastes_no_later_ones(sets, tmp_path):
    answers = tmp_path / "answers"
    for _ in range(3):
        asked = waiting(sets, tmp_path)
        asked.rename(answers / asked.name)
    in_hand = waiting(sets, tmp_path)
    first = answers / "batch-1.mrg"
    first.write_text(first.read_text().replace("(NP ", "(DP "))
    assert waiting(sets, tmp_path) == in_hand
    assert list(sp.read(tmp_path / "pcfg-labelled.mrg")) == list(sp.read(answers))


def test_questions_are_those_still_open_and_replace_no_answers(sets, tmp_path):
    asked = waiting(sets, tmp_path)
    trees, answers = list(sp.read(asked)), tmp_path / "answers" / asked.name
    for missing in (0, 1):
        sp.write(trees[:missing] + trees[missing + 1 :], answers)
        assert list(sp.read(waiting(sets, tmp_path))) == [trees[missing]]
    sp.write(sets["pool"][-1], answers)
    assert waiting(sets, tmp_path).name != answers.name


def test_an_answer_with_a_changed_word_is_reported(sets, tmp_path, caplog):
    trees = list(sp.read(waiting(sets, tmp_path)))
    changed = attrs.evolve(trees[2], words=["mended", *trees[2].words[1:]])
    sp.write([*trees[:2], changed, *trees[3:]], tmp_path / "answers/mine.mrg")
    assert list(sp.read(waiting(sets, tmp_path))) == [trees[2]]
    assert "mine.mrg, line 3: these words are no sentence of the pool" in caplog.text


def test_the_file_oracle_can_pass_over_sentences(sets, tmp_path):
    sp.write(sets["pool"][:10:2], tmp_path / "some.mrg")
    oracle = sp.create("oracle", "file", answers=tmp_path / "some.mrg", unanswered="skip")
    assert (
        run(sets, oracle=oracle, selector="sequential").students[0].examples == sets["pool"][:10:2]
    )


def test_another_run_is_never_overwritten(cli, files, tmp_path):
    cli(*files, "--rounds", 1)
    cli(*files, "--rounds", 2)
    curve = (tmp_path / "run/curve.csv").read_text()
    assert "its selector differs" in cli(*files, "--selector", "random", status=1).stderr
    assert "more rounds" in cli(*files, "--rounds", 1, status=1).stderr
    (tmp_path / "run/run.json").unlink()
    assert "would be lost" in cli(*files, status=1).stderr
    assert (tmp_path / "run/curve.csv").read_text() == curve


@pytest.mark.parametrize(
    ("more", "message"),
    [
        (["--scorer", "tree-entropie"], "Did you mean 'tree-entropy'"),
        (["--set", "vertcal=2"], "Did you mean 'vertical'"),
        (["--set", "vertical=9"], "between 1 and 4"),
        (["--scorer", "error", "--oracle", "file"], "These would work: length, tree-entropy"),
        (["--scorer", "disagreement"], "needs others"),
        (["--selector", "diff"], "needs two models"),
        (["--partial", "--oracle", "file"], "takes only whole trees"),
        (["--candidates", 2], "no more than candidates"),
        (["--test", "missing.mrg"], "missing.mrg: cannot be read"),
    ],
)
def test_what_cannot_work_is_refused_before_any_training(cli, files, tmp_path, more, message):
    assert message in cli(*files, *more, status=1).stderr
    assert not (tmp_path / "run").exists()


def test_a_faulty_selector_or_scorer_is_named(sets):
    class Twice(sp.Selector):
        def select(self, candidates, n, rng):
            return [0, 0]

    class Undefined(sp.Scorer):
        needs: ClassVar = frozenset()

        def score(self, parse):
            return float("nan")

    with pytest.raises(sp.SetupError, match="'Twice' must pick"):
        run(sets, selector=Twice())
    with pytest.raises(sp.SetupError, match="'Undefined' gave NaN"):
        run(sets, scorer=Undefined())


def test_select_ranks_a_pool_and_writes_proposals_not_gold(cli, sets, tmp_path):
    model = sp.train("pcfg", sets["labelled"])
    model.save(tmp_path / "m.spm")
    pool = sets["pool"]
    sp.write(pool + pool, tmp_path / "pool.mrg")
    doubt = {p.sentence.words: p.log_joint - p.log_total for p in model.parse(pool)}
    arguments = (
        "select",
        tmp_path / "m.spm",
        tmp_path / "pool.mrg",
        "-n",
        4,
        "--scorer",
        "least-confidence",
    )
    ranked = [" ".join(words) for words in sorted(doubt, key=doubt.get)]
    assert cli(*arguments).stdout.splitlines() == ranked[:4]
    cli(*arguments, "-o", tmp_path / "first.mrg")
    assert list(sp.read(tmp_path / "first.mrg")) == [
        parse.tree for parse in model.parse(ranked[:4])
    ]
    assert cli(*arguments, "--exclude", tmp_path / "first.mrg").stdout.splitlines() == ranked[4:8]


def test_select_streams_a_long_pool_to_the_same_choice(sets):
    model, rng = sp.train("pcfg", sets["labelled"]), random.Random(0)
    pool = [[f"w{n}"] * rng.randint(1, 9) for n in range(10_000)]
    chosen = sp.select(model, pool, 20, scorer="length")
    assert [list(choice.proposal.words) for choice in chosen] == sorted(
        pool, key=len, reverse=True
    )[:20]
    sample = [int(c.proposal.words[0][1:]) for c in sp.select(model, pool, 300, selector="random")]
    assert sum(sample) / 300 == pytest.approx(5000, abs=500)


def test_the_demo(cli, tmp_path):
    output = cli("demo", "-o", tmp_path).stdout
    assert "keeper" in output
    assert output.strip().endswith(str(tmp_path / "report.html"))
    assert "tree-entropy" in (tmp_path / "report.html").read_text()


def test_a_pool_of_the_other_kind_of_tree_is_refused_at_once(cli, files, file, tmp_path):
    pool = file("pool.conllu", "1\ta\t_\tX\t_\t_\t0\troot\t_\t_\n")
    assert "line 1: this is a dependency tree" in cli(*files, "--pool", pool, status=1).stderr
    assert not (tmp_path / "run").exists()
    assert "needs a folder" in cli(*files, "-o", "-", status=1).stderr


def test_the_demo_spares_another_report(cli, file, tmp_path):
    report = file("report.html", "mine")
    assert "no other report.html" in cli("demo", "-o", tmp_path, status=1).stderr
    assert report.read_text() == "mine"


def test_a_file_that_the_system_refuses_gets_a_message(cli):
    assert "name too long" in cli("demo", "-o", "x" * 300, status=1).stderr

"""Training, storing and using ensembles."""

import copy
import json

import pytest
from fake_members import COMPONENTS

import semiparse as sp
from semiparse.core import registry
from semiparse.core.parse import QUESTIONS

PCFGS = "pcfg,pcfg:vertical=1:prune=0.01"
PCFG_RISK = sp.create("parser", "cky").risk


@pytest.fixture(autouse=True)
def fakes(monkeypatch):
    entries = copy.deepcopy(registry._entries())
    monkeypatch.setattr(registry, "_entries", lambda: entries)
    for kind, components in COMPONENTS.items():
        for name, cls in components.items():
            sp.register(kind, name, cls)


def ensemble(members, examples=None, **settings):
    return sp.train("ensemble", examples, settings={"members": members, **settings})


def lessons(model):
    return [member.model.grammar.lessons for member in model.grammar.team]


def test_marginals_are_the_weighted_mean_of_the_members(toy):
    model = ensemble(PCFGS, toy[:100], weights="1,3")
    first = sp.train("pcfg", toy[:100])
    second = sp.train("pcfg", toy[:100], settings={"vertical": 1, "prune": 0.01})
    assert model.parser.offers == QUESTIONS | {"constraints"}
    for both, a, b in zip(*(m.parse(toy[100:130]) for m in (model, first, second)), strict=True):
        spans = a.marginals.keys() | b.marginals.keys()
        mean = {s: (a.marginals.get(s, 0) + 3 * b.marginals.get(s, 0)) / 4 for s in spans}
        assert both.marginals == pytest.approx(mean)
        assert 0 <= both.entropy <= both.log_count + 1e-9


def test_an_ensemble_of_one_gives_its_trees(toy):
    trees = ensemble("pcfg", toy[:100], risk=PCFG_RISK).parse(toy[100:200])
    alone = sp.train("pcfg", toy[:100]).parse(toy[100:200])
    assert [str(parse.tree) for parse in trees] == [str(parse.tree) for parse in alone]


def test_it_keeps_to_given_trees_and_has_a_fallback(toy):
    model = ensemble("pcfg:max_length=30,pcfg:max_length=40", toy[:200])
    given = [tree for tree in toy[:30] if len(tree) <= 40]
    parses = model.parse(given, given_parts=True, given_tags=True)
    for tree, parse in zip(given, parses, strict=True):
        assert [parse.tree, *(t for t, _ in parse.k_best(2))] == [tree.plain()] * 2
    long, longer, empty = model.parse([["the"] * 35, ["the"] * 45, []])
    assert (long.failed, longer.failed, empty.failed) == (False, True, True)
    assert longer.tree.parts[0].label == "NOPARSE"


def test_files_are_combined_with_no_treebank_and_stored_inside(toy, cli, tmp_path):
    a, b, both, text = (tmp_path / name for name in ("a.spm", "b.spm", "both.spm", "text.mrg"))
    sp.train("pcfg", toy[:100]).save(a)
    sp.train("pcfg", toy[:100], settings={"vertical": 1, "prune": 0.01}).save(b)
    cli("train", "ensemble", "-o", both, "--set", f"members={a},{b}")
    a.unlink()
    sp.write(toy[100:110], text)
    lines = cli("parse", both, text, "--json", "--k-best", 2).stdout.splitlines()
    expected = [(str(p.tree), p.entropy) for p in ensemble(PCFGS, toy[:100]).parse(text)]
    assert [(row["tree"], row["entropy"]) for row in map(json.loads, lines)] == expected
    assert len(cli("select", both, text, "-n", 3).stdout.splitlines()) == 3
    for model in "ensemble", "pcfg", both:
        refusal = cli(
            "train",
            model,
            "-o",
            a,
            *["--set", f"members={b},pcfg"] * (model == "ensemble"),
            status=1,
        )
        assert "no sentences to train on" in refusal.output


def test_steps_equal_training_at_once(toy, tmp_path):
    ensemble(PCFGS, toy[:60]).save(tmp_path / "first.spm")
    in_steps, at_once = sp.train(tmp_path / "first.spm", toy[60:100]), ensemble(PCFGS, toy[:100])
    for a, b in zip(in_steps.parse(toy[100:110]), at_once.parse(toy[100:110]), strict=True):
        assert a.marginals == pytest.approx(b.marginals)


@pytest.mark.parametrize(
    ("members", "expected"),
    [
        ("adding,adding.spm,notes.spm", [[10, 3, 3], [1, 3, 3], [1]]),
        ("adding,adding.spm,notes", [[10, 3, 3], [1, 3, 3], [10, 13, 16]]),
    ],
)
def test_in_a_loop_each_member_learns_as_its_learner_needs(
    toy, tmp_path, monkeypatch, members, expected
):
    monkeypatch.chdir(tmp_path)
    for name in "adding", "notes":
        ensemble(name, toy[:1]).grammar.team[0].model.save(f"{name}.spm")
    sp.learn(
        "sample-selection", "ensemble", labelled=toy[:10], pool=toy[10:40], batch=3, rounds=2,
        selector="sequential", settings={"members": members}, folder="run",
    )  # fmt: skip
    assert lessons(sp.load("run/ensemble.spm")) == expected


def test_sample_selection_with_the_default_scorer(toy):
    loop = sp.learn(
        "sample-selection", "ensemble", labelled=toy[:5], pool=toy[5:200], test=toy[300:350],
        batch=20, rounds=2, settings={"members": PCFGS},
    )  # fmt: skip
    assert loop.curve[-1].score > loop.curve[0].score


def test_a_member_is_scored_alone_on_dev(toy):
    class Asking(sp.Learner):
        def learn(self, grammar, examples, training):
            scores.append(training.dev_score(trained := grammar.add(examples)))
            return trained

    scores, start = [], sp.create("grammar", "ensemble", members="pcfg,pcfg")
    vars(start)["team"] = tuple(member._replace(learner=Asking()) for member in start.team)
    sp.train(start, toy[:20], dev=toy[20:40], settings={"weights": "0,1", "risk": PCFG_RISK})
    assert scores == [sp.assess(sp.train("pcfg", toy[:20]), toy[20:40]).score] * 2


def test_a_dependency_ensemble_declares_what_its_members_allow():
    tree = sp.DependencyTree(["a", "b"], ["X", "Y"], [sp.Arc(2, 1, "X"), sp.Arc(0, 2, "Y")])
    model = ensemble("chain,chain", [tree])
    assert (model.parser.offers, model.parser.needs) == (QUESTIONS, {"tags"})
    ((proposal, score),) = sp.select(model, [tree], 1)
    assert proposal == tree
    assert 0 < score < 1
    with pytest.raises(sp.SetupError, match="cannot keep to known parts"):
        model.parse([tree], given_parts=True)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"members": "pcfg,mute"}, "mute cannot be in an ensemble"),
        ({"members": "pcfg,chain"}, "pcfg is for constituency and chain is for dependency"),
        ({"members": "pcfg,pcgf"}, "Did you mean 'pcfg'"),
        ({"members": "pcfg,"}, "names or model files"),
        ({"members": ["pcfg"]}, "one string"),
        ({"members": "pcfg:colour=red"}, "unknown option 'colour'"),
        ({"members": "absent.spm"}, "cannot be read"),
        *(
            ({"members": PCFGS, "weights": weights}, "weights must be 2 numbers")
            for weights in ("1", "1,x", "0,0", "2,-1", "1,nan", "1,inf")
        ),
    ],
)
def test_refusals_come_before_any_example_is_read(settings, message):
    examples = (pytest.fail("an example was read") for _ in range(1))
    with pytest.raises(sp.SemiparseError, match=message):
        sp.train("ensemble", examples, settings=settings)


def test_members_share_what_they_have_alike_and_answer_as_they_would_alone(toy, tmp_path):
    ensemble("pcfg,collins,ltag:prune=0.01,ltag", toy[:30]).save(tmp_path / "m.spm")
    model = sp.train(tmp_path / "m.spm", toy[30:40])
    model.save(tmp_path / "m.spm")
    for own in (model, sp.load(tmp_path / "m.spm")):
        _, first, _, last = (member.model.grammar.trained for member in own.grammar.team)
        assert first.tagger is last.tagger
        assert first.coarse.form is last.coarse.form
    alone = [
        sp.train(sp.train(name, toy[:30], settings=settings), toy[30:40])
        for name, settings in [
            ("pcfg", {}),
            ("collins", {}),
            ("ltag", {"prune": 0.01}),
            ("ltag", {}),
        ]
    ]
    for both, *each in zip(*(m.parse(toy[40:50]) for m in (own, *alone)), strict=True):
        mean = {span: sum(p.marginals.get(span, 0) for p in each) / 4 for span in both.marginals}
        assert both.marginals == pytest.approx(mean)

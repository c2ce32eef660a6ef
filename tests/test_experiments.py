import csv
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import semiparse as sp
from semiparse.core.curve import Round
from semiparse.core.experiments import grid
from semiparse.core.experiments.plan import shipped
from semiparse.core.experiments.results import Results
from semiparse.core.experiments.savings import accuracy_at, band, cost_of, rising, savings

PLAN = """\
title = "A <b>small</b> grid"
seeds = [1, 2]
baseline = "random"

[data]
pool = "data/pool.mrg"
test = [
  "data/test.mrg",
]
labelled_size = 5

[defaults]
loop = "sample-selection"
models = ["pcfg"]
batch = 10
pool_share = 0.6

[strategies.random]
selector = "random"

[strategies.entropy]
scorer = "tree-entropy"
set.sample-selection.probe = 0
"""


@pytest.fixture
def plan(file, toy, tmp_path):
    sp.write(toy[:60], tmp_path / "data/pool.mrg")
    sp.write(toy[55:85], tmp_path / "data/test.mrg")
    return file("plan.toml", PLAN)


def table(path, *dropped):
    with path.open() as stream:
        rows = csv.DictReader(stream)
        return [{k: v for k, v in row.items() if k not in dropped} for row in rows]


def curve(scores, parts=50):
    return [
        Round(n, "m", 10 * n, 0, parts * n, 10 * n, 5 * n, score, 0, read=200 * n)
        for n, score in enumerate(scores)
    ]


def test_savings_of_straight_lines():
    lines = {
        ("slow", "m"): {1: curve(range(60, 71))},
        ("fast", "m"): {1: curve(range(60, 81, 2), parts=75)},
    }
    (saving,) = savings(lines, "slow", 50, None)
    assert saving.accuracy == 65
    percents = [saving.percent(unit) for unit in ("sentences", "words", "parts", "corrections")]
    assert percents == pytest.approx([50, 50, 25, 50])
    assert savings(lines, "slow", 50, 75)[0].percent("parts") is None


def test_a_lucky_round_is_no_crossing():
    lucky = curve([60, 62, 70.5, 64, 65, 67, 69, 71, 72])
    assert cost_of(lucky, 70).spent["sentences"] == pytest.approx(65)
    assert not cost_of(curve([60, 70.5, 64, 65]), 70).reached


@given(st.lists(st.integers(0, 100), min_size=2, max_size=12), st.floats(0, 1))
def test_the_fit_rises_and_a_curve_saves_nothing_against_itself(scores, share):
    own = curve(scores)
    rounds, fitted = rising(own)
    assert (np.diff(fitted) > 0).all() and (np.diff(rounds) > 0).all()
    # Isotonic regression by its min-max formula.
    n = len(scores)
    levels = [
        max(min(np.mean(scores[a : b + 1]) for b in range(i, n)) for a in range(i + 1))
        for i in range(n)
    ]
    assert np.unique(np.round(levels, 9)) == pytest.approx(fitted)
    assert cost_of(own, accuracy_at(own, share * own[-1].reviewed)).reached
    lines = {("a", "m"): {1: own}, ("b", "m"): {1: own}}
    assert savings(lines, "a", share * own[-1].reviewed, None)[0].percent("parts") in (0, None)


def test_a_seed_that_falls_short_is_not_left_out(tmp_path):
    base = curve(range(60, 71))
    lines = {
        ("base", "m"): {1: base, 2: base},
        ("mixed", "m"): {1: curve(range(60, 81, 2)), 2: curve([60] * 11)},
    }
    results = Results("t", "F1", lines, savings(lines, "base", 50, None), "", {})
    assert "under -25%" in str(results) and "with 1 of 2 seeds" in str(results)
    results.write(tmp_path)
    rows = [row for row in table(tmp_path / "savings.csv") if row["unit"] == "parts"]
    assert [(row["reached"], row["saving"]) for row in rows] == [("True", "50.0"), ("False", "")]


def test_a_band_is_the_t_interval():
    scores = [[60, 70], [61, 73], [65, 71]]
    xs, means, margins = band(list(map(curve, scores)), "parts")
    expected = stats.ttest_1samp(scores, 0).confidence_interval()
    assert list(xs) == [0, 50]
    assert means - margins == pytest.approx(expected.low)


def test_a_grid_is_its_runs(plan, cli, tmp_path):
    out = tmp_path / "out"
    result = cli("run", plan, "-o", out, "--jobs", 2)
    assert "with 50% of the pool" in result.stdout and "Dropped" in result.stderr
    rows = table(out / "curves.csv")
    starts = {(r["seed"], r["score"]) for r in rows if r["round"] == "0"}
    assert len(starts) == len({score for _, score in starts}) == 2, "a seed draws its own seed set"
    for strategy in ("random", "entropy"):
        own = [r["score"] for r in rows if (r["strategy"], r["seed"]) == (strategy, "2")]
        assert own == [r["score"] for r in table(out / f"{strategy}-seed-2/curve.csv")]
    page = (out / "report.html").read_text()
    assert "<b>" not in page and page.count(' z" fill=') >= 2
    for axis in ("sentences annotated", "words read", "constituents", "corrections"):
        assert f"test F1 against {axis}" in page
    assert "not 50%" in cli("run", plan, "-o", tmp_path / "short", "--rounds", 1).stdout


def test_a_stopped_grid_goes_on(plan, tmp_path, monkeypatch):
    whole = sp.run_experiment(plan, tmp_path / "whole", jobs=2)
    told = []

    def tell(run, rows):
        told.append((run.name, rows[-1].round))
        if len(told) == 6:
            raise KeyboardInterrupt

    monkeypatch.setattr(grid, "_tell", tell)
    with pytest.raises(KeyboardInterrupt):
        sp.run_experiment(plan, tmp_path / "broken", jobs=1)
    assert str(sp.run_experiment(plan, tmp_path / "broken", jobs=1)) == str(whole)
    assert len(told) == len(set(told)), "no round is done twice"
    one, other = (table(tmp_path / name / "curves.csv", "seconds") for name in ("whole", "broken"))
    assert one == other


def test_other_work_is_not_overwritten(plan, cli, file, tmp_path):
    file("taken/report.html", "mine")
    assert "would be lost" in cli("run", plan, "-o", tmp_path / "taken", status=1).output
    small = ["-o", tmp_path / "out", "--rounds", 0, "--seeds", 1]
    cli("run", plan, *small)
    assert "other than" in cli("run", file("other.toml", PLAN), *small, status=1).output
    assert "another run" in cli("run", plan, *small, "--batch", 3, status=1).output


@pytest.mark.parametrize(
    ("old", "new", "line", "cause"),
    [
        ("batch = 10", "bacth = 10", 15, "Did you mean 'batch'"),
        ("batch = 10", 'batch = "10"', 15, "whole number"),
        ("batch = 10", "batch = true", 15, "whole number"),
        ("batch = 10", 'partial = "false"', 15, "without quotes"),
        ("batch = 10", "rounds = 3", 15, "not both"),
        ("batch = 10", "batch = ", 15, "not TOML"),
        ("[1, 2]", "[1, 1]", 2, "different whole numbers"),
        ('baseline = "random"', 'baseline = "randon"', 3, "unknown strategy"),
        ("data/test.mrg", "data/tset.mrg", 7, "cannot be read"),
        ('["pcfg"]', '["pfcg"]', 14, "unknown grammar"),
        ('["pcfg"]', '"pcfg"', 14, "a list"),
        ('"tree-entropy"', '"tree-entrpy"', 22, "unknown scorer"),
        ("probe = 0", "prob = 0", 23, "unknown option"),
        ("probe = 0", "probe = -1", 23, "at least 0"),
        ("probe = 0", "probe = [0]", 23, "must be text"),
        ('scorer = "tree-entropy"', 'loop = "co-training"', 21, "takes 2"),
        ('scorer = "tree-entropy"', "candidates = 2", 21, "no more than candidates"),
        ("strategies.entropy", 'strategies."../up"', 21, "cannot name a folder"),
        ("strategies.entropy", "strategies.Random", 21, "more than case"),
        ('loop = "sample-selection"', "", 18, "has no loop"),
    ],
)
def test_a_fault_is_placed_before_any_work(plan, file, tmp_path, old, new, line, cause):
    file("plan.toml", PLAN.replace(old, new))
    with pytest.raises(sp.InputError, match=rf"plan.toml, line {line}: .*{re.escape(cause)}"):
        sp.run_experiment(plan, tmp_path / "out")
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("name", sorted(shipped().keys() - {"saving-arcs"}))
def test_a_published_experiment_in_miniature(name, plan, cli, tmp_path):
    out, data = tmp_path / "out", tmp_path / "data"
    assert "--pool FILE" in cli("run", name, "-o", out, status=1).output
    assert name in cli("run", "--list").output
    sets = ["--pool", data / "pool.mrg", "--test", data / "test.mrg", "--labelled-size", 15]
    sizes = ["--seeds", 1, "--rounds", 1, "--batch", 8, "--candidates", 16]
    cli("run", name, "-o", out, *sets, *sizes, "--jobs", 1)
    rows = table(out / "curves.csv")
    named = re.findall(r"^\[strategies\.(.*)\]", shipped()[name].read_text(), re.MULTILINE)
    assert {row["strategy"] for row in rows if row["round"] == "1"} == set(named)
    assert all(float(row["score"]) > 50 for row in rows)
    assert any(int(row["sentences"]) for row in rows)
    assert any(int(row["reviewed"]) for row in rows) == (not name.startswith(("steedman", "co-")))


@pytest.mark.parametrize(("base", "own"), [(2, 3), (3, 2), (3, 3)])
def test_a_saving_from_one_round_has_a_warning(base, own):
    lines = {("base", "m"): {1: curve(range(base))}, ("own", "m"): {1: curve(range(own))}}
    summary = str(Results("t", "F1", lines, savings(lines, "base", 5, None), "", {}))
    assert [f"Warning: {n} (m)" in summary for n in ("base", "own")] == [base == 2, own == 2]

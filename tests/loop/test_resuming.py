import json
import re
import shutil
from pathlib import Path

import attrs
import pytest

import semiparse as sp
from semiparse.core.checkpoints import Checkpoints
from semiparse.core.experiments import grid
from semiparse.core.training import Trainer


class Killed(BaseException):
    pass


def results(folder):
    files = {p.name: p.read_bytes() for p in folder.iterdir() if p.is_file()}
    rows = [line.split(b",") for line in files.pop("details.csv").splitlines()]
    del files["report.html"], files["curve.csv"], files["run.json"]
    return files, [row[:8] + row[9:] for row in rows]


def test_a_run_killed_at_any_write_ends_as_an_unbroken_one(phrases, tmp_path, monkeypatch):
    def run(folder):
        phrases.run("self-training", 2, folder=folder, test=None, candidates=6)

    def replace(self, target):
        nonlocal left
        if (left := left - 1) == 0:
            raise Killed
        return original(self, target)

    original, left = Path.replace, 0
    monkeypatch.setattr(Path, "replace", replace)
    run(tmp_path / "whole")
    for moment in range(1, 1 - left):
        left = moment
        with pytest.raises(Killed):
            run(tmp_path / str(moment))
        run(tmp_path / str(moment))
        assert results(tmp_path / str(moment)) == results(tmp_path / "whole")


@pytest.mark.parametrize(
    ("recipe", "more"),
    [
        ("co-training", {"settings": {"relabel": 2, "margin": 0}, "assess_every": 3}),
        ("sample-selection", {"partial": True}),
        ("corrected-co-training", {"settings": {"one_sided": True}}),
    ],
)
def test_more_rounds_extend_a_run(bench, tmp_path, recipe, more):
    whole = bench.run(recipe, 3, folder=tmp_path / "whole", **more)
    bench.run(recipe, 2, folder=tmp_path / "broken", **more)
    done = []
    broken = bench.run(recipe, 3, folder=tmp_path / "broken", on_round=done.append, **more)
    assert len(done) == 1
    assert results(tmp_path / "broken") == results(tmp_path / "whole")
    assert [s.lessons for s in broken.students] == [s.lessons for s in whole.students]


def test_going_on_trains_nothing_again(phrases, tmp_path, monkeypatch):
    phrases.run("sample-selection", folder=tmp_path)
    monkeypatch.delattr(Trainer, "train")
    assert phrases.run("sample-selection", folder=tmp_path).round == 3


def test_a_live_run_keeps_its_folder(phrases, tmp_path):
    def intrude(loop):
        with pytest.raises(sp.SetupError, match="still going"):
            phrases.run("sample-selection", folder=tmp_path)

    assert phrases.run("sample-selection", 1, folder=tmp_path, on_round=intrude).round == 2


def test_other_options_or_other_gold_trees_are_another_run(phrases, tmp_path):
    phrases.run("sample-selection", 1, folder=tmp_path, budget=500)
    flat = [attrs.evolve(tree, parts=tree.parts[:1]) for tree in phrases.sets["pool"]]
    for key, more in {
        "options": {"settings": {"share": False}},
        "annotation": {"pool": flat},
        "round budget": {"round_budget": 9, "batch": 6},
        "budget": {"budget": 400},
    }.items():
        with pytest.raises(sp.SetupError, match=f"its {key} differs"):
            phrases.run("sample-selection", folder=tmp_path, **{"budget": 500} | more)
    assert phrases.run("sample-selection", folder=tmp_path, budget=600).round == 3


@pytest.mark.parametrize("fault", ["first release", "damaged"])
def test_a_folder_with_no_usable_state_is_done_again(phrases, tmp_path, fault):
    phrases.run("sample-selection", 1, folder=tmp_path / "old")
    if fault == "damaged":
        (tmp_path / "old/state/pcfg-1.spm").write_bytes(b"PK")
    else:
        shutil.rmtree(tmp_path / "old/state")
        facts = json.loads((tmp_path / "old/run.json").read_text())
        facts["model pcfg"] = re.sub(r", rare=[\d.]+", "", facts["model pcfg"])
        old = {k: v for k, v in facts.items() if k not in ("options", "annotation", "dropped")}
        (tmp_path / "old/run.json").write_text(json.dumps(old))
    for name in "old", "new":
        phrases.run("sample-selection", 2, folder=tmp_path / name)
    assert results(tmp_path / "old") == results(tmp_path / "new")


def test_twins_keep_their_own_seeds(arcs, tmp_path):
    def run(folder, rounds):
        models = [sp.load("random"), sp.load("random")]
        return arcs.run("sample-selection", rounds, models=models, folder=folder, selector="random")

    run(tmp_path / "broken", 1)
    whole, broken = (run(tmp_path / name, 1) for name in ("whole", "broken"))
    parsers = [student.model.parser for student in whole.students]
    assert parsers[0] != parsers[1]
    assert [student.model.parser for student in broken.students] == parsers


def test_a_folder_that_comes_from_a_cluster_is_sound_at_every_write(phrases, tmp_path, monkeypatch):
    sent = []
    for rounds in (0, 3):
        phrases.run("sample-selection", rounds, folder=tmp_path / "far")
        sent.append(grid._files(tmp_path / "far"))
    grid._update(home := tmp_path / "home", {}, sent[0])

    def replace(self, target):
        original(self, target)
        loop = phrases.loop("sample-selection")
        assert Checkpoints(loop, home).restore()
        reached.append(loop.round - 1)

    original, reached = Path.replace, []
    monkeypatch.setattr(Path, "replace", replace)
    grid._update(home, *sent)
    assert set(reached) == {0, 3}

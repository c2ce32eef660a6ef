"""What co-training gains and what each strategy saves, from the shipped experiments.

python benchmarks/loops.py FOLDER [co-training] [constituents] [arcs]

FOLDER gets each experiment's runs and its report.html, which has the curves.
"""

import re
import sys
from pathlib import Path
from statistics import fmean

import attrs
from common import QUICK, craft, row, table, timed, ud

import semiparse as sp
from semiparse.core.spending import price

SMALL = {"seeds": [1], "rounds": 2, "batch": 10, "candidates": 20} if QUICK else {}
SMALL_SEED = {"labelled_size": 20} if QUICK else {}


def run(experiment: str, folder: Path, **changes):
    """The results of `semiparse run`."""
    return sp.run_experiment(experiment, folder, **changes | SMALL)


def spread(values: list[float]) -> str:
    """The mean, and the range if there are several."""
    return f"{fmean(values):.1f}" + f" ({min(values):.1f} to {max(values):.1f})" * (len(values) > 1)


def co_training(folder: Path) -> None:
    files = {"labelled": "train-500.mrg", "pool": "train.mrg", "test": "bench.mrg"}
    sets = {name: craft() / file for name, file in files.items()}
    paper = "steedman-eacl-2003"
    methods = {
        "`co-training`": ("co-training", "co-training", {}),
        "`self-training`": ("co-training", "self-training", {}),
        "self-training in one pass, at weight 1": (paper, "one-pass", {"seeds": [1]}),
        "the EACL settings, 50 rounds": (paper, "co-training", {"seeds": [1], "rounds": 50}),
    }
    table("method", "machine trees", "`collins`", "`ltag`", "CPU seconds")
    for n, (method, (experiment, only, changes)) in enumerate(methods.items()):
        own = folder / f"{experiment}-{only}"
        results, cpu = timed(run, experiment, own, only=[only], **sets, **changes)
        curves = [[*results.curves.get((only, name), {}).values()] for name in ("collins", "ltag")]
        if not n:
            row("the seed alone", "", *(fmean(c[0].score for c in some) for some in curves), "")
        scores = (spread([c[-1].score for c in some]) if some else "" for some in curves)
        row(method, curves[0][0][-1].machine, *scores, round(cpu / len(curves[0])))


def saved(results, strategy: str) -> list[str]:
    """From the summary: the accuracy, and the saving in each unit."""
    line = [line for line in str(results).splitlines() if line.startswith(f"{strategy}  ")]
    return re.split(r"\s{2,}", line[1])[2:]


def stopping(curve, seed_parts: int) -> tuple[str, str]:
    """Where the rule for stopping fires, with test scores for dev's, and the gain after that."""
    recipe, end = sp.create("loop", "sample-selection"), curve[-1]
    rounds = [attrs.evolve(r, dev_score=r.score) for r in curve if r.score is not None]
    for n, at in enumerate(rounds, 1):
        if (price(rounds[:n], seed_parts, recipe.patience) or 0) > recipe.point_cost:
            gain = f"{end.score - at.score:z.1f} F1 for {end.parts - at.parts:,} more"
            return f"{at.parts:,} constituents, {at.score:.1f} F1", gain
    return "never", ""


def constituents(folder: Path) -> None:
    pool = [tree for tree in sp.read(craft() / "train.mrg") if len(tree) <= 40]
    sets = {"pool": pool, "test": craft() / "bench.mrg", **SMALL_SEED}
    name = "saving-constituents"
    some = run(name, folder / "some", only=["tree-entropy", "partial"], pool_size=3000, **sets)
    every = run(name, folder / "all", only=["tree-entropy", "corrected"], seeds=[1], **sets)
    table(
        "saving, with its range", "at F1", "sentences", "words read", "constituents", "corrections"
    )
    row("`tree-entropy`, 100 of 500 a round", *saved(some, "tree-entropy"))
    row("the same with all the sentences, seed 1 only", *saved(every, "tree-entropy"))
    row("`--partial`, 500 of 750 a round", *saved(some, "partial"))

    table("at its end, with all the sentences", "F1", "reviews", "corrections")
    for strategy in "tree-entropy", "corrected":
        end = every.curves[strategy, "collins"][1][-1]
        row(f"`{strategy}`", end.score, end.reviewed, end.corrected)

    seed_parts = round(500 * fmean(len(tree.parts) for tree in pool))
    table("curve", "it fires at", "gained after that")
    for strategy in "random", "tree-entropy":
        curve = every.curves[strategy, "collins"][1]
        row(f"`{strategy}`, all of the pool", *stopping(curve, seed_parts))
    for seed, curve in some.curves["partial", "collins"].items():
        row(f"`--partial`, seed {seed}", *stopping(curve, seed_parts))


def arcs(folder: Path) -> None:
    trials = {
        "Wolof": ("wo_wtb", {}),
        "English": ("en_ewt", {"batch": 700, "candidates": 1400}),
        "Wolof, `doubt=0.65`": ("wo_wtb", {"settings": {"doubt": 0.65}}),
    }
    costs = "random, half the pool", "`--partial`, to the same LAS", "words read"
    table("", "pool", *costs, "arcs saved, by seed")
    for name, (language, changes) in trials.items():
        sets = {"pool": ud(language, "train"), "test": ud(language, "test"), **SMALL_SEED}
        own = folder / "-".join(re.findall(r"[\w.]+", name.lower()))
        results = run("saving-arcs", own, **sets, **changes)
        row(name, results.facts["pool"].split()[0], *arc_costs(results.savings))


def arc_costs(savings) -> tuple[str, ...]:
    """Means over the seeds, and each seed's saving."""
    if any(saving.percent("parts") is None for saving in savings):
        return "no gain to compare at", "", "", ""
    random = round(fmean(s.baseline.spent["parts"] for s in savings), -2)
    partial = round(fmean(s.own.spent["parts"] for s in savings), -2)
    words = fmean(s.percent("words") for s in savings)
    return (
        f"{fmean(s.accuracy for s in savings):.1f} LAS, {random:,.0f} arcs",
        f"{partial:,.0f} arcs",
        f"{abs(words):.0f}% {'fewer' if words > 0 else 'more'}",
        ", ".join("under " * (not s.own.reached) + f"{s.percent('parts'):z.0f}%" for s in savings),
    )


if __name__ == "__main__":
    PARTS = {"co-training": co_training, "constituents": constituents, "arcs": arcs}
    for wanted in sys.argv[2:] or (PARTS if sys.argv[1:] else sys.exit(__doc__)):
        PARTS[wanted](Path(sys.argv[1]))

"""From an experiment's file to its results."""

from __future__ import annotations

import json
import math
import os
from pathlib import Path
from typing import Any

from semiparse.core.annotation import identity, unseen
from semiparse.core.curve import Round
from semiparse.core.data import Sentence, Tree
from semiparse.core.errors import InputError, Place, SetupError, log
from semiparse.core.experiments.grid import Data, Run, perform, speaking_as
from semiparse.core.experiments.plan import READING, SETS, Plan, Strategy, read_plan
from semiparse.core.experiments.results import OUTPUTS, Results
from semiparse.core.experiments.savings import Lines, savings
from semiparse.core.files import StrPath, check_writable, read_text, write_text
from semiparse.core.formats import read
from semiparse.core.inputs import sentences_of
from semiparse.core.loop import Loop
from semiparse.core.model import load
from semiparse.core.parallel import threads

_MARK = "experiment.json"


def run_experiment(
    experiment: StrPath, folder: StrPath, *, jobs: int | None = None, **changes: Any
) -> Results:
    """Run the experiment in a TOML file, or a shipped one by name, going on from what is done.

    A keyword takes the place of the file's key of that name, in every strategy. The sets of data
    may be sentences. ``settings`` are options for every strategy, and ``only`` names those to run.
    """
    if str(folder) == "-":
        raise SetupError("an experiment needs a folder, and cannot go to standard output")
    tokenizer = changes.pop("tokenizer", None)
    plan, folder, jobs = read_plan(experiment, changes), Path(folder), threads(jobs)
    _check_folder(folder, plan)
    data, dropped = _read(plan, tokenizer)
    sets = data.drawn(plan.seeds[0])
    tried = {strategy.name: _try(plan, strategy, sets) for strategy in plan.strategies}
    if len(metrics := {metric for _, metric in tried.values()}) > 1:
        cause = f"the strategies' scores do not compare: {' and '.join(sorted(metrics))}"
        raise InputError(cause, Place(plan.document.name))
    with write_text(folder / _MARK) as stream:
        stream.write(json.dumps({"experiment": plan.name}))

    runs = [Run(name, seed, own) for seed in plan.seeds for name, (own, _) in tried.items()]
    lines: dict[tuple[str, str], dict[int, list[Round]]] = {}
    for run, curve in zip(runs, perform(data, runs, folder, jobs), strict=True):
        for row in curve:
            lines.setdefault((run.strategy, row.model), {}).setdefault(run.seed, []).append(row)
    size = len(sets["pool"])
    facts: dict[str, object] = {"seeds": plan.seeds}
    facts |= {name: f"{len(some):,} sentences" for name, some in sets.items() if some}
    facts["dropped from the pool"] = f"{dropped:,} repeats, or sentences of another set"
    facts |= {f"strategy {s.name}": s.values | s.settings for s in plan.strategies}
    found = savings(lines, plan.baseline, plan.at * size, plan.accuracy) if plan.baseline else []
    results = Results(plan.title, metrics.pop(), lines, found, _against(plan, lines, size), facts)
    results.write(folder)
    return results


def _check_folder(folder: Path, plan: Plan) -> None:
    advice = "Choose another folder, or remove this one."
    check_writable(folder / _MARK)
    if (folder / _MARK).is_file():
        if read_text(folder / _MARK).strip() != json.dumps({"experiment": plan.name}):
            raise SetupError(f"{folder} holds an experiment other than {plan.name}. {advice}")
    elif taken := [name for name in OUTPUTS if (folder / name).exists()]:
        raise SetupError(f"{folder} already has a {taken[0]}, which would be lost. {advice}")


def _read(plan: Plan, tokenizer: Any) -> tuple[Data, int]:
    """The data, and how many sentences the pool has lost."""
    reading = {key: plan.data[key] for key in READING if key in plan.data}

    def sentences(name: str) -> list[Sentence]:
        given = plan.data.get(name, ())
        if isinstance(given, str | os.PathLike) or (
            isinstance(given, list) and all(isinstance(item, os.PathLike) for item in given)
        ):
            given = read(given, tokenizer=tokenizer, **reading)
        found = list(sentences_of(given))
        if name in plan.data and not found:
            raise InputError(f"the {name} set has no sentences")
        return found

    labelled, whole, dev, test = map(sentences, SETS)
    pool = unseen(whole, set(map(identity, [*labelled, *dev, *test])))
    if dropped := len(whole) - len(pool):
        log.info("Dropped %d pool sentences: repeats, or sentences of another set.", dropped)
    size = plan.data.get("labelled_size")
    if size and size > len(labelled or pool) - (not labelled):
        source = "labelled set" if labelled else "pool"
        raise SetupError(
            f"labelled_size is {size:,}, and the {source} has only {len(labelled or pool):,} "
            "different sentences; lower it with --labelled-size"
        )
    for sentence in () if labelled else pool:
        if not (isinstance(sentence, Tree) and sentence.complete):
            cause = "the seed set is to be drawn from the pool, but this is no whole tree"
            raise InputError(f"{cause}; give --labelled FILE", sentence.place)
    return Data(
        labelled or None, pool, dev or None, test, size, plan.data.get("pool_size")
    ), dropped


def _try(plan: Plan, strategy: Strategy, sets: dict[str, Any]) -> tuple[dict[str, Any], str]:
    """A strategy's arguments for `learn`, and its metric, if its loop can be put together."""
    arguments: dict[str, Any] = strategy.values | {"settings": strategy.settings}
    arguments["recipe"] = arguments.pop("loop")
    arguments["models"] = [load(m) if Path(m).suffix else m for m in arguments["models"]]
    rounds, share = arguments.pop("rounds", None), arguments.pop("pool_share", None)
    try:
        with speaking_as(strategy.name):
            loop = Loop(**arguments, **sets)
        if loop.oracle and "gold" not in loop.oracle.offers:
            raise SetupError("an experiment needs an oracle that knows every tree beforehand")
        asks = any(map(loop.cast.reviews, range(len(loop.students))))
        if strategy.name == plan.baseline and not asks:
            raise SetupError("the baseline must ask an oracle, or there is no cost to save")
    except SetupError as error:
        raise plan.fault(strategy, str(error)) from None
    if share:
        rounds = math.ceil(share * len(sets["pool"]) / loop.batch)
    return arguments | {"rounds": rounds}, loop.metric


def _against(plan: Plan, lines: Lines, size: int) -> str:
    if plan.accuracy or not plan.baseline:
        return f"against {plan.baseline}, at the given accuracy"
    own = (curves for (name, _), curves in lines.items() if name == plan.baseline)
    had = min(curve[-1].reviewed for curves in own for curve in curves.values())
    text = f"against {plan.baseline}, at the accuracy that it reaches"
    if had >= math.floor(plan.at * size):
        return f"{text} with {plan.at:.0%} of the pool"
    return f"{text} by its end: it had only {had / size:.0%} of the pool, not {plan.at:.0%}"

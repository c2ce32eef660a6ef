"""The accuracy and speed of neural, and what it teaches the fast parsers: about 35 CPU minutes.

python benchmarks/neural.py FOLDER [few] [warm] [teach-collins] [teach-arc] [all] [languages]

FOLDER keeps the models and the cache, so later parts use the work of earlier ones.
"""

import csv
import os
import sys
from pathlib import Path

from common import SEMIPARSE, cost, craft, row, ud

import semiparse

FOLDER = Path(sys.argv[1] if sys.argv[1:] else sys.exit(__doc__))
SEEDS = {"craft": craft() / "train-500.mrg", "en": ud("en_ewt", "train-500")}
TESTS = {"craft": craft() / "bench.mrg", "en": ud("en_ewt", "test")}


def measure(name: str, model: object, trees: Path, test: Path) -> None:
    """Train a model, and parse a test set with it. Times count the start of each command."""
    saved, parsed = FOLDER / f"{name}.spm", FOLDER / f"{name}{test.suffix}"
    training = cost(*SEMIPARSE, "train", model, trees, "-o", saved, "--jobs=1")
    parsing = cost(*SEMIPARSE, "parse", saved, test, "-o", parsed, "--jobs=1")
    gold = list(semiparse.read(test))
    scores = semiparse.evaluate(gold, semiparse.read(parsed))
    row(
        name,
        f"{scores.score:.1f} {scores.metric}",
        f"training {training.cpu:.0f} s",
        f"parsing {sum(map(len, gold)):,} words {parsing.cpu:.1f} s",
        f"{max(training.megabytes, parsing.megabytes):.0f} MB",
    )


def few() -> None:
    """From 500 trees; and the time to start, which the speed of parsing leaves out."""
    for name, seed in SEEDS.items():
        measure(f"{name}-500", "neural", seed, TESTS[name])
    (text := FOLDER / "word.txt").write_text(os.urandom(4).hex())
    loading = cost(*SEMIPARSE, "parse", FOLDER / "craft-500.spm", text, "--jobs=1")
    row("loading", f"{loading.cpu:.1f} s")


def warm() -> None:
    """From 500 trees to 1,000, all of them cached."""
    start, trees = FOLDER / "craft-500.spm", craft() / "train-1000.mrg"
    cost(*SEMIPARSE, "parse", start, trees, "--jobs=1")
    measure("craft-1000-warm", start, trees, TESTS["craft"])


def teach(student: str, name: str, pool: Path) -> None:
    """The loop reads only the pool's words, and leaves out the seed's sentences."""
    run = FOLDER / f"taught-{student}"
    models = "--model", student, "--model", FOLDER / f"{name}-500.spm"
    data = "--labelled", SEEDS[name], "--pool", pool, "--test", TESTS[name]
    spent = cost(*SEMIPARSE, "learn", "distillation", *models, *data, "-o", run, "--jobs=1")
    with (run / "curve.csv").open() as file:
        first, *_, last = (r for r in csv.DictReader(file) if r["model"] == student)
    scores = f"{float(first['score']):.1f} to {float(last['score']):.1f}"
    row(
        student,
        scores,
        f"{last['sentences']} taught",
        f"{spent.cpu:.0f} s",
        f"{spent.megabytes:.0f} MB",
    )


def languages() -> None:
    """Beside arc, from the whole of each training set."""
    for language in "wo_wtb", "vi_vtb", "ug_udt":
        for model in "neural", "arc":
            measure(f"{language}-{model}", model, ud(language, "train"), ud(language, "test"))


PARTS = {
    "few": few,
    "warm": warm,
    "teach-collins": lambda: teach("collins", "craft", craft() / "train.mrg"),
    "teach-arc": lambda: teach("arc", "en", ud("en_ewt", "train")),
    "all": lambda: measure("craft-all", "neural", craft() / "train.mrg", TESTS["craft"]),
    "languages": languages,
}

if __name__ == "__main__":
    FOLDER.mkdir(parents=True, exist_ok=True)
    os.environ["SEMIPARSE_CACHE"] = str(FOLDER / "cache")
    for part in sys.argv[2:] or PARTS:
        PARTS[part]()

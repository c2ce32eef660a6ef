"""The accuracy and speed of neural, and what it teaches the fast parsers.

python benchmarks/neural.py FOLDER [few] [warm] [all] [english] [languages] [collins] [arc]

FOLDER keeps the models and the cache. The parts warm, collins and arc use the models of few.
"""

import csv
import functools
import os
import sys
from pathlib import Path

from common import QUICK, SEMIPARSE, Cost, cost, craft, note, row, table, ud

import semiparse

FOLDER = Path(sys.argv[1] if sys.argv[1:] else sys.exit(__doc__))
SEEDS = {"craft": craft() / "train-500.mrg", "en": ud("en_ewt", "train-500")}
POOLS = {"craft": craft() / "train.mrg", "en": ud("en_ewt", "train")}
TESTS = {"craft": craft() / "bench.mrg", "en": ud("en_ewt", "test")}
NAMES = {"craft": "CRAFT", "en": "English EWT"}
BRIEFLY = ["--set=effort=0.03", "--set=layers=2"] if QUICK else []


def trained(name: str, model: object, trees: Path, *options: str) -> Cost:
    """Train a model with one thread."""
    briefly = BRIEFLY if model == "neural" else []
    saved = FOLDER / f"{name}.spm"
    return cost(*SEMIPARSE, "train", model, trees, "-o", saved, "--jobs=1", *options, *briefly)


def tested(name: str, test: Path):
    """The scores on a test set, and the cost of parsing it with one thread."""
    parsed = FOLDER / f"{name}{test.suffix}"
    spent = cost(*SEMIPARSE, "parse", FOLDER / f"{name}.spm", test, "-o", parsed, "--jobs=1")
    return semiparse.evaluate(semiparse.read(test), semiparse.read(parsed)), spent


def loading(name: str) -> float:
    """The CPU seconds of a command that parses one word, which the cache lacks."""
    (text := FOLDER / f"{name}.txt").write_text(os.urandom(4).hex())
    return cost(*SEMIPARSE, "parse", FOLDER / f"{name}.spm", text, "--jobs=1").cpu


@functools.cache
def accuracy_table() -> None:
    table("trees", "accuracy", "training, CPU s", "words per CPU s", "loading, s", "memory, GB")


def measure(title: str, name: str, training: Cost, test: Path, uncached: bool = False) -> None:
    """A row for a model. Its speed is given only if the cache cannot have helped."""
    (scores, parsing), speed = tested(name, test), ["", ""]
    if uncached:
        start, words = loading(name), sum(map(len, semiparse.read(test)))
        speed = [round(words / max(parsing.cpu - start, 0.01)), start]
    memory = max(training.megabytes, parsing.megabytes) / 1024
    accuracy_table()
    row(title, f"{scores.score:.1f} {scores.metric}", round(training.cpu), *speed, memory)


def few(suffix: str = "", *options: str) -> None:
    """From 500 trees, with an empty cache."""
    for corpus, seed in SEEDS.items():
        name = f"{corpus}{suffix}"
        training = trained(name, "neural", seed, *options)
        title = ", ".join([NAMES[corpus], "500", *options])
        measure(title, name, training, TESTS[corpus], uncached=True)


def warm() -> None:
    """From 500 trees to 1,000, all of them cached; and from nothing in about the same time."""
    start, trees = FOLDER / "craft.spm", craft() / "train-1000.mrg"
    cost(*SEMIPARSE, "parse", start, trees, "--jobs=1")
    training = trained("warm", start, trees)
    measure("CRAFT, going on from 500 to 1,000, cached", "warm", training, TESTS["craft"])
    training = trained("anew", "neural", trees, "--set=effort=0.1")
    measure("CRAFT, 1,000 anew, cached, `effort=0.1`", "anew", training, TESTS["craft"])


def teach(student: str, corpus: str) -> None:
    """The loop reads only the pool's words, and leaves out the seed's sentences."""
    run = FOLDER / f"taught-{student}"
    models = "--model", student, "--model", FOLDER / f"{corpus}.spm"
    data = "--labelled", SEEDS[corpus], "--pool", POOLS[corpus], "--test", TESTS[corpus]
    cost(*SEMIPARSE, "learn", "distillation", *models, *data, "-o", run, "--jobs=1")
    with (run / "curve.csv").open() as file:
        rounds = list(csv.DictReader(file))
    first, *_, last = (r for r in rounds if r["model"] == student)
    scores = (float(r["score"]) for r in (first, last, rounds[-1]))
    table("student", "pool, sentences", "alone", "taught", "teacher")
    row(f"`{student}`, {NAMES[corpus]}", int(last["sentences"]), *scores)


def languages() -> None:
    """Beside arc, from the whole of each training set."""
    note("LAS on `test`, and CPU seconds of training:")
    table("", "Wolof", "Vietnamese", "Uyghur")
    for model in "neural", "arc":
        cells = []
        for language in "wo_wtb", "vi_vtb", "ug_udt":
            training = trained(name := f"{language}-{model}", model, ud(language, "train"))
            cells.append(f"{tested(name, ud(language, 'test'))[0].score:.1f}, {training.cpu:.0f}")
        row(f"`{model}`", *cells)


PARTS = {
    "few": few,
    "warm": warm,
    "all": lambda: measure(
        "CRAFT, all", "all", trained("all", "neural", POOLS["craft"]), TESTS["craft"]
    ),
    "english": lambda: few("-roberta", "--set=encoder=FacebookAI/roberta-base"),
    "languages": languages,
    "collins": lambda: teach("collins", "craft"),
    "arc": lambda: teach("arc", "en"),
}

if __name__ == "__main__":
    FOLDER.mkdir(parents=True, exist_ok=True)
    os.environ["SEMIPARSE_CACHE"] = str(FOLDER / "cache")
    for part in sys.argv[2:] or PARTS:
        PARTS[part]()

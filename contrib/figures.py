"""Remakes the figures in these packages' READMEs: python contrib/figures.py [RUN...]

The packages must be installed, and SEMIPARSE_DATA must name the folder of treebanks.
"""

import os
import random
import statistics
import sys
from pathlib import Path

import semiparse_chunker
import semiparse_pp_attachment

import semiparse as sp

DATA = Path(os.environ["SEMIPARSE_DATA"])


def compare(recipe, models, strategies, trees, test, *, start, seeds, **sizes):
    """Print each strategy's first and last test scores. The seed trees are drawn for each seed."""
    for name, components in strategies.items():
        curves = [
            sp.learn(
                recipe,
                models,
                labelled=random.Random(seed).sample(trees, start),
                pool=trees,
                test=test,
                assess_every=10**6,
                seed=seed,
                settings={"probe": 0},
                **components,
                **sizes,
            ).curve
            for seed in range(seeds)
        ]
        for n, model in enumerate(models):
            first, last = ([curve[at].score for curve in curves] for at in (n, n - len(models)))
            mean, spread = statistics.mean(last), statistics.stdev(last)
            print(f"{name}, {model}: {statistics.mean(first):.1f} to {mean:.1f} ± {spread:.1f}")


def craft():
    return (list(sp.read(DATA / "craft" / name)) for name in ("train-4000.mrg", "bench.mrg"))


def strategies():
    tried = {
        "random": {"selector": "random"},
        "tree-entropy": {},
        "part-entropy": {"scorer": "part-entropy"},
        "part-entropy and coverage": {"scorer": "part-entropy", "selector": "coverage"},
    }
    sizes = {"start": 100, "seeds": 3, "batch": 50, "candidates": 400, "budget": 5000}
    compare("sample-selection", ["pcfg"], tried, *craft(), **sizes)


def chunker():
    trees, test = (list(map(semiparse_chunker.chunked, some)) for some in craft())
    tried = {
        "random": {"selector": "random"},
        "intersection": {},
        "disagreement": {"scorer": "disagreement", "selector": "top"},
    }
    sizes = {"start": 50, "seeds": 3, "batch": 50, "candidates": 400, "budget": 1500}
    compare("corrected-co-training", ["chunk-words", "chunk-tags"], tried, trees, test, **sizes)


def pp_attachment():
    tried = {
        "random": {"selector": "random"},
        "tree-entropy": {},
        "pp-unsettled": {"scorer": "pp-unsettled"},
    }
    for files in ("craft/{}.mrg", "ud/en_ewt/{}.conllu"):
        cases, test = (
            list(semiparse_pp_attachment.cases_of(sp.read(DATA / files.format(part))))
            for part in ("train", "test")
        )
        every = sp.assess(sp.train("pp", cases), test).f1
        print(f"{files}: {len(cases)} and {len(test)} cases; with all, {every:.1f}")
        few = {"start": 50, "batch": 50, "candidates": 1000, "budget": 500}
        more = {"start": 200, "batch": 100, "candidates": 400, "budget": 1300}
        for sizes in (few, more):
            compare("sample-selection", ["pp"], tried, cases, test, seeds=5, **sizes)


if __name__ == "__main__":
    RUNS = {"strategies": strategies, "chunker": chunker, "pp-attachment": pp_attachment}
    for wanted in sys.argv[1:] or RUNS:
        RUNS[wanted]()

"""CPU time and accuracy of parsing again under given brackets, on CRAFT's dev sentences.

python benchmarks/constraints.py [CRAFT_FOLDER TREES EDGES MODEL...]
"""

from __future__ import annotations

import itertools
import random
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from common import QUICK, craft, row, table

import semiparse as sp
from semiparse.core.data import ConstituencyTree, Span

KINDS = "nothing given", "3 right brackets", "all brackets", "1 random bracket"


def cases(gold: ConstituencyTree, rng: random.Random) -> Iterator[list[Span]]:
    """The brackets that are given in each of the `KINDS` of trial."""
    yield []
    some = rng.sample(gold.parts, 3)
    yield [span for span in gold.parts if span in some]
    yield list(gold.parts)
    start, end = sorted(rng.sample(range(len(gold) + 1), 2))
    yield [Span(start, end, rng.choice(gold.parts).label)]


def milliseconds(model: sp.Model, gold: ConstituencyTree, given: list[Span]) -> float:
    """For a tree and its marginals."""
    known = ConstituencyTree(gold.words, parts=given, partial=True)
    start = time.process_time()
    (parse,) = model.parse_batch([known])
    _ = parse.tree, parse.marginals
    return 1000 * (time.process_time() - start)


def main(folder: Path, sizes: list[int], edges: int, names: list[str]) -> None:
    """Print the median and the 95th percentile for each model and kind of trial."""
    trees = list(sp.read(folder / "train-500.mrg"))
    dev = [t.plain() for t in sp.read(folder / "dev.mrg") if 36 <= len(t) <= 40]
    dev = dev[: 3 if QUICK else 40]
    table("model", "trees", *KINDS)
    for size, name in itertools.product(sizes, names):
        settings = {} if name == "pcfg" else {"edges": edges}
        model, rng = sp.train(name, trees[:size], settings=settings), random.Random(0)
        next(model.parse(dev[:1]))
        times = [[milliseconds(model, gold, given) for given in cases(gold, rng)] for gold in dev]
        pairs = np.percentile(times, [50, 95], axis=0).T
        row(f"`{name}`", size, *(f"{median:.0f}, {high:.0f}" for median, high in pairs))


if __name__ == "__main__":
    if sys.argv[1:]:
        main(Path(sys.argv[1]), [int(sys.argv[2])], int(sys.argv[3]), sys.argv[4:])
    else:
        main(craft(), [500, 5], 30_000, ["pcfg", "collins", "ltag"])

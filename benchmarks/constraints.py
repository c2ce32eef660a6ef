"""CPU time and accuracy of parsing again under given brackets, on CRAFT's dev sentences.

python benchmarks/constraints.py CRAFT_FOLDER TREES EDGES MODEL...
"""

from __future__ import annotations

import random
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import semiparse as sp
from semiparse.core.data import ConstituencyTree, Span


def cases(gold: ConstituencyTree, rng: random.Random) -> Iterator[tuple[str, list[Span]]]:
    """The brackets that are given in each kind of trial."""
    yield "none", []
    yield "3 gold", rng.sample(gold.parts, 3)
    yield "all gold", list(gold.parts)
    start, end = sorted(rng.sample(range(len(gold) + 1), 2))
    yield "1 random", [Span(start, end, rng.choice(gold.parts).label)]


def main(folder: Path, size: int, edges: int, names: list[str]) -> None:
    """Print a line for each model and kind of trial."""
    trees = list(sp.read(folder / "train-500.mrg"))[:size]
    dev = [t.plain() for t in sp.read(folder / "dev.mrg") if isinstance(t, ConstituencyTree)]
    dev = [tree for tree in dev if 36 <= len(tree) <= 40][:40]
    for name in names:
        settings = {} if name == "pcfg" else {"edges": edges}
        model, rng = sp.train(name, trees, settings=settings), random.Random(0)
        next(model.parse(dev[:1]))
        rows: dict[str, list[list[float]]] = {}
        for gold in dev:
            for kind, given in cases(gold, rng):
                parts = [s for s in gold.parts if s in given] if "gold" in kind else given
                known = ConstituencyTree(gold.words, parts=parts, partial=True)
                start = time.process_time()
                (parse,) = model.parse_batch([known])
                found, _ = set(parse.tree.parts), parse.marginals
                spent, right = time.process_time() - start, len(found & set(gold.parts))
                f1 = 2 * right / (len(found) + len(set(gold.parts)))
                row = [1000 * spent, f1, getattr(parse, "mended", False), parse.failed]
                rows.setdefault(kind, []).append(row)
        for kind, table in rows.items():
            ms, f1s, mended, failed = np.transpose(table)
            print(
                f"{name:9}{kind:9} median {np.median(ms):5.1f} ms, 95% {np.quantile(ms, 0.95):5.1f}"
                f", most {ms.max():5.1f}; F1 {100 * f1s.mean():.1f}; mended {mended.sum():.0f}"
                f", failed {failed.sum():.0f} of {len(ms)}"
            )


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3]), sys.argv[4:])

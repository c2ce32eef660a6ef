"""Sample selection on CRAFT: each scorer against random, over several seeds."""

import argparse
from statistics import mean

from common import craft, row

import semiparse as sp

ROUNDS = (2, 5, 10)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=3)
    seeds = range(parser.parse_args().seeds)
    names = {"labelled": "train-500", "pool": "train", "test": "bench"}
    sets = {key: list(sp.read(craft() / f"{name}.mrg")) for key, name in names.items()}
    row("choice", *(f"F1 at {100 * n}" for n in ROUNDS), "constituents", "seconds")
    row(*["---"] * 6)
    for name in ("random", "tree-entropy", "least-confidence", "length", "error"):
        choice = {"selector" if name == "random" else "scorer": name}
        curves = [
            sp.learn("sample-selection", "pcfg", **sets, **choice, seed=n).curve for n in seeds
        ]
        row(
            f"`{name}`",
            *(f"{mean(curve[n].score for curve in curves):.1f}" for n in ROUNDS),
            f"{mean(curve[-1].parts for curve in curves):,.0f}",
            f"{mean(curve[-1].seconds for curve in curves):.0f}",
        )


if __name__ == "__main__":
    main()

"""The constituency parsers on CRAFT, beside the Berkeley Parser, and how far two of them differ."""

import argparse
import shutil
import tempfile
from collections import Counter
from pathlib import Path

from common import QUICK, SEMIPARSE, Cost, cost, craft, note, row, seconds, table, timed

import semiparse as sp

NAMES = ("pcfg", "collins", "ltag", "ensemble")


def commands(folder: Path, name: str) -> tuple[Cost, Cost, Cost]:
    """The costs of training on all the trees, of parsing one sentence, and of parsing test."""
    model, parsed = folder / f"{name}.spm", folder / f"{name}.mrg"
    return (
        cost(*SEMIPARSE, "train", name, craft() / "train.mrg", "-o", model),
        cost(*SEMIPARSE, "parse", model, folder / "one.txt", "--tokenized", repeats=3),
        cost(*SEMIPARSE, "parse", model, craft() / "test.mrg", "-o", parsed, "--jobs", 2),
    )


def parses(model: sp.Model, bench: list[sp.Tree]) -> tuple[list[sp.Tree], float]:
    """A model's trees, and the CPU seconds that they take on one thread once it is loaded."""
    next(model.parse(["warm up"]))
    return timed(lambda: list(model.map(lambda parse: parse.tree, bench, jobs=1)))


def adding(model: sp.Model) -> float:
    """The CPU seconds to learn 100 more trees and be ready to parse."""
    more = list(sp.read(craft() / "dev.mrg"))[:100]
    return seconds(lambda: next(sp.train(model, more).parse(["ready again"])))


def shares(bench: list[sp.Tree], first: list[sp.Tree], second: list[sp.Tree]) -> list[str]:
    """The gold brackets that both, the first alone, the second alone and neither found."""
    found: Counter[tuple[bool, bool]] = Counter()
    for gold, a, b in zip(bench, first, second, strict=True):
        found.update((span in a.parts, span in b.parts) for span in gold.plain().parts)
    return [f"{found[a, b] / found.total():.1%}" for a in (True, False) for b in (True, False)]


def berkeley(folder: Path, jar: Path, cycles: int) -> None:
    """Train the Berkeley Parser and parse bench, with its loading subtracted."""
    java, grammar, out = ["java", "-Xmx8g", "-cp", jar], folder / "berkeley.gr", folder / "b.mrg"
    package = "edu.berkeley.nlp.PCFGLA"
    options = ["-treebank", "SINGLEFILE", "-SMcycles", cycles, "-out", grammar]
    training = cost(*java, f"{package}.GrammarTrainer", "-path", craft() / "train.mrg", *options)
    parse = [*java, f"{package}.BerkeleyParser", "-gr", grammar, "-outputFile", out, "-inputFile"]
    cpu = -cost(*parse, folder / "one.txt").cpu + cost(*parse, craft() / "bench.txt").cpu
    scores = sp.evaluate(craft() / "bench.mrg", out)
    name = f"Berkeley, split-merge rounds: {cycles}"
    row(name, "", scores.f1, "", round(scores.sentences / cpu), round(training.cpu))


def main(folder: Path, jar: Path | None, cycles: int) -> None:
    (folder / "one.txt").write_text((craft() / "bench.txt").read_text().partition("\n")[0])
    costs = {name: commands(folder, name) for name in NAMES}
    bench = list(sp.read(craft() / "bench.mrg"))
    trees, added, fallbacks = {}, {}, 0
    speeds = "sentences per CPU second", "training, CPU seconds"
    table("parser", "`bench` F1, 500 trees", "all trees", "`test` F1", *speeds)
    for name in NAMES:
        trees[name, "500"], _ = parses(sp.train(name, craft() / "train-500.mrg"), bench)
        trees[name, "all"], cpu = parses(model := sp.load(folder / f"{name}.spm"), bench)
        test = sp.evaluate(craft() / "test.mrg", folder / f"{name}.mrg")
        scores = (sp.evaluate(bench, trees[name, size]).f1 for size in ("500", "all"))
        row(f"`{name}`", *scores, test.f1, round(len(bench) / cpu), costs[name][0].cpu)
        added[name], fallbacks = adding(model), fallbacks + test.failed
    if jar and jar.is_file() and shutil.which("java"):
        berkeley(folder, jar, cycles)
    else:
        note("Skipped the Berkeley Parser: it needs java, and its jar as --berkeley.")
    note(f"Fallback trees in `test`: {fallbacks}.")

    table("trees", "both", "`collins` alone", "`ltag` alone", "neither")
    for size in "500", "all":
        row(size, *shares(bench, trees["collins", size], trees["ltag", size]))

    names = NAMES[1:]
    table("", *(f"`{name}`" for name in names))
    row("model file, MB", *(round((folder / f"{n}.spm").stat().st_size / 1e6) for n in names))
    row("`parse` one sentence, seconds", *(costs[n][1].wall for n in names))
    row("`parse` `test` with two threads, MB", *(round(costs[n][2].megabytes) for n in names))
    again = "adding 100 trees in Python and parsing again, CPU seconds"
    row(again, *(f"{added[n]:.2f}" for n in names))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--berkeley", type=Path, metavar="JAR", help="also run this parser")
    parser.add_argument("--cycles", type=int, default=1 if QUICK else 4, help="its split-merges")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary), arguments.berkeley, arguments.cycles)

"""collins, ltag and their ensemble on CRAFT, and how far the two differ."""

import argparse
import tempfile
from collections import Counter
from pathlib import Path

from common import SEMIPARSE, cost, craft, row, seconds

import semiparse as sp

NAMES = ("collins", "ltag", "ensemble")


def commands(folder: Path) -> None:
    """Whole commands. Run first: a child inherits this process's peak memory."""
    (folder / "one.txt").write_text((craft() / "bench.txt").read_text().partition("\n")[0])
    row(
        "model",
        "`train`, CPU seconds",
        "file, MB",
        "`parse` one sentence, seconds",
        "`parse` `test`, MB",
        "F1 on `test`",
        "fallbacks",
    )
    row(*["---"] * 7)
    costs = {}
    for name in NAMES:
        model = folder / f"{name}.spm"
        costs[name] = (
            cost(*SEMIPARSE, "train", name, craft() / "train.mrg", "-o", model),
            cost(*SEMIPARSE, "parse", model, folder / "one.txt", "--tokenized", repeats=3),
            cost(*SEMIPARSE, "parse", model, craft() / "test.mrg", "-o", folder / f"{name}.mrg"),
        )
    for name, (training, one, test) in costs.items():
        scores = sp.evaluate(craft() / "test.mrg", folder / f"{name}.mrg")
        size = (folder / f"{name}.spm").stat().st_size / 1e6
        row(
            f"`{name}`",
            f"{training.cpu:.1f}",
            f"{size:.0f}",
            f"{one.wall:.2f}",
            f"{test.megabytes:.0f}",
            f"{scores.f1:.1f}",
            scores.failed,
        )


def measure(name: str, model: sp.Model, size: str, bench: list[sp.Tree]) -> list[sp.Tree]:
    """Print a model's row, and return its trees."""
    next(model.parse(["warm up"]))
    parsed: list[sp.Tree] = []
    cpu = seconds(lambda: parsed.extend(model.map(lambda parse: parse.tree, bench, jobs=1)))
    more = list(sp.read(craft() / "dev.mrg"))[:100]
    adding = seconds(lambda: next(sp.train(model, more).parse(["ready again"])))
    row(
        f"`{name}`",
        size,
        f"{sp.evaluate(bench, parsed).f1:.1f}",
        f"{len(bench) / cpu:.0f}",
        f"{adding:.2f}",
    )
    return parsed


def differences(bench: list[sp.Tree], first: list[sp.Tree], second: list[sp.Tree]) -> str:
    """The shares of gold brackets that both, either or neither of two parsers found."""
    found: Counter[tuple[bool, bool]] = Counter()
    for gold, a, b in zip(bench, first, second, strict=True):
        found.update((span in a.parts, span in b.parts) for span in gold.plain().parts)
    names = {
        (True, True): "both",
        (True, False): "collins alone",
        (False, True): "ltag alone",
        (False, False): "neither",
    }
    return ", ".join(
        f"{name} {100 * found[key] / found.total():.1f}%" for key, name in names.items()
    )


def beside_berkeley(folder: Path, jar: Path, cycles: int) -> None:
    """Train the Berkeley Parser and parse bench, with its loading subtracted."""
    java, grammar, out = ["java", "-Xmx8g", "-cp", jar], folder / "berkeley.gr", folder / "b.mrg"
    package = "edu.berkeley.nlp.PCFGLA"
    options = ["-treebank", "SINGLEFILE", "-SMcycles", cycles, "-out", grammar]
    training = cost(*java, f"{package}.GrammarTrainer", "-path", craft() / "train.mrg", *options)
    parse = [*java, f"{package}.BerkeleyParser", "-gr", grammar, "-outputFile", out, "-inputFile"]
    cpu = -cost(*parse, folder / "one.txt").cpu + cost(*parse, craft() / "bench.txt").cpu
    scores = sp.evaluate(craft() / "bench.mrg", out)
    print(f"Berkeley, {cycles} split-merge rounds: F1 {scores.f1:.1f}, ", end="")
    print(
        f"{scores.sentences / cpu:.0f} sentences per CPU second, trained in {training.cpu:.0f} s."
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--berkeley", type=Path, metavar="JAR", help="also run this parser")
    parser.add_argument("--cycles", type=int, default=2, help="its split-merge rounds")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        commands(folder)
        bench = list(sp.read(craft() / "bench.mrg"))
        print()
        row("parser", "trees", "F1", "sentences per CPU second", "adding 100 trees, CPU seconds")
        row(*["---"] * 5)
        parsed: dict[str, list[list[sp.Tree]]] = {"500": [], "all": []}
        for name in NAMES:
            small = sp.train(name, craft() / "train-500.mrg")
            for size, model in (("500", small), ("all", sp.load(folder / f"{name}.spm"))):
                parsed[size].append(measure(name, model, size, bench))
        for size, trees in parsed.items():
            print(f"\nGold brackets found, from {size} trees: {differences(bench, *trees[:2])}")
        if arguments.berkeley:
            beside_berkeley(folder, arguments.berkeley, arguments.cycles)


if __name__ == "__main__":
    main()

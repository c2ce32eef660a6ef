"""The accuracy, speed and memory of pcfg on CRAFT, beside NLTK."""

import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from common import SEMIPARSE, cost, craft, row, seconds

import semiparse as sp


def commands(folder: Path) -> None:
    """Whole commands, start-up included. Run first: a child inherits this process's peak memory."""
    model, bench = folder / "all.spm", (craft() / "bench.txt").read_text()
    texts = {"one": bench.partition("\n")[0], "bench": bench, "bench-10": bench * 10}
    for name, text in texts.items():
        (folder / f"{name}.txt").write_text(text)
    parse = ["parse", model, "--tokenized", "-o", folder / "out.mrg"]
    row("command", "seconds", "CPU seconds", "MB")
    row(*["---"] * 4)
    for name, repeats, command in [
        ("`--help`", 5, ["--help"]),
        ("`train` on all", 3, ["train", "pcfg", craft() / "train.mrg", "-o", model]),
        ("`parse` one sentence", 5, [*parse, folder / "one.txt"]),
        ("`parse` `bench`, one thread", 3, [*parse, folder / "bench.txt", "--jobs", 1]),
        (
            "`parse` ten times `bench`, one thread",
            2,
            [*parse, folder / "bench-10.txt", "--jobs", 1],
        ),
        ("the same, two threads", 2, [*parse, folder / "bench-10.txt", "--jobs", 2]),
        (
            "`parse` all of `train.mrg`, two threads",
            1,
            [*parse, craft() / "train.mrg", "--jobs", 2],
        ),
    ]:
        wall, cpu, megabytes = cost(*SEMIPARSE, *command, repeats=repeats)
        row(name, f"{wall:.2f}", f"{cpu:.2f}", f"{megabytes:.0f}")
    print("\nFallback trees in train.mrg:", (folder / "out.mrg").read_text().count("NOPARSE"), "\n")


def accuracy_and_speed(bench: list[sp.Sentence]) -> None:
    """In one process, with loading left out."""
    row("parser", "trees", "F1", "sentences per CPU second")
    row(*["---"] * 4)
    for name in ("train-500", "train-1000", "train-4000", "train"):
        trees = list(sp.read(craft() / f"{name}.mrg"))
        model = sp.train("pcfg", trees)
        next(model.parse(["warm up"]))
        parsed: list[sp.Tree] = []
        cpu = seconds(lambda: parsed.extend(model.map(lambda p: p.tree, bench, jobs=1)))  # noqa: B023
        row("`pcfg`", len(trees), f"{sp.evaluate(bench, parsed).f1:.1f}", f"{len(bench) / cpu:.0f}")

    def timed(question: Callable[[sp.Parse], object], jobs: int) -> float:
        def work() -> object:
            return list(model.map(question, bench * 4, jobs=jobs))

        return min(seconds(work, time.perf_counter) for _ in range(3))

    one, two = (timed(lambda parse: parse.tree, jobs) for jobs in (1, 2))
    entropy = timed(sp.create("scorer", "tree-entropy").score, 1)
    print(
        f"\nTwo threads over one: {one / two:.2f}. Tree entropy over a parse: {entropy / one:.2f}."
    )
    print(
        f"F1 on all of test.mrg: {sp.assess(model, list(sp.read(craft() / 'test.mrg'))).f1:.1f}\n"
    )


def beside_nltk(folder: Path, bench: list[sp.Sentence]) -> None:
    """Exhaustive Viterbi parsing of short tag sequences with one grammar file."""
    import nltk

    productions = []
    for tree in sp.read(craft() / "train-1000.mrg"):
        theirs = sp.to_nltk(sp.ConstituencyTree(tree.tags, tree.tags, tree.plain().parts))
        for node in theirs.subtrees():
            node.set_label("N" + node.label().encode().hex())  # names that NLTK can read back
        productions += theirs.productions()
    grammar = nltk.induce_pcfg(productions[0].lhs(), productions)
    lines = (
        f"{p.lhs()} -> {' '.join(map(repr, p.rhs()))} [{p.prob():.15f}]"
        for p in grammar.productions()
    )
    (folder / "tags.pcfg").write_text("\n".join(lines))
    model, peer = sp.load(folder / "tags.pcfg"), nltk.ViterbiParser(grammar, max_time=None)
    short = [list(tree.tags) for tree in bench if len(tree) <= 15][:20]
    slow = seconds(lambda: [list(peer.parse(tags)) for tags in short])
    fast = seconds(lambda: list(model.parse(short * 20, jobs=1))) / 20
    print("One grammar file, at most 15 words, in sentences per CPU second:", end=" ")
    print(f"NLTK {len(short) / slow:.1f}, semiparse {len(short) / fast:.0f}.\n")


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        commands(folder)
        bench = list(sp.read(craft() / "bench.mrg"))
        accuracy_and_speed(bench)
        beside_nltk(folder, bench)


if __name__ == "__main__":
    main()

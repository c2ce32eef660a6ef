"""The whole commands of pcfg on CRAFT, its threads, and its speed beside NLTK's."""

import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from common import QUICK, SEMIPARSE, cost, craft, has, note, row, seconds, table

import semiparse as sp


def commands(folder: Path) -> None:
    """Whole commands, start-up included."""
    model, bench = folder / "all.spm", (craft() / "bench.txt").read_text()
    texts = {"one": bench.partition("\n")[0], "bench": bench, "bench-10": bench * 10}
    for name, text in texts.items():
        (folder / f"{name}.txt").write_text(text)
    cost(*SEMIPARSE, "train", "pcfg", craft() / "train.mrg", "-o", model)
    parse = [*SEMIPARSE, "parse", model, "--tokenized", "-o", folder / "out.mrg"]
    table("`pcfg`", "seconds", "MB")
    for name, repeats, arguments in [
        ("one sentence", 5, [folder / "one.txt"]),
        ("`bench`, one thread", 3, [folder / "bench.txt", "--jobs=1"]),
        ("ten times `bench`, one thread", 2, [folder / "bench-10.txt", "--jobs=1"]),
        ("all of `train`, two threads", 1, [craft() / "train.mrg", "--jobs=2"]),
    ]:
        spent = cost(*parse, *arguments, repeats=repeats)
        row(f"`parse` {name}", f"{spent.wall:.2f}", round(spent.megabytes))
    note(f"Fallback trees in `train`: {(folder / 'out.mrg').read_text().count(sp.FALLBACK)}.")
    note(f"`--help` takes {cost(*SEMIPARSE, '--help', repeats=5).wall:.2f} s.")


def sizes_and_threads(model: sp.Model, bench: list[sp.Sentence]) -> None:
    """In one process, with loading left out."""
    for size in 1000, 4000:
        scores = sp.assess(sp.train("pcfg", craft() / f"train-{size}.mrg"), bench)
        note(f"From {size:,} trees: {scores.f1:.1f} F1.")

    def timed(question: Callable[[sp.Parse], object], jobs: int) -> float:
        def work() -> object:
            return list(model.map(question, bench * 4, jobs=jobs))

        return min(seconds(work, time.perf_counter) for _ in range(3))

    one, two = (timed(lambda parse: parse.tree, jobs) for jobs in (1, 2))
    entropy = timed(sp.create("scorer", "tree-entropy").score, 1)
    note(f"Two threads over one: {one / two:.2f}. Tree entropy over a parse: {entropy / one:.2f}.")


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
    short = [list(tree.tags) for tree in bench if len(tree) <= 15][: 1 if QUICK else 20]
    slow = seconds(lambda: [list(peer.parse(tags)) for tags in short])
    fast = seconds(lambda: list(model.parse(short * 20, jobs=1))) / 20
    speeds = f"NLTK {len(short) / slow:.1f}, semiparse {len(short) / fast:,.0f}"
    note(f"One grammar file, at most 15 words, in sentences per CPU second: {speeds}.")


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        commands(folder)
        bench = list(sp.read(craft() / "bench.mrg"))
        sizes_and_threads(sp.load(folder / "all.spm"), bench)
        if has("nltk", "NLTK"):
            beside_nltk(folder, bench)


if __name__ == "__main__":
    main()

"""The work on treebanks that needs no parser: reading, writing, scoring, heads and tokens."""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

import attrs
from common import PYTHON, craft, data, note, row, seconds, table, timed, ud

import semiparse as sp

TESTS = Path(__file__).resolve().parents[1] / "tests"
FILES = {"CRAFT": craft() / "train.mrg", "UD English EWT": ud("en_ewt", "train")}


def formats() -> None:
    table("file", "sentences", "reading", "writing a tree")
    for name, path in FILES.items():
        trees, reading = timed(list, sp.read(path))
        trees = [attrs.evolve(tree, parts=list(tree.parts)) for tree in trees]
        with tempfile.TemporaryDirectory() as folder:
            count, writing = timed(sp.write, trees, Path(folder, path.name))
        row(f"{name} `{path.name}`", count, f"{reading:.1f} s", f"{1e6 * writing / count:.0f} µs")
        del trees  # or the collector would go through them while the next file is read


def evaluation() -> None:
    table("command", "sentences", "reading both files", "in all")
    for name, path in FILES.items():
        _, reading = timed(sum, map(len, sp.read([path, path])))
        scores, cpu = timed(sp.evaluate, path, path)
        row(f"`eval {path.name} {path.name}` ({name})", scores.sentences, reading, cpu)
        if name == "CRAFT":
            scores, cpu = timed(sp.evaluate, path, path, params=data() / "evalb/COLLINS.prm")
            row("the same with `--params COLLINS.prm`", scores.sentences, "", cpu)
    test = list(sp.read(craft() / "test.mrg"))
    cpu = seconds(lambda: sp.compare(test, test, test, samples=1))
    cpu = seconds(lambda: sp.compare(test, test, test)) - cpu
    note(f"The bootstrap adds {cpu:z.1f} s for 10,000 samples of {len(test):,} sentences.")


def heads() -> None:
    sys.path.append(str(TESTS))
    from test_heads import branching

    trees, sizes = list(sp.read(craft() / "train-4000.mrg")), (10, 100, 500, 4000)
    penn, phrases, cells = sp.heads_for("penn", trees), list(branching(trees)), []
    for size in sizes:
        rules = sp.heads_for("learn", trees[:size])
        same = sum(rules.head(*phrase) == penn.head(*phrase) for phrase in phrases)
        cells.append(f"{same / len(phrases):.1%}")
    table("trees learned from", *sizes)
    row("same head as the Penn table", *cells)


def tokenizer() -> None:
    """The tests measure it, so that they can hold it to a floor."""
    command = [*PYTHON, "-m", "pytest", "-sq", TESTS / "test_tokenizer.py", "-k", "accuracy"]
    said = subprocess.run(command, capture_output=True, text=True).stdout
    line = r"([a-z]+_\w+)/\w+ words (\S+), with hyphens kept (\S+), sentences ([\d.]+)"
    table("development set", "words", "words, `hyphens=keep`", "sentences")
    for cells in re.findall(line, said) or sys.exit(said):
        row(*cells)


if __name__ == "__main__":
    TABLES = {part.__name__: part for part in (formats, evaluation, heads, tokenizer)}
    for wanted in sys.argv[1:] or TABLES:
        TABLES[wanted]()

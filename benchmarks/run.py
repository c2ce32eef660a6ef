"""Remakes the measured tables of the manual, and prints them as Markdown."""

import argparse
import itertools
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from common import data, has, note, row, table

HERE = Path(__file__).resolve().parent

NOT_PUBLISHED = (
    "**A quick run, on a small slice of the data. These figures are not the published ones, "
    "and say nothing of accuracy or speed.**"
)
SLICES = {"train": 200, "train-4000": 150, "train-1000": 80, "train-500": 40, "dev": 120}
OTHER_SLICES = 30


class Part(NamedTuple):
    """One script, run in a process of its own so that its times and memory are its own."""

    page: str
    minutes: int
    command: str
    """A name in braces stands for an option's value. With no value, its word is left out."""
    needs: tuple[str, ...] = ()


PARTS = {
    "parsers": Part("benchmarks.md#accuracy-and-speed", 2, "parsers.py --berkeley={berkeley}"),
    "pcfg": Part("benchmarks.md#whole-commands", 3, "pcfg.py"),
    "sweep": Part("benchmarks.md#every-command", 2, "sweep.py"),
    "valence": Part("benchmarks.md#the-split-head-chart", 2, "valence.py --supar={peers}"),
    "induction": Part("benchmarks.md#induction", 20, "induction.py"),
    "arc": Part("arc.md#figures", 3, "arcs.py --udpipe={peers}"),
    "tagger": Part("tagger.md#figures", 1, "tagger.py"),
    "constraints": Part("parsing.md#speed-under-constraints", 1, "constraints.py"),
    "transfer": Part("transfer.md#accuracy", 5, "transfer.py english others projection"),
    "classes": Part("classes.md#as-features", 2, "transfer.py features classes"),
    "formats": Part("formats.md#speed", 1, "treebanks.py formats"),
    "evaluation": Part("evaluation.md#speed", 1, "treebanks.py evaluation"),
    "heads": Part("heads.md#learned-tables", 1, "treebanks.py heads", ("pytest",)),
    "tokenizer": Part("tokenizer.md#accuracy", 1, "treebanks.py tokenizer", ("pytest",)),
    "workbench": Part("workbench.md#speed", 4, "workbench.py"),
    "co-training": Part("co-training.md#what-it-gains", 20, "loops.py {folder} co-training"),
    "saving-constituents": Part("strategies.md#constituents", 45, "loops.py {folder} constituents"),
    "saving-arcs": Part("strategies.md#arcs", 20, "loops.py {folder} arcs"),
    "neural": Part(
        "neural.md#accuracy-and-speed", 50, "neural.py {folder}", ("torch", "transformers")
    ),
}


def write_slice(folder: Path) -> None:
    """The first sentences of each treebank, under the same names."""
    import semiparse as sp

    for pattern in "craft/*.mrg", "ud/*/*.conllu", "pud/*.conllu":
        for path in data().glob(pattern):
            some = itertools.islice(sp.read(path), SLICES.get(path.stem, OTHER_SLICES))
            sp.write(some, folder / path.relative_to(data()))
    if (bench := data() / "craft/bench.txt").exists():
        lines = bench.read_bytes().splitlines(keepends=True)[:OTHER_SLICES]
        (folder / "craft/bench.txt").write_bytes(b"".join(lines))
    for name in "evalb", "icepahc":
        (folder / name).symlink_to(data() / name)


def succeeds(part: Part, values: dict[str, object]) -> bool:
    """Run a part, unless it needs a package that is missing."""
    if not all(has(module, "this part") for module in part.needs):
        return True
    lacking = tuple(f"{{{name}}}" for name, value in values.items() if value is None)
    script, *words = (w.format(**values) for w in part.command.split() if not w.endswith(lacking))
    return not subprocess.run([sys.executable, HERE / script, *words]).returncode


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("names", nargs="*", metavar="NAME", help="the parts to run; by default all")
    add("--list", action="store_true", help="list the parts, with their pages and times")
    add("--quick", action="store_true", help="only try each part, on a small slice of the data")
    add("--peers", metavar="PYTHON", default=sys.executable, help="one with UDPipe and SuPar")
    add("--berkeley", metavar="JAR", type=Path, help="the Berkeley Parser; it needs java")
    add("--keep", metavar="DIR", type=Path, help="a new folder for the runs, reports and models")
    given = parser.parse_args()
    for name in given.names:
        if name not in PARTS:
            parser.error(f"there is no part {name!r}; the parts are {', '.join(PARTS)}")
    if given.keep and given.keep.exists():
        parser.error(f"{given.keep} exists, and work left in it would spoil the figures")
    return given


def main() -> None:
    given = arguments()
    parts = {name: PARTS[name] for name in given.names or PARTS}
    if given.list:
        table("name", "page", "minutes, without peers")
        for name, part in parts.items():
            row(name, f"docs/{part.page}", part.minutes)
        return
    if not data().is_dir():
        sys.exit(f"SEMIPARSE_DATA names {data()}, which is no folder.")
    failed = []
    with tempfile.TemporaryDirectory() as scratch:
        if given.quick:
            write_slice(sliced := Path(scratch, "data"))
            os.environ.update(SEMIPARSE_DATA=str(sliced), SEMIPARSE_BENCH_QUICK="1")
        else:
            print(f"About {sum(p.minutes for p in parts.values())} minutes.", file=sys.stderr)
        for name, part in parts.items():
            note(f"## {name}: docs/{part.page}")
            if given.quick:
                note(NOT_PUBLISHED)
            start, folder = time.monotonic(), Path(given.keep or scratch, name)
            if not succeeds(
                part, {"peers": given.peers, "berkeley": given.berkeley, "folder": folder}
            ):
                failed.append(name)
                note("**This part failed.**")
            print(f"\n{name} took {time.monotonic() - start:.0f} s.", file=sys.stderr)
    if failed:
        sys.exit(f"Failed: {', '.join(failed)}")


if __name__ == "__main__":
    main()

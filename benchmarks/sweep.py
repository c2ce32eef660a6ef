"""Each command and its Python twin on a tiny input, a usual one and one ten times larger."""

import argparse
import itertools
import shlex
import tempfile
from contextlib import chdir
from pathlib import Path

import attrs
from common import PYTHON, QUICK, SEMIPARSE, cost, data, note, row, table

import semiparse as sp

SIZES = (5,) if QUICK else (5, 100, 1000)

# A row's name, its command and the twin. Later ones use the files of earlier ones.
TWINS = {
    "`check`": ("check de.conllu", "list(sp.read('de.conllu'))"),
    "`convert`": ("convert de.conllu out.conll", "sp.write(sp.read('de.conllu'), 'out2.conll')"),
    "`induce`": ("induce de.conllu -o dmv.spm", "sp.induce('de.conllu').save('dmv2.spm')"),
    "`parse` with its model": (
        "parse dmv.spm de.conllu",
        "sp.write_parses(sp.load('dmv.spm'), 'de.conllu')",
    ),
    "`train arc`": (
        "train arc de.conllu -o arc.spm",
        "sp.train('arc', 'de.conllu').save('arc2.spm')",
    ),
    "`parse` with `arc`": (
        "parse arc.spm de.conllu -o out.conllu",
        "sp.write_parses(sp.load('arc.spm'), 'de.conllu')",
    ),
    "`eval`": ("eval de.conllu out.conllu", "sp.evaluate('de.conllu', 'out.conllu')"),
    "`select` with `arc`": ("select arc.spm de.txt -n 5", "sp.select('arc.spm', 'de.txt', 5)"),
    "`train collins`, with learned heads": (
        "train collins is.mrg -o c.spm",
        "sp.train('collins', 'is.mrg').save('c2.spm')",
    ),
    "`parse` with `collins`": ("parse c.spm is.mrg", "sp.write_parses(sp.load('c.spm'), 'is.mrg')"),
    "`learn` with `pcfg`, two rounds": (
        "learn sample-selection --model pcfg --labelled seed.mrg --pool is.mrg --rounds 2 -o run",
        "sp.learn('sample-selection', 'pcfg', labelled='seed.mrg', pool='is.mrg', rounds=2)",
    ),
    "`classes`": ("classes de.txt -o classes.tsv", "sp.induce_classes('de.txt')"),
    "`transfer direct`": (
        "transfer direct en.conllu -o t.spm",
        "sp.transfer_direct(['en.conllu'])",
    ),
    "`transfer project`, to trees": (
        "transfer project en.conllu de.conllu --alignments links -o p.conllu",
        "list(sp.project_trees('en.conllu', 'de.conllu', 'links'))",
    ),
    "`init`": ("init bench de.txt", "sp.init('bench2', 'de.txt')"),
    "`status`": ("status bench", "sp.status('bench')"),
    "`export`": ("export bench -o release", "sp.export('bench', 'release2')"),
}


def write_inputs(size: int) -> None:
    """The first sentences of PUD and IcePaHC, on which no speed was tuned."""
    english, german = (list(sp.read(data() / f"pud/{name}.conllu"))[:size] for name in ("en", "de"))
    icelandic = [
        attrs.evolve(tree, record=None)
        for tree in itertools.islice(sp.read(data() / "icepahc", tagset="icepahc"), 300, 1400)
    ]
    sp.write(english, "en.conllu")
    sp.write(german, "de.conllu")
    sp.write(icelandic[:size], "is.mrg")
    sp.write(icelandic[-100:], "seed.mrg")
    Path("de.txt").write_text("\n\n".join(" ".join(tree.words) for tree in german), "utf-8")
    shorter = (min(map(len, pair)) for pair in zip(english, german, strict=True))
    Path("links").write_text(
        "".join(" ".join(f"{i}-{i}" for i in range(n)) + "\n" for n in shorter)
    )


def main(sizes: list[int]) -> None:
    cells: dict[str, list[float]] = {name: [] for name in TWINS}
    gaps = []
    for size in sizes:
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            write_inputs(size)
            for name, (command, twin) in TWINS.items():
                cells[name].append(cpu := cost(*SEMIPARSE, *shlex.split(command)).cpu)
                gap = cost(*PYTHON, "-c", f"import semiparse as sp; {twin}").cpu - cpu
                gaps.append((gap, name))
    table("command", f"{sizes[0]:,} sentences", *sizes[1:])
    for name, figures in cells.items():
        row(name, *figures)
    note("A Python twin takes at most {:z.1f} s more, for {}.".format(*max(gaps)))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", type=int, nargs="*", default=SIZES)
    main(parser.parse_args().sizes)

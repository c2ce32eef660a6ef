"""arc's accuracy, calibration and cost, beside UDPipe 1."""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from common import QUICK, SEMIPARSE, cost, has, row, table, ud

import semiparse as sp

SETS = {
    "en-500": ("English EWT", "en_ewt", "train-500"),
    "wo": ("Wolof WTB", "wo_wtb", "train"),
    "vi": ("Vietnamese VTB", "vi_vtb", "train"),
    "en": ("English EWT", "en_ewt", "train"),
}

UDPIPE_TRAIN = """
import sys
from ufal.udpipe import InputFormat, Sentence, Sentences, Trainer
reader, trees, tree = InputFormat.newConlluInputFormat(), Sentences(), Sentence()
reader.setText(open(sys.argv[1], encoding="utf-8").read())
while reader.nextSentence(tree):
    trees.push_back(tree)
    tree = Sentence()
model = Trainer.train("morphodita_parsito", trees, Sentences(), "none", sys.argv[3], sys.argv[3])
open(sys.argv[2], "wb").write(model)
"""

# Each prints the CPU seconds from opening the input to closing the output, in a fresh process.
UDPIPE_PARSE = """
import sys, time
from pathlib import Path
from ufal.udpipe import Model, Pipeline
model, start = Model.load(sys.argv[1]), time.process_time()
pipeline = Pipeline(model, "conllu", Pipeline.DEFAULT, Pipeline.DEFAULT, "conllu")
Path(sys.argv[3]).write_text(pipeline.process(Path(sys.argv[2]).read_text("utf-8")), "utf-8")
print(time.process_time() - start)
"""
ARC_PARSE = """
import sys, time
import semiparse as sp
from semiparse.core.output import write_parses
model, start = sp.load(sys.argv[1]), time.process_time()
write_parses(model, sp.read(sys.argv[2], purpose="words"), sys.argv[3], jobs=1)
print(time.process_time() - start)
"""


def calibration_error(model: Path, gold: Path) -> float:
    """Over the labelled arcs of the parses, in ten bins of equal width."""
    trees = list(sp.read(gold))
    pairs = [
        (confidence, arc == right)
        for tree, parse in zip(trees, sp.load(model).parse(trees, jobs=1), strict=True)
        for confidence, arc, right in zip(
            parse.confidence, parse.tree.parts, tree.parts, strict=True
        )
    ]
    confidence, correct = np.array(pairs).T
    bins = np.minimum(confidence * 10, 9).astype(int)
    return abs(np.bincount(bins, confidence - correct)).sum() / len(pairs)


def parsing(python: str, script: str, model: Path, gold: Path) -> tuple[str, str]:
    """UAS / LAS, and words per CPU second in the quicker of two runs."""
    output = model.with_suffix(".conllu")
    command = [python, "-P", "-c", script, model, gold, output]
    seconds = min(float(subprocess.check_output(command)) for _ in range(2))
    scores = json.loads(subprocess.check_output([*SEMIPARSE, "eval", gold, output, "--json"]))
    speed = sum(map(len, sp.read(gold))) / seconds
    return f"{scores['uas']:.1f} / {scores['las']:.1f}", f"{speed:,.0f}"


def udpipe(python: str, folder: Path) -> None:
    """With its defaults, from the 500 English trees."""
    model, train, options = (
        folder / "model.udpipe",
        ud("en_ewt", "train-500"),
        "iterations=1" * QUICK,
    )
    spent = cost(python, "-c", UDPIPE_TRAIN, train, model, options).cpu
    found = parsing(python, UDPIPE_PARSE, model, ud("en_ewt", "test"))
    row("UDPipe", trees_of("en-500"), spent, *found, "", model.stat().st_size / 1e6)


def trees_of(name: str) -> str:
    title, language, split = SETS[name]
    return f"{title}, {sum(1 for _ in sp.read(ud(language, split))):,}"


def main(folder: Path, names: list[str], peer: str) -> None:
    with_peer = "en-500" in names and has("ufal.udpipe", "UDPipe", peer)
    table("parser", "trees", "training, CPU s", "UAS / LAS", "words per CPU s", "ECE", "MB")
    if with_peer:
        udpipe(peer, folder)
    for name in names:
        _, language, split = SETS[name]
        train, dev, test = (ud(language, part) for part in (split, "dev", "test"))
        model = folder / "model.spm"
        spent = cost(*SEMIPARSE, "train", "arc", train, "-o", model, "--jobs", 1).cpu
        found = parsing(sys.executable, ARC_PARSE, model, test)
        error, size = calibration_error(model, dev), model.stat().st_size / 1e6
        row("`arc`", trees_of(name), spent, *found, f"{error:.3f}", size)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", default=list(SETS), help=f"of {', '.join(SETS)}")
    parser.add_argument(
        "--udpipe", metavar="PYTHON", default=sys.executable, help="one that has it"
    )
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary), arguments.sets, arguments.udpipe)

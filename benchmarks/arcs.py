"""arc's accuracy, calibration and cost, beside UDPipe 1 if a Python that has it is named."""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from common import SEMIPARSE, cost, row, ud

import semiparse as sp

SETS = {
    "en-500": ("en_ewt", "train-500"),
    "wo": ("wo_wtb", "train"),
    "vi": ("vi_vtb", "train"),
    "en": ("en_ewt", "train"),
}

UDPIPE_TRAIN = """
import sys
from ufal.udpipe import InputFormat, Sentence, Sentences, Trainer
reader, trees, tree = InputFormat.newConlluInputFormat(), Sentences(), Sentence()
reader.setText(open(sys.argv[1], encoding="utf-8").read())
while reader.nextSentence(tree):
    trees.push_back(tree)
    tree = Sentence()
model = Trainer.train("morphodita_parsito", trees, Sentences(), "none", "", "")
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
    command = [python, "-c", script, model, gold, output]
    seconds = min(float(subprocess.check_output(command)) for _ in range(2))
    scores = json.loads(subprocess.check_output([*SEMIPARSE, "eval", gold, output, "--json"]))
    speed = sum(map(len, sp.read(gold))) / seconds
    return f"{scores['uas']:.1f} / {scores['las']:.1f}", f"{speed:,.0f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", default=list(SETS), help=f"of {', '.join(SETS)}")
    parser.add_argument("--udpipe", metavar="PYTHON", help="a Python that has ufal.udpipe")
    arguments = parser.parse_args()
    row("parser", "trees", "training, CPU s", "UAS / LAS", "words/s", "ECE on dev", "MB")
    with tempfile.TemporaryDirectory() as folder:
        for name in arguments.sets:
            language, split = SETS[name]
            train, dev, test = (ud(language, part) for part in (split, "dev", "test"))
            model = Path(folder, "model.spm")
            spent = cost(*SEMIPARSE, "train", "arc", train, "-o", model, "--jobs", 1).cpu
            found = parsing(sys.executable, ARC_PARSE, model, test)
            error, size = calibration_error(model, dev), model.stat().st_size / 1e6
            row("arc", name, f"{spent:.1f}", *found, f"{error:.3f}", f"{size:.1f}")
            if arguments.udpipe and name == "en-500":
                model = Path(folder, "model.udpipe")
                spent = cost(arguments.udpipe, "-c", UDPIPE_TRAIN, train, model).cpu
                found = parsing(arguments.udpipe, UDPIPE_PARSE, model, test)
                row("UDPipe", name, f"{spent:.1f}", *found, "", f"{model.stat().st_size / 1e6:.1f}")


if __name__ == "__main__":
    main()

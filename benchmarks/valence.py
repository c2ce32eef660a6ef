"""DMV's whole E-step beside SuPar's arc marginals, and `induce` on small and large corpora."""

import argparse
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
from common import QUICK, SEMIPARSE, cost, has, row, seconds, table, ud

LENGTHS = 10, 20, 40


def rate(work: Callable[[], object], sentences: int) -> float:
    """Sentences per CPU second, in the best of the runs that fit in a second."""
    times: list[float] = []
    while sum(times) < (0.1 if QUICK else 1) or len(times) < 3:
        times.append(seconds(work))
    return sentences / min(times)


def supar(length: int) -> float:
    """Runs in the Python that has SuPar, which need not have semiparse."""
    import torch
    from supar.structs import DependencyCRF

    torch.set_num_threads(1)

    def at(size: int) -> float:
        scores = torch.randn(size, length + 1, length + 1)
        return rate(lambda: DependencyCRF(scores.clone().requires_grad_()).marginals, size)

    return max(map(at, (32,) if QUICK else (32, 128, 512, 2048)))


def e_steps(python: str) -> None:
    import semiparse as sp

    peers = [np.nan] * len(LENGTHS)
    if has("supar", "SuPar", python):
        here = str(Path(__file__).resolve().parent)
        program = f"import sys; sys.path[0] = {here!r}; import valence as v; "
        said = subprocess.check_output([python, "-c", f"{program}print(*map(v.supar, v.LENGTHS))"])
        peers = list(map(float, said.split()))
    english = [s.bare(tags=True) for s in sp.read(ud("en_ewt", "train"))]
    model = sp.train("dmv", english, learner="em", settings={"iterations": 5})
    tags = [tag for sentence in english for tag in sentence.tags if tag != "PUNCT"]
    table("words", "semiparse", "SuPar", "ratio")
    for length, peer in zip(LENGTHS, peers, strict=True):
        size = min(4000, len(tags) // length)
        text = np.reshape(tags[: size * length], (size, length)).tolist()
        corpus = model.grammar.numbered(sp.Sentence(some, some) for some in text)
        ours = rate(lambda c=corpus: model.parser.expect_all(model.grammar, c, 1), len(corpus))
        row(
            length,
            round(ours),
            *(("", "") if np.isnan(peer) else (round(peer), round(ours / peer))),
        )


def commands(copies: list[int]) -> None:
    table("`induce` on copies of English EWT", "CPU seconds", "MB")
    with tempfile.TemporaryDirectory() as folder:
        for times in copies:
            files = [ud("en_ewt", "train")] * times
            spent = cost(*SEMIPARSE, "induce", *files, "-o", Path(folder, f"{times}.spm"))
            row(times, spent.cpu, round(spent.megabytes))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--supar", metavar="PYTHON", nargs="?", help="one that has it")
    parser.add_argument("--copies", type=int, nargs="*", default=[1] if QUICK else [1, 20, 80])
    arguments = parser.parse_args()
    commands(arguments.copies)
    e_steps(arguments.supar or sys.executable)

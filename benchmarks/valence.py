"""DMV's whole E-step beside SuPar's arc marginals, and `induce` on small and large corpora."""

import argparse
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from common import SEMIPARSE, cost, row, ud

import semiparse as sp


def rate(work: Callable[[], object], sentences: int) -> float:
    """Sentences per CPU second, in the best of the runs that fit in a second."""
    times: list[float] = []
    while sum(times) < 1 or len(times) < 3:
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return sentences / min(times)


def supar(length: int) -> float:
    import torch
    from supar.structs import DependencyCRF

    torch.set_num_threads(1)

    def at(size: int) -> float:
        scores = torch.randn(size, length + 1, length + 1)
        return rate(lambda: DependencyCRF(scores.clone().requires_grad_()).marginals, size)

    return max(map(at, (32, 128, 512, 2048)))


def e_steps(with_supar: bool) -> None:
    english = [s.bare(tags=True) for s in sp.read(ud("en_ewt", "train"))]
    model = sp.train("dmv", english, learner="em", settings={"iterations": 5})
    tags = [tag for sentence in english for tag in sentence.tags if tag != "PUNCT"]
    row("words", "semiparse, sentences per CPU second", "SuPar, its best batch", "ratio")
    for length in (10, 20, 40):
        text = np.reshape(tags[: 4000 * length], (-1, length)).tolist()
        corpus = model.grammar.numbered(sp.Sentence(some, some) for some in text)
        ours = rate(lambda c=corpus: model.parser.expect_all(model.grammar, c, 1), len(corpus))
        peer = supar(length) if with_supar else np.nan
        row(length, f"{ours:,.0f}", f"{peer:,.0f}", f"{ours / peer:.0f}")


def commands(copies: list[int]) -> None:
    row("sentences", "CPU seconds", "MB")
    with tempfile.TemporaryDirectory() as folder:
        for times in copies:
            files = [ud("en_ewt", "train")] * times
            spent = cost(*SEMIPARSE, "induce", *files, "-o", Path(folder, f"{times}.spm"))
            row(f"{12_544 * times:,}", f"{spent.cpu:.1f}", f"{spent.megabytes:.0f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--supar", action="store_true", help="needs torch and supar")
    parser.add_argument("--copies", type=int, nargs="*", default=[1, 8, 80])
    arguments = parser.parse_args()
    commands(arguments.copies)  # first, as a child's peak memory starts at its parent's
    e_steps(arguments.supar)

"""What the benchmarks share: the data, and the timing of a command."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

SEMIPARSE = [sys.executable, "-m", "semiparse"]
LANGUAGES = ["de_gsd", "en_ewt", "fr_gsd", "ug_udt", "vi_vtb", "wo_wtb"]


def data() -> Path:
    """The folder of the treebanks."""
    if "SEMIPARSE_DATA" not in os.environ:
        sys.exit("Set SEMIPARSE_DATA to the folder that holds craft/ and ud/.")
    return Path(os.environ["SEMIPARSE_DATA"])


def craft() -> Path:
    """The folder of the CRAFT splits."""
    return data() / "craft"


def ud(language: str, split: str) -> Path:
    """A split of a UD treebank."""
    return data() / "ud" / language / f"{split}.conllu"


class Cost(NamedTuple):
    """What a command took."""

    wall: float
    cpu: float
    megabytes: float


def cost(*command: object, repeats: int = 1) -> Cost:
    """The cost of the quickest of some runs of a command."""
    costs = []
    for _ in range(repeats):
        start = time.perf_counter()
        quiet = subprocess.DEVNULL
        process = subprocess.Popen(list(map(str, command)), stdout=quiet, stderr=quiet)
        _, process.returncode, usage = os.wait4(process.pid, 0)
        if process.returncode:
            sys.exit(f"Failed: {' '.join(map(str, command))}")
        cpu = usage.ru_utime + usage.ru_stime
        costs.append(Cost(time.perf_counter() - start, cpu, usage.ru_maxrss / 1024))
    return min(costs)


def row(*cells: object) -> None:
    """Print a row of a Markdown table."""
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def seconds(work: Callable[[], object], clock: Callable[[], float] = time.process_time) -> float:
    """How long some work takes."""
    start = clock()
    work()
    return clock() - start

"""What the benchmarks share: the data, the timing of a command, and Markdown tables."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

PYTHON = [sys.executable, "-P"]  # in a clone, the source folder would hide an installed package
SEMIPARSE = [*PYTHON, "-m", "semiparse"]
LANGUAGES = ["de_gsd", "en_ewt", "fr_gsd", "ug_udt", "vi_vtb", "wo_wtb"]
CODES = [name[:2] for name in LANGUAGES]

QUICK = bool(os.environ.get("SEMIPARSE_BENCH_QUICK"))
"""Set by run.py --quick, which also slices the data: do as little as will show a fault."""


def data() -> Path:
    """The folder of the treebanks."""
    if not os.environ.get("SEMIPARSE_DATA"):
        sys.exit("Set SEMIPARSE_DATA to the folder that holds craft/ and ud/.")
    return Path(os.environ["SEMIPARSE_DATA"]).resolve()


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
    """The cost of the quickest of some runs of a command.

    A child's peak memory starts at its parent's, so measure that before loading anything.
    """
    costs, words = [], list(map(str, command))
    for _ in range(1 if QUICK else repeats):
        with tempfile.TemporaryFile("w+", errors="replace") as said:
            start = time.perf_counter()
            process = subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=said)
            _, process.returncode, usage = os.wait4(process.pid, 0)
            wall = time.perf_counter() - start
            if process.returncode:
                said.seek(0)
                sys.exit(f"Failed: {' '.join(words)}\n{said.read()[-2000:]}")
        megabytes = usage.ru_maxrss / 1024 ** (2 if sys.platform == "darwin" else 1)
        costs.append(Cost(wall, usage.ru_utime + usage.ru_stime, megabytes))
    return min(costs)


def seconds(work: Callable[[], object], clock: Callable[[], float] = time.process_time) -> float:
    """How long some work takes."""
    start = clock()
    work()
    return clock() - start


def timed(work, *arguments, **keywords):
    """What a function returns, and the CPU seconds that it and its child processes took."""
    start = time.process_time() + sum(os.times()[2:4])
    return work(*arguments, **keywords), time.process_time() + sum(os.times()[2:4]) - start


def note(text: str) -> None:
    """Print a paragraph."""
    print(f"\n{text}", flush=True)


def table(*headings: object) -> None:
    """Start a Markdown table."""
    print()
    row(*headings)
    row(*["---"] * len(headings))


def row(*cells: object) -> None:
    """Print a row of a Markdown table. A float gets one decimal, and an integer its commas."""
    forms = (".1f" if isinstance(c, float) else "," if isinstance(c, int) else "" for c in cells)
    print("|", " | ".join(map(format, cells, forms)), "|", flush=True)


def has(module: str, purpose: str, python: str = sys.executable) -> bool:
    """Whether a Python can find a module. If it cannot, say what is skipped."""
    test = f"import importlib.util as u; assert u.find_spec({module!r})"
    try:
        if not subprocess.run([python, "-c", test], capture_output=True).returncode:
            return True
        note(f"Skipped {purpose}: {python} has no module {module}.")
    except OSError as error:
        note(f"Skipped {purpose}: {python}: {error.strerror}.")
    return False

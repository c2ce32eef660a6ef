"""Where torch works, and in how many threads."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator

import torch

from semiparse.core.errors import SetupError


def device_of(choice: str) -> str:
    """The device for the parser's option."""
    if choice != "cpu" and torch.cuda.is_available():
        return f"cuda:{torch.cuda.current_device()}"  # by number, as each thread has its own
    if choice == "cuda":
        raise SetupError("torch finds no CUDA device here; add --set device=cpu")
    return "cpu"


@contextlib.contextmanager
def working(threads: int = 1, *, learning: bool = False) -> Iterator[None]:
    """Keeps torch to so many threads. With one, its sums come out the same every time."""
    before = torch.get_num_threads()
    if before != threads:
        torch.set_num_threads(threads)
    try:
        with torch.set_grad_enabled(learning):
            yield
    finally:
        if before != threads:
            torch.set_num_threads(before)

"""Spreads batches over threads, in order and in bounded memory."""

from __future__ import annotations

import itertools
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from semiparse.core.errors import SetupError

T = TypeVar("T")
R = TypeVar("R")


def cores() -> int:
    """How many cores this process may use."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def batches(items: Iterable[T], size: int) -> Iterator[list[T]]:
    """The items in lists of so many; the last may be shorter."""
    iterator = iter(items)
    while batch := list(itertools.islice(iterator, size)):
        yield batch


def ordered_map(function: Callable[[T], R], items: Iterable[T], jobs: int | None) -> Iterator[R]:
    """Like `map`, on ``jobs`` threads (by default one a core), reading only a little ahead."""
    if jobs is not None and jobs < 1:
        raise SetupError(f"jobs must be at least 1, or None for all cores, not {jobs}")
    iterator, jobs = iter(items), jobs or cores()
    # The first runs here: it does whatever set-up is lazy, once, and may be all there is.
    yield from map(function, itertools.islice(iterator, None if jobs == 1 else 1))
    pending: deque[Future[R]] = deque()
    executor = ThreadPoolExecutor(jobs)
    try:
        for item in iterator:
            pending.append(executor.submit(function, item))
            if len(pending) > 8 * jobs:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        executor.shutdown(cancel_futures=True)

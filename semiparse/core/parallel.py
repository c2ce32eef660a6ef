"""Spreads batches over threads or over a cluster, in order and in bounded memory."""

from __future__ import annotations

import contextlib
import importlib.util
import itertools
import os
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import ContextVar
from typing import TYPE_CHECKING, TypeVar

from semiparse.core.errors import SemiparseError, SetupError

if TYPE_CHECKING:
    from semiparse.core.cluster import Cluster

T = TypeVar("T")
R = TypeVar("R")

_TASK_SECONDS, _MOST_A_TASK = 0.25, 64
"""Quick items go to a cluster in groups, so that a task's work outweighs its cost."""

connected: ContextVar[Cluster | None] = ContextVar("cluster", default=None)
"""The cluster of the `cluster` block that this thread is in."""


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


def threads(jobs: int | None) -> int:
    """How many threads a caller's ``jobs`` asks for."""
    if jobs is not None and jobs < 1:
        raise SetupError(f"jobs must be at least 1, or None for all cores, not {jobs}")
    return jobs or cores()


@contextlib.contextmanager
def on_threads(function: Callable[[T], R], count: int) -> Iterator[Callable[[T], Future[R]]]:
    """Gives a way to start calls of a function on so many threads, and waits for them to end.

    Python tells only its main thread of Ctrl-C, so that is passed on to the calls under way.
    """
    busy: set[int] = set()
    lock, interrupted = threading.Lock(), False

    def call(item: T) -> R:
        try:
            with lock:
                if interrupted:
                    raise KeyboardInterrupt
                busy.add(threading.get_ident())
            return function(item)
        finally:
            with lock:
                busy.discard(threading.get_ident())

    executor, owner = ThreadPoolExecutor(count), threading.get_ident()
    try:
        yield lambda item: executor.submit(call, item)
    except KeyboardInterrupt:
        import ctypes

        with lock:
            interrupted = True
            for thread in busy:
                error = ctypes.py_object(KeyboardInterrupt)
                ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(thread), error)
        raise
    finally:
        # The garbage collector may close a generator in any thread, even in one of these.
        executor.shutdown(wait=threading.get_ident() == owner, cancel_futures=True)


def ordered_map(function: Callable[[T], R], items: Iterable[T], jobs: int | None) -> Iterator[R]:
    """Like `map`, on ``jobs`` threads (by default one a core), reading only a little ahead."""
    iterator, jobs = iter(items), threads(jobs)
    # The first runs here: it does whatever set-up is lazy, once, and may be all there is.
    yield from map(function, itertools.islice(iterator, None if jobs == 1 else 1))
    pending: deque[Future[R]] = deque()
    with on_threads(function, jobs) as start:
        for item in iterator:
            pending.append(start(item))
            if len(pending) > 8 * jobs:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


@contextlib.contextmanager
def cluster(address: str, *, timeout: float = 5.0) -> Iterator[None]:
    """In this block, parsing, scoring, dmv E-steps and experiments run on a Dask cluster.

    ``timeout`` is how many seconds to wait for its scheduler, and then for a first worker.
    """
    if not importlib.util.find_spec("distributed"):
        raise SetupError("a cluster needs Dask: pip install 'semiparse[cluster]'")
    from semiparse.core.cluster import Cluster

    with Cluster(address, timeout) as executor:
        token = connected.set(executor)
        try:
            yield
        finally:
            connected.reset(token)


def spread(
    function: Callable[[T], R], items: Iterable[T], jobs: int | None, keep: Iterable[object] = ()
) -> Iterator[R]:
    """Like `ordered_map`, but on the cluster if there is one, so the function must only return.

    Its grammars, and the values in ``keep``, stay on the workers for later calls.
    """
    executor = connected.get()
    if executor is None:
        return ordered_map(function, items, jobs)
    for value in keep:
        executor.keep(value)
    return _on_cluster(executor, function, iter(items))


def _on_cluster(executor: Cluster, function: Callable[[T], R], items: Iterator[T]) -> Iterator[R]:
    def work(group: list[T]) -> tuple[list[R], float, SemiparseError | None]:
        results, began = [], time.perf_counter()
        try:
            for item in group:
                results.append(function(item))
        except SemiparseError as error:  # the results before it still count
            return results, 0, error
        return results, (time.perf_counter() - began) / len(group), None

    pending: deque[Future[tuple[list[R], float, SemiparseError | None]]] = deque()
    size = 1
    while True:
        while len(pending) < 4 * executor.slots and (group := [*itertools.islice(items, size)]):
            pending.append(executor.submit(work, group))
        if not pending:
            return
        results, seconds, error = pending.popleft().result()
        yield from results
        if error:
            raise error
        size = min(int(_TASK_SECONDS / (seconds + 1e-9)) + 1, 2 * size, _MOST_A_TASK)

"""What travels to a cluster, and what a worker does with it.

A parcel is a function, a grammar or a corpus, as bytes. It may refer to other parcels by number. A
worker keeps the parcels that it has opened, so that a task need only name them.
"""

from __future__ import annotations

import io
import logging
import pickle
import threading
import time
from collections.abc import Callable, Collection, Sequence
from typing import Any, NamedTuple

import attrs
import cloudpickle

from semiparse.core.errors import SetupError, log
from semiparse.core.interfaces import Grammar
from semiparse.core.options import values_of

_FORGOTTEN_AFTER = 3600
"""Seconds, for the parcels of a client that was killed."""


def pack(value: object, number_of: Callable[[object], int | None] | None = None) -> bytes:
    """A value as bytes, with numbers for those of its contents that are parcels themselves."""

    class Pickler(cloudpickle.Pickler):  # type: ignore[misc]
        def persistent_id(self, inner: object) -> int | None:
            return number_of(inner) if number_of and inner is not value else None

    stream = io.BytesIO()
    try:
        pickler = (Pickler if number_of else cloudpickle.Pickler)(stream)
        pickler.dump(_Stored(value) if isinstance(value, Grammar) else value)
    except (pickle.PicklingError, TypeError) as error:
        raise SetupError(f"this cannot travel between machines: {error}") from error
    return stream.getvalue()


@attrs.frozen
class _Stored:
    """A grammar travels as what its model file holds, and not as the tables made from that."""

    grammar: Grammar

    def __reduce__(self) -> tuple[Any, ...]:
        return _restored, (type(self.grammar), values_of(self.grammar), *self.grammar.dump())


def _restored(cls: type[Grammar], options: dict[str, Any], data: Any, arrays: Any) -> Grammar:
    return cls(**options).restore(data, arrays)


class Task(NamedTuple):
    """A call to make on a worker."""

    client: str
    needs: Sequence[int]
    """The parcels, each after those that it refers to. The last is the function."""
    alive: Collection[int]
    """All of the client's parcels. Any other that is older than the newest can go."""
    arguments: bytes


class Outcome(NamedTuple):
    """What a worker sends back."""

    missing: Sequence[int] = ()
    """The parcels that it lacks. If there are any, it has done nothing."""
    value: Any = None
    error: Exception | None = None
    messages: Sequence[tuple[int, str]] = ()
    """What the call logged, with the levels."""


@attrs.define
class _Shelf:
    opened: dict[int, Any] = attrs.Factory(dict)
    lock: threading.Lock = attrs.Factory(threading.Lock)
    used: float = attrs.Factory(time.monotonic)

    def open(self, task: Task, brought: dict[int, bytes]) -> tuple[Any, list[int]]:
        """A task's function, or else the parcels that are missing."""
        opened = self.opened

        class Unpickler(pickle.Unpickler):
            def persistent_load(self, number: int) -> Any:
                return opened[number]

        with self.lock:
            newest = max(task.alive)
            for number in [n for n in opened if n < newest and n not in task.alive]:
                del opened[number]
            if missing := [n for n in task.needs if n not in opened and n not in brought]:
                return None, missing
            for number in task.needs:
                if number not in opened:
                    try:
                        opened[number] = Unpickler(io.BytesIO(brought[number])).load()
                    except ImportError as error:
                        raise SetupError(f"a worker lacks a package: {error}") from None
            return opened[task.needs[-1]], []


class _Listener(logging.Handler):
    """Collects what one thread logs."""

    def __init__(self) -> None:
        super().__init__()
        self.thread = threading.get_ident()
        self.messages: list[tuple[int, str]] = []

    def emit(self, record: logging.LogRecord) -> None:
        if record.thread == self.thread:
            self.messages.append((record.levelno, record.getMessage()))


_shelves: dict[str, _Shelf] = {}


def forget(client: str) -> None:
    """On a worker: drop a client's parcels."""
    _shelves.pop(client, None)


def perform(packed: bytes, numbers: Sequence[int], *parcels: bytes) -> tuple[str, bytes]:
    """On a worker: do a `Task` that brings some parcels. Gives its address and the `Outcome`."""
    from distributed import get_worker

    task: Task = pickle.loads(packed)
    for client, other in list(_shelves.items()):
        if time.monotonic() - other.used > _FORGOTTEN_AFTER:
            forget(client)
    shelf = _shelves.setdefault(task.client, _Shelf())
    shelf.used = time.monotonic()
    listener = _Listener()
    log.addHandler(listener)
    try:
        function, missing = shelf.open(task, dict(zip(numbers, parcels, strict=True)))
        arguments, keywords = pickle.loads(task.arguments)
        value = None if missing else function(*arguments, **keywords)
        outcome = pack(Outcome(missing, value, None, listener.messages))
    except Exception as error:
        outcome = pack(Outcome((), None, error, listener.messages))
    finally:
        log.removeHandler(listener)
    return get_worker().address, outcome

"""Lets the members of one model do once whatever they would all do alike."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from typing import Any, TypeVar

T = TypeVar("T")

_latest: ContextVar[dict[object, Any] | None] = ContextVar("shared", default=None)


@contextlib.contextmanager
def sharing() -> Iterator[None]:
    """In this block and this thread, `shared` remembers the latest result of each function."""
    token = _latest.set({})
    try:
        yield
    finally:
        _latest.reset(token)


def shared(make: Callable[[], T], *inputs: object) -> T:
    """The result of ``make``, which must depend on the inputs alone, and never change.

    Numbers and strings are compared by value, and other inputs by identity.
    """
    if (latest := _latest.get()) is None:
        return make()
    key = [(x,) if isinstance(x, int | float | str) else id(x) for x in inputs]
    if latest.get(make.__code__, [None])[0] != key:
        latest[make.__code__] = key, make(), inputs  # held, so that no id is used again
    result: T = latest[make.__code__][1]
    return result

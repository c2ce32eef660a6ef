"""One writer at a time in a folder."""

from __future__ import annotations

import contextlib
import sqlite3
from collections.abc import Iterator
from pathlib import Path

from semiparse.core.errors import SetupError

_PATIENCE = 0.1
"""Seconds to wait. With none, two who come at the same moment may both be refused."""


@contextlib.contextmanager
def locked(folder: Path, busy: str) -> Iterator[None]:
    """Hold a folder, or raise a `SetupError` that says ``busy`` if another thread or process does.

    The lock is SQLite's, which works on every system and ends with its process.
    """
    with contextlib.ExitStack() as stack:
        try:
            lock = sqlite3.connect(folder / ".lock", _PATIENCE, check_same_thread=False)
            stack.callback(lock.close)
            lock.executescript("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE")
        except sqlite3.Error as error:
            taken = error.sqlite_errorname == "SQLITE_BUSY"
            raise SetupError(busy if taken else f"{folder}: cannot be locked: {error}") from None
        yield

"""Encodings on disk, in one SQLite file that only its owner can read.

Sentences that were trained on push out those least lately used. Sentences that were only parsed
take at most a quarter of the room, and push out only their like, once unused for an hour. So a
pool that is parsed again and again stays, and a large text passes by.
"""

from __future__ import annotations

import contextlib
import math
import os
import sqlite3
import sys
import time
import zlib
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from semiparse.core.errors import SetupError, log

FOLDER, LIMIT = "SEMIPARSE_CACHE", "SEMIPARSE_CACHE_MB"

_FILE = "1.sqlite"
"""Its number must change whenever the same key would get another encoding."""
_MEGABYTES = 4000
_PARSED_SHARE, _STALE = 0.25, 3600
_OVERHEAD = 1200
"""The most bytes that an entry takes beside its own."""
_SCHEMA = """
PRAGMA page_size = 1024;
PRAGMA auto_vacuum = FULL;
PRAGMA synchronous = NORMAL;
CREATE TABLE IF NOT EXISTS entries (
    id INTEGER PRIMARY KEY, key BLOB UNIQUE, trained INTEGER, used REAL, size INTEGER, crc INTEGER
);
CREATE TABLE IF NOT EXISTS blobs (id INTEGER PRIMARY KEY, data BLOB);
CREATE INDEX IF NOT EXISTS ages ON entries (trained, used, size);
CREATE TRIGGER IF NOT EXISTS dropped AFTER DELETE ON entries
BEGIN DELETE FROM blobs WHERE id = old.id; END;
"""

_warned: set[Path] = set()


def folder() -> Path:
    """The user's own folder for what semiparse can make again."""
    if own := os.environ.get(FOLDER):
        return Path(own)
    usual = {"darwin": "~/Library/Caches", "win32": "~/AppData/Local"}.get(sys.platform, "~/.cache")
    return Path(os.environ.get("XDG_CACHE_HOME") or usual).expanduser() / "semiparse"


class Cache:
    """Bytes by key. Any number of threads and processes may use it, and no fault in it is fatal."""

    def __init__(self) -> None:
        text = os.environ.get(LIMIT, "").strip() or str(_MEGABYTES)
        try:
            self._limit = float(text) * 1e6
        except ValueError:
            self._limit = -1
        if not 0 <= self._limit < math.inf:
            raise SetupError(f"{LIMIT} must be a number of megabytes, or 0 for none, not {text!r}")
        self.path = folder() / "encodings" / _FILE

    @contextlib.contextmanager
    def _forgiving(self) -> Iterator[None]:
        try:
            yield
        except (OSError, sqlite3.Error) as error:
            name = getattr(error, "sqlite_errorname", "")
            if name.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
                with contextlib.suppress(OSError):
                    self.path.unlink()
            if self.path not in _warned:
                _warned.add(self.path)
                log.warning("the cache %s was passed over: %s", self.path, error)

    @contextlib.contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        self.path.parent.mkdir(0o700, parents=True, exist_ok=True)
        if hasattr(os, "getuid") and self.path.parent.stat().st_uid != os.getuid():
            raise PermissionError("its folder is another user's")
        self.path.parent.chmod(0o700)
        with contextlib.suppress(FileExistsError):
            self.path.touch(0o600, exist_ok=False)
        with contextlib.closing(sqlite3.connect(self.path, 30, isolation_level=None)) as db:
            db.executescript(_SCHEMA)
            db.execute("BEGIN IMMEDIATE")
            yield db
            db.execute("COMMIT")

    def get(self, keys: Sequence[bytes], trained: bool) -> dict[bytes, bytes]:
        """What it has for some keys."""
        found: dict[bytes, bytes] = {}
        if self._limit:
            with self._forgiving(), self._transaction() as db:
                query = "SELECT id, crc, data FROM entries JOIN blobs USING (id) WHERE key = ?"
                touch = "UPDATE entries SET used = ?, trained = max(trained, ?) WHERE id = ?"
                for key in keys:
                    for id, crc, data in db.execute(query, [key]).fetchall():
                        if isinstance(data, bytes) and zlib.crc32(data) == crc:
                            found[key] = data
                            db.execute(touch, [time.time(), trained, id])
                        else:
                            db.execute("DELETE FROM entries WHERE id = ?", [id])
        return found

    def put(self, items: Mapping[bytes, bytes], trained: bool) -> None:
        """Keep some bytes, as far as there is room."""
        if not (self._limit and items):
            return
        sizes = [len(data) + len(data) // 200 + _OVERHEAD for data in items.values()]
        with self._forgiving(), self._transaction() as db:
            room = self._room(db, sum(sizes), trained)
            insert = "INSERT OR IGNORE INTO entries VALUES (NULL, ?, ?, ?, ?, ?)"
            for (key, data), size in zip(items.items(), sizes, strict=True):
                if size <= room:
                    added = db.execute(insert, [key, trained, time.time(), size, zlib.crc32(data)])
                    if added.rowcount:
                        db.execute("INSERT INTO blobs VALUES (?, ?)", [added.lastrowid, data])
                        room -= size

    def _room(self, db: sqlite3.Connection, wanted: int, trained: bool) -> float:
        """How many bytes may be added, after dropping what may go to make room for so many."""
        totals = "SELECT total(size), total(size * NOT trained) FROM entries"
        held, parsed = db.execute(totals).fetchone()
        oldest = "SELECT id, trained, used, size FROM entries ORDER BY trained, used"
        dropped, stale = [], time.time() - _STALE

        def room() -> float:
            share = math.inf if trained else self._limit * _PARSED_SHARE - parsed
            return float(min(self._limit - held, share))

        with contextlib.closing(db.execute(oldest)) as rows:
            for id, was_trained, used, size in rows:
                may_go = trained or (not was_trained and used < stale) or held > self._limit
                if room() >= wanted or not may_go:
                    break
                dropped.append([id])
                held, parsed = held - size, parsed - size * (not was_trained)
        db.executemany("DELETE FROM entries WHERE id = ?", dropped)
        return room()

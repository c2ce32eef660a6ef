"""The database. A change is on the disk before `Store.writing` ends."""

from __future__ import annotations

import contextlib
import hashlib
import json
import queue
import random
import sqlite3
import threading
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Self

import attrs

from semiparse.core.errors import InputError, Place, SemiparseError
from semiparse.core.files import StrPath, scratch_beside
from semiparse.workbench.draft import Draft
from semiparse.workbench.settings import Settings

FILE = "workbench.sqlite"
VERSION = 1
FINAL = ""
"""The seat of a sentence's imported, reviewed or adjudicated copy."""
FREE = "retired = 0 AND repeated = 0 AND takers = 0"
"""The condition for a sentence that can be served."""

_SOURCE_FAULTS = ("SQLITE_IOERR_READ", "SQLITE_IOERR_SHORT_READ")
_APPLICATION = int.from_bytes(b"smpw")


class StoreError(SemiparseError):
    """The database could not be read or written."""


@attrs.frozen
class Copy:
    """One seat's annotation of a sentence."""

    sentence: int
    seat: str
    author: str
    draft: Draft
    status: str = "open"
    note: str = ""
    revision: int = 0
    time: float = 0.0
    seconds: float = 0.0
    served: bool = False
    """Whether it was handed out as the next sentence, and not looked up."""
    undo: list[Any] = attrs.Factory(list)
    redo: list[Any] = attrs.Factory(list)

    @property
    def untouched(self) -> bool:
        """Whether it is only a lease, with no work in it."""
        return self.status == "open" and not self.undo and not self.redo

    @staticmethod
    def of(row: sqlite3.Row) -> Copy:
        """The copy in a row of annotations."""
        fields = {field.name: row[field.name] for field in attrs.fields(Copy)}
        fields |= {name: json.loads(row[name]) for name in ("undo", "redo")}
        fields["draft"] = Draft.load(row["draft"])
        return Copy(**fields)


def key_of(draft: Draft) -> bytes:
    """The hash by which copies of a sentence are found."""
    return hashlib.blake2b(draft.key.encode(), digest_size=12).digest()


class Connection(sqlite3.Connection):
    """A connection, with the statements that more than one module needs."""

    def one(self, query: str, *values: Any) -> Any:
        """The first cell of a query's result, or None."""
        row = self.execute(query, values).fetchone()
        return row[0] if row else None

    def all(self, query: str, *values: Any) -> list[sqlite3.Row]:
        """The rows of a query's result."""
        return self.execute(query, values).fetchall()

    def insert(self, table: str, **cells: Any) -> int:
        """Add a row, and return its id."""
        names, places = ", ".join(cells), ", ".join("?" * len(cells))
        query = f"INSERT INTO {table} ({names}) VALUES ({places})"
        return self.execute(query, tuple(cells.values())).lastrowid or 0

    def meta(self, key: str) -> Any:
        """A value that there is only one of."""
        return self.one("SELECT value FROM meta WHERE key = ?", key)

    def set_meta(self, key: str, value: Any) -> None:
        """Store such a value."""
        self.execute("INSERT OR REPLACE INTO meta VALUES (?, ?)", (key, value))

    def wake_trainer(self) -> None:
        """Note that there is something new to learn from or choose from."""
        self.execute("UPDATE meta SET value = value + 1 WHERE key = 'generation'")

    def add_sentence(self, draft: Draft, rng: random.Random, **cells: Any) -> int:
        """Store a sentence, given at least its position, name and split."""
        drawn = {"lot": rng.random(), "dice": rng.random()}
        given = any(mark.lock for mark in draft.marks)
        own = {"key": key_of(draft), "text": draft.text, "draft": draft.dump(), "given": given}
        return self.insert("sentences", **drawn | own | cells)

    def copies(self, sentence: int) -> dict[str, Copy]:
        """A sentence's copies, by seat."""
        rows = self.all("SELECT * FROM annotations WHERE sentence = ? ORDER BY rowid", sentence)
        return {row["seat"]: Copy.of(row) for row in rows}

    def save(self, copy: Copy, annotator: str, action: str) -> Copy:
        """Add a state to the history and make it the present one. Returns it with its revision."""
        names = ("sentence", "seat", "author", "status", "note")
        cells = {name: getattr(copy, name) for name in names}
        cells |= {"draft": copy.draft.dump(), "time": time.time()}
        cells["revision"] = self.insert("edits", annotator=annotator, action=action, **cells)
        cells |= {"seconds": copy.seconds, "served": copy.served}
        cells |= {"undo": json.dumps(copy.undo), "redo": json.dumps(copy.redo)}
        self.drop(copy)
        self.insert("annotations", **cells)
        return attrs.evolve(copy, revision=cells["revision"], time=cells["time"])

    def drop(self, copy: Copy) -> None:
        """Free a seat. Its history stays."""
        query = "DELETE FROM annotations WHERE sentence = ? AND seat = ?"
        self.execute(query, (copy.sentence, copy.seat))


class Store:
    """A workbench's folder, open. Any number of threads and processes may use it at once."""

    def __init__(self, folder: StrPath, settings: Settings | None = None) -> None:
        """Open the database or, given settings, make it."""
        self.folder = Path(folder)
        self.path = self.folder / FILE
        self._idle: queue.SimpleQueue[Connection] = queue.SimpleQueue()
        self._turn = threading.Lock()  # SQLite would have waiting writers sleep and try again
        self._stored = ""
        if settings:
            self._create(settings)
        elif not self.path.is_file():
            cause = "there is no workbench here; semiparse init makes one"
            raise InputError(cause, Place(str(folder)))
        with self.reading() as db:
            if db.one("PRAGMA application_id") != _APPLICATION:
                raise InputError("this is not a workbench's database", Place(str(self.path)))
            if (version := db.one("PRAGMA user_version")) > VERSION:
                cause = f"this workbench has version {version}, which needs a newer semiparse"
                raise InputError(cause, Place(str(self.path)))
            self.refresh(db)

    def _create(self, settings: Settings) -> None:
        schema = Path(__file__).with_name("schema.sql").read_text()
        marks = f"PRAGMA application_id = {_APPLICATION}; PRAGMA user_version = {VERSION};"
        with self._connection() as db:
            db.executescript(f"BEGIN; {marks} {schema} COMMIT;")
            db.set_meta("settings", settings.dump())

    def refresh(self, db: Connection) -> None:
        """Take in the settings, which another process may have changed."""
        if (stored := db.meta("settings")) != self._stored:
            self.settings: Settings = Settings.load(stored)
            self._stored = stored

    @contextlib.contextmanager
    def _connection(self) -> Iterator[Connection]:
        try:
            try:
                db = self._idle.get_nowait()
            except queue.Empty:
                db = sqlite3.connect(
                    self.path, 30, isolation_level=None, check_same_thread=False, factory=Connection
                )
                db.row_factory = sqlite3.Row
                db.create_function("folded", 1, str.casefold)  # lower() knows only ASCII
                pragmas = "journal_mode = WAL", "synchronous = FULL", "fullfsync = ON"
                db.executescript("".join(f"PRAGMA {pragma};" for pragma in pragmas))
            try:
                yield db
            finally:
                db.rollback()
                self._idle.put(db)
        except sqlite3.DatabaseError as error:
            raise StoreError(f"{self.path}: {error}") from error

    @contextlib.contextmanager
    def reading(self) -> Iterator[Connection]:
        """A connection that sees one moment of the database."""
        with self._connection() as db:
            db.execute("BEGIN")
            yield db

    @contextlib.contextmanager
    def writing(self) -> Iterator[Connection]:
        """A connection whose changes are all made, or none."""
        with self._turn, self._connection() as db:
            db.execute("BEGIN IMMEDIATE")
            yield db
            db.commit()

    def checkpoint(self) -> None:
        """Bring the main file up to date with its log."""
        with self._connection() as db:
            db.all("PRAGMA wal_checkpoint(PASSIVE)")

    def back_up(self, path: StrPath) -> None:
        """Copy one moment of the database to a new file, even while people are at work."""
        target = Path(path)
        if target.exists():
            raise InputError("a backup needs a name that is not taken", Place(str(path)))
        with scratch_beside(target) as scratch, self._connection() as db:
            try:
                with contextlib.closing(sqlite3.connect(scratch / FILE)) as copy:
                    db.backup(copy)
            except sqlite3.OperationalError as error:
                if error.sqlite_errorname in _SOURCE_FAULTS:
                    raise
                raise OSError(str(error)) from None
            (scratch / FILE).replace(target)

    def close(self) -> None:
        """Close the connections, which leaves all in the one file."""
        while not self._idle.empty():
            self._idle.get().close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

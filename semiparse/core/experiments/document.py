"""A TOML file whose values are checked strictly, with the line of any fault."""

from __future__ import annotations

import bisect
import contextlib
import math
import tomllib
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

from semiparse.core.errors import InputError, Place, SetupError, unknown
from semiparse.core.files import StrPath, display_name, parse_toml, read_text

MAX_LINES = 5000

Keys = tuple[str, ...]


class Kind(NamedTuple):
    """What a value must be."""

    wanted: str
    accepts: Callable[[Any], bool]


def whole(least: int) -> Kind:
    """A whole number from some number up."""
    return Kind(f"a whole number, at least {least}", lambda v: type(v) is int and v >= least)


def up_to(most: float) -> Kind:
    """A positive number."""
    wanted = f"a number above 0 and at most {most}"
    return Kind(wanted, lambda v: type(v) in (int, float) and 0 < v <= most)


def list_of(kind: Kind, wanted: str) -> Kind:
    """A list that is not empty."""
    return Kind(wanted, lambda v: type(v) in (list, tuple) and v and all(map(kind.accepts, v)))


TEXT = Kind("text in quotes", lambda v: type(v) is str and bool(v.strip()) and "\0" not in v)
FLAG = Kind("true or false, without quotes", lambda v: type(v) is bool)
TABLE = Kind("a table", lambda v: type(v) is dict)
SCALAR = Kind(
    "text, a number, true or false",
    lambda v: type(v) in (str, int, bool) or (type(v) is float and not math.isnan(v)),
)


def check(key: str, value: object, kinds: Mapping[str, Kind]) -> None:
    """Refuse a key that is not known, or a value of the wrong kind."""
    if key not in kinds:
        raise unknown("key", key, kinds)
    if not kinds[key].accepts(value):
        raise SetupError(f"{key} must be {kinds[key].wanted}, not {value!r:.80}")


class Document:
    """A TOML file."""

    def __init__(self, path: StrPath) -> None:
        self.name, text = display_name(path), read_text(path)
        self._lines = text.split("\n")
        if len(self._lines) > MAX_LINES + 1:
            raise InputError(f"this is over the limit of {MAX_LINES:,} lines", Place(self.name))
        self._root = parse_toml(text, self.name)

    def table(self, keys: Keys, kinds: Mapping[str, Kind]) -> dict[str, Any]:
        """A table, checked. One that is not there is empty."""
        table = dict(_at(self._root, keys) or {})
        for key, value in table.items():
            with self.blaming(*keys, key):
                check(key, value, kinds)
        return table

    @contextlib.contextmanager
    def blaming(self, *keys: str) -> Iterator[None]:
        """Give any `SetupError` the place of a key."""
        try:
            yield
        except SetupError as error:
            raise InputError(str(error), self.place(keys)) from None

    def place(self, keys: Keys) -> Place:
        """Where a key stands. `tomllib` does not say, so find the shortest start that has it."""

        def parsed(count: int) -> tuple[int, dict[str, Any]]:
            while True:  # a value of several lines may be cut short
                with contextlib.suppress(tomllib.TOMLDecodeError):
                    return count, tomllib.loads("\n".join(self._lines[:count]))
                count -= 1

        if not keys or _at(self._root, keys) is None:
            return Place(self.name)
        counts = range(len(self._lines) + 1)
        end = bisect.bisect(counts, False, key=lambda n: _at(parsed(n)[1], keys) is not None)
        return Place(self.name, parsed(end - 1)[0] + 1)


def _at(table: Any, keys: Keys) -> Any:
    for key in keys:
        table = table.get(key) if isinstance(table, dict) else None
    return table

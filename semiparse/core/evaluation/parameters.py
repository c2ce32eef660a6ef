"""EVALB's parameter files."""

from __future__ import annotations

import itertools
from typing import Any

import attrs

from semiparse.core.errors import InputError, Place, log, unknown
from semiparse.core.files import StrPath, display_name, read_lines

Pairs = frozenset[frozenset[str]]

MAX_LINES = 5000


def category(label: str) -> str:
    """A phrase label as EVALB cuts it, whatever the tag set."""
    return label.partition("-")[0].partition("=")[0]


@attrs.frozen(kw_only=True)
class Parameters:
    """Each field is a key of the file, in lower case, and has EVALB's default."""

    debug: int = 0
    max_error: int = 10
    cutoff_len: int = 40
    labeled: int = 1
    delete_label: frozenset[str] = frozenset()
    delete_label_for_length: frozenset[str] = frozenset()
    quote_label: frozenset[str] = frozenset()
    eq_label: Pairs = frozenset()
    eq_word: Pairs = frozenset()

    @classmethod
    def load(cls, path: StrPath) -> Parameters:
        """Read a file of ``KEY value`` lines and ``#`` comments."""
        fields: dict[str, Any] = attrs.asdict(cls(), recurse=False)
        place = None
        for number, line in enumerate(read_lines(path), 1):
            key, *values = line.split() or ["#"]
            if key.startswith("#"):
                continue
            place, name = Place(display_name(path), number), key.lower()
            if number > MAX_LINES:
                raise InputError(f"this file is over the limit of {MAX_LINES:,} lines", place)
            if name not in fields:
                raise InputError(str(unknown("key", key, map(str.upper, fields))), place)
            # The Penn Treebank has the tag "#", so a comment can start only after the values.
            needed = 2 if name.startswith("eq_") else 1
            values[needed:] = itertools.takewhile(lambda v: v[0] != "#", values[needed:])
            if len(values) != needed:
                cause = f"{key} takes {'two values' if needed == 2 else 'one value'} a line"
                raise InputError(f"{cause}, and this line has {len(values)}", place)
            if not isinstance(fields[name], int):
                fields[name] |= {frozenset(values) if needed == 2 else values[0]}
            elif values[0].isdecimal() and len(values[0]) < 20:
                fields[name] = int(values[0])
            else:
                raise InputError(f"{key} takes a whole number, not {values[0]!r}", place)
        if place is None:
            log.warning(
                "%s sets no parameters, so every bracket and word counts", display_name(path)
            )
        return cls(**fields)

    def same_label(self, one: str, other: str) -> bool:
        """Whether two labels or tags are equal, or named together on an ``EQ_LABEL`` line."""
        return one == other or frozenset((one, other)) in self.eq_label

    def same_word(self, one: str, other: str) -> bool:
        """The same for words and ``EQ_WORD``."""
        return one == other or frozenset((one, other)) in self.eq_word

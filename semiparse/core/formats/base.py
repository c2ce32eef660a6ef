"""What every format is made of: a reader over lines and a writer of one sentence."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Literal, TypeVar

import attrs

from semiparse.core.data import Formalism, Sentence
from semiparse.core.errors import InputError, Place
from semiparse.core.tagset import PENN, TagSet

if TYPE_CHECKING:
    from semiparse.core.interfaces import Tokenizer

Purpose = Literal["trees", "words", "tags", "parses"]

UNKNOWN = "_"
"""Stands for a tag or label that is not known, where a format needs one."""

SPACE = "␣"
"""Stands for a space inside a word, where a format splits at spaces."""

BLANKS = " \t\n\r\f\v"
"""What separates words. A no-break space does not."""

_TOKEN = re.compile(f"[^{BLANKS}]+")
_BLANK = re.compile(f"[{BLANKS}]")

K = TypeVar("K")
V = TypeVar("V")


class _Memo(dict[K, V]):
    def __init__(self, function: Callable[[K], V]) -> None:
        self.function = function

    def __missing__(self, key: K) -> V:
        if len(self) > 100_000:
            self.clear()
        value = self[key] = self.function(key)
        return value


def memoized(function: Callable[[K], V]) -> Callable[[K], V]:
    """A bounded cache for inner loops: a hit is one dictionary look-up, unlike `lru_cache`'s."""
    return _Memo(function).__getitem__


@memoized
def known(label: str) -> str | None:
    """A tag or label as it was read, or None for `UNKNOWN`. Equal ones share one object."""
    return None if label == UNKNOWN else label


def tokens(text: str) -> list[str]:
    """Text split at ASCII spaces and tabs. Other spaces count only where they stand alone."""
    return [token for token in _TOKEN.findall(text) if not token.isspace()]


def one_token(word: str, space: str = SPACE) -> str:
    """A word that `tokens` will not split."""
    if word.isalnum():
        return word
    return _BLANK.sub(space, word) if word.strip() else space


def stop(error: InputError) -> None:
    """The usual answer to a fault."""
    raise error from None


@attrs.frozen
class Source:
    """One file, and how to read it."""

    lines: Iterable[str]
    name: str
    tagset: TagSet = PENN
    purpose: Purpose = "trees"
    tokenized: bool = False
    tokenizer: str | Tokenizer | None = None
    on_fault: Callable[[InputError], None] = stop
    """If this returns, the reader goes on with the next sentence."""

    def fault(self, cause: str, line: int) -> None:
        """Report a faulty sentence."""
        self.on_fault(InputError(cause, Place(self.name, line)))

    def by_line(self, parse: Callable[[list[str], Place], Sentence]) -> Iterator[Sentence]:
        """The sentences of a format that has one a line, from each line's tokens."""
        for number, line in enumerate(self.lines, 1):
            if found := tokens(line):
                try:
                    yield parse(found, Place(self.name, number))
                except InputError as error:
                    self.on_fault(error)


@attrs.define
class Output:
    """The state of one file that is being written."""

    count: int = 0
    """The number of the sentence in hand, from 1."""
    notes: Counter[str] = attrs.Factory(Counter)
    """Warnings for the end, each with the number of sentences that it concerns."""


@attrs.frozen
class Format:
    """A file format."""

    name: str
    extensions: tuple[str, ...]
    formalism: Formalism | None
    """The kind of tree that it can hold."""
    read: Callable[[Source], Iterator[Sentence]] = attrs.field(repr=False)
    write: Callable[[Sentence, Output], str] = attrs.field(repr=False)

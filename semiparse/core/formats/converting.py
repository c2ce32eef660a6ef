"""Copies sentences from files to another file: all of them, or those that are picked."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from semiparse.core.data import Sentence
from semiparse.core.errors import InputError, Place
from semiparse.core.files import StrPath, display_name
from semiparse.core.formats import files_of, read, write


def refuse_overwriting(
    paths: StrPath | Iterable[StrPath], output: StrPath, format: str | None = None
) -> None:
    """Raise an `InputError` if the output is one of the input files, under any name."""
    if str(output) == "-" or not Path(output).is_file():
        return
    if any(str(path) != "-" and Path(output).samefile(path) for path in files_of(paths, format)):
        raise InputError("the output would replace the input; choose another", Place(str(output)))


def convert(path: StrPath, output: StrPath, *, to: str | None = None, **reading: Any) -> int:
    """Write a file or folder in another format, and return the number of sentences."""
    refuse_overwriting(path, output, reading.get("format"))
    return write(read(path, **reading), output, format=to)


def read_from(path: StrPath, first: str, **reading: Any) -> Iterator[Sentence]:
    """The sentences from the one with this number, counted from 1, or this id, to the end."""
    sentences = read(path, **reading)
    count = 0
    for count, sentence in enumerate(sentences, 1):
        if first in (str(count), sentence.id):
            yield sentence
            yield from sentences
            return
    cause = f"none of its {count:,} sentences has the number or id {first!r}"
    raise InputError(cause if count else "it has no sentences", Place(display_name(path)))

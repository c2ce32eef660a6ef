"""Copies sentences from files to another file: all of them, or those that are picked."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, TypeGuard

from semiparse.core.data import ConstituencyTree, Sentence
from semiparse.core.errors import InputError, Place, SetupError
from semiparse.core.files import StrPath, display_name
from semiparse.core.formats import files_of, format_of, read, write
from semiparse.core.heads import heads_for, to_dependencies

_SAMPLE = 4096


def refuse_overwriting(
    paths: StrPath | Iterable[StrPath], output: StrPath, format: str | None = None
) -> None:
    """Raise an `InputError` if the output is one of the input files, under any name."""
    if str(output) == "-" or not Path(output).is_file():
        return
    if any(str(path) != "-" and Path(output).samefile(path) for path in files_of(paths, format)):
        raise InputError("the output would replace the input; choose another", Place(str(output)))


def convert(
    path: StrPath,
    output: StrPath,
    *,
    to: str | None = None,
    heads: StrPath | None = None,
    save_heads: StrPath | None = None,
    **reading: Any,
) -> int:
    """Write a file or folder in another format, and return the number of sentences.

    In a format for dependencies, constituency trees get arcs from ``heads`` (see `heads_for`).
    """
    refuse_overwriting(path, output, reading.get("format"))
    if save_heads:
        refuse_overwriting(path, save_heads, reading.get("format"))
        if Path(save_heads).resolve() == Path(output).resolve():
            raise SetupError("the trees and the head table need two different outputs")
    sentences = read(path, **reading)
    if format_of(output, to).formalism == "dependency":
        sentences = _with_arcs(sentences, heads, save_heads, Place(display_name(path)))
    elif heads or save_heads:
        raise SetupError("heads are used only for output in CoNLL-U or CoNLL-X; try --to conllu")
    return write(sentences, output, format=to)


def _is_bracketed(sentence: Sentence) -> TypeGuard[ConstituencyTree]:
    return isinstance(sentence, ConstituencyTree) and sentence.complete


def _with_arcs(
    sentences: Iterator[Sentence], heads: StrPath | None, save: StrPath | None, place: Place
) -> Iterator[Sentence]:
    """The sentences, with complete constituency trees converted. The first ones pick the rules."""
    for first in sentences:
        if _is_bracketed(first):
            sample = [first, *itertools.islice(sentences, _SAMPLE - 1)]
            rules = heads_for(heads or "auto", list(filter(_is_bracketed, sample)))
            for sentence in itertools.chain(sample, sentences):
                yield to_dependencies(sentence, rules) if _is_bracketed(sentence) else sentence
            if save:
                rules.save(save)
            return
        yield first
    if heads or save:
        raise InputError("it has no complete constituency trees to find heads in", place)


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

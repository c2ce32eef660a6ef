"""Reading and writing sentences and trees, one at a time, in any of the file formats."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, get_args

from semiparse.core.data import Sentence, Tree
from semiparse.core.errors import InputError, Place, log, unknown
from semiparse.core.files import (
    StrPath,
    display_name,
    extension_of,
    output_name,
    read_lines,
    reason,
    write_text,
)
from semiparse.core.formats import brackets, conllu, conllx, corpus_search, partial, tagged, text
from semiparse.core.formats.base import Format, Output, Purpose, Source, stop
from semiparse.core.tagset import TagSet

if TYPE_CHECKING:
    from semiparse.core.interfaces import Tokenizer

__all__ = ["FORMATS", "Format", "files_of", "format_of", "is_model", "read", "write"]

FORMATS: tuple[Format, ...] = tuple(
    module.FORMAT for module in (brackets, corpus_search, conllu, conllx, tagged, text, partial)
)

_BY_EXTENSION = {extension: f for f in FORMATS for extension in f.extensions}
_BY_NAME = {f.name: f for f in FORMATS} | {e[1:]: f for e, f in _BY_EXTENSION.items()}
_NOT_DATA = {"readme", "license", "licence"}


def is_model(path: StrPath) -> bool:
    """Whether a file's name is that of a model."""
    return extension_of(path) in (".pcfg", ".spm")


def format_of(path: StrPath, format: str | None = None) -> Format:
    """The format that is named, or else that of the file's extension. For ``-`` that is text."""
    if format:
        if found := _BY_NAME.get(format.lower().replace("-", "").lstrip(".")):
            return found
        raise unknown("format", format, _BY_NAME)
    if str(path) == "-":
        return text.FORMAT
    if found := _BY_EXTENSION.get(extension_of(path)):
        return found
    if is_model(path):
        raise InputError("this names a model, where sentences or trees belong", Place(str(path)))
    raise InputError(
        f"the name does not tell the format. End it in one of {' '.join(_BY_EXTENSION)}, "
        f"or give --format (for output, --to) with one of: {', '.join(f.name for f in FORMATS)}",
        Place(str(path)),
    )


def files_of(paths: StrPath | Iterable[StrPath], format: str | None = None) -> list[StrPath]:
    """The files that paths stand for. Each must exist, and a folder must hold some."""
    files: list[StrPath] = []
    for path in [paths] if isinstance(paths, str | os.PathLike) else paths:
        try:
            if str(path) != "-" and os.stat(path) and Path(path).is_dir():  # noqa: PTH116
                files += _folder(Path(path), format)
            else:
                files.append(path)
        except OSError as error:
            place = Place(str(error.filename or path))
            raise InputError(f"cannot be read: {reason(error)}", place) from None
    return files


def _visible(folder: Path, seen: set[Path]) -> Iterator[Path]:
    seen.add(real := folder.resolve())
    for path in sorted(folder.iterdir()):
        if path.name.startswith("."):
            continue
        if not path.is_dir():
            yield path
        elif not (path.resolve() in seen or path.resolve() in real.parents):  # links may lead back
            yield from _visible(path, seen)


def _folder(folder: Path, format: str | None) -> list[Path]:
    files = [path for path in _visible(folder, set()) if path.stem.lower() not in _NOT_DATA]
    extensions = format_of(folder, format).extensions if format else tuple(_BY_EXTENSION)
    found = [path for path in files if extension_of(path) in extensions]
    if format and not found:
        found = [path for path in files if not is_model(path)]
    if not found:
        cause = f"this folder has no file that ends in any of {' '.join(extensions)}"
        raise InputError(cause, Place(str(folder)))
    return found


def read(
    paths: StrPath | Iterable[StrPath],
    *,
    format: str | None = None,
    tokenized: bool = False,
    tokenizer: str | Tokenizer | None = None,
    tagset: StrPath | TagSet | None = None,
    purpose: Purpose = "trees",
    on_fault: Callable[[InputError], None] = stop,
) -> Iterator[Sentence]:
    """The sentences or trees of files and folders, in order. ``-`` is standard input.

    With the purpose ``trees``, trees are validated and those with no words are skipped. With
    ``words`` they are not validated. With ``parses``, a tree with no words keeps its place.
    With ``tags``, only words and tags are wanted, and heads and other columns are not even read.
    ``on_fault`` is given each faulty sentence's error; if it returns, reading goes on.
    """
    if purpose not in get_args(Purpose):
        raise unknown("purpose", purpose, get_args(Purpose))
    files = [(path, format_of(path, format)) for path in files_of(paths, format)]
    options = (TagSet.load(tagset), purpose, tokenized, tokenizer, on_fault)
    return (
        sentence
        for path, found in files
        for sentence in found.read(Source(read_lines(path), display_name(path), *options))
    )


def _natural_format(sentence: Sentence) -> Format:
    if sentence.formalism:
        return brackets.FORMAT if sentence.formalism == "constituency" else conllu.FORMAT
    return tagged.FORMAT if any(sentence.tags) else text.FORMAT


def write(
    sentences: Sentence | Iterable[Sentence], path: StrPath = "-", *, format: str | None = None
) -> int:
    """Write a file whole or not at all, and return the number of sentences.

    On standard output, the format follows the first sentence unless it is named.
    """
    found = format_of(path, format) if format or str(path) != "-" else None
    output = Output()
    with write_text(path) as stream:
        for sentence in [sentences] if isinstance(sentences, Sentence) else sentences:
            found = found or _natural_format(sentence)
            if not sentence.words and found not in (brackets.FORMAT, corpus_search.FORMAT):
                output.notes["sentences with no words are left out"] += 1
                continue
            other = found.formalism not in (None, sentence.formalism)
            if other and isinstance(sentence, Tree) and sentence.parts:
                cause = f"the {found.name} format cannot hold {sentence.formalism} trees"
                output.notes[f"{cause}, so their structure is left out"] += 1
            output.count += 1
            stream.write(found.write(sentence, output))
    name = output_name(path)
    for note, count in output.notes.items():
        log.warning("%s: %s (%s sentence%s)", name, note, f"{count:,}", "s" * (count > 1))
    return output.count

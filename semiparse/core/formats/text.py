"""Plain text: raw paragraphs for a tokenizer, or one sentence a line."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, NamedTuple

import attrs

from semiparse.core.data import Sentence
from semiparse.core.errors import InputError, Place, log
from semiparse.core.formats.base import Format, Output, Source, one_token

if TYPE_CHECKING:
    from semiparse.core.interfaces import Tokenizer

MAX_SENTENCE = 1_000_000
_CHUNK = 100_000  # characters of a paragraph that are split at once

_TREEBANK = {
    "conllu": re.compile(r"# (sent_id|newdoc|text) ?(id )?=|1(\t[^\t]+){9}$"),
    "brackets": re.compile(r"\s*\([A-Z1]*\s*\([A-Z][-=A-Z0-9$]* "),
}


class Record(NamedTuple):
    """How a sentence of raw text was spaced."""

    text: str
    words: tuple[str, ...]
    spaces: tuple[bool, ...]
    """Whether a space follows each word."""


def record_of(sentence: Sentence) -> Record | None:
    """The raw text that these words were cut from."""
    record = sentence.record
    return record if isinstance(record, Record) and record.words == sentence.words else None


def _read(source: Source) -> Iterator[Sentence]:
    source = attrs.evolve(source, lines=_noting_treebanks(source.lines, source.name))
    if source.tokenized:
        return source.by_line(lambda words, place: Sentence(words, place=place))
    return _raw(source)


def _noting_treebanks(lines: Iterable[str], name: str) -> Iterator[str]:
    lines = iter(lines)
    for line in itertools.islice(lines, 1):
        for format, pattern in _TREEBANK.items():
            if pattern.match(line):
                log.warning("%s is read as text; if it holds trees, give --format %s", name, format)
        yield line
    yield from lines


def _raw(source: Source) -> Iterator[Sentence]:
    from semiparse.core.registry import resolve

    tokenizer: Tokenizer = resolve([("tokenizer", source.tokenizer or "default")], None)[0]
    held: list[str] = []
    size = 0
    for number, line in enumerate(itertools.chain(source.lines, [""]), 1):
        if ends := not line.strip():
            number -= 1
        else:
            held.append(line)
            size += len(line)
        if not (held and (ends or size > _CHUNK)):
            continue
        paragraph = "\n".join(held)
        place, at = Place(source.name, number + 1 - len(held)), 0
        held, size = [], 0
        sentences = itertools.chain(filter(None, tokenizer.split(paragraph)), [[]])
        for offsets, following in itertools.pairwise(sentences):
            start = offsets[0][0]
            place = Place(source.name, (place.line or 1) + paragraph.count("\n", at, start))
            at = start
            if offsets[-1][1] - start > MAX_SENTENCE:
                cause = f"this sentence is over the limit of {MAX_SENTENCE:,} characters"
                raise InputError(f"{cause}; for one sentence a line, give --tokenized", place)
            if following or ends:
                yield _sentence(paragraph, offsets, place)
            else:  # the paragraph goes on, and its last sentence may too
                held = paragraph[start:].split("\n")


def _sentence(paragraph: str, offsets: list[tuple[int, int]], place: Place) -> Sentence:
    words = tuple(paragraph[start:end] for start, end in offsets)
    starts = [start for start, _ in offsets[1:]]
    spaces = [end < start for (_, end), start in zip(offsets, starts, strict=False)]
    spaces.append(not paragraph[offsets[-1][1] : offsets[-1][1] + 1].strip())
    text = "".join(one_token(w, " ") + " " * space for w, space in zip(words, spaces, strict=True))
    return Sentence(words, place=place, record=Record(text.rstrip(" "), words, tuple(spaces)))


def _write(sentence: Sentence, output: Output) -> str:
    words = tuple(one_token(word, "\N{NO-BREAK SPACE}") for word in sentence.words)
    if words != sentence.words:
        output.notes["spaces inside words are written as no-break spaces"] += 1
    return " ".join(words) + "\n"


FORMAT = Format("text", (".txt",), None, _read, _write)

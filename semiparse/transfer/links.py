"""Word alignments, and the Pharaoh files that hold them."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence

from semiparse.core.data import Sentence
from semiparse.core.errors import InputError, Place
from semiparse.core.files import StrPath, display_name, read_lines, write_text

Links = Sequence[tuple[int, int]]
"""Pairs of a source word and a target word, each counted from 0."""

_LINK = re.compile(r"([0-9]{1,9})([-?pP])([0-9]{1,9})").fullmatch


def read_links(
    path: StrPath, source: Sequence[Sentence], target: Sequence[Sentence]
) -> list[Links]:
    """A line for each pair of sentences. Links marked as only possible, ``i?j``, are left out."""
    name, found = display_name(path), list[Links]()
    for number, line in enumerate(read_lines(path), 1):
        place, links = Place(name, number), []
        for item in line.split():
            if not (match := _LINK(item)):
                cause = f"{item[:40]!r} is not a link such as 0-2: a source word and a target word"
                raise InputError(cause, place)
            if match[2] == "-":
                links.append((int(match[1]), int(match[3])))
        if number <= len(source):
            found.append(checked(links, source[number - 1], target[number - 1], place))
        elif line.strip():
            cause = f"there are only {len(source):,} pairs of sentences, and each has one line"
            raise InputError(cause, place)
    if len(found) < len(source):
        cause = (
            f"the file ends after {len(found):,} lines, but there are {len(source):,} pairs of "
            "sentences; a pair with no links needs an empty line"
        )
        raise InputError(cause, Place(name, len(found) + 1))
    return found


def checked(
    links: Iterable[tuple[int, int]], source: Sentence, target: Sentence, place: Place | None
) -> Links:
    """The links in order, if each joins two words that exist."""
    listed = sorted({(i, j) for i, j in links})
    for i, j in listed:
        for side, word, sentence in ("source", i, source), ("target", j, target):
            if not 0 <= word < len(sentence):
                where = f" ({sentence.place})" if sentence.place else ""
                cause = (
                    f"the link {i}-{j} is out of range: the {side} sentence{where} has "
                    f"{len(sentence)} words. They count from 0, and the source comes first"
                )
                raise InputError(cause, place)
    return listed


def write_links(alignments: Iterable[Links], path: StrPath) -> None:
    """Write a Pharaoh file."""
    with write_text(path) as file:
        file.writelines(" ".join(f"{i}-{j}" for i, j in links) + "\n" for links in alignments)

"""A class for each word, and its file."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import Any

import attrs

from semiparse.core.errors import InputError, Place
from semiparse.core.files import StrPath, display_name, read_lines, write_text
from semiparse.core.parse import lazy
from semiparse.core.spelling import CLASSES as CHARACTERS
from semiparse.core.spelling import normal_form

CLASSES = 64
MAX_CLASSES = 1000

_ENDING = 4
"""The most letters of a word's ending that a guess goes by."""
_WITNESSES = 5
"""A guess needs so many listed words that are spelled alike."""
_RUNS = re.compile(r"(.)\1+")


def shape(word: str) -> str:
    """The kinds of character in a word, each run as one: ``Aa`` for a name, ``0.0`` for 3.14."""
    return _RUNS.sub(r"\1", word.translate(CHARACTERS))[:4]


def _spellings(word: str) -> list[tuple[str, str]]:
    """Ever less exact descriptions of a word."""
    kind = shape(word)
    return [(kind, word[len(word) - n :]) for n in range(min(_ENDING, len(word) - 1), -1, -1)]


@attrs.frozen(slots=False)
class WordClasses:
    """The classes of some words, which are in their `normal_form`."""

    listed: Mapping[str, str] = attrs.field(repr=False)

    def of(self, word: str) -> str | None:
        """A word's own class; else that of its lower case; else that of most words like it."""
        if (found := self.listed.get(word)) is not None:
            return found
        word = normal_form(word)
        found = self.listed.get(word) or self.listed.get(word.lower())
        return found or next(filter(None, map(self._guesses.get, _spellings(word))), None)

    @lazy
    def _guesses(self) -> dict[tuple[str, str], str]:
        seen: dict[tuple[str, str], list[str]] = defaultdict(list)
        for word, name in self.listed.items():
            for spelling in _spellings(word):
                seen[spelling].append(name)
        return {
            spelling: Counter(sorted(names)).most_common(1)[0][0]
            for spelling, names in seen.items()
            if len(names) >= _WITNESSES
        }

    @property
    def members(self) -> dict[str, list[str]]:
        """The words of each class, in the order of the list."""
        members: dict[str, list[str]] = defaultdict(list)
        for word, name in self.listed.items():
            members[name].append(word)
        return dict(members)

    def dump(self) -> dict[str, list[str]]:
        """The classes as JSON."""
        return self.members

    @staticmethod
    def restore(data: Any) -> WordClasses:
        """The classes that `dump` gave. Anything else raises a ValueError."""
        if not isinstance(data, dict) or not all(
            isinstance(words, list) and all(isinstance(word, str) for word in words)
            for words in data.values()
        ):
            raise ValueError("the word classes are not lists of words")
        return WordClasses({word: name for name, words in data.items() for word in words})

    def save(self, path: StrPath) -> None:
        """Write the file that `read_classes` reads."""
        with write_text(path) as file:
            for name, words in self.members.items():
                file.writelines(f"{word}\t{name}\n" for word in words)


def read_classes(path: StrPath) -> WordClasses:
    """The classes in a file whose lines are a word, a tab and a class."""
    name = display_name(path)
    listed: dict[str, str] = {}
    for number, line in enumerate(read_lines(path), 1):
        if not (line := line.strip(" \t")):
            continue
        fields = [field.strip(" ") for field in line.split("\t")]
        if len(fields) != 2:
            found = f"{len(fields) - 1} tabs" if fields[1:] else "no tab"
            cause = f"a line must be a word, a tab and its class, and this has {found}"
            raise InputError(cause, Place(name, number))
        if all(len(field) > 2 and field[0] == field[-1] == '"' for field in fields):
            fields = [field[1:-1].replace('""', '"') for field in fields]  # as spreadsheets save
        word, own = normal_form(fields[0]), fields[1]
        if listed.setdefault(word, own) != own:
            cause = f"{word!r} is given the class {own!r}, but already has {listed[word]!r}"
            raise InputError(cause, Place(name, number))
    if not listed:
        raise InputError("there are no word classes in it", Place(name))
    return WordClasses(listed)

"""Tagged text: one sentence a line, as word/TAG."""

from __future__ import annotations

from semiparse.core.data import Sentence
from semiparse.core.errors import InputError, Place
from semiparse.core.formats.base import SPACE, UNKNOWN, Format, Output, known, one_token

_SLASH = "-SLASH-"  # in a tag, since the last slash ends the word


def _sentence(items: list[str], place: Place) -> Sentence:
    words, tags = [], []
    for item in items:
        word, _, tag = item.rpartition("/")
        if not (word and tag):
            raise InputError(f"{item!r} is not word/TAG; an unknown tag is written /_", place)
        words.append(word.replace(SPACE, " "))
        tags.append(known(tag.replace(_SLASH, "/")))
    return Sentence(words, tags, place=place)


def _write(sentence: Sentence, output: Output) -> str:
    tags = ((tag or UNKNOWN).replace("/", _SLASH) for tag in sentence.tags)
    items = (one_token(f"{word}/{tag}") for word, tag in zip(sentence.words, tags, strict=True))
    return " ".join(items) + "\n"


FORMAT = Format("tagged", (".tagged",), None, lambda source: source.by_line(_sentence), _write)

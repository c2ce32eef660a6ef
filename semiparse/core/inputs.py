"""The ways in which Python callers may give sentences."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Sequence

from semiparse.core.data import Sentence
from semiparse.core.files import StrPath
from semiparse.core.formats import read
from semiparse.core.formats.base import Purpose, tokens

Sentences = StrPath | Sentence | Iterable[Sentence | StrPath | Sequence[str]]


def sentences_of(given: Sentences, purpose: Purpose = "trees") -> Iterator[Sentence]:
    """Sentences from a path, or from sentences, `Path` objects, lists of words and strings.

    A string on its own is a path. A string in a list is one sentence, split at spaces.
    """
    if isinstance(given, str | os.PathLike):
        return read(given, purpose=purpose)
    return _each([given] if isinstance(given, Sentence) else given, purpose)


def _each(
    items: Iterable[Sentence | StrPath | Sequence[str]], purpose: Purpose
) -> Iterator[Sentence]:
    for item in items:
        if isinstance(item, Sentence):
            yield item
        elif isinstance(item, os.PathLike):
            yield from read(item, purpose=purpose)
        elif isinstance(item, str):
            yield Sentence(tokens(item))
        elif type(item) in (list, tuple) and all(isinstance(word, str) for word in item):
            yield Sentence(item)
        else:
            raise TypeError(
                f"a {type(item).__name__} is not a sentence, a string or a list of words; "
                "of a parse give its .tree, and of an NLTK tree what from_nltk makes of it"
            )

"""Partly bracketed text: one sentence a line, as in ``[NP the dog ] barks [ at cats ]``."""

from __future__ import annotations

from semiparse.core.data import ConstituencyTree, Sentence, Span
from semiparse.core.errors import InputError, Place
from semiparse.core.formats.balancing import MAX_DEPTH
from semiparse.core.formats.base import SPACE, Format, Output, Source, one_token

_LITERAL = "as words, [ and ] are written -LSB- and -RSB-"


def _escape(text: str) -> str:
    return one_token(text).replace("[", "-LSB-").replace("]", "-RSB-")


def _unescape(text: str) -> str:
    return text.replace("-LSB-", "[").replace("-RSB-", "]").replace(SPACE, " ")


def _tree(items: list[str], place: Place, source: Source) -> ConstituencyTree:
    words: list[str] = []
    spans: list[Span] = []
    opened: list[int] = []
    for item in items:
        if item == "]":
            if not opened:
                raise InputError(f"a ] closes no bracket; {_LITERAL}", place)
            index = opened.pop()
            if spans[index].start == len(words):
                raise InputError(f"a bracket holds no word; {_LITERAL}", place)
            spans[index] = spans[index]._replace(end=len(words))
        elif "]" in item or "[" in item[1:]:
            raise InputError(f"{item!r} needs a space beside each bracket; {_LITERAL}", place)
        elif item[0] == "[":
            if len(opened) == MAX_DEPTH:
                raise InputError(f"the brackets are over the limit of {MAX_DEPTH:,} levels", place)
            opened.append(len(spans))
            spans.append(Span(len(words), 0, _unescape(item[1:]) or None))
        else:
            words.append(_unescape(item))
    if opened:
        raise InputError(f"a [ is never closed; {_LITERAL}", place)
    return ConstituencyTree(words, parts=spans, partial=True, place=place, tagset=source.tagset)


def _write(sentence: Sentence, output: Output) -> str:
    items = list(map(_escape, sentence.words))
    if isinstance(sentence, ConstituencyTree):
        for start, end, label in reversed(sentence.parts):
            items[start] = f"[{_escape(label) if label else ''} {items[start]}"
            items[end - 1] += " ]"
    return " ".join(items) + "\n"


FORMAT = Format(
    "partial",
    (".partial",),
    "constituency",
    lambda source: source.by_line(lambda items, place: _tree(items, place, source)),
    _write,
)

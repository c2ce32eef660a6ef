"""A sentence under annotation: what a person has decided, beside what is only suggested."""

from __future__ import annotations

import functools
import json
import re
import unicodedata
from enum import IntEnum
from typing import Any, NamedTuple

import attrs

from semiparse.core.data import Arc, ConstituencyTree, DependencyTree, Formalism, Span, Tree
from semiparse.core.errors import SemiparseError
from semiparse.core.formats.base import UNKNOWN
from semiparse.core.tagset import PENN, TagSet

MAX_WORDS = 1000
IMPORTED = "imported"
"""The maker of whatever came with the text. No annotator can have this name."""

text_comment = re.compile(r"#\s*text\s*=\s*(.*?)\s*$").match

_NO_SPACE = "SpaceAfter=No"


class Refusal(SemiparseError):
    """An edit that cannot be made. Nothing has changed."""


class Clash(Refusal):
    """An edit that other locks stand in the way of. It can be forced, which releases them."""


class Lock(IntEnum):
    """How much of a part a person has decided."""

    NONE = 0
    SHAPE = 1
    WHOLE = 2


class Mark(NamedTuple):
    """An arc from head ``a`` to word ``b``, or a bracket around ``words[a:b]``."""

    a: int
    b: int
    label: str | None = None
    lock: int = Lock.WHOLE
    belief: float | None = None
    """The model's probability for it, while it is a suggestion."""
    doubtful: bool = False


class Word(NamedTuple):
    """A word, with its columns as CoNLL-U has them."""

    form: str
    tag: str | None = None
    sure: bool = False
    """Whether the tag is more than a suggestion."""
    misc: str = UNKNOWN
    lemma: str = UNKNOWN
    xpos: str = UNKNOWN
    feats: str = UNKNOWN
    deps: str = UNKNOWN
    basis: str = UNKNOWN
    """The imported arc that ``deps`` goes with, as ``HEAD:LABEL``."""
    leaf: str = ""
    """How a bracketed file spelled it, if that says more than the form."""
    relation: str | None = None
    """A label that was imported with no head, until a person gives it one."""


class Token(NamedTuple):
    """A multiword token: one written form for ``words[start:end]``."""

    start: int
    end: int
    form: str
    misc: str = UNKNOWN
    columns: str = "\t".join([UNKNOWN] * 7)


class Empty(NamedTuple):
    """An empty node, a trace or some markup, which stands after so many words."""

    after: int
    text: str
    name: str = ""
    """What ``deps`` call it."""
    start: int = 0
    end: int = 0
    label: str | None = None
    """With ``start`` and ``end``, the bracket that held it."""
    rung: int = 0
    """How many brackets over the same words were below that one."""


@attrs.frozen
class Draft:
    """The state of one sentence in one person's hands."""

    words: tuple[Word, ...] = attrs.field(converter=tuple[Word, ...])
    marks: tuple[Mark, ...] = attrs.field(default=(), converter=tuple[Mark, ...])
    absent: tuple[Span, ...] = attrs.field(default=(), converter=tuple[Span, ...])
    closed: bool = False
    """Whether a person has said that there are no more brackets than these."""
    suggester: str | None = None
    """Whose suggestions have been shown in it."""
    comments: tuple[str, ...] = attrs.field(default=(), converter=tuple[str, ...])
    tokens: tuple[Token, ...] = attrs.field(default=(), converter=tuple[Token, ...])
    empties: tuple[Empty, ...] = attrs.field(default=(), converter=tuple[Empty, ...])
    root: str | None = "TOP"
    makers: tuple[str, ...] = attrs.field(default=(), converter=tuple[str, ...])
    """Who annotated the sentences that it was cut or joined from."""
    spelled: str | None = None
    """Its `text` at import, if the comment said otherwise. That stands until the text changes."""

    @property
    def forms(self) -> tuple[str, ...]:
        """The words as a parser sees them."""
        return tuple(word.form for word in self.words)

    @property
    def key(self) -> str:
        """What is equal for two copies of a sentence, however they are cut into words."""
        letters = "".join("".join(token.form for token in self.surface()).split())
        return unicodedata.normalize("NFC", letters)

    @property
    def text(self) -> str:
        """The sentence as it was written."""
        return "".join(t.form + " " * space_after(t.misc) for t in self.surface()).rstrip(" ")

    def surface(self) -> list[Word | Token]:
        """The written tokens: multiword ones, and each word outside them."""
        tokens: list[Word | Token] = list(self.words)
        for token in reversed(self.tokens):
            tokens[token.start : token.end] = [token]
        return tokens

    def quote(self, start: int, end: int | None = None) -> str:
        """Some words, for a message. The invisible marks keep their direction to themselves."""
        forms = self.forms[start : end or start + 1]
        shown = " ".join(forms) if len(forms) < 5 else f"{forms[0]} … {forms[-1]}"
        return f"“{shown}”" if shown.isascii() else f"“\u2068{shown}\u2069”"

    def with_word(self, index: int, **changes: Any) -> Draft:
        """The draft with some columns of one word changed."""
        word = self.words[index]._replace(**changes)
        return attrs.evolve(self, words=(*self.words[:index], word, *self.words[index + 1 :]))

    def decided(self) -> Draft:
        """The draft without its suggestions."""
        words = [word if word.sure else word._replace(tag=None) for word in self.words]
        marks = [
            Mark(m.a, m.b, m.label if m.lock == Lock.WHOLE else None, m.lock)
            for m in self.marks
            if m.lock
        ]
        return attrs.evolve(self, words=words, marks=marks)

    def confirmed(self) -> Draft:
        """The draft with all its suggestions taken as right."""
        words = [word._replace(sure=word.tag is not None) for word in self.words]
        marks = [Mark(m.a, m.b, m.label, Lock.WHOLE if m.label else Lock.SHAPE) for m in self.marks]
        return attrs.evolve(self, words=words, marks=marks)

    def tree(self, formalism: Formalism, tagset: TagSet = PENN) -> Tree:
        """All that it shows. For training, ask this of the `decided` draft."""
        tags = [word.tag for word in self.words]
        if formalism == "dependency":
            return DependencyTree(self.forms, tags, [Arc(*mark[:3]) for mark in self.marks])
        return ConstituencyTree(
            self.forms,
            tags,
            [Span(*mark[:3]) for mark in self.marks],
            absent=() if self.closed else self.absent,
            partial=not self.closed,
            root=self.root,
            tagset=tagset,
        )

    def dump(self) -> str:
        """As JSON, with defaults left out."""
        fields = {f.name: getattr(self, f.name) for f in attrs.fields(Draft)}
        kept = {f.name: fields[f.name] for f in attrs.fields(Draft) if fields[f.name] != f.default}
        kept |= {name: list(map(_trimmed, kept[name])) for name in _ROWS if name in kept}
        return json.dumps(kept, ensure_ascii=False, separators=(",", ":"))

    @staticmethod
    def load(text: str) -> Draft:
        """The draft that `dump` wrote."""
        fields = json.loads(text)
        fields |= {
            k: [row(*cells) for cells in fields[k]] for k, row in _ROWS.items() if k in fields
        }
        return Draft(**fields)


_ROWS: dict[str, Any] = {
    "words": Word,
    "marks": Mark,
    "absent": Span,
    "tokens": Token,
    "empties": Empty,
}


@functools.lru_cache(1 << 16, typed=True)
def _trimmed(row: Any) -> Any:
    end, defaults = len(row), row._field_defaults
    while defaults.get(row._fields[end - 1], ...) == row[end - 1]:
        end -= 1
    return row[:end]


def space_after(misc: str) -> bool:
    """Whether a MISC column lets a space follow."""
    return misc == UNKNOWN or _NO_SPACE not in misc.split("|")


def spaced(misc: str, space: bool) -> str:
    """A MISC column that says whether a space follows."""
    if space == space_after(misc):
        return misc
    items = [item for item in misc.split("|") if item not in (UNKNOWN, _NO_SPACE)]
    return "|".join(items if space else [*items, _NO_SPACE]) or UNKNOWN

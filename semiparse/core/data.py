"""Sentences and trees. A tree is a sentence with a set of parts: labelled spans or arcs."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, ClassVar, Literal, NamedTuple, Self

import attrs

from semiparse.core.errors import InputError, Place
from semiparse.core.tagset import PENN, TagSet

Formalism = Literal["constituency", "dependency"]

PERSON = "person"
"""The `Sentence.source` of annotation that no model made."""

FALLBACK = "NOPARSE"
"""The label that marks a constituency tree made without the grammar, which had none."""


class Span(NamedTuple):
    """A bracket around ``words[start:end]``. A label of None is not known."""

    start: int
    end: int
    label: str | None = None


class Arc(NamedTuple):
    """A dependency. Words count from 1, and head 0 is the root. A label of None is not known."""

    head: int
    dependent: int
    label: str | None = None


Part = Span | Arc


def arcs_from(
    heads: Iterable[int], dependents: Iterable[int], labels: Iterable[str | None]
) -> Iterator[Arc]:
    """Many arcs, made without a Python call for each."""
    fields = zip(heads, dependents, labels, strict=False)
    return map(tuple.__new__, itertools.repeat(Arc), fields)


def _words(words: Iterable[str]) -> tuple[str, ...]:
    if isinstance(words, str):
        raise TypeError("words must be a sequence of words, not one string; try text.split()")
    return tuple(words)


def _part_set(parts: Iterable[Any]) -> frozenset[Any]:
    return frozenset(parts)


@attrs.frozen
class Sentence:
    """Words and what is known of them. As a training example, it has none of its parts known.

    Readers yield these, or one of the two kinds of `Tree`.
    """

    formalism: ClassVar[Formalism | None] = None

    words: tuple[str, ...] = attrs.field(converter=_words)
    tags: tuple[str | None, ...] = attrs.field(converter=tuple[str | None, ...])
    """One for each word; None where it is not known."""
    id: str | None = attrs.field(default=None, kw_only=True, eq=False)
    weight: float = attrs.field(default=1.0, kw_only=True, eq=False)
    """How much it counts in training."""
    source: str = attrs.field(default=PERSON, kw_only=True, eq=False, repr=False)
    """Who made its annotation: a person, or the name of a model or a projection."""
    place: Place | None = attrs.field(default=None, kw_only=True, eq=False, repr=False)
    record: object = attrs.field(default=None, kw_only=True, eq=False, repr=False)
    """Whatever else its file said of it, for that format's writer."""

    @tags.default
    def _no_tags(self) -> tuple[None, ...]:
        return (None,) * len(self.words)

    def __attrs_post_init__(self) -> None:
        if len(self.tags) != len(self.words):
            raise InputError(f"{len(self.words)} words have {len(self.tags)} tags", self.place)

    def __len__(self) -> int:
        return len(self.words)

    def context(self) -> dict[str, Any]:
        """The keywords that give another sentence or tree of these words this one's origin."""
        return {"id": self.id, "weight": self.weight, "place": self.place, "record": self.record}

    def bare(self, *, tags: bool = False) -> Sentence:
        """The words alone, or with their tags. Writers still keep comments and other columns."""
        return Sentence(self.words, self.tags if tags else (None,) * len(self), **self.context())


@attrs.frozen
class Tree(Sentence):
    """A sentence with all or some of its parts known. Parsers take the known ones as given."""

    parts: tuple[Any, ...] = attrs.field(default=(), converter=tuple[Any, ...])
    absent: frozenset[Any] = attrs.field(
        default=frozenset(), converter=_part_set, kw_only=True, repr=False
    )
    """Parts known not to be in the tree. One without a label stands for every label."""

    @property
    def complete(self) -> bool:
        """Whether every part is known."""
        raise NotImplementedError

    def plain(self) -> Self:
        """The tree with its labels as they are scored: no function tags, indices or subtypes."""
        raise NotImplementedError

    def validate(self) -> None:
        """Raise an `InputError` unless the parts can belong to one tree."""
        raise NotImplementedError

    def _repr_svg_(self) -> str:
        from semiparse.core.drawing import to_svg

        return to_svg(self)


@attrs.frozen
class ConstituencyTree(Tree):
    """Brackets over words. Tags and the bracket that wraps a whole tree are not parts.

    ``parts`` are in reading order: by start, wider first, and in a unary chain the upper first.
    """

    formalism: ClassVar[Formalism] = "constituency"

    parts: tuple[Span, ...] = attrs.field(default=(), converter=tuple[Span, ...])
    partial: bool = attrs.field(default=False, kw_only=True)
    """Whether the tree may have more brackets than these."""
    root: str | None = attrs.field(default="TOP", kw_only=True, eq=False, repr=False)
    """The label of the wrapping bracket: empty if it has none, None if there is no wrapper."""
    tagset: TagSet = attrs.field(default=PENN, kw_only=True, eq=False, repr=False)

    @staticmethod
    def in_order(spans: Iterable[Span]) -> tuple[Span, ...]:
        """Spans in reading order. Those over the same words keep their order."""
        return tuple(sorted(spans, key=lambda span: (span.start, -span.end)))

    @property
    def complete(self) -> bool:
        return not self.partial

    def plain(self) -> Self:
        category = self.tagset.category
        parts = [Span(start, end, label and category(label)) for start, end, label in self.parts]
        return attrs.evolve(self, parts=parts)

    def validate(self) -> None:
        around = [Span(0, len(self))]
        for span in self.in_order(self.parts):
            if not 0 <= span.start < span.end <= len(self):
                raise InputError(f"{span} is not a bracket over {len(self)} words", self.place)
            while around[-1].end <= span.start:
                around.pop()
            if span.end > around[-1].end:
                raise InputError(f"the brackets {around[-1]} and {span} cross", self.place)
            around.append(span)

    def __str__(self) -> str:
        from semiparse.core.formats.brackets import to_brackets

        return to_brackets(self)


@attrs.frozen
class DependencyTree(Tree):
    """At most one arc into each word, in the order of the dependents. Arcs may cross."""

    formalism: ClassVar[Formalism] = "dependency"

    parts: tuple[Arc, ...] = attrs.field(default=(), converter=tuple[Arc, ...])
    confidence: tuple[float, ...] | None = attrs.field(
        default=None, kw_only=True, eq=False, repr=False
    )
    """The probability of each of ``parts``, if a parser was asked for it."""

    @property
    def heads(self) -> tuple[int | None, ...]:
        """The head of each word; None where it is not known."""
        known = {arc.dependent: arc.head for arc in self.parts}
        return tuple(map(known.get, range(1, len(self) + 1)))

    @property
    def complete(self) -> bool:
        return len(self.parts) == len(self)

    def plain(self) -> Self:
        parts = [Arc(head, word, label and label.split(":")[0]) for head, word, label in self.parts]
        return attrs.evolve(self, parts=parts)

    def place_of(self, word: int) -> Place | None:
        """The line of a word, counted from 1, where its record has a ``line_of`` method."""
        line_of = getattr(self.record, "line_of", None)
        return Place(self.place.file, line_of(word)) if line_of and self.place else self.place

    def validate(self) -> None:
        name = f" of sentence {self.id!r}" if self.id else ""
        heads: dict[int, int] = {}
        for head, word, _ in self.parts:
            if not 0 < word <= len(self) or word in heads:
                raise InputError(f"word {word}{name} does not exist or has two heads", self.place)
            if not 0 <= head <= len(self):
                cause = f"word {word}{name} has head {head}, but there are {len(self)} words"
                raise InputError(cause, self.place_of(word))
            heads[word] = head
        if cycle := sorted(first_cycle(heads)):
            *others, last = (
                cycle if len(cycle) <= 20 else [*cycle[:10], f"{len(cycle) - 10:,} more"]
            )
            if others:
                cause = f"words {', '.join(map(str, others))} and {last}{name} form a cycle"
            else:
                cause = f"word {last}{name} is its own head, which is a cycle"
            raise InputError(cause, self.place_of(cycle[0]))


def first_cycle(heads: Mapping[int, int]) -> list[int]:
    """The words of a cycle, each followed by its head, or none."""
    reached_from: dict[int, int] = {}
    for first in heads:
        word, path = first, []
        while word in heads and word not in reached_from:
            reached_from[word] = first
            path.append(word)
            word = heads[word]
        if reached_from.get(word) == first:
            return path[path.index(word) :]
    return []


def is_fallback(tree: Tree) -> bool:
    """Whether a tree is marked as one that no grammar made."""
    return bool(tree.parts) and tree.parts[0].label == FALLBACK

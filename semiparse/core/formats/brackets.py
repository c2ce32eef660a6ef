"""Penn Treebank brackets."""

from __future__ import annotations

import functools
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import attrs

from semiparse.core.data import ConstituencyTree, Sentence, Span
from semiparse.core.errors import InputError, Place, log
from semiparse.core.formats.balancing import tree_texts
from semiparse.core.formats.base import (
    BLANKS,
    SPACE,
    UNKNOWN,
    Format,
    Output,
    Source,
    known,
    memoized,
    one_token,
)
from semiparse.core.tagset import PENN, TagSet

NO_PARSE = "(())"

_ITEM = re.compile(rf"\)|[^){BLANKS}]+")
_PLAIN_LEAF = re.compile(r"([^\s)]+) ([^\s)]+)\)(\)*)\s*")
_LABEL = re.compile(r"\s*([^\s)]*)\s?")
_ID = re.compile(r"\(ID\s+\(-NONE-\s+([^\s()]+)")
_HOLLOW = "\0"  # takes the place of the word in a bracket that holds nothing

_span = memoized(Span._make)  # equal spans share one object


@memoized
def escape(text: str | None) -> str:
    """A word or label as one token with no brackets."""
    return UNKNOWN if text is None else one_token(text).replace("(", "-LRB-").replace(")", "-RRB-")


def unescape(word: str) -> str:
    """The word that `escape` was given."""
    return word.replace("-LRB-", "(").replace("-RRB-", ")").replace(SPACE, " ")


class Dialect:
    """How a kind of bracketed file marks words, empty elements and ids: here, as Penn's do."""

    ignored: frozenset[str] = frozenset()
    """Labels of nodes that are no part of the sentence."""

    def __init__(self, tagset: TagSet) -> None:
        self.tagset = tagset
        self._piece = memoized(self._parse_piece)

    def __reduce__(self) -> tuple[Any, ...]:
        return dialect_of, (type(self), self.tagset)

    def word(self, tag: str, leaf: str) -> str:
        """The word that a leaf stands for; empty if it is an empty element."""
        return "" if tag in self.tagset.empty_tags else unescape(leaf)

    def id_in(self, text: str) -> str | None:
        """The id that a tree's text gives it."""
        match = _ID.search(text) if "(ID" in text else None
        return match[1] if match else None

    def as_penn(self, text: str) -> str:
        """A tree's text as one line of a Penn file."""
        return " ".join(filter(None, re.split(f"[{BLANKS}]", text))) if "\n" in text else text

    def _parse_piece(self, piece: str) -> tuple[str | None, str | None, tuple[str, ...]]:
        """What follows an opening bracket, up to the next one.

        That is a label, a word unless the bracket is a phrase, and the bare words and closing
        brackets (as empty strings) that come after.
        """
        if leaf := _PLAIN_LEAF.fullmatch(piece):
            tag, text, closing = leaf.groups()
            return known(tag), self.word(tag, text), ("",) * len(closing)
        head = _LABEL.match(piece)
        assert head
        label, word = head[1], None
        items = [item for item in _ITEM.findall(piece, head.end()) if not item.isspace()]
        if items[:1] == [")"]:
            word, items = _HOLLOW, items[1:]
        elif items[1:2] == [")"]:
            word, items = self.word(label, items[0]), items[2:]
        bare = functools.partial(self.word, UNKNOWN)
        rest = tuple("" if item == ")" else bare(item) for item in items if bare(item))
        return known(label), word, rest

    def parse(self, text: str, place: Place | None = None) -> ConstituencyTree:
        """The tree of one balanced bracket."""
        words: list[str] = []
        tags: list[str | None] = []
        spans: list[Any] = []
        opened: list[tuple[int, int, str | None]] = []
        ignored, n, unlabelled = self.ignored, 0, 0
        for label, word, rest in map(self._piece, text[1:].split("(")):
            if word:
                words.append(word)
                tags.append(label)
                n += 1
            elif word is None:
                opened.append((len(spans), n, label))
                spans.append(None)
            for item in rest:
                if item:
                    words.append(item)
                    tags.append(None)
                    n += 1
                    continue
                index, start, label = opened.pop()
                if start == n or label in ignored:
                    del spans[index:], words[start:], tags[start:]
                    n = start
                else:
                    spans[index] = _span((start, n, label))
                    if label == "":
                        unlabelled += 1

        if _HOLLOW in words:
            if words.count(_HOLLOW) < n:
                cause = f"({tags[words.index(_HOLLOW)] or ''}) in this tree holds no word"
                raise InputError(f"{cause}; as words, ( and ) are written -LRB- and -RRB-", place)
            words, tags, spans, unlabelled = [], [], [], 0
        root = None
        while spans and spans[0][:2] == (0, n):
            label = spans[0].label
            if label != "" and (root or label not in self.tagset.roots):
                break
            del spans[0]
            root = root or label
            unlabelled -= label == ""
        if unlabelled and (bare := [span for span in spans if span.label == ""]):
            cause = f"the bracket before {words[bare[0].start]!r} has no label"
            raise InputError(f"{cause}, or the tree that starts here is not closed by then", place)
        record = Record(text, self, tuple(words), tuple(tags), tuple(spans), root)
        return ConstituencyTree(
            record.words,
            record.tags,
            record.parts,
            root=root,
            tagset=self.tagset,
            id=self.id_in(text),
            place=place,
            record=record,
        )

    def is_markup(self, text: str) -> bool:
        """Whether a tree with no words was never meant as a sentence."""
        return False

    def read(self, source: Source) -> Iterator[ConstituencyTree]:
        """The trees of a file."""
        skipped, lines = 0, []
        for line, text in tree_texts(source):
            try:
                tree = self.parse(text, Place(source.name, line))
            except InputError as error:
                source.on_fault(error)
                continue
            if not tree.words and self.is_markup(text):
                continue
            if tree.words or source.purpose == "parses":
                yield tree
            elif (skipped := skipped + 1) <= 10:
                lines.append(f"line {line}")
        if skipped:
            more = f" and {skipped - len(lines):,} more" if skipped > len(lines) else ""
            log.warning(
                "%s, %s%s: skipped trees with no words", source.name, ", ".join(lines), more
            )


@functools.lru_cache(16)
def dialect_of(kind: type[Dialect], tagset: TagSet) -> Dialect:
    """One object for each dialect and tag set, so that files share what it has cached."""
    return kind(tagset)


class Record(NamedTuple):
    """A tree's text, with its traces and markup, and what was read from it."""

    text: str
    dialect: Dialect
    words: tuple[str, ...]
    tags: tuple[str | None, ...]
    parts: tuple[Span, ...]
    root: str | None


def record_of(tree: ConstituencyTree) -> Record | None:
    """The record of a tree that is still as it was read."""
    record = tree.record
    # A parser's tree that merely equals the one read must not be given that one's traces.
    if isinstance(record, Record) and record.parts is tree.parts:
        same = (record.words, record.tags, record.root) == (tree.words, tree.tags, tree.root)
        return record if same else None
    return None


def render(
    leaves: Iterable[str], tags: Sequence[str | None], spans: Sequence[Span], root: str | None
) -> str:
    """One line of brackets over leaves that are already escaped."""
    if not tags:
        return NO_PARSE
    bare: set[int] = set()
    if None in tags:
        # A word can go without a tag inside a phrase, unless it is all that the phrase holds.
        reach = 0
        for start, end, _ in spans:
            bare.update(range(max(start, reach), end))
            reach = max(reach, end)
        bare -= {start for start, end, _ in spans if end - start == 1}
    items = [
        leaf if tag is None and i in bare else f"({escape(tag)} {leaf})"
        for i, (leaf, tag) in enumerate(zip(leaves, tags, strict=True))
    ]
    for start, end, label in reversed(spans):
        items[start] = f"({escape(label)} {items[start]}"
        items[end - 1] += ")"
    text = " ".join(items)
    if root is None and (len(items) == 1 or (spans and spans[0][:2] == (0, len(items)))):
        return text
    return f"({escape(root)} {text})" if root else f"( {text} )"


def to_brackets(tree: ConstituencyTree) -> str:
    """A tree's own words, tags and parts, on one line."""
    return render(map(escape, tree.words), tree.tags, tree.parts, tree.root)


def parse_brackets(
    lines: Iterable[str], name: str = "text", tagset: TagSet = PENN
) -> Iterator[ConstituencyTree]:
    """Every tree in some lines, with or without words.

    A tag set with no ``roots`` and no ``empty_tags`` keeps every leaf and labelled bracket.
    """
    return dialect_of(Dialect, tagset).read(Source(lines, name, tagset, "parses"))


def from_brackets(text: str, tagset: TagSet = PENN) -> ConstituencyTree:
    """The one tree in a string."""
    trees = list(parse_brackets(text.split("\n"), tagset=tagset))
    if len(trees) != 1:
        raise InputError(f"the text holds {len(trees)} trees where one is needed")
    return attrs.evolve(trees[0], place=None)


def as_bracketed(sentence: Sentence, output: Output) -> ConstituencyTree:
    """The tree to write for a sentence: a flat one if it has no brackets."""
    if not isinstance(sentence, ConstituencyTree):
        return ConstituencyTree(sentence.words, sentence.tags, id=sentence.id)
    if sentence.partial:
        output.notes["partial trees will be read back as complete; .partial keeps them apart"] += 1
    return sentence


def _write(sentence: Sentence, output: Output) -> str:
    tree = as_bracketed(sentence, output)
    record = record_of(tree)
    return f"{record.dialect.as_penn(record.text) if record else to_brackets(tree)}\n"


def _read(source: Source) -> Iterator[Sentence]:
    return dialect_of(Dialect, source.tagset).read(source)


FORMAT = Format("brackets", (".mrg", ".ptb", ".tree"), "constituency", _read, _write)

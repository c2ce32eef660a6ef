"""CorpusSearch brackets, as in the Penn historical corpora.

They differ from Penn's in having ID and CODE nodes, and empty elements with no tag of their own.
A backslash before a word or label that would be taken for one of these makes it an ordinary one.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

import attrs

from semiparse.core.data import ConstituencyTree, Sentence, Span
from semiparse.core.errors import Place
from semiparse.core.formats.base import UNKNOWN, Format, Output, Source
from semiparse.core.formats.brackets import (
    Dialect,
    as_bracketed,
    dialect_of,
    escape,
    record_of,
    render,
)
from semiparse.core.tagset import PENN, TagSet

_EMPTY_TAG = "-NONE-"
_ID = re.compile(r"\(ID\s+([^\s()]+)")
_LABELS = re.compile(r"\(\s*([^\s()]+)")
_LONE_EMPTY = re.compile(rf"\(([^ ()]+) \({_EMPTY_TAG} ([^ ()]+)\)\)")
_EVERY_LEAF = attrs.evolve(PENN, empty_tags=frozenset())


class CorpusSearch(Dialect):
    """Reads CorpusSearch trees, and turns Penn's into them and back."""

    def __init__(self, tagset: TagSet) -> None:
        super().__init__(tagset)
        self.ignored = tagset.corpus_search_ignored
        self._is_empty = re.compile(tagset.corpus_search_empty).fullmatch

    def word(self, tag: str, leaf: str) -> str:
        if tag in self.ignored or self._is_empty(leaf):
            return ""
        if separator := self.tagset.lemma_separator:
            # A hyphenated word has a hyphenated lemma, so the separator is the middle one.
            pieces = leaf.split(separator)
            half = (len(pieces) + 1) // 2
            word, lemma = separator.join(pieces[:half]), separator.join(pieces[half:])
            leaf = word if word and lemma else leaf
        if leaf.startswith("\\") and self._needs_backslash(leaf):
            leaf = leaf[1:]
        return super().word(tag, leaf)

    def _with_lemma(self, leaf: str) -> str:
        """A word that holds the separator is given itself as a lemma, so that it stays whole."""
        separator = self.tagset.lemma_separator
        return f"{leaf}{separator}{leaf}" if separator and separator in leaf else leaf

    def _needs_backslash(self, leaf: str) -> bool:
        leaf = leaf.lstrip("\\")
        return bool(self._is_empty(leaf) or self._is_empty(self._with_lemma(leaf)))

    def _leaf(self, word: str) -> str:
        leaf = escape(word)
        return self._with_lemma(f"\\{leaf}" if self._needs_backslash(leaf) else leaf)

    def _label(self, label: str | None) -> str | None:
        return f"\\{label}" if label in self.ignored else label

    def _unprotected(self, label: str | None) -> str | None:
        return label[1:] if label and label[0] == "\\" and label[1:] in self.ignored else label

    def _parse_piece(self, piece: str) -> tuple[str | None, str | None, tuple[str, ...]]:
        label, word, rest = super()._parse_piece(piece)
        return label if word is None else self._unprotected(label), word, rest

    def parse(self, text: str, place: Place | None = None) -> ConstituencyTree:
        tree = super().parse(text, place)
        if "(\\" not in text:
            return tree
        parts = [Span(start, end, self._unprotected(label)) for start, end, label in tree.parts]
        record = record_of(tree)
        assert record
        record = record._replace(parts=tuple(parts))
        return attrs.evolve(tree, parts=record.parts, record=record)

    def id_in(self, text: str) -> str | None:
        match = _ID.search(text)
        return match[1] if match else None

    def is_markup(self, text: str) -> bool:
        labels = _LABELS.findall(text)
        return bool(labels) and labels[0] in self.ignored

    def as_penn(self, text: str) -> str:
        """Whatever is not a word goes under the tag -NONE-, and lemmas are left out."""
        full = dialect_of(Dialect, _EVERY_LEAF).parse(text)
        markup = {i for s in full.parts if s.label in self.ignored for i in range(s.start, s.end)}
        leaves, tags = list(map(escape, full.words)), list(map(self._unprotected, full.tags))
        spans = [Span(start, end, self._unprotected(label)) for start, end, label in full.parts]
        for i, (leaf, tag) in enumerate(zip(leaves, full.tags, strict=True)):
            if i not in markup and (word := self.word(tag or UNKNOWN, leaf)):
                leaves[i] = escape(word)
            elif tag != _EMPTY_TAG:
                tags[i] = _EMPTY_TAG
                spans.append(Span(i, i + 1, tag))
        return render(leaves, tags, full.in_order(spans), full.root)

    def text_of(self, tree: ConstituencyTree, is_word: Sequence[bool], id: str | None) -> str:
        """The text for a tree whose leaves may include Penn's empty elements."""
        leaves = [
            self._leaf(word) if real else escape(word)
            for word, real in zip(tree.words, is_word, strict=True)
        ]
        tags = list(map(self._label, tree.tags))
        spans = [
            Span(start, end, self._label(label) if any(is_word[start:end]) else label)
            for start, end, label in tree.parts
        ]
        text = _LONE_EMPTY.sub(self._folded, render(leaves, tags, spans, ""))
        return f"{text[:-1]}(ID {escape(id)}))" if id and not self.id_in(text) else text

    def _folded(self, match: re.Match[str]) -> str:
        label, leaf = match.groups()
        return f"({label} {leaf})" if label in self.ignored or self._is_empty(leaf) else match[0]


def _read(source: Source) -> Iterator[Sentence]:
    return dialect_of(CorpusSearch, source.tagset).read(source)


def _write(sentence: Sentence, output: Output) -> str:
    tree = full = as_bracketed(sentence, output)
    record = record_of(tree)
    if record and (isinstance(record.dialect, CorpusSearch) or not tree.words):
        return f"{record.text}\n\n"
    if record:
        every_leaf = attrs.evolve(tree.tagset, empty_tags=frozenset())
        full = dialect_of(Dialect, every_leaf).parse(record.text)
    dialect = dialect_of(CorpusSearch, tree.tagset)
    assert isinstance(dialect, CorpusSearch)
    is_word = [tag not in tree.tagset.empty_tags for tag in full.tags]
    return f"{dialect.text_of(full, is_word, tree.id if tree.words else None)}\n\n"


FORMAT = Format("corpussearch", (".psd",), "constituency", _read, _write)

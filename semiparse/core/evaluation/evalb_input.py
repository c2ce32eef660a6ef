"""Reading trees as EVALB sees them: with every leaf and wrapper, and one sentence a line."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator

import attrs

from semiparse.core.data import ConstituencyTree, Sentence, Span
from semiparse.core.errors import InputError, Place
from semiparse.core.evaluation.pairing import Trees, in_step, items_of, place_of, tree_format
from semiparse.core.files import StrPath, display_name, read_lines
from semiparse.core.formats import brackets, files_of, read
from semiparse.core.tagset import PENN

_VERBATIM = attrs.evolve(PENN, roots=frozenset(), empty_tags=frozenset())


class _BlankLine(ConstituencyTree):
    """A blank line in a file that has one sentence a line."""


def side_by_side(
    gold: Trees, parsed: Trees, format: str | None
) -> Iterator[tuple[ConstituencyTree, ConstituencyTree]]:
    """Each gold tree with its parse. A blank line is a parse with no words."""
    rows = _rows(_load(gold, format), _load(parsed, format))
    for tree, parse in in_step(rows, place_of(gold), place_of(parsed)):
        if not isinstance(tree, ConstituencyTree) or not isinstance(parse, ConstituencyTree):
            place = (parse if isinstance(tree, ConstituencyTree) else tree).place
            raise InputError("EVALB scores only constituency trees; leave out --params", place)
        yield tree, parse


def _rows(
    gold: Iterator[Sentence], parsed: Iterator[Sentence]
) -> Iterator[tuple[Sentence | None, Sentence | None]]:
    parse = next(parsed, None)
    for tree in gold:
        if isinstance(parse, _BlankLine) or not isinstance(tree, _BlankLine):
            yield tree, parse
            parse = next(parsed, None)
    for extra in itertools.chain([parse], parsed):
        if extra is not None and not isinstance(extra, _BlankLine):
            yield None, extra


def _load(source: Trees, format: str | None) -> Iterator[Sentence]:
    for item in items_of(source):
        if isinstance(item, Sentence):
            yield item
            continue
        for path in files_of(item, format):
            if tree_format(path, format) in (None, brackets.FORMAT.name):
                yield from _sentences(path)
            else:
                yield from read(path, format=format, purpose="parses")


def _sentences(path: StrPath) -> Iterator[ConstituencyTree]:
    name, lines = display_name(path), list(read_lines(path))
    trees = brackets.parse_brackets(lines, name, _VERBATIM)
    if any(line.count("(") != line.count(")") for line in lines):  # trees run over lines
        yield from trees
        return
    by_line = itertools.groupby(trees, lambda tree: tree.place)
    place, group = next(by_line, (None, ()))
    for number, line in enumerate(lines, 1):
        if place and place.line == number:
            yield _joined(group)
            place, group = next(by_line, (None, ()))
        elif not line.strip():
            yield _BlankLine((), root=None, place=Place(name, number))


def _joined(trees: Iterable[ConstituencyTree]) -> ConstituencyTree:
    """The trees of one line as one sentence."""
    first, *others = pieces = list(trees)
    if not others:
        return first
    words: list[str] = []
    tags: list[str | None] = []
    parts: list[Span] = []
    for tree in pieces:
        parts += [Span(len(words) + i, len(words) + j, label) for i, j, label in all_brackets(tree)]
        words += tree.words
        tags += tree.tags
    return ConstituencyTree(words, tags, parts, root=None, place=first.place)


def all_brackets(tree: ConstituencyTree) -> tuple[Span, ...]:
    """A tree's parts, after its wrapper if it has one."""
    if tree.root is None or not tree.words:
        return tree.parts
    return Span(0, len(tree), tree.root), *tree.parts

"""Putting each parse beside its gold tree, and saying where two inputs part ways."""

from __future__ import annotations

import contextlib
import itertools
import os
from collections.abc import Iterable, Iterator, Sequence

from semiparse.core.data import Sentence, Tree
from semiparse.core.errors import InputError, Place, SetupError, located, log
from semiparse.core.files import StrPath, display_name
from semiparse.core.formats import format_of, read, text
from semiparse.core.formats.base import SPACE
from semiparse.core.formats.brackets import escape
from semiparse.core.tagset import TagSet

Trees = StrPath | Iterable[Sentence | StrPath]
"""A file or folder, several of them, or the trees themselves."""


def items_of(source: Trees) -> Iterable[Sentence | StrPath]:
    """The trees and paths that make up a source."""
    return [source] if isinstance(source, str | os.PathLike) else source


def place_of(source: Trees) -> Place | None:
    """The file that trees come from, if they do."""
    return Place(display_name(source)) if isinstance(source, str | os.PathLike) else None


def tree_format(source: Trees, format: str | None) -> str | None:
    """The format that is named, or else that of a file's extension, unless that says nothing."""
    if not isinstance(source, str | os.PathLike):
        return None
    if format:
        return format_of(source, format).name
    with contextlib.suppress(InputError):
        if (found := format_of(source)) is not text.FORMAT:
            return found.name
    return None


def load(
    sources: Sequence[Trees], format: str | None, tagset: StrPath | TagSet | None
) -> list[Iterator[Sentence]]:
    """The trees of each source, including those with no words.

    A pipe, or a file with a name like ``parser.out``, is taken to have the format of the others.
    """
    usual = next(filter(None, (tree_format(source, format) for source in sources)), None)

    def trees(source: Trees) -> Iterator[Sentence]:
        for item in items_of(source):
            if isinstance(item, Sentence):
                yield item
            else:
                own = format if os.path.isdir(item) else tree_format(item, format) or usual  # noqa: PTH112
                yield from read(item, format=own, tagset=tagset, purpose="parses")

    return list(map(trees, sources))


def check_sources(*sources: object) -> None:
    """Refuse to read one stream as two inputs."""
    if sum(source == "-" for source in sources) > 1:
        raise SetupError("only one of the inputs can be standard input")


def noting_empty(gold: Iterable[Sentence]) -> Iterator[Sentence]:
    """The same trees, with a warning for each that `pairs` will leave out."""
    for tree in gold:
        if not tree.words:
            log.warning(located("skipped a gold tree that has no words", tree.place))
        yield tree


def too_long(max_length: int | None, gold_file: Place | None) -> InputError:
    """The error for a length limit that leaves nothing to score."""
    return InputError(f"every sentence is longer than the limit of {max_length}", gold_file)


def pairs(
    gold: Iterable[Sentence],
    parsed: Iterable[Sentence],
    gold_file: Place | None,
    parsed_file: Place | None,
) -> Iterator[tuple[Tree, Tree]]:
    """Each gold tree that has words, with its parse."""
    for pair in in_step(_side_by_side(iter(gold), iter(parsed)), gold_file, parsed_file):
        check_pair(*pair)
        yield pair


def in_step(
    rows: Iterable[tuple[Sentence | None, Sentence | None]],
    gold_file: Place | None,
    parsed_file: Place | None,
) -> Iterator[tuple[Tree, Tree]]:
    """The same pairs, provided that there are some, that all are trees and neither side ends."""
    count = 0
    for tree, parse in rows:
        if tree is not None and parse is not None:
            yield _as_tree(tree), _as_tree(parse)
            count += 1
        elif tree is not None:
            cause = f"gold tree {count + 1} has no parse: {_ends(parsed_file, count)}"
            raise InputError(cause, tree.place)
        elif parse is not None and count:
            cause = f"parse {count + 1} has no gold tree: {_ends(gold_file, count)}"
            raise InputError(cause, parse.place)
    if not count:
        raise InputError("there are no gold trees to score against", gold_file)


def _as_tree(sentence: Sentence) -> Tree:
    if not isinstance(sentence, Tree):
        cause = "this is a sentence with no tree; if the file does hold trees, give its --format"
        raise InputError(cause, sentence.place)
    return sentence


def _ends(file: Place | None, count: int) -> str:
    return f"{file or 'the other input'} has {f'only {count}' if count else 'no trees'}"


def _side_by_side(
    gold: Iterator[Sentence], parsed: Iterator[Sentence]
) -> Iterator[tuple[Sentence | None, Sentence | None]]:
    """Pairs, with None once a side has ended, leaving out the gold trees that have no words.

    A parse with no words beside such a tree either holds its place or is the failed parse of the
    next sentence. Only the number of parses can tell, so then the rest is read ahead.
    """
    spare = None
    parse = next(parsed, None)
    while (tree := next(gold, None)) is not None:
        if not tree.words:
            if parse is None or parse.words:
                continue
            if spare is None:
                trees, parses = list(gold), list(parsed)
                spare = 1 + len(parses) - sum(bool(other.words) for other in trees)
                gold, parsed = iter(trees), iter(parses)
            if spare <= 0:
                continue
            spare -= 1
        else:
            yield tree, parse
        parse = next(parsed, None)
    if parse is not None:
        yield None, parse


def check_pair(gold: Tree, parsed: Tree) -> None:
    """Raise an `InputError` unless the parse is of the gold tree's kind and words."""
    if gold.formalism != parsed.formalism:
        raise InputError(
            f"a {parsed.formalism} tree cannot be scored against {_name(gold, gold.formalism)}",
            parsed.place,
        )
    if gold.words == parsed.words or not parsed.words:
        return
    for number, (word, other) in enumerate(itertools.zip_longest(gold.words, parsed.words), 1):
        if word is None or other is None:
            cause = f"the parse has {len(parsed)} words, but {_name(gold)} has {len(gold)}"
        elif word != other and spelling(word) != spelling(other):
            cause = f"word {number} of the parse is {other!r}, but {_name(gold)} has {word!r}"
        else:
            continue
        raise InputError(cause, parsed.place)


def _name(gold: Tree, kind: str | None = "gold") -> str:
    return f"the {kind} tree" + (f" ({gold.place})" if gold.place else "")


def spelling(word: str | None) -> str:
    """A word as bracketed files write it, so that all ways of writing it are equal."""
    return escape(word).replace(SPACE, "_")

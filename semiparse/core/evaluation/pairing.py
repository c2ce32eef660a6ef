"""Putting each parse beside its gold tree, and saying where two inputs part ways."""

from __future__ import annotations

import itertools
import os
from collections.abc import Iterable, Iterator

from semiparse.core.data import Sentence, Tree
from semiparse.core.errors import InputError, Place, located, log
from semiparse.core.files import StrPath, display_name
from semiparse.core.tagset import TagSet

Trees = StrPath | Iterable[Sentence]
"""A file, a folder, or the trees themselves."""


def place_of(source: Trees) -> Place | None:
    """The file that trees come from, if they do."""
    return Place(display_name(source)) if isinstance(source, str | os.PathLike) else None


def load(source: Trees, format: str | None, tagset: StrPath | TagSet | None) -> Iterable[Sentence]:
    """The trees of a source, including those with no words."""
    if not isinstance(source, str | os.PathLike):
        return source
    from semiparse.core.formats import read

    return read(source, format=format, tagset=tagset, purpose="parses")


def as_tree(sentence: Sentence) -> Tree:
    """The same object, unless it is only words."""
    if not isinstance(sentence, Tree):
        raise InputError("this is a sentence with no tree, so it cannot be scored", sentence.place)
    return sentence


def pairs(
    gold: Iterable[Sentence],
    parsed: Iterable[Sentence],
    files: tuple[Place | None, Place | None] = (None, None),
) -> Iterator[tuple[Tree, Tree]]:
    """Each gold tree that has words, with its parse."""
    count = 0
    for tree, parse in _side_by_side(iter(gold), iter(parsed)):
        if tree is None and not count:
            break
        if tree is None and parse is not None:
            cause = f"parse {count + 1} has no gold tree: {_ends(files[0], count)}"
            raise InputError(cause, parse.place)
        assert tree is not None
        tree = as_tree(tree)
        if parse is None:
            cause = f"gold tree {count + 1} has no parse: {_ends(files[1], count)}"
            raise InputError(cause, tree.place)
        pair = tree, as_tree(parse)
        check_pair(*pair)
        count += 1
        yield pair
    if not count:
        raise InputError("there are no gold trees to score against", files[0])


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
            log.warning(located("skipped a gold tree that has no words", tree.place))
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
        elif word != other and _spelling(word) != _spelling(other):
            cause = f"word {number} of the parse is {other!r}, but {_name(gold)} has {word!r}"
        else:
            continue
        raise InputError(cause, parsed.place)


def _name(gold: Tree, kind: str | None = "gold") -> str:
    return f"the {kind} tree" + (f" ({gold.place})" if gold.place else "")


def _spelling(word: str) -> str:
    return word.replace("(", "-LRB-").replace(")", "-RRB-").replace(" ", "_")

"""Cuts lines of bracketed text into trees, and finds the tree to blame if they do not balance."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterator

from semiparse.core.formats.base import Source

MAX_DEPTH = 10_000
MAX_CHARACTERS = 10_000_000

_TEXT = re.compile(r"\S")
_BRACKET = re.compile(r"[()]")
_OPENING = re.compile(r"\s*\(\s*([^\s()]*)\s*(\(?)")
_LINE_COMMENT = re.compile(r"#|%%|;|//|\*x\*|<[^+].*>$")
_BLOCK_COMMENTS = {"/*": "*/", "/~*": "*~/", "<+": "+>"}
_STEPS = bytes.maketrans(b"()", b"\x01\xff")  # +1 and -1 as signed bytes
_OTHER_BYTES = bytes(set(range(256)) - set(b"()"))
_UNCLOSED = "the tree that starts here is never closed"


def tree_texts(source: Source) -> Iterator[tuple[int, str]]:
    """The first line and the text of each outermost bracket. Comments may stand between them."""
    held: list[str] = []  # the lines of the open tree
    depth = size = first = margin = 0
    blamed = 0  # the last tree to start at the margin: later ones may be its loose ends
    comment_end, comment_line = "", 0
    lost = False  # after a fault, until the next tree that starts at the margin
    top_labels: set[str] = set()
    for number, line in enumerate(source.lines, 1):
        indent = len(line) - len(line.lstrip())
        outdented = indent <= margin and line.startswith("(", indent)
        if held and outdented and _starts_tree(line, held, top_labels, source):
            source.fault(f"{_UNCLOSED}; another seems to start at line {number}", first)
            held, depth = [], 0
        if lost and not outdented:
            continue
        lost, start, at = False, 0, 0
        while at < len(line):
            if not depth:
                if comment_end:
                    at = line.find(comment_end, at)
                    if at < 0:
                        break
                    at, comment_end = at + len(comment_end), ""
                if not (text := _TEXT.search(line, at)):
                    break
                start = at = text.start()
                if line[at] != "(":
                    if mark := next((m for m in _BLOCK_COMMENTS if line.startswith(m, at)), ""):
                        at, comment_end, comment_line = (
                            at + len(mark),
                            _BLOCK_COMMENTS[mark],
                            number,
                        )
                        continue
                    if line[at] == ")":
                        where = f", on line {number}" if 0 < blamed != number else ""
                        cause = f"the tree that starts here has a closing bracket too many{where}"
                        source.fault(cause, blamed or number)
                        lost = True
                    elif not _LINE_COMMENT.match(line[at:].rstrip()):
                        source.fault(f"{line[at : at + 30]!r} is outside any bracket", number)
                        lost = True
                    break
                first, size = number, 0
                label = _opening(line)[0] if at == indent else None
                if label is not None and (indent <= margin or label in top_labels or not blamed):
                    blamed, margin = number, indent
                    if len(top_labels) < 100:
                        top_labels.add(label)
                if at == indent and _is_one_tree(line):
                    yield number, line.strip()
                    break
            at, depth = _advance(line, at, depth)
            if not depth:
                yield first, "\n".join([*held, line[start:at]])
                held = []
        if depth:
            held.append(line[start:])
            size += len(line) + 1 - start
            if depth > MAX_DEPTH or size > MAX_CHARACTERS:
                limits = f"{MAX_DEPTH:,} levels or {MAX_CHARACTERS:,} characters"
                source.fault(f"{_UNCLOSED}, or is over the limit of {limits}", first)
                held, depth, lost = [], 0, True
    if held:
        source.fault(_UNCLOSED, first)
    if comment_end:
        source.fault(f"the comment that starts here is never closed by {comment_end}", comment_line)


def _is_one_tree(line: str) -> bool:
    """A quick answer for the commonest layout. `_advance` decides the rest."""
    steps = line.encode().translate(_STEPS, _OTHER_BYTES)
    if len(steps) > MAX_DEPTH or 2 * steps.count(1) != len(steps) or line.rstrip()[-1] != ")":
        return False
    return all(itertools.accumulate(memoryview(steps).cast("b")[:-1]))


def _advance(line: str, at: int, depth: int) -> tuple[int, int]:
    """The offset and depth where the tree or the line ends."""
    for bracket in _BRACKET.finditer(line, at):
        depth += 1 if bracket[0] == "(" else -1
        if not depth:
            return bracket.end(), 0
        if depth > MAX_DEPTH:
            break
    return len(line), depth


def _opening(text: str) -> tuple[str, bool]:
    """The label of the first bracket, and whether another opens right after it."""
    match = _OPENING.match(text)
    assert match
    return match[1], bool(match[2]) or match.end() == len(text)


def _starts_tree(line: str, held: list[str], top_labels: set[str], source: Source) -> bool:
    """Whether an unindented line is a new tree, and not the next line of the one that is open."""
    label, is_phrase = _opening(line)
    last = next(text for text in reversed(held) if text.strip()).rstrip()
    if not label or label in source.tagset.roots:
        return ")" in last and (is_phrase or not label)
    top = _opening(held[0])[0]
    if not top or top in source.tagset.roots:
        return False
    # With no wrappers to go by: the open tree looks finished, and this line starts as trees do.
    laid_out = ")" in held[0] or (len(held) > 1 and held[1][:1].isspace())
    return is_phrase and laid_out and label in top_labels and last.endswith("))")

"""Draws sentences and trees with box-drawing characters."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from semiparse.core.data import ConstituencyTree, DependencyTree, Sentence
from semiparse.core.drawing.layout import (
    UNKNOWN,
    Node,
    cells,
    nodes_of,
    right_to_left,
    spread,
    tagged_words,
)
from semiparse.core.drawing.markup import visible

_MOST_ROWS = 2000  # a dependency tree may be as wide as it is long
_UP, _DOWN, _LEFT, _RIGHT = 1, 2, 4, 8
_BOX = " │││─┘┐┤─└┌├─┴┬┼"  # indexed by the sum of the directions in which a line leaves the cell


def to_text(sentence: Sentence, width: int = 80) -> str:
    """A picture for a terminal of this width, without a last newline."""
    if not sentence.words:
        return ""
    tagged = tagged_words(sentence)
    # A terminal may reorder a row of right-to-left words, so each gets a row of its own.
    in_a_row = not right_to_left(sentence.words)
    lines: Iterable[str]
    if isinstance(sentence, ConstituencyTree):
        nodes, words = nodes_of(sentence), [word for word, _ in tagged]
        fits = in_a_row and spread(nodes, words, cells, gap=2) <= width
        lines = _top_down(nodes, words) if fits else _sideways(nodes, words, width)
    elif isinstance(sentence, DependencyTree):
        lines = _dependencies(sentence, width)
    else:
        lines = _wrapped(tagged, width) if in_a_row or not any(sentence.tags) else _table(tagged)
    return "\n".join(line.rstrip(" ") for line in lines)


def _pad(text: str, width: int) -> str:
    return text + " " * (width - cells(text))


def _table(rows: Sequence[Sequence[str]]) -> list[str]:
    widths = [max(map(cells, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(_pad(c, w) for c, w in zip(row, widths, strict=True) if w) for row in rows]


def _wrapped(tagged: Sequence[tuple[str, str]], width: int) -> Iterator[str]:
    """Words in lines, above their tags."""
    blocks: list[list[str]] = [["", ""]]
    for pair in tagged:
        size = max(map(cells, pair))
        if blocks[-1][0] and cells(blocks[-1][0]) + size > width:
            blocks.append(["", ""])
        blocks[-1] = [a + _pad(b, size + 1) for a, b in zip(blocks[-1], pair, strict=True)]
    return (line for block in blocks for line in block if line.strip(" "))


def _top_down(nodes: Sequence[Node], words: Sequence[str]) -> Iterator[str]:
    """The root at the top, and the words in one row."""
    # From the bottom: words, tags, then a row of lines and a row of labels for each height.
    rows: list[dict[int, str]] = [{} for _ in range(2 * nodes[0].height + 2)]

    def write(row: int, x: int, text: str) -> None:
        rows[row][x - (cells(text) - 1) // 2] = text

    for node in nodes:
        row = 2 * node.height + 1
        write(row, node.x, node.label or "│")
        if not node.children:
            write(0, node.x, words[node.start])
            continue
        stems = [child.x for child in node.children]
        for x in range(stems[0], stems[-1] + 1):
            along = _LEFT * (x > stems[0]) + _RIGHT * (x < stems[-1])
            write(row - 1, x, _BOX[along + _UP * (x == node.x) + _DOWN * (x in stems)])
        for child in node.children:
            for between in range(2 * child.height + 2, row - 1):
                write(between, child.x, "│")
    for pieces in reversed(rows):
        line = ""
        for x, text in sorted(pieces.items()):
            line = _pad(line, x) + text
        yield line


def _sideways(nodes: Sequence[Node], words: Sequence[str], width: int) -> Iterator[str]:
    """A word a row. Children start beside their label if they fit there, and else below it."""
    texts, needs = {}, dict[Node, int]()
    for node in reversed(nodes):
        texts[node] = node.label if node.children else f"{node.label} {words[node.start]}".lstrip()
        needs[node] = cells(texts[node]) + max((4 + needs[c] for c in node.children), default=0)
    step = max(3, width // 6 * 3)
    pending = [(nodes[0], "", "")]  # a node, what starts its first row, and what its later rows
    while pending:
        node, first, later = pending.pop()
        if not node.children or cells(first) + needs[node] > width:
            yield first + texts[node]
            if len(later) > 1.4 * step and node.children:  # too deep: go on nearer the margin
                later = "⋯" + later[step + 1 :]
            first, branches = later, "├└"
        else:
            first += f"{node.label} "
            later += " " * (cells(node.label) + 1)
            branches = "┬─"
        for i, child in reversed(list(enumerate(node.children))):
            last = i == len(node.children) - 1
            start = later + "├└"[last] if i else first + branches[last]
            pending.append((child, f"{start}─ ", later + ("   " if last else "│  ")))


def _dependencies(tree: DependencyTree, width: int) -> Iterator[str]:
    """A word a row. Each head has an upright line, from which its dependents branch."""
    tree.validate()
    heads = dict(enumerate(tree.heads, 1))
    labels = {word: visible(label or "") for _, word, label in tree.parts}
    tagged = enumerate(tagged_words(tree, _MOST_ROWS), 1)
    texts = _table([(word, tag, labels.get(i, "")) for i, (word, tag) in tagged])
    column, uprights = _uprights(heads)
    margin = max(column.values()) + 1
    digits = len(str(len(tree)))
    roomy = digits + 2 * margin + 3 + max(map(cells, texts)) <= width
    for (word, head), text in zip(heads.items(), texts, strict=True):
        start = column[head] if head else margin if head == 0 else column[word] + 1
        line = ""
        for x in range(margin, 0, -1):
            upright = uprights.get((x, word), 0)
            if x == start and not head:
                line += "●" if head == 0 else UNKNOWN
            elif x > start or (upright and x not in (start, column[word])):
                line += _BOX[upright]  # where lines cross, they do not join
            else:
                line += _BOX[upright + _RIGHT + _LEFT * (x < start)]
            line += roomy * (" " if x > start else "─")
        yield f"{word:>{digits}} {line} {text}"


def _uprights(heads: dict[int, int | None]) -> tuple[dict[int, int], dict[tuple[int, int], int]]:
    """Each word's column, counted from the words, and the upright lines by column and row."""
    dependents: dict[int, list[int]] = {word: [] for word in heads}
    order: list[int] = []
    for word, head in heads.items():
        (dependents[head] if head else order).append(word)
    for word in order:
        order.extend(dependents[word])
    column = dict.fromkeys(heads, 0)
    uprights: dict[tuple[int, int], int] = {}
    for word in reversed(order):
        if family := dependents[word]:
            rows = range(min(word, family[0]), max(word, family[-1]) + 1)
            x = 1 + max(column[dependent] for dependent in family)
            while any((x, row) in uprights for row in rows):
                x += 1
            column[word] = x
            for row in rows:
                uprights[x, row] = _UP * (row > rows[0]) + _DOWN * (row < rows[-1])
    return column, uprights

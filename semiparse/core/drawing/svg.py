"""Draws sentences and trees as SVG."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterable

import attrs

from semiparse.core.data import ConstituencyTree, DependencyTree, Sentence
from semiparse.core.drawing.layout import cells, nodes_of, right_to_left, spread, tagged_words
from semiparse.core.drawing.markup import Markup, element, path, visible

# Each kind of text: its size, colour and weight.
_WORD = (15, "#1b1f24", "normal")
_PHRASE = (13, "#0b5cad", "bold")
_RELATION = (12, "#0b5cad", "normal")
_TAG = (11, "#59636e", "normal")
_LINE = "#7d8793"
_MARGIN, _GAP = 16, 14
_PHRASE_STEP, _ARC_STEP = 38, 22


def _measure(text: str, size: int = _WORD[0]) -> int:
    """A generous guess at the width of a text, since the viewer chooses the font."""
    broad = sum(c.isupper() + (c in "mwMW@%") * 2 for c in text)
    return math.ceil(size * (0.58 * cells(text) + 0.12 * broad))


@attrs.define
class _Picture:
    """One sentence, drawn from left to right and mirrored if it is read the other way."""

    width: float
    height: float
    mirrored: bool
    lines: list[Markup] = attrs.Factory(list)
    texts: list[Markup] = attrs.Factory(list)

    def write(self, text: str, x: float, y: float, style: tuple[int, str, str]) -> None:
        size, colour, weight = style
        more = {} if weight == "normal" else {"font_weight": weight}
        if style is _WORD and right_to_left([text]):
            more["direction"] = "rtl"
        if text:
            x = self.width - x if self.mirrored else x
            self.texts.append(element("text", text, x=x, y=y, font_size=size, fill=colour, **more))

    def at(self, x: float, y: float) -> Markup:
        mirror = f"matrix(-1 0 0 1 {self.width} 0)" if self.mirrored else "scale(1)"
        lines = element("g", self.lines, fill="none", stroke=_LINE, transform=mirror)
        return element("g", [lines, *self.texts], transform=f"translate({x} {y})")


def to_svg(sentences: Sentence | Iterable[Sentence]) -> str:
    """One self-contained picture, with several sentences one below the other."""
    chosen = [sentences] if isinstance(sentences, Sentence) else sentences
    pictures = [_draw(sentence) for sentence in chosen if sentence.words]
    width = max((picture.width for picture in pictures), default=0) + 2 * _MARGIN
    height: float = 0
    content = []
    for picture in pictures:
        if height:
            content.append(path("M", _MARGIN, height, "H", width - _MARGIN, stroke="#dde1e6"))
        left = width - _MARGIN - picture.width if picture.mirrored else _MARGIN
        content.append(picture.at(left, height + _MARGIN))
        height += picture.height + 2 * _MARGIN
    # An image cannot know the theme of the page around it, so it brings its own paper.
    paper = element("rect", width=width, height=height, rx=6, fill="#fff")
    svg = element(
        "svg",
        [paper, *content],
        xmlns="http://www.w3.org/2000/svg",
        width=width,
        height=height,
        viewBox=f"0 0 {width} {height}",
        font_family="Helvetica, Arial, sans-serif",
        text_anchor="middle",
    )
    return f"{svg}\n"


def _draw(sentence: Sentence) -> _Picture:
    if isinstance(sentence, ConstituencyTree):
        return _phrases(sentence)
    if not isinstance(sentence, DependencyTree):
        sentence = DependencyTree(sentence.words, sentence.tags)
    return _arcs(sentence)


def _phrases(tree: ConstituencyTree) -> _Picture:
    nodes, words = nodes_of(tree), [word for word, _ in tagged_words(tree)]
    width = spread(nodes, words, _measure, _GAP)
    base = 11 + _PHRASE_STEP * nodes[0].height
    picture = _Picture(width, base + 24, right_to_left(tree.words))
    for node in nodes:
        y = base - _PHRASE_STEP * node.height
        picture.write(node.label, node.x, y, _PHRASE if node.children else _TAG)
        if not node.children:
            picture.write(words[node.start], node.x, y + 19, _WORD)
            continue
        steps: list[str | float] = ["M", node.x, y + 5, "v", 9]
        steps += ["M", node.children[0].x, y + 14, "H", node.children[-1].x]
        for child in node.children:
            foot = base - _PHRASE_STEP * child.height - (14 if child.label else -3)
            steps += ["M", child.x, y + 14, "V", foot]
        picture.lines.append(path(*steps, stroke_linecap="square"))
    return picture


def _arcs(tree: DependencyTree) -> _Picture:
    tree.validate()
    tagged = tagged_words(tree)
    labels = {word: visible(label or "") for _, word, label in tree.parts}
    room = {word: _measure(label, _RELATION[0]) + 4 for word, label in labels.items()}
    roots = [word for head, word, _ in tree.parts if not head]
    slots = [max(_measure(word), _measure(tag, _TAG[0])) for word, tag in tagged]
    for word in roots:
        slots[word - 1] = max(slots[word - 1], room[word])
    # For each pair of neighbours: how far apart they are, and the highest arc above them.
    gaps = [(a + b) / 2 + _GAP for a, b in itertools.pairwise(slots)]
    above = [0] * len(gaps)
    levels = {}
    for head, word, _ in sorted(tree.parts, key=lambda arc: abs(arc.head - arc.dependent)):
        if head:
            under = slice(min(head, word) - 1, max(head, word) - 1)
            gaps[under.start] += max(0, room[word] + 22 - sum(gaps[under]))
            levels[word] = 1 + max(above[under])
            above[under] = [levels[word]] * len(above[under])
    top = max(above, default=0) + 1
    base = 6 + _ARC_STEP * (top if roots else top - 1) + (4 if tree.parts else -6)
    xs = [0, *itertools.accumulate(gaps, initial=slots[0] / 2)]
    height = base + (38 if any(tree.tags) else 22)
    picture = _Picture(math.ceil(xs[-1] + slots[-1] / 2), height, right_to_left(tree.words))
    for x, (text, tag) in zip(xs[1:], tagged, strict=True):
        picture.write(text, x, base + 17, _WORD)
        picture.write(tag, x, base + 35, _TAG)
    patches = []
    for head, word, _ in tree.parts:
        x, y = xs[word], base - 4 - _ARC_STEP * levels.get(word, top)
        steps: list[str | float] = ["M", x, y]
        if head:
            turn = math.copysign(7, word - head)
            x = xs[head] + turn
            steps = ["M", x, base, "V", y + 7, "q", 0, -7, turn, -7]
            steps += ["H", xs[word] - turn, "q", turn, 0, turn, 7]
        picture.lines.append(path(*steps, "V", base - 6))
        picture.lines.append(path("M", xs[word], base - 1, "l -2.5 -6 h 5 z", fill=_LINE))
        if labels[word]:
            middle, size = (x + xs[word]) / 2, room[word]
            patches.append(element("rect", x=middle - size / 2, y=y - 8, width=size, height=16))
            picture.write(labels[word], middle, y + 4, _RELATION)
    picture.lines.append(element("g", patches, fill="#fff", stroke="none"))
    return picture

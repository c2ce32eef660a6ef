"""Line plots, as SVG to go inside an HTML page."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

from semiparse.core.drawing.markup import Markup, element, path

# Okabe and Ito's colours, which colour-blind readers can tell apart. Shapes tell them apart too.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#888888")
_SHAPES = (
    "m -3.5 0 a 3.5 3.5 0 1 0 7 0 a 3.5 3.5 0 1 0 -7 0",
    "m -3 -3 h 6 v 6 h -6 z",
    "m 0 -4.5 l 4.2 7.5 h -8.4 z",
    "m 0 -4.5 l 4.5 4.5 l -4.5 4.5 l -4.5 -4.5 z",
    "m 0 4.5 l 4.2 -7.5 h -8.4 z",
    "m 4.5 0 l -7.5 4.2 v -8.4 z",
)
_WIDTH, _HEIGHT = 500, 340
_LEFT, _RIGHT, _TOP, _BOTTOM = 58, 472, 12, 290
_MOST_MARKERS = 40


class Point(NamedTuple):
    """A point of a line, and what hovering over it shows."""

    x: float
    y: float
    title: str
    margin: float = 0.0
    """How far its line's band reaches above and below it."""


def ticks(low: float, high: float, finest: float) -> list[float]:
    """A few round numbers that enclose a range, at least ``finest`` apart."""
    rough = max((high - low) / 6, finest)
    power = 10.0 ** math.floor(math.log10(rough))
    step = next(power * m for m in (1, 2, 5, 10) if power * m >= rough)
    first, last = math.floor(low / step), math.ceil(high / step)
    if first == last:
        first, last = first - (first > 0), last + 1
    return [round(i * step, 10) for i in range(first, last + 1)]


def _colour(index: int) -> str:
    return _COLOURS[index % len(_COLOURS)]


def _line(index: int, places: Sequence[tuple[float, float]], marked: slice) -> Markup:
    colour, shape = _colour(index), _SHAPES[index % len(_SHAPES)]
    steps = (value for place in places for value in place)
    line = path("M", *steps, fill="none", stroke=colour, stroke_width=2, stroke_linejoin="round")
    markers = [path("M", x, y, shape) for x, y in places[marked]]
    return element("g", [line, *markers], fill=colour)


def swatch(index: int) -> Markup:
    """A sample of a line, for a legend."""
    line = _line(index, [(0, 6), (14, 6), (28, 6)], slice(1, 2))
    return element("svg", line, width=28, height=12, aria_hidden="true")


def plot(lines: Sequence[Sequence[Point]], x_label: str, y_label: str) -> Markup:
    """Lines of a measure against a count. At least one must have a point."""
    points = [point for line in lines for point in line]
    xs = ticks(0, max(point.x for point in points), finest=1)
    low, high = min(p.y - p.margin for p in points), max(p.y + p.margin for p in points)
    ys = ticks(low, high, finest=0.1)

    digits = int(ys[1] - ys[0] < 1)
    left = max(_LEFT, 34 + 7 * max(len(f"{y:,.{digits}f}") for y in ys))

    def across(x: float) -> float:
        return left + (_RIGHT - left) * x / xs[-1]

    def up(y: float) -> float:
        return _BOTTOM - (_BOTTOM - _TOP) * (y - ys[0]) / (ys[-1] - ys[0])

    grid = [path("M", left, up(y), "H", _RIGHT, opacity=0.2) for y in ys[1:]]
    grid += [path("M", across(x), _BOTTOM, "v", 5) for x in xs]
    grid.append(path("M", left, _BOTTOM, "H", _RIGHT))
    upright = f"translate(14 {(_TOP + _BOTTOM) / 2}) rotate(-90)"
    content = [
        element("g", grid, stroke="currentColor", opacity=0.6),
        *(element("text", f"{x:,.0f}", x=across(x), y=_BOTTOM + 20) for x in xs),
        *(
            element("text", f"{y:,.{digits}f}", x=left - 8, y=up(y) + 4, text_anchor="end")
            for y in ys
        ),
        element("text", x_label, x=(left + _RIGHT) / 2, y=_HEIGHT - 8, font_weight=600),
        element("text", y_label, transform=upright, font_weight=600),
    ]
    for index, line in enumerate(lines):
        if any(point.margin for point in line):
            edge = [(p.x, p.y + p.margin) for p in line]
            edge += [(p.x, p.y - p.margin) for p in reversed(line)]
            steps = (value for x, y in edge for value in (across(x), up(y)))
            content.append(path("M", *steps, "z", fill=_colour(index), opacity=0.15))
    for index, line in enumerate(lines):
        if places := [(across(x), up(y)) for x, y, *_ in line]:
            every = math.ceil(len(places) / _MOST_MARKERS)
            content.append(_line(index, places, slice(None, None, every)))
    content += [
        element("circle", element("title", title), cx=across(x), cy=up(y), r=7, fill="transparent")
        for x, y, title, _ in points
    ]
    return element(
        "svg",
        content,
        viewBox=f"0 0 {_WIDTH} {_HEIGHT}",
        role="img",
        aria_label=f"{y_label} against {x_label}",
        fill="currentColor",
        font_size=13,
        text_anchor="middle",
    )

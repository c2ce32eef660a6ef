"""Makes any text safe to show, and writes the elements of SVG and HTML."""

from __future__ import annotations

import html
from collections.abc import Iterable

import regex

# Joiners and direction marks are spelling, and stay. Overrides would reorder the text around them.
_HARMFUL = regex.compile(r"[\p{Cc}\p{Cs}\u2028-\u202e\u2066-\u2069\ufffe\uffff]")


class Markup(str):
    """Text that is already SVG or HTML, and is not escaped again."""


def visible(text: str) -> str:
    """The text with its control characters spelled out, as in a Python string."""
    return _HARMFUL.sub(lambda match: ascii(match[0])[1:-1], text)


def _escape(text: str) -> str:
    return text if isinstance(text, Markup) else html.escape(visible(text))


def element(name: str, content: str | Iterable[str] = "", /, **attributes: str | float) -> Markup:
    """An element around text or other elements. ``font_size`` is written ``font-size``."""
    inside = _escape(content) if isinstance(content, str) else "\n".join(map(_escape, content))
    start = name
    for key, value in attributes.items():
        text = value if isinstance(value, str) else number(value)
        start += f' {key.rstrip("_").replace("_", "-")}="{_escape(text)}"'
    return Markup(f"<{start}>{inside}</{name}>")


def number(value: float) -> str:
    """A coordinate, as short as it can be."""
    return f"{value:.1f}".removesuffix(".0")


def path(*steps: str | float, **attributes: str | float) -> Markup:
    """An SVG path from its commands and their coordinates."""
    data = " ".join(step if isinstance(step, str) else number(step) for step in steps)
    return element("path", d=data, **attributes)

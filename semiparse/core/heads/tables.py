"""Head tables as TOML files: finding, checking and writing them."""

from __future__ import annotations

import json
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from semiparse.core.errors import InputError, Place, unknown
from semiparse.core.files import StrPath, display_name, parse_toml, read_text

LISTS = (
    "verbs",
    "conjunctions",
    "punctuation",
    "last_resort",
    "argument_functions",
    "adjunct_functions",
    "argument_after_head",
)
_SECTIONS = {"arguments": '["NP", "S"]', "heads": '["right NN NNS", "left NP"]'}
_KEYS = ("base_phrase", *LISTS, *_SECTIONS)
_WIDTH = 100


def read(name: StrPath) -> dict[str, Any]:
    """The checked contents of a bundled table or a file."""
    bundled = {path.stem: path for path in Path(__file__).parent.glob("*.toml")}
    path = bundled.get(str(name)) or Path(name)
    if not path.suffix and not path.exists():
        cause = unknown("head table", str(name), ["auto", "learn", *bundled])
        raise InputError(f"{cause} A TOML file will also do.")
    text, file = read_text(path), display_name(path)
    table = parse_toml(text, file)
    check(table, lambda *keys: Place(file, _line_of(text, keys)))
    if not table.get("heads"):
        raise InputError("it has no [heads] section, or an empty one", Place(file))
    return table


def _line_of(text: str, keys: tuple[str, ...]) -> int | None:
    """Where a key is set, or a key inside a section."""
    at = 0
    for key in keys:
        pattern = rf"""^[ \t]*\[*[ \t]*["']?{re.escape(key)}["']?[ \t]*[=\].]"""
        if found := re.compile(pattern, re.MULTILINE).search(text, at):
            at = found.end()
    return text.count("\n", 0, at) + 1 if at else None


def check(table: dict[str, Any], place: Callable[..., Place | None]) -> None:
    """Raise an `InputError` for the first fault. ``place`` is given the keys that lead to it."""

    def strings(value: object, example: str, *keys: str) -> list[str]:
        if not (isinstance(value, list) and all(isinstance(item, str) for item in value)):
            raise InputError(f"{keys[-1]!r} must be a list like {example}", place(*keys))
        return value

    for key, value in table.items():
        if key not in _KEYS:
            raise InputError(str(unknown("key", key, _KEYS)), place(key))
        if key in LISTS:
            strings(value, '["A", "B"]', key)
        elif key == "base_phrase":
            if not isinstance(value, str):
                raise InputError('base_phrase must be a category like "NP", or ""', place(key))
        elif not isinstance(value, dict):
            raise InputError(f"{key} must be a section, headed [{key}]", place(key))
        else:
            for parent, row in value.items():
                if parent in _KEYS:
                    raise InputError(f"{parent} must stand above [{key}]", place(key, parent))
                for step in strings(row, _SECTIONS[key], key, parent):
                    if key == "heads" and step.split()[:1] not in (["left"], ["right"]):
                        cause = f"the step {step!r} of {parent!r} must start with left or right"
                        raise InputError(cause, place(key, parent))


def to_toml(table: dict[str, Any]) -> str:
    """The text of a table's file."""
    lines = [_setting(key, value) for key, value in table.items() if key not in _SECTIONS]
    for section in _SECTIONS:
        lines += ["", f"[{section}]", *(_setting(*row) for row in table[section].items())]
    return "\n".join(lines) + "\n"


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False).replace("\x7f", r"\u007f")


def _setting(key: str, value: str | list[str]) -> str:
    key = key if re.fullmatch(r"[\w-]+", key, re.ASCII) else _quoted(key)
    if isinstance(value, str):
        return f"{key} = {_quoted(value)}"
    items = list(map(_quoted, value))
    if len(line := f"{key} = [{', '.join(items)}]") <= _WIDTH:
        return line
    lines = [f"{key} = [", "   "]
    for item in items:
        if lines[-1].strip() and len(lines[-1]) + len(item) + 2 > _WIDTH:
            lines.append("   ")
        lines[-1] += f" {item},"
    return "\n".join([*lines, "]"])

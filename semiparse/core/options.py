"""A component's options are the fields of its attrs class. This module reads and sets them."""

from __future__ import annotations

import math
import os
import re
import types
import typing
from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple, TypeVar
from urllib.parse import unquote

import attrs

from semiparse.core.errors import SetupError, unknown

T = TypeVar("T")

_BOOLEANS = {"true": True, "yes": True, "on": True, "1": True}
_BOOLEANS |= {"false": False, "no": False, "off": False, "0": False}
_SETTING = re.compile(r":([\w.-]+)=")
_ESCAPES = {ord(c): f"%{ord(c):X}" for c in "%,:"}


def option(default: T, help: str, *, least: float = -math.inf, most: float = math.inf) -> T:
    """An attrs field with help text and, for a number, a range."""

    def in_range(_: object, field: attrs.Attribute[Any], value: Any) -> None:
        if isinstance(value, int | float) and not least <= value <= most:
            bounds = f"at least {least}" if most == math.inf else f"between {least} and {most}"
            raise SetupError(f"{field.name} must be {bounds}, not {value}")

    return attrs.field(default=default, kw_only=True, validator=in_range, metadata={"help": help})


def naming(kind: str, default: str, help: str) -> str:
    """An option that lists components of a kind, as `listed` reads them. Settings reach them."""
    return attrs.field(default=default, kw_only=True, metadata={"help": help, "names": kind})


def named_kinds(cls: type) -> dict[str, str]:
    """The kind of component that each `naming` option of a class lists."""
    return {f.name: f.metadata["names"] for f in _fields(cls) if "names" in f.metadata}


def with_settings(entry: str) -> tuple[str, dict[str, str]]:
    """The name and the settings in ``NAME:KEY=VALUE:KEY=VALUE``."""
    name, *settings = _SETTING.split(entry)
    return name, dict(zip(settings[::2], settings[1::2], strict=True))


def listed(kind: str, text: object) -> dict[str, dict[str, Any]]:
    """The settings of each name in a list such as ``a:size=2,b``. Values may have %-escapes."""
    entries = [with_settings(entry.strip()) for entry in str(text).split(",")]
    found = {name: {k: unquote(v) for k, v in own.items()} for name, own in entries}
    if not isinstance(text, str) or "" in found or len(found) < len(entries):
        raise SetupError(f"name each {kind} once, in one string with commas between, not {text!r}")
    return found


def listing(entries: Mapping[str, Mapping[str, Any]]) -> str:
    """The text that `listed` reads."""
    return ",".join(
        name
        + "".join(
            f":{k}={('none' if v is None else str(v)).translate(_ESCAPES)}" for k, v in own.items()
        )
        for name, own in entries.items()
    )


def learned() -> Any:
    """An attrs field for what a Grammar has learned. It is no option, and None before training."""
    return attrs.field(default=None, repr=False, metadata={"learned": True})


def once_trained(parameters: T | None, name: str = "grammar") -> T:
    """The value of a `learned` field, or a `SetupError` if it is not yet filled."""
    if parameters is None:
        raise SetupError(f"this {name} has not been trained")
    return parameters


def is_trained(grammar: object) -> bool:
    """Whether any `learned` field is filled."""
    cls = type(grammar)
    fields = attrs.fields(cls) if attrs.has(cls) else ()
    return any("learned" in f.metadata and getattr(grammar, f.name) is not None for f in fields)


class Option(NamedTuple):
    """One option of a component."""

    name: str
    type: Any
    default: Any
    help: str

    @property
    def type_name(self) -> str:
        """The type as a user would write it."""
        kind = _without_none(self.type)
        if typing.get_origin(kind) is Literal:
            return "|".join(map(str, typing.get_args(kind)))
        return str(getattr(kind, "__name__", kind))

    def convert(self, value: Any) -> Any:
        """The value in this option's type, from that type or from text."""
        kind = _without_none(self.type)
        if kind is not self.type and value in (None, "none"):
            return None
        if typing.get_origin(kind) is Literal:
            choices = {str(choice): choice for choice in typing.get_args(kind)}
            if str(value) not in choices:
                raise unknown(f"{self.name} value", str(value), choices)
            return choices[str(value)]
        try:
            if kind is bool:
                return _BOOLEANS[str(value).lower()]
            if kind in (int, float):
                return kind(str(value))
        except (KeyError, ValueError):
            wanted = {bool: "true or false", int: "a whole number", float: "a number"}[kind]
            raise SetupError(f"{self.name} must be {wanted}, not {value!r}") from None
        return os.fspath(value) if kind is str and isinstance(value, os.PathLike) else value


def _without_none(kind: Any) -> Any:
    if typing.get_origin(kind) in (types.UnionType, typing.Union):
        others = [member for member in typing.get_args(kind) if member is not type(None)]
        if len(others) == 1:
            return others[0]
    return kind


def _fields(cls: type) -> list[attrs.Attribute[Any]]:
    fields = attrs.fields(cls) if attrs.has(cls) else ()
    return [f for f in fields if f.init and f.name[0] != "_" and "learned" not in f.metadata]


def options_of(cls: type) -> dict[str, Option]:
    """The options of a component's class, by name."""
    hints = typing.get_type_hints(cls) if _fields(cls) else {}
    return {
        field.name: Option(
            field.name,
            hints.get(field.name, str),
            None if field.default is attrs.NOTHING else field.default,
            field.metadata.get("help", ""),
        )
        for field in _fields(cls)
    }


def values_of(component: object) -> dict[str, Any]:
    """The values of a component's options."""
    return {field.name: getattr(component, field.name) for field in _fields(type(component))}


def converted(cls: type, values: Mapping[str, Any]) -> dict[str, Any]:
    """Keywords for a component's class, checked and in the right types."""
    options = options_of(cls)
    keywords = {}
    for key, value in values.items():
        name = key.replace("-", "_")
        if name not in options:
            raise unknown("option", key, options)
        keywords[name] = options[name].convert(value)
    return keywords


def share(settings: Mapping[str, Any], among: Sequence[tuple[str, type]]) -> list[dict[str, Any]]:
    """Deal settings out to named classes: ``KEY`` to all that have it, ``NAME.KEY`` to one."""
    shares: list[dict[str, Any]] = [{} for _ in among]
    known = [options_of(cls) for _, cls in among]
    for key in sorted(settings, key=lambda key: "." in key):
        owner, _, name = key.rpartition(".")
        name = name.replace("-", "_")
        takers = [i for i, (n, _) in enumerate(among) if owner in ("", n) and name in known[i]]
        if not takers:
            pairs = [(n, o) for (n, _), options in zip(among, known, strict=True) for o in options]
            raise unknown("option", key, (f"{n}.{o}" if owner else o for n, o in pairs))
        for taker in takers:
            shares[taker][name] = settings[key]
    return shares

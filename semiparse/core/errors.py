"""Errors and warnings that are meant for a user's eyes."""

from __future__ import annotations

import difflib
import logging
from collections.abc import Iterable
from typing import NamedTuple

log = logging.getLogger("semiparse")


class Place(NamedTuple):
    """Where something was read. Lines count from 1."""

    file: str
    line: int | None = None

    def __str__(self) -> str:
        return self.file if self.line is None else f"{self.file}, line {self.line}"


def located(cause: str, place: Place | None) -> str:
    """A message that starts with its place, if there is one."""
    return f"{place}: {cause}" if place else cause


class SemiparseError(Exception):
    """A fault that the user can mend. The command line shows its message and no traceback."""


class InputError(SemiparseError):
    """Bad input, with its file, line and cause."""

    def __init__(self, cause: str, place: Place | None = None) -> None:
        super().__init__(located(cause, place))
        self.cause = cause
        self.place = place


class SetupError(SemiparseError):
    """A name, an option or a combination of components that cannot work."""


class Waiting(SemiparseError):
    """An oracle needs a person's work before the run can go on. The message says what."""


def unknown(what: str, name: str, valid: Iterable[str]) -> SetupError:
    """The error for a mistyped name, with the nearest valid ones."""
    choices = sorted(set(valid))
    message = f"unknown {what} {name!r}."
    if near := difflib.get_close_matches(name, choices, cutoff=0.5):
        message += f" Did you mean {' or '.join(map(repr, near))}?"
    return SetupError(f"{message} The choices are: {', '.join(choices) or 'none'}.")

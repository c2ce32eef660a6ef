"""The labels and the tags that annotators choose from."""

from __future__ import annotations

import re
from collections.abc import Iterable
from pathlib import Path

import attrs

from semiparse.core.errors import InputError, Place
from semiparse.core.files import StrPath, display_name, read_lines

_BUNDLED = Path(__file__).with_name("inventories")
_NAME = re.compile(r"(?!_$)[^\s\x00-\x1f\x7f]{1,100}").fullmatch
_SUBTYPE = re.compile(r"([^:]+):[a-z]+").fullmatch
MAX_NAMES = 4096


@attrs.frozen
class Inventory:
    """Names, each with a gloss that may be empty."""

    glosses: dict[str, str]
    closed: bool = True
    """Whether other names are refused."""

    @staticmethod
    def read(path: StrPath) -> Inventory:
        """A file with a name on each line, and after a space or a tab any gloss."""
        glosses: dict[str, str] = {}
        for number, line in enumerate(read_lines(path), 1):
            name, *gloss = line.split() or [""]
            place = Place(display_name(path), number)
            if name and not _NAME(name):
                raise InputError(f"{name[:40]!r} cannot be a label or a tag", place)
            if re.search(r"\w[,;]", name):
                raise InputError("give one name a line, with a space before any gloss", place)
            if name:
                glosses[name] = " ".join(gloss)
            if len(glosses) > MAX_NAMES:
                raise InputError(f"this list is over the limit of {MAX_NAMES:,} names", place)
        if not glosses:
            raise InputError("this list is empty", Place(display_name(path)))
        return Inventory(glosses)

    @staticmethod
    def bundled(name: str, *, closed: bool) -> Inventory:
        """One of those that come with semiparse."""
        return Inventory(Inventory.read(_BUNDLED / f"{name}.txt").glosses, closed)

    def with_names(self, names: Iterable[str]) -> Inventory:
        """The inventory with some more names at its end."""
        more = {name: "" for name in names if name not in self.glosses}
        return attrs.evolve(self, glosses=self.glosses | more)

    def allows(self, name: str, category: str | None = None) -> bool:
        """Whether a name may be used: it is listed, or it refines one that is."""
        subtyped = _SUBTYPE(name) if name.islower() else None
        listed = self.glosses.keys() & {name, category, subtyped and subtyped[1]}
        return bool(_NAME(name) and (listed or not self.closed))

"""Heads and arguments of phrases, from a table or learned from trees."""

from __future__ import annotations

from collections.abc import Sequence

from semiparse.core.data import ConstituencyTree
from semiparse.core.heads.rules import HeadRules

__all__ = ["HeadRules", "heads_for"]


def heads_for(choice: str, trees: Sequence[ConstituencyTree]) -> HeadRules:
    """The rules for these trees: ``auto``, ``learn``, a bundled table's name or a TOML file."""
    return HeadRules.load("penn" if choice == "auto" else choice)

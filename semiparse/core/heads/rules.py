"""Which child of a phrase is its head, and which are its arguments."""

from __future__ import annotations

import functools
import re
from collections.abc import Mapping, Sequence
from typing import Any

import attrs

from semiparse.core.files import StrPath, write_text
from semiparse.core.heads import tables
from semiparse.core.tagset import PENN, TagSet

Rank = tuple[int, bool]
Analysis = tuple[int, tuple[bool, ...]]

_CACHED = 1 << 16


@functools.lru_cache(maxsize=1 << 14)
def function_tags(label: str, tagset: TagSet) -> tuple[str, ...]:
    """What follows the category in a phrase label, apart from indices."""
    rest = label[len(tagset.category(label)) :]
    tags = re.split(f"[{re.escape(tagset.function_separators)}]", rest) if rest else []
    return tuple(tag for tag in tags if tag and not tag.isdigit())


@attrs.frozen(kw_only=True, slots=False)
class HeadRules:
    """A head table. Its fields are the keys of its TOML file, which ``docs/heads.md`` explains."""

    base_phrase: str | None = None
    verbs: frozenset[str] = frozenset()
    conjunctions: frozenset[str] = frozenset()
    punctuation: frozenset[str] = frozenset()
    last_resort: frozenset[str] = frozenset()
    argument_functions: frozenset[str] = frozenset()
    adjunct_functions: frozenset[str] = frozenset()
    argument_after_head: frozenset[str] = frozenset()
    argument_categories: Mapping[str, frozenset[str]] = attrs.field(factory=dict, hash=False)
    """The table ``arguments`` of the file."""
    heads: Mapping[str, tuple[str, ...]] = attrs.field(factory=dict, hash=False)

    @functools.cached_property
    def _rows(self) -> dict[str, tuple[dict[str, Rank], Rank]]:
        """For each parent, the ranks of the children that are named, and that of the others."""
        rows = {}
        for parent, steps in {"": (), **self.heads}.items():
            searches = [(side == "right", labels) for side, *labels in map(str.split, steps)]
            last, from_right = len(steps), bool(searches) and searches[-1][0]
            ranks = dict.fromkeys(self.last_resort | self.conjunctions, (last + 1, from_right))
            ranks |= dict.fromkeys(self.punctuation, (last + 2, from_right))
            for rank, (right, labels) in reversed(list(enumerate(searches))):
                ranks |= dict.fromkeys(labels, (rank, right))
            rows[parent] = ranks, (last, from_right)
        return rows

    @functools.cached_property
    def _analyses(self) -> dict[object, Analysis]:
        return {}

    def rank(self, parent: str, child: str) -> Rank:
        """How good a head a category or tag is, 0 being best, and whether ties go to the right."""
        ranks, default = self._rows.get(parent) or self._rows[""]
        return ranks.get(child, default)

    def head(self, parent: str, children: Sequence[str]) -> int:
        """The position of the head among categories and tags. It follows from their ranks alone."""
        ranks = [self.rank(parent, child) for child in children]
        best = min(ranks)
        return len(ranks) - 1 - ranks[::-1].index(best) if best[1] else ranks.index(best)

    def arguments(
        self, parent: str, children: Sequence[str], head: int, tagset: TagSet = PENN
    ) -> tuple[bool, ...]:
        """Which children are arguments. They are tags, or labels with their function tags."""
        joins = [i for i, child in enumerate(children[:-1]) if i and child in self.conjunctions]
        if any(i > head or i == head - 1 for i in joins):
            return (False,) * len(children)
        after = range(head + 1, len(children)) if parent in self.argument_after_head else ()
        skipped = self.punctuation | self.last_resort
        first = next(
            (i for i in after if skipped.isdisjoint((children[i], tagset.category(children[i])))),
            None,
        )
        return tuple(
            i != head and (i == first or self._is_argument(parent, child, tagset))
            for i, child in enumerate(children)
        )

    def _is_argument(self, parent: str, child: str, tagset: TagSet) -> bool:
        functions = function_tags(child, tagset)
        return self.adjunct_functions.isdisjoint(functions) and (
            tagset.category(child) in self.argument_categories.get(parent, ())
            or not self.argument_functions.isdisjoint(functions)
        )

    def analyse(
        self, parent: str, children: tuple[str, ...], is_word: tuple[bool, ...], tagset: TagSet
    ) -> Analysis:
        """The head and the arguments, from full labels. Tags are never cut at a hyphen."""
        key, cache = (parent, children, is_word, tagset.function_separators), self._analyses
        if found := cache.get(key):
            return found
        if len(cache) >= _CACHED:
            cache.clear()
        parent = tagset.category(parent)
        plain = [c if w else tagset.category(c) for c, w in zip(children, is_word, strict=True)]
        head = self.head(parent, plain)
        found = cache[key] = head, self.arguments(parent, children, head, tagset)
        return found

    def to_json(self) -> dict[str, Any]:
        """The table as its TOML file has it."""
        return {
            "base_phrase": self.base_phrase or "",
            **{key: sorted(getattr(self, key)) for key in tables.LISTS},
            "arguments": {key: sorted(labels) for key, labels in self.argument_categories.items()},
            "heads": {key: list(steps) for key, steps in self.heads.items()},
        }

    @classmethod
    def from_json(cls, table: dict[str, Any]) -> HeadRules:
        """The rules that `to_json` described. Keys that are left out are empty."""
        tables.check(table, lambda *_: None)
        return cls(
            base_phrase=table.get("base_phrase") or None,
            argument_categories={k: frozenset(v) for k, v in table.get("arguments", {}).items()},
            heads={key: tuple(steps) for key, steps in table.get("heads", {}).items()},
            **{key: frozenset(table.get(key, ())) for key in tables.LISTS},
        )

    @classmethod
    def load(cls, name: StrPath) -> HeadRules:
        """A bundled table by name, or a TOML file."""
        return cls.from_json(tables.read(name))

    def save(self, path: StrPath) -> None:
        """Write a TOML file that `load` reads."""
        with write_text(path) as stream:
            stream.write(tables.to_toml(self.to_json()))

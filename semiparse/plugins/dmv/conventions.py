"""What is known of a tag set before any text is read: a file of universal rules."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, Literal

import attrs
import numpy as np
from numpy.typing import NDArray

from semiparse.core.chart.projective import LEFT, RIGHT
from semiparse.core.classes import WordClasses
from semiparse.core.data import Sentence
from semiparse.core.errors import InputError, Place, unknown
from semiparse.core.files import read_toml
from semiparse.core.parse import lazy
from semiparse.core.spelling import is_mark

ROOT = "ROOT"
UNCLASSED = "?"

WordOrder = Literal["head-final", "head-initial", "free"]

ROLES = (
    "verbs", "nouns", "pronouns", "adjectives", "adverbs", "numerals", "auxiliaries",
    "coordinators", "subordinators", "particles", "determiners", "adpositions",
)  # fmt: skip
CUES = (
    "passes_mark", "passes_coordinator", "passes_subordinator", "passes_auxiliary",
    "passes_adposition", "conjunct", "copula", "subject", "predicate_below", "predicate_root",
    "main_below", "main_root",
)  # fmt: skip

_STRONGEST_CUE = 10
_SIDES = ("before", "after")
_KEYS = {"head_final": _SIDES, "head_initial": _SIDES, "roles": ROLES, "cues": CUES}
_BUNDLED = {path.stem: path for path in sorted(Path(__file__).with_name("rules").glob("*.toml"))}


def _fault(key: str, name: str, entry: object) -> str | None:
    if key in _KEYS and name not in _KEYS[key]:
        return str(unknown(f"key in [{key}]", name, _KEYS[key]))
    if key == "cues":
        sound = isinstance(entry, int | float) and abs(entry) <= _STRONGEST_CUE
        return None if sound else f"{name} must be a number within {_STRONGEST_CUE} of 0"
    if not (isinstance(entry, list) and all(isinstance(tag, str) for tag in entry)):
        return f'{name} must be a list of tags, like ["NOUN"]'
    if key == "labels" and (name == "root" or name.split() != [name]):
        return f"{name!r} cannot be a label: root is the root's alone, and none has a space"
    if key == "labels" and not all(0 < len(pattern.split()) < 3 for pattern in entry):
        return f'each entry of {name} must be a dependent, or a head and one, like "NOUN ADJ"'
    return None


@attrs.frozen(slots=False)
class Conventions:
    """The fields are explained in ``rules/ud.toml``."""

    punctuation: list[str] = attrs.Factory(list)
    leaves: list[str] = attrs.Factory(list)
    families: dict[str, list[str]] = attrs.Factory(dict)
    dependents: dict[str, list[str]] = attrs.Factory(dict)
    before: dict[str, list[str]] = attrs.Factory(dict)
    after: dict[str, list[str]] = attrs.Factory(dict)
    head_final: dict[str, list[str]] = attrs.Factory(dict)
    head_initial: dict[str, list[str]] = attrs.Factory(dict)
    roles: dict[str, list[str]] = attrs.Factory(dict)
    cues: dict[str, float] = attrs.Factory(dict)
    labels: dict[str, list[str]] = attrs.Factory(dict)
    classes: dict[str, list[str]] = attrs.Factory(dict)
    """The words of each class, if classes take the place of tags."""

    @staticmethod
    def of(table: dict[str, Any], place: Place | None = None) -> Conventions:
        """The conventions in a file's table."""
        empty = attrs.asdict(Conventions())
        for key, value in table.items():
            if key not in empty:
                raise InputError(str(unknown("key", key, empty)), place)
            if isinstance(empty[key], dict) and not isinstance(value, dict):
                raise InputError(f"{key} must be a table, under the line [{key}]", place)
            for name, entry in value.items() if isinstance(empty[key], dict) else [(key, value)]:
                if cause := _fault(key, name, entry):
                    raise InputError(cause, place)
        return Conventions(**table)

    @staticmethod
    def load(name: str, tags: Iterable[str | None] = ()) -> Conventions:
        """A bundled file, a user's, ``none``, or for ``auto`` that which knows most of the tags."""
        if name == "auto":
            seen = Counter(tags)
            known = [(sum(seen[tag] for tag in c.tags), c) for c in map(Conventions.load, _BUNDLED)]
            count, best = max(known, key=lambda pair: pair[0])
            return best if 2 * count > seen.total() else Conventions()
        if name == "none":
            return Conventions()
        path = _BUNDLED.get(name) or Path(name)
        if not path.suffix and not path.is_file():
            raise unknown("rules value", name, ["auto", "none", *_BUNDLED])
        return Conventions.of(read_toml(path), Place(str(path)))

    def members(self, names: Iterable[str]) -> set[str]:
        """The tags that some names of tags and families stand for."""
        return {tag for name in names for tag in self.families.get(name, [name])}

    @lazy
    def tags(self) -> set[str]:
        """Every tag that it names."""
        tables = self.families, self.dependents, self.before, self.after
        named = [name for table in tables for key, some in table.items() for name in (key, *some)]
        return self.members([*self.punctuation, *self.leaves, *named]) - {ROOT}

    @lazy
    def _marks(self) -> set[str]:
        return self.members(self.punctuation)

    @lazy
    def _classes(self) -> WordClasses:
        return WordClasses.restore(self.classes)

    def tagged(self, sentence: Sentence) -> Sentence:
        """The sentence with the tags that the grammar sees."""
        if not self.classes:
            return sentence
        tags = [self._classes.of(word) or UNCLASSED for word in sentence.words]
        return attrs.evolve(sentence, tags=tuple(tags))

    def marks(self, words: Sequence[str], tags: Sequence[str | None]) -> list[bool]:
        """Which words are punctuation: by tag or, if no tag is listed, by spelling."""
        if listed := self._marks:
            return [tag in listed for tag in tags]
        return list(map(is_mark, words))

    def is_punct(self, word: str, tag: str | None) -> bool:
        """Whether a word's arc is labelled punct. Spelling decides only for a word with no tag."""
        return is_mark(word) if tag is None else tag in self._marks

    def family(self, tag: str) -> str:
        """The name of a tag's first family, or else its own."""
        return next((name for name, tags in self.families.items() if tag in tags), tag)

    def among(self, names: Iterable[str], tags: Sequence[str]) -> NDArray[np.bool_]:
        """Which of some tags the names stand for."""
        members = self.members(names)
        return np.array([tag in members for tag in tags], bool)

    def playing(self, role: str, tags: Sequence[str]) -> NDArray[np.bool_]:
        """Which of some tags have one of the `ROLES`."""
        return np.isin(tags, self.roles.get(role, []))

    def licensed(self, tags: Sequence[str]) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
        """Which tags a rule lets be the root; and which arcs, by head, side and dependent."""
        root, arcs = np.zeros(len(tags), bool), np.zeros((len(tags), 2, len(tags)), bool)
        sided = (self.dependents, [LEFT, RIGHT]), (self.before, [LEFT]), (self.after, [RIGHT])
        for table, sides in sided:
            for head, names in table.items():
                dependents = self.among(names, tags)
                if head == ROOT:
                    root |= dependents
                else:
                    arcs[:, sides] |= self.among([head], tags)[:, None, None] & dependents
        return root, arcs

    def misplaced(self, order: WordOrder, tags: Sequence[str]) -> NDArray[np.bool_]:
        """Which dependents go against a word order, by side and tag."""
        table = {"head-final": self.head_final, "head-initial": self.head_initial}.get(order, {})
        return np.array([self.among(table.get(side, []), tags) for side in reversed(_SIDES)])

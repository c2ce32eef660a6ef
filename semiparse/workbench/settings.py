"""What is chosen once for a workbench, and stored in it."""

from __future__ import annotations

import json
from typing import Any

import attrs

from semiparse.core import registry
from semiparse.core.data import Formalism
from semiparse.core.interfaces import Recipe
from semiparse.core.options import options_of
from semiparse.core.parse import lazy
from semiparse.core.tagset import TagSet
from semiparse.workbench.inventory import Inventory

DEFAULT_MODELS = {"dependency": "arc", "constituency": "collins"}
LOOPS = ("sample-selection", "corrected-co-training")
HELD_OUT = ("dev", "test")
SPLITS = ("train", *HELD_OUT)

_MARKING = {"doubt": 0.2, "tag_doubt": 0}
"""A mark costs a person only a glance, so it takes less doubt than a question that is charged."""


@attrs.frozen(slots=False)
class Settings:
    """The kind of tree, its inventories, and the components at work."""

    formalism: Formalism
    labels: Inventory
    tags: Inventory
    tagset: TagSet
    format: str
    """The name of the file format of its trees."""
    models: list[str]
    """The grammars that are trained. With none, a loop outside supplies the model."""
    scorer: str | None = None
    selector: str | None = None
    options: dict[str, Any] = attrs.Factory(dict)
    overlap: float = 0.0
    seed: int = 0
    fixed: list[str] = attrs.Factory(list)
    """The held-out splits that were given, and take nothing from text that is added."""

    @property
    def loop(self) -> str:
        """The name of the recipe that chooses sentences."""
        return LOOPS[len(self.models) > 1]

    @lazy
    def recipe(self) -> Recipe:
        """The recipe, with those of the options that are its own."""
        own = options_of(registry.find("loop", self.loop))
        options = _MARKING | self.options
        named = {key.removeprefix(f"{self.loop}."): value for key, value in options.items()}
        given = {key: value for key, value in named.items() if key.replace("-", "_") in own}
        recipe: Recipe = registry.create("loop", self.loop, **given)
        return recipe

    def category(self, label: str) -> str:
        """A label as parsers know it."""
        return self.tagset.category(label) if self.formalism == "constituency" else label

    def dump(self) -> str:
        """As JSON."""
        return json.dumps(attrs.asdict(self), default=sorted)

    @staticmethod
    def load(text: str) -> Settings:
        """The settings that `dump` wrote."""
        fields = json.loads(text)
        tagset = fields["tagset"]
        tagset["equal_labels"] = tuple(map(tuple, tagset["equal_labels"]))
        tagset |= {key: frozenset(items) for key, items in tagset.items() if type(items) is list}
        lists = {key: Inventory(**fields[key]) for key in ("labels", "tags")}
        return Settings(**fields | lists | {"tagset": TagSet(**tagset)})

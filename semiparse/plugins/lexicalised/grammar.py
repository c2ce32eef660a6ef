"""What the head-driven grammars share: a tagger, a coarse PCFG, head rules and counts."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, ClassVar, Self, cast

import attrs
import numpy as np

from semiparse.core.data import ConstituencyTree, Formalism, Tree
from semiparse.core.estimation import Counting
from semiparse.core.heads import HeadRules, heads_for
from semiparse.core.modelfile import filed, unfiled
from semiparse.core.options import learned, once_trained, option
from semiparse.core.sharing import shared
from semiparse.core.stored import checked
from semiparse.plugins.lexicalised.events import Events
from semiparse.plugins.lexicalised.inventory import Inventory, word_codes
from semiparse.plugins.lexicalised.search import Parameters
from semiparse.plugins.lexicalised.taggers import Taggers
from semiparse.plugins.pcfg.grammar import Pcfg

if TYPE_CHECKING:
    from semiparse.core.interfaces import Arrays

_COARSE = Pcfg(vertical=3, horizontal=2, smoothing=8, rare=30)
"""Stored models rely on these options."""


@attrs.frozen(eq=False)
class Lexicalised(Counting):
    """A subclass says how trees are derived."""

    formalism: ClassVar[Formalism] = "constituency"
    default_parser: ClassVar[str] = "head-driven"
    default_learner: ClassVar[str] = "counts"

    heads: str = option("auto", "Head rules: auto, learn, penn or a file.")
    smoothing: float = attrs.field(kw_only=True)  # an option, whose default each model sets
    parameters: Parameters | None = learned()

    @abstractmethod
    def new_inventory(self, heads: HeadRules) -> Inventory:
        """An inventory that has seen nothing."""

    @property
    def trained(self) -> Parameters:
        """The parameters."""
        return once_trained(self.parameters)

    def add(self, trees: Iterable[Tree]) -> Self:
        listed = cast(list[ConstituencyTree], list(trees))
        if not listed:
            return self
        old = self.parameters
        pcfg, taggers = (old.coarse, old.tagger) if old else (_COARSE, None)
        coarse = shared(lambda: pcfg.add(listed), pcfg.form, *listed)  # first: it checks the trees
        inventory = (
            old.inventory.copy() if old else self.new_inventory(heads_for(self.heads, listed))
        )
        events = old.events.copy() if old else Events()
        programs = [inventory.derive(tree) for tree in listed]
        automaton = inventory.automaton(events, self.smoothing)
        for tree, program in zip(listed, programs, strict=True):
            automaton.count(program, word_codes(tree.words), tree.weight)
        tagger = shared(lambda: (taggers or Taggers()).add(listed), taggers, *listed)
        return attrs.evolve(
            self, parameters=Parameters(coarse, tagger, inventory, events, self.smoothing)
        )

    def dump(self) -> tuple[dict[str, Any], Arrays]:
        own = self.trained
        data = {"heads": own.inventory.heads.to_json(), "inventory": own.inventory.dump()}
        arrays = dict(zip(("keys", "counts"), own.events.arrays(), strict=True))
        for name, part in (("coarse", own.coarse), ("tagger", own.tagger)):
            data[name], more = part.dump()
            arrays |= filed(name, more)
        return data, arrays

    def restore(self, data: dict[str, Any], arrays: Arrays) -> Self:
        inventory = self.new_inventory(HeadRules.from_json(data["heads"]))
        inventory.restore(data["inventory"])
        keys = arrays["keys"]
        counts = checked(arrays["counts"], np.float32, len(keys), 2)
        if not keys.all() or counts.min(initial=0) < 0:
            raise ValueError("its counts are out of range")
        events = Events(keys, counts)
        tags, weights = data["tagger"], unfiled("tagger", arrays)
        parameters = Parameters(
            _COARSE.restore(data["coarse"], unfiled("coarse", arrays)),
            shared(lambda: Taggers.restore(tags, weights), repr(tags), *weights.values()),
            inventory,
            events,
            self.smoothing,
        )
        _ = parameters.search  # raises now if the stored parts do not fit each other
        return attrs.evolve(self, parameters=parameters)

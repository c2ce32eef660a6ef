"""The ``spans`` Grammar."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self

import attrs
import numpy as np
from numpy.typing import NDArray

from semiparse.core.chart.rules import Floats, Rules
from semiparse.core.chart.table import label_rules
from semiparse.core.data import Formalism
from semiparse.core.interfaces import Grammar
from semiparse.core.modelfile import filed, unfiled
from semiparse.core.options import learned, once_trained
from semiparse.core.parse import lazy
from semiparse.core.stored import strings
from semiparse.core.tagging import Tagger
from semiparse.core.tagging.features import clues_of
from semiparse.plugins.arc.network import Network
from semiparse.plugins.arc.words import Atoms, Singles, atoms_of

if TYPE_CHECKING:
    from semiparse.core.interfaces import Arrays

MAX_LENGTH, WIDTH = 1000, 64
_RARITY = 4
"""Minus the log odds of a bracket to an untrained network."""

Chain = tuple[str, ...]
"""The labels of the brackets over the same words, from the top."""


def chances(scores: Singles) -> Floats:
    """P(words i to j are a phrase), at [i, j] and [j, i], from a sentence's matrix of arc scores.

    Each end of a span scores the other against the root's column.
    """
    leads = scores[:, 1:].astype(float) - scores[:, :1]
    found: Floats = (1 + np.tanh((leads + leads.T - _RARITY) / 2)) / 2
    return found


def atoms(words: Sequence[str], tagger: Tagger, guesses: NDArray[np.uint16]) -> Atoms:
    """What the network sees of some words."""
    return atoms_of(words, clues_of(words), tagger.classes[1], tagger.tags, guesses)


class Labelling(NamedTuple):
    """The labels, and for each chain and phrase label, 1 if it has that label and at what depth."""

    rules: Rules
    has: Floats
    depth: Floats


@attrs.frozen(eq=False, slots=False)
class Parameters:
    """All that a `Spans` has learned."""

    tagger: Tagger
    chains: tuple[Chain, ...]
    network: Network

    @lazy
    def labelling(self) -> Labelling:
        """Made when the grammar first parses."""
        tags, names = self.tagger.tags, sorted({name for chain in self.chains for name in chain})
        place = np.array([[(n in c) * ((*c, n).index(n) + 1) for n in names] for c in self.chains])
        rules = label_rules([*tags, *names], len(tags), "TOP")
        return Labelling(rules, (place > 0).astype(float), np.maximum(place - 1.0, 0))


@attrs.frozen(eq=False)
class Spans(Grammar):
    """A small network that judges each bracket alone: a second view for generative parsers."""

    formalism: ClassVar[Formalism] = "constituency"
    default_parser: ClassVar[str] = "brackets"
    default_learner: ClassVar[str] = "classify"
    offers: ClassVar[frozenset[str]] = frozenset({"span_gradients"})

    parameters: Parameters | None = learned()

    @property
    def trained(self) -> Parameters:
        """The parameters."""
        return once_trained(self.parameters)

    def dump(self) -> tuple[dict[str, Any], Arrays]:
        own = self.trained
        tagger, weights = own.tagger.dump()
        arrays = own.network.dump() | filed("tagger", weights)
        return {"tagger": tagger, "chains": own.chains}, arrays

    def restore(self, data: dict[str, Any], arrays: Arrays) -> Self:
        tagger = Tagger.restore(data["tagger"], unfiled("tagger", arrays))
        chains = tuple(tuple(strings(chain)) for chain in data["chains"])
        if not (tagger.tags and tagger.classes and chains and all(chains)):
            raise ValueError("it lacks its tags, classes or labels")
        if len(set(chains)) < len(chains):
            raise ValueError("a label is listed twice")
        network = Network.restore(WIDTH, len(chains), arrays)
        return attrs.evolve(self, parameters=Parameters(tagger, chains, network))

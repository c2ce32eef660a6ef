"""From a sentence to its lexicalised forest: tag, parse coarsely, then parse what is left."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple, cast

import attrs
import numpy as np

from semiparse.core.chart.constraints import constraints_of
from semiparse.core.chart.forest import Forest
from semiparse.core.chart.rules import NONE, Ints, ints
from semiparse.core.chart.search import Emissions
from semiparse.core.data import Sentence
from semiparse.core.errors import InputError
from semiparse.core.parse import lazy
from semiparse.core.sharing import shared
from semiparse.plugins.lexicalised.chart import Tables, forest_of
from semiparse.plugins.lexicalised.events import Events
from semiparse.plugins.lexicalised.inventory import BASE, Inventory, word_codes
from semiparse.plugins.lexicalised.taggers import Taggers
from semiparse.plugins.pcfg.counts import PHRASE, TAG
from semiparse.plugins.pcfg.grammar import Pcfg
from semiparse.plugins.pcfg.parser import tagged_emissions
from semiparse.plugins.pcfg.treebank import Treebank

_WIDENINGS = tuple(10.0**-n for n in range(6))
_WIDEST = 1e-4
"""Widening ends once phrases need less than this."""
_NARROWING = 10
"""How much harder a chart of too many edges is pruned, on its second try."""
_COARSER = 1 / 30
"""The PCFG's own threshold, as a share of the posterior that a phrase needs."""
_SUPERTAGS = 10
"""The beam among a word's templates, as a multiple of the beam among items."""
_LEAST_VOTE = 1e-6


@attrs.frozen(eq=False, slots=False)
class Parameters:
    """All that a head-driven grammar has learned."""

    coarse: Pcfg
    tagger: Taggers
    inventory: Inventory
    events: Events
    smoothing: float

    @lazy
    def search(self) -> Search:
        """Made when the grammar first parses."""
        return Search(self)


class Found(NamedTuple):
    """A forest, and whether it is only the coarse grammar's."""

    forest: Forest
    is_coarse: bool


class Search:
    """The tables that join a grammar's labels to those of its tagger and its coarse PCFG."""

    def __init__(self, parameters: Parameters) -> None:
        self.coarse = cast(Treebank, parameters.coarse.trained)
        self.rules = rules = self.coarse.search.rules
        self._tagger, inventory = parameters.tagger, parameters.inventory
        self.automaton = inventory.automaton(parameters.events, parameters.smoothing)

        size = len(rules.names)
        number = {
            (TAG if n < rules.tags else PHRASE) + str(name): n for n, name in enumerate(rules.names)
        }
        labels = list(inventory.labels)
        self._shown = ints(
            [number.get((TAG if x[0] == TAG else PHRASE) + x[1:], size) for x in labels]
        )
        if labels[0] != PHRASE or size in self._shown[1:]:
            raise ValueError("its labels are not those of its PCFG")
        phrases = [n for n, label in enumerate(labels) if label[0] != TAG]
        order = np.zeros((2, len(labels), len(labels)), np.int32)
        for parent in phrases:
            rank, from_right = ints(
                [inventory.heads.rank(labels[parent][1:], x[1:]) for x in labels]
            ).T
            order[:, parent] = 2 * rank + from_right, 2 * rank + 1 - from_right
        tags = ints([n for n, label in enumerate(labels) if label[0] == TAG])
        is_base = ints([label[0] == BASE for label in labels])
        self._tables = Tables(
            self.automaton, self._shown, order, ints(phrases), tags, is_base, size, inventory.depth
        )
        self._tag_of_label = np.minimum(self._shown, rules.tags - 1)
        column = {tag: n for n, tag in enumerate(self._tagger.tags)}
        self._column = ints([column.get(str(name), -1) for name in rules.names[: rules.tags]])
        self._tagged = self._column >= 0
        self._with_parent = ints(
            np.where(rules.label == NONE, NONE, rules.label * (size + 2) + self.coarse.parents + 1)
        )

    def log_probability(self, words: Sequence[str], derivation: Ints) -> float:
        """log P(derivation, words), worked out with no chart and no tagger."""
        probability = self.coarse.emissions(words).coarse.take(self._tag_of_label, axis=1)
        return self.automaton.score(derivation, word_codes(words), probability)

    def forest(
        self, sentence: Sentence, prune: float, beam: float, tagger: float, edges: int
    ) -> Found:
        """The derivations that keep to the sentence's tags and brackets. See `HeadDriven`."""
        inputs = self.coarse, self._tagger, sentence, tagger
        plain, emissions = shared(lambda: self._emissions(sentence, tagger), *inputs)
        probability = plain.coarse.take(self._tag_of_label, axis=1)
        leaves = emissions.coarse.take(self._tag_of_label, axis=1)
        words = self._tables, word_codes(sentence.words), probability, leaves
        known = constraints_of(sentence, self.rules)
        if not prune:
            if forest := forest_of(*words, None, known, beam, 0, 20 * edges):
                return Found(forest, False)
            raise InputError("this sentence is too long to parse with prune=0", sentence.place)

        def attempt(coarse: Forest, factor: float) -> Forest | None:
            allowed = self._allowed(coarse, len(sentence), min(prune * factor, 0.5))
            width = min(beam * factor**0.5, 1)
            return forest_of(*words, allowed, known, width, beam * factor * _SUPERTAGS, edges)

        for widening in _WIDENINGS:
            coarse = self._coarsely(sentence, emissions, prune * widening * _COARSER)
            if not coarse.root:
                break
            forest = attempt(coarse, widening)
            too_large = forest is None
            forest = forest or attempt(coarse, widening * _NARROWING)
            if forest and forest.root:
                return Found(forest, False)
            if too_large or prune * widening < _WIDEST:
                break
        return Found(coarse, True)

    def _emissions(self, sentence: Sentence, power: float) -> tuple[Emissions, Emissions]:
        """The PCFG's, and those times the tagger's vote."""
        plain = tagged_emissions(self.coarse, sentence)
        if not power:
            return plain, plain
        marginals = self._tagger.marginals(sentence.words).take(self._column, axis=1)
        vote = (marginals * self._tagged + _LEAST_VOTE) ** power
        by_symbol = vote.take(self.rules.label[: self.rules.lexical], axis=1)
        return plain, Emissions(plain.fine * by_symbol, plain.coarse * vote)

    def _coarsely(self, sentence: Sentence, emissions: Emissions, threshold: float) -> Forest:
        inputs = sentence, emissions, threshold
        return shared(lambda: self.coarse.search.forest(*inputs), self.coarse, *inputs)

    def _allowed(self, coarse: Forest, n: int, threshold: float) -> Ints:
        """Rows of start, end, label and parent."""
        size = len(self.rules.names)
        parts, values = shared(lambda: coarse.marginals(self._with_parent), coarse)
        parts = parts[values[:, 0] >= threshold]
        label, parent = np.divmod(parts[:, 2], size + 2)
        return ints(
            np.vstack([np.column_stack([parts[:, :2], label, parent - 1]), [0, n, size, NONE]])
        )

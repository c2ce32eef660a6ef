"""The parser of the head-driven grammars."""

from __future__ import annotations

import itertools
import sys
from collections.abc import Sequence
from typing import ClassVar, Literal, cast

import attrs

from semiparse.core.chart.forest import Forest
from semiparse.core.chart.kbest import derivations
from semiparse.core.chart.mending import MendingParse
from semiparse.core.data import ConstituencyTree, DependencyTree, Sentence, Tree
from semiparse.core.interfaces import Grammar, Parser
from semiparse.core.options import option
from semiparse.core.parse import QUESTIONS, Parse, lazy
from semiparse.plugins.lexicalised.chart import STEPS
from semiparse.plugins.lexicalised.grammar import Lexicalised
from semiparse.plugins.pcfg.parser import tagged_emissions


@attrs.frozen
class HeadDriven(Parser):
    """Chart parsing for collins and ltag, within the phrases that a PCFG finds likely."""

    grammars: ClassVar[tuple[type[Grammar], ...]] = (Lexicalised,)
    offers: ClassVar[frozenset[str]] = QUESTIONS | {"constraints", "derivation"}

    prune: float = option(3e-3, "Drop phrases with a lower PCFG posterior.", least=0, most=1)
    beam: float = option(1e-4, "Drop items so much less likely than a rival.", least=0, most=1)
    tagger: float = option(0.5, "The power of the tagger's vote; 0 is generative.", least=0, most=9)
    decode: Literal["min-risk", "viterbi"] = option("min-risk", "How the tree is chosen.")
    risk: float = option(0.46, "The marginal that a bracket needs in min-risk.", least=0, most=1)
    max_length: int = option(1200, "Longer sentences get a fallback tree.", least=1, most=5000)
    edges: int = option(1_000_000, "Larger charts give way to the PCFG.", least=1, most=10**8)

    def parse(self, grammar: Lexicalised, sentences: Sequence[Sentence]) -> list[Parse]:
        return [HeadDrivenParse(sentence, grammar, self) for sentence in sentences]


class HeadDrivenParse(MendingParse):
    """Its answers are over derivations, which also say which children are arguments."""

    mends = True
    is_coarse = False
    """Whether the model had no tree even after widening, so that the PCFG's forest answers."""

    def __init__(self, sentence: Sentence, grammar: Lexicalised, parser: HeadDriven) -> None:
        self._search, self._parser, self.grammar = grammar.trained.search, parser, grammar
        risk = parser.risk if parser.decode == "min-risk" else None
        super().__init__(
            sentence, self._search.rules, type(grammar).__name__.lower(), risk, parser.max_length
        )

    def derives(self, sentence: Sentence) -> bool:
        coarse = self._search.coarse
        return coarse.search.derives(sentence, tagged_emissions(coarse, sentence))

    def forest_for(self, sentence: Sentence) -> Forest:
        parser = self._parser
        forest, self.is_coarse = self._search.forest(
            sentence, parser.prune, parser.beam, parser.tagger, parser.edges
        )
        return forest

    def guess_tags(self) -> Sequence[str]:
        return self.grammar.trained.tagger.tag(self.sentence.words)

    def k_best(self, k: int) -> list[tuple[Tree, float]]:
        """Different trees, each with the weight of its best derivation."""
        found: dict[tuple[tuple[int, int, int], ...], float] = {}
        most = min(100 * k, sys.maxsize)
        for parts, log_weight in itertools.islice(derivations(self.forest), most):
            found.setdefault(tuple(parts), self._shown(log_weight))
            if len(found) == k:
                break
        return [(self._tree(list(parts)), log_weight) for parts, log_weight in found.items()]

    @lazy
    def derivation(self) -> Tree:
        if self.failed:
            return DependencyTree(self.sentence.words, self.tree.tags, **self.sentence.context())
        inventory = self.grammar.trained.inventory
        if self.is_coarse or self.mended:  # so derive the tree as training does, adding templates
            inventory = inventory.copy()
            steps = inventory.derive(cast(ConstituencyTree, self.best))[:, ::2].tolist()
        else:
            steps = [divmod(rule, STEPS)[::-1] for rule in self.forest.best_rules()]
        return inventory.derivation(self.best, steps)

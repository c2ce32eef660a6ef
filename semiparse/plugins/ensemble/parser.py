"""The ``combine`` Parser."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import ClassVar, Self

import attrs

from semiparse.core.data import Sentence
from semiparse.core.errors import SetupError
from semiparse.core.interfaces import Grammar, Parser
from semiparse.core.options import option
from semiparse.core.parse import QUESTIONS, Parse
from semiparse.core.sharing import sharing
from semiparse.plugins.ensemble.arcs import ArcVote
from semiparse.plugins.ensemble.brackets import BracketVote
from semiparse.plugins.ensemble.grammar import Ensemble
from semiparse.plugins.ensemble.votes import FailedVote, Vote


@attrs.frozen(slots=False)
class Combine(Parser):
    """The tree of minimum risk under the mean marginals of an ensemble's members."""

    grammars: ClassVar[tuple[type[Grammar], ...]] = (Ensemble,)
    exact_marginals: ClassVar[bool] = False  # they are the means of the members'
    offers: ClassVar[frozenset[str]] = QUESTIONS | {"constraints"}

    weights: str | None = option(None, "A number for each member, with commas; by default equal.")
    risk: float = option(0.44, "The mean marginal that a bracket needs.", least=0, most=1)

    def suited_to(self, grammar: Ensemble) -> Self:
        self._weights(grammar)
        parsers = [member.model.parser for member in grammar.team]
        lacking = set() if all("constraints" in p.offers for p in parsers) else {"constraints"}
        suited = attrs.evolve(self)
        vars(suited).update(
            offers=Combine.offers - lacking,
            needs=frozenset(need for parser in parsers for need in parser.needs),
            batch=max(parser.batch for parser in parsers),
        )
        return suited

    def _weights(self, grammar: Ensemble) -> list[float]:
        size = len(grammar.entries)
        try:
            weights = [float(w) for w in str(self.weights or ",".join("1" * size)).split(",")]
        except ValueError:
            weights = []
        if len(weights) != size or min(weights) < 0 or not 0 < sum(weights) < math.inf:
            wanted = f"{size} numbers with commas between them, none negative and not all 0"
            raise SetupError(f"weights must be {wanted}, not {self.weights!r}")
        # While a member is trained, it is scored on dev as an ensemble of one.
        return weights if len(grammar.team) > 1 else [1.0]

    def parse(self, grammar: Ensemble, sentences: Sequence[Sentence]) -> list[Parse]:
        columns = [
            [Vote(parse, weight) for parse in model.parser.parse(model.grammar, sentences)][::-1]
            for (model, _, _), weight in zip(grammar.team, self._weights(grammar), strict=True)
            if weight
        ]
        # Popping frees the members' charts as soon as they have been used.
        return [self._combined(grammar, s, [votes.pop() for votes in columns]) for s in sentences]

    def _combined(self, grammar: Ensemble, sentence: Sentence, votes: list[Vote]) -> Parse:
        with sharing():  # the members' charts are built here
            cast = [vote for vote in votes if not vote.parse.failed]
        if not cast or not sentence.words:
            return FailedVote(sentence, votes[0].parse)
        total = sum(vote.weight for vote in cast)
        cast = [Vote(parse, weight / total) for parse, weight in cast]
        if grammar.formalism == "dependency":
            return ArcVote(sentence, cast)
        return BracketVote(sentence, cast, self.risk)

"""The ``reranked`` Grammar and the ``reranker`` Parser."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self

import attrs
import numpy as np

from semiparse.core.chart.arcs import ranked_projective
from semiparse.core.chart.projective import FLAT, Batch
from semiparse.core.chart.rules import Ints, ints
from semiparse.core.data import Sentence
from semiparse.core.interfaces import Grammar
from semiparse.core.modelfile import filed, unfiled
from semiparse.core.options import learned, option
from semiparse.plugins.arc.grammar import ArcGrammar
from semiparse.plugins.arc.parser import Graph
from semiparse.plugins.dmv.extended import Choosing, Extended
from semiparse.plugins.dmv.parses import DmvParse
from semiparse.plugins.dmv.rerank.history import Forest, History

if TYPE_CHECKING:
    from semiparse.core.interfaces import Arrays

PROPOSER, GRAPH = ArcGrammar(tags="given", width=32), Graph(projective=True)

_LEAST = 1e-12
"""Added to each arc's chance, so that given arcs can be kept."""


class Pair(NamedTuple):
    """The two models that take turns."""

    proposer: ArcGrammar
    history: History
    vocabulary: dict[str, int]
    """The number, from 1, of each word that the history tells apart."""


def words_of(sentence: Sentence, vocabulary: dict[str, int]) -> list[int]:
    """Each word's number, or 0."""
    return [vocabulary.get(word.lower(), 0) for word in sentence.words]


@attrs.frozen(eq=False, slots=False)
class Reranked(Extended):
    """An arc model that proposes trees, and a generative model that chooses among them.

    Its own dmv gave the first trees, and keeps the biases.
    """

    default_parser: ClassVar[str] = "reranker"
    default_inducer: ClassVar[str | None] = "rerank"
    offers: ClassVar[frozenset[str]] = frozenset({"reranking"})

    candidates: int = option(10, "How many trees are proposed.", least=1, most=1000)
    pair: Pair | None = learned()

    def reranked(self, parses: Sequence[DmvParse]) -> list[Ints]:
        """The best candidate for each of the sentences that some parses of the dmv see."""
        assert self.pair
        proposer, history, vocabulary = self.pair
        proposals: Any = GRAPH.parse(proposer, [parse.seen.bare(tags=True) for parse in parses])
        trees, lists = [], []
        for parse, proposal in zip(parses, proposals, strict=True):
            batch, words = parse.batch, words_of(parse.seen, vocabulary)
            arcs = Batch(0 * batch.tag, factors=batch.factors, exact=True)
            found = ranked_projective(arcs.times(proposal.arc_marginals[None] + _LEAST), FLAT)
            listed = ints([heads for _, heads in itertools.islice(found, self.candidates)])
            lists.append((listed, self.log_biases(batch)[0, range(batch.length), listed].sum(1)))
            trees += [(batch.tag[0], words, heads) for heads in listed]
        sizes = len(self.trained.layout.columns), len(vocabulary) + 1
        chances = iter(history.log_chances(Forest.of(trees), *sizes))
        return [
            listed[(biases + np.fromiter(chances, float, len(listed))).argmax()]
            for listed, biases in lists
        ]

    def dump(self) -> tuple[dict[str, Any], Arrays]:
        assert self.pair
        (data, arrays), (own, weights) = super().dump(), self.pair.proposer.dump()
        more = filed("proposer", weights) | filed("history", self.pair.history._asdict())
        return {**data, "proposer": own, "vocabulary": [*self.pair.vocabulary]}, {**arrays, **more}

    def restore(self, data: dict[str, Any], arrays: Arrays) -> Self:
        pair = Pair(
            PROPOSER.restore(data["proposer"], unfiled("proposer", arrays)),
            History(**unfiled("history", arrays)).checked(),
            {word: number for number, word in enumerate(data["vocabulary"], 1)},
        )
        return attrs.evolve(super().restore(data, arrays), pair=pair)


@attrs.frozen(slots=False)
class Reranker(Choosing):
    """The proposed tree that the generative model likes best."""

    grammars: ClassVar[tuple[type[Grammar], ...]] = (Reranked,)

    def choose(self, grammar: Reranked, parse: DmvParse) -> Ints:
        return grammar.reranked([parse])[0]

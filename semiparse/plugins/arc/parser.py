"""The ``graph`` Parser."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import ClassVar, Self

import attrs

from semiparse.core.chart.arc_parses import FailedParse
from semiparse.core.chart.labelled_parses import Scored
from semiparse.core.chart.rules import Ints
from semiparse.core.data import Sentence
from semiparse.core.examples import runs
from semiparse.core.interfaces import Grammar, Parser
from semiparse.core.options import option
from semiparse.core.parse import QUESTIONS, Parse
from semiparse.core.pipeline import check_tag_set
from semiparse.plugins.arc.grammar import MAX_LENGTH, ArcGrammar
from semiparse.plugins.arc.words import Singles

_SOURCE = "arc"
_WORDS_AT_ONCE = 600


@attrs.frozen(slots=False)
class Graph(Parser):
    """The labelled tree with one root that has the most heads expected to be right."""

    grammars: ClassVar[tuple[type[Grammar], ...]] = (ArcGrammar,)
    offers: ClassVar[frozenset[str]] = QUESTIONS | {"constraints"}
    batch: ClassVar[int] = 128

    projective: bool = option(False, "Allow no crossing arcs, in parsing and in training.")
    confidence: bool = option(False, "Write each arc's probability to MISC, as Confidence.")
    floor: float = option(1e-6, "Marginals leave out less probable arcs.", least=0, most=1)

    def suited_to(self, grammar: ArcGrammar) -> Self:
        suited = attrs.evolve(self)
        vars(suited).update(
            needs=frozenset({"tags"} if grammar.needs_tags else ()),
            takes_tags=bool(grammar.parameters and not grammar.parameters.tags),
        )
        return suited

    def parse(self, grammar: ArcGrammar, sentences: Sequence[Sentence]) -> list[Parse]:
        fitting = [sentence for sentence in sentences if 0 < len(sentence.words) <= MAX_LENGTH]
        parses = itertools.chain.from_iterable(
            self._scored(grammar, fitting[some]).parses()
            for some in runs([len(sentence.words) for sentence in fitting], _WORDS_AT_ONCE)
        )
        return [
            next(parses) if 0 < len(s.words) <= MAX_LENGTH else _failed(grammar, s)
            for s in sentences
        ]

    def _scored(self, grammar: ArcGrammar, sentences: Sequence[Sentence]) -> Scored:
        own = grammar.trained
        words, guesses = grammar.words_of(sentences)
        network = own.network.read(words)
        linear = own.linear.read(words, network.scores)

        def label_scores(dependents: Ints, heads: Ints) -> Singles:
            asked = words.arcs(dependents, heads), len(own.labels.names)
            return own.blend.labels(network.labels(*asked), linear.labels(*asked))

        return Scored(
            sentences,
            list(_tags(own.tags, sentences, guesses[:, 0].tolist())),
            words.layout,
            own.blend.arcs(network.scores, linear.scores),
            own.labels,
            label_scores,
            _SOURCE,
            self.projective,
            self.confidence,
            self.floor,
        )


def _tags(
    known: Sequence[str], sentences: Iterable[Sentence], numbers: list[int]
) -> Iterator[tuple[str | None, ...]]:
    """Each sentence's given tags, with the guessed ones in the gaps."""
    guessed, at = tuple(map([None, *known].__getitem__, numbers)), 0
    for sentence in sentences:
        own = guessed[at : (at := at + len(sentence.words))]
        if any(sentence.tags) and own != sentence.tags:
            check_tag_set(sentence, known)
            own = tuple([given or tag for given, tag in zip(sentence.tags, own, strict=True)])
        yield own


def _failed(grammar: ArcGrammar, sentence: Sentence) -> Parse:
    numbers = grammar.words_of([sentence])[1][:, 0].tolist()
    tagged = attrs.evolve(sentence, tags=next(_tags(grammar.trained.tags, [sentence], numbers)))
    return FailedParse(tagged, _SOURCE, f"it has {len(sentence)} words; the limit is {MAX_LENGTH}")

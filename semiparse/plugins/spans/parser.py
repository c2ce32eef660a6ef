"""The ``brackets`` Parser."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import ClassVar

import attrs
import numpy as np

from semiparse.core.chart.forest import Forest
from semiparse.core.chart.parses import ForestParse
from semiparse.core.chart.rules import Floats, Ints, floats, ints
from semiparse.core.chart.table import independent_forest
from semiparse.core.chart.tree_crf import Layout
from semiparse.core.data import Sentence
from semiparse.core.interfaces import Grammar, Parser
from semiparse.core.options import option
from semiparse.core.parse import Parse, lazy
from semiparse.plugins.arc.words import Words, guesses_from
from semiparse.plugins.spans.grammar import MAX_LENGTH, Parameters, Spans, atoms, chances

_LEAST = 0.01
"""Less likely tags and brackets are left out."""


@attrs.frozen
class Brackets(Parser):
    """The tree of minimum risk under each bracket's own probability."""

    grammars: ClassVar[tuple[type[Grammar], ...]] = (Spans,)
    offers: ClassVar[frozenset[str]] = frozenset({"tree", "marginals"})
    exact_marginals: ClassVar[bool] = False

    risk: float = option(0.4, "The probability that a bracket needs.", least=0, most=1)

    def parse(self, grammar: Spans, sentences: Sequence[Sentence]) -> list[Parse]:
        return [_Judged(sentence, grammar.trained, self.risk) for sentence in sentences]


class _Judged(ForestParse):
    def __init__(self, sentence: Sentence, own: Parameters, risk: float) -> None:
        super().__init__(sentence, own.labelling.rules, "spans", risk, MAX_LENGTH)
        self._own = own
        if 0 < len(sentence) <= MAX_LENGTH:
            self.failed = False

    def build(self) -> Forest:
        return independent_forest(self.sentence, self._rules, *self._marginals)

    def guess_tags(self) -> Iterable[str]:
        return self._own.tagger.tag(self.sentence.words)

    @lazy
    def _marginals(self) -> tuple[Ints, Floats]:
        if self.failed:
            return self.forest.marginals()
        own, layout, tagger = self._own, Layout([len(self.sentence)]), self._own.tagger
        tags = tagger.marginals(self.sentence.words)
        for position, given in enumerate(self.sentence.tags):
            if given in tagger.tags:
                tags[position] = [given == other for other in tagger.tags]
        words = Words(layout, atoms(self.sentence.words, tagger, guesses_from(tags.copy())))
        scored = own.network.read(words)
        phrase = np.triu(chances(layout.matrix(scored.scores, 0)))
        first, last = np.nonzero(phrase >= min(_LEAST, phrase.max()))
        chains = scored.labels(words.arcs(first, last + 1), len(own.chains)).astype(float)
        chains = np.exp(chains - chains.max(1, keepdims=True))
        chains *= (phrase[first, last] / chains.sum(1))[:, None]
        labels, depths = chains @ own.labelling.has, chains @ own.labelling.depth

        word, tag = np.nonzero(tags >= np.minimum(_LEAST, tags.max(1, keepdims=True)))
        span, label = np.nonzero(labels >= _LEAST)
        chance = labels[span, label]
        parts = np.hstack(
            [[word, word + 1, tag], [first[span], last[span] + 1, label + len(tagger.tags)]]
        )
        values = np.hstack([[tags[word, tag], 0 * word], [chance, depths[span, label] / chance]])
        order = np.lexsort(parts[::-1])
        return ints(parts.T[order]), floats(values.T[order])

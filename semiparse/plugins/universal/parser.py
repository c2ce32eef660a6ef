"""The ``cued`` Parser."""

from __future__ import annotations

import itertools
import unicodedata
from typing import ClassVar

import attrs

from semiparse.core.chart.projective import Batch
from semiparse.core.chart.rules import ints
from semiparse.core.data import Sentence
from semiparse.core.interfaces import Grammar
from semiparse.core.parse import lazy
from semiparse.plugins.dmv.grammar import Dmv
from semiparse.plugins.dmv.parser import SplitHead
from semiparse.plugins.dmv.parses import DmvParse
from semiparse.plugins.universal import cues
from semiparse.plugins.universal.grammar import Universal


@attrs.frozen(slots=False)
class Cued(SplitHead):
    """split-head, with the cues and the labels of the model universal."""

    grammars: ClassVar[tuple[type[Grammar], ...]] = (Universal,)

    def parse_of(self, sentence: Sentence, grammar: Dmv) -> DmvParse:
        assert isinstance(grammar, Universal)
        return _CuedParse(sentence, grammar, self)


def _divides(mark: str) -> bool:
    return mark not in "-/\"'" and unicodedata.category(mark[0]) not in ("Pi", "Pf")


class _CuedParse(DmvParse):
    _grammar: Universal

    def __init__(self, sentence: Sentence, grammar: Universal, parser: Cued) -> None:
        super().__init__(sentence, grammar, parser)
        self._source, self._tables = "universal", grammar.tempered
        self._conjuncts: set[int] = set()

    @lazy
    def _batch(self) -> Batch:
        grammar, words = self._grammar, self.sentence.words
        roles = ints([grammar.roles.get(tag, 0) for tag in self._seen.tags])
        for number, (start, end) in enumerate(itertools.pairwise(self._kept), 1):
            if end > start + 1 and any(map(_divides, words[start : end - 1])):
                roles[number] |= cues.MARK_BIT
        factors = cues.factors(roles, grammar.word_order == "head-final", grammar.cues)
        self._conjuncts = set(itertools.compress(self._kept, (roles & cues.CONJUNCT_BIT).tolist()))
        return super()._batch.times(factors[None])

    def label(self, head: int, word: int) -> str:
        plain, grammar = super().label(head, word), self._grammar
        if plain != "dep" or not grammar.labels:
            return plain
        above, own = self.tags[head - 1], self.tags[word - 1]
        alike = grammar.roles.get(above) == grammar.roles.get(own)
        if word in self._conjuncts and head < word and alike:
            return "conj"
        return grammar.labels.get((above, own)) or grammar.labels.get((own,), plain)

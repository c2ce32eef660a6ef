"""The ``cky`` Parser."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import ClassVar, Literal, Self

import attrs
import numpy as np

from semiparse.core.chart.forest import Forest
from semiparse.core.chart.mending import MendingParse
from semiparse.core.chart.search import Emissions
from semiparse.core.data import Sentence
from semiparse.core.estimation import Expectation, ExpectingParser
from semiparse.core.interfaces import Grammar
from semiparse.core.options import option
from semiparse.core.parse import QUESTIONS, Parse
from semiparse.plugins.pcfg.form import Form
from semiparse.plugins.pcfg.grammar import Pcfg
from semiparse.plugins.pcfg.treebank import Treebank

_FLOOR = 1e-12
"""The weight of a word under a given tag that the lexicon never allows it."""


@attrs.frozen
class Cky(ExpectingParser):
    """Chart parsing for pcfg, coarse-to-fine for a treebank grammar."""

    grammars: ClassVar[tuple[type[Grammar], ...]] = (Pcfg,)
    offers: ClassVar[frozenset[str]] = QUESTIONS | {"constraints"} | ExpectingParser.offers

    prune: float | None = option(
        None,
        "Drop items with a lower posterior; 0 is exact. By default 0 for a listed grammar and "
        "0.001 for a treebank's.",
        least=0,
        most=1,
    )
    decode: Literal["auto", "viterbi", "min-risk"] = option(
        "auto", "How the tree is chosen; auto is min-risk for a treebank grammar, else viterbi."
    )
    risk: float = option(0.4, "The marginal that a bracket needs in min-risk.", least=0, most=1)
    max_length: int = option(1200, "Longer sentences get a fallback tree.", least=1, most=5000)
    _sharpness: tuple[float, int] = attrs.field(default=(1, 0), kw_only=True, repr=False)

    def parse(self, grammar: Pcfg, sentences: Sequence[Sentence]) -> list[Parse]:
        return [_CkyParse(sentence, grammar.trained, self) for sentence in sentences]

    def threshold(self, form: Form) -> float:
        """The pruning threshold for a grammar."""
        return form.prune if self.prune is None else self.prune

    def sharpened(self, power: float, seed: int) -> Self:
        return attrs.evolve(self, sharpness=(power, seed))

    def expect(self, grammar: Pcfg, sentences: Sequence[Sentence]) -> Expectation:
        form, (power, seed) = grammar.trained, self._sharpness
        rules, threshold = form.search.rules, self.threshold(form)
        size, longest = len(rules.weight), min(max(map(len, sentences)), self.max_length)
        rule_counts, unweighted = np.zeros(size), np.zeros(size + longest * rules.lexical)
        words: list[str] = []
        word_counts, failed = [np.zeros((0, rules.lexical))], []
        log_likelihood = 0.0
        by_weight: dict[float, list[int]] = defaultdict(list)
        for n, sentence in enumerate(sentences):
            by_weight[sentence.weight].append(n)
        for weight, numbers in by_weight.items():
            for n in numbers:
                sentence, log_total = sentences[n], -math.inf
                if 0 < len(sentence) <= self.max_length:
                    emissions = tagged_emissions(form, sentence)
                    log_total, emitted = form.search.count(
                        sentence, emissions, threshold, unweighted, power, seed + n
                    )
                if log_total == -math.inf:
                    failed.append(n)
                    continue
                log_likelihood += weight * log_total
                words += sentence.words
                word_counts.append(weight * emitted)
            rule_counts += weight * unweighted[:size]
            unweighted[:size] = 0
        counts = form.counted(rule_counts, words, np.concatenate(word_counts))
        return Expectation(counts, log_likelihood, [sentences[n] for n in sorted(failed)])


class _CkyParse(MendingParse):
    def __init__(self, sentence: Sentence, form: Form, parser: Cky) -> None:
        min_risk = form.min_risk if parser.decode == "auto" else parser.decode == "min-risk"
        risk = parser.risk if min_risk else None
        super().__init__(sentence, form.search.rules, "pcfg", risk, parser.max_length)
        self._form, self._parser = form, parser
        self.mends = isinstance(form, Treebank)

    def derives(self, sentence: Sentence) -> bool:
        return self._form.search.derives(sentence, tagged_emissions(self._form, sentence))

    def forest_for(self, sentence: Sentence) -> Forest:
        form = self._form
        emissions = tagged_emissions(form, sentence)
        forest = form.search.forest(sentence, emissions, self._parser.threshold(form))
        if not forest.root and not (known := emissions.fine.any(1)).all():
            self.failure = f"the grammar lacks {sentence.words[known.argmin()]!r}"
        return forest

    def guess_tags(self) -> list[str | None]:
        return self._form.guess_tags(self.sentence.words)


def tagged_emissions(form: Form, sentence: Sentence) -> Emissions:
    """The words' weights, under their given tags only. A tag that the grammar lacks is no help."""
    emissions, search = form.emissions(sentence.words), form.search
    if not any(sentence.tags):
        return emissions
    number = {name: n for n, name in enumerate(search.rules.names[: search.rules.tags]) if name}
    given = np.array([[number.get(tag or "", -1)] for tag in sentence.tags])
    narrowed = []
    for weights, rules in zip(emissions, (search.rules, search.coarse), strict=True):
        fits = rules.label[: rules.lexical] == given
        weights = np.where(given < 0, weights, weights * fits)
        narrowed.append(np.where(weights.any(1, keepdims=True), weights, _FLOOR * fits))
    return Emissions(*narrowed)

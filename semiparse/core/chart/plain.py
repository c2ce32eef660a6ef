"""Whole parses for a model that brings nothing but its weights."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from semiparse.core.chart.arc_loss import Labels
from semiparse.core.chart.arc_parses import FailedParse
from semiparse.core.chart.forest import Forest
from semiparse.core.chart.labelled_parses import Scored
from semiparse.core.chart.parses import ForestParse
from semiparse.core.chart.rules import floats
from semiparse.core.chart.search import Emissions, Search
from semiparse.core.chart.tree_crf import Layout
from semiparse.core.data import Sentence
from semiparse.core.parse import QUESTIONS, Parse

OFFERS = QUESTIONS | {"constraints"}
"""What a parser offers if its parses come from `rule_parse` or `arc_parses`."""


def rule_parse(
    sentence: Sentence,
    search: Search,
    weights: ArrayLike,
    source: str,
    *,
    prune: float = 0.0,
    max_length: int = 1000,
) -> Parse:
    """The parse under ``Search(rules)``, given each word's row of weights for the lexical symbols.

    Items with a posterior below ``prune`` are dropped. ``source`` names the model in its trees.
    """
    emitted, shape = floats(weights), (len(sentence), search.rules.lexical)
    if emitted.shape != shape or not ((emitted >= 0) & (emitted < np.inf)).all():
        raise ValueError(f"the weights must be finite, at least 0, and of the shape {shape}")

    return _RuleParse(sentence, search, Emissions(emitted, emitted), source, prune, max_length)


class _RuleParse(ForestParse):
    def __init__(
        self,
        sentence: Sentence,
        search: Search,
        emissions: Emissions,
        source: str,
        prune: float,
        max_length: int,
    ) -> None:
        super().__init__(sentence, search.rules, source, max_length=max_length)
        self._search, self._emissions, self._prune = search, emissions, prune

    def build(self) -> Forest:
        return self._search.forest(self.sentence, self._emissions, self._prune)

    def guess_tags(self) -> Iterable[str | None]:
        return self.sentence.tags


def arc_parses(
    sentences: Sequence[Sentence],
    scores: Iterable[ArrayLike],
    source: str,
    *,
    projective: bool = False,
) -> list[Parse]:
    """The parses in which a tree's log weight is the sum of its arcs' scores.

    A sentence's scores are a matrix ``[dependent - 1, head]``. Arcs are labelled root and dep.
    """
    matrices = []
    for sentence, given in zip(sentences, scores, strict=True):
        matrix, shape = floats(given), (len(sentence), len(sentence) + 1)
        if matrix.shape != shape or not (matrix < np.inf).all():
            raise ValueError(f"the scores must be below infinity, and of the shape {shape}")
        matrices.append(np.where(np.eye(*shape, 1, bool), -np.inf, matrix).ravel())
    worded, labels = [sentence for sentence in sentences if sentence.words], Labels()
    scored = Scored(
        worded,
        [sentence.tags for sentence in worded],
        Layout(map(len, worded)),
        np.concatenate([np.zeros(0), *matrices]),
        labels,
        lambda words, heads: np.zeros((len(words), len(labels.names))),
        source,
        projective,
    )
    parses = iter(scored.parses())
    return [next(parses) if s.words else FailedParse(s, source, "it is empty") for s in sentences]

"""A selection strategy that weighs a sentence's doubt against what the batch already covers."""

from __future__ import annotations

from collections.abc import Sequence

import attrs
import numpy as np
from scipy import sparse, stats

import semiparse as sp


@attrs.frozen
class Coverage(sp.Selector):
    """Doubtful sentences whose words are common among the candidates and new to the batch."""

    doubt: float = sp.option(2.0, "The power of a sentence's rank by score.", least=0, most=100)
    decay: float = sp.option(0.5, "What a word keeps of its worth once chosen.", least=0, most=1)

    def select(self, candidates: sp.Candidates, n: int, rng: np.random.Generator) -> list[int]:
        if not (size := len(candidates.sentences)):
            return []
        holds = _words_held(candidates.sentences)
        worth = np.log1p(holds.sum(axis=0))
        # Ranks suit any scorer's scale, and the infinite score of a failed parse.
        rank = stats.rankdata(-candidates.scores if candidates.trusts else candidates.scores) / size
        rate = rank**self.doubt / [max(len(sentence), 1) for sentence in candidates.sentences]
        picks: list[int] = []
        while len(picks) < min(n, size):
            gains = rate * (holds @ worth)
            gains[picks] = -1
            picks.append(best := int(gains.argmax()))
            worth[holds.indices[holds.indptr[best] : holds.indptr[best + 1]]] *= self.decay
        return picks


def _words_held(sentences: Sequence[sp.Sentence]) -> sparse.csr_array:
    """A row for each sentence, with a 1 for each different word."""
    numbers: dict[str, int] = {}
    rows = [{numbers.setdefault(w.lower(), len(numbers)) for w in s.words} for s in sentences]
    columns = [number for row in rows for number in sorted(row)]
    starts = np.cumsum([0, *map(len, rows)])
    return sparse.csr_array((np.ones(len(columns)), columns, starts), (len(rows), len(numbers)))


@sp.hookimpl
def semiparse_selectors() -> dict[str, type]:
    return {"coverage": Coverage}

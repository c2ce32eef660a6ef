"""Scorers for sample selection (Hwa 2004). Higher means more worth annotating."""

from __future__ import annotations

import math
from typing import ClassVar

import attrs

from semiparse.core.evaluation import sentence_score
from semiparse.core.interfaces import Scorer
from semiparse.core.parse import Parse


@attrs.frozen
class Length(Scorer):
    """The number of words."""

    needs: ClassVar[frozenset[str]] = frozenset()

    def score(self, parse: Parse) -> float:
        return len(parse.sentence)


@attrs.frozen
class TreeEntropy(Scorer):
    """The entropy of the parses, over that of a uniform distribution on them."""

    needs: ClassVar[frozenset[str]] = frozenset({"entropy", "log_count"})

    def score(self, parse: Parse) -> float:
        if parse.failed:
            return 1.0
        if parse.log_count == math.inf:  # no uniform distribution: take nats a word, kept below 1
            return parse.entropy / (parse.entropy + len(parse.sentence))
        return parse.entropy / parse.log_count if parse.log_count > 1e-9 else 0.0


@attrs.frozen
class LeastConfidence(Scorer):
    """One minus the probability of the best parse."""

    needs: ClassVar[frozenset[str]] = frozenset({"log_joint", "log_total"})

    def score(self, parse: Parse) -> float:
        return 1.0 if parse.failed else max(0.0, -math.expm1(parse.log_joint - parse.log_total))


@attrs.frozen
class Error(Scorer):
    """One minus the parse's F1 or LAS: an oracle scorer, for simulations."""

    needs: ClassVar[frozenset[str]] = frozenset({"tree", "gold"})

    def score(self, parse: Parse) -> float:
        return 1 - sentence_score(parse.gold, parse.tree) / 100

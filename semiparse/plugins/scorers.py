"""Scorers for sample selection. Higher means more worth annotating."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import ClassVar

import attrs

from semiparse.core.annotation import agreement, expected_match
from semiparse.core.evaluation import sentence_score
from semiparse.core.interfaces import Scorer
from semiparse.core.options import option
from semiparse.core.parse import Parse

_LENGTH_POWER = "Divide by the number of words to this power."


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


@attrs.frozen
class Entropy(Scorer):
    """The entropy of the parses, in nats for each word."""

    needs: ClassVar[frozenset[str]] = frozenset({"entropy"})

    length_power: float = option(1.0, _LENGTH_POWER, least=0, most=2)

    def score(self, parse: Parse) -> float:
        return math.inf if parse.failed else _shared(parse.entropy, parse, self.length_power)


@attrs.frozen
class ExpectedErrors(Scorer):
    """The corrections that the marginals expect the parse to need, for each word."""

    needs: ClassVar[frozenset[str]] = frozenset({"tree", "marginals"})

    length_power: float = option(1.0, _LENGTH_POWER, least=0, most=2)

    def score(self, parse: Parse) -> float:
        right, parts = expected_match(parse)
        return _shared(parts - right, parse, self.length_power)


@attrs.frozen
class Disagreement(Scorer):
    """One minus the F1 or LAS between the parse and the other parsers'."""

    needs: ClassVar[frozenset[str]] = frozenset({"tree", "others"})

    def score(self, parse: Parse) -> float:
        return 0.0

    def compare(self, parse: Parse, others: Sequence[Parse]) -> float:
        if parse.failed:
            return 1.0
        return 1 - sum(agreement(parse.tree, other.tree) for other in others) / len(others)


def _shared(value: float, parse: Parse, power: float) -> float:
    return value / math.pow(max(len(parse.sentence), 1), power)

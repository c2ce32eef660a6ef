"""Scorers for co-training (Steedman et al. 2003). Higher means a more reliable parse."""

from __future__ import annotations

import math
from typing import ClassVar

import attrs

from semiparse.core.annotation import expected_match
from semiparse.core.evaluation import sentence_score
from semiparse.core.interfaces import Scorer
from semiparse.core.options import option
from semiparse.core.parse import Parse


@attrs.frozen
class Cprob(Scorer):
    """The probability of the best parse, given the sentence."""

    needs: ClassVar[frozenset[str]] = frozenset({"log_joint", "log_total"})
    trusts: ClassVar[bool] = True

    per_word: bool = option(False, "Take the geometric mean over the words.")

    def score(self, parse: Parse) -> float:
        if parse.failed:
            return 0.0
        words = max(len(parse.sentence), 1) if self.per_word else 1
        return math.exp(min(parse.log_joint - parse.log_total, 0.0) / words)


@attrs.frozen
class Joint(Scorer):
    """The log of the probability of the best parse and the sentence."""

    needs: ClassVar[frozenset[str]] = frozenset({"log_joint"})
    trusts: ClassVar[bool] = True

    per_word: bool = option(False, "Divide by the number of words.")

    def score(self, parse: Parse) -> float:
        words = max(len(parse.sentence), 1) if self.per_word else 1
        return -math.inf if parse.failed else parse.log_joint / words


@attrs.frozen
class ExpectedAccuracy(Scorer):
    """The F1 or LAS that the marginals expect of the parse, from 0 to 1."""

    needs: ClassVar[frozenset[str]] = frozenset({"tree", "marginals"})
    trusts: ClassVar[bool] = True

    def score(self, parse: Parse) -> float:
        right, parts = expected_match(parse)
        return right / parts if parts else 1.0


@attrs.frozen
class FScore(Scorer):
    """The parse's F1 or LAS, from 0 to 1: an oracle scorer, for simulations."""

    needs: ClassVar[frozenset[str]] = frozenset({"tree", "gold"})
    trusts: ClassVar[bool] = True

    def score(self, parse: Parse) -> float:
        return sentence_score(parse.gold, parse.tree) / 100

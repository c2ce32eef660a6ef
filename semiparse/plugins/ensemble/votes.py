"""What the two kinds of combined parse share."""

from __future__ import annotations

import math
from typing import NamedTuple

import attrs

from semiparse.core.data import Sentence, Tree
from semiparse.core.parse import Parse

SOURCE = "ensemble"


class Vote(NamedTuple):
    """A member's parse, and how much it counts."""

    parse: Parse
    weight: float


class FailedVote(Parse):
    """The parse of a sentence for which no member has a tree: one member's fallback."""

    def __init__(self, sentence: Sentence, member: Parse) -> None:
        super().__init__(sentence)
        self.failed, self.failure = True, member.failure
        self.best = attrs.evolve(member.tree, source=SOURCE)
        self.log_joint = self.log_total = self.log_count = -math.inf
        self.entropy, self.marginals = 0.0, {}

    def k_best(self, k: int) -> list[tuple[Tree, float]]:
        return []

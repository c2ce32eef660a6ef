"""The ``rules``, ``sparsity`` and ``entropy`` Constraints."""

from __future__ import annotations

from typing import ClassVar, Literal

import attrs
import numpy as np

from semiparse.core.errors import SetupError
from semiparse.core.estimation import Expecting
from semiparse.core.options import option
from semiparse.core.penalties import Arcs, Constraint, Penalty

MOST_AMBIGUITY = 0.85
"""Beyond this, the powers of the weights leave the chart's range."""


@attrs.frozen
class Rules(Constraint):
    """Most arcs match the universal rules (Naseem and others 2010)."""

    share: float = option(0.8, "The share of arcs that should match.", least=0, most=1)
    price: float = option(3.0, "The log weight lost for each arc short of that.", least=0, most=30)

    def penalty(self, arcs: Arcs) -> Penalty:
        if not arcs.licensed.any():
            raise SetupError(
                "the constraint 'rules' has no rule for these tags; "
                "set rules=FILE, or choose other constraints"
            )
        return Penalty(~arcs.licensed, (1 - self.share) * arcs.words, self.price)


@attrs.frozen
class Sparsity(Constraint):
    """Few pairs of tags are ever head and dependent (Gillenwater and others 2010)."""

    strength: float = option(
        0.03, "The price of a pair of tags, for each word of the corpus.", least=0, most=100
    )
    variant: Literal["as", "s"] = option(
        "as", "A pair is used as far as any word has such a head (as), or any one arc (s)."
    )
    cap: float = option(30.0, "The most log weight that one arc can lose.", least=0, most=100)

    def penalty(self, arcs: Arcs) -> Penalty:
        tags = len(arcs.tags)
        by_word = arcs.token.astype(np.int64) * tags + arcs.head_tag
        return Penalty(
            value=(arcs.head != arcs.dependent) / arcs.weight,
            strength=self.strength * arcs.words,
            feature=by_word if self.variant == "as" else np.arange(len(arcs.token)),
            group=arcs.dependent_tag * tags + arcs.head_tag,
            cap=self.cap,
        )


@attrs.frozen
class Entropy(Constraint):
    """Each sentence has few likely trees (Tu and Honavar 2012)."""

    needs: ClassVar[frozenset[str]] = Expecting.offers

    sigma: float = option(0.25, "The price of a nat of entropy.", least=0, most=MOST_AMBIGUITY)

    @property
    def ambiguity(self) -> float:
        return self.sigma

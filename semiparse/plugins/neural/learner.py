"""The ``adam`` Learner."""

from __future__ import annotations

from collections.abc import Iterable
from typing import ClassVar

import attrs

from semiparse.core.data import Sentence
from semiparse.core.interfaces import Grammar, Learner, Training
from semiparse.core.options import option
from semiparse.core.registry import Extra
from semiparse.plugins.neural.grammar import EXTRA, Neural


@attrs.frozen
class Adam(Learner):
    """Raises the probability of whatever is known of each tree. It can go on from a model."""

    extra: ClassVar[Extra] = EXTRA
    needs: ClassVar[frozenset[str]] = Neural.offers
    takes_partial: ClassVar[bool] = True

    effort: float = option(1.0, "Multiplies the passes over the trees.", least=0.01, most=100)
    fine_tune: bool | None = option(None, "Train the encoder too; by default only on a GPU.")

    def learn(self, grammar: Neural, examples: Iterable[Sentence], training: Training) -> Grammar:
        from semiparse.plugins.neural.course import taught

        own = taught(grammar, examples, training, self.effort, self.fine_tune)
        return attrs.evolve(grammar, networks=len(own.networks), parameters=own)

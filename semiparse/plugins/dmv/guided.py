"""The ``guided`` Learner."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, ClassVar

import attrs

from semiparse.core.data import Sentence
from semiparse.core.interfaces import Grammar, Training
from semiparse.plugins.learners.em import Em

_GUIDANCE = {"leaves": True, "rule_bias": 2.0, "length_penalty": 0.1, "train_length": 15}


@attrs.frozen(slots=False)
class Guided(Em):
    """EM under what holds in any language: universal rules, function words, short arcs."""

    needs: ClassVar[frozenset[str]] = Em.needs | {"valence"}

    def learn(self, grammar: Any, examples: Iterable[Sentence], training: Training) -> Grammar:
        unset = {key: value for key, value in _GUIDANCE.items() if getattr(grammar, key) is None}
        return super().learn(attrs.evolve(grammar, **unset), examples, training)

"""A base for the learners that cannot take a whole tree as counts alone."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, ClassVar

import attrs
import numpy as np

from semiparse.core.data import Sentence
from semiparse.core.interfaces import Grammar, Training
from semiparse.plugins.dmv.corpus import Block
from semiparse.plugins.learners.loop import Iterating


@attrs.frozen(slots=False)
class Sentencewise(Iterating):
    """Whole trees give the start, and are then examples too, whose charts allow one tree.

    So `updates` must not add the counts that the start kept.
    """

    needs: ClassVar[frozenset[str]] = Iterating.needs | {"valence"}

    def learn(self, grammar: Any, examples: Iterable[Sentence], training: Training) -> Grammar:
        corpus = grammar.gather(examples)
        copies = [
            Block(batch.times(np.eye(batch.length + 1)[heads]), None, places, marks)
            for batch, heads, places, marks in corpus.blocks
            if heads is not None
        ]
        corpus = attrs.evolve(corpus, blocks=[*corpus.blocks, *copies])
        return super().learn(grammar, corpus, training)

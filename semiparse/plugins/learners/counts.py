"""The ``counts`` Learner."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import ClassVar

import attrs

from semiparse.core.data import Sentence, Tree
from semiparse.core.errors import InputError
from semiparse.core.estimation import Counting, Expecting
from semiparse.core.interfaces import Grammar, Learner, Training


@attrs.frozen
class Counts(Learner):
    """Relative frequencies in whole trees. More trees only add to the counts."""

    needs: ClassVar[frozenset[str]] = Counting.offers
    incremental: ClassVar[bool] = True

    def learn(self, grammar: Counting, examples: Iterable[Sentence], training: Training) -> Grammar:
        return grammar.add(_whole(examples, grammar))


def _whole(examples: Iterable[Sentence], grammar: Grammar) -> Iterator[Tree]:
    for example in examples:
        if not (isinstance(example, Tree) and example.complete):
            cause = "this sentence has no whole tree to count"
            if Expecting.offers <= grammar.offers:
                cause += "; the learner em can do without"
            raise InputError(cause, example.place)
        yield example

"""A tagger that only people have taught, and beside it one that machines have taught too."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import attrs
import numpy as np

from semiparse.core.chart.rules import Floats
from semiparse.core.data import PERSON, Sentence
from semiparse.core.modelfile import filed, unfiled
from semiparse.core.parse import lazy
from semiparse.core.tagging import Tagger

if TYPE_CHECKING:
    from semiparse.core.interfaces import Arrays

_SURE = 0.9
_SURPRISE = 1.2
"""How many times more often than expected a machine may contradict what people's tagger is sure of.

That tagger is about calibrated, so a perfect teacher comes to 1 or a little less."""
_FLOOR = 1e-3
"""Neither tagger has a veto."""


@attrs.frozen(eq=False, slots=False)
class Taggers:
    """A tagger soon copies whoever taught it last, whatever the weights, so people keep theirs."""

    own: Tagger = attrs.Factory(Tagger)
    taught: Tagger | None = None

    def add(self, trees: Sequence[Sentence]) -> Taggers:
        """The taggers that have learned these too, but for those of machines that tag worse."""
        people = [tree for tree in trees if tree.source == PERSON]
        own, taught = self.own.add(people), self.taught and self.taught.add(people)
        sources = {tree.source for tree in trees} - {PERSON}
        heeded = {s for s in sources if _credible([t for t in trees if t.source == s], own)}
        if heeded:
            taught = (taught or own).add(tree for tree in trees if tree.source in heeded)
        return Taggers(own, taught)

    @property
    def tags(self) -> tuple[str, ...]:
        """In the order of `marginals`' columns."""
        return (self.taught or self.own).tags

    @lazy
    def _columns(self) -> list[int]:
        return [self.tags.index(tag) for tag in self.own.tags]

    def marginals(self, words: Sequence[str]) -> Floats:
        """P(tag | all the words): the geometric mean of the two taggers'."""
        found = (self.taught or self.own).marginals(words)
        if self.taught and self.own.tags:
            own = np.full_like(found, _FLOOR)
            own[:, self._columns] += self.own.marginals(words)
            found *= np.sqrt(own / (found + _FLOOR))
            found /= found.sum(1, keepdims=True)
        return found

    def tag(self, words: Sequence[str]) -> tuple[str, ...]:
        """The likeliest tag of each word."""
        return tuple(map(self.tags.__getitem__, self.marginals(words).argmax(1).tolist()))

    def dump(self) -> tuple[dict[str, Any], Arrays]:
        """What they have learned, as JSON and arrays."""
        data, arrays = self.own.dump()
        if self.taught:
            data["taught"], more = self.taught.dump()
            arrays = {**arrays, **filed("taught", more)}
        return data, arrays

    @staticmethod
    def restore(data: dict[str, Any], arrays: Arrays) -> Taggers:
        """The taggers that `dump` described."""
        own = Tagger.restore(data, arrays)
        if "taught" not in data:
            return Taggers(own)
        taught = Tagger.restore(data["taught"], unfiled("taught", arrays))
        if not set(own.tags) <= set(taught.tags):
            raise ValueError("its taggers do not fit each other")
        return Taggers(own, taught)


def _credible(trees: Sequence[Sentence], tagger: Tagger) -> bool:
    """Whether the trees' tags contradict the tagger no more often than the right ones would."""
    if not tagger.tags:
        return True
    marginals = np.vstack([tagger.marginals(tree.words) for tree in trees])
    given = np.array([tag for tree in trees for tag in tree.tags], object)
    chance, differs = marginals.max(1), np.array(tagger.tags, object)[marginals.argmax(1)] != given
    sure = chance > _SURE
    return bool(differs[sure].sum() <= _SURPRISE * (1 - chance[sure]).sum())

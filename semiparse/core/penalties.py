"""The interface of the constraints that posterior regularisation keeps to."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, ClassVar

import attrs

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import ArrayLike, NDArray

    from semiparse.core.chart.rules import Floats, Ints


@attrs.frozen(eq=False)
class Arcs:
    """Every pair of a word and a head in a corpus. Each array has one item for each pair.

    A word is paired with itself too, though no tree has that arc.
    """

    tags: Sequence[str]
    """The names of the tags. The last is ``ROOT``."""
    words: float
    """How many words there are, each times its sentence's weight: so also how many arcs."""
    head: Ints
    """Its place in the sentence, counted from 1; the root is 0."""
    dependent: Ints
    head_tag: Ints
    dependent_tag: Ints
    token: Ints
    """The dependent's number in the whole corpus."""
    weight: Floats
    """That of the sentence."""
    licensed: NDArray[np.bool_]
    """Whether one of the grammar's universal rules matches."""


@attrs.frozen(eq=False)
class Penalty:
    """A price on features whose expected totals over the corpus exceed their bounds.

    Each group of features costs ``strength`` times the greatest excess in it, if there is any.
    Where a field is by arc or by feature, one number may stand for all.
    """

    value: ArrayLike = 1.0
    """By arc: what it adds to its feature, before the sentence's weight multiplies that."""
    bound: ArrayLike = 0.0
    """By feature."""
    strength: float = 10.0
    feature: ArrayLike = 0
    """By arc: the number of its feature."""
    group: ArrayLike | None = None
    """By arc: the number of its feature's group. By default each feature is alone."""
    cap: float = 30.0
    """The most log weight that a feature may take from an arc. Strength that this leaves unspent
    goes to the next greatest excess of the group."""


class Constraint:
    """Says what the trees of a corpus should be like, in expectation, during learning."""

    needs: ClassVar[frozenset[str]] = frozenset({"valence"})
    """What the grammar must offer. With ``valence``, it is asked for a `penalty`."""

    @property
    def ambiguity(self) -> float:
        """The price of each nat of entropy in a sentence's trees."""
        return 0.0

    def penalty(self, arcs: Arcs) -> Penalty | None:
        """The price of the arcs. It is asked once for each set of sentences."""
        return None

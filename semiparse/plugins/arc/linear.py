"""The scorer with a weight for each hashed feature. Stored weights depend on the templates."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from semiparse.core.chart.arc_loss import Loss
from semiparse.core.chart.rules import Ints
from semiparse.core.stored import checked
from semiparse.plugins.arc import hashed
from semiparse.plugins.arc.words import ATOMS, MARK, NUMBER, PUNCT, TAG, Singles, Words

_UNIT = 1 / 128
_FLOOR = 1.0
"""AdaGrad's first sum of squares. A stored one is 4 * log2(sum / _FLOOR)."""
_SQUARES = (_FLOOR * 2 ** (np.arange(256) / 4)).astype(np.float32)
_BEAM, _LIKENESS, _NEVER = 7, 0.75, 1e9
_RATE, _LABEL_RATE, _LEAST, _DROPOUT = (
    0.1,
    0.25,
    0.03,
    0.3,
)


class _Templates(NamedTuple):
    heads: Ints
    dependents: Ints
    far: int
    salt: int

    @staticmethod
    def of(far: str, near: str, salt: int) -> _Templates:
        """From ``HEAD/DEPENDENT``, each side some atoms with commas; ``-`` is the word before."""

        def side(text: str) -> list[tuple[int, int]]:
            parts = [
                (atom.count("+") - atom.count("-"), ATOMS.index(atom.strip("+-")))
                for atom in text.split(",")
                if atom
            ]
            return parts + [(0, -1)] * (3 - len(parts))

        sides = [list(map(side, template.split("/"))) for template in f"{far} {near}".split()]
        heads, dependents = np.array(sides, np.int32).swapaxes(0, 1).copy()
        return _Templates(heads, dependents, len(far.split()), salt)

    def features(self, words: Words, rng: np.random.Generator | None) -> hashed.Features:
        starts, atoms = words.layout.starts, words.atoms
        heads = hashed.keys(atoms, starts, self.heads, self.salt)
        dependents = hashed.keys(atoms, starts, self.dependents, self.salt + 500)
        if rng:
            dependents *= rng.random(dependents.shape, np.float32) >= _DROPOUT
        marks = (atoms[:, ATOMS.index("shape")] == MARK) | (atoms[:, TAG] == PUNCT)
        tags = atoms[:, NUMBER].copy()
        return hashed.Features(starts, heads, dependents, tags, marks.astype(np.uint32), self.far)


_ARCS = _Templates.of(
    """
    tag/tag tag/tag tag/tag tag/tag
    tag/ /tag tag/tag doubt/doubt lower/tag tag/lower end2/tag tag/end2 class/tag tag/class
    tag,+tag/-tag,tag -tag,tag/-tag,tag tag,+tag/tag,+tag -tag,tag/tag,+tag
    tag/-tag,tag tag/tag,+tag -tag,tag/tag tag,+tag/tag
    """,
    """
    lower/ lower/lower end2/end2 end3/tag tag/end3 end1,tag/end1,tag class/class stem/tag
    tag,-lower/tag tag,+lower/tag tag/tag,-lower tag/tag,+lower shape,tag/shape,tag
    tag/--tag,-tag,tag tag/tag,+tag,++tag --tag,-tag,tag/tag tag,+tag,++tag/tag
    """,
    1000,
)
_LABELS = _Templates.of(
    "/ tag/tag /doubt",
    """
    tag/tag doubt/ /lower lower/tag tag/lower /end2 /end3 tag/end1,tag end2/tag /stem /class
    class/tag tag/-tag,tag tag/tag,+tag -tag,tag/tag tag,+tag/tag /tag,-lower /tag,+lower
    /tag,--lower tag/--tag,-tag,tag /shape,tag
    """,
    2000,
)


class LinearPass:
    """The scores of one batch."""

    def __init__(
        self,
        table: NDArray[Any],
        words: Words,
        rng: np.random.Generator | None = None,
        guide: Singles | None = None,
    ) -> None:
        """With a generator, the table is in training, and some features are dropped.

        An arc that the scores in ``guide`` put far behind its word's best is not looked up. It is
        put nearly as far behind the best of those that are.
        """
        self._table, self._scale = table, np.float32(1 if rng else _UNIT * (1 - _DROPOUT))
        self.for_arcs, self.for_labels = _ARCS.features(words, rng), _LABELS.features(words, rng)
        layout = words.layout

        def best(scores: Singles) -> Singles:
            return np.maximum.reduceat(scores, layout.rows[:-1]).repeat(layout.widths)

        self.scores = np.zeros(layout.rows[-1], np.float32)
        if guide is not None:
            behind = guide.copy()
            behind[layout.rows[:-1] + layout.position] = -_NEVER
            behind -= best(behind)
            self.scores[hopeless := behind < -_BEAM] = -_NEVER
        self.for_arcs.arcs(table, self.scores)
        self.scores *= self._scale
        if guide is not None:
            np.copyto(self.scores, best(self.scores) + _LIKENESS * behind, where=hopeless)
            self.scores[layout.rows[:-1] + layout.position] = 0

    def labels(self, arcs: Ints, count: int) -> Singles:
        """A row of scores for each arc."""
        return self.for_labels.labels(self._table, arcs, count) * self._scale


class Linear(NamedTuple):
    """The weights, and how far each has been trained."""

    weights: NDArray[np.int16]
    squares: NDArray[np.uint8]

    @staticmethod
    def new() -> Linear:
        """One that has seen nothing."""
        return Linear(np.zeros(hashed.SIZE, np.int16), np.zeros(hashed.SIZE, np.uint8))

    def checked(self) -> Linear:
        """Itself, if its arrays are sound."""
        size = hashed.SIZE
        return Linear(checked(self.weights, np.int16, size), checked(self.squares, np.uint8, size))

    def read(self, words: Words, guide: Singles) -> LinearPass:
        """Score a batch, given the network's scores."""
        return LinearPass(self.weights, words, guide=guide)


class LinearDescent:
    """A `Linear` in training."""

    def __init__(self, start: Linear, rng: np.random.Generator) -> None:
        self._weights: Singles = np.multiply(start.weights, _UNIT, dtype=np.float32)
        self._squares: Singles = _SQUARES[start.squares]
        self._rng = rng

    def forward(self, words: Words, arcs: Ints, labels: int) -> tuple[Singles, Singles]:
        """The scores of all arcs, and those of the labels of some."""
        self._pass, self._arcs = LinearPass(self._weights, words, self._rng), arcs
        return self._pass.scores, self._pass.labels(arcs, labels)

    def step(self, loss: Loss, progress: float) -> None:
        """Learn from the loss of the last scores."""
        tables = self._weights, self._squares
        self._pass.for_arcs.arcs_back(*tables, loss.arcs, _LEAST, _RATE)
        self._pass.for_labels.labels_back(*tables, self._arcs, loss.labels, _LEAST, _LABEL_RATE)

    def result(self) -> Linear:
        """The weights as they are stored."""
        result, used = Linear.new(), np.flatnonzero(self._squares > _FLOOR)
        result.weights[used] = np.rint(self._weights[used].clip(-100, 100) / _UNIT)
        result.squares[used] = np.rint(4 * np.log2(self._squares[used] / _FLOOR)).clip(0, 255)
        return result

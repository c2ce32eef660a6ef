"""What the two scorers see of each word. Stored weights depend on all of this."""

from __future__ import annotations

import zlib
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from semiparse.core.chart.rules import Floats, Ints
from semiparse.core.chart.tree_crf import Layout
from semiparse.core.classes import WordClasses
from semiparse.core.formats.base import memoized
from semiparse.core.tagging.features import CLUES, clues_of

Singles = NDArray[np.float32]
Atoms = NDArray[np.uint32]

SPELLING = ("lower", "shape", "stem", "start3", "end1", "end2", "end3", "end4")
ATOMS = (*SPELLING, "class", "tag", "second", "doubt", "number", "share")
"""Hashes, but for the last two: the tag's number, and the second tag's probability in 255ths.

``doubt`` is the second tag if it is likely enough, joined with the first.
"""
CLASS, TAG, SECOND, DOUBT, NUMBER, SHARE = range(len(SPELLING), len(ATOMS))

_COLUMNS = [CLUES.index(clue) for clue in SPELLING]
_DOUBTFUL = 40
MARK = clues_of(".")[0, CLUES.index("shape")]
"""The shape of punctuation."""


@memoized
def _hash(name: str | None) -> int:
    return zlib.crc32(name.encode(errors="surrogatepass"), 7) if name else 0


def _hashes(names: Iterable[str | None]) -> Atoms:
    return np.fromiter(map(_hash, names), np.uint32)


PUNCT = _hash("PUNCT")


def guesses_from(marginals: Floats) -> NDArray[np.uint16]:
    """For each word, the numbers (from 1) of its two likeliest tags, and the second's share."""
    words, first = np.arange(len(marginals)), marginals.argmax(1)
    top = marginals[words, first]
    marginals[words, first] = 0
    second = marginals.argmax(1)
    share = np.rint(255 * marginals[words, second] / (top + marginals[words, second]))
    return np.stack([first + 1, np.where(share, second + 1, 0), share], 1).astype(np.uint16)


def atoms_of(
    words: Sequence[str],
    clues: Atoms | None,
    classes: WordClasses | None,
    tags: Sequence[str],
    guesses: NDArray[np.uint16],
) -> Atoms:
    """A row of `ATOMS` for each word. With no clues, nothing of its spelling is seen."""
    atoms = np.zeros((len(words), len(ATOMS)), np.uint32)
    if clues is not None:
        atoms[:, :CLASS] = clues[:, _COLUMNS]
    if classes is not None:
        atoms[:, CLASS] = _hashes(map(classes.of, words)) * 3
    atoms[:, TAG:DOUBT] = _hashes([None, *tags])[guesses[:, :2]]
    atoms[:, DOUBT] = atoms[:, TAG] + 5 * atoms[:, SECOND] * (guesses[:, 2] > _DOUBTFUL)
    atoms[:, NUMBER:] = guesses[:, ::2]
    return atoms


class Words(NamedTuple):
    """A batch of sentences."""

    layout: Layout
    atoms: Atoms

    def arcs(self, words: NDArray[Any], heads: NDArray[Any]) -> Ints:
        """Arcs as the kernels take them: the word, its position in its sentence, and its head."""
        arcs = np.empty((len(words), 3), np.int32)
        arcs[:, 0], arcs[:, 1], arcs[:, 2] = words, self.layout.position[words], heads
        if ((arcs[:, 2] < 0) | (arcs[:, 2] >= self.layout.widths[words]) | (words < 0)).any():
            raise ValueError("an arc leaves its sentence")
        return arcs

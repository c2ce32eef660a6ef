"""What the tagger sees of a word and its neighbours. Stored weights depend on all of this."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from semiparse.core.formats.base import memoized
from semiparse.core.spelling import CLASSES, normal_form
from semiparse.core.tagging import hashing

CLUES = (
    "any", "word", "lower", "shape", "outline", "stem",
    "start1", "start2", "start3", "start4", "end1", "end2", "end3", "end4", "end5",
)  # fmt: skip

_FEATURES = """
    0:word 0:lower 0:lower,-1:lower 0:lower,1:lower
    0:any 0:shape 0:outline 0:stem
    0:start1 0:start2 0:start3 0:start4 0:end1 0:end2 0:end3 0:end4 0:end5
    -1:lower 1:lower -2:lower 2:lower 0:shape,-1:shape 0:shape,1:shape
"""
"""Each is one clue, or two together, of the words at these offsets."""

CLASS_CLUES = ("class1", "class2", "class3", "class4")
"""Ever finer word classes, for a tagger that has them."""

_CLASS_FEATURES = """
    0:class1 0:class2 0:class3 0:class4 -1:class1 1:class1 -1:class2 1:class2
    0:class2,0:end2 0:class1,1:class1 0:class1,-1:class1 0:end2,1:class2 0:end2,-1:class2
"""


def _template(feature: str) -> list[int]:
    pairs = [clue.split(":") for clue in feature.split(",")]
    clues = CLUES + CLASS_CLUES
    return [n for offset, clue in (pairs[0], pairs[-1]) for n in (int(offset), clues.index(clue))]


TEMPLATES = np.array([_template(feature) for feature in _FEATURES.split()], np.int32)
CLASS_TEMPLATES = np.array([*TEMPLATES, *map(_template, _CLASS_FEATURES.split())], np.int32)


@memoized
def _hashed(word: str) -> bytes:
    word = normal_form(word)
    return hashing.packed(word, word.lower(), word.translate(CLASSES))


def clues_of(words: Iterable[str]) -> NDArray[np.uint32]:
    """A row of hashed clues for each word."""
    return np.frombuffer(b"".join(map(_hashed, words)), np.uint32).reshape(-1, len(CLUES))

"""What the tagger sees of a word and its neighbours. Stored weights depend on all of this."""

from __future__ import annotations

import functools
import itertools
import struct
import zlib
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from semiparse.core.spelling import CLASSES, normal_form

CLUES = (
    "any", "word", "lower", "shape", "outline", "stem",
    "start1", "start2", "start3", "start4", "end1", "end2", "end3", "end4", "end5",
)  # fmt: skip
_PACKED = struct.Struct(f"{len(CLUES)}I")

_FEATURES = """
    0:word 0:lower 0:lower,-1:lower 0:lower,1:lower
    0:any 0:shape 0:outline 0:stem
    0:start1 0:start2 0:start3 0:start4 0:end1 0:end2 0:end3 0:end4 0:end5
    -1:lower 1:lower -2:lower 2:lower 0:shape,-1:shape 0:shape,1:shape
"""
"""Each is one clue, or two together, of the words at these offsets."""


def _template(feature: str) -> list[int]:
    pairs = [clue.split(":") for clue in feature.split(",")]
    return [n for offset, clue in (pairs[0], pairs[-1]) for n in (int(offset), CLUES.index(clue))]


TEMPLATES = np.array([_template(feature) for feature in _FEATURES.split()], np.int32)


@functools.lru_cache(maxsize=1 << 15)
def _hashed(word: str) -> bytes:
    word = normal_form(word)
    lower, classes = word.lower(), word.translate(CLASSES)
    shape = "".join([kind for kind, _ in itertools.groupby(classes)])
    clues = ["", word, lower, shape[:5], classes[:8], lower[:6]]
    clues += [lower[:n] for n in range(1, 5)] + [lower[-n:] for n in range(1, 6)]
    return _PACKED.pack(*[zlib.crc32(clue.encode(errors="surrogatepass"), 1) for clue in clues])


def clues_of(words: Iterable[str]) -> NDArray[np.uint32]:
    """A row of hashed clues for each word."""
    return np.frombuffer(b"".join(map(_hashed, words)), np.uint32).reshape(-1, len(CLUES))

"""The tagger: its tags, its weights, and how it is trained."""

from __future__ import annotations

import zlib
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from semiparse.core.chart.rules import Floats, Ints, ints
from semiparse.core.classes import WordClasses
from semiparse.core.data import Sentence
from semiparse.core.errors import InputError, SetupError
from semiparse.core.formats.base import memoized
from semiparse.core.stored import names
from semiparse.core.tagging import crf
from semiparse.core.tagging.features import CLASS_CLUES, CLASS_TEMPLATES, TEMPLATES, clues_of

if TYPE_CHECKING:
    from semiparse.core.interfaces import Arrays

_TABLE = 1 << 21
_MOST_TAGS = 4096
_BEAM = 1e-4
"""Under ``1 / _MOST_TAGS``, so that some tag is always within it."""
_RATE = 0.17
_LEAST_GRADIENT = 0.01
_SHARPNESS = 0.95
"""Scores are multiplied by this when tagging, as training leaves them a little too sure."""
_FEWEST_PASSES, _MOST_PASSES, _WORDS_TO_VISIT = 3, 6, 700_000


class Tagger:
    """A conditional random field over tags. It never changes, and threads may share it."""

    def __init__(
        self,
        tags: Iterable[str] = (),
        weights: NDArray[np.int16] | None = None,
        squares: NDArray[np.uint8] | None = None,
        classes: Iterable[WordClasses] = (),
    ) -> None:
        """With no arguments, it is untrained. The arrays hold the table, then the tag pairs."""
        self.tags: tuple[str, ...] = tuple(tags)
        """In the order in which they were first seen, which is that of `marginals`' columns."""
        self.classes = own = tuple(classes)
        """None, or ever finer classes for further features, one for each of `CLASS_CLUES`."""
        if len(own) not in (0, len(CLASS_CLUES)):
            raise ValueError(f"a tagger takes {len(CLASS_CLUES)} sets of word classes, or none")
        self._templates = CLASS_TEMPLATES if own else TEMPLATES
        size = len(self.tags)
        self._weights = np.zeros(_TABLE, np.int16) if weights is None else weights
        self._squares = np.zeros(_TABLE, np.uint8) if squares is None else squares
        for array, kind in (self._weights, np.int16), (self._squares, np.uint8):
            if array.shape != (_TABLE + size * size,) or array.dtype != kind:
                raise ValueError("the tagger's weights do not fit its tags")
        self._table, pairs = np.split(self._weights, [_TABLE])
        if abs(pairs.astype(int)).max(initial=0) > crf.MOST:
            raise ValueError("the tagger's weights are out of range")
        self._steps = crf.steps_of(pairs.reshape(size, size) * (_SHARPNESS / crf.SCALE))

    def add(self, sentences: Iterable[Sentence]) -> Tagger:
        """The tagger that has learned from these too. Words with no tag serve as context."""
        examples = [s for s in sentences if s.weight > 0 and any(s.tags)]
        if not examples:
            return self
        number = {tag: n for n, tag in enumerate(self.tags)}
        gold = [number.setdefault(t, len(number)) if t else -1 for s in examples for t in s.tags]
        if len(number) > _MOST_TAGS:
            raise InputError(f"there are {len(number)} tags, and the tagger takes {_MOST_TAGS}")
        size = len(number)
        weights, squares = self._widened(self._weights, size), self._widened(self._squares, size)
        descent = crf.Descent(weights, squares, size, _MOST_TAGS, _RATE, _BEAM, _LEAST_GRADIENT)
        passes = min(max(_WORDS_TO_VISIT // len(gold), _FEWEST_PASSES), _MOST_PASSES)
        rng = np.random.default_rng(0)
        descent.run(
            self.clues_of([word for example in examples for word in example.words]),
            self._templates,
            np.array(gold, np.int32),
            ints(np.cumsum([0, *map(len, examples)])),
            np.array([example.weight for example in examples], np.float32),
            ints(np.concatenate([rng.permutation(len(examples)) for _ in range(passes)])),
        )
        return Tagger(number, *descent.rounded(), self.classes)

    def _widened(self, array: NDArray[Any], tags: int) -> NDArray[Any]:
        old = len(self.tags)
        pairs = np.zeros((tags, tags), array.dtype)
        pairs[:old, :old] = array[_TABLE:].reshape(old, old)
        return np.concatenate([array[:_TABLE], pairs.ravel()])

    def clues_of(self, words: Sequence[str]) -> NDArray[np.uint32]:
        """A row of hashed clues for each word, with those of any classes."""
        if not self.classes:
            return clues_of(words)
        more = np.array(
            [[_hash(own.of(word)) for word in words] for own in self.classes], np.uint32
        )
        return np.ascontiguousarray(np.hstack([clues_of(words), more.T]))

    def marginals(self, words: Sequence[str]) -> Floats:
        """P(tag | all the words): a row for each word, a column for each of `tags`."""
        return self.marginals_of(self.clues_of(words), ints([0, len(words)]))

    def marginals_of(self, clues: NDArray[np.uint32], starts: Ints) -> Floats:
        """`marginals` for sentences end to end, from their clues and where each starts and ends."""
        if not self.tags:
            raise SetupError("this tagger has seen no tagged words")
        return crf.marginals(
            clues, starts, self._templates, self._table, _MOST_TAGS, self._steps, _SHARPNESS, _BEAM
        )

    def tag(self, words: Sequence[str]) -> tuple[str, ...]:
        """The likeliest tag of each word."""
        return tuple([self.tags[best] for best in self.marginals(words).argmax(1).tolist()])

    def dump(self) -> tuple[dict[str, Any], Arrays]:
        """What it has learned, as JSON and arrays."""
        data: dict[str, Any] = {"tags": list(self.tags)}
        if self.classes:
            data["levels"] = [own.dump() for own in self.classes]
        return data, {"weights": self._weights, "squares": self._squares}

    @staticmethod
    def restore(data: dict[str, Any], arrays: Arrays) -> Tagger:
        """The tagger that `dump` described."""
        classes = map(WordClasses.restore, data.get("levels", ()))
        return Tagger(names(data["tags"]), arrays["weights"], arrays["squares"], classes)


@memoized
def _hash(name: str | None) -> int:
    return zlib.crc32(ascii(name).encode(), 5)

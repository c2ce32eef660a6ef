"""A loop's sentences that are still to be chosen, held in little more room than their text."""

from __future__ import annotations

import hashlib
import marshal
from array import array
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from semiparse.core.annotation import identity
from semiparse.core.data import Sentence, Tree
from semiparse.core.errors import InputError, Place, log

REPEATS = "repeats"


def key_of(text: str) -> int:
    """A sentence's `identity` as a number."""
    return int.from_bytes(hashlib.blake2b(text.encode(errors="replace"), digest_size=8).digest())


class Pool(Sequence[Sentence]):
    """Different sentences, without their trees and records, and with tags only if asked."""

    def __init__(self, tags: bool) -> None:
        self.tagged = tags
        self._bytes, self._ends, self._keys = bytearray(), array("Q", [0]), array("Q")
        self._files: dict[str, int] = {}
        self._left = np.zeros(0, np.intp)
        self.dropped: Counter[str] = Counter()
        """How many sentences were repeats, or were in each other set."""

    def fill(
        self, sentences: Iterable[Sentence], others: Mapping[str, Iterable[Sentence]], hand: bool
    ) -> Sequence[Sentence]:
        """Take the sentences that are new. With ``hand``, returns them with their annotation."""
        seen = {key_of(identity(s)): name for name, some in others.items() for s in some}
        annotated = {}
        for sentence in sentences:
            if (key := key_of(identity(sentence))) in seen:
                self.dropped[seen[key]] += 1
                continue
            seen[key] = REPEATS
            if hand and (isinstance(sentence, Tree) or any(sentence.tags)):
                annotated[len(self._keys)] = sentence
            self._add(key, sentence)
        self._names = list(self._files)
        self._left = np.arange(len(self._keys))
        if not self:
            raise InputError("the pool has no sentence that is not in the seed, dev or test set")
        if self.dropped:
            log.info("Dropped %s.", self.overlap)
        return [annotated.get(n) or self[n] for n in range(len(self))] if annotated else self

    def _add(self, key: int, sentence: Sentence) -> None:
        place = sentence.place
        where = place and (self._files.setdefault(place.file, len(self._files)), place.line)
        words = tuple(map(str, sentence.words))
        tags = tuple(tag and str(tag) for tag in sentence.tags) if self.tagged else None
        self._bytes += marshal.dumps((words, tags, sentence.id, float(sentence.weight), where))
        self._ends.append(len(self._bytes))
        self._keys.append(key)

    @property
    def overlap(self) -> str:
        """What was dropped, in words."""
        kinds = (
            f"{n:,} {k if k == REPEATS else f'in the {k} set'}" for k, n in self.dropped.items()
        )
        return f"{self.dropped.total()} pool sentences" + f": {', '.join(kinds)}" * bool(
            self.dropped
        )

    def __len__(self) -> int:
        return len(self._left)

    def __getitem__(self, position: Any) -> Any:
        if isinstance(position, slice):
            return [self[n] for n in range(len(self))[position]]
        number = self._left[position]
        packed = self._bytes[self._ends[number] : self._ends[number + 1]]
        words, tags, name, weight, where = marshal.loads(packed)
        place = where and Place(self._names[where[0]], where[1])
        return Sentence(words, tags or (None,) * len(words), id=name, weight=weight, place=place)

    def _among(self, keys: Iterable[str]) -> np.ndarray:
        wanted = np.fromiter(map(key_of, keys), np.uint64)
        return np.isin(np.frombuffer(self._keys, np.uint64)[self._left], wanted)

    def find(self, keys: Iterable[str]) -> list[Sentence]:
        """The sentences that have these identities, in the pool's order."""
        return [self[position] for position in np.flatnonzero(self._among(keys))]

    def remove(self, keys: Iterable[str]) -> None:
        """Take out the sentences that have these identities."""
        self._left = self._left[~self._among(keys)]

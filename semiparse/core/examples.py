"""What learners that take many passes need of their examples: hashes, and runs of even size."""

from __future__ import annotations

import hashlib
import itertools
from collections.abc import Iterable, Iterator, Sequence
from operator import itemgetter

import numpy as np
from numpy.typing import NDArray

from semiparse.core.data import Sentence


def _digest(text: str) -> bytes:
    return hashlib.blake2s(text.encode(errors="surrogatepass"), digest_size=8).digest()


def fingerprints(examples: Sequence[Sentence]) -> NDArray[np.int64]:
    """For each example, a hash of its words and one of all that it says of them."""
    digests = []
    for example in examples:
        words, parts = "\n".join(example.words), getattr(example, "parts", ())
        names = filter(None, itertools.chain(example.tags, map(itemgetter(2), parts)))
        places = [*map(itemgetter(0), parts), *map(itemgetter(1), parts)]
        absent = sorted(map(repr, getattr(example, "absent", ())))
        said = [words, example.source, str(places), *names, *absent]
        digests += [_digest(words), _digest("\t".join(said))]
    return np.frombuffer(b"".join(digests), "<i8").reshape(-1, 2)


def runs(lengths: Iterable[int], words: int) -> Iterator[slice]:
    """Cut sentences into runs, each ending as soon as it has so many words."""
    first = total = last = 0
    for last, length in enumerate(lengths, 1):
        if (total := total + length) >= words:
            yield slice(first, last)
            first, total = last, 0
    if first < last:
        yield slice(first, last)

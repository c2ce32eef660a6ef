"""Word classes from raw text: words that have the same neighbours and are spelled alike."""

from __future__ import annotations

import itertools
from array import array
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from semiparse.core.classes.exchange import Exchange
from semiparse.core.classes.table import CLASSES, MAX_CLASSES, WordClasses, shape
from semiparse.core.data import Sentence
from semiparse.core.errors import InputError, SetupError
from semiparse.core.inputs import Sentences, sentences_of
from semiparse.core.spelling import normal_form

_CHUNK = 1 << 21
"""So many words are held as numbers before their pairs are added to the counts."""
_SPELLING, _ALPHA = 1.0, 1.0
"""The weight of spelling beside context, and its Dirichlet prior."""
_SWEEPS = 20
_SETTLED = 0.003
"""Clustering ends when a sweep moves no more than this share of the words."""


class Counts(NamedTuple):
    """The words of a text, the most frequent first."""

    words: list[str]
    bigrams: Any
    """A sparse matrix, by first and second word. Its last word is the edge of a sentence."""

    @property
    def tokens(self) -> NDArray[np.int64]:
        """How often each word occurs."""
        return np.asarray(self.bigrams.sum(1), np.int64)[:-1]


def count(sentences: Iterable[Sentence]) -> Counts:
    """Count pairs of words in one pass. A word that is mostly in lower case is always so."""
    from scipy.sparse import coo_array, csr_array

    number: dict[str, int] = defaultdict(itertools.count(1).__next__)
    bigrams, held = csr_array((1, 1), dtype=np.int64), array("i", [0])
    for sentence in itertools.chain(sentences, [None]):
        if sentence:
            held.extend(map(number.__getitem__, sentence.words))
            held.append(0)
        if sentence is None or len(held) > max(_CHUNK, bigrams.nnz):
            text, size = np.array(held), (len(number) + 1,) * 2
            bigrams.resize(size)
            bigrams += csr_array((np.ones(len(text) - 1, np.int64), (text[:-1], text[1:])), size)
            del held[1:]
    if not number:
        raise InputError("there are no words to find classes in")

    forms, often = list(map(normal_form, number)), bigrams.sum(1)[1:].tolist()
    own, folded = defaultdict[str, int](int), defaultdict[str, int](int)
    for form, times in zip(forms, often, strict=True):
        own[form] += times
    forms = [f.lower() if own.get(f.lower(), 0) * 4 >= own[f] else f for f in forms]
    for form, times in zip(forms, often, strict=True):
        folded[form] += times
    rank = {word: n for n, word in enumerate(sorted(folded, key=lambda w: (-folded[w], w)))}
    new, cells = np.array([len(rank), *map(rank.__getitem__, forms)]), bigrams.tocoo()
    merged = coo_array((cells.data, (new[cells.row], new[cells.col])), (len(rank) + 1,) * 2)
    return Counts(list(rank), merged.tocsr())


def _spellings(words: Sequence[str]) -> list[list[int]]:
    number: dict[tuple[int, str], int] = defaultdict(itertools.count().__next__)
    described = ((shape(w), w[-1:], w[-2:], w[-3:], w[:1]) for w in words)
    return [[number[key] for key in enumerate(keys)] for keys in described]


def cluster(counts: Counts, n: int) -> WordClasses:
    """At most n classes, numbered from 1 in the order of their most frequent words."""
    if not 2 <= n <= MAX_CLASSES:
        raise SetupError(f"the number of classes must be between 2 and {MAX_CLASSES}, not {n}")
    size = len(counts.words)
    start = np.append(np.minimum(np.arange(size), n - 1), n)
    exchange = Exchange(counts.bigrams, start, _spellings(counts.words), n, _SPELLING, _ALPHA)
    for _ in range(_SWEEPS):
        if exchange.sweep(size) <= _SETTLED * size:
            break
    found = exchange.classes[:size].tolist()
    names = {own: str(name) for name, own in enumerate(dict.fromkeys(found), 1)}
    return WordClasses(dict(zip(counts.words, map(names.__getitem__, found), strict=True)))


def induce_classes(text: Sentences, n: int = CLASSES) -> WordClasses:
    """Sort the words of some text into n classes. The same text always gives the same ones."""
    return cluster(count(sentences_of(text, "tags")), n)

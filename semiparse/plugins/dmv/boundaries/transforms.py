"""Views of a dbm's corpus, and ways to forget part of what a grammar has learned."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable

import attrs
import numpy as np

from semiparse.core.chart.projective import Batch, Boundaries
from semiparse.core.chart.rules import Floats, Ints
from semiparse.plugins.dmv.corpus import Block, Corpus
from semiparse.plugins.dmv.grammar import Dmv

_ON_SKELETON = 100.0
"""How much likelier an arc is if the earlier tree had it, in either direction."""


def _fragment_of(batch: Batch) -> Ints:
    assert batch.boundaries
    return batch.boundaries.fragment


def _of(corpus: Corpus, batches: Iterable[Batch]) -> Corpus:
    return attrs.evolve(corpus, blocks=[Block(batch) for batch in batches if len(batch)])


def simple(corpus: Corpus) -> Corpus:
    """The complete sentences with no mark inside."""

    def wanted(batch: Batch) -> Batch:
        fragment, complete = _fragment_of(batch), batch.kind[:, 0] != batch.tag[:, 0]
        return batch.rows(complete & (fragment[:, 0] == fragment[:, -1]))

    return _of(corpus, map(wanted, corpus.batches))


def split(corpus: Corpus) -> Corpus:
    """The fragments between marks, as sentences. Only one that was a whole sentence is complete.

    Like fragments are merged. Sentences with known arcs are left out.
    """
    piles = defaultdict(list)
    for batch in corpus.batches:
        if batch.factors is None:
            fragment, n = _fragment_of(batch), batch.length
            starts = np.flatnonzero(np.diff(fragment, prepend=-1))
            lengths = np.diff(starts, append=fragment.size)
            for length in np.unique(lengths).tolist():
                words = starts[lengths == length, None] + np.arange(length)
                kind = (batch.kind if length == n else batch.tag).ravel()[words]
                piles[length].append((kind, batch.weight[words[:, 0] // n]))

    def joined(length: int) -> Batch:
        kinds, weights = map(np.concatenate, zip(*piles[length], strict=True))
        kind, which = np.unique(kinds, axis=0, return_inverse=True)
        tag, weight = kind % (len(corpus.tags) + 1), np.bincount(which.ravel(), weights)
        return Batch(tag, kind, weight, boundaries=Boundaries(np.zeros_like(tag)))

    return _of(corpus, map(joined, sorted(piles)))


def symmetrised(grammar: Dmv, corpus: Corpus) -> Floats:
    """Counts that remember which words the best trees link, but not which of them is the head."""
    total = grammar.tables.zeros()
    for batch in corpus.batches:
        arcs = np.eye(batch.length + 1)[batch.best(grammar.tables)[1]]
        arcs[..., 0] = 0
        arcs[..., 1:] += arcs[..., 1:].swapaxes(1, 2).copy()
        total += batch.times(1 + _ON_SKELETON * arcs).expect(grammar.biases).counts
    return grammar.counts(total)

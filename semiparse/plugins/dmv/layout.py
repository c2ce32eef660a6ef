"""The model's multinomials as one array, and how they make the chart's tables."""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence

import attrs
import numpy as np

from semiparse.core.chart.projective import Batch, Tables
from semiparse.core.chart.rules import Floats, Ints, ints
from semiparse.core.parse import lazy

Head = tuple[str, str]
"""A tag and a word in lower case. The word is empty where it plays no part."""

FLOOR = 1e-12
"""Added to every weight in the tables, so that each sentence has a tree."""
UNSEEN = 1e-6
"""The weight of a tag that training did not meet, as anything's dependent."""


@attrs.frozen(eq=False, slots=False)
class Layout:
    """The blocks of the array. The last axis of each lists the outcomes of a distribution.

    ========  ==========================  =====================================================
    root      tag
    decide    row, side, valence, 2       stop or go
    child     row, side, valence, tag     one valence, unless it is ``extended``
    general   side, valence, tag          with ``backoff``: the child of any head
    keep      row, side, valence, 2       with ``backoff``: draw from child, or from general
    word      word, side, valence, tag    the child of a lexical head
    own       word, side, valence, 2      draw from word, or as its tag would
    ========  ==========================  =====================================================

    The tables have one tag more, for unseen ones. Their kinds are the tags and then the words.
    """

    tags: Sequence[str]
    row: Ints = attrs.field(converter=ints)
    """Each tag's row as a head. Tied tags share one."""
    words: Sequence[Head]
    extended: bool
    backoff: bool

    @lazy
    def shapes(self) -> dict[str, tuple[int, ...]]:
        """Each block's shape, in order."""
        tags, rows, words = len(self.tags), int(self.row.max()) + 1, len(self.words)
        sides = 2, 1 + self.extended
        shapes = {"root": (tags,), "decide": (rows, 2, 2, 2), "child": (rows, *sides, tags)}
        if self.backoff:
            shapes |= {"general": (*sides, tags), "keep": (rows, *sides, 2)}
        if words:
            shapes |= {"word": (words, *sides, tags), "own": (words, *sides, 2)}
        return shapes

    @lazy
    def _starts(self) -> list[int]:
        return [0, *itertools.accumulate(map(math.prod, self.shapes.values()))]

    @property
    def size(self) -> int:
        """The length of the array."""
        return self._starts[-1]

    def blocks(self, values: Floats) -> dict[str, Floats]:
        """Views of an array's blocks."""
        ranges = zip(self.shapes.items(), itertools.pairwise(self._starts), strict=True)
        return {name: values[a:b].reshape(shape) for (name, shape), (a, b) in ranges}

    @lazy
    def group(self) -> Ints:
        """The number of the distribution that each place belongs to."""
        sizes = np.concatenate([np.full(math.prod(s[:-1]), s[-1]) for s in self.shapes.values()])
        return ints(np.repeat(np.arange(len(sizes)), sizes))

    @lazy
    def prior(self) -> Floats:
        """Headden's Dirichlet(K, 2K) for each choice to back off, and NaN elsewhere."""
        prior = np.full(self.size, np.nan)
        for name, block in self.blocks(prior).items():
            if name in ("keep", "own"):
                block[:] = len(self.tags), 2 * len(self.tags)
        return prior

    def normalised(self, counts: Floats) -> Floats:
        """Relative frequencies; a distribution with no counts is uniform."""
        counts = counts + (np.bincount(self.group, counts) <= 0)[self.group]
        result: Floats = counts / np.bincount(self.group, counts)[self.group]
        return result

    @lazy
    def kinds(self) -> list[Head]:
        """The heads that the tables have a row for."""
        return [*((tag, "") for tag in self.tags), ("", ""), *self.words]

    @property
    def columns(self) -> list[str]:
        """The name of each of the tables' tags. That for unseen ones is empty."""
        return [*self.tags, ""]

    def bounded(self, batch: Batch, marks: Ints | None) -> Batch:
        """A batch of `number`ed words, with what the tables need to know of its punctuation."""
        return batch

    @lazy
    def _kind_number(self) -> dict[Head, int]:
        return {kind: number for number, kind in reversed(list(enumerate(self.kinds)))}

    def number(self, head: Head) -> tuple[int, int]:
        """A word's tag and kind in the tables."""
        tag = self._kind_number.get((head[0], ""), len(self.tags))
        return tag, self._kind_number.get(head, tag)

    @lazy
    def tag_of(self) -> Ints:
        """Each kind's tag."""
        return ints([self.number(kind)[0] for kind in self.kinds])

    @lazy
    def _word_row(self) -> Ints:
        return self.row[self.tag_of[len(self.tags) + 1 :]]

    def _mixed(self, p: dict[str, Floats]) -> tuple[Floats, Floats]:
        """The weight of a child by row, and by word."""
        by_row = p["child"]
        if self.backoff:
            by_row = p["keep"][..., :1] * by_row + p["keep"][..., 1:] * p["general"]
        if not self.words:
            return by_row, by_row[:0]
        return by_row, p["own"][..., :1] * p["word"] + p["own"][..., 1:] * by_row[self._word_row]

    def tables(self, weights: Floats) -> Tables:
        """The chart's tables."""
        p = self.blocks(weights)
        by_row, by_word = self._mixed(p)
        mixed = np.concatenate([by_row[self.row], by_row.mean(0, keepdims=True), by_word])
        child = np.full((len(self.kinds), 2, len(self.tags) + 1, 2), UNSEEN)
        child[:, :, :-1] = mixed.swapaxes(2, 3) + FLOOR
        by_tag = np.concatenate([p["decide"][self.row], p["decide"].mean(0, keepdims=True)])
        return Tables(np.append(p["root"] + FLOOR, UNSEEN), child, by_tag[self.tag_of] + FLOOR)

    def zeros(self) -> Tables:
        """Counts of the tables, to add to."""
        return self.tables(np.zeros(self.size)).zeros()

    def counts(self, seen: Tables, weights: Floats | None) -> Floats:
        """The array's counts, from those of the tables.

        A child's count is shared among the levels of back-off by their weights. With no weights,
        as for whole trees, every level counts it.
        """
        counts, tags = np.zeros(self.size), len(self.tags)
        c, p = self.blocks(counts), self.blocks(counts if weights is None else weights)
        c["root"][:] = seen.root[:-1]
        known = self.tag_of < tags
        np.add.at(c["decide"], self.row[self.tag_of[known]], seen.decide[known])
        child = seen.child[:, :, :-1].swapaxes(2, 3)
        child = child if self.extended else child.sum(2, keepdims=True)
        by_row, by_word = self._mixed(p)

        def shared(count: Floats, level: str, choice: str, mixed: Floats) -> Floats:
            """Count one level, and return what falls to the next."""
            if weights is None:
                c[level][:], c[choice][..., 0] = count, count.sum(-1)
                return count
            c[level][:] = count * (p[choice][..., :1] * p[level] / np.maximum(mixed, 1e-300))
            rest = np.maximum(count - c[level], 0)
            c[choice][..., 0], c[choice][..., 1] = c[level].sum(-1), rest.sum(-1)
            return rest

        np.add.at(c["child"], self.row, child[:tags])
        if self.words:
            np.add.at(c["child"], self._word_row, shared(child[tags + 1 :], "word", "own", by_word))
        if self.backoff:
            c["general"][:] = shared(c["child"].copy(), "child", "keep", by_row).sum(0)
        return counts

    def carried(self, values: Floats, earlier: Layout) -> Floats:
        """An array of a layout with fewer tags, in this one. New places get 0."""
        result = np.zeros(self.size)
        tags = [self.tags.index(tag) for tag in earlier.tags]
        rows = np.zeros(earlier.shapes["decide"][0], int)
        rows[earlier.row] = self.row[tags]
        for name, block in earlier.blocks(values).items():
            axes: list[Sequence[int]] = [range(size) for size in block.shape]
            if name in ("decide", "child", "keep"):
                axes[0] = rows.tolist()
            if name in ("root", "child", "general", "word"):
                axes[-1] = tags
            self.blocks(result)[name][np.ix_(*axes)] = block
        return result

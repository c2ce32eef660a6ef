"""Training sentences as arrays of numbers, in batches of one length."""

from __future__ import annotations

import bisect
import itertools
from array import array
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import attrs
import numpy as np

from semiparse.core.chart.arcs import allowed_arcs
from semiparse.core.chart.projective import Batch
from semiparse.core.chart.rules import Ints, ints
from semiparse.core.data import DependencyTree, Sentence
from semiparse.core.errors import Place
from semiparse.core.parse import lazy
from semiparse.core.pipeline import untagged
from semiparse.plugins.dmv.conventions import Conventions
from semiparse.plugins.dmv.layout import Head, Layout
from semiparse.plugins.dmv.punctuation import boundaries_of, without_marks

_MOST_SENTENCES, _MOST_ARCS = 2048, 1 << 19
"""The size of a batch, which bounds the memory of its matrices."""


class Block(NamedTuple):
    """A batch, with what else is known of its sentences."""

    batch: Batch
    heads: Ints | None = None
    """The trees, if they are whole."""
    places: Sequence[Place | None] = ()
    """Where the sentences stand, if they are trees: no others can fail."""
    marks: Ints | None = None
    """For each sentence its `boundaries_of`, if they were asked for."""


@attrs.frozen(eq=False, slots=False)
class Corpus(Sequence[Sentence]):
    """Sentences without their punctuation, the shortest first. Its items show tags for words."""

    conventions: Conventions
    tags: Sequence[str]
    kinds: Sequence[Head]
    blocks: Sequence[Block]

    @property
    def batches(self) -> list[Batch]:
        """The sentences, for the chart."""
        return [block.batch for block in self.blocks]

    @lazy
    def _starts(self) -> list[int]:
        return [0, *itertools.accumulate(map(len, self.batches))]

    def __len__(self) -> int:
        return self._starts[-1]

    def __getitem__(self, number: Any) -> Any:
        if isinstance(number, slice):
            return [self[n] for n in range(len(self))[number]]
        number = range(len(self))[number]
        which = bisect.bisect_right(self._starts, number) - 1
        return self.sentence(self.blocks[which], number - self._starts[which])

    def sentence(self, block: Block, row: int) -> Sentence:
        """One sentence of a block."""
        tags = [self.tags[tag] if tag < len(self.tags) else "_" for tag in block.batch.tag[row]]
        place = block.places[row] if block.places else None
        return Sentence(tags, tags, weight=float(block.batch.weight[row]), place=place)

    def where(self, wanted: Callable[[Block], bool]) -> Corpus:
        """Some of the blocks."""
        return attrs.evolve(self, blocks=list(filter(wanted, self.blocks)))

    def frequent(self, least: int, most: int) -> list[Head]:
        """At most so many of the words that occur often enough, in the order of the alphabet."""
        counts = np.zeros(len(self.kinds), int)
        for batch in self.batches:
            np.add.at(counts, batch.kind.ravel(), 1)
        often = Counter(dict(zip(self.kinds, counts.tolist(), strict=True))).most_common(most)
        return sorted(kind for kind, count in often if kind[1] and count >= least)

    def renumbered(self, layout: Layout) -> Corpus:
        """The corpus in the numbers of a grammar's tables."""
        if self.kinds is layout.kinds:
            return self
        tag, kind = ints([layout.number(head) for head in self.kinds]).reshape(-1, 2).T
        lexical = (tag != kind).any()

        def changed(block: Block) -> Block:
            batch, new = block.batch, tag[block.batch.kind]
            batch = attrs.evolve(batch, tag=new, kind=kind[batch.kind] if lexical else new)
            return block._replace(batch=layout.bounded(batch, block.marks))

        blocks = list(map(changed, self.blocks))
        return Corpus(self.conventions, layout.tags, layout.kinds, blocks)


class _Pile:
    """The sentences of one length and one degree of annotation, as they are read."""

    def __init__(self) -> None:
        self.kinds, self.weights, self.heads = array("i"), array("d"), array("i")
        self.marks = array("i")
        self.partial: list[Sentence] = []
        self.places: list[Place | None] = []

    def blocks(self, n: int, tag_of: Ints) -> Iterator[Block]:
        kinds, heads = (ints(numbers).reshape(-1, n) for numbers in (self.kinds, self.heads))
        marks = ints(self.marks).reshape(-1, n + 1)
        size = min(max(_MOST_ARCS // n**2 // 16 * 16, 1), _MOST_SENTENCES)
        for start in range(0, len(kinds), size):
            rows = slice(start, start + size)
            trees = self.partial[rows]
            factors = np.array(list(map(allowed_arcs, trees))) if trees else None
            batch = Batch(tag_of[kinds[rows]], kinds[rows], np.array(self.weights[rows]), factors)
            whole, marked = (known[rows] if len(known) else None for known in (heads, marks))
            yield Block(batch, whole, self.places[rows], marked)


def gather(
    examples: Iterable[Sentence],
    conventions: Conventions,
    *,
    longest: int,
    lexical: bool,
    keep_marks: bool,
    count_trees: bool,
    boundaries: bool = False,
) -> Corpus:
    """Read sentences into arrays. Any but a whole tree is left out if it is too long.

    Unless they are to be counted, whole trees are taken as partial ones are.
    """
    number: dict[Any, int] = defaultdict(itertools.count().__next__)
    piles: dict[tuple[int, bool, bool], _Pile] = defaultdict(_Pile)
    for example in map(conventions.tagged, examples):
        if None in example.tags:
            raise untagged(example, "dmv", training=True)
        sentence, kept = (example, []) if keep_marks else without_marks(example, conventions)
        tree = sentence if isinstance(sentence, DependencyTree) else None
        whole = bool(count_trees and tree and tree.complete)
        partial = bool(tree and not whole and (tree.parts or tree.absent))
        if not sentence.words or (len(sentence) > longest and not whole):
            continue
        pile = piles[len(sentence), whole, partial]
        keys = zip(sentence.tags, map(str.lower, sentence.words), strict=True)
        pile.kinds.extend(map(number.__getitem__, keys if lexical else sentence.tags))
        pile.weights.append(sentence.weight)
        if boundaries:
            pile.marks.extend(boundaries_of(example.words, kept))
        if whole or partial:
            pile.places.append(sentence.place)
        if tree and whole:
            tree.validate()
            pile.heads.extend(head or 0 for head in tree.heads)
        elif partial:
            pile.partial.append(attrs.evolve(sentence, record=None))
    kinds = [key if lexical else (key, "") for key in number]
    tags = {tag: n for n, tag in enumerate(dict.fromkeys(tag for tag, _ in kinds))}
    tag_of = ints([tags[tag] for tag, _ in kinds])
    blocks = [block for key in sorted(piles) for block in piles.pop(key).blocks(key[0], tag_of)]
    return Corpus(conventions, list(tags), kinds, blocks)

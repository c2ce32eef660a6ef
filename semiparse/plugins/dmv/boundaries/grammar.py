"""The ``dbm`` Grammar."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any, ClassVar

import attrs
import numpy as np

from semiparse.core.chart.projective import Batch, Boundaries, Fence, Tables
from semiparse.core.data import Sentence
from semiparse.core.drawing.markup import Markup
from semiparse.core.errors import InputError
from semiparse.core.options import option
from semiparse.plugins.dmv.boundaries.layout import BoundaryLayout, Stops
from semiparse.plugins.dmv.conventions import Conventions
from semiparse.plugins.dmv.corpus import Corpus
from semiparse.plugins.dmv.grammar import Dmv, fixed
from semiparse.plugins.dmv.layout import Layout

MAX_TAGS = 300


@attrs.frozen(eq=False, slots=False)
class Dbm(Dmv):
    """Dependency-and-boundary models (Spitkovsky et al. 2012): dmv, with fringes and marks."""

    default_inducer: ClassVar[str | None] = "lateen"
    offers: ClassVar[frozenset[str]] = Dmv.offers - {"valence"} | {"boundaries"}
    usual_length: ClassVar[int] = 45
    sees_boundaries: ClassVar[bool] = True

    extended: bool = fixed(False)
    backoff: bool = fixed(False)
    lexical: bool = fixed(False)
    frequent: int = fixed(1)
    tie: bool = fixed(False)
    keep_punctuation: bool = fixed(False)

    stops: Stops | None = option(None, "Whose tag decides on stopping. By default the fringe's.")
    completeness: bool | None = option(
        None, "Sentences that end in a mark have roots and stops of their own. By default true."
    )
    crossing: bool | None = option(
        None, "Arcs across a mark have distributions of their own. By default true."
    )
    fence: Fence | None = option(
        None,
        "How marks constrain trees in training; by default loose. In parsing, loose is sprawl.",
    )

    def _layout(self, conventions: Conventions, tags: Sequence[str], words: Any) -> Layout:
        if len(tags) > MAX_TAGS:
            raise InputError(f"there are {len(tags):,} different tags; dbm takes {MAX_TAGS}")
        design = self.stops or "fringe", self.completeness is not False, self.crossing is not False
        rows = np.arange(len(tags))
        return BoundaryLayout(tags, rows, [], False, False, *design, self.fence or "loose")

    def _harmonic(self, layout: Layout, corpus: Corpus) -> Tables:
        """The counts when each arc weighs 1 / (distance + 2)."""
        longest = max((batch.length for batch in corpus.batches), default=1)
        near = attrs.evolve(
            layout.tables(np.ones(layout.size)), distance=1 / np.r_[2 : longest + 2]
        )
        return sum((batch.expect(near).counts for batch in corpus.batches), near.zeros())

    def for_parsing(self, batch: Batch) -> Batch:
        if not batch.boundaries or batch.boundaries.fence != "loose":
            return batch
        return attrs.evolve(batch, boundaries=Boundaries(batch.boundaries.fragment, "sprawl"))

    def picture(self, sample: Sequence[Sentence]) -> Iterable[Markup]:
        return ()

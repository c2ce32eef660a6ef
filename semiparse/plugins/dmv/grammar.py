"""The ``dmv`` Grammar."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, Literal, NamedTuple, Self, TypeVar

import attrs
import numpy as np

from semiparse.core.chart.projective import GO, Batch, Tables
from semiparse.core.chart.rules import Floats, floats
from semiparse.core.data import Formalism, Sentence, Tree
from semiparse.core.drawing.markup import Markup
from semiparse.core.errors import InputError, SetupError
from semiparse.core.estimation import Counting, Multinomials, Pace, Parametric
from semiparse.core.options import learned, once_trained, option
from semiparse.core.parse import lazy
from semiparse.core.stored import names, strings
from semiparse.plugins.dmv.classes import SAMPLE, class_conventions
from semiparse.plugins.dmv.conventions import Conventions, WordOrder
from semiparse.plugins.dmv.corpus import Corpus, gather
from semiparse.plugins.dmv.harmonic import harmonic_counts
from semiparse.plugins.dmv.layout import Layout
from semiparse.plugins.dmv.picture import picture

if TYPE_CHECKING:
    from semiparse.core.interfaces import Arrays

T = TypeVar("T")

MAX_TAGS = 1000
MAX_LENGTH = 1000

_TRAIN_LENGTH = 15
_SAMPLE = 1000
"""How many sentences show which tag set a corpus has."""
_SMOOTHING = 0.1
"""Added to each count of whole trees by `add`."""
_LEAF = 1e-6
"""The factor on a function word's taking a dependent. Some sentences have no other kind of word."""
_FARTHEST = 40
"""Longer arcs are penalised no more than one of this length."""


def fixed(value: T) -> T:
    """Takes an option of dmv away from a grammar that is built on it."""
    return attrs.field(default=value, init=False)


class Parameters(NamedTuple):
    """What a dmv has learned."""

    conventions: Conventions
    layout: Layout
    weights: Floats
    counted: Floats
    """The counts of the whole trees that it was given."""
    induced: bool
    """Whether the weights come from more than those."""


@attrs.frozen(eq=False, slots=False)
class Dmv(Counting, Parametric):
    """The dependency model with valence (Klein and Manning 2004), over tags."""

    formalism: ClassVar[Formalism] = "dependency"
    default_parser: ClassVar[str] = "split-head"
    default_inducer: ClassVar[str | None] = "guided"
    labels_arcs: ClassVar[bool] = False
    offers: ClassVar[frozenset[str]] = Counting.offers | Parametric.offers | {"valence"}
    pace: ClassVar[Pace] = Pace(iterations=100, log_every=20)
    usual_length: ClassVar[int] = _TRAIN_LENGTH
    sees_boundaries: ClassVar[bool] = False

    extended: bool = option(False, "EVG: a head's nearest dependent has its own distribution.")
    backoff: bool = option(True, "With extended, mix in a distribution that ignores the head.")
    lexical: bool = option(False, "Frequent words choose their dependents; L-EVG with extended.")
    frequent: int = option(100, "How often a lexical head must occur.", least=1)
    tie: bool = option(False, "Tags of one family share their parameters as heads.")
    init: Literal["harmonic", "uniform", "random"] = option("harmonic", "The first weights.")
    train_length: int | None = option(
        None,
        f"Longer sentences without whole trees are not learned from. For dmv, {_TRAIN_LENGTH}.",
        least=1,
        most=MAX_LENGTH,
    )
    rules: str = option("auto", "The universal rules: ud, penn, none or a file; auto goes by tags.")
    classes: str | None = option(
        None, "Use word classes for tags: how many to find in the text (try 32), or their file."
    )
    keep_punctuation: bool = option(False, "Model punctuation like other words.")
    leaves: bool | None = option(None, "Function words take no dependents.")
    rule_bias: float | None = option(
        None, "An arc that no rule licenses loses this much log weight.", least=0, most=20
    )
    word_order: WordOrder | None = option(None, "An arc against it loses rule_bias too.")
    length_penalty: float | None = option(
        None, "An arc loses this much log weight for each word that it passes.", least=0, most=2
    )
    parameters: Parameters | None = learned()

    @property
    def default_learner(self) -> str:
        return "em" if self.parameters and self.parameters.induced else "counts"

    @property
    def trained(self) -> Parameters:
        """The parameters."""
        return once_trained(self.parameters, "dmv")

    @lazy
    def tables(self) -> Tables:
        """The chart's weights: the model's probabilities, times any biases."""
        return self.biased(self.trained.layout.tables(self.trained.weights))

    @lazy
    def biases(self) -> Tables:
        """The tables of the biases alone."""
        return self.biased(self.trained.layout.tables(self.trained.weights) ** 0)

    def log_biases(self, batch: Batch) -> Floats:
        """The `biases` as a matrix of log weights on arcs for each sentence."""
        tables, (word, head) = self.biases, np.indices((batch.length,) * 2)
        by_pair = np.log(tables.child[..., 0] * tables.decide[:, :, :1, GO])
        arcs = by_pair[batch.kind[:, None, :], (word > head).astype(int), batch.tag[:, :, None]]
        arcs += np.log(tables.distance)[np.minimum(abs(word - head), _FARTHEST)]
        return np.concatenate([np.log(tables.root)[batch.tag][..., None], arcs], 2)

    def for_parsing(self, batch: Batch) -> Batch:
        """A batch in the numbers of the `tables`, with whatever else weighs its trees."""
        return batch

    def filled(self, **options: Any) -> Self:
        """The grammar with these values for the options that are unset."""
        return attrs.evolve(self, **{k: v for k, v in options.items() if getattr(self, k) is None})

    def biased(self, tables: Tables) -> Tables:
        """Multiply new tables by the biases."""
        conventions, layout = self.trained.conventions, self.trained.layout
        tags = layout.columns
        if self.rule_bias:
            root, arcs = conventions.licensed(tags)
            tables.root[~root] *= np.exp(-self.rule_bias)
            tables.child[~arcs[layout.tag_of]] *= np.exp(-self.rule_bias)
            misplaced = conventions.misplaced(self.word_order or "free", tags)
            tables.child[:, misplaced] *= np.exp(-self.rule_bias)
        if self.leaves:
            leaves = conventions.among(conventions.leaves, tags)[layout.tag_of]
            tables.decide[leaves, :, :, GO] *= _LEAF
        passed = np.maximum(np.arange(_FARTHEST + 1) - 1, 0)
        return attrs.evolve(tables, distance=np.exp(-(self.length_penalty or 0) * passed))

    def gather(self, examples: Iterable[Sentence]) -> Corpus:
        return self._gather(examples, self.train_length or self.usual_length)

    def _gather(self, examples: Iterable[Sentence], longest: int, trees: bool = True) -> Corpus:
        if isinstance(examples, Corpus):
            return examples
        rest = iter(examples)
        known = self.parameters and self.parameters.conventions
        first = list(itertools.islice(rest, SAMPLE if self.classes and not known else _SAMPLE))
        tags = (tag for example in first for tag in example.tags)
        if self.classes and not known:
            known = class_conventions(str(self.classes), self.rules, first)
        return gather(
            itertools.chain(first, rest),
            known or Conventions.load(self.rules, tags),
            longest=longest,
            lexical=self.lexical,
            keep_marks=self.keep_punctuation,
            count_trees=trees,
            boundaries=self.sees_boundaries,
        )

    def numbered(self, sentences: Iterable[Sentence]) -> Corpus:
        """Sentences as batches for `tables`. Whole trees among them constrain the chart."""
        return self._gather(sentences, MAX_LENGTH, trees=False).renumbered(self.trained.layout)

    def shortest(self, examples: Sequence[Sentence], length: int) -> Corpus:
        return self.numbered(examples).where(lambda block: block.batch.length <= length)

    def _layout(self, conventions: Conventions, tags: Sequence[str], words: Any) -> Layout:
        if len(tags) > MAX_TAGS:
            raise InputError(f"there are {len(tags):,} different tags; the limit is {MAX_TAGS:,}")
        families = [conventions.family(tag) if self.tie else tag for tag in tags]
        row = np.unique(families, return_inverse=True)[1]
        return Layout(tags, row, words, self.extended, self.extended and self.backoff)

    def _counted(self, corpus: Corpus) -> tuple[Layout, Corpus, Floats]:
        """A layout with room for the corpus, the corpus in it, and its whole trees' counts."""
        earlier = self.parameters and self.parameters.layout
        tags = sorted({*corpus.tags, *(earlier.tags if earlier else ())})
        if not tags:
            longest = self.train_length or self.usual_length
            raise InputError(f"no sentence has {longest} words or fewer; raise train_length")
        words = earlier.words if earlier else corpus.frequent(self.frequent, MAX_TAGS)
        layout = self._layout(corpus.conventions, tags, words)
        corpus, seen = corpus.renumbered(layout), layout.zeros()
        for batch, heads, *_ in corpus.blocks:
            if heads is not None:
                seen += batch.count(seen, heads)
        return layout, corpus, layout.counts(seen, None)

    def add(self, trees: Iterable[Tree]) -> Self:
        earlier = self.parameters
        if earlier and earlier.induced:
            raise SetupError("an induced grammar has no counts to add to; use the learner em")
        layout, corpus, counted = self._counted(self.gather(trees))
        if earlier:
            counted += layout.carried(earlier.counted, earlier.layout)
        weights = layout.normalised(counted + np.nan_to_num(layout.prior, nan=_SMOOTHING))
        parameters = Parameters(corpus.conventions, layout, weights, counted, induced=False)
        return attrs.evolve(self, parameters=parameters)

    def start(self, examples: Sequence[Sentence], rng: np.random.Generator) -> tuple[Self, Corpus]:
        layout, corpus, counted = self._counted(self.gather(examples))
        rest, earlier = corpus.where(lambda block: block.heads is None), self.parameters
        if earlier and not earlier.induced and not counted.any():
            counted = layout.carried(earlier.counted, earlier.layout)
        if earlier:
            counts = layout.carried(earlier.weights, earlier.layout)
            counts += layout.carried(np.ones(earlier.layout.size), earlier.layout) == 0
        elif counted.any():
            counts = counted + np.nan_to_num(layout.prior, nan=_SMOOTHING)
        elif self.init == "harmonic":
            counts = layout.counts(self._harmonic(layout, rest), None)
            counts += np.nan_to_num(layout.prior)
        else:
            counts = rng.exponential(size=layout.size) ** (self.init == "random")
        parameters = Parameters(
            corpus.conventions, layout, layout.normalised(counts), counted, induced=True
        )
        return attrs.evolve(self, parameters=parameters), rest

    def _harmonic(self, layout: Layout, corpus: Corpus) -> Tables:
        return harmonic_counts(corpus.batches, layout.zeros())

    @property
    def multinomials(self) -> Multinomials:
        _, layout, weights, counted, _ = self.trained
        return Multinomials(weights, layout.group, counted, layout.prior)

    def reweighted(self, weights: Floats) -> Self:
        return attrs.evolve(self, parameters=self.trained._replace(weights=weights))

    def maximise(self, counts: Floats) -> Self:
        own = self.multinomials
        return self.reweighted(own.normalised(counts + own.counted + np.nan_to_num(own.prior)))

    def counts(self, seen: Tables) -> Floats:
        """The counts of the `multinomials`, from those of the `tables`."""
        return self.trained.layout.counts(seen, self.trained.weights)

    def picture(self, sample: Sequence[Sentence]) -> Iterable[Markup]:
        return picture(self, sample)

    def dump(self) -> tuple[dict[str, Any], Arrays]:
        conventions, layout, weights, counted, induced = self.trained
        data = {"tags": list(layout.tags), "words": list(layout.words), "induced": induced}
        arrays = {"weights": weights, "counted": counted}
        return {**data, "rules": attrs.asdict(conventions)}, arrays

    def restore(self, data: dict[str, Any], arrays: Arrays) -> Self:
        conventions = Conventions.of(data["rules"])
        words = [(tag, word) for tag, word in map(strings, data["words"])]
        layout = self._layout(conventions, names(data["tags"]), words)
        weights, counted = floats(arrays["weights"]), floats(arrays["counted"])
        for values in weights, counted:
            if values.shape != (layout.size,) or not (np.isfinite(values) & (values >= 0)).all():
                raise ValueError("the weights do not fit the tags")
        if "" in layout.tags or not {tag for tag, _ in words} <= set(layout.tags):
            raise ValueError("a tag is empty, or a word has no such tag")
        parameters = Parameters(conventions, layout, weights, counted, bool(data["induced"]))
        return attrs.evolve(self, parameters=parameters)

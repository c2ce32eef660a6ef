"""What learners may ask of a grammar, so that one learner serves many models."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self

import attrs

from semiparse.core.data import ConstituencyTree, Sentence, Span, Tree
from semiparse.core.errors import SetupError
from semiparse.core.interfaces import Grammar, Parser
from semiparse.core.parallel import batches, ordered_map

if TYPE_CHECKING:
    import numpy as np

    from semiparse.core.chart.rules import Floats, Ints

_SENTENCES_AT_ONCE = 128


class Counting(Grammar):
    """A grammar that is estimated from the counts in whole trees."""

    offers: ClassVar[frozenset[str]] = frozenset({"counts"})

    @abstractmethod
    def add(self, trees: Iterable[Tree]) -> Self:
        """The grammar that has counted these trees too, each as often as its weight."""


class Pace(NamedTuple):
    """How many iterations suit a grammar, and how many of them are worth a line in the log."""

    iterations: int = 20
    log_every: int = 1


class Expecting(Grammar):
    """A grammar that is estimated from expected counts. Its parser is an `ExpectingParser`."""

    offers: ClassVar[frozenset[str]] = frozenset({"expected_counts"})
    pace: ClassVar[Pace] = Pace()

    def gather(self, examples: Iterable[Sentence]) -> Sequence[Sentence]:
        """The examples in whatever form is best for many passes over them."""
        return list(examples)

    def shortest(self, examples: Sequence[Sentence], length: int) -> Sequence[Sentence]:
        """Those of the examples that `start` left that have at most so many words."""
        return [example for example in examples if len(example) <= length]

    @abstractmethod
    def start(
        self, examples: Sequence[Sentence], rng: np.random.Generator
    ) -> tuple[Self, Sequence[Sentence]]:
        """A grammar to start from, and the examples that it has not simply counted."""

    @abstractmethod
    def maximise(self, counts: Any) -> Self:
        """The M-step, asked of the start: it adds whatever it counted to these counts."""


class Multinomials(NamedTuple):
    """A grammar's parameters in one array. Its expected counts are laid out in the same way."""

    weights: Floats
    """Probabilities, or any weights that a learner has put in their place."""
    group: Ints
    """The number of the distribution that each weight belongs to."""
    counted: Floats
    """The counts of the whole trees that `Expecting.start` kept for itself."""
    prior: Floats
    """Dirichlet parameters that are part of the model, and NaN where they are the learner's.

    `Expecting.maximise` adds them to the counts. A weight whose parameter is 0 stays 0."""

    def normalised(self, counts: Floats) -> Floats:
        """Relative frequencies. A distribution that was never counted keeps its weights."""
        import numpy as np

        total = np.bincount(self.group, counts)[self.group]
        return np.divide(counts, total, out=self.weights.copy(), where=total > 0)


class Parametric(Expecting):
    """A grammar whose weights a learner may set."""

    offers: ClassVar[frozenset[str]] = Expecting.offers | {"multinomials"}

    @property
    def adjustable(self) -> bool:
        """Whether this start has `multinomials`. If not, they raise a `SetupError` to say why."""
        return True

    @property
    @abstractmethod
    def multinomials(self) -> Multinomials:
        """The parameters of a start, or of a grammar made from one."""

    @abstractmethod
    def reweighted(self, weights: Floats) -> Self:
        """The grammar with other weights, which need not sum to one."""

    def scrambled(self, rng: np.random.Generator) -> Self:
        """This start with random probabilities, for a restart."""
        own = self.multinomials
        draws = rng.exponential(size=len(own.weights)) * (own.prior != 0)
        return self.reweighted(own.normalised(draws))


def unlabelled(example: Sentence) -> Sentence:
    """An example's words and brackets, without its labels and tags."""
    if not isinstance(example, ConstituencyTree):
        return example.bare()
    spans = dict.fromkeys(Span(start, end) for start, end, _ in example.parts)
    return attrs.evolve(example, tags=example.bare().tags, parts=tuple(spans), partial=True)


class Expectation(NamedTuple):
    """The result of an E-step. Counts are whatever the grammar's M-step takes; they add."""

    counts: Any
    log_likelihood: float
    failed: list[Sentence]
    """The examples that have no tree, and so count for nothing."""


class ExpectingParser(Parser):
    """A parser that does the E-step."""

    offers: ClassVar[frozenset[str]] = frozenset({"tree", "expected_counts"})

    @abstractmethod
    def expect(self, grammar: Any, sentences: Sequence[Sentence]) -> Expectation:
        """The expected counts of a batch, under what is known of each sentence."""

    def sharpened(self, power: float, seed: int) -> Self:
        """The parser whose E-step takes each tree's weight to a power; inf takes the best tree.

        Its log likelihood is that of the powers divided by the power, and the seed breaks ties.
        """
        raise SetupError("this parser has only the plain E-step")

    def expect_all(
        self, grammar: Grammar, sentences: Iterable[Sentence], jobs: int | None
    ) -> Expectation:
        """The sum over batches, taken in order so that it is the same for any number of threads."""
        results = ordered_map(
            lambda batch: self.expect(grammar, batch), batches(sentences, _SENTENCES_AT_ONCE), jobs
        )
        counts, log_likelihood, failed = next(results)
        for more in results:
            counts, log_likelihood = counts + more.counts, log_likelihood + more.log_likelihood
            failed += more.failed
        return Expectation(counts, log_likelihood, failed)

"""The ``recombine`` Learner."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Callable, Iterable
from itertools import islice
from typing import Any, ClassVar, NamedTuple

import attrs
import numpy as np

from semiparse.core.chart.rules import Floats
from semiparse.core.data import Sentence
from semiparse.core.errors import log
from semiparse.core.estimation import ExpectingParser
from semiparse.core.interfaces import Grammar, Learner, Step, Training
from semiparse.core.options import option
from semiparse.plugins.dmv.boundaries.transforms import simple, split, symmetrised
from semiparse.plugins.dmv.corpus import Corpus
from semiparse.plugins.dmv.grammar import Dmv
from semiparse.plugins.learners.em import Sharpened
from semiparse.plugins.learners.lateen import Lateen
from semiparse.plugins.learners.loop import Stage


class Solution(NamedTuple):
    """The counts in a grammar's best trees for some sentences, and those trees' log weight."""

    value: float
    counts: Floats


Optimiser = Callable[[Floats, Corpus], Solution]


@attrs.frozen(slots=False)
class Recombine(Learner):
    """Restarts from transformed counts, and mixes the results (Spitkovsky et al. 2013)."""

    grammar: ClassVar[str] = "dbm"
    needs: ClassVar[frozenset[str]] = frozenset({"boundaries"})
    takes_partial: ClassVar[bool] = True

    alpha: float = option(1.0, "Add this to each count.", least=1e-6, most=1e6)
    iterations: int = option(10, "The most iterations of each local search.", least=1)
    tolerance: float = option(1e-3, "A local search stops at a smaller relative gain.", least=0)
    steps: int = option(15, "First learn from fragments of 1, 2, ... so many words.", least=0)
    rounds: int = option(2, "The most rounds of transforms on whole sentences.", least=0)

    def learn(self, grammar: Dmv, examples: Iterable[Sentence], training: Training) -> Grammar:
        rng = np.random.default_rng(training.seed)
        start, whole = grammar.start(grammar.gather(examples), rng)
        if not len(whole):
            return start
        network, fragments = Network(self, start, training, rng), split(whole)

        def reached(solution: Solution, stage: str) -> Floats:
            training.on_step(Step("Viterbi log likelihood", solution.value, stage))
            log.info("%s: Viterbi log likelihood %.4f", stage.capitalize(), solution.value)
            return solution.counts

        counts = network.counted(start, start.shortest(fragments, 1)).counts
        for length in sorted({b.length for b in fragments.batches if b.length <= self.steps}):
            shorter, longer = (start.shortest(fragments, n) for n in (length, length + 1))
            best = network.forked(counts, shorter, longer, network.soft)
            counts = reached(best, f"fragments of {length}")
        if len(fragments):
            counts = reached(network.hard(counts, fragments), "all fragments")
        best = network.hard(counts, whole)
        for _ in range(self.rounds):
            other = network.forked(reached(best, "sentences"), whole, whole, network.hard)
            earlier, best = best, network.joined(best, other, whole, network.hard)
            if best.value - earlier.value <= self.tolerance * abs(best.value):
                break
        return network.grammar(reached(best, "sentences"))


class Network:
    """The operators. What passes between them is counts."""

    def __init__(
        self, options: Recombine, start: Dmv, training: Training, rng: np.random.Generator
    ) -> None:
        assert isinstance(training.parser, ExpectingParser)
        self._options, self._start = options, start
        self._stage = Stage(start, start, (), training.parser, training.jobs, 0, rng)

    def grammar(self, counts: Floats) -> Dmv:
        """The smoothed estimate."""
        return self._start.maximise(counts + self._options.alpha)

    def counted(self, grammar: Any, corpus: Corpus) -> Solution:
        """Parse, and count."""
        counts, value, _ = Sharpened(self._stage._replace(examples=corpus), 1)(grammar)
        return Solution(value, counts)

    def soft(self, counts: Floats, corpus: Corpus) -> Solution:
        """Soft EM, for as long as the best trees gain too."""
        own = self._options
        lateen = Lateen(
            alpha=own.alpha, tolerance=own.tolerance, primary="soft", strategy="early-stopping"
        )
        updates = lateen.updates(
            self._stage._replace(grammar=self.grammar(counts), examples=corpus)
        )
        return self.counted(deque(islice(updates, own.iterations), 1)[0].grammar(), corpus)

    def hard(self, counts: Floats, corpus: Corpus) -> Solution:
        """Viterbi EM."""
        solution = Solution(-math.inf, counts)
        for _ in range(self._options.iterations):
            earlier, solution = solution, self.counted(self.grammar(solution.counts), corpus)
            if solution.value - earlier.value <= self._options.tolerance * abs(solution.value):
                break
        return solution

    def joined(self, one: Solution, other: Solution, corpus: Corpus, search: Optimiser) -> Solution:
        """The best of two solutions for a corpus, and of what a search makes of their mixture."""
        mixed = search((one.counts + other.counts) / 2, corpus)
        return max(one, other, mixed, key=lambda solution: solution.value)

    def forked(self, counts: Floats, seen: Corpus, more: Corpus, search: Optimiser) -> Solution:
        """Start again from the simple sentences, and from undirected trees; then join the two."""
        grammar = self.grammar(counts)
        filtered = self.hard(counts, easy).counts if len(easy := simple(seen)) else counts
        undirected = search(symmetrised(grammar, seen), seen)
        other = undirected if more is seen else search(undirected.counts, more)
        return self.joined(search(filtered, more), other, more, search)

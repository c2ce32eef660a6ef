"""The ``contrastive`` Learner."""

from __future__ import annotations

import functools
from collections import deque
from collections.abc import Callable, Iterator
from typing import Literal, NamedTuple

import attrs
import numpy as np

from semiparse.core.chart.rules import Floats
from semiparse.core.data import Sentence
from semiparse.core.options import option
from semiparse.core.parallel import ordered_map
from semiparse.plugins.dmv.contrastive.lengths import SameLength
from semiparse.plugins.dmv.contrastive.neighbours import EDITS, Listed
from semiparse.plugins.dmv.corpus import Corpus
from semiparse.plugins.dmv.grammar import Dmv
from semiparse.plugins.dmv.parser import summed
from semiparse.plugins.dmv.sentencewise import Sentencewise
from semiparse.plugins.learners.loop import Stage, Update

_LEAST = 1e-4
"""The least weight to start from."""
_MEMORY, _HALVINGS, _LONGEST_STEP, _SUFFICIENT = 10, 12, 3.0, 1e-4


class Point(NamedTuple):
    """The objective at some log weights."""

    at: Floats
    value: float
    gradient: Floats
    failed: list[Sentence]


class Contrast:
    """The log probability of each example within its neighbourhood, less the prior's penalty."""

    def __init__(
        self, start: Dmv, corpus: Corpus, neighbourhood: str, variance: float, jobs: int | None
    ) -> None:
        self._start, self._corpus, self._variance, self._jobs = start, corpus, variance, jobs
        batches, tag_of = corpus.batches, start.trained.layout.tag_of
        self._weight = np.concatenate([batch.weight for batch in batches])
        self._neighbours = (
            SameLength(batches, tag_of)
            if neighbourhood == "length"
            else Listed(batches, EDITS[neighbourhood], tag_of, jobs)
        )

    def grammar(self, at: Floats) -> Dmv:
        """The grammar with these log weights."""
        return self._start.reweighted(np.exp(at))

    def __call__(self, at: Floats) -> Point:
        grammar, batches = self.grammar(at), self._corpus.batches
        tables = grammar.tables
        results = list(ordered_map(lambda batch: batch.expect(tables)[:2], batches, self._jobs))
        counts, value, failed = summed(grammar, self._corpus, results)
        found = np.isfinite(np.concatenate([log_totals for log_totals, _ in results]))
        against, expected = self._neighbours.expect(tables, self._weight * found)
        value -= against + float(np.square(at).sum()) / (2 * self._variance)
        return Point(at, value, counts - grammar.counts(expected) - at / self._variance, failed)


def ascent(objective: Callable[[Floats], Point], at: Floats) -> Iterator[Point]:
    """The start, and then each step of L-BFGS. SciPy's own loop cannot be paused between steps."""
    from scipy.optimize import LbfgsInvHessProduct

    memory: deque[tuple[Floats, Floats]] = deque(maxlen=_MEMORY)
    here = objective(at)
    yield here
    while here.gradient.any():
        step = here.gradient / np.abs(here.gradient).max()
        if memory:
            moves, changes = map(np.array, zip(*memory, strict=True))
            scale = moves[-1] @ changes[-1] / (changes[-1] @ changes[-1])
            step = scale * LbfgsInvHessProduct(moves, scale * changes).matvec(here.gradient)
            step *= min(1, _LONGEST_STEP / np.abs(step).max())
        for _ in range(_HALVINGS):
            there = objective(here.at + step)
            enough = here.value + _SUFFICIENT * (step @ here.gradient) < there.value < np.inf
            if enough and len(there.failed) == len(here.failed):
                break
            step /= 2
        else:
            return
        if step @ (change := here.gradient - there.gradient) > 0:
            memory.append((step, change))
        yield (here := there)


@attrs.frozen(slots=False)
class Contrastive(Sentencewise):
    """Contrastive estimation (Smith and Eisner 2005): prefer each sentence to its neighbours."""

    neighbourhood: Literal[
        "delete-or-transpose", "delete", "transpose", "subsequence", "length"
    ] = option("delete-or-transpose", "The strings that a sentence is compared with.")
    variance: float = option(
        0.3, "The variance of the Gaussian prior on each log weight.", least=1e-6, most=1e6
    )

    def updates(self, stage: Stage) -> Iterator[Update]:
        corpus = stage.start.numbered(stage.examples)
        contrast = Contrast(stage.start, corpus, self.neighbourhood, self.variance, stage.jobs)
        first = np.log(np.maximum(stage.grammar.multinomials.weights, _LEAST))
        for at, value, _, failed in ascent(contrast, first):
            grammar = functools.partial(contrast.grammar, at)
            yield Update("contrastive log likelihood", value, grammar, failed)

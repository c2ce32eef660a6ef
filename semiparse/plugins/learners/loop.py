"""The one loop of the learners that iterate: starts, curriculum, stopping, dev and reports."""

from __future__ import annotations

import itertools
import math
from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, ClassVar, NamedTuple, TypeGuard

import attrs
import numpy as np

from semiparse.core.data import Sentence
from semiparse.core.errors import InputError, SetupError, located, log
from semiparse.core.estimation import Expecting, ExpectingParser, Parametric, unlabelled
from semiparse.core.interfaces import Grammar, Learner, Step, Training
from semiparse.core.options import option

_FRESH = 0.01
"""The start's share in the grammar that a stage of a curriculum hands on. It keeps alive whatever
only longer sentences need."""


def adjustable(grammar: Grammar) -> TypeGuard[Parametric]:
    """Whether a learner can set this grammar's weights."""
    return isinstance(grammar, Parametric) and grammar.adjustable


class Stage(NamedTuple):
    """One set of examples to learn from, and where to begin."""

    start: Any
    """What `Expecting.start` gave: the grammar to ask for an M-step."""
    grammar: Any
    """The first weights: the start's, random ones, or those of the stage before."""
    examples: Sequence[Sentence]
    parser: ExpectingParser
    jobs: int | None
    iterations: int
    """The most updates that will be asked for."""
    rng: np.random.Generator
    state: Any = None
    """That of the last update of the stage before."""


class Update(NamedTuple):
    """The result of one iteration."""

    objective: str
    value: float
    grammar: Callable[[], Grammar]
    """Makes the grammar to return if learning ends here. It may be called after later updates."""
    failed: Sequence[Sentence] = ()
    """The examples that have no tree."""
    settled: bool = True
    """False while the objective itself is changing, so that a small gain is no reason to stop."""
    state: Any = None
    """Whatever the next stage of a curriculum should know, beside the grammar."""


@attrs.frozen(slots=False)
class Iterating(Learner):
    """A learner that improves a start step by step. A subclass gives the `updates`."""

    needs: ClassVar[frozenset[str]] = Expecting.offers
    takes_partial: ClassVar[bool] = True

    iterations: int | None = option(
        None, "The most iterations. By default the grammar says: 20 for pcfg.", least=0
    )
    tolerance: float = option(1e-5, "Stop at a smaller relative gain in the objective.", least=0)
    restarts: int = option(1, "Runs, all but the first from random weights.", least=1)
    pool: int = option(1, "Starts for each run; the best after a trial goes on.", least=1)
    trial: int = option(10, "Iterations that each start of a pool gets.", least=1)
    curriculum: int = option(
        0, "First learn from sentences of at most 1, 2, ... so many words.", least=0, most=1000
    )
    brackets_only: bool = option(False, "Use the trees' brackets, but not their labels or tags.")

    @abstractmethod
    def updates(self, stage: Stage) -> Iterator[Update]:
        """One update for each iteration, for as long as they are asked for or there is any gain."""

    def supervised(self, start: Any) -> Grammar:
        """The result if the start has counted every example."""
        return start  # type: ignore[no-any-return]

    def learn(
        self, grammar: Expecting, examples: Iterable[Sentence], training: Training
    ) -> Grammar:
        if not isinstance(training.parser, ExpectingParser):
            raise SetupError("this learner needs a parser that offers expected_counts")
        if self.brackets_only and grammar.formalism != "constituency":
            raise SetupError("brackets_only is for constituency grammars")
        gathered = grammar.gather(map(unlabelled, examples) if self.brackets_only else examples)
        rng = np.random.default_rng(training.seed)
        start, uncounted = grammar.start(gathered, rng)
        if self.restarts * self.pool > 1 and not adjustable(start):
            raise SetupError("this grammar has only one start, so restarts and pool must be 1")
        if not len(uncounted):
            return self.supervised(start)
        iterations = grammar.pace.iterations if self.iterations is None else self.iterations
        if not iterations:
            return start
        whole = Stage(start, start, uncounted, training.parser, training.jobs, iterations, rng)
        reporter = _Reporter(training, start)
        runs = (self._run(whole, number, reporter) for number in range(self.restarts))
        best = max(runs, key=_Climb.merit)
        if self.restarts > 1 and not training.dev_score:
            log.info("Keeping %s", best.name)
        return reporter.best_on_dev if training.dev_score else best.last.grammar()

    def _run(self, whole: Stage, number: int, reporter: _Reporter) -> _Climb:
        """The climb from the best start of one pool, to its end."""
        trial = self.trial if self.pool > 1 else 0
        climbs = (self._begin(whole, number, n, reporter).advance(trial) for n in range(self.pool))
        best = max(climbs, key=_Climb.merit) if trial else next(climbs)
        return best.advance(whole.iterations)

    def _begin(self, whole: Stage, run: int, member: int, reporter: _Reporter) -> _Climb:
        """A climb on all the examples, from one start that has been through the curriculum."""
        names = [f"run {run + 1}"] * (self.restarts > 1) + [f"start {member + 1}"] * (self.pool > 1)
        if run or member:
            whole = whole._replace(grammar=whole.start.scrambled(whole.rng))
        stage, size = whole, 0
        for length in range(1, self.curriculum + 1):
            short = whole.start.shortest(whole.examples, length)
            if len(short) == len(whole.examples):
                break
            if len(short) > size:
                size, name = len(short), ", ".join([*names, f"length {length}"])
                climb = _Climb(self, stage._replace(examples=short), name, reporter, last=False)
                if climb.advance(whole.iterations).count:
                    grammar = _refreshed(climb.last.grammar(), whole.grammar)
                    stage = whole._replace(grammar=grammar, state=climb.last.state)
        return _Climb(self, stage, ", ".join(names + ["all lengths"] * (size > 0)), reporter)


def _refreshed(grammar: Grammar, first: Parametric) -> Grammar:
    if not adjustable(grammar):
        return grammar
    learned, fresh = grammar.multinomials.weights, first.multinomials.weights
    return first.reweighted((1 - _FRESH) * learned + _FRESH * fresh)


class _Climb:
    """The updates of one stage, which may be taken a few at a time."""

    def __init__(
        self, learner: Iterating, stage: Stage, name: str, reporter: _Reporter, last: bool = True
    ) -> None:
        self.name, self.count = name, 0
        self.last = Update("", math.nan, lambda: stage.grammar)
        self._updates = itertools.islice(learner.updates(stage), stage.iterations)
        self._size, self._tolerance = len(stage.examples), learner.tolerance
        self._reporter, self._is_last = reporter, last

    def merit(self) -> tuple[int, float]:
        """What runs are compared by. Leaving examples out must not pass for a gain."""
        return -len(self.last.failed), self.last.value

    def advance(self, most: int) -> _Climb:
        """Take so many updates, or fewer if they stop gaining."""
        for update in itertools.islice(self._updates, most):
            if self._is_last:
                self._reporter.check(update.failed, self._size)
            elif len(update.failed) == self._size:
                break
            earlier, self.last = self.last.value, update
            self.count += 1
            self._reporter.step(update, self.name, self.count)
            if update.settled and abs(update.value - earlier) < self._tolerance * abs(earlier):
                self._updates = itertools.islice((), 0)
                break
        self._reporter.pause()
        return self


class _Reporter:
    """Tells the log and the report of each update, and keeps the grammar that is best on dev."""

    def __init__(self, training: Training, start: Expecting) -> None:
        self._training, self._log_every = training, start.pace.log_every
        self.best_on_dev: Grammar = start
        self._best_score = training.dev_score(start) if training.dev_score else -math.inf
        self._warned, self._line = False, ""

    def check(self, failed: Sequence[Sentence], size: int) -> None:
        """Refuse to learn from nothing, and warn once of examples that are left out."""
        if len(failed) == size:
            cause = "the grammar has no tree for this or any sentence"
            parts = getattr(failed[0], "parts", ())
            if failed[0].formalism == "constituency" and any(part.label for part in parts):
                cause += "; if its labels are not the grammar's, set brackets_only=true"
            raise InputError(cause, failed[0].place)
        if failed and not self._warned:
            cause = f"{len(failed)} sentences have no tree and are left out; this is the first"
            log.warning("%s", located(cause, failed[0].place))
            self._warned = True

    def step(self, update: Update, stage: str, iteration: int) -> None:
        """Report an update. Of a stage with a name, only the last is logged."""
        score = None
        if self._training.dev_score:
            grammar = update.grammar()
            score = self._training.dev_score(grammar)
            if score >= self._best_score:
                self.best_on_dev, self._best_score = grammar, score
        self._training.on_step(Step(update.objective, update.value, stage, score))
        where = f"{stage.capitalize()}, iteration" if stage else "Iteration"
        on_dev = "" if score is None else f", then {score:.2f} on dev"
        self._line = f"{where} {iteration}: {update.objective} {update.value:.4f}{on_dev}"
        if not stage and iteration % self._log_every == 0:
            self.pause()

    def pause(self) -> None:
        """Log the last update, unless that has been done."""
        if self._line:
            log.info("%s", self._line)
        self._line = ""

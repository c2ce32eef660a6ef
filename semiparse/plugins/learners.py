"""Learners for any grammar that counts."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from typing import ClassVar

import attrs
import numpy as np

from semiparse.core.data import Sentence, Tree
from semiparse.core.errors import InputError, SetupError, located, log
from semiparse.core.estimation import Counting, Expecting, ExpectingParser, unlabelled
from semiparse.core.interfaces import Grammar, Learner, Training
from semiparse.core.options import option


@attrs.frozen
class Counts(Learner):
    """Relative frequencies in whole trees. More trees only add to the counts."""

    needs: ClassVar[frozenset[str]] = Counting.offers
    incremental: ClassVar[bool] = True

    def learn(self, grammar: Counting, examples: Iterable[Sentence], training: Training) -> Grammar:
        return grammar.add(_whole(examples, grammar))


def _whole(examples: Iterable[Sentence], grammar: Grammar) -> Iterator[Tree]:
    for example in examples:
        if not (isinstance(example, Tree) and example.complete):
            cause = "this sentence has no whole tree to count"
            if Em.needs <= grammar.offers:
                cause += "; the learner em can do without"
            raise InputError(cause, example.place)
        yield example


@attrs.frozen
class Em(Learner):
    """Expectation maximisation (inside-outside) from raw text, partial trees and whole ones."""

    needs: ClassVar[frozenset[str]] = Expecting.offers

    iterations: int = option(20, "The most iterations.", least=0)
    tolerance: float = option(1e-5, "Stop at a smaller relative gain in log likelihood.", least=0)
    brackets_only: bool = option(False, "Use the trees' brackets, but not their labels or tags.")

    def learn(
        self, grammar: Expecting, examples: Iterable[Sentence], training: Training
    ) -> Grammar:
        parser = training.parser
        if not isinstance(parser, ExpectingParser):
            raise SetupError("em needs a parser that offers expected_counts")
        listed = list(map(unlabelled, examples) if self.brackets_only else examples)
        start, uncounted = grammar.start(listed, np.random.default_rng(training.seed))
        current = best = start
        best_score = training.dev_score(start) if training.dev_score else -math.inf
        earlier = math.nan
        for iteration in range(1, self.iterations + 1 if uncounted else 0):
            counts, likelihood, failed = parser.expect_all(current, uncounted, training.jobs)
            if len(failed) == len(uncounted):
                cause = "the grammar has no tree for this or any sentence"
                if any(part.label for part in getattr(failed[0], "parts", ())):
                    cause += "; if its labels are not the grammar's, set brackets_only=true"
                raise InputError(cause, failed[0].place)
            if failed and iteration == 1:
                cause = f"{len(failed)} sentences have no tree and are left out; this is the first"
                log.warning("%s", located(cause, failed[0].place))
            current = start.maximise(counts)
            score = training.dev_score(current) if training.dev_score else -math.inf
            if score >= best_score:
                best, best_score = current, score
            on_dev = f", then {score:.2f} on dev" if training.dev_score else ""
            log.info("Iteration %d: log likelihood %.4f%s", iteration, likelihood, on_dev)
            if abs(likelihood - earlier) < self.tolerance * abs(earlier):
                break
            earlier = likelihood
        return best

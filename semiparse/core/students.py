"""A parser in a loop: what it has been told, by whom, and how it learns from that."""

from __future__ import annotations

import itertools
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import attrs

from semiparse.core.data import Sentence, Tree
from semiparse.core.model import Model
from semiparse.core.options import is_trained
from semiparse.core.training import Trainer


class Lesson(NamedTuple):
    """What a parser was told of one sentence. People's work and machines' never mix."""

    known: Tree | None
    """What a person said: the whole tree or some parts."""
    guess: Tree | None
    """A teacher's tree, or the one that completes `known`, with its own source and weight."""


@attrs.frozen
class Course:
    """What all the parsers of a loop are trained with."""

    labelled: Sequence[Sentence]
    """The seed trees, but for those that are held out."""
    held_out: Sequence[Sentence]
    dev: Sequence[Sentence] | None
    seed: int
    jobs: int | None
    text: Sequence[Sentence] = ()
    """Some of the pool as it first was, if a learner takes text."""


@attrs.define(eq=False)
class Student:
    """One parser in a loop."""

    name: str
    trainer: Trainer
    model: Model
    """The model that parses the candidates. It has not seen any held-out seed trees."""
    kept: Model
    """The model to use: that of `kept_round`, with every seed tree."""
    fixed: bool = False
    """Whether it only teaches."""
    twins: int = 0
    """How many students before it have its grammar. Each needs its own seed, to differ."""
    lessons: list[Lesson] = attrs.Factory(list)
    revision: int = 0
    """The last round in which the guesses in its lessons were made afresh."""
    costs: Counter[str] = attrs.Factory(Counter)
    best: float = -1.0
    kept_round: int = 0
    baseline: list[tuple[int, int]] = attrs.Factory(list)
    """How round 0 did on each held-out tree."""

    @property
    def takes_partial(self) -> bool:
        """Whether its learner can use a tree with only some parts known."""
        return self.trainer.learner.takes_partial

    @property
    def examples(self) -> list[Tree]:
        """What it has learned from, beside the seed set."""
        return list(self._examples(self.lessons))

    def _examples(self, lessons: Iterable[Lesson]) -> Iterator[Tree]:
        for known, guess in lessons:
            if known and (known.complete or self.takes_partial):
                yield known
            if guess and guess.weight:
                yield guess

    def _trained(self, examples: Iterable[Sentence], earlier: Model, course: Course) -> Model:
        text = course.text if self.trainer.learner.takes_text else ()
        return self.trainer.train(
            itertools.chain(examples, text),
            earlier=earlier,
            dev=course.dev,
            seed=course.seed + 1000 * self.twins,
            jobs=course.jobs,
        )

    def _added(self, new: Sequence[Sentence], course: Course) -> Model:
        old = [] if self.trainer.learner.incremental else [*course.labelled, *self.examples]
        return self._trained([*old, *new], self.model, course)

    def afresh(self, seed_trees: Sequence[Sentence], course: Course) -> Model:
        """The starting model, trained on some seed trees and every lesson."""
        start = self.trainer.start
        if self.fixed and is_trained(start.grammar):
            return start
        return self._trained([*seed_trees, *self.examples], start, course)

    def learn(self, lessons: Sequence[Lesson], course: Course, train: bool = True) -> None:
        """Take new lessons."""
        if train and (new := list(self._examples(lessons))):
            self.model = self._added(new, course)
        self.lessons += lessons
        self.count(lessons)

    def count(self, lessons: Iterable[Lesson], sign: int = 1) -> None:
        """Add lessons to the counts of what it has learned from, or take them off."""
        for known, guess in lessons:
            self.costs["sentences"] += sign
            self.costs["words"] += sign * len(known or guess or ())
            self.costs["machine"] += sign * (known is None)

    def finished(self, course: Course) -> Model:
        """`model`, once it has learned the held-out trees too."""
        if self.fixed and course.held_out:
            return self.kept
        return self._added(course.held_out, course) if course.held_out else self.model

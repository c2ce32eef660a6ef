"""The one loop: draw candidates, parse, score, select, ask the oracle, retrain, record."""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import attrs
import numpy as np

from semiparse.core import registry
from semiparse.core.annotation import identity, unseen
from semiparse.core.curve import Round
from semiparse.core.data import Sentence, Tree, is_fallback
from semiparse.core.errors import InputError, SetupError, log
from semiparse.core.files import StrPath
from semiparse.core.inputs import Sentences, sentences_of
from semiparse.core.interfaces import Answer, Candidates, Oracle, Question, Scorer, Selector
from semiparse.core.model import Model, ModelLike
from semiparse.core.pipeline import check_scorer
from semiparse.core.selection import chosen, scores_of
from semiparse.core.training import Trainer, accuracy, gold_trees, of_formalism

_COSTS = ("sentences", "words", "parts", "reviewed", "corrected")


@attrs.define(eq=False)
class Student:
    """One parser in a loop."""

    name: str
    trainer: Trainer
    model: Model
    kept: Model
    """The model of the round that was best on dev or, with no dev trees, of the last round."""
    examples: list[Tree] = attrs.Factory(list)
    """What it has learned from, beside the seed set."""
    costs: Counter[str] = attrs.Factory(Counter)
    best: float = -1.0


class Loop:
    """A recipe's components at work on a pool.

    `step` is `choose`, then the oracle, then `update`; a person can stand in for the oracle by
    calling those two. Each parser is the teacher of the one before it: the selector sees both
    their scores and, where there is no oracle, the teacher's tree is taken as right.
    """

    def __init__(
        self,
        recipe: str,
        models: ModelLike | Sequence[ModelLike],
        *,
        labelled: Sentences,
        pool: Sentences,
        dev: Sentences | None = None,
        test: Sentences | None = None,
        scorer: str | Scorer | None = None,
        selector: str | Selector | None = None,
        oracle: str | Oracle | None = None,
        batch: int = 100,
        candidates: int | None = None,
        settings: Mapping[str, Any] | None = None,
        folder: StrPath | None = None,
        seed: int = 0,
        jobs: int | None = None,
    ) -> None:
        self._started = time.perf_counter()
        self.recipe, self.seed, self.jobs = recipe, seed, jobs
        self.batch, self.candidates = batch, 10 * batch if candidates is None else candidates
        if not 0 < self.batch <= self.candidates:
            raise SetupError("a batch must have at least one sentence, and no more than candidates")
        listed = list(models) if isinstance(models, list | tuple) else [models]
        self._assemble(listed, scorer, selector, oracle, settings)

        grammar = self.students[0].model.grammar
        self.labelled = list(sentences_of(labelled))
        self.dev, self.test = (None if t is None else gold_trees(t, grammar) for t in (dev, test))
        pooled = sentences_of(pool)
        if self.oracle and "gold" in self.oracle.offers:
            pooled = of_formalism(pooled, grammar)
        self.pool = self._hidden(list(pooled), folder)
        """The sentences not yet chosen. Their trees and tags are known to the oracle alone."""
        self.curve: list[Round] = []
        self.asked: dict[int, list[list[str]]] = {}
        """By round, the `identity` of what `step` asked for each parser. `choose` keeps to it."""

    def _assemble(
        self, models: list[Any], scorer: Any, selector: Any, oracle: Any, settings: Any
    ) -> None:
        recipe = registry.find("loop", self.recipe)
        if len(models) != recipe.models:
            raise SetupError(f"{self.recipe} takes {recipe.models} model(s), not {len(models)}")
        plans = [Trainer.plan(model) for model in models]
        wanted = [("scorer", scorer or recipe.scorer), ("selector", selector or recipe.selector)]
        wanted += [("oracle", oracle)] if (oracle := oracle or recipe.oracle) else []
        made = registry.resolve([*(c for plan in plans for c in plan), *wanted], settings)
        self.scorer: Scorer = made[3 * len(plans)]
        self.selector: Selector = made[3 * len(plans) + 1]
        self.oracle: Oracle | None = made[-1] if oracle else None
        self.students: list[Student] = []
        for number, plan in enumerate(plans):
            trainer = Trainer.of(plan, made[3 * number : 3 * number + 3])
            model = trainer.start
            if "scores" in self.selector.needs:
                offers = self.oracle.offers if self.oracle else frozenset()
                check_scorer(model.parser, offers, self.scorer)
            taken = any(student.name == model.name for student in self.students)
            name = f"{model.name}-{number + 1}" if taken else model.name
            self.students.append(Student(name, trainer, model, model))
        if len({student.model.grammar.formalism for student in self.students}) > 1:
            raise SetupError("the models must all be for the same kind of tree")

    def _hidden(self, pool: list[Sentence], folder: StrPath | None) -> list[Sentence]:
        known = set(map(identity, [*self.labelled, *(self.dev or ()), *(self.test or ())]))
        fresh = unseen(pool, known)
        if not fresh:
            raise InputError("the pool has no sentence that is not in the seed, dev or test set")
        if dropped := len(pool) - len(fresh):
            log.info(
                "Dropped %d pool sentences that are repeats or in the seed, dev or test.", dropped
            )
        if self.oracle:
            self.oracle.begin(fresh, folder)
        tags = any("tags" in student.model.parser.needs for student in self.students)
        return [attrs.evolve(sentence.bare(tags=tags), record=None) for sentence in fresh]

    @property
    def round(self) -> int:
        """How many rounds have been recorded, counting round 0, which learns the seed set."""
        return len(self.curve) // len(self.students)

    @property
    def metric(self) -> str:
        """What the curve's scores are."""
        metrics = {student.model.metric for student in self.students}
        return "UAS" if "UAS" in metrics else metrics.pop()

    def begin(self) -> None:
        """Do round 0, if it is not done."""
        for student in self.students[len(self.curve) :]:
            self._retrain(student, self.labelled)
            self._record(student, 0)

    def choose(self) -> list[list[Question]]:
        """This round's questions for each parser, with its teacher's proposals. Changes nothing."""
        self.begin()
        questions = []
        for number, picked in enumerate(self._picks()):
            teacher = self.students[(number + 1) % len(self.students)]
            trees = teacher.model.map(lambda p: p.tree, picked, jobs=self.jobs)
            questions.append(list(map(Question, picked, trees)))
        return questions

    def _picks(self) -> Iterator[list[Sentence]]:
        if self.round in self.asked:
            pool = {identity(sentence): sentence for sentence in self.pool}
            for keys in self.asked[self.round]:
                yield [pool[key] for key in keys if key in pool]
            return
        rng = np.random.default_rng([self.seed, self.round])
        drawn = self.selector.draw(len(self.pool), min(self.candidates, len(self.pool)), rng)
        sentences = [self.pool[number] for number in drawn]
        scores = [self._scores(student.model, sentences, rng) for student in self.students]
        for own, teachers in zip(scores, [*scores[1:], scores[0]], strict=True):
            candidates = Candidates(sentences, own, teachers)
            yield [sentences[pick] for pick in chosen(self.selector, candidates, self.batch, rng)]

    def _scores(self, model: Model, sentences: list[Sentence], rng: np.random.Generator) -> Any:
        if "scores" not in self.selector.needs:
            return rng.random(len(sentences))
        if self.oracle and "gold" in self.scorer.needs:
            trees = self.oracle.trees([Question(sentence, None) for sentence in sentences])
            sentences = [tree or sentence for tree, sentence in zip(trees, sentences, strict=True)]
        return scores_of(model, self.scorer, sentences, self.jobs)

    def update(
        self, questions: Sequence[Sequence[Question]], answers: Sequence[Sequence[Answer | None]]
    ) -> None:
        """Learn each parser's answers, and record the round. The sentences leave the pool."""
        number = self.round
        for student, given in zip(self.students, answers, strict=True):
            useful = [answer for answer in given if answer]
            if useful:
                self._retrain(student, [answer.tree for answer in useful])
            student.examples += [answer.tree for answer in useful]
            for answer in useful:
                mended = answer.missing + answer.spurious
                costs = 1, len(answer.tree), answer.parts, int(self.oracle is not None), mended
                student.costs.update(dict(zip(_COSTS, costs, strict=True)))
            self._record(student, number)
        asked = {question.sentence.words for some in questions for question in some}
        self.pool = [sentence for sentence in self.pool if sentence.words not in asked]

    def step(self) -> None:
        """Do one round."""
        questions = self.choose()
        self.asked[self.round] = [[identity(q.sentence) for q in some] for some in questions]
        self.update(questions, [self._answers(some) for some in questions])

    def _answers(self, questions: Sequence[Question]) -> Sequence[Answer | None]:
        if self.oracle:
            return self.oracle.ask(questions)
        trees = (question.proposal for question in questions)
        return [None if not t or is_fallback(t) else Answer(t, 0, 0, 0) for t in trees]

    def run(self, rounds: int) -> Iterator[int]:
        """Go on to the given round, or until the pool is empty. Yields each round's number."""
        if not self.round:
            self.begin()
            yield 0
        while self.round <= rounds and self.pool:
            self.step()
            yield self.round - 1
        if self.round <= rounds:
            log.info("The pool ran out after round %d.", self.round - 1)

    def _retrain(self, student: Student, new: Sequence[Sentence]) -> None:
        incremental = student.trainer.learner.incremental or not self.round
        student.model = student.trainer.train(
            new if incremental else [*self.labelled, *student.examples, *new],
            earlier=student.model,
            dev=self.dev,
            seed=self.seed,
            jobs=self.jobs,
        )

    def _record(self, student: Student, number: int) -> None:
        dev, test = (
            accuracy(student.model, trees, self.jobs, self.metric) if trees else None
            for trees in (self.dev, self.test)
        )
        if dev is None or dev >= student.best:
            student.kept, student.best = student.model, dev or 0.0
        costs = {name: student.costs[name] for name in _COSTS}
        seconds = time.perf_counter() - self._started
        self.curve.append(
            Round(number, student.name, **costs, score=test, seconds=seconds, dev_score=dev)
        )

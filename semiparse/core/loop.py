"""The one loop: draw candidates, parse, score, select, ask the oracle, retrain, record."""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import attrs
import numpy as np

from semiparse.core import keeping, spending, teaching
from semiparse.core.annotation import identity
from semiparse.core.cast import assemble
from semiparse.core.choosing import Agenda, Chooser
from semiparse.core.curve import LEARNED, SPENT, Round
from semiparse.core.errors import SetupError, log
from semiparse.core.files import StrPath
from semiparse.core.inputs import Sentences, sentences_of
from semiparse.core.interfaces import Answer, Oracle, Question, Scorer, Selector
from semiparse.core.interviews import conduct
from semiparse.core.model import Model, ModelLike
from semiparse.core.pool import Pool
from semiparse.core.students import Course, Student
from semiparse.core.training import accuracy, formalism_of, gold_trees, of_formalism, settled

_MOST_TEXT = 50_000
"""Sentences of the pool, for a learner that takes text."""


class Loop:
    """A recipe's components at work on a pool.

    `step` is `choose`, then the oracle, then `update`; a person can stand in for the oracle by
    calling those two. Each parser has a teacher: the selector sees both their scores and, where
    there is no oracle, the teacher's tree is taken as right.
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
        partial: bool = False,
        batch: int | None = None,
        candidates: int | None = None,
        budget: int | None = None,
        round_budget: int | None = None,
        unit: str = "parts",
        assess_every: int = 1,
        settings: Mapping[str, Any] | None = None,
        folder: StrPath | None = None,
        seed: int = 0,
        jobs: int | None = None,
    ) -> None:
        self.started = time.perf_counter()
        self.recipe, self.partial, self.seed, self.jobs = recipe, partial, seed, jobs
        listed = list(models) if isinstance(models, list | tuple) else [models]
        given = {"scorer": scorer, "selector": selector, "oracle": oracle}
        self.labelled = list(sentences_of(labelled))
        formalism, size = formalism_of(self.labelled), len(self.labelled)
        self.cast = cast = assemble(recipe, listed, given, settings, partial, formalism, size)
        self.students, self.scorer, self.selector = cast.students, cast.scorer, cast.selector
        self.oracle, self.assess_every = cast.oracle, assess_every
        self.budget = spending.Budget(budget, round_budget, unit)
        reviewed = [cast.reviews(n) for n, s in enumerate(self.students) if not s.fixed]
        self._set_sizes(batch, candidates, any(reviewed))

        grammar, _ = settled(self.students[0].model.grammar, self.labelled)
        self.dev, self.test = (None if t is None else gold_trees(t, grammar) for t in (dev, test))
        pooled = sentences_of(pool, "trees" if self.oracle else "words")
        if self.oracle and "gold" in self.oracle.offers:
            pooled = of_formalism(pooled, grammar)
        parsers = [student.model.parser for student in (*cast.students, *cast.advisers)]
        self.pool = Pool(tags=any("tags" in parser.needs for parser in parsers))
        """The sentences not yet chosen. Their trees and tags are known to the oracle alone."""
        others = {"test": self.test or (), "dev": self.dev or (), "seed": self.labelled}
        annotated = self.pool.fill(pooled, others, hand=self.oracle is not None)
        if self.oracle:
            self.oracle.begin(annotated, folder)

        self._wary = not (self.dev or all(reviewed)) and cast.recipe.hold_out > 0
        share = cast.recipe.hold_out if self._wary else 0
        reads = any(s.trainer.learner.takes_text for s in (*cast.students, *cast.advisers))
        text = self.pool[:: 1 + len(self.pool) // _MOST_TEXT] if reads else ()
        self.course = Course(*keeping.split(self.labelled, share, seed), self.dev, seed, jobs, text)
        size = min(cast.recipe.probe, len(self.pool)) if any(reviewed) and not self.dev else 0
        drawn = np.random.default_rng([seed, 0]).choice(len(self.pool), size, replace=False)
        self._probe = [self.pool[position] for position in drawn]
        self.curve: list[Round] = []
        self.spent: Counter[str] = Counter()
        """What the oracle has done for all the parsers together."""
        self.asked: dict[int, list[list[str]]] = {}
        """By round, the `identity` of what `step` asked for each parser. `choose` keeps to it."""
        self.ending = ""
        """Why `run` stopped early, if it did."""

    def _set_sizes(self, batch: int | None, candidates: int | None, reviewed: bool) -> None:
        usual = self.cast.recipe
        if candidates is None:
            candidates = (batch or usual.batch) * usual.candidates // usual.batch
        if batch is None:
            batch = candidates if self.budget.round else min(usual.batch, candidates)
        if not 0 < batch <= candidates:
            raise SetupError("a batch must have at least one sentence, and no more than candidates")
        if self.assess_every < 1:
            raise SetupError("assess_every must be at least 1")
        if self.budget and not reviewed:
            raise SetupError(f"{self.recipe} asks for no annotation, so it takes no budget")
        self.batch, self.candidates = batch, candidates

    @property
    def round(self) -> int:
        """How many rounds have been recorded, counting round 0, which learns the seed set."""
        return len(self.curve) // len(self.students)

    @property
    def metric(self) -> str:
        """What the curve's scores are."""
        metrics = {student.model.metric for student in self.students}
        return "UAS" if "UAS" in metrics else metrics.pop()

    @property
    def advice(self) -> str:
        """Why more annotation no longer pays; empty while it does, for any parser."""
        recipe, step = self.cast.recipe, len(self.students)
        seed_parts = sum(len(getattr(tree, "parts", ())) for tree in self.labelled)
        learning = [self.curve[n::step] for n, s in enumerate(self.students) if not s.fixed]
        prices = [spending.price(rows, seed_parts, recipe.patience) for rows in learning]
        if any(price is None or price <= recipe.point_cost for price in prices):
            return ""
        return f"one more point of {self.metric} would cost over {recipe.point_cost:,.0f} parts"

    def begin(self) -> None:
        """Do round 0, if it is not done."""
        for adviser in self.cast.advisers:
            if adviser.model is adviser.trainer.start:
                adviser.model = adviser.afresh(self.course.labelled, self.course)
        for student in self.students[len(self.curve) :]:
            student.model = student.afresh(self.course.labelled, self.course)
            self._record(student, 0)

    def _agenda(self) -> Agenda:
        self.begin()
        chooser = Chooser(self.cast, self.round, self.partial, self.seed, self.jobs)
        if self.round in self.asked:
            return chooser.again(self.pool, self.asked[self.round])
        return chooser.afresh(self.pool, self.candidates, self.batch, self.budget, self.spent)

    def choose(self) -> list[list[Question]]:
        """This round's questions for each parser, with its teacher's proposals. Changes nothing."""
        return self._agenda().questions

    def step(self) -> bool:
        """Do one round, unless the budget has no room for it."""
        agenda = self._agenda()
        if agenda.unaffordable:
            return False
        keys = [[identity(question.sentence) for question in some] for some in agenda.questions]
        self.asked[self.round] = keys
        heard = self._ask(agenda)
        answers = [
            [heard[key] for key in keys[n]]
            if self.cast.reviews(n)
            else [Answer(q.proposal, 0, 0, 0) if q.proposal else None for q in some]
            for n, some in enumerate(agenda.questions)
        ]
        self.update(agenda.questions, answers)
        return True

    def _ask(self, agenda: Agenda) -> dict[str, Answer | None]:
        reviewed = (some for n, some in enumerate(agenda.questions) if self.cast.reviews(n))
        questions = {identity(q.sentence): q for some in reviewed for q in some}
        if not (self.oracle and questions):
            return {}
        if not self.partial:
            return dict(zip(questions, self.oracle.ask(list(questions.values())), strict=True))
        interviews = [agenda.interviews[key] for key in questions]
        conduct(interviews, self.oracle, self.budget.parts(self.spent), self.jobs)
        return {key: one.result for key, (_, one) in zip(questions, interviews, strict=True)}

    def update(
        self, questions: Sequence[Sequence[Question]], answers: Sequence[Sequence[Answer | None]]
    ) -> None:
        """Learn each parser's answers, and record the round. The sentences leave the pool."""
        cast, recipe, number = self.cast, self.cast.recipe, self.round
        given = [{identity(a.tree): a for a in some if a} for some in answers]
        paid = {key: a for n, own in enumerate(given) if cast.reviews(n) for key, a in own.items()}
        for a in paid.values():
            costs = a.parts, 1, a.missing + a.spurious, a.missing, a.spurious, len(a.tree)
            self.spent.update(dict(zip(SPENT, costs, strict=True)))
        revising = recipe.relabel > 0 and number % recipe.relabel == 0
        if revising:
            models = [student.model for student in (*cast.students, *cast.advisers)]
            revised = teaching.relabelled(self.students, models, recipe, self.jobs)
            for student, lessons in zip(self.students, revised, strict=True):
                student.count(student.lessons, -1)
                student.lessons, student.revision = [], number
                student.learn(lessons, self.course, train=False)
        for n, (student, own) in enumerate(zip(self.students, given, strict=True)):
            if not student.fixed:
                people = paid if recipe.share else own if cast.reviews(n) else {}
                lessons = teaching.answered(list(people.values()), student, recipe, self.jobs)
                lessons += [
                    teaching.taught(a.tree, recipe) for k, a in own.items() if k not in people
                ]
                student.learn(lessons, self.course, train=not revising)
                if revising:
                    student.model = student.afresh(self.course.labelled, self.course)
            self._record(student, number)
        self.pool.remove(identity(question.sentence) for some in questions for question in some)

    def run(self, rounds: int | None = None) -> Iterator[int]:
        """Go on to the given round, or until there is reason to stop. Yields each one's number."""
        recipe, advised = self.cast.recipe, False
        rounds, self.ending = self.last_round(rounds), ""
        if not self.round:
            self.begin()
            yield 0
        while self.round <= rounds and not self.ending:
            if not self.pool and not recipe.relabel:
                self.ending = "The pool ran out"
            elif recipe.stop and self.advice:
                self.ending = f"Annotation stopped paying ({self.advice})"
            elif self.budget.left(self.spent) <= 0 or not self.step():
                self.ending = "The budget was spent"
            else:
                if self.round > rounds:
                    self._assess_last()
                yield self.round - 1
                if not (advised or recipe.stop) and (advised := bool(self.advice)):
                    log.info("More annotation may not pay: %s.", self.advice)
        self._assess_last()
        if self.ending:
            log.info("%s after round %d.", self.ending, self.round - 1)

    def last_round(self, rounds: int | None) -> int:
        """The round to stop at: by default the recipe's or, with a budget in all, none."""
        if rounds is not None:
            return rounds
        return self.round + len(self.pool) if self.budget.total else self.cast.recipe.rounds

    def _accuracy(self, model: Model, trees: Sentences | None) -> float | None:
        return accuracy(model, trees, self.jobs, self.metric) if trees else None

    def _assess_last(self) -> None:
        for n, student in enumerate(self.students, -len(self.students)):
            if self.test and self.curve[n].score is None:
                score = self._accuracy(student.finished(self.course), self.test)
                self.curve[n] = attrs.evolve(self.curve[n], score=score)

    def _record(self, student: Student, number: int) -> None:
        costs = {k: self.spent[k] for k in SPENT} | {k: student.costs[k] for k in LEARNED}
        if student.fixed and number:
            scores = attrs.asdict(self.curve[self.students.index(student)])
            scores |= {"score": None} if number % self.assess_every else {}
        else:
            scores = self._judge(student, number)
        scores |= {"round": number, "model": student.name, "kept": student.kept_round, **costs}
        scores["seconds"] = time.perf_counter() - self.started
        self.curve.append(Round(**scores))

    def _judge(self, student: Student, number: int) -> dict[str, Any]:
        """Score a student's model, and keep it if it is the best."""
        course, held_out, trusted = self.course, None, not self._wary
        dev = self._accuracy(student.model, self.dev)
        if course.held_out:
            held_out, trusted = keeping.judge(student, course, self.metric, self.cast.recipe.margin)
        level = dev or held_out or 0.0
        keep = not number or (trusted and (held_out is not None or level >= student.best))
        due = number % self.assess_every == 0
        model = student.model
        if course.held_out and not number:
            model = student.afresh(self.labelled, course)
        elif keep or (due and self.test):
            model = student.finished(course)
        if keep:
            student.kept, student.kept_round, student.best = model, number, max(level, student.best)
        return {
            "score": self._accuracy(model, self.test) if due else None,
            "dev_score": dev,
            "held_out_score": held_out,
            "estimate": spending.estimate(student.model, self._probe, self.jobs),
        }

"""The first half of a round: draw candidates, parse, score, select, and put the questions."""

from __future__ import annotations

import itertools
from collections.abc import Mapping, Sequence

import attrs
import numpy as np

from semiparse.core import registry
from semiparse.core.annotation import identity
from semiparse.core.cast import Cast
from semiparse.core.data import Sentence, Tree
from semiparse.core.errors import SetupError
from semiparse.core.interfaces import Candidates, Question, Selector
from semiparse.core.interviews import Interview, together
from semiparse.core.model import Model
from semiparse.core.pool import Pool
from semiparse.core.spending import Budget
from semiparse.core.survey import Survey


def chosen(
    selector: Selector, candidates: Candidates, n: int, rng: np.random.Generator
) -> list[int]:
    """What a selector picks, checked."""
    picks = [int(pick) for pick in selector.select(candidates, n, rng)]
    valid = set(picks).intersection(range(len(candidates.sentences)))
    if len(valid) != len(picks) or len(picks) > n:
        name = registry.name_of("selector", selector)
        raise SetupError(f"the selector {name!r} must pick at most {n} different candidates")
    return picks


@attrs.define
class Agenda:
    """What a round means to do."""

    questions: list[list[Question]] = attrs.Factory(list)
    """For each student."""
    interviews: dict[str, tuple[Model, Interview]] = attrs.Factory(dict)
    """By `identity`, how to go on after the first question about a sentence's parts."""
    unaffordable: bool = False
    """Whether the budget had no room for the most wanted sentence."""


class Chooser:
    """Makes one round's `Agenda`."""

    def __init__(self, cast: Cast, number: int, partial: bool, seed: int, jobs: int | None) -> None:
        self._cast, self._number, self._partial, self._jobs = cast, number, partial, jobs
        self._rng = np.random.default_rng([seed, number])
        self._taught: dict[tuple[int, int], Tree | None] = {}

    def _look_at(self, sentences: Sequence[Sentence]) -> None:
        cast = self._cast
        models = [student.model for student in (*cast.students, *cast.advisers)]
        needs = cast.recipe.needs | (cast.recipe.doubts_need if self._partial else set())
        self._survey = Survey(models, sentences, needs, self._jobs)

    def _teacher(self, student: int) -> int:
        return self._cast.recipe.teacher_of(student, len(self._cast.students))

    def _teach(self, student: int, positions: Sequence[int]) -> list[Tree | None]:
        cast, teacher = self._cast, self._teacher(student)
        partial = cast.students[student].takes_partial and not cast.reviews(student)
        for position, panel in zip(positions, self._survey.panels(positions), strict=True):
            if (student, position) not in self._taught:
                self._taught[student, position] = cast.recipe.teach(
                    panel, student, teacher, partial
                )
        return [self._taught[student, position] for position in positions]

    def again(self, pool: Pool, asked: Sequence[Sequence[str]]) -> Agenda:
        """The agenda of a round whose sentences are settled."""
        self._look_at(pool.find(itertools.chain(*asked)))
        places = {identity(sentence): n for n, sentence in enumerate(self._survey.sentences)}
        picks = [[places[key] for key in keys if key in places] for keys in asked]
        return self._agenda(picks, Budget(), {"parts": 0})

    def afresh(
        self, pool: Pool, candidates: int, batch: int, budget: Budget, spent: Mapping[str, int]
    ) -> Agenda:
        """The agenda of a new round."""
        cast, rng = self._cast, self._rng
        drawn = cast.selector.draw(len(pool), min(candidates, len(pool)), rng) if pool else ()
        self._look_at(sentences := [pool[number] for number in drawn])
        scores, picks = self._scores(), []
        for number, student in enumerate(cast.students):
            open_ = [] if student.fixed else list(range(len(sentences)))
            if not cast.reviews(number) and "scores" in cast.selector.needs:
                open_ = list(itertools.compress(open_, self._teach(number, open_)))
            own, teachers = scores[number][open_], scores[self._teacher(number)][open_]
            offer = Candidates([sentences[n] for n in open_], own, teachers, cast.scorer.trusts)
            found = chosen(cast.selector, offer, batch, rng) if open_ else []
            picks.append([open_[pick] for pick in found])
        return self._agenda(picks, budget, spent)

    def _scores(self) -> list[np.ndarray]:
        cast, sentences = self._cast, self._survey.sentences
        if "scores" not in cast.selector.needs:
            return [self._rng.random(len(sentences)) for _ in cast.students]
        if cast.oracle and "gold" in cast.scorer.needs:
            trees = cast.oracle.trees([Question(sentence, None) for sentence in sentences])
            sentences = [tree or sentence for tree, sentence in zip(trees, sentences, strict=True)]
        return self._survey.scores(len(cast.students), cast.scorer, sentences)

    def _agenda(self, picks: list[list[int]], budget: Budget, spent: Mapping[str, int]) -> Agenda:
        cast, survey, agenda = self._cast, self._survey, Agenda()
        survey.panels(sorted(set(itertools.chain(*picks))))
        # The students take turns, and a sentence that both want is one question.
        turns = sorted((rank, n, p) for n, own in enumerate(picks) for rank, p in enumerate(own))
        asking: dict[int, tuple[Question, int]] = {}
        for _, student, position in turns:
            if cast.reviews(student) and position not in asking:
                asking[position] = self._question(student, position, agenda)
        wanted = [(len(question.sentence), parts) for question, parts in asking.values()]
        afforded = set(list(asking)[: budget.affords(wanted, spent)])
        agenda.unaffordable = bool(asking) and not afforded
        for student, own in enumerate(picks):
            if cast.reviews(student):
                agenda.questions.append([asking[n][0] for n in own if n in afforded])
            else:
                pairs = zip(own, self._teach(student, own), strict=True)
                questions = [Question(survey.sentences[n], t, round=self._number) for n, t in pairs]
                agenda.questions.append(questions)
        return agenda

    def _question(self, student: int, position: int, agenda: Agenda) -> tuple[Question, int]:
        """The first question about a sentence, and how many parts it is likely to cost."""
        recipe, teacher = self._cast.recipe, self._teacher(student)
        (panel,), sentence = self._survey.panels([position]), self._survey.sentences[position]
        parse, others = panel[teacher], panel[:teacher] + panel[teacher + 1 :]
        proposal = self._teach(student, [position])[0] or parse.tree
        question = Question(sentence, proposal, round=self._number)
        parts = len(sentence) if parse.failed else len(proposal.parts)
        if self._partial:
            # A failed parse has no marginals to go by, so its whole tree is asked for.
            if not parse.failed and (doubts := recipe.doubts(parse, others, ())):
                about, parts = together(doubts, recipe.at_once), len(doubts)
                question = attrs.evolve(question, proposal=parse.tree, about=about)
            interview = Interview(recipe, question, parse, others)
            agenda.interviews[identity(sentence)] = self._survey.models[teacher], interview
        return question, parts

"""Lessons from machines: teachers' trees, and the completions of people's partial ones."""

from __future__ import annotations

from collections.abc import Sequence

import attrs

from semiparse.core.data import PERSON, Tree
from semiparse.core.interfaces import Answer, Recipe
from semiparse.core.interviews import completed
from semiparse.core.model import Model
from semiparse.core.students import Lesson, Student
from semiparse.core.survey import Survey


def taught(tree: Tree, recipe: Recipe) -> Lesson:
    """The lesson in a teacher's tree."""
    source = "model" if tree.source == PERSON else tree.source
    return Lesson(None, attrs.evolve(tree, weight=tree.weight * recipe.weight, source=source))


def answered(
    answers: Sequence[Answer], student: Student, recipe: Recipe, jobs: int | None
) -> list[Lesson]:
    """The lessons in people's answers. The student completes partial trees, if it needs to."""
    weight = recipe.completion_weight if student.takes_partial else recipe.completed_weight
    needed = weight and "constraints" in student.model.parser.offers
    open_ = [a.tree for a in answers if needed and not (a.tree.complete or a.completed)]
    made = iter(completed(student.model, open_, jobs) if open_ else ())
    lessons = []
    for answer in answers:
        known, guess = answer.tree, None
        if not known.complete and (guess := answer.completed or next(made, None)):
            source = student.name if guess.source == PERSON else guess.source
            guess = attrs.evolve(guess, weight=known.weight * weight, source=source)
        if known.source != PERSON:
            known = attrs.evolve(known, source=PERSON)
        lessons.append(Lesson(known, guess))
    return lessons


def relabelled(
    students: Sequence[Student], models: Sequence[Model], recipe: Recipe, jobs: int | None
) -> list[list[Lesson]]:
    """Each student's lessons, with the guesses that today's models make.

    Where a teacher now has no tree to give, the sentence is left out.
    """
    guesses = {g.words: g for s in students for known, g in s.lessons if g and not known}
    tags = any("tags" in model.parser.needs for model in models)
    sentences = [attrs.evolve(g.bare(tags=tags), weight=1.0) for g in guesses.values()]
    survey = Survey(models, sentences, recipe.needs, jobs)
    panels = dict(zip(guesses, survey.panels(range(len(sentences))), strict=True))
    revised = []
    for number, student in enumerate(students):
        teacher = recipe.teacher_of(number, len(students))
        open_ = [known for known, guess in student.lessons if known and guess]
        made = iter(completed(models[teacher], open_, jobs) if open_ else ())
        lessons = []
        for known, guess in student.lessons:
            if known:
                new = guess and next(made)
                guess = attrs.evolve(new, weight=guess.weight) if new and guess else guess
                lessons.append(Lesson(known, guess))
            elif guess and (
                tree := recipe.teach(panels[guess.words], number, teacher, student.takes_partial)
            ):
                lessons.append(taught(tree, recipe))
        revised.append(lessons)
    return revised

"""The components of a loop, made from their names and checked against each other."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from semiparse.core import registry
from semiparse.core.data import Formalism
from semiparse.core.errors import SetupError, unknown
from semiparse.core.interfaces import Oracle, Recipe, Scorer, Selector
from semiparse.core.options import with_settings
from semiparse.core.pipeline import check_scorer
from semiparse.core.students import Student
from semiparse.core.training import Trainer


class Cast(NamedTuple):
    """Who takes part in a loop."""

    recipe: Recipe
    students: list[Student]
    advisers: list[Student]
    scorer: Scorer
    selector: Selector
    oracle: Oracle | None

    def reviews(self, student: int) -> bool:
        """Whether the oracle is asked about the sentences that are chosen for a student."""
        return self.oracle is not None and self.recipe.reviews(student)


def assemble(
    name: str,
    models: Sequence[Any],
    given: Mapping[str, Any],
    settings: Mapping[str, Any] | None,
    partial: bool,
    formalism: Formalism | None = None,
    seed_trees: int = 0,
) -> Cast:
    """The recipe's components, but for any ``given`` scorer, selector or oracle.

    A grammar that can learn either kind of tree takes the others' kind, or else ``formalism``.
    """
    usual = registry.find("loop", name)
    if len(models) < usual.models or (len(models) > usual.models and not usual.takes_more):
        more = " or more" * usual.takes_more
        raise SetupError(f"{name} takes {usual.models}{more} model(s), not {len(models)}")
    plans = [Trainer.plan(model) for model in models]
    wanted = {kind: value or getattr(usual, kind) for kind, value in given.items()}
    if partial and not given["scorer"]:
        wanted["scorer"] = usual.partial_scorer or usual.scorer
    if given["scorer"] and not given["selector"]:
        wanted["selector"] = usual.scored_selector or usual.selector
    scorer = wanted["scorer"]
    if "gold" in (registry.find("scorer", scorer) if isinstance(scorer, str) else scorer).needs:
        wanted["oracle"] = wanted["oracle"] or usual.examiner
    rest = [("loop", name), *((kind, value) for kind, value in wanted.items() if value)]
    made = registry.resolve([*(c for plan in plans for c in plan), *rest], settings)
    recipe, scorer, selector = made[3 * len(plans) :][:3]
    oracle = made[-1] if wanted["oracle"] else None

    students: list[Student] = []
    for number, plan in enumerate(plans):
        trainer = Trainer.of(plan, made[3 * number : 3 * number + 3])
        model = trainer.start
        twins = sum(student.model.name == model.name for student in students)
        own = f"{model.name}-{number + 1}" if twins else model.name
        students.append(Student(own, trainer, model, model, twins=twins))
    recipe = recipe.suited_to([student.model.grammar for student in students], seed_trees)
    _fix(students, _entries(recipe.fixed))
    advisers = list(map(_adviser, _entries(recipe.advisers)))
    kinds = [student.model.grammar.formalism for student in (*students, *advisers)]
    for student in (*students, *advisers):
        student.trainer = student.trainer.for_formalism(next(filter(None, kinds), formalism))
        student.model = student.kept = student.trainer.start
    cast = Cast(recipe, students, advisers, scorer, selector, oracle)
    _check(name, cast, partial)
    return cast


def _entries(text: object) -> list[str]:
    return [entry.strip() for entry in str(text or "").split(",") if entry.strip()]


def _fix(students: Sequence[Student], names: Sequence[str]) -> None:
    known = {key: s for n, s in enumerate(students, 1) for key in (s.name, str(n))}
    for name in names:
        if name not in known:
            raise unknown("model to keep fixed", name, known)
        known[name].fixed = True
    if all(student.fixed for student in students):
        raise SetupError("with every model fixed, none would learn")


def _adviser(entry: str) -> Student:
    name, settings = with_settings(entry)
    plan = Trainer.plan(name)
    trainer = Trainer.of(plan, registry.resolve(plan, settings))
    return Student(name, trainer, trainer.start, trainer.start, fixed=True)


def _check(name: str, cast: Cast, partial: bool) -> None:
    recipe, students, advisers, scorer, selector, oracle = cast
    everyone = [*students, *advisers]
    if len({student.model.grammar.formalism for student in everyone}) > 1:
        raise SetupError("the models must all be for the same kind of tree")
    if "others" in selector.needs and len(students) < 2:
        cause = "compares a teacher with its student, so it needs two models"
        raise SetupError(f"the selector {registry.name_of('selector', selector)!r} {cause}")
    if "scores" in selector.needs:
        offers = (oracle.offers if oracle else frozenset()) | (
            {"others"} if everyone[1:] else set()
        )
        for student in everyone if "others" in scorer.needs else students:
            check_scorer(student.model.parser, offers, scorer)
    asks = any(cast.reviews(n) and not s.fixed for n, s in enumerate(students))
    if oracle and not asks and "gold" not in scorer.needs:
        raise SetupError(f"{name} asks no oracle about these models' trees; leave out --oracle")
    if partial and not (asks and recipe.asks_parts):
        raise SetupError(f"{name} asks no questions about parts; leave out --partial")
    if partial and oracle and not oracle.answers_parts:
        raise SetupError(
            f"the oracle {registry.name_of('oracle', oracle)!r} takes only whole trees, and each "
            "question of --partial depends on the last answer; leave out --partial"
        )
    needs = recipe.needs | ({"marginals", "constraints"} if partial else set())
    for student in everyone:
        if lacking := ", ".join(sorted(needs - student.model.parser.offers)):
            what = f"{name} with {'--partial' if partial else 'these options'}"
            raise SetupError(f"{what} needs {lacking}, which {student.name} does not offer")

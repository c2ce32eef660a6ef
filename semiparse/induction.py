"""Learning with no trees. This stands outside the core because it names the default plugins."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NoReturn

if TYPE_CHECKING:
    from semiparse.core.files import StrPath
    from semiparse.core.inputs import Sentences
    from semiparse.core.interfaces import Grammar, Learner
    from semiparse.core.model import Model, ModelLike

MODEL = "universal"
"""The default, if no learner is named either."""
PLAIN_MODEL = "dmv"
"""For a learner that names no `grammar`, so that it runs as it was published."""
LEARNER = "em"
"""For a grammar that has no `default_inducer`."""


def induce(
    sentences: Sentences,
    *,
    model: ModelLike | None = None,
    learner: str | Learner | None = None,
    settings: Mapping[str, Any] | None = None,
    seed: int = 0,
    jobs: int | None = None,
    report: StrPath | None = None,
) -> Model:
    """Like `train`, but from words and tags alone: no head or bracket reaches the learner."""
    from semiparse.core.inputs import sentences_of
    from semiparse.core.model import Model, components_of
    from semiparse.core.registry import resolve
    from semiparse.core.training import train

    grammar, parser = components_of(model or _model_for(learner))
    start = Model(grammar, *resolve([("parser", parser)], None))
    learner = learner or _inducer(grammar) or _refuse(start)
    bare = (s.bare(tags=True) if s.formalism else s for s in sentences_of(sentences, "tags"))
    return train(
        start, bare, learner=learner, settings=settings, seed=seed, jobs=jobs, report=report
    )


def _model_for(learner: str | Learner | None) -> str:
    from semiparse.core.registry import find

    if learner is None:
        return MODEL
    named = find("learner", learner) if isinstance(learner, str) else learner
    return named.grammar or PLAIN_MODEL


def _inducer(grammar: Grammar | type[Grammar]) -> str | None:
    from semiparse.core.registry import find

    if grammar.default_inducer:
        return grammar.default_inducer
    return LEARNER if find("learner", LEARNER).needs <= grammar.offers else None


def _refuse(model: Model) -> NoReturn:
    from semiparse.core.errors import SetupError
    from semiparse.core.registry import working

    able = ", ".join(entry.name for entry, cls in working("grammar") if _inducer(cls))
    raise SetupError(f"{model.name} cannot be learned without trees. These can: {able}.")

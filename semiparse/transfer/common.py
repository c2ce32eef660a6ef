"""What both kinds of transfer do with their sentences, settings and trainers."""

from __future__ import annotations

import difflib
import itertools
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, TypeVar

from semiparse.core import registry
from semiparse.core.data import DependencyTree, Sentence
from semiparse.core.errors import InputError, Place, SetupError, unknown
from semiparse.core.inputs import Sentences, sentences_of
from semiparse.core.interfaces import Learner
from semiparse.core.model import ModelLike
from semiparse.core.options import converted, is_trained, options_of
from semiparse.core.training import Trainer
from semiparse.transfer import MODEL

T = TypeVar("T")
S = TypeVar("S", bound=Sentence)

UNIVERSAL_TAGS = frozenset(
    {"ADJ", "ADV", "INTJ", "NOUN", "PROPN", "VERB", "PUNCT", "SYM", "X"}
    | {"ADP", "AUX", "CCONJ", "DET", "NUM", "PART", "PRON", "SCONJ"}
)


def own_options(cls: type[T], settings: Mapping[str, Any] | None) -> tuple[T, dict[str, Any]]:
    """The options of a method, and the settings that are left for its model."""
    rest = dict(settings or {})
    own = {key: rest.pop(key) for key in list(rest) if key.replace("-", "_") in options_of(cls)}
    for key in rest:
        if difflib.get_close_matches(key, options_of(cls), cutoff=0.8):
            raise unknown("option", key, options_of(cls))
    return cls(**converted(cls, own)), rest


def trainer_for(
    model: ModelLike,
    learner: str | Learner | None,
    settings: Mapping[str, Any],
    effort: float,
    **preferred: Any,
) -> Trainer:
    """A trainer whose new grammar takes those of the preferred options that it has.

    Only the default model is given the effort: it fits noisy trees too well in its usual time.
    """
    plan = Trainer.plan(model, learner)
    grammar = plan[0][1]
    if grammar.for_formalism("dependency").formalism != "dependency":
        name = registry.name_of("grammar", grammar)
        raise SetupError(f"transfer needs a dependency model, such as {MODEL}; {name} is not one")
    has = () if is_trained(grammar) else options_of(type(grammar))
    preferred = {key: value for key, value in preferred.items() if key in has}
    if model == MODEL and learner in (None, grammar.default_learner):
        preferred["effort"] = effort
    trainer = Trainer.of(plan, registry.resolve(plan, {**preferred, **settings}))
    return trainer.for_formalism("dependency")


def source_trees(source: Sentences) -> Iterator[DependencyTree]:
    """A source's trees, without the subtypes of their labels, which belong to one language."""
    place, arcs = None, False
    for tree in sentences_of(source):
        if not isinstance(tree, DependencyTree):
            cause = "a source needs dependency trees; semiparse parse or convert can write them"
            raise InputError(cause, tree.place)
        if tree.record is None:  # readers have checked their own
            tree.validate()
        place, arcs = place or tree.place, arcs or bool(tree.parts)
        yield tree
    if not arcs:
        where = Place(str(source)) if isinstance(source, str | os.PathLike) else place
        raise InputError("this source has no arcs; the trees come first, then the target", where)


def first_words(sentences: Iterable[S], words: float) -> list[S]:
    """Sentences from the start, until they have so many words."""
    listed = list(sentences)
    before = itertools.accumulate(map(len, listed), initial=0)
    return [sentence for sentence, total in zip(listed, before, strict=False) if total < words]


def is_tagged(sentences: Sequence[Sentence]) -> bool:
    """Whether every word has a tag."""
    return not any(None in sentence.tags for sentence in sentences)


def several(sources: Sentences | Iterable[Sentences]) -> list[Sentences]:
    """One source or a list of them, as a list. A source is a path, or trees."""
    if isinstance(sources, str | os.PathLike | Sentence):
        return [sources]
    rest: Iterator[Any] = iter(sources)
    if (first := next(rest, None)) is None:
        raise InputError("there is no source to learn from")
    whole = itertools.chain([first], rest)
    return [whole] if isinstance(first, Sentence) else list(whole)

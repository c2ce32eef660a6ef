"""The settings and the models that a new workbench starts with."""

from __future__ import annotations

from collections.abc import Sequence
from typing import get_args

import attrs

from semiparse.core.data import ConstituencyTree, Formalism, Sentence
from semiparse.core.errors import SetupError, unknown
from semiparse.core.formats import brackets, conllu, corpus_search
from semiparse.core.model import Model, ModelLike, components_of
from semiparse.core.options import is_trained
from semiparse.core.pipeline import untagged
from semiparse.core.registry import resolve
from semiparse.core.tagset import PENN
from semiparse.workbench.inventory import Inventory
from semiparse.workbench.learning import STAND_IN
from semiparse.workbench.settings import DEFAULT_MODELS, Settings


def usual_settings(formalism: Formalism, sentences: Sequence[Sentence]) -> Settings:
    """The defaults for a kind of tree, with the conventions of any bracketed trees."""
    first = next((s for s in sentences if isinstance(s, ConstituencyTree)), None)
    format = conllu.FORMAT if formalism == "dependency" else brackets.FORMAT
    record = first and brackets.record_of(first)
    if (
        record
        and isinstance(record.dialect, corpus_search.CorpusSearch)
        and formalism != "dependency"
    ):
        format = corpus_search.FORMAT
    name = "ud" if formalism == "dependency" else "penn"
    lists = (
        Inventory.bundled(f"{name}-{what}", closed=name == "ud") for what in ("labels", "tags")
    )
    labels, tags = lists
    return Settings(formalism, labels, tags, first.tagset if first else PENN, format.name, [])


def first_settings(
    sentences: Sequence[Sentence],
    formalism: Formalism | None,
    models: Sequence[ModelLike],
    seed: int,
) -> tuple[Settings, list[ModelLike], dict[str, Model]]:
    """The settings, what each parser starts from, and the models that must be stored."""
    if formalism not in (None, *get_args(Formalism)):
        raise unknown("kind of tree", str(formalism), get_args(Formalism))
    if len(models) > 2:
        raise SetupError("a workbench has one model, or two for corrected co-training")
    made = [
        Model(grammar, *resolve([("parser", parser)], None))
        for grammar, parser in map(components_of, models)
    ]
    kinds = [
        formalism,
        *(model.grammar.formalism for model in made),
        *(s.formalism for s in sentences),
    ]
    formalism = next(filter(None, kinds), None) or "dependency"
    starts: list[ModelLike] = []
    kept = {}
    for number, (model, given) in enumerate(zip(made, models, strict=True)):
        if model.grammar.for_formalism(formalism).formalism != formalism:
            raise SetupError(f"{model.name} makes {model.grammar.formalism} trees, not {formalism}")
        needs_tags = "tags" in model.parser.needs
        if model.metric == "UAS" or (needs_tags and is_trained(model.grammar)):
            # It cannot learn labels or tags, so it only proposes until a model that can is better.
            if len(made) > 1 or not is_trained(model.grammar):
                raise SetupError(
                    f"{model.name} cannot learn labelled trees from words; "
                    "it can only be the one starting model, as a file"
                )
            kept[STAND_IN] = model
        elif needs_tags and (bare := next((s for s in sentences if None in s.tags), None)):
            raise untagged(bare, model.name)
        elif is_trained(model.grammar):
            starts.append(kept.setdefault(f"start-{number}", model))
        elif isinstance(given, str):
            starts.append(given)
        else:
            raise SetupError("give an untrained model by its name, and its options as settings")
    starts = starts or [DEFAULT_MODELS[formalism]]
    names = [start.name if isinstance(start, Model) else str(start) for start in starts]
    return attrs.evolve(usual_settings(formalism, sentences), models=names, seed=seed), starts, kept

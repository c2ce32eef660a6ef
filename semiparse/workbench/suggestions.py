"""The models that propose trees, and how a draft is parsed again around its locks."""

from __future__ import annotations

import json
import re
import time
from collections.abc import Iterator, Mapping, Set

import attrs

from semiparse.core.annotation import slot
from semiparse.core.data import FALLBACK, Part
from semiparse.core.model import Model, load
from semiparse.core.modelfile import EXTENSION
from semiparse.core.parse import Parse
from semiparse.core.survey import Recorded
from semiparse.workbench.draft import IMPORTED, Draft, Lock, Mark
from semiparse.workbench.editing import rules_of
from semiparse.workbench.editing.arcs import with_relations
from semiparse.workbench.learning import is_stand_in
from semiparse.workbench.settings import Settings
from semiparse.workbench.store import Store

MODELS = "models"
MAX_PARSED = 250
"""Longer sentences get no suggestions."""
_SURE = 0.95
_OURS = re.compile(rf"\.?[0-9]{{19}}-[0-9]{re.escape(EXTENSION)}(\.\w+\.tmp)?").fullmatch


def publish(store: Store, models: Mapping[str, Model], digest: str = "") -> None:
    """Make some models, by name, the ones that propose. ``digest`` says what they learned from."""
    stamp = time.time_ns()
    files = {name: f"{stamp}-{number}{EXTENSION}" for number, name in enumerate(models)}
    for name, model in models.items():
        model.save(store.folder / MODELS / files[name])
    with store.writing() as db:
        earlier = json.loads(db.meta("published") or "{}").get("files", {})
        db.set_meta("published", json.dumps({"files": files, "digest": digest}))
    for path in (store.folder / MODELS).glob("*"):
        in_use = path.name in (*files.values(), *earlier.values())
        if _OURS(path.name) and not in_use:
            path.unlink()


class Proposers:
    """The published models. If their files are missing, the trainer makes them again."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._published: str | None = None
        self.models: dict[str, Model] = {}
        self.digest = ""

    def refresh(self) -> bool:
        """Load any newer models, and say whether there were some. Others may parse meanwhile."""
        with self._store.reading() as db:
            published = db.meta("published")
        if published == self._published:
            return False
        self._published, fields = published, json.loads(published)
        paths = {name: self._store.folder / MODELS / file for name, file in fields["files"].items()}
        if not all(path.is_file() for path in paths.values()):
            return False
        models = {name: load(path) for name, path in paths.items()}
        for model in models.values():
            if "tags" not in model.parser.needs:  # whatever is lazy is done before a person waits
                list(model.parse([["a", "b"]], jobs=1))
        self.models, self.digest = models, fields["digest"]
        return True

    def suggest(self, draft: Draft, settings: Settings, teacher: int = 0) -> Draft:
        """The draft with new suggestions around its locks, by the model that made its last ones."""
        models = self.models
        if not models or len(draft.words) > MAX_PARSED:
            return draft
        name = next(iter(models))
        if is_stand_in(name):
            return _shared(draft, settings, name, *models.values())
        name = draft.suggester if draft.suggester in models else [*models][teacher % len(models)]
        return mended(draft, settings, models[name], name)


def _shared(
    draft: Draft, settings: Settings, name: str, stand_in: Model, own: Model | None = None
) -> Draft:
    """A stand-in's tree, with the tags and labels that it lacks from the model in training."""
    if own is None or draft.suggester == IMPORTED:
        return mended(draft, settings, own or stand_in, name)
    if (filled := mended(draft, settings, own, name)) is draft:
        return draft
    words = filled.words
    tagged = attrs.evolve(draft.decided(), words=[word._replace(sure=True) for word in words])
    draft = mended(tagged, settings, stand_in, name)
    marks = list(draft.marks)
    if stand_in.metric == "UAS":
        heads = [mark._replace(lock=mark.lock or Lock.SHAPE) for mark in marks]
        labelled = mended(attrs.evolve(draft, marks=heads), settings, own, name).marks
        labels = {mark.b: mark.label for mark in labelled}
        marks = [mark._replace(label=labels[mark.b]) for mark in marks]
    return attrs.evolve(draft, words=words, marks=marks, suggester=name)


def mended(draft: Draft, settings: Settings, model: Model, name: str) -> Draft:
    """What is undecided in a draft, filled in by a model. Proposals that were imported stay."""
    imported = draft.suggester == IMPORTED
    given = draft if imported else draft.decided()
    known = given.tree(settings.formalism, settings.tagset)
    tagged, labelled = None not in known.tags, all(mark.label for mark in given.marks)
    if (known.complete and labelled) if tagged else "tags" in model.parser.needs:
        return draft
    keeps = "constraints" in model.parser.offers
    (parse,) = model.parse_batch([known], given_tags=True, given_parts=keeps)
    words = [
        word if word.tag else word._replace(tag=tag)
        for word, tag in zip(given.words, parse.tree.tags, strict=True)
    ]
    marks = given.marks
    if settings.formalism == "dependency" or not (draft.closed or imported):
        offered = _offered(parse, model, settings, set(draft.absent))
        if settings.formalism == "dependency":
            offered = with_relations(draft, offered, settings)
        marks = rules_of(settings).merged(marks, offered, settings)
    return attrs.evolve(draft, words=words, marks=marks, suggester=IMPORTED if imported else name)


def _offered(parse: Parse, model: Model, settings: Settings, absent: Set[Part]) -> Iterator[Mark]:
    weighed = "marginals" in model.parser.offers and not parse.failed
    shown = {slot(part) for part in parse.tree.parts}
    parse = Recorded(parse, frozenset({"marginals"} if weighed else ()))  # the likely parts alone
    ranked = settings.recipe.doubts(parse, (), ()) if weighed else ()
    # A weak model doubts nearly all, and marks on everything would point at nothing.
    doubts = [place for place in ranked if place in shown][: 1 + len(shown) // 4]
    for part in parse.tree.parts:
        if part.label != FALLBACK and not absent & {part, slot(part)}:
            belief = round(parse.marginals.get(part, 0.0), 3) if weighed else None
            doubtful = slot(part) in doubts and (belief or 0) < _SURE
            label = None if model.metric == "UAS" else part.label
            yield Mark(part[0], part[1], label, Lock.NONE, belief, doubtful)

"""A workbench that trains nothing, and holds the questions of a loop outside it."""

from __future__ import annotations

import random
from collections.abc import Sequence
from pathlib import Path

import attrs

from semiparse.core.annotation import identity
from semiparse.core.data import PERSON, Sentence, Tree
from semiparse.core.interfaces import Question
from semiparse.core.model import load
from semiparse.workbench.defaults import usual_settings
from semiparse.workbench.draft import Draft
from semiparse.workbench.importing import arrivals
from semiparse.workbench.project import created
from semiparse.workbench.store import FILE, Store
from semiparse.workbench.suggestions import publish
from semiparse.workbench.verdicts import verdict_on


def _key(stored: str) -> str:
    return identity(Sentence(Draft.load(stored).forms))


def pose(folder: Path, questions: Sequence[Question], models: Sequence[Path]) -> None:
    """Add the questions that are new. The first of the model files mends their proposals."""
    asked = [question.proposal or question.sentence for question in questions]
    if not (folder / FILE).exists():
        settings = usual_settings(asked[0].formalism or "dependency", asked)
        lists = {k: attrs.evolve(getattr(settings, k), closed=False) for k in ("labels", "tags")}
        with created(folder, attrs.evolve(settings, **lists)):
            pass
    with Store(folder) as store:
        with store.writing() as db:
            known = [_key(stored) for (stored,) in db.all("SELECT draft FROM sentences")]
            new = list({identity(s): s for s in asked if identity(s) not in known}.values())
            made = arrivals(new, store.settings, review=True)
            for n, (sentence, arrival) in enumerate(zip(new, made, strict=True), len(known) + 1):
                source = "model" if sentence.source == PERSON else sentence.source
                draft = attrs.evolve(
                    arrival.draft, suggester=source if sentence.formalism else None
                )
                cells = {"name": arrival.name or f"question-{n}", "split": "train"}
                db.add_sentence(draft, random.Random(n), **cells, document=n, position=n, lot=n)
        if new and models:
            model = load(models[0])
            publish(store, {model.name: model})


def answers(folder: Path) -> dict[str, Tree | None]:
    """By `identity`, the tree for each question that is dealt with.

    There is none if the sentence was skipped or left unfinished, or its words were changed.
    """
    if not (folder / FILE).exists():
        return {}
    found: dict[str, Tree | None] = {}
    with Store(folder) as store, store.reading() as db:
        formalism, tagset = store.settings.formalism, store.settings.tagset
        for id, retired, stored in db.all("SELECT id, retired, draft FROM sentences"):
            copies, key = db.copies(id), _key(stored)
            verdict = None if retired else verdict_on(copies, formalism)
            if verdict and verdict.status == "accepted":
                tree = verdict.draft.tree(formalism, tagset)
                found[key] = tree if identity(tree) == key else None
            elif retired or any(copy.status != "open" for copy in copies.values()):
                found.setdefault(key, None)
    return found

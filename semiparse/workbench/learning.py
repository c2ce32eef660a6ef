"""What a workbench's parsers start from, what they may learn, and how they are trained."""

from __future__ import annotations

import hashlib
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import attrs

from semiparse.core.cast import Cast, assemble
from semiparse.core.data import Tree
from semiparse.core.interviews import completed
from semiparse.core.model import Model, ModelLike, load
from semiparse.core.modelfile import EXTENSION
from semiparse.core.options import is_trained
from semiparse.core.students import Student
from semiparse.workbench.settings import Settings
from semiparse.workbench.store import Connection, Store
from semiparse.workbench.verdicts import Entry, entries

ORACLE = "human"
STAND_IN = "stand-in"


def is_stand_in(name: str) -> bool:
    """Whether a published model is one that proposes but cannot learn."""
    return name.endswith(f"({STAND_IN})")


def keep_model(db: Connection, name: str, model: Model) -> None:
    """Store a model that could not be trained again from the workbench."""
    with tempfile.TemporaryDirectory() as folder:
        model.save(path := Path(folder, f"{name}{EXTENSION}"))
        db.insert("models", name=name, bytes=path.read_bytes())


def kept_model(store: Store, name: str) -> Model | None:
    """A model that `keep_model` stored."""
    with store.reading() as db:
        stored = db.one("SELECT bytes FROM models WHERE name = ?", name)
    if stored is None:
        return None
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, f"{name}{EXTENSION}")).write_bytes(stored)
        return load(path)


def cast_of(settings: Settings, models: Sequence[ModelLike]) -> Cast:
    """The components, checked against each other."""
    given = {"scorer": settings.scorer, "selector": settings.selector, "oracle": ORACLE}
    return assemble(settings.loop, models, given, settings.options, False, settings.formalism)


def starting_models(store: Store) -> list[ModelLike]:
    """For each parser, the model that it goes on from, or else its name."""
    return [kept_model(store, f"start-{n}") or name for n, name in enumerate(store.settings.models)]


class Material(NamedTuple):
    """All that people have decided, at one moment."""

    examples: dict[int, Tree]
    """By sentence, the whole and partial trees to train on."""
    accepted: dict[str, list[Entry]]
    """By split."""
    digest: str

    @staticmethod
    def of(db: Connection, settings: Settings) -> Material:
        """Read it. No dev or test sentence, nor any copy of one, is among the examples."""
        examples: dict[int, Tree] = {}
        accepted: dict[str, list[Entry]] = {"train": [], "dev": [], "test": []}
        digest = hashlib.sha256(repr((settings.models, settings.options)).encode())
        for entry in entries(db, settings.formalism):
            status, draft, _ = entry.verdict
            if status == "accepted" and (entry.split == "train" or not entry.repeated):
                accepted[entry.split].append(entry)
            if entry.split == "train" and status != "begun" and (draft.marks or draft.absent):
                tree = examples[entry.id] = draft.tree(settings.formalism, settings.tagset)
                digest.update(repr((tree, sorted(map(repr, tree.absent)))).encode())
        return Material(examples, accepted, digest.hexdigest())


def trained(
    student: Student,
    examples: Iterable[Tree],
    cast: Cast,
    seed: int,
    jobs: int | None,
    earlier: Model | None = None,
) -> Model | None:
    """A student's model after some examples, or None if it has nothing to go by.

    For a learner that takes only whole trees, a model of those completes the partial ones.
    """
    start = earlier or student.trainer.start
    whole: list[Tree] = []
    partial: list[Tree] = []
    for tree in examples:
        ready = tree.complete and all(part.label for part in tree.parts)
        (whole if ready or student.takes_partial else partial).append(tree)

    def after(trees: list[Tree], model: Model) -> Model:
        return student.trainer.train(trees, earlier=model, seed=seed, jobs=jobs)

    if not (is_trained(start.grammar) or any(part.label for t in whole for part in t.parts)):
        return None
    model = after(whole, start)
    if not partial or "constraints" not in model.parser.offers:
        return model
    weight = cast.recipe.completed_weight
    guesses = [attrs.evolve(t, weight=weight) for t in completed(model, partial, jobs) if t]
    return after(guesses if student.trainer.learner.incremental else whole + guesses, model)

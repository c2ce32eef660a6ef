"""Making a workbench, and adding to one."""

from __future__ import annotations

import contextlib
import itertools
import os
import shutil
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, get_args

import attrs

from semiparse.core.data import ConstituencyTree, Formalism, Sentence, Tree
from semiparse.core.errors import InputError, Place, SemiparseError, SetupError, log, unknown
from semiparse.core.files import StrPath, reason
from semiparse.core.formats import brackets, conllu, corpus_search
from semiparse.core.formats.base import Source
from semiparse.core.formats.text import FORMAT as RAW_TEXT
from semiparse.core.inputs import Sentences, sentences_of
from semiparse.core.model import Model, ModelLike, components_of
from semiparse.core.options import is_trained
from semiparse.core.pipeline import untagged
from semiparse.core.registry import resolve
from semiparse.core.tagset import PENN
from semiparse.workbench.coach import Coach
from semiparse.workbench.draft import Refusal
from semiparse.workbench.editing import clean
from semiparse.workbench.importing import arrivals, take_in, with_inventories
from semiparse.workbench.inventory import Inventory
from semiparse.workbench.learning import STAND_IN, cast_of, keep_model, starting_models
from semiparse.workbench.progress import Status, status
from semiparse.workbench.settings import DEFAULT_MODELS, Settings
from semiparse.workbench.store import FILE, Store


def init(
    folder: StrPath,
    text: Sentences = (),
    *,
    labelled: Sentences = (),
    dev: Sentences | int | None = None,
    test: Sentences | int | None = None,
    review: bool = False,
    add: bool = False,
    formalism: Formalism | None = None,
    models: ModelLike | Sequence[ModelLike] = (),
    labels: StrPath | None = None,
    tags: StrPath | None = None,
    scorer: str | None = None,
    selector: str | None = None,
    overlap: float | None = None,
    settings: Mapping[str, Any] | None = None,
    seed: int = 0,
    jobs: int | None = None,
) -> Status:
    """Make a workbench or, with ``add``, give one more text and other settings.

    Trees in ``text`` count as accepted or, with ``review``, as proposals. ``labelled`` are seed
    trees. ``dev`` and ``test`` are their sentences, or how many of the text to set aside.
    """
    folder = Path(folder)
    if (folder / FILE).exists() and not add:
        raise InputError("a workbench is here already; give --add to add to it", Place(str(folder)))
    listed: list[Any] = list(models) if isinstance(models, list | tuple) else [models]
    if add and (listed or formalism):
        raise SetupError(
            "a workbench keeps its kind of tree and its models; export it and init another"
        )
    if not 0 <= (overlap or 0) <= 1:
        raise SetupError(f"the overlap is a share between 0 and 1, not {overlap}")
    given = {"train": labelled, "dev": dev, "test": test, None: text}
    sizes = {k: v if isinstance(v, int | None) else 0 for k, v in given.items() if k}
    if any(size and size < 0 for size in sizes.values()):
        raise SetupError("dev and test cannot have fewer than no sentences")
    read = {k: list(sentences_of(v)) for k, v in given.items() if not isinstance(v, int | None)}
    for seed_tree in read["train"]:
        if not (isinstance(seed_tree, Tree) and (seed_tree.parts or seed_tree.complete)):
            raise InputError("a seed tree is needed here; give text as FILE", seed_tree.place)
    kept: dict[str, Model] = {}
    if add:
        with Store(folder) as store:
            chosen, starts = store.settings, starting_models(store)
    else:
        chosen, starts, kept = _first_settings(
            [*itertools.chain(*read.values())], formalism, listed, seed
        )
    changes: dict[str, Any] = {"scorer": scorer, "selector": selector, "overlap": overlap}
    changes |= {k: Inventory.read(v) for k, v in {"labels": labels, "tags": tags}.items() if v}
    changes["options"] = chosen.options | {k: str(v) for k, v in (settings or {}).items()}
    chosen = attrs.evolve(chosen, **{k: v for k, v in changes.items() if v is not None})
    cast_of(chosen, starts)
    arrived = [
        a
        for split, some in read.items()
        for a in arrivals(some, chosen, split, review=review and not split)
    ]
    defaults = {what for what in ("labels", "tags") if not (add or what in changes)}
    chosen = with_inventories(chosen, arrived, defaults)
    if trees := sum(arrival.whole and not arrival.split for arrival in arrived):
        log.info("The text's %s trees count as accepted; --review makes them proposals.", trees)

    def fill(store: Store) -> None:
        with store.writing() as db:
            db.set_meta("settings", chosen.dump())
            for name, model in kept.items():
                keep_model(db, name, model)
            take_in(db, chosen, arrived, sizes)

    if add:
        with Store(folder) as store:
            fill(store)
    else:
        with created(folder, chosen) as store:
            fill(store)
            if any(arrival.whole for arrival in arrived):
                log.info("Training the first model.")
            Coach(store, jobs).catch_up()
    return status(folder)


@contextlib.contextmanager
def created(folder: Path, settings: Settings) -> Iterator[Store]:
    """A new store, which appears in the folder only if the block ends without an error."""
    scratch, new = folder / f".init-{os.urandom(4).hex()}", not folder.exists()
    try:
        scratch.mkdir(parents=True)
        with Store(scratch, settings) as store:
            yield store
        for path in sorted(scratch.rglob("*.spm")):
            (folder / path.parent.name).mkdir(exist_ok=True)
            path.rename(folder / path.relative_to(scratch))
        (scratch / FILE).rename(folder / FILE)
    except OSError as error:
        raise SemiparseError(f"{folder}: cannot be written: {reason(error)}") from None
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
        if new:
            with contextlib.suppress(OSError):
                folder.rmdir()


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


def _first_settings(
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
        if needs_tags and (bare := next((s for s in sentences if None in s.tags), None)):
            raise untagged(bare, model.name)
        if model.metric == "UAS" or (needs_tags and is_trained(model.grammar)):
            # It cannot learn labels or tags, so it only proposes until a model that can is better.
            if len(made) > 1 or not is_trained(model.grammar):
                raise SetupError(
                    f"{model.name} cannot learn labelled trees from words; "
                    "it can only be the one starting model, as a file"
                )
            kept[STAND_IN] = model
        elif is_trained(model.grammar):
            starts.append(kept.setdefault(f"start-{number}", model))
        elif isinstance(given, str):
            starts.append(given)
        else:
            raise SetupError("give an untrained model by its name, and its options as settings")
    starts = starts or [DEFAULT_MODELS[formalism]]
    names = [start.name if isinstance(start, Model) else str(start) for start in starts]
    return attrs.evolve(usual_settings(formalism, sentences), models=names, seed=seed), starts, kept


def add_text(store: Store, raw: str) -> int:
    """Add some raw text to an open workbench, and return the number of its sentences."""
    lines = [" ".join(map(clean, line.split())) for line in raw.removeprefix("\ufeff").splitlines()]
    arrived = arrivals(RAW_TEXT.read(Source(lines, "added")), store.settings)
    if not arrived:
        raise Refusal("There is no sentence in that text.")
    with store.writing() as db:
        take_in(db, store.settings, arrived, {})
    return len(arrived)

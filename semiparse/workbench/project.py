"""Making a workbench, and adding to one."""

from __future__ import annotations

import contextlib
import itertools
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import attrs

from semiparse.core.data import PERSON, Formalism, Tree
from semiparse.core.errors import InputError, Place, SetupError, log
from semiparse.core.files import StrPath, scratch_beside
from semiparse.core.formats.base import Source
from semiparse.core.formats.text import FORMAT as RAW_TEXT
from semiparse.core.inputs import Sentences, sentences_of
from semiparse.core.model import Model, ModelLike
from semiparse.workbench.coach import Coach
from semiparse.workbench.defaults import first_settings
from semiparse.workbench.draft import Refusal
from semiparse.workbench.editing import clean
from semiparse.workbench.importing import arrivals, take_in, with_inventories
from semiparse.workbench.inventory import Inventory
from semiparse.workbench.learning import cast_of, keep_model, starting_models
from semiparse.workbench.progress import Status, status
from semiparse.workbench.settings import HELD_OUT, Settings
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
    if not add:
        _check_free(folder)
    listed: list[Any] = list(models) if isinstance(models, list | tuple) else [models]
    if add and (listed or formalism):
        raise SetupError(
            "a workbench keeps its kind of tree and its models; export it and init another"
        )
    if not 0 <= (overlap or 0) <= 1:
        raise SetupError(f"the overlap is a share between 0 and 1, not {overlap}")
    given = {"train": labelled, "dev": dev, "test": test, None: text}
    sizes = {
        k: v if isinstance(v := given[k], int) else 0 for k in HELD_OUT if given[k] is not None
    }
    if any(size < 0 for size in sizes.values()):
        raise SetupError("dev and test cannot have fewer than no sentences")
    read = {k: list(sentences_of(v)) for k, v in given.items() if not isinstance(v, int | None)}
    for seed_tree in read["train"]:
        if not (isinstance(seed_tree, Tree) and (seed_tree.parts or seed_tree.complete)):
            raise InputError("a seed tree is needed here; give text as FILE", seed_tree.place)
        if seed_tree.source != PERSON:
            cause = f"this seed tree was made by {seed_tree.source}; give it as text, to correct"
            raise InputError(cause, seed_tree.place)
    kept: dict[str, Model] = {}
    if add:
        with Store(folder) as store:
            chosen, starts = store.settings, starting_models(store)
    else:
        chosen, starts, kept = first_settings(
            [*itertools.chain(*read.values())], formalism, listed, seed
        )
    changes: dict[str, Any] = {"scorer": scorer, "selector": selector, "overlap": overlap}
    changes |= {k: Inventory.read(v) for k, v in {"labels": labels, "tags": tags}.items() if v}
    changes["options"] = chosen.options | {k: str(v) for k, v in (settings or {}).items()}
    changes["fixed"] = sorted({*chosen.fixed, *sizes})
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


def _check_free(folder: Path) -> None:
    if (folder / FILE).exists():
        raise InputError("a workbench is here already; give --add to add to it", Place(str(folder)))
    if (left := folder / f"{FILE}-wal").exists():  # SQLite would play it into the new database
        cause = f"this is the log of an earlier workbench; put it with its {FILE}, or delete it"
        raise InputError(cause, Place(str(left)))


@contextlib.contextmanager
def created(folder: Path, settings: Settings) -> Iterator[Store]:
    """A new store, which appears in the folder only if the block ends without an error."""
    new = not folder.exists()
    try:
        with scratch_beside(folder / FILE) as scratch:
            with Store(scratch, settings) as store:
                yield store
            _check_free(folder)
            for path in sorted(scratch.rglob("*.spm")):
                (folder / path.parent.name).mkdir(exist_ok=True)
                path.rename(folder / path.relative_to(scratch))
            (scratch / FILE).rename(folder / FILE)
    finally:
        if new:
            with contextlib.suppress(OSError):
                folder.rmdir()


def add_text(store: Store, raw: str) -> int:
    """Add some raw text to an open workbench, and return the number of its sentences."""
    lines = [" ".join(map(clean, line.split())) for line in raw.removeprefix("\ufeff").splitlines()]
    arrived = arrivals(RAW_TEXT.read(Source(lines, "added")), store.settings)
    if not arrived:
        raise Refusal("There is no sentence in that text.")
    with store.writing() as db:
        take_in(db, store.settings, arrived, {})
    return len(arrived)

"""Putting sentences into the store, and setting some aside for dev and test."""

from __future__ import annotations

import functools
import random
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence, Set
from pathlib import Path

import attrs

from semiparse.core.data import PERSON, Sentence, Tree, is_fallback
from semiparse.core.errors import InputError, log
from semiparse.workbench.draft import IMPORTED, Draft, Lock
from semiparse.workbench.inventory import Inventory
from semiparse.workbench.layouts import draft_of
from semiparse.workbench.settings import HELD_OUT, Settings
from semiparse.workbench.store import FINAL, Connection, Copy, key_of

USUAL_SIZES = {"dev": 50, "test": 100}
"""How many sentences are set aside, unless that is more than a tenth of the text for each."""

_INDICES = re.compile(r"(?<=.)([-=][0-9]+)+$")


@attrs.define
class Arrival:
    """A sentence on its way into the store."""

    name: str | None
    file: str
    key: bytes
    draft: Draft
    whole: bool
    split: str | None
    """None for one of the text, which may be set aside."""


def arrivals(
    sentences: Iterable[Sentence],
    settings: Settings,
    split: str | None = None,
    *,
    review: bool = False,
) -> list[Arrival]:
    """Sentences as drafts. A model's trees and tags are only proposals; with ``review``, all."""
    made = []
    for sentence in sentences:
        if not sentence.words:
            continue
        tree = sentence if isinstance(sentence, Tree) and not is_fallback(sentence) else None
        proposed = review or sentence.source != PERSON
        draft = draft_of(tree or sentence.bare(tags=proposed or not sentence.formalism), settings)
        if proposed:
            draft = attrs.evolve(
                draft,
                words=[word._replace(sure=False, relation=None) for word in draft.words],
                marks=[mark._replace(lock=Lock.NONE) for mark in draft.marks],
                closed=False,
                suggester=IMPORTED if draft.marks else None,
            )
        whole = bool(tree and tree.complete and not proposed and all(m.label for m in draft.marks))
        file = sentence.place.file if sentence.place else ""
        name = "_".join((sentence.id or "").split()) or None
        made.append(Arrival(name, file, key_of(draft), draft, whole, split))
    return made


def with_inventories(
    settings: Settings, arrived: Sequence[Arrival], defaults: Set[str]
) -> Settings:
    """The settings with the labels and tags of imported trees added to those on offer.

    An inventory among the ``defaults`` gives way altogether if it lacks most of what is used.
    """
    labels = Counter(m.label for a in arrived for m in a.draft.marks if m.label and m.lock)
    labels.update(word.relation for a in arrived for word in a.draft.words if word.relation)
    tags = Counter(word.tag for a in arrived for word in a.draft.words if word.tag and word.sure)
    grown = {}
    for what, used in {"labels": labels, "tags": tags}.items():
        inventory: Inventory = getattr(settings, what)
        listed = attrs.evolve(inventory, closed=True)
        names = [name for name, _ in used.most_common()]
        strange = [name for name in names if not listed.allows(name, settings.category(name))]
        if what in defaults and 2 * sum(map(used.__getitem__, strange)) > used.total():
            log.info("The %s on offer are those of the files.", what)
            inventory = attrs.evolve(inventory, glosses={})
        elif strange and inventory.closed:
            some = " ".join(strange[:10]) + " and others" * (len(strange) > 10)
            log.warning("these %s are added, since the files use them: %s", what, some)
        if settings.formalism == "constituency":
            names = [_INDICES.sub("", name) for name in names]
        grown[what] = inventory.with_names(names)
    return attrs.evolve(settings, labels=grown["labels"], tags=grown["tags"])


def _splits(
    db: Connection,
    arrived: Sequence[Arrival],
    stored: Mapping[bytes, str],
    sizes: Mapping[str, int | None],
    rng: random.Random,
) -> dict[bytes, str]:
    """The splits that are given or drawn, by key. A size of None tops a split up."""
    splits = dict(stored)
    for split in (*reversed(HELD_OUT), "train"):
        for arrival in arrived:
            if arrival.split == split and splits.get(arrival.key, "train") == "train":
                splits[arrival.key] = split
    free = [key for key in dict.fromkeys(a.key for a in arrived) if key not in splits]
    rng.shuffle(free)
    present = "SELECT count(*) FROM sentences WHERE split = ? AND retired = 0 AND repeated = 0"
    counts = Counter({split: db.one(present, split) for split in HELD_OUT})
    adding = db.one("SELECT 1 FROM sentences")
    counts.update(split for key, split in splits.items() if key not in stored)
    # A few sentences that are added have their chance too, or such text would never be held out.
    tenth = (len(free) + (rng.randrange(10) if adding else 0)) // 10
    for split in HELD_OUT:
        if (size := sizes.get(split)) is None:
            size = max(0, min(USUAL_SIZES[split] - counts[split], tenth, len(free)))
        if size > len(free):
            raise InputError(f"the text has too few different sentences for {size:,} of {split}")
        splits |= dict.fromkeys((free.pop() for _ in range(size)), split)
    return splits


def _still_stands(db: Connection, key: bytes, split: str, tree_arrives: bool) -> bool:
    """Move the stored copies of a sentence to its split, and say if one is still the one in use.

    A tree that arrives takes the place of all but one that was accepted in the same split.
    """
    if tree_arrives:
        db.execute(
            "UPDATE sentences SET repeated = 1 WHERE key = ? AND (split != ? OR NOT EXISTS "
            "(SELECT 1 FROM annotations WHERE sentence = id AND status = 'accepted'))",
            (key, split),
        )
    db.execute("UPDATE sentences SET split = ? WHERE key = ? AND split = 'train'", (split, key))
    return bool(db.one("SELECT 1 FROM sentences WHERE key = ? AND NOT repeated", key))


def take_in(
    db: Connection, settings: Settings, arrived: Sequence[Arrival], sizes: dict[str, int]
) -> None:
    """Store some sentences after those that are there, and set some of them aside.

    Copies of a sentence share one split, and only one of them is served.
    """
    last = db.one("SELECT max(id) FROM sentences") or 0
    rng = random.Random(f"{settings.seed} {last}")
    known = "SELECT split FROM sentences WHERE key = ? ORDER BY split = 'train' LIMIT 1"
    stored = {a.key: split for a in arrived if last and (split := db.one(known, a.key))}
    usual = {split: 0 if split in settings.fixed else None for split in HELD_OUT}
    splits = _splits(db, arrived, stored, usual | sizes, rng)
    position = db.one("SELECT max(position) FROM sentences") or 0
    whole = {arrival.key for arrival in arrived if arrival.whole}
    seen = {key for key in stored if _still_stands(db, key, splits[key], key in whole)}
    documents: dict[str, int] = {}
    numbers = Counter(name.rpartition("-")[0] for (name,) in db.all("SELECT name FROM sentences"))
    for number, arrival in enumerate(arrived, 1):
        key, draft, stem = arrival.key, arrival.draft, _stem(arrival.file)
        split = splits.get(key, "train")
        if not (repeated := key in seen or (key in whole and not arrival.whole)):
            seen.add(key)
        if split != "train":
            draft = attrs.evolve(draft.decided(), suggester=None)
        numbers[stem] += 1
        id = db.add_sentence(
            draft,
            rng,
            name=arrival.name or f"{stem}-{numbers[stem]}",
            position=position + number,
            document=documents.setdefault(arrival.file, last + number),
            split=split,
            repeated=repeated,
        )
        if arrival.whole:
            db.save(Copy(id, FINAL, IMPORTED, draft, "accepted"), IMPORTED, "import")
    db.wake_trainer()


@functools.lru_cache(64)
def _stem(file: str) -> str:
    return "_".join(Path(file).name.partition(".")[0].split()) or "s"

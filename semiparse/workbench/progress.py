"""How far a workbench has come: counts, agreement, the learning curve and the model's doubts."""

from __future__ import annotations

import itertools
from collections import Counter, defaultdict
from typing import Any

import attrs

from semiparse.core.files import StrPath
from semiparse.workbench.differences import parts_of
from semiparse.workbench.draft import Draft
from semiparse.workbench.listing import disputed
from semiparse.workbench.settings import SPLITS
from semiparse.workbench.store import Connection, Store
from semiparse.workbench.verdicts import accepted

_MOST_DOUBTS = 20


@attrs.frozen
class Status:
    """The state of a workbench."""

    formalism: str
    models: list[str]
    metric: str
    splits: dict[str, dict[str, int]]
    """For each split: its ``sentences``, and how many are accepted, unfinished or disputed."""
    flagged: int
    annotators: list[dict[str, Any]]
    """Each one's ``name``, ``accepted`` sentences and ``minutes``."""
    agreement: list[dict[str, Any]]
    """For each pair of annotators: the sentences that they share, and percentages."""
    curve: list[dict[str, Any]]
    """For each training: its ``sentences``, the ``minutes`` spent until then, and its ``score``."""
    doubts: list[dict[str, Any]]


def pulse(store: Store, annotator: str) -> dict[str, Any]:
    """The few figures that are always on the page."""
    with store.reading() as db:
        last = db.all("SELECT sentences, score FROM trainings ORDER BY id DESC LIMIT 1")
        own = db.one(
            "SELECT count(*) FROM annotations WHERE status = 'accepted' AND author = ?", annotator
        )
    return {"accepted": own, "trained": dict(last[0]) if last else None, "metric": _metric(store)}


def _metric(store: Store) -> str:
    return "LAS" if store.settings.formalism == "dependency" else "F1"


def status(folder: StrPath) -> Status:
    """How far a workbench has come."""
    with Store(folder) as store:
        return status_of(store)


def status_of(store: Store) -> Status:
    """All the figures."""
    with store.reading() as db:
        flagged = (
            "SELECT count(DISTINCT id) FROM annotations JOIN sentences ON id = sentence "
            "WHERE note != '' AND NOT retired"
        )
        annotators = (
            "SELECT author AS name, sum(status = 'accepted' "
            "AND NOT retired) AS accepted, sum(seconds) / 60 AS minutes "
            "FROM annotations JOIN sentences ON id = sentence GROUP BY author ORDER BY author"
        )
        doubts = (
            "SELECT id, name, text, doubt, reason FROM doubts d JOIN sentences ON id = d.sentence "
            "JOIN annotations a ON a.sentence = id AND a.revision = d.revision "
            "WHERE NOT retired AND doubt > 0 AND NOT EXISTS (SELECT 1 FROM annotations "
            "WHERE sentence = id AND seat = '' AND a.seat != '' AND status = 'accepted') "
            f"ORDER BY doubt DESC LIMIT {_MOST_DOUBTS}"
        )
        return Status(
            store.settings.formalism,
            store.settings.models,
            _metric(store),
            _splits(db, store),
            db.one(flagged),
            list(map(dict, db.all(annotators))),
            _agreement(db, store),
            list(map(dict, db.all("SELECT sentences, minutes, score FROM trainings ORDER BY id"))),
            list(map(dict, db.all(doubts))),
        )


def _splits(db: Connection, store: Store) -> dict[str, dict[str, int]]:
    kinds = ("sentences", "accepted", "unfinished", "disputed")
    counts = {split: dict.fromkeys(kinds, 0) for split in SPLITS}
    for split, count in db.all(
        "SELECT split, count(*) FROM sentences WHERE retired = 0 GROUP BY split"
    ):
        counts[split]["sentences"] = count
    unsettled = set(disputed(db, store))
    for id, split, status in db.all(
        "SELECT id, split, min(status) FROM annotations CROSS JOIN sentences ON id = sentence "
        "WHERE status IN ('accepted', 'unfinished') AND NOT retired GROUP BY id"
    ):
        counts[split]["disputed" if id in unsettled else status] += 1
    return counts


def _agreement(db: Connection, store: Store) -> list[dict[str, Any]]:
    """Measured on what each annotator accepted alone, whatever was adjudicated later."""
    shared: dict[tuple[str, str], list[tuple[Draft, Draft]]] = defaultdict(list)
    for (id,) in db.all(
        "SELECT sentence FROM annotations WHERE status = 'accepted' AND seat != '' "
        "GROUP BY sentence HAVING count(*) > 1"
    ):
        trees = accepted(db.copies(id))
        for one, other in itertools.combinations(sorted(trees), 2):
            shared[one, other].append((trees[one], trees[other]))
    return [{"annotators": names, **_figures(pairs)} for names, pairs in sorted(shared.items())]


def _figures(pairs: list[tuple[Draft, Draft]]) -> dict[str, Any]:
    """F1 over parts, which for arcs is UAS and LAS, and Cohen's kappa over tags."""
    alike = [(one, other) for one, other in pairs if one.forms == other.forms]
    labelled = unlabelled = total = 0
    for pair in alike:
        one, other = map(parts_of, pair)
        labelled += (one & other).total()
        unlabelled += (
            Counter(p[:2] for p in one.elements()) & Counter(p[:2] for p in other.elements())
        ).total()
        total += one.total() + other.total()
    tags = [
        (a.tag, b.tag) for one, other in alike for a, b in zip(one.words, other.words, strict=True)
    ]
    figures: dict[str, Any] = {"sentences": len(pairs), "other_words": len(pairs) - len(alike)}
    if not (tags and total):
        return figures | dict.fromkeys(("labelled", "unlabelled", "tags", "kappa"))
    first, second = map(Counter, zip(*tags, strict=True))
    seen = sum(a == b for a, b in tags) / len(tags)
    chance = sum(first[tag] * second[tag] for tag in first) / len(tags) ** 2
    return figures | {
        "labelled": 200 * labelled / total,
        "unlabelled": 200 * unlabelled / total,
        "tags": 100 * seen,
        "kappa": (seen - chance) / (1 - chance) if chance < 1 else None,
    }

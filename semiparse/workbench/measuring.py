"""The learning curve, and the search for accepted trees that may be wrong."""

from __future__ import annotations

import json
import time
from collections.abc import Iterable

from semiparse.core.annotation import parts_of
from semiparse.core.cast import Cast
from semiparse.core.data import Arc, Part, Tree
from semiparse.core.evaluation import evaluate
from semiparse.core.model import Model
from semiparse.core.parse import Parse
from semiparse.workbench.draft import Draft, Mark, Word
from semiparse.workbench.learning import Material, trained
from semiparse.workbench.settings import Settings
from semiparse.workbench.store import Store
from semiparse.workbench.suggestions import MAX_PARSED
from semiparse.workbench.verdicts import Entry

FOLDS = 4
_MOST_DEV = 300
_MOST_POINTS = 60
_FEWEST_AUDITED = 8


def trees_of(entries: Iterable[Entry], settings: Settings) -> list[Tree]:
    """The trees of some accepted sentences."""
    return [entry.verdict.draft.tree(settings.formalism, settings.tagset) for entry in entries]


def matches(model: Model, other: Model, dev: list[Tree], jobs: int | None) -> bool:
    """Whether a model is as good as another, by the other's measure. Both are given the tags."""

    def score(rival: Model) -> float:
        trees = rival.map(lambda parse: parse.tree, dev, given_tags=True, jobs=jobs)
        scores = evaluate(dev, trees)
        return scores.uas if other.metric == "UAS" else scores.score

    return score(model) >= score(other)


class Measurer:
    """Each model's parses of all the dev sentences are kept, annotated yet or not.

    So the whole curve can be scored again as the dev trees grow, and its points compare.
    """

    def __init__(self, store: Store, jobs: int | None) -> None:
        self._store, self._jobs = store, jobs
        self._scored_on: dict[int, Tree] | None = None

    def record(self, model: Model, material: Material) -> None:
        """Add a point to the curve."""
        with self._store.reading() as db:
            query = (
                "SELECT id, draft FROM sentences WHERE split = 'dev' AND retired = 0 "
                "AND repeated = 0 ORDER BY lot LIMIT ?"
            )
            drafts = {id: Draft.load(text) for id, text in db.all(query, _MOST_DEV)}
            minutes = db.one("SELECT total(seconds) / 60 FROM annotations")
            earlier = db.all("SELECT id, sentences FROM trainings ORDER BY id")
        drafts |= {e.id: e.verdict.draft for e in material.accepted["dev"] if e.id in drafts}
        asked = {
            id: tree
            for id, draft in drafts.items()
            if len(tree := draft.tree(model.grammar.formalism).bare(tags=True)) <= MAX_PARSED
            and not ("tags" in model.parser.needs and None in tree.tags)
        }
        trees = model.map(lambda parse: parse.tree, list(asked.values()), jobs=self._jobs)
        parses = {id: [t.words, t.tags, t.parts] for id, t in zip(asked, trees, strict=True)}
        cells = {"digest": material.digest, "sentences": len(material.examples), "minutes": minutes}
        with self._store.writing() as db:
            db.insert(
                "trainings",
                time=time.time(),
                parses=json.dumps(parses, ensure_ascii=False),
                **cells,
            )
            if len(earlier) >= _MOST_POINTS:  # drop the point that its neighbours miss least
                gaps = zip(earlier, earlier[1:], earlier[2:], strict=False)
                _, id = min((abs(after[1] - before[1]), own[0]) for before, own, after in gaps)
                db.execute("DELETE FROM trainings WHERE id = ?", (id,))

    def rescore(self, material: Material) -> None:
        """Score the new points or, if the dev trees have changed, all of them."""
        settings, dev = self._store.settings, material.accepted["dev"]
        gold = dict(zip((entry.id for entry in dev), trees_of(dev, settings), strict=True))
        with self._store.reading() as db:
            rows = db.all(
                "SELECT id, parses FROM trainings WHERE score IS NULL OR ?", gold != self._scored_on
            )
        scores = []
        for id, text in rows:
            pairs = [
                (right, Draft(map(Word, words, tags), [Mark(*part) for part in parts]))
                for key, (words, tags, parts) in json.loads(text).items()
                if (right := gold.get(int(key))) and right.words == tuple(words)
            ]
            parsed = [draft.tree(settings.formalism, settings.tagset) for _, draft in pairs]
            scores.append(
                (evaluate([right for right, _ in pairs], parsed).score if pairs else None, id)
            )
        with self._store.writing() as db:
            db.executemany("UPDATE trainings SET score = ? WHERE id = ?", scores)
        self._scored_on = gold

    def due(self, material: Material) -> int | None:
        """A fold of the accepted trees of which a tenth have not been checked as they now are."""
        trees = material.accepted["train"]
        if len(trees) < _FEWEST_AUDITED:
            return None
        with self._store.reading() as db:
            done = {revision for (revision,) in db.all("SELECT revision FROM doubts")}
        for fold in range(FOLDS):
            own = [entry.verdict.copies[-1].revision for entry in trees if entry.id % FOLDS == fold]
            if 10 * len(set(own) - done) > len(own):
                return fold
        return None

    def audit(self, fold: int, material: Material, cast: Cast) -> None:
        """Parse one fold with a model of the others: one that has seen a tree cannot doubt it."""
        settings = self._store.settings
        others = [tree for id, tree in material.examples.items() if id % FOLDS != fold]
        model = trained(cast.students[0], others, cast, settings.seed, self._jobs)
        rows = []
        for entry in (entry for entry in material.accepted["train"] if entry.id % FOLDS == fold):
            (tree,), doubt = trees_of([entry], settings), (0.0, "")
            if model and "marginals" in model.parser.offers and len(tree) <= MAX_PARSED:
                (parse,) = model.parse_batch([tree], given_tags=True)
                doubt = _objection(parse, tree, entry.verdict.draft)
            rows.append((entry.id, entry.verdict.copies[-1].revision, *doubt))
        with self._store.writing() as db:
            db.executemany("INSERT OR REPLACE INTO doubts VALUES (?, ?, ?, ?)", rows)


def _objection(parse: Parse, tree: Tree, draft: Draft) -> tuple[float, str]:
    """The part that the model is surest of and the tree lacks, with its probability."""
    right = parts_of(tree)
    pairs = zip(parse.tree.parts, parse.tree.plain().parts, strict=True)
    others: list[Part] = [] if parse.failed else [own for own, plain in pairs if plain not in right]
    if not others:
        return 0.0, ""
    part = max(others, key=lambda part: parse.marginals.get(part, 0.0))
    if isinstance(part, Arc):
        head = f"{part.label} of {draft.quote(part.head - 1)}" if part.head else "the root"
        reason = f"word {part.dependent}, {draft.quote(part.dependent - 1)}, as {head}"
    else:
        reason = f"{part.label} over {draft.quote(part.start, part.end)}"
    return parse.marginals.get(part, 0.0), f"The model would have {reason}."

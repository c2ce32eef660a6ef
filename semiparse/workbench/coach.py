"""The work behind the page: retraining, choosing the next sentences, and measuring."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable

import attrs
import numpy as np

from semiparse.core import registry
from semiparse.core.annotation import unseen
from semiparse.core.choosing import Chooser, chosen
from semiparse.core.data import Sentence, Tree
from semiparse.core.interfaces import Candidates
from semiparse.core.model import Model
from semiparse.core.options import is_trained
from semiparse.core.pool import Pool
from semiparse.core.spending import Budget
from semiparse.workbench import measuring
from semiparse.workbench.draft import Draft
from semiparse.workbench.learning import (
    STAND_IN,
    Material,
    cast_of,
    is_stand_in,
    kept_model,
    starting_models,
    trained,
)
from semiparse.workbench.store import FREE, Store
from semiparse.workbench.suggestions import MAX_PARSED, Proposers, publish

QUEUE = 40
CANDIDATES = 400
_LAST_RESORT = "top"
"""The selector for when the configured one wants no sentence."""
_SHORT = 12
_BEGINNER = 20
"""With fewer examples, a sentence may be one word longer than a short one for each of them."""
_AFRESH = 1.3
"""A model is trained from the start again when its examples have grown by this factor."""
_OVERTAKING = 30
"""With hardly any dev trees to tell, so many examples put a stand-in out of work."""


class Coach:
    """Keeps a workbench's derived data up to date. It never writes to an annotation."""

    def __init__(
        self, store: Store, jobs: int | None, tell: Callable[[str], None] = lambda doing: None
    ) -> None:
        self._store, self._jobs, self._tell = store, jobs, tell
        self._settings = store.settings
        self._cast = cast_of(store.settings, starting_models(store))
        self._stand_in = kept_model(store, STAND_IN)
        self._generation: int | None = None
        self._learned: dict[int, Tree] = {}
        self._own: dict[str, Model] = {}
        self._size_afresh = self._queued = 0
        self._measurer = measuring.Measurer(store, jobs)
        published = Proposers(store)
        try:
            published.refresh()
        except Exception:  # they are trained again
            published = Proposers(store)
        self.models, self._digest = published.models, published.digest
        """By name, those that propose."""

    def has_news(self) -> bool:
        """Whether anything has been decided or added since `catch_up` began."""
        with self._store.reading() as db:
            return bool(db.meta("generation") != self._generation)

    def is_behind(self) -> bool:
        """Whether `catch_up` has work to do."""
        with self._store.reading() as db:
            waiting = db.one("SELECT count(*) FROM queue")
        return waiting < self._queued / 2 or self.has_news()

    def catch_up(self) -> None:
        """Learn what is new, publish the models, and fill the queue."""
        with self._store.reading() as db:
            self._generation = db.meta("generation")
            self._store.refresh(db)
            self._material = material = Material.of(db, self._store.settings)
        if self._store.settings is not self._settings:
            self._cast = cast_of(self._store.settings, starting_models(self._store))
            self._settings, self._own = self._store.settings, {}
        if material.digest != self._digest:
            self._tell("training")
            self._own = self._train(material)
            self.models = self._proposing(material)
            publish(self._store, self.models, material.digest)
            self._digest = material.digest
            if self._own:
                self._measurer.record(next(iter(self._own.values())), material)
        self._measurer.rescore(material)
        self._tell("choosing")
        self.fill_queue()

    def use_spare_time(self) -> None:
        """Look for doubtful trees among the accepted ones, until there is other work."""
        while not self.is_behind() and (fold := self._measurer.due(self._material)) is not None:
            self._tell("checking")
            self._measurer.audit(fold, self._material, self._cast)

    def current_models(self) -> list[Model]:
        """The models of all that is decided now. The workbench is left as it is."""
        with self._store.reading() as db:
            material = Material.of(db, self._settings)
        if material.digest != self._digest:
            self._own = self._train(material)
            self.models = self._proposing(material)
        return self._trained() or list(self.models.values())

    def _trained(self) -> list[Model]:
        return [model for name, model in self.models.items() if not is_stand_in(name)]

    def _train(self, material: Material) -> dict[str, Model]:
        """Each parser that has something to go by. If trees were only added, it goes on."""
        examples, learned = material.examples, self._learned
        kept = all(examples.get(id) == tree for id, tree in learned.items())
        if not (kept and self._own and len(examples) < _AFRESH * self._size_afresh):
            self._own, self._size_afresh = {}, len(examples)
        models = {}
        for student in self._cast.students:
            earlier = self._own.get(student.name)
            seen = learned if earlier and student.trainer.learner.incremental else {}
            new = [tree for id, tree in examples.items() if id not in seen]
            if model := trained(student, new, self._cast, self._settings.seed, self._jobs, earlier):
                models[student.name] = model
        self._learned = examples
        return models

    def _proposing(self, material: Material) -> dict[str, Model]:
        """The trained models, after any stand-in that they have not yet matched."""
        if not self._stand_in:
            return self._own
        dev = measuring.trees_of(material.accepted["dev"], self._settings)
        ahead = len(material.examples) >= _OVERTAKING
        if self._own and len(dev) >= 5:
            (own,) = self._own.values()
            ahead = measuring.matches(own, self._stand_in, dev, self._jobs)
        if self._own and ahead:
            return self._own
        return {f"{self._stand_in.name} ({STAND_IN})": self._stand_in} | self._own

    def fill_queue(self) -> None:
        """Draw candidates from the pool, and line up those that the selector wants."""
        candidates = self._candidates()
        tagged = [sentence for sentence in candidates if None not in sentence.tags]
        models = list(self.models.values())[: len(self._cast.students)]
        if self._stand_in and "tags" in self._stand_in.parser.needs and tagged != candidates:
            models = self._trained()
        if any("tags" in model.parser.needs for model in models):
            candidates = tagged
        picks = self._picks(candidates, models) if candidates else []
        with self._store.writing() as db:
            db.execute("DELETE FROM queue")
            db.executemany(
                "INSERT OR IGNORE INTO queue (sentence, teacher) SELECT id, ? FROM sentences "
                f"WHERE id = ? AND {FREE}",
                [(teacher, int(sentence.id or 0)) for sentence, teacher in picks],
            )
            self._queued = db.one("SELECT count(*) FROM queue")

    def _candidates(self) -> list[Sentence]:
        with self._store.reading() as db:
            free = db.all(f"SELECT id FROM sentences WHERE split = 'train' AND {FREE} ORDER BY id")
            rng = np.random.default_rng([self._settings.seed, len(free)])
            drawn = (
                self._cast.selector.draw(len(free), min(CANDIDATES, len(free)), rng) if free else ()
            )
            ids = [free[n][0] for n in drawn]
            drafts = [
                Draft.load(db.one("SELECT draft FROM sentences WHERE id = ?", id)) for id in ids
            ]
        return [
            Sentence(draft.forms, [word.tag for word in draft.words], id=str(id))
            for id, draft in zip(ids, drafts, strict=True)
            if len(draft.words) <= MAX_PARSED
        ]

    def _within_reach(self, candidates: list[Sentence]) -> list[Sentence]:
        """A parser that knows next to nothing doubts the longest most, and is no help with them."""
        known = len(self._material.examples)
        started = any(is_trained(student.trainer.start.grammar) for student in self._cast.students)
        if known >= _BEGINNER or started or self._stand_in:
            return candidates
        return [s for s in candidates if len(s) <= _SHORT + known] or candidates

    def _picks(self, candidates: list[Sentence], models: list[Model]) -> list[tuple[Sentence, int]]:
        """What to annotate, the most wanted first, each with the parser that proposes its tree."""
        cast, seed = self._cast, self._settings.seed
        rng = np.random.default_rng([seed, len(self._learned)])
        if "scores" not in cast.selector.needs:
            scores = rng.random(len(candidates))
            return [
                (candidates[n], 0)
                for n in chosen(cast.selector, Candidates(candidates, scores, scores), QUEUE, rng)
            ]
        fit = all(cast.scorer.needs <= model.parser.offers | {"others"} for model in models)
        if len(models) < len(cast.students) or not fit:  # short ones are quick to do from nothing
            ordered = sorted(candidates, key=lambda s: (not 4 <= len(s) <= _SHORT, rng.random()))
            return [(sentence, 0) for sentence in ordered[:QUEUE]]
        candidates = self._within_reach(candidates)
        students = [
            attrs.evolve(s, model=model) for s, model in zip(cast.students, models, strict=True)
        ]
        pool = Pool(any("tags" in model.parser.needs for model in models))
        pool.fill(unseen(candidates), {}, False)
        for selector in (cast.selector, registry.create("selector", _LAST_RESORT)):
            acting = cast._replace(students=students, advisers=[], selector=selector)
            chooser = Chooser(acting, len(self._learned), False, seed, self._jobs)
            agenda = chooser.afresh(pool, len(pool), QUEUE, Budget(), Counter())
            if any(agenda.questions):
                break
        turns = [
            (rank, cast.recipe.teacher_of(student, len(students)), question.sentence)
            for student, questions in enumerate(agenda.questions)
            for rank, question in enumerate(questions)
        ]
        return [
            (sentence, teacher) for _, teacher, sentence in sorted(turns, key=lambda turn: turn[:2])
        ]

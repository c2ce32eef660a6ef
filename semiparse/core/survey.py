"""What some parsers make of a round's candidates. Each parses each sentence at most once."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import attrs
import numpy as np

from semiparse.core import registry
from semiparse.core.data import Sentence, Tree
from semiparse.core.errors import InputError, SetupError, located
from semiparse.core.interfaces import Scorer
from semiparse.core.model import Model
from semiparse.core.parse import Parse

_LEAST = 1e-3
"""Lower marginals are not recorded."""
CHANCES = "chances"
"""A question for a record: the marginals that `chances` needs, which may be far fewer than all."""
_NOT_COPIED = frozenset({"marginals", CHANCES, "gold", "others", "constraints", "expected_counts"})


class Recorded(Parse):
    """A parse's tree and some other answers, without its chart."""

    part_table: Any = None
    """That of a `ForestParse`, recorded with its marginals."""
    confidence: Sequence[float] | None = None
    """That of a `LabelledParse`."""

    def __init__(self, parse: Parse, questions: frozenset[str] = frozenset()) -> None:
        super().__init__(parse.sentence)
        self.tree, self.failed, self.failure = parse.tree, parse.failed, parse.failure
        # A plugin's own questions too. One that is a method, as k_best is, keeps its chart.
        for question in questions - _NOT_COPIED:
            setattr(self, question, getattr(parse, question))
        if CHANCES in questions:
            self.confidence = getattr(parse, "confidence", None)
        if "marginals" in questions or (CHANCES in questions and self.confidence is None):
            self.marginals = {part: p for part, p in parse.marginals.items() if p >= _LEAST}
            self.part_table = None if self.failed else getattr(parse, "part_table", None)


@attrs.frozen
class Reading:
    """For `Model.map`: a parse's score if there is a scorer, and its record if one is wanted."""

    scorer: Scorer | None = None
    questions: frozenset[str] | None = None
    golds: Mapping[tuple[str, ...], Tree] = attrs.Factory(dict)

    def __call__(self, parse: Parse) -> tuple[float, Any]:
        record = None if self.questions is None else Recorded(parse, self.questions)
        return self.score(parse) if self.scorer else 0.0, record

    def score(self, parse: Parse, others: Sequence[Parse] = ()) -> float:
        """The score, checked."""
        assert self.scorer
        if self.golds:
            parse.gold = self.golds[parse.sentence.words]
        value = float(self.scorer.compare(parse, others) if others else self.scorer.score(parse))
        if math.isnan(value):
            name = registry.name_of("scorer", self.scorer)
            raise SetupError(located(f"the scorer {name!r} gave NaN", parse.sentence.place))
        return value


def _golds(scorer: Scorer, sentences: Iterable[Sentence]) -> dict[tuple[str, ...], Tree]:
    golds = {}
    for sentence in sentences if "gold" in scorer.needs else ():
        if not (isinstance(sentence, Tree) and sentence.complete):
            raise InputError("an oracle scorer needs this sentence's whole tree", sentence.place)
        golds[sentence.words] = sentence
    return golds


def scores_of(
    model: Model, scorer: Scorer, sentences: Sequence[Sentence], jobs: int | None
) -> np.ndarray:
    """Each sentence's score. For an oracle scorer, the sentences must be the right trees."""
    reading = Reading(scorer, None, _golds(scorer, sentences))
    if not scorer.needs:
        return np.array([reading.score(Parse(sentence.bare())) for sentence in sentences])
    return np.array([score for score, _ in model.map(reading, sentences, jobs=jobs)])


class Survey:
    """Parses sentences when first asked, and records their answers to ``questions``."""

    def __init__(
        self,
        models: Sequence[Model],
        sentences: Sequence[Sentence],
        questions: frozenset[str],
        jobs: int | None,
    ) -> None:
        self.models, self.sentences = models, sentences
        self._questions, self._jobs = questions, jobs
        self._records: list[dict[int, Parse]] = [{} for _ in models]

    def scores(self, count: int, scorer: Scorer, right: Sequence[Sentence]) -> list[np.ndarray]:
        """The scores of the first so many models. ``right`` is for an oracle scorer."""
        if not scorer.needs:
            return [scores_of(self.models[0], scorer, self.sentences, self._jobs)] * count
        if "others" in scorer.needs:
            self._questions |= scorer.needs
        reading = Reading(scorer, self._questions, _golds(scorer, right))
        if "others" in scorer.needs:
            rows = self.panels(range(len(self.sentences)))
            return [
                np.array([reading.score(row[n], row[:n] + row[n + 1 :]) for row in rows])
                for n in range(count)
            ]
        scores = []
        for model, records in zip(self.models[:count], self._records, strict=False):
            found = list(model.map(reading, self.sentences, jobs=self._jobs))
            records.update(enumerate(record for _, record in found))
            scores.append(np.array([score for score, _ in found]))
        return scores

    def panels(self, positions: Sequence[int]) -> list[list[Parse]]:
        """For each of some sentences, every model's parse."""
        for model, records in zip(self.models, self._records, strict=True):
            if new := [n for n in positions if n not in records]:
                sentences = [self.sentences[n] for n in new]
                found = model.map(Reading(None, self._questions), sentences, jobs=self._jobs)
                records.update(zip(new, (record for _, record in found), strict=True))
        return [[records[n] for records in self._records] for n in positions]

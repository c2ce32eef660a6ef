"""A constituency parse that a forest answers."""

from __future__ import annotations

import itertools
import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from semiparse.core.chart.constraints import unknown_label
from semiparse.core.chart.decode import min_risk
from semiparse.core.chart.forest import Forest
from semiparse.core.chart.kbest import derivations
from semiparse.core.chart.rules import Floats, Ints, Rules
from semiparse.core.data import FALLBACK, ConstituencyTree, Part, Sentence, Span, Tree
from semiparse.core.parse import Parse, lazy
from semiparse.core.tagset import PENN


class PartTable(NamedTuple):
    """The marginals of tags and phrases, as `Forest.marginals` gives them, with their labels."""

    parts: Ints
    values: Floats
    names: Sequence[str | None]
    tags: int
    """How many of the names, the first, are tags."""
    wrapper: str | None


class ForestParse(Parse, ABC):
    """A subclass builds the forest, which happens when the parse is first asked anything.

    With a ``risk_threshold``, `tree` has the brackets whose marginals exceed that by the most;
    without, it is the most probable tree. ``source`` names the model in its trees. With a
    ``max_length``, no forest is built for a longer sentence or an empty one.
    """

    def __init__(
        self,
        sentence: Sentence,
        rules: Rules,
        source: str,
        risk_threshold: float | None = None,
        max_length: int | None = None,
    ) -> None:
        super().__init__(sentence)
        self._rules, self._source, self._risk_threshold = rules, source, risk_threshold
        self._max_length = max_length

    @abstractmethod
    def build(self) -> Forest:
        """The packed derivations."""

    @abstractmethod
    def guess_tags(self) -> Iterable[str | None]:
        """The tags of a fallback tree."""

    @lazy
    def forest(self) -> Forest:
        """What `build` gave."""
        size, most = len(self.sentence), self._max_length
        if most is None or 0 < size <= most:
            forest = self.build()
        else:
            self.failure = f"it has {size} words; max_length is {most}"
            forest = Forest(self._rules.label)
        if not forest.root and (label := unknown_label(self.sentence, self._rules)):
            self.failure = f"the model has no phrase labelled {label!r}"
        return forest

    @lazy
    def failed(self) -> bool:
        return not self.forest.root

    @lazy
    def tree(self) -> Tree:
        if self._risk_threshold is None or self.failed:
            return self.best
        size, tags = len(self.sentence), self._rules.tags
        return self._tree(min_risk(*self._marginals, size, tags, self._risk_threshold))

    @lazy
    def best(self) -> Tree:
        return self._fallback() if self.failed else self.k_best(1)[0][0]

    def k_best(self, k: int) -> list[tuple[Tree, float]]:
        found = itertools.islice(derivations(self.forest), k)
        return [(self._tree(parts), log_weight) for parts, log_weight in found]

    @lazy
    def log_joint(self) -> float:
        return self.forest.log_best()

    @lazy
    def log_total(self) -> float:
        return self.forest.log_total()

    @lazy
    def entropy(self) -> float:
        return self.forest.entropy()

    @lazy
    def log_count(self) -> float:
        endless = self._rules.endless
        if len(endless) and self.forest.uses(endless.tolist()):
            return math.inf
        return self.forest.log_count()

    @lazy
    def _marginals(self) -> tuple[Ints, Floats]:
        return self.forest.marginals()

    @lazy
    def marginals(self) -> Mapping[Part, float]:
        names, tags = self._rules.names, self._rules.tags
        parts, values = self._marginals
        return {
            Span(start, end, names[label]): min(count, 1.0)
            for (start, end, label), count in zip(
                parts.tolist(), values[:, 0].tolist(), strict=True
            )
            if label >= tags
        }

    @lazy
    def part_table(self) -> PartTable:
        """`marginals` as arrays, with those of the tags and each label's depth in its chain."""
        rules = self._rules
        return PartTable(*self._marginals, rules.names, rules.tags, rules.wrapper)

    def _tree(self, nodes: list[tuple[int, int, int]]) -> Tree:
        names, tags = self._rules.names, self._rules.tags
        return self._around(
            [names[label] for _, _, label in nodes if label < tags],
            [Span(start, end, names[label]) for start, end, label in nodes if label >= tags],
        )

    def _fallback(self) -> Tree:
        known = [span for span in getattr(self.sentence, "parts", ()) if isinstance(span, Span)]
        spans = [Span(0, len(self.sentence), FALLBACK), *known] if len(self.sentence) else []
        return self._around(self.guess_tags(), ConstituencyTree.in_order(spans))

    def _around(self, tags: Iterable[str | None], spans: Iterable[Span]) -> Tree:
        sentence = self.sentence
        return ConstituencyTree(
            sentence.words,
            tuple([given or tag for given, tag in zip(sentence.tags, tags, strict=True)]),
            tuple(spans),
            root=self._rules.wrapper,
            tagset=getattr(sentence, "tagset", PENN),
            source=self._source,
            **sentence.context(),
        )

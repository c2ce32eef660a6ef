"""A constituency parse that a forest answers."""

from __future__ import annotations

import itertools
import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping

import numpy as np

from semiparse.core.chart.constraints import as_given, unknown_label
from semiparse.core.chart.decode import min_risk
from semiparse.core.chart.forest import Forest
from semiparse.core.chart.kbest import derivations
from semiparse.core.chart.rules import Floats, Ints, Rules
from semiparse.core.chart.table import CERTAIN, PartTable
from semiparse.core.data import FALLBACK, ConstituencyTree, Part, Sentence, Span, Tree
from semiparse.core.parse import Parse, lazy
from semiparse.core.tagset import PENN


class ForestParse(Parse, ABC):
    """A subclass builds the forest, which happens when the parse is first asked anything.

    With a ``risk_threshold``, `tree` has the brackets whose marginals exceed that by the most;
    without, it is the most probable tree. ``source`` names the model in its trees. With a
    ``max_length``, no forest is built for a longer sentence or an empty one.
    """

    mends = False
    """Whether known brackets are kept, whatever the grammar has seen."""
    _mended_forest = False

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
        if not (forest.root or self.mends) and (label := unknown_label(self.sentence, self._rules)):
            self.failure = f"the model has no phrase labelled {label!r}"
        return forest

    @lazy
    def failed(self) -> bool:
        return not self.forest.root

    @lazy
    def mended(self) -> bool:
        """Whether the grammar could not derive all that is known, so that some was imposed."""
        return not self.failed and self._mended_forest

    @lazy
    def tree(self) -> Tree:
        if self._risk_threshold is None or self.failed:
            return self.best
        size, tags = len(self.sentence), self._rules.tags
        threshold = min(self._risk_threshold, CERTAIN)
        return self._tree(min_risk(*self._marginals, size, tags, threshold))

    @lazy
    def best(self) -> Tree:
        return self._fallback() if self.failed else self.k_best(1)[0][0]

    def k_best(self, k: int) -> list[tuple[Tree, float]]:
        found = itertools.islice(derivations(self.forest), k)
        return [(self._tree(parts), self._shown(log_weight)) for parts, log_weight in found]

    def _shown(self, log_weight: float) -> float:
        """The log probability of a derivation with this weight in the forest."""
        return log_weight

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
        forest, endless = self.forest, self._rules.endless
        if len(endless) and forest.uses(endless.tolist()):
            return math.inf
        return self.forest.log_count()

    @lazy
    def _marginals(self) -> tuple[Ints, Floats]:
        return self.forest.marginals()

    @lazy
    def marginals(self) -> Mapping[Part, float]:
        parts, values, names, tags, _ = self.part_table
        rows = parts[:, 2] >= tags
        starts, ends, labels = parts[rows].T.tolist()
        triples = zip(starts, ends, map(names.__getitem__, labels), strict=True)
        spans = map(tuple.__new__, itertools.repeat(Span), triples)  # with no call into Python
        counts = np.minimum(values[rows, 0], 1).tolist()
        found: dict[Part, float] = dict(zip(spans, counts, strict=True))
        if known := self._corrections:
            plain = {s: s._replace(label=known.tagset.category(s.label or "")) for s in known.parts}
            renamed = {s: found[p] for s, p in plain.items() if s not in found and p in found}
            for span in {plain[span] for span in renamed}.difference(plain):
                del found[span]
            found.update(renamed.items())
        return found

    @lazy
    def part_table(self) -> PartTable:
        """`marginals` as arrays, with those of the tags and each label's depth in its chain."""
        marginals, rules = self._marginals, self._rules
        return PartTable(*marginals, rules.names, rules.tags, rules.wrapper)

    @property
    def _corrections(self) -> ConstituencyTree | None:
        """The partial tree whose brackets must come back just as they were given."""
        tree = self.sentence
        return tree if self.mends and isinstance(tree, ConstituencyTree) and tree.partial else None

    def _tree(self, nodes: list[tuple[int, int, int]]) -> Tree:
        names, tags = self._rules.names, self._rules.tags
        spans = [Span(start, end, names[label]) for start, end, label in nodes if label >= tags]
        if known := self._corrections:
            spans = as_given(known, spans)
        return self._around([names[label] for _, _, label in nodes if label < tags], spans)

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

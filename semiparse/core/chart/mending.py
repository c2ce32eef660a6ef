"""Trees that keep to known brackets and tags where the grammar has none that does.

The sentence is parsed under as much of what is known as the grammar can derive. The rest is then
imposed on the marginals of that parse.
"""

from __future__ import annotations

import math
from abc import abstractmethod
from collections.abc import Callable, Sequence
from typing import NamedTuple

import attrs
import numpy as np

from semiparse.core.chart.constraints import by_cell, contradiction, numbers_named
from semiparse.core.chart.forest import Forest
from semiparse.core.chart.parses import ForestParse
from semiparse.core.chart.rules import Floats, Ints, Rules, floats, ints
from semiparse.core.chart.table import CERTAIN, independent_forest, label_rules
from semiparse.core.data import ConstituencyTree, Sentence, Span
from semiparse.core.parse import lazy

_MOST_TESTS = 80
"""Facts still in doubt after so many runs of the recogniser are imposed afterwards."""
_LOG_UNMET = math.log(1e-6)
"""What each fact that the grammar cannot derive adds to a log probability."""
_ANY_LABEL = "X"
"""For words that must be a phrase, where every label of the model is ruled out."""


class Fact(NamedTuple):
    """One thing known of a sentence. ``kind`` is "part", "tag" or "absent"."""

    kind: str
    span: Span


class MendingParse(ForestParse):
    """A parse that, if `mends`, has a tree for any known brackets and tags that fit together."""

    _log_offset = 0.0

    @abstractmethod
    def forest_for(self, sentence: Sentence) -> Forest:
        """The derivations of these words that keep to what is known of them."""

    @abstractmethod
    def derives(self, sentence: Sentence) -> bool:
        """A quick test, true whenever `forest_for` finds a derivation."""

    def build(self) -> Forest:
        sentence = self.sentence
        forest = self.forest_for(sentence)
        if forest.root or not self.mends:
            return forest
        if not isinstance(sentence, ConstituencyTree):
            if not any(sentence.tags):
                return forest
            sentence = ConstituencyTree(sentence.words, sentence.tags, partial=True)
        if cause := contradiction(sentence):
            self.failure = cause
            return forest
        return self._mended(sentence)

    def _mended(self, tree: ConstituencyTree) -> Forest:
        rules, facts = self._rules, _facts(tree)
        hopeful = [
            fact
            for fact in facts
            if fact.kind != "part" or numbers_named(fact.span.label, tree, rules)
        ]
        met = _most(hopeful, lambda some: self.derives(_knowing(tree, some)))
        forest = self.forest_for(_knowing(tree, met))
        if met and not forest.root:  # an unsmoothed grammar derives less than the test says
            met, forest = [], self.forest_for(_knowing(tree, []))
        if forest.root:
            log_total, (parts, values) = forest.log_total(), forest.marginals()
        else:
            tags = [rules.names.index(tag) for tag in self.guess_tags()]
            parts = ints([(word, word + 1, tag) for word, tag in enumerate(tags)])
            log_total, values = len(tree) * _LOG_UNMET, floats([(1, 0)] * len(tree))
        unmet = set(facts).difference(met)
        self._rules, self._marginals = _imposed(tree, unmet, rules, parts, values)
        mended = independent_forest(tree, self._rules, *self._marginals)
        self._log_offset = log_total + max(len(unmet), 1) * _LOG_UNMET - mended.log_total()
        self._mended_forest, self.failure = True, ""
        return mended

    @lazy
    def log_joint(self) -> float:
        return self.forest.log_best() + self._log_offset

    @lazy
    def log_total(self) -> float:
        return self.forest.log_total() + self._log_offset

    def _shown(self, log_weight: float) -> float:
        return log_weight + self._log_offset

    @lazy
    def _marginals(self) -> tuple[Ints, Floats]:
        forest = self.forest  # mending sets this attribute as it builds
        return self._marginals if self.mended else forest.marginals()


def _facts(tree: ConstituencyTree) -> list[Fact]:
    """What is known, with what matters most to the rest of the tree first."""
    spans = [Span(start, end) for start, end, _ in tree.parts if end - start > 1]
    spans += [span for span in tree.parts if span.label]
    facts = [Fact("part", span) for span in dict.fromkeys(spans)]
    facts += [Fact("tag", Span(n, n + 1, tag)) for n, tag in enumerate(tree.tags) if tag]
    absent = sorted(tree.absent, key=lambda span: (span.start, span.end, span.label or ""))
    return facts + [Fact("absent", span) for span in absent]


def _knowing(tree: ConstituencyTree, facts: Sequence[Fact]) -> ConstituencyTree:
    tags = {span.start: span.label for kind, span in facts if kind == "tag"}
    return attrs.evolve(
        tree,
        tags=tuple(map(tags.get, range(len(tree)))),
        parts=[span for kind, span in facts if kind == "part"],
        absent=[span for kind, span in facts if kind == "absent"],
        partial=True,
    )


def _most(facts: list[Fact], possible: Callable[[list[Fact]], bool]) -> list[Fact]:
    """Each fact that is possible with those kept before it, found by halving."""
    kept: list[Fact] = []
    waiting = [facts] if possible([]) else []
    for _ in range(_MOST_TESTS):
        if not waiting:
            break
        some = waiting.pop()
        if possible(kept + some):
            kept += some
        elif half := len(some) // 2:
            waiting += [some[half:], some[:half]]
    return kept


def _imposed(
    tree: ConstituencyTree, unmet: set[Fact], rules: Rules, parts: Ints, values: Floats
) -> tuple[Rules, tuple[Ints, Floats]]:
    """The labels, with any new ones, and the marginals that keep to all that is known."""
    names, tags = list(rules.names), rules.tags
    known, absent = by_cell(s for s in tree.parts if s.label or s.end - s.start > 1), {}
    for cell, labels in by_cell(tree.absent).items():
        absent[cell] = {n for label in labels for n in numbers_named(label, tree, rules)}

    def number(label: str) -> int:
        if found := numbers_named(label, tree, rules):
            return found[0]
        if (name := tree.tagset.category(label)) not in names[tags:]:
            names.append(name)
        return names.index(name, tags)

    starts, ends, phrase = parts[:, 0], parts[:, 1], parts[:, 2] >= tags
    fits = phrase.copy()
    for start, end in known:
        fits &= ~((starts < start) & (start < ends) & (ends < end))
        fits &= ~((start < starts) & (starts < end) & (end < ends))
    cells: dict[tuple[int, int], dict[int, Sequence[float]]] = {}
    for (start, end, label), value in zip(parts[fits].tolist(), values[fits].tolist(), strict=True):
        cell = start, end
        if label not in absent.get(cell, ()) and (tree.partial or cell in known):
            cells.setdefault(cell, {})[label] = value

    # Unless that is ruled out, one phrase covers the sentence.
    whole = tree.partial and Span(0, len(tree)) not in tree.absent
    for cell, labels in (({(0, len(tree)): {}} if whole else {}) | known).items():
        chain, given = cells.setdefault(cell, {}), list(filter(None, labels))
        if given:
            # A label that the grammar could not give takes the place of those that it did.
            if tree.complete or any(Fact("part", Span(*cell, x)) in unmet for x in given):
                chain.clear()
            for depth, label in enumerate(given):
                chain[number(label)] = 1.0, chain.get(number(label), (1.0, depth))[1]
        elif sum(count for count, _ in chain.values()) <= CERTAIN:
            shares = _likely_labels(cell, parts[phrase], values[phrase, 0], len(rules.names))
            shares[[*range(tags), *absent.get(cell, ())]] = 0
            cells[cell] = {n: (shares[n] / shares.sum(), 0) for n in shares.nonzero()[0].tolist()}
            if not shares.any():
                label = _ANY_LABEL
                while Span(*cell, label) in tree.absent or label in rules.names:
                    label += _ANY_LABEL
                cells[cell] = {number(label): (1.0, 0)}

    rows = [(*cell, label) for cell, chain in cells.items() for label in chain]
    counts = [value for chain in cells.values() for value in chain.values()]
    parts = np.concatenate([parts[~phrase], ints(rows).reshape(-1, 3)])
    values = np.concatenate([values[~phrase], floats(counts).reshape(-1, 2)])
    order = np.lexsort(parts.T[::-1])
    return label_rules(names, tags, rules.wrapper), (parts[order], values[order])


def _likely_labels(cell: tuple[int, int], parts: Ints, marginal: Floats, size: int) -> Floats:
    """A weight for each label, from the phrases that have most nearly the same words."""
    shared = np.minimum(parts[:, 1], cell[1]) - np.maximum(parts[:, 0], cell[0])
    either = np.maximum(parts[:, 1], cell[1]) - np.minimum(parts[:, 0], cell[0])
    likeness = np.maximum(shared / either, 0.05) ** 2
    return floats(np.bincount(parts[:, 2], marginal * likeness, size) + 1e-6)

"""Parses from any model that scores arcs, and labels on arcs."""

from __future__ import annotations

import copy
import itertools
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, TypeVar

import attrs
import numpy as np
from numpy.typing import NDArray

from semiparse.core.chart import tree_crf
from semiparse.core.chart.arc_loss import Evidence, Labels
from semiparse.core.chart.arc_marginals import ArcMarginals, Pairs
from semiparse.core.chart.arc_parses import ArcParse
from semiparse.core.chart.arcs import labelled_ranking
from semiparse.core.chart.rules import Floats, Ints, ints
from semiparse.core.chart.tree_crf import Indices, Layout, TreeCrf
from semiparse.core.data import Arc, DependencyTree, Part, Sentence, Tree, arcs_from
from semiparse.core.parse import lazy

T = TypeVar("T")

_ARCS_AT_ONCE = 4096
_NEGLIGIBLE = -80
"""The log of a chance that adds nothing to an entropy, and is still a normal float."""


@attrs.frozen(eq=False, slots=False)
class Scored:
    """A model's scores for some sentences, none of them empty. It decodes them all at once."""

    sentences: Sequence[Sentence]
    """With whatever parts are given."""
    tags: Sequence[tuple[str | None, ...]]
    """Those of each sentence's trees."""
    layout: Layout
    scores: NDArray[Any]
    """Each sentence's matrix of arcs, flat."""
    labels: Labels
    label_scores: Callable[[Ints, Ints], NDArray[Any]]
    """A row for each arc, from its word (from 0, through all the sentences) and its head."""
    source: str
    projective: bool = False
    confidence: bool = False
    """Whether `Parse.tree` carries the probability of each of its arcs."""
    floor: float = 1e-6
    """Marginals leave out less probable labelled arcs, and the entropy such arcs' labels."""

    def parses(self) -> list[LabelledParse]:
        """One for each sentence."""
        return [LabelledParse(self, number) for number in range(len(self.sentences))]

    def _free_labels(self, words: NDArray[Any], heads: NDArray[Any]) -> Floats:
        return self.labels.log_chances(heads, self.label_scores(ints(words), ints(heads)))

    @lazy
    def _given(self) -> tuple[Floats, Indices, Floats]:
        """The scores under the given parts, and the cells and label logs that those changed."""
        trees = [s for s in self.sentences if isinstance(s, DependencyTree)]
        if not any(tree.parts or tree.absent for tree in trees):
            return self.scores.astype(float), np.zeros(0, np.intp), np.zeros(0)
        for tree in trees:
            tree.validate()
        layout = self.layout
        evidence = Evidence.joined(layout, [Evidence.of(s, self.labels) for s in self.sentences])
        words, heads = evidence.arcs.T
        left, shares = evidence.narrowed(self._free_labels(words, heads))
        scores, cells = self.scores + evidence.penalties(layout), layout.rows[words] + heads
        scores[cells] += left
        arcs = [getattr(s, "parts", ()) for s in self.sentences]
        named = [
            layout.rows[first + word - 1] + head
            for first, parts in zip(layout.starts.tolist(), arcs, strict=False)
            for head, word, label in parts
            if label
        ]
        # A given label that the model lacks is certain too. Any one column can stand for it.
        foreign = np.setdiff1d(named, cells).astype(np.intp)
        cells = np.concatenate([cells, foreign])
        shares = np.vstack([shares, np.eye(1, shares.shape[1]).repeat(len(foreign), 0)])
        order = cells.argsort()
        with np.errstate(divide="ignore"):
            return scores, cells[order], np.log(shares[order])

    def label_logs(self, words: NDArray[Any], heads: NDArray[Any]) -> Floats:
        """log P(label | arc, the given parts) for some arcs."""
        logs, (_, cells, given) = self._free_labels(words, heads), self._given
        if len(cells):
            asked = self.layout.rows[words] + heads
            at = np.minimum(cells.searchsorted(asked), len(cells) - 1)
            logs[cells[at] == asked] = given[at[cells[at] == asked]]
        return logs

    @property
    def constrained(self) -> Floats:
        """The scores, less whatever the given parts rule out."""
        return self._given[0]

    @lazy
    def summed(self) -> tuple[Floats, Floats]:
        """Log totals and flat marginals."""
        return tree_crf.marginals(self.layout, self.constrained, self.projective)

    @lazy
    def _chosen(self) -> tuple[Indices, Ints, Indices]:
        """Every word, with its head of minimum risk and that arc's likeliest label."""
        words = np.arange(self.layout.words)
        gains = np.where(self.constrained > -np.inf, self.summed[1], -np.inf)
        heads = np.maximum(tree_crf.best(self.layout, gains, self.projective), 0)
        if len(self._given[1]):
            return words, heads, self.label_logs(words, heads).argmax(1)
        scores = self.labels.masked(heads, self.label_scores(ints(words), heads))
        return words, heads, scores.argmax(1)

    def _by_sentence(self, values: tuple[T, ...]) -> list[tuple[T, ...]]:
        return [values[a:b] for a, b in itertools.pairwise(self.layout.starts.tolist())]

    @lazy
    def answers(self) -> list[tuple[Arc, ...]]:
        """Each sentence's arcs of minimum risk."""
        _, heads, labels = self._chosen
        names = map(self.labels.names.__getitem__, labels.tolist())
        arcs = arcs_from(heads.tolist(), self.layout.position.tolist(), names)
        return self._by_sentence(tuple(arcs))

    @lazy
    def confidences(self) -> list[tuple[float, ...]]:
        """The probabilities of `answers`."""
        words, heads, labels = self._chosen
        chances = self.summed[1][self.layout.rows[:-1] + heads]
        chances *= np.exp(self.label_logs(words, heads)[words, labels])
        return self._by_sentence(tuple(chances.tolist()))


class LabelledParse(ArcParse):
    """A distribution over labelled trees. `tree` has the most heads expected to be right."""

    def __init__(self, scored: Scored, number: int) -> None:
        super().__init__(scored.sentences[number], scored.source)
        self._scored, self._number = scored, number

    @property
    def tags(self) -> Sequence[str | None]:
        return self._scored.tags[self._number]

    @lazy
    def log_total(self) -> float:
        return float(self._scored.summed[0][self._number])

    @lazy
    def failed(self) -> bool:
        if self.log_total > -math.inf:
            return False
        kind = "projective tree" if self._scored.projective else "tree"
        self.failure = f"no {kind} with one root keeps to the given arcs"
        return True

    @lazy
    def arc_marginals(self) -> Floats:
        return self._scored.layout.matrix(self._scored.summed[1], self._number)

    @lazy
    def _scores(self) -> Floats:
        return self._scored.layout.matrix(self._scored.constrained, self._number)

    def label_logs(self, words: NDArray[Any], heads: NDArray[Any]) -> Floats:
        """log P(label | arc) for each of the model's labels. Words count from 0."""
        return self._scored.label_logs(words + self._scored.layout.starts[self._number], heads)

    def _over_labels(self, wanted: NDArray[np.bool_], summary: Callable[[Floats], Any]) -> Floats:
        """A matrix with a summary of the label logs of each wanted arc, and 0 elsewhere."""
        matrix, (words, heads) = np.zeros(wanted.shape), np.nonzero(wanted)
        for at in range(0, len(words), _ARCS_AT_ONCE):
            some = words[at : at + _ARCS_AT_ONCE], heads[at : at + _ARCS_AT_ONCE]
            matrix[some] = summary(self.label_logs(*some))
        return matrix

    def label(self, head: int, word: int) -> str:
        logs = self.label_logs(np.array([word - 1]), np.array([head]))
        return self._scored.labels.names[logs.argmax()]

    def _as_given(self, arcs: Iterable[Arc]) -> Iterable[Arc]:
        given = {word: arc for word, arc in self.known.items() if arc.label}
        return (given.get(arc.dependent, arc) for arc in arcs) if given else arcs

    def _tree(self, arcs: Iterable[Arc], confidence: tuple[float, ...] | None = None) -> Tree:
        sentence = self.sentence
        return DependencyTree(
            sentence.words,
            self.tags,
            tuple(self._as_given(arcs) if self.known else arcs),
            source=self._source,
            confidence=confidence,
            **sentence.context(),
        )

    @lazy
    def tree(self) -> Tree:
        if self.failed:
            return self.best
        arcs = self._scored.answers[self._number]
        return self._tree(arcs, self.confidence if self._scored.confidence else None)

    @property
    def confidence(self) -> tuple[float, ...]:
        """The probability of each labelled arc of `tree`."""
        return (0.0,) * len(self.tags) if self.failed else self._scored.confidences[self._number]

    @lazy
    def _with_best_labels(self) -> TreeCrf:
        best = self._over_labels(self._scores > -np.inf, lambda logs: logs.max(1))
        return TreeCrf(self._scores + best, self._scored.projective)

    @lazy
    def best(self) -> Tree:
        if not self.failed:
            return self.k_best(1)[0][0]
        scores = self._scored.layout.matrix(self._scored.scores, self._number)
        return self.fallback(TreeCrf(scores).marginals)

    @lazy
    def log_joint(self) -> float:
        return self._with_best_labels.best()[0]

    def k_best(self, k: int) -> list[tuple[Tree, float]]:
        words, names = np.arange(len(self.sentence)), self._scored.labels.names
        found = labelled_ranking(
            self._with_best_labels.ranked(), lambda heads: self.label_logs(words, heads)
        )
        return [
            (self._tree(arcs_from(heads, itertools.count(1), [names[n] for n in labels])), score)
            for score, heads, labels in itertools.islice(found, k)
        ]

    def _mean_logs(self, logs: Floats) -> Any:
        logs = np.maximum(logs, _NEGLIGIBLE).astype(self._scored.scores.dtype)
        return np.einsum("ij,ij->i", np.exp(logs), logs)

    @lazy
    def entropy(self) -> float:
        if self.failed:
            return 0.0
        chances = self.arc_marginals
        means = self._over_labels(chances > self._scored.floor, self._mean_logs)
        return tree_crf.entropy(self._scores + means, chances, self.log_total)

    @lazy
    def log_count(self) -> float:
        possible = self._scores > -np.inf
        if self.known or (isinstance(self.sentence, Tree) and self.sentence.absent):
            choices = self._over_labels(possible, lambda logs: (logs > -np.inf).sum(1))
        else:
            on_root, elsewhere = self._scored.labels.allowed.sum(1)
            choices = possible * np.array([on_root, *[elsewhere] * len(possible)])
        return tree_crf.log_count(choices, self._scored.projective)

    @lazy
    def marginals(self) -> Mapping[Part, float]:
        own = zip(self.tree.parts, self.confidence, strict=True)
        # A copy lists the arcs, as a parse that refers to itself would be freed late.
        return ArcMarginals(own, copy.copy(self)._listed, self._scored.floor)

    def _listed(self, least: float) -> Pairs:
        words, heads = np.nonzero(self.arc_marginals > least)
        chances = np.exp(self.label_logs(words, heads)) * self.arc_marginals[words, heads, None]
        rows, labels = np.nonzero(chances > least)
        named = map(self._scored.labels.names.__getitem__, labels.tolist())
        arcs = arcs_from(heads[rows].tolist(), (words[rows] + 1).tolist(), named)
        return zip(self._as_given(arcs), chances[rows, labels].tolist(), strict=True)

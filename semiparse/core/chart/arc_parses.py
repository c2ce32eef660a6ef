"""A dependency parse that is worked out on a matrix of arcs."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from semiparse.core.chart import tree_crf
from semiparse.core.chart.arcs import allowed_arcs
from semiparse.core.chart.rules import Floats
from semiparse.core.data import Arc, DependencyTree, Part, Sentence, Tree
from semiparse.core.parse import Parse, lazy


class ArcParse(Parse, ABC):
    """A subclass finds heads, and names the arcs. ``source`` names the model in its trees."""

    def __init__(self, sentence: Sentence, source: str) -> None:
        super().__init__(sentence)
        self._source = source
        parts = sentence.parts if isinstance(sentence, DependencyTree) else ()
        self.known: dict[int, Arc] = {arc.dependent: arc for arc in parts}
        """The given arcs, by their dependents."""

    @property
    @abstractmethod
    def arc_marginals(self) -> Floats:
        """The probability of each head of each word, whatever the label."""

    def label(self, head: int, word: int) -> str:
        """The likeliest label of an arc. These are the ones that any tree can have in UD."""
        return "root" if not head else "punct" if self.tags[word - 1] == "PUNCT" else "dep"

    @property
    def tags(self) -> Sequence[str | None]:
        """The tags of its trees."""
        return self.sentence.tags

    def _arc(self, head: int, word: int) -> Arc:
        given = self.known.get(word)
        return Arc(head, word, (given and given.label) or self.label(head, word))

    def tree_of(self, heads: Iterable[int]) -> DependencyTree:
        """The tree with these heads."""
        arcs = [self._arc(head, word) for word, head in enumerate(heads, 1)]
        sentence = self.sentence
        return DependencyTree(
            sentence.words, tuple(self.tags), arcs, source=self._source, **sentence.context()
        )

    def fallback(self, liking: Floats | None = None) -> DependencyTree:
        """A tree that keeps the given arcs though the model cannot.

        The others have the greatest liking, from 0 to 1; with none, they go to the root word.
        """
        words = range(1, len(self.sentence) + 1)
        if liking is None:
            free = [word for word in words if word not in self.known]
            roots = [word for word, arc in self.known.items() if not arc.head] + free
            heads = [0 if word == roots[0] else roots[0] for word in words]
        else:
            allowed = allowed_arcs(self.sentence)
            heads = tree_crf.best_heads(liking + (0 if allowed is None else len(words) * allowed))
        for word, arc in self.known.items():
            heads[word - 1] = arc.head
        return self.tree_of(heads)

    @lazy
    def marginals(self) -> Mapping[Part, float]:
        matrix = np.minimum(self.arc_marginals, 1.0)
        words, heads = np.nonzero(matrix)
        arcs = map(self._arc, heads.tolist(), (words + 1).tolist())
        return dict(zip(arcs, matrix[words, heads].tolist(), strict=True))


class FailedParse(ArcParse):
    """The parse of a sentence that a model cannot take."""

    def __init__(self, sentence: Sentence, source: str, failure: str) -> None:
        super().__init__(sentence, source)
        self.failed, self.failure, self.entropy = True, failure, 0.0
        self.log_joint = self.log_total = self.log_count = -np.inf
        self.marginals = {}

    @property
    def arc_marginals(self) -> Floats:
        return np.zeros((len(self.sentence), len(self.sentence) + 1))

    @lazy
    def best(self) -> Tree:
        return self.fallback()

    def k_best(self, k: int) -> list[tuple[Tree, float]]:
        return []

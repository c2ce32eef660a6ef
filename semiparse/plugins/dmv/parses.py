"""What a dmv says of one sentence."""

from __future__ import annotations

import itertools
import math
from typing import TYPE_CHECKING

import numpy as np

from semiparse.core.chart import arcs
from semiparse.core.chart.arc_parses import ArcParse
from semiparse.core.chart.projective import Batch
from semiparse.core.chart.rules import Floats, Ints, ints
from semiparse.core.data import Sentence, Tree
from semiparse.core.parse import lazy
from semiparse.plugins.dmv.grammar import Dmv
from semiparse.plugins.dmv.punctuation import boundaries_of, with_marks, without_marks

if TYPE_CHECKING:
    from semiparse.plugins.dmv.parser import SplitHead


class DmvParse(ArcParse):
    """Probabilities are those of the words that the grammar sees. Punctuation follows by rule."""

    def __init__(self, sentence: Sentence, grammar: Dmv, parser: SplitHead) -> None:
        super().__init__(sentence, "dmv")
        self._grammar, self._parser, self._tables = grammar, parser, grammar.tables
        conventions = grammar.trained.conventions
        self._seen, self._kept = conventions.tagged(sentence), list(range(1, len(sentence) + 1))
        if not grammar.keep_punctuation:
            self._seen, self._kept = without_marks(self._seen, conventions)

    def label(self, head: int, word: int) -> str:
        conventions = self._grammar.trained.conventions
        if head and conventions.is_punct(self.sentence.words[word - 1], self.tags[word - 1]):
            return "punct"
        return super().label(head, word)

    @property
    def seen(self) -> Sentence:
        """The words that the grammar sees."""
        return self._seen

    @property
    def batch(self) -> Batch:
        """Those words, for the chart."""
        return self._batch

    @lazy
    def _batch(self) -> Batch:
        seen, layout = self._seen, self._grammar.trained.layout
        words = map(str.lower, seen.words) if layout.words else itertools.repeat("")
        numbers = np.array([list(map(layout.number, zip(seen.tags, words, strict=False)))])  # type: ignore[arg-type]
        allowed = arcs.allowed_arcs(seen)
        factors = None if allowed is None else allowed[None]
        batch = Batch(numbers[..., 0], numbers[..., 1], factors=factors, exact=True)
        if self._grammar.sees_boundaries:
            batch = layout.bounded(batch, ints([boundaries_of(self.sentence.words, self._kept)]))
        return self._grammar.for_parsing(batch)

    @lazy
    def _posterior(self) -> tuple[float, Floats]:
        size, most = len(self.sentence), self._parser.max_length
        if not 0 < size <= most:
            self.failure = f"it has {size} words; max_length is {most}"
            return -math.inf, np.zeros(0)
        log_totals, marginals = self._batch.marginals(self._tables)
        if log_totals[0] == -math.inf:
            self.failure = "no projective tree with one root keeps to the given arcs"
        return float(log_totals[0]), marginals

    @lazy
    def log_total(self) -> float:
        return self._posterior[0]

    @lazy
    def failed(self) -> bool:
        return self.log_total == -math.inf

    def _whole(self, heads: Ints) -> list[int]:
        """A head for every word, from those of the words that the grammar sees."""
        whole: list[int] = heads.tolist()
        if len(whole) == len(self.sentence):
            return whole
        whole = with_marks(self.sentence.words, self._kept, whole)
        absent = getattr(self.sentence, "absent", ())
        for word in set(range(1, len(whole) + 1)).difference(self._kept) if absent else ():
            near = sorted(self._kept, key=lambda head: (head != whole[word - 1], abs(head - word)))
            whole[word - 1] = next((h for h in near if (h, word, None) not in absent), near[0])
        for head, word, _ in self.known.values():
            whole[word - 1] = head
        return whole

    def _repaired(self, heads: Ints) -> Ints:
        """Each determiner's last noun takes its place, and its other dependents."""
        conventions, tags = self._grammar.trained.conventions, [t or "" for t in self._seen.tags]
        nouns, allowed = conventions.playing("nouns", tags), self._batch.factors
        for word in np.flatnonzero(conventions.playing("determiners", tags)).tolist():
            for noun in np.flatnonzero((heads == word + 1) & nouns)[-1:]:
                turned = np.where(heads == word + 1, noun + 1, heads)
                turned[noun], turned[word] = heads[word], noun + 1
                if allowed is None or allowed[0, range(len(heads)), turned].all():
                    heads = turned
        return heads

    @lazy
    def tree(self) -> Tree:
        if self.failed:
            return self.best
        viterbi = self._parser.decode == "viterbi"
        heads = self._viterbi[1] if viterbi else arcs.min_risk(self._posterior[1])[0]
        return self.answer(heads)

    def answer(self, heads: Ints) -> Tree:
        """The tree to give for some heads of the words that the grammar sees."""
        return self.tree_of(self._whole(self._repaired(heads) if self._parser.repair else heads))

    @lazy
    def _viterbi(self) -> tuple[float, Ints]:
        scores, heads = self._batch.best(self._tables)
        return float(scores[0]), heads[0]

    @lazy
    def best(self) -> Tree:
        if not self.failed:
            return self.tree_of(self._whole(self._viterbi[1]))
        if not 0 < len(self.sentence) <= self._parser.max_length:
            return self.fallback()
        free = DmvParse(self.sentence.bare(tags=True), self._grammar, self._parser)
        return self.fallback(free.arc_marginals)

    @lazy
    def log_joint(self) -> float:
        return -math.inf if self.failed else self._viterbi[0]

    def k_best(self, k: int) -> list[tuple[Tree, float]]:
        found = () if self.failed else arcs.ranked_projective(self._batch, self._tables)
        return [(self.tree_of(self._whole(h)), score) for score, h in itertools.islice(found, k)]

    def sample(self, k: int, rng: np.random.Generator) -> list[Tree]:
        draws = (self._batch.sample(self._tables, rng) for _ in range(0 if self.failed else k))
        return [self.tree_of(self._whole(heads[0])) for _, heads in draws]

    @lazy
    def entropy(self) -> float:
        return 0.0 if self.failed else arcs.entropy(self._batch, self._tables)

    @lazy
    def log_count(self) -> float:
        if self.failed:
            return -math.inf
        if self._batch.boundaries and self._batch.factors is None:
            return max(float(self._batch.log_totals(self._tables**0)[0]), 0.0)
        return arcs.log_count(self._batch)

    @lazy
    def arc_marginals(self) -> Floats:
        n, kept = len(self.sentence), np.array(self._kept, int)
        matrix = np.zeros((n, n + 1))
        if not self.failed:
            matrix[range(n), self.tree.heads] = 1  # type: ignore[attr-defined]
            matrix[kept - 1] = 0
            matrix[np.ix_(kept - 1, [0, *kept])] = self._posterior[1][0]
        return matrix

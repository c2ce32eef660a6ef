"""A PCFG estimated from a treebank."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from semiparse.core.chart.rules import Floats, Ints, floats, ints
from semiparse.core.chart.search import Emissions, Search
from semiparse.core.parse import lazy
from semiparse.core.spelling import normal_form
from semiparse.core.stored import names, strings
from semiparse.plugins.pcfg.counts import PHRASE, RESERVED, ROOT, TAG, Counts
from semiparse.plugins.pcfg.form import Form
from semiparse.plugins.pcfg.lexicon import Lexicon
from semiparse.plugins.pcfg.markov import Markov
from semiparse.plugins.pcfg.siblings import telling_siblings
from semiparse.plugins.pcfg.tables import Table

if TYPE_CHECKING:
    from semiparse.core.interfaces import Arrays

_COARSE_SIBLINGS = 16
"""How many states of the coarse grammar remember a sibling. Each slows the dense sweep."""
_DEEPEST = 1 << 24
"""No stored unary chain is so long."""
_MOST = 1e100
"""No stored count is so great that sums would overflow."""
_NEGLIGIBLE = 1e-4
"""Expected counts of words below this are dropped, so that the lexicon stays sparse."""


class Treebank(Form):
    """Only the counts are stored. The rules are worked out when they are first needed."""

    prune = 1e-3
    min_risk = True

    def __init__(self, counts: Counts, smoothing: float, rare: float) -> None:
        self.counts, self._smoothing, self._rare = counts, smoothing, rare
        self._ancestors = counts.phrases.rows.shape[1] - 3
        self._siblings = counts.children.rows.shape[1] - 3 - self._ancestors

    @lazy
    def _markov(self) -> Markov:
        return Markov(self.counts, self._ancestors, self._siblings, self._smoothing, self._rare)

    @lazy
    def _lexicon(self) -> Lexicon:
        return Lexicon(self.counts, self._markov.tags, self._smoothing)

    @lazy
    def search(self) -> Search:
        siblings = min(self._siblings, 1)
        only = (
            telling_siblings(self.counts, self._ancestors, _COARSE_SIBLINGS) if siblings else None
        )
        # Always smoothed, so that it allows whatever the fine grammar does.
        coarse = Markov(self.counts, 0, siblings, self._smoothing or 1.0, self._rare, only)
        return Search(self._markov.rules, coarse.rules, self._markov.projection(coarse))

    def check(self) -> None:
        """Work out the rules now, so that stored counts which do not fit each other raise."""
        _ = self.search, self._lexicon

    @property
    def parents(self) -> Ints:
        """See `Markov.parents`."""
        return self._markov.parents

    def emissions(self, words: Sequence[str]) -> Emissions:
        return self._lexicon.emissions(words)

    def guess_tags(self, words: Sequence[str]) -> list[str | None]:
        return [self._markov.rules.names[tag] for tag in self._lexicon.likeliest_tags(words)]

    def counted(self, rule_counts: Floats, words: Sequence[str], word_counts: Floats) -> Counts:
        spellings, word = np.unique([normal_form(w) for w in words], return_inverse=True)
        position, symbol = np.nonzero(word_counts > _NEGLIGIBLE)
        rows = np.column_stack([word[position], self._markov.tags[symbol]])
        leaves = Table.of(rows, word_counts[position, symbol])
        phrases, children = self._markov.events(rule_counts)
        return Counts(self.counts.labels, spellings.tolist(), phrases, children, leaves)

    def maximised(self, counts: Counts) -> Treebank:
        return Treebank(self.counts + counts, self._smoothing, self._rare)

    def dump(self) -> tuple[dict[str, Any], Arrays]:
        arrays = {
            f"{name}_{field}": array
            for name, table in self.counts.tables.items()
            for field, array in table._asdict().items()
        }
        return {"labels": list(self.counts.labels), "words": list(self.counts.words)}, arrays

    @staticmethod
    def restored_counts(
        data: dict[str, Any], arrays: Arrays, ancestors: int, siblings: int
    ) -> Counts:
        """The counts that `dump` gave, of so many ancestors and siblings."""
        tables = [
            Table(ints(arrays[f"{name}_rows"]), floats(arrays[f"{name}_counts"]))
            for name in ("phrases", "children", "leaves")
        ]
        labels, words = names(data["labels"]), strings(data["words"])
        own = labels[len(RESERVED) :]
        if labels != [*RESERVED, *own] or not all(name.startswith((TAG, PHRASE)) for name in own):
            raise ValueError("a label is neither a tag nor a phrase")
        limits = (_DEEPEST, 3 + ancestors), (4, 3 + ancestors + siblings), (len(words), 3)
        for (rows, counts), (firsts, width) in zip(tables, limits, strict=True):
            if not (
                rows.shape == (*counts.shape, width)
                and counts.ndim == 1
                and rows.min(initial=0) >= 0
                and rows[:, 0].max(initial=0) < firsts
                and rows[:, 1:].max(initial=ROOT) < len(labels)
                and ((counts > 0) & (counts < _MOST)).all()
            ):
                raise ValueError("a table of counts is out of range")
        return Counts(labels, words, *tables)

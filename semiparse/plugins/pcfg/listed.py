"""A PCFG that is listed rule by rule: read from a file, or learned by EM."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import attrs
import numpy as np

from semiparse.core.chart.rules import NONE, Floats, Rules, floats, ints, offsets
from semiparse.core.chart.search import Emissions, Search
from semiparse.core.errors import SemiparseError
from semiparse.core.spelling import normal_form
from semiparse.plugins.pcfg.form import Form
from semiparse.plugins.pcfg.normalise import Rule, Symbol, normalise
from semiparse.plugins.pcfg.productions import UNKNOWN, Productions

if TYPE_CHECKING:
    from semiparse.core.interfaces import Arrays

_SMALLEST = 1e-30
"""EM drops a rule whose expected count falls below this."""


class Listed(Form):
    """In a tree, a symbol that rewrites to one word is its tag. Empty phrases are not shown."""

    prune = 0.0
    min_risk = False

    def __init__(self, productions: Productions) -> None:
        self.productions = p = productions
        self._word_number = {word: number for number, word in enumerate(p.words)}
        first = np.append(p.right, 0)[p.start[:-1]]
        is_lexical = (np.diff(p.start) == 1) & (first < 0)
        lexical = np.flatnonzero(is_lexical & (p.probability > 0))
        tags, column = np.unique(p.left[lexical], return_inverse=True)
        symbols = [Symbol("tag", p.names[tag]) for tag in tags.tolist()]
        rules = self._binarised(np.flatnonzero(~is_lexical & (p.probability > 0)), symbols)

        # A word inside a longer rule has a symbol of its own, and no production to count.
        bare = ints([symbol.key for symbol in symbols[len(tags) :]])
        word = np.concatenate([~first[lexical], bare])
        order = np.argsort(word, kind="stable")
        self._start = offsets(word, len(p.words) + 1)
        self._column = np.concatenate([column, np.arange(len(tags), len(symbols))])[order]
        self._weight = np.concatenate([p.probability[lexical], np.ones(len(bare))])[order]
        self._word_source = np.concatenate([lexical, np.full(len(bare), -1)])[order]
        self.search = Search(self._numbered(rules, symbols))

    def _binarised(self, numbers: Any, lexical: list[Symbol]) -> list[Rule]:
        """Rules with at most two children. Adds the symbols of bare words to ``lexical``."""
        p = self.productions
        left, start, right = p.left.tolist(), p.start.tolist(), p.right.tolist()
        tags = {symbol.key for symbol in lexical}
        phrases = {p.names[left[number]] for number in numbers.tolist()}
        rules = [
            Rule(Symbol("either", name), (Symbol(kind, name),))
            for name in p.names if name in tags and name in phrases
            for kind in ("tag", "phrase")
        ]  # fmt: skip
        symbol = {
            number: Symbol(
                "phrase" if name not in tags else "either" if name in phrases else "tag", name
            )
            for number, name in enumerate(p.names)
        }
        self._root = symbol[0]
        prefixes: dict[tuple[Symbol, ...], Symbol] = {}
        for number in numbers.tolist():
            children: tuple[Symbol, ...] = ()
            for child in right[start[number] : start[number + 1]]:
                if child not in symbol:
                    symbol[child] = Symbol("word", ~child)
                    lexical.append(symbol[child])
                if len(children) == 2:
                    if children not in prefixes:
                        prefixes[children] = Symbol("prefix", len(prefixes))
                        rules.append(Rule(prefixes[children], children))
                    children = (prefixes[children],)
                children += (symbol[child],)
            parent = Symbol("phrase", p.names[left[number]])
            rules.append(Rule(parent, children, float(p.probability[number]), number))
        return rules

    def _numbered(self, rules: list[Rule], lexical: list[Symbol]) -> Rules:
        symbols, rules, endless = normalise(rules, lexical)
        number = {symbol: number for number, symbol in enumerate(symbols)}
        if self._root not in number:
            raise SemiparseError(f"the start symbol {self._root.key} derives no words")
        self._source = ints([rule.source for rule in rules])
        tags = [None, *(symbol.key for symbol in lexical if symbol.kind == "tag")]
        labels = [*(("tag", tag) for tag in tags), *(("phrase", n) for n in self.productions.names)]
        place = {label: place for place, label in enumerate(labels)}
        silent = sum(symbol.silent for symbol in symbols)
        children = [[*map(number.get, rule.children), NONE, NONE] for rule in rules]
        return Rules(
            names=[None if name is None else str(name) for _, name in labels],
            tags=len(tags),
            label=[
                NONE
                if s.silent or s.level < 0
                else 0
                if s.kind == "word"
                else place.get(s[:2], NONE)
                for s in symbols
            ],
            lexical=len(lexical),
            silent=silent,
            root=number[self._root],
            parent=[number[rule.parent] for rule in rules],
            left=[pair[0] for pair in children],
            right=[pair[1] for pair in children],
            weight=[rule.weight for rule in rules],
            # With empty rules, the first few children can cover the whole phrase.
            unfinished=[number[s] for s in symbols if s.kind == "prefix" and not silent],
            endless=[number[symbol] for symbol in endless],
        )

    def _entries(self, words: Sequence[str]) -> tuple[Any, Any]:
        """The position in the words and the row in the lexicon, of each reading of each word."""
        unknown = self._word_number.get(UNKNOWN, len(self._word_number))
        word = ints([self._word_number.get(normal_form(word), unknown) for word in words])
        first, size = self._start[word], self._start[word + 1] - self._start[word]
        position = np.repeat(np.arange(len(words)), size)
        return position, np.arange(len(position)) + (first - np.cumsum(size) + size)[position]

    def emissions(self, words: Sequence[str]) -> Emissions:
        position, row = self._entries(words)
        weights = np.zeros((len(words), self.search.rules.lexical))
        weights[position, self._column[row]] = self._weight[row]
        return Emissions(weights, weights)

    def guess_tags(self, words: Sequence[str]) -> list[str | None]:
        rules = self.search.rules
        return [
            rules.names[rules.label[weights.argmax()]] if weights.any() else None
            for weights in self.emissions(words).fine
        ]

    def counted(self, rule_counts: Floats, words: Sequence[str], word_counts: Floats) -> Floats:
        position, row = self._entries(words)
        source = np.concatenate([self._source, self._word_source[row]])
        counts = np.concatenate([rule_counts, word_counts[position, self._column[row]]])
        return floats(np.bincount(source + 1, counts, len(self.productions.left) + 1)[1:])

    def maximised(self, counts: Floats) -> Listed:
        return Listed(self.productions.normalised(np.where(counts < _SMALLEST, 0, counts)))

    def dump(self) -> tuple[dict[str, Any], Arrays]:
        arrays = attrs.asdict(self.productions, recurse=False)
        return {"names": arrays.pop("names"), "words": arrays.pop("words")}, arrays

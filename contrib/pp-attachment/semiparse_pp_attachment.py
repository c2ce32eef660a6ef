"""Prepositional-phrase attachment as a parsing problem with two trees.

A case is four words: a verb, a noun, a preposition and its noun. Its tree has one bracket, so F1
is accuracy and a part is a case: ``saw (NP man with hat)`` or ``saw (NP man) with telescope``.
"""

from __future__ import annotations

import itertools
import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, Self

import attrs
import click

import semiparse as sp

TAGS = ("V", "N", "P", "N")
TO_NOUN, TO_VERB = sp.Span(1, 4, "NP"), sp.Span(1, 2, "NP")
_LEVELS = (((0, 1, 2, 3),), ((0, 1, 2), (0, 2, 3), (1, 2, 3)), ((0, 2), (1, 2), (2, 3)), ((2,),))
"""The words of a case that are looked up, from the most to the fewest. All hold the preposition."""


class Kinds(NamedTuple):
    """Patterns for the tags of a treebank. These fit UD, Penn and the Penn historical corpora."""

    verb: str = "V.*|HV.*"
    noun: str = "N(?!EG|UM).*|PROPN"
    preposition: str = "ADP|IN|TO|P"


def cases_of(trees: Iterable[sp.Sentence], kinds: Kinds | None = None) -> Iterator[sp.Tree]:
    """The cases in trees of either formalism. Bracketed ones get their heads first."""
    listed = list(trees)
    for tree in listed:
        if not (isinstance(tree, sp.Tree) and tree.complete):
            raise sp.InputError("cases come from whole trees", tree.place)
    bracketed = [tree for tree in listed if isinstance(tree, sp.ConstituencyTree)]
    rules = sp.heads_for("auto", bracketed) if bracketed else None
    for tree in listed:
        arcs = sp.to_dependencies(tree, rules) if isinstance(tree, sp.ConstituencyTree) else tree
        yield from _cases_in(arcs, kinds or Kinds())


def _cases_in(tree: sp.DependencyTree, kinds: Kinds) -> Iterator[sp.Tree]:
    heads, words = (0, *tree.heads), range(1, len(tree) + 1)
    verbs, nouns, prepositions = (
        {word for word in words if re.fullmatch(pattern, tree.tags[word - 1] or "")}
        for pattern in kinds
    )
    for preposition in sorted(prepositions):
        governed = [word for word in sorted(nouns) if heads[word] == preposition < word]
        if governed:  # the preposition heads its phrase
            second, site = governed[0], heads[preposition]
        elif heads[preposition] in nouns and heads[preposition] > preposition:  # as in UD
            second, site = heads[preposition], heads[heads[preposition]]
        else:
            continue
        # The phrase must come right after a noun phrase that follows its verb.
        noun = preposition - 1
        while noun and not (noun in nouns and heads[noun] in verbs):
            noun = heads[noun] if heads[noun] < preposition and noun not in verbs else 0
        verb = heads[noun]
        if 0 < verb < noun and site in (verb, noun):
            four = [tree.words[word - 1].lower() for word in (verb, noun, preposition, second)]
            yield sp.ConstituencyTree(four, TAGS, [TO_NOUN if site == noun else TO_VERB])


def _keys(words: Sequence[str], level: Iterable[tuple[int, ...]]) -> list[str]:
    return ["\t".join(w if n in kept else "" for n, w in enumerate(words)) for kept in level]


@attrs.frozen(eq=False)
class Attachments(sp.Counting):
    """How often the words of a case, or some of them, went with attachment to the noun."""

    formalism = "constituency"
    default_parser = "pp"
    default_learner = "counts"

    smoothing: float = sp.option(2.0, "The weight, in cases, of the level below.", least=1e-6)
    seen: Counter[str] | None = sp.learned()
    to_noun: Counter[str] | None = sp.learned()

    def add(self, trees: Iterable[sp.Tree]) -> Self:
        seen, to_noun = Counter(self.seen), Counter(self.to_noun)
        for tree in trees:
            if len(tree) != len(TAGS) or tree.parts not in ((TO_NOUN,), (TO_VERB,)):
                raise sp.InputError("this is no case; semiparse-pp-cases makes them", tree.place)
            for key in _keys(tree.words, itertools.chain(*_LEVELS)):
                seen[key] += tree.weight
                to_noun[key] += tree.weight * (tree.parts[0] == TO_NOUN)
        return attrs.evolve(self, seen=seen, to_noun=to_noun)

    def estimate(self, words: Sequence[str]) -> tuple[float, float]:
        """The probability of attachment to the noun, and the cases behind it, over all levels."""
        chance, evidence = 0.5, 0.0
        for level in reversed(_LEVELS):
            keys = _keys(words, level)
            seen, to_noun = (sum(counts[k] for k in keys) for counts in (self.seen, self.to_noun))
            chance = (to_noun + self.smoothing * chance) / (seen + self.smoothing)
            evidence += seen
        return min(max(chance, 1e-9), 1 - 1e-9), evidence

    def dump(self) -> tuple[dict[str, Any], dict[str, Any]]:
        return {"seen": dict(self.seen), "to_noun": dict(self.to_noun)}, {}

    def restore(self, data: dict[str, Any], arrays: Mapping[str, Any]) -> Self:
        seen, to_noun = Counter(data["seen"]), Counter(data["to_noun"])
        if not all(0 <= to_noun[key] <= seen[key] < math.inf for key in {*seen, *to_noun}):
            raise ValueError("its counts are out of range")
        return attrs.evolve(self, seen=seen, to_noun=to_noun)


class Decision(sp.Parse):
    """The two trees of a case. Anything but four words gets none."""

    def __init__(self, sentence: sp.Sentence, grammar: Attachments) -> None:
        super().__init__(sentence)
        self.failed = len(sentence) != len(TAGS)
        if self.failed:
            self.failure = "a case has four words"
            self.marginals, self.evidence, self.entropy = {}, 0.0, 0.0
            self.log_joint = self.log_total = self.log_count = -math.inf
            self.best = self._tree(sp.Span(0, len(sentence), sp.FALLBACK), sentence.tags)
            return
        chance, self.evidence = grammar.estimate(sentence.words)
        self.marginals = {TO_NOUN: chance, TO_VERB: 1 - chance}
        self.best, self.log_joint = self.k_best(1)[0]
        self.log_total, self.log_count = 0.0, math.log(2)
        self.entropy = -sum(p * math.log(p) for p in self.marginals.values())

    def k_best(self, k: int) -> list[tuple[sp.Tree, float]]:
        ranked = sorted(self.marginals.items(), key=lambda pair: -pair[1])
        return [(self._tree(span, TAGS), math.log(chance)) for span, chance in ranked[:k]]

    def _tree(self, span: sp.Span, guesses: Sequence[str | None]) -> sp.Tree:
        own = self.sentence
        tags = [given or guess for given, guess in zip(own.tags, guesses, strict=True)]
        spans = [span] if own.words else []
        return sp.ConstituencyTree(own.words, tags, spans, source="pp", **own.context())


class Attacher(sp.Parser):
    """Attaches the phrase of a case to its noun or its verb."""

    grammars = (Attachments,)
    offers = sp.QUESTIONS | {"evidence"}  # a question of our own, for the scorer below
    batch = 256

    def parse(self, grammar: Attachments, sentences: Sequence[sp.Sentence]) -> list[sp.Parse]:
        return [Decision(sentence, grammar) for sentence in sentences]


class Unsettled(sp.Scorer):
    """The entropy of an attachment, for less where many cases have shown that it stays open."""

    needs = frozenset({"entropy", "evidence"})

    def score(self, parse: Decision) -> float:
        return parse.entropy / math.log(math.e + parse.evidence)


@sp.hookimpl
def semiparse_grammars() -> dict[str, type]:
    return {"pp": Attachments}


@sp.hookimpl
def semiparse_parsers() -> dict[str, type]:
    return {"pp": Attacher}


@sp.hookimpl
def semiparse_scorers() -> dict[str, type]:
    return {"pp-unsettled": Unsettled}


def _pattern(context: click.Context, option: click.Parameter, text: str) -> str:
    try:
        return re.compile(text).pattern
    except re.error as error:
        raise click.BadParameter(str(error)) from None


@click.command(context_settings={"show_default": True})
@click.argument("treebank", nargs=-1, required=True)
@click.option("--verb", default=Kinds().verb, callback=_pattern, help="A pattern for its tags.")
@click.option("--noun", default=Kinds().noun, callback=_pattern, help="Likewise.")
@click.option("--preposition", default=Kinds().preposition, callback=_pattern, help="Likewise.")
@click.option("--tagset", help="As for semiparse.")
def main(treebank: tuple[str, ...], tagset: str | None, **patterns: str) -> None:
    """Write the attachment cases of a TREEBANK, as bracketed trees."""
    try:
        if not sp.write(cases_of(sp.read(treebank, tagset=tagset), Kinds(**patterns))):
            raise sp.InputError("there are no cases; do --verb, --noun and --preposition fit?")
    except sp.SemiparseError as error:
        raise click.ClickException(str(error)) from None

"""Base noun phrases: a sequence model weighs each word's role, and the chart makes the phrases."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, ClassVar, Self

import attrs
import click
import numpy as np

import semiparse as sp
from semiparse import chart

ROLES = ("outside", "alone", "first", "inner", "last")
OUTSIDE, ALONE, FIRST, INNER, LAST, REST, NP, ROW = range(8)
_FLOOR = 1e-6
"""The least weight of a role, so that any known phrase can be built."""

_PARENT, _LEFT, _RIGHT = zip(
    (REST, LAST, chart.NONE),
    (REST, INNER, REST),
    (NP, ALONE, chart.NONE),
    (NP, FIRST, REST),
    (ROW, OUTSIDE, chart.NONE),
    (ROW, NP, chart.NONE),
    (ROW, OUTSIDE, ROW),
    (ROW, NP, ROW),
    strict=True,
)
SEARCH = chart.Search(
    chart.Rules(
        names=[None, "NP"],  # a word with no tag of the grammar's, and the one phrase
        tags=1,
        label=[0] * len(ROLES) + [chart.NONE, 1, chart.NONE],
        lexical=len(ROLES),
        root=ROW,
        parent=_PARENT,
        left=_LEFT,
        right=_RIGHT,
        weight=np.ones(len(_PARENT)),
        unfinished=[REST, ROW],
        wrapper="TOP",
    )
)


def chunked(tree: sp.Sentence) -> sp.ConstituencyTree:
    """A tree with only its base noun phrases: those that hold no other."""
    if not (isinstance(tree, sp.ConstituencyTree) and tree.complete):
        raise sp.InputError("chunks come from whole bracketed trees", tree.place)
    phrases = [span for span in tree.plain().parts if span.label == "NP"]
    # In reading order, a phrase that holds others comes just before one of them.
    pairs = itertools.zip_longest(phrases, phrases[1:])
    base = [span for span, after in pairs if after is None or after.start >= span.end]
    return attrs.evolve(tree, parts=base, root="TOP", record=None)


def roles_of(tree: sp.Sentence) -> list[str]:
    """Each word's place in its base noun phrase."""
    roles = [OUTSIDE] * len(tree)
    for start, end, _ in chunked(tree).parts:
        roles[start:end] = (
            [FIRST, *[INNER] * (end - start - 2), LAST] if end > start + 1 else [ALONE]
        )
    return [ROLES[role] for role in roles]


@attrs.frozen(eq=False)
class Chunker(sp.Counting):
    """What the two views share."""

    formalism = "constituency"
    default_parser = "chunks"
    default_learner = "counts"
    sees_tags: ClassVar[bool]

    tagger: sp.Tagger | None = sp.learned()
    roles: sp.Tagger | None = sp.learned()

    def add(self, trees: Iterable[sp.Tree]) -> Self:
        trees = list(trees)
        grown = attrs.evolve(self, tagger=(self.tagger or sp.Tagger()).add(trees))
        examples = [
            sp.Sentence(grown.view(grown.tagged(tree)), roles_of(tree), weight=tree.weight)
            for tree in trees
        ]
        return attrs.evolve(grown, roles=(self.roles or sp.Tagger()).add(examples))

    def tagged(self, sentence: sp.Sentence) -> sp.Sentence:
        """The sentence with guesses for the tags that it lacks."""
        if None not in sentence.tags or not self.tagger.tags:
            return sentence
        pairs = zip(sentence.tags, self.tagger.tag(sentence.words), strict=True)
        return attrs.evolve(sentence, tags=[given or guess for given, guess in pairs])

    def view(self, sentence: sp.Sentence) -> Sequence[str]:
        """What this view sees of a tagged sentence."""
        return [tag or "?" for tag in sentence.tags] if self.sees_tags else sentence.words

    def weights(self, sentence: sp.Sentence) -> np.ndarray:
        """For each word of a tagged sentence, the probability of each role."""
        weights = np.full((len(sentence), len(ROLES)), _FLOOR)
        if sentence.words:
            columns = [ROLES.index(role) for role in self.roles.tags]
            weights[:, columns] += self.roles.marginals(self.view(sentence))
        return weights

    def dump(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        data, arrays = {}, {}
        for name in ("tagger", "roles"):
            data[name], own = getattr(self, name).dump()
            arrays |= {f"{name}/{key}": array for key, array in own.items()}
        return data, arrays

    def restore(self, data: dict[str, Any], arrays: Mapping[str, np.ndarray]) -> Self:
        def restored(name: str) -> sp.Tagger:
            own = {key.removeprefix(f"{name}/"): array for key, array in arrays.items()}
            return sp.Tagger.restore(data[name], own)

        if not set(ROLES) >= set(data["roles"]["tags"]):
            raise ValueError("its roles are not a chunker's")
        return attrs.evolve(self, tagger=restored("tagger"), roles=restored("roles"))


class ByWords(Chunker):
    """Finds base noun phrases from the words."""

    sees_tags = False


class ByTags(Chunker):
    """Finds base noun phrases from the parts of speech, which it predicts."""

    sees_tags = True


@attrs.frozen
class Chunks(sp.Parser):
    """The row of base noun phrases whose words' roles are the most probable."""

    grammars = (Chunker,)
    offers = chart.OFFERS

    prune: float = sp.option(1e-4, "Less probable phrases are left out.", least=0, most=0.1)

    def parse(self, grammar: Chunker, sentences: Sequence[sp.Sentence]) -> list[sp.Parse]:
        return [
            chart.rule_parse(tagged, SEARCH, grammar.weights(tagged), "chunker", prune=self.prune)
            for tagged in map(grammar.tagged, sentences)
        ]


@sp.hookimpl
def semiparse_grammars() -> dict[str, type]:
    return {"chunk-words": ByWords, "chunk-tags": ByTags}


@sp.hookimpl
def semiparse_parsers() -> dict[str, type]:
    return {"chunks": Chunks}


@click.command()
@click.argument("treebank", nargs=-1, required=True)
def main(treebank: tuple[str, ...]) -> None:
    """Write the trees of a TREEBANK with only their base noun phrases."""
    try:
        sp.write(map(chunked, sp.read(treebank)))
    except sp.SemiparseError as error:
        raise click.ClickException(str(error)) from None

"""Scoring one system's parses, or two systems' side by side."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence

import attrs

from semiparse.core.data import Tree
from semiparse.core.errors import InputError, SetupError
from semiparse.core.evaluation import evalb
from semiparse.core.evaluation.bootstrap import Comparison, resample
from semiparse.core.evaluation.matching import Match, failed, match_trees, scored_words
from semiparse.core.evaluation.pairing import (
    Trees,
    check_sources,
    load,
    noting_empty,
    pairs,
    place_of,
    too_long,
)
from semiparse.core.evaluation.parameters import Parameters
from semiparse.core.evaluation.scores import Scores
from semiparse.core.files import StrPath
from semiparse.core.tagset import TagSet


def evaluate(
    gold: Trees,
    parsed: Trees,
    *,
    params: StrPath | Parameters | None = None,
    max_length: int | None = None,
    punctuation: bool = True,
    format: str | None = None,
    tagset: StrPath | TagSet | None = None,
) -> Scores:
    """Score parses against gold trees. Each is a path, or any iterable of trees.

    ``params`` is an EVALB parameter file: with it, EVALB's rules and report are imitated.
    Without ``punctuation``, marks are neither scored nor counted towards ``max_length``; brackets
    are always scored without them. ``format`` and ``tagset`` say how to read paths.
    """
    check_sources(gold, parsed, params)
    if params is None:
        scoring = _Scoring(max_length, punctuation, format, tagset)
        for _ in scoring.run(gold, [parsed]):
            pass
        return scoring.scores[0]
    if not punctuation or tagset is not None:
        raise SetupError(
            "a parameter file alone says what is punctuation and which labels count: "
            "leave out --no-punct and --tagset, or --params"
        )
    parameters = params if isinstance(params, Parameters) else Parameters.load(params)
    return evalb.evaluate(gold, parsed, parameters, max_length, format)


def compare(
    gold: Trees,
    a: Trees,
    b: Trees,
    *,
    samples: int = 10_000,
    seed: int = 0,
    confidence: float = 0.95,
    max_length: int | None = None,
    punctuation: bool = True,
    format: str | None = None,
    tagset: StrPath | TagSet | None = None,
) -> Comparison:
    """Test by how much system ``a`` beats ``b``, with a paired bootstrap over sentences."""
    if samples < 1 or not 0 < confidence < 1:
        raise SetupError("samples must be at least 1, and confidence between 0 and 1")
    check_sources(gold, a, b)
    scoring = _Scoring(max_length, punctuation, format, tagset)
    counts = [
        (len(one.matched), one.parts, len(other.matched), other.parts)
        for one, other in scoring.run(gold, [a, b])
    ]
    first, second = scoring.scores
    return resample(first, second, counts, samples, seed, confidence)


@attrs.define
class _Scoring:
    """One pass over the gold trees, which fills in `scores` for each system."""

    max_length: int | None
    punctuation: bool
    format: str | None
    tagset: StrPath | TagSet | None
    scores: list[Scores] = attrs.field(factory=list, init=False)

    def run(self, gold: Trees, systems: Sequence[Trees]) -> Iterator[list[Match]]:
        """For each scored sentence, what each system found."""
        file = place_of(gold)
        trees, *outputs = load([gold, *systems], self.format, self.tagset)
        copies = itertools.tee(noting_empty(trees), len(systems))
        streams = [
            pairs(copy, parses, file, place_of(system))
            for copy, parses, system in zip(copies, outputs, systems, strict=True)
        ]
        for row in zip(*streams, strict=True):
            tree = row[0][0]
            scored = scored_words(tree, self.punctuation)
            length = len(tree) if self.punctuation else sum(scored)
            if self.max_length is None or length <= self.max_length:
                assert tree.formalism
                self.scores = self.scores or [Scores(tree.formalism) for _ in systems]
                yield [_add(s, g, p, scored) for s, (g, p) in zip(self.scores, row, strict=True)]
        if not self.scores:
            raise too_long(self.max_length, file)
        if self.scores[0].formalism == "dependency" and not self.scores[0].gold:
            raise InputError("no scored word has a gold head, so there is nothing to score", file)


def _add(scores: Scores, gold: Tree, parsed: Tree, scored: list[bool]) -> Match:
    if gold.formalism != scores.formalism:
        cause = f"a {gold.formalism} tree cannot be scored together with {scores.formalism} trees"
        raise InputError(cause, gold.place)
    found = match_trees(gold, parsed, scored)
    tags = itertools.compress(itertools.zip_longest(gold.tags, parsed.tags), scored)
    right = [tag == other for tag, other in tags if tag is not None]
    scores.add(found, sum(scored), right, failed(parsed))
    return found

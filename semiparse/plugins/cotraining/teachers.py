"""Trees to learn from, made of several parsers' parses of one sentence."""

from __future__ import annotations

import functools
import operator
from collections.abc import Sequence

import attrs

from semiparse.core.annotation import agreement, parts_of
from semiparse.core.chart.forest import Forest
from semiparse.core.chart.parses import ForestParse
from semiparse.core.data import ConstituencyTree, Tree
from semiparse.core.parse import Parse
from semiparse.plugins.ensemble.arcs import ArcVote
from semiparse.plugins.ensemble.brackets import BracketVote
from semiparse.plugins.ensemble.votes import Vote

AGREEMENT = "agreement"


def least_agreement(teacher: Parse, parses: Sequence[Parse]) -> float:
    """How far the parser that differs most agrees with the teacher."""
    return min(0.0 if parse.failed else agreement(teacher.tree, parse.tree) for parse in parses)


def agreed_parts(teacher: Parse, parses: Sequence[Parse], partial: bool) -> Tree | None:
    """The parts that every parser has.

    A learner that needs whole trees gets the teacher's, which completes those parts, weighted by
    the share of it that they are.
    """
    tree = teacher.tree
    common = functools.reduce(operator.and_, (parts_of(parse.tree) for parse in parses))
    pairs = zip(tree.parts, tree.plain().parts, strict=True)
    parts = [part for part, plain in pairs if plain in common]
    if not parts or any(parse.failed for parse in parses):
        return None
    if len(parts) == len(tree.parts) or not partial:
        weight = tree.weight * len(parts) / len(tree.parts)
        return attrs.evolve(tree, weight=weight, source=AGREEMENT)
    if isinstance(tree, ConstituencyTree):
        tree = attrs.evolve(tree, partial=True)
    return attrs.evolve(tree, parts=parts, source=AGREEMENT)


class _Table(ForestParse):
    """A recorded forest's marginals, so that it votes on tags and unary chains with them too."""

    def __init__(self, recorded: Parse) -> None:
        vars(self).update(vars(recorded))

    def build(self) -> Forest:
        raise NotImplementedError

    def guess_tags(self) -> tuple[str | None, ...]:
        return self.tree.tags


def voted(parses: Sequence[Parse], weights: Sequence[float], risk: float) -> Tree | None:
    """The tree of minimum risk under the parses' mean marginals."""
    cast = [
        (p, weight) for p, weight in zip(parses, weights, strict=True) if weight and not p.failed
    ]
    if not cast:
        return None
    total, first = sum(weight for _, weight in cast), cast[0][0]
    votes = [Vote(_Table(p) if getattr(p, "part_table", None) else p, w / total) for p, w in cast]
    if isinstance(first.tree, ConstituencyTree):
        return BracketVote(first.sentence, votes, risk).tree
    return ArcVote(first.sentence, votes).tree

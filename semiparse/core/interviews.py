"""Partial annotation: a few questions about a sentence, a parse under the answers, and so on."""

from __future__ import annotations

import math
from collections.abc import Sequence

import attrs

from semiparse.core.annotation import slot
from semiparse.core.data import ConstituencyTree, Part, Span, Tree, is_fallback
from semiparse.core.interfaces import Answer, Oracle, Question, Recipe
from semiparse.core.model import Model
from semiparse.core.parse import Parse
from semiparse.core.survey import Reading


def _crosses(one: Span, other: Span) -> bool:
    return one[0] < other[0] < one[1] < other[1] or other[0] < one[0] < other[1] < one[1]


def together(doubts: Sequence[Part], most: int) -> tuple[Part, ...]:
    """The first doubts, but no span that overlaps an earlier one, whose answer may settle it."""
    about: list[Part] = []
    for part in doubts:
        spans = (s for s in about if isinstance(s, Span) and isinstance(part, Span))
        if len(about) < most and not any(s[0] < part[1] and part[0] < s[1] for s in spans):
            about.append(part)
    return tuple(about)


def _mended(tree: Tree, known: Tree, asked: Sequence[Part]) -> Tree:
    """The tree with just the brackets that were answered over each span that was asked about."""
    if not isinstance(tree, ConstituencyTree):
        return tree
    kept = [
        span
        for span in tree.parts
        if slot(span) not in asked and not any(_crosses(span, other) for other in known.parts)
    ]
    return attrs.evolve(tree, parts=tree.in_order([*known.parts, *kept]))


@attrs.define
class Interview:
    """The questions about one sentence. `question` is the next, or None when there are no more."""

    recipe: Recipe
    question: Question | None
    parse: Parse
    """The parse under the answers so far."""
    others: Sequence[Parse] = ()
    asked: list[Part] = attrs.Factory(list)
    result: Answer | None = None
    """All the answers as one, with the tree that completes them."""

    def hear(self, answer: Answer | None) -> Tree | None:
        """Take the answer to `question`. Returns what to parse for `go_on`, if anything."""
        assert self.question
        about = self.question.about
        if answer is None or about is None:
            self.question, self.result = None, answer or self.result
            return None
        self.asked += about
        earlier = self.result or Answer(attrs.evolve(answer.tree, parts=(), absent=()), 0, 0, 0)
        parts, absent = [*earlier.tree.parts, *answer.tree.parts], set(answer.tree.absent)
        if isinstance(answer.tree, ConstituencyTree):
            parts = list(ConstituencyTree.in_order(parts))
            phrases = set(map(slot, answer.tree.parts))  # these have no labels but those told
            absent |= {p for p in self.parse.marginals if slot(p) in phrases and p not in parts}
        else:
            parts.sort(key=lambda arc: arc.dependent)
        tags = [new or old for new, old in zip(answer.tree.tags, earlier.tree.tags, strict=True)]
        self.result = Answer(
            attrs.evolve(answer.tree, tags=tags, parts=parts, absent=earlier.tree.absent | absent),
            earlier.parts + answer.parts,
            earlier.missing + answer.missing,
            earlier.spurious + answer.spurious,
        )
        return self.result.tree

    def go_on(self, parse: Parse) -> None:
        """Take the parse under the answers, and make the next question."""
        assert self.question and self.question.proposal and self.result
        tree = self.question.proposal if is_fallback(parse.tree) else parse.tree
        tree = _mended(tree, self.result.tree, self.asked)
        self.parse, self.result = parse, attrs.evolve(self.result, completed=tree)
        doubts = [] if parse.failed else self.recipe.doubts(parse, self.others, self.asked)
        about = together(doubts, self.recipe.at_once)
        self.question = attrs.evolve(self.question, proposal=tree, about=about) if about else None


def conduct(
    interviews: Sequence[tuple[Model, Interview]],
    oracle: Oracle,
    allowance: float = math.inf,
    jobs: int | None = None,
) -> None:
    """Hold interviews side by side, so that they are parsed together, for at most so many parts."""
    while True:
        turn = []
        room = allowance - sum(one.result.parts for _, one in interviews if one.result)
        for model, one in interviews:
            if one.question and room >= 1:
                if (about := one.question.about) and len(about) > room:
                    one.question = attrs.evolve(one.question, about=about[: int(room)])
                room -= len(about or one.question.sentence)
                turn.append((model, one, one.question))
        if not turn:
            return
        answers = oracle.ask([question for _, _, question in turn])
        heard = [(m, one, one.hear(a)) for (m, one, _), a in zip(turn, answers, strict=True)]
        for model in dict.fromkeys(model for model, _, _ in turn):
            own = [(one, known) for m, one, known in heard if m is model and known]
            found = _under(model, [known for _, known in own], turn[0][1].recipe.doubts_need, jobs)
            for (one, _), parse in zip(own, found, strict=True):
                one.go_on(parse)


def completed(model: Model, trees: Sequence[Tree], jobs: int | None) -> list[Tree | None]:
    """The model's whole tree under each partial one, or None where it has none."""
    found = _under(model, trees, frozenset(), jobs)
    return [None if is_fallback(parse.tree) else parse.tree for parse in found]


def _under(
    model: Model, known: Sequence[Tree], questions: frozenset[str], jobs: int | None
) -> list[Parse]:
    found = model.map(Reading(None, questions), known, given_tags=True, given_parts=True, jobs=jobs)
    return [parse for _, parse in found]

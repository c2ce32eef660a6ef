"""The ``members`` Learner."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable, Sequence
from typing import ClassVar, Self

import attrs

from semiparse.core.data import Sentence
from semiparse.core.interfaces import Grammar, Learner, Training
from semiparse.core.model import Model
from semiparse.core.sharing import sharing
from semiparse.plugins.ensemble.grammar import Ensemble, Member, Seen


@attrs.frozen(slots=False)
class Members(Learner):
    """Trains each member of an ensemble with its own learner."""

    needs: ClassVar[frozenset[str]] = Ensemble.offers

    def suited_to(self, grammar: Ensemble) -> Self:
        suited = attrs.evolve(self)
        vars(suited).update(
            incremental=_incremental(grammar),
            takes_partial=all(
                member.fixed or member.learner.takes_partial for member in grammar.team
            ),
            needs_examples=bool(grammar.trained) or not all(m.given for m in grammar.team),
        )
        return suited

    def learn(self, grammar: Ensemble, examples: Iterable[Sentence], training: Training) -> Grammar:
        new = listed = list(examples)
        # If one member needs the old examples again, the others must not count them twice.
        if grammar.seen and _seen(listed[: grammar.seen.size]) == grammar.seen:
            new = listed[grammar.seen.size :]

        def taught(member: Member) -> Member:
            own = new if member.learner.incremental else listed
            if not own or member.fixed or (member.given and not grammar.trained):
                return member

            def holding(candidate: Grammar) -> Member:
                return member._replace(model=Model(candidate, member.model.parser))

            def dev_score(candidate: Grammar) -> float:
                assert training.dev_score
                return training.dev_score(attrs.evolve(grammar, trained=(holding(candidate),)))

            aids = attrs.evolve(
                training, parser=member.model.parser, dev_score=training.dev_score and dev_score
            )
            return holding(member.learner.learn(member.model.grammar, own, aids))

        seen = None if _incremental(grammar) else _seen(listed)
        with sharing():
            return attrs.evolve(grammar, trained=tuple(map(taught, grammar.team)), seen=seen)


def _incremental(grammar: Ensemble) -> bool:
    return all(member.fixed or member.learner.incremental for member in grammar.team)


def _seen(examples: Sequence[Sentence]) -> Seen:
    digest = hashlib.sha256()
    for example in examples:
        digest.update(ascii((example.words, example.tags, getattr(example, "parts", ()))).encode())
    return Seen(len(examples), digest.hexdigest())

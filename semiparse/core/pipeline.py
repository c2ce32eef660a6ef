"""Refuses components that cannot work together, and names those that would."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from semiparse.core import registry
from semiparse.core.data import Sentence
from semiparse.core.errors import InputError, SetupError, located, log
from semiparse.core.interfaces import Grammar, Learner, Parser, Scorer

_TELLING = 5
"""A sentence with so many different tags, none of them known, is in another tag set."""


def _require(kind: str, component: object, fault: Callable[[Any], str | None]) -> None:
    if cause := fault(type(component)):
        fitting = [entry.name for entry, cls in registry.working(kind) if not fault(cls)]
        raise SetupError(
            f"the {kind} {registry.name_of(kind, component)!r} {cause}. "
            f"These would work: {', '.join(fitting) or 'none'}."
        )


def _lacking(needs: frozenset[str], offers: frozenset[str], whom: str) -> str | None:
    missing = ", ".join(sorted(needs - offers))
    return f"needs {missing}, which {whom} does not offer" if missing else None


def check_parser(grammar: Grammar, parser: Parser) -> None:
    """Raise a `SetupError` unless the parser can use the grammar."""
    cause = f"cannot use the grammar {type(grammar).__name__}"

    def fault(cls: type[Parser]) -> str | None:
        fits = isinstance(grammar, cls.grammars) and cls.formalism in (None, grammar.formalism)
        return None if fits else cause

    _require("parser", parser, fault)


def check_learner(grammar: Grammar, learner: Learner) -> None:
    """Raise a `SetupError` unless the learner can train the grammar."""
    _require("learner", learner, lambda cls: _lacking(cls.needs, grammar.offers, "this grammar"))


def check_scorer(parser: Parser, oracle_offers: frozenset[str], scorer: Scorer) -> None:
    """Raise a `SetupError` unless the scorer's questions can be answered."""
    offers = parser.offers | oracle_offers
    _require("scorer", scorer, lambda cls: _lacking(cls.needs, offers, "this parser or oracle"))


def check_tag_set(sentence: Sentence, known: Sequence[str]) -> None:
    """Raise an `InputError` if a sentence is plainly in another tag set than a model's."""
    if known and len(tags := set(sentence.tags)) >= _TELLING and tags.isdisjoint(known):
        cause = f"the model knows none of these tags; its own are {', '.join(known[:20])}"
        raise InputError(cause, sentence.place)


def untagged(sentence: Sentence, model: str, *, training: bool = False) -> InputError:
    """The error for a sentence that lacks tags which a model needs."""
    word = sentence.words[sentence.tags.index(None)]
    otherwise = (
        "\nWith no tagger, add --set classes=32 to use word classes found in the text itself; "
        "the parser will be less accurate."
    )
    return InputError(
        f"{model} needs a tag for every word, and {word!r} has none. Give CoNLL-U with its UPOS "
        "column filled, as taggers such as UDPipe and Stanza write it, or word/TAG text in a "
        ".tagged file (on standard input, add --format conllu or --format tagged). A model that "
        "was trained on bracketed trees can tag text: "
        "semiparse parse MODEL text.txt -o text.tagged" + otherwise * training,
        sentence.place,
    )


def short_enough(example: Sentence, limit: int) -> bool:
    """Whether a learner can take an example. One that it must leave out gets a warning."""
    if len(example) > limit:
        cause = f"left out this sentence of {len(example):,} words; the limit is {limit:,}"
        log.warning("%s", located(cause, example.place))
    return len(example) <= limit

"""The ``guided`` Learner."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, ClassVar

import attrs
import numpy as np

from semiparse.core.data import Sentence
from semiparse.core.errors import log
from semiparse.core.interfaces import Grammar, Training
from semiparse.core.options import option
from semiparse.plugins.dmv.conventions import WordOrder
from semiparse.plugins.dmv.corpus import Corpus
from semiparse.plugins.learners.em import Em

_GUIDANCE = {"leaves": True, "rule_bias": 2.0, "length_penalty": 0.1}

_PREPOSITIONAL = 0.02
"""With prepositions, more than this share of sentences begin with one."""
_VERB_FINAL = 0.35
"""In a head-final language, more than this share end in a verb."""


def word_order(corpus: Corpus) -> WordOrder:
    """A language's order, from the first and last words of its sentences of four words or more."""
    edges = [batch.tag[:, [0, -1]] for batch in corpus.batches if batch.length > 3]
    if not edges:
        return "free"
    first, last = np.concatenate(edges).T
    rules, tags = corpus.conventions, [*corpus.tags, ""]
    if rules.playing("adpositions", tags)[first].mean() > _PREPOSITIONAL:
        return "head-initial"
    verbs = rules.playing("verbs", tags) | rules.playing("auxiliaries", tags)
    return "head-final" if verbs[last].mean() > _VERB_FINAL else "free"


@attrs.frozen(slots=False)
class Guided(Em):
    """EM under what holds in any language: universal rules, function words, short arcs."""

    needs: ClassVar[frozenset[str]] = Em.needs | {"valence"}

    alpha: float | None = option(0.3, "Add this to each count.", least=0, most=1e6)

    def learn(self, grammar: Any, examples: Iterable[Sentence], training: Training) -> Grammar:
        corpus = grammar.gather(examples)
        if not corpus.conventions.dependents and grammar.rules == "auto" and len(corpus):
            log.warning(
                "these tags are neither UD's nor Penn's, so no universal rules apply and the "
                "parser will be poor; describe them with --set rules=FILE"
            )
        guided = grammar.filled(**_GUIDANCE, word_order=word_order(corpus))
        return super().learn(guided, corpus, training)

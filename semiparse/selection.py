"""Choosing from a pool once. This stands outside the core because it names the default plugins."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from semiparse.core import registry
from semiparse.core.annotation import identity, unseen
from semiparse.core.choosing import chosen
from semiparse.core.data import Sentence, Tree
from semiparse.core.errors import InputError, SetupError, log
from semiparse.core.inputs import Sentences, sentences_of
from semiparse.core.interfaces import Candidates, Scorer, Selector
from semiparse.core.model import Model, ModelLike, components_of
from semiparse.core.parallel import batches
from semiparse.core.pipeline import check_scorer
from semiparse.core.survey import Reading, scores_of

_AT_ONCE = 1024
_SCORER, _SCORER_WITHOUT_MARGINALS = "expected-errors", "tree-entropy"
_SELECTOR, _SELECTOR_FOR_A_NAMED_SCORER = "weighted", "top"


class Choice(NamedTuple):
    """A sentence that is worth annotating."""

    proposal: Tree
    """The model's tree for it, to be corrected."""
    score: float


def select(
    model: ModelLike,
    pool: Sentences,
    n: int,
    *,
    scorer: str | Scorer | None = None,
    selector: str | Selector | None = None,
    exclude: Sentences = (),
    settings: Mapping[str, Any] | None = None,
    seed: int = 0,
    jobs: int | None = None,
) -> list[Choice]:
    """The n different sentences of a pool that are most worth annotating, the most wanted first.

    Sentences in ``exclude``, such as those already annotated, are passed over.
    """
    grammar, parser = components_of(model)
    offers = Model(grammar, *registry.resolve([("parser", parser)], None)).parser.offers
    selector = selector or (_SELECTOR_FOR_A_NAMED_SCORER if scorer else _SELECTOR)
    scorer = scorer or (_SCORER if "marginals" in offers else _SCORER_WITHOUT_MARGINALS)
    wanted = [("parser", parser), ("scorer", scorer), ("selector", selector)]
    parser_, scorer_, selector_ = registry.resolve(wanted, settings)
    model, scored = Model(grammar, parser_), "scores" in selector_.needs
    if scored:
        check_scorer(model.parser, frozenset({"gold"}), scorer_)
    if "others" in selector_.needs:
        name = registry.name_of("selector", selector_)
        raise SetupError(f"the selector {name!r} compares two parsers, so it is for learn")
    excluded = set(map(identity, sentences_of(exclude, "words")))
    rng = np.random.default_rng(seed)

    kept: list[Sentence] = []
    keys: set[str] = set()
    scores, offered = np.zeros(0), False

    def narrowed(last: bool = False) -> tuple[list[Sentence], np.ndarray]:
        bare = [Sentence(sentence.words, id=sentence.id) for sentence in kept]
        offer = Candidates(bare, scores, scores, scorer_.trusts)
        picks = chosen(selector_, offer, n, rng) if last else list(selector_.narrow(offer, n, rng))
        return [kept[pick] for pick in picks], scores[picks]

    for batch in batches(sentences_of(pool, "words"), max(_AT_ONCE, n)):
        if selector_.streams and kept:
            kept, scores = narrowed()
            keys = set(map(identity, kept))
        fresh = unseen(batch, excluded, keys)
        offered |= bool(fresh)
        more = scores_of(model, scorer_, fresh, jobs) if scored else rng.random(len(fresh))
        kept += fresh
        keys.update(map(identity, fresh))
        scores = np.concatenate([scores, more])
    if not offered:
        raise InputError("the pool has no sentences to choose from")
    kept, scores = narrowed(last=True)
    if len(kept) < n:
        log.warning("only %d of the %d sentences asked for could be chosen", len(kept), n)
    proposals = (parse.tree for _, parse in model.map(Reading(None, frozenset()), kept, jobs=jobs))
    return list(map(Choice, proposals, scores.tolist()))

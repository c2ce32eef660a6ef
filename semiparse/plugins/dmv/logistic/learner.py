"""The ``logistic-normal`` and ``shared-logistic-normal`` Learners."""

from __future__ import annotations

import functools
from collections.abc import Iterable, Iterator
from typing import Any

import attrs
import numpy as np

from semiparse.core.chart.rules import Floats
from semiparse.core.data import Sentence
from semiparse.core.errors import SetupError, log, unknown
from semiparse.core.interfaces import Grammar, Training
from semiparse.core.options import option
from semiparse.core.parallel import ordered_map
from semiparse.plugins.dmv.corpus import Corpus
from semiparse.plugins.dmv.grammar import Dmv
from semiparse.plugins.dmv.logistic.gaussians import Experts, Moments
from semiparse.plugins.dmv.logistic.posterior import Posterior, Prior
from semiparse.plugins.dmv.sentencewise import Sentencewise
from semiparse.plugins.learners.loop import Stage, Update

_BLOCKS = "root", "child", "decide"
_LEAST = 1e-4
"""The least probability to start from."""
_MOST_TAGS = 150
_MOST_PAIRS = 100_000_000
"""A limit on words times tags, which the variational parameters grow with."""


def _blocks(grammar: Dmv, values: Floats) -> list[Floats]:
    """Views of an array of parameters, each by row, multinomial and outcome."""
    root, *rest = map(grammar.trained.layout.blocks(values).__getitem__, _BLOCKS)
    return [root[None, None], *(block.reshape(len(block), -1, block.shape[-1]) for block in rest)]


def point_estimate(start: Dmv, prior: Prior, shares: Floats) -> Dmv:
    """The grammar whose probabilities are the softmax of the prior's mean."""
    logits = np.zeros(start.trained.layout.size)
    for block, experts, mix in zip(
        _blocks(start, logits), prior, (np.ones((1, 1)), shares, shares), strict=True
    ):
        block[:] = np.tensordot(mix, experts.mean, 1)
    return start.reweighted(start.trained.layout.normalised(np.exp(logits)))


@attrs.frozen(slots=False)
class LogisticNormal(Sentencewise):
    """Variational EM for a logistic-normal prior (Cohen, Gimpel and Smith 2008)."""

    variance: float = option(1.0, "Each logit's variance at the start.", least=1e-3, most=10)
    correlation: float = option(
        0.5, "That of two tags of one family at the start.", least=0, most=0.99
    )
    steps: int = option(2, "Updates of each sentence's posterior in an iteration.", least=1)

    def learn(self, grammar: Any, examples: Iterable[Sentence], training: Training) -> Grammar:
        if grammar.lexical or (grammar.extended and grammar.backoff):
            raise SetupError(
                "a logistic-normal prior takes the place of back-off; "
                "set lexical=false, and with extended set backoff=false"
            )
        return super().learn(grammar, examples, training)

    def shares(self, start: Dmv) -> Floats:
        """Each expert's share in each row's logits. The rows' own experts come first."""
        return np.eye(start.trained.layout.shapes["child"][0])

    def prior(self, grammar: Dmv, shares: Floats) -> Prior:
        """The first prior, whose `point_estimate` is the grammar."""
        conventions, layout = grammar.trained.conventions, grammar.trained.layout
        family = np.array([conventions.family(tag) for tag in layout.tags])
        alike = np.maximum(self.correlation * (family[:, None] == family), np.eye(len(family)))
        root, *rest = _blocks(grammar, np.log(np.maximum(grammar.trained.weights, _LEAST)))
        own, others = shares.diagonal()[:, None, None], shares[:, len(shares) :]
        means = [root]
        for logits in rest:
            shared = np.tensordot((others / others.sum(0)).T, logits, 1)
            means.append(np.concatenate([(logits - np.tensordot(others, shared, 1)) / own, shared]))
        return [
            Experts(mean, self.variance * np.tile(matrix, (*mean.shape[:2], 1, 1)))
            for mean, matrix in zip(means, (alike, alike, np.eye(2)), strict=True)
        ]

    def updates(self, stage: Stage) -> Iterator[Update]:
        start, layout = stage.start, stage.start.trained.layout
        corpus = start.numbered(stage.examples)
        _check_size(corpus)
        shares, biases = self.shares(start), start.reweighted(np.ones(layout.size)).tables
        prior = self.prior(stage.grammar, shares)
        posteriors = [Posterior(b, prior, shares[layout.row], biases) for b in corpus.batches]
        while True:
            improve = functools.partial(Posterior.improve, prior=prior, steps=self.steps)
            results = ordered_map(improve, posteriors, stage.jobs)
            value, failed = 0.0, []
            totals: list[Moments] = []
            for block, (bounds, moments) in zip(corpus.blocks, results, strict=True):
                found = np.isfinite(bounds)
                value += float(block.batch.weight[found] @ bounds[found])
                failed += [corpus.sentence(block, row) for row in np.flatnonzero(~found).tolist()]
                pairs = zip(totals, moments, strict=False)
                totals = [Moments(*map(np.add, a, b)) for a, b in pairs] or moments
            prior = list(map(Experts.fitted, prior, totals))
            grammar = functools.partial(point_estimate, start, prior, shares)
            yield Update("variational bound", value, grammar, failed)


def _check_size(corpus: Corpus) -> None:
    tags = len(corpus.tags)
    if tags > _MOST_TAGS:
        raise SetupError(f"there are {tags:,} tags; this learner's limit is {_MOST_TAGS}")
    if (words := sum(batch.tag.size for batch in corpus.batches)) > (most := _MOST_PAIRS // tags):
        raise SetupError(
            f"there are {words:,} words to learn from; with {tags} tags this learner's limit is "
            f"{most:,}, so use fewer sentences or lower train_length"
        )


@attrs.frozen(slots=False)
class SharedLogisticNormal(LogisticNormal):
    """A logistic-normal prior that ties related heads softly (Cohen and Smith 2009)."""

    tied: str = option(
        "nouns,verbs", "The families of the rules file whose heads share an expert, or none."
    )

    def shares(self, start: Dmv) -> Floats:
        conventions, layout = start.trained.conventions, start.trained.layout
        names = dict.fromkeys(name.strip() for name in self.tied.split(","))
        columns = [own := super().shares(start)]
        for name in (name for name in names if name not in ("", "none")):
            if not conventions.families:
                raise SetupError(
                    "no families are known for these tags, so none can be tied; "
                    "list them in a file for rules, or use the learner logistic-normal"
                )
            if name not in conventions.families:
                raise unknown("family", name, conventions.families)
            rows = layout.row[conventions.among([name], layout.tags)]
            if len(rows):
                columns.append(own[:, rows].max(1, keepdims=True))
            else:
                log.warning("No word has a tag of the family %s", name)
        member = np.hstack(columns)
        return member / member.sum(1, keepdims=True)  # type: ignore[no-any-return]

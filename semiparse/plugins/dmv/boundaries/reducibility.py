"""The ``reducibility`` Learner."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, ClassVar, Literal

import attrs
import numpy as np

from semiparse.core.chart.rules import Floats, Ints
from semiparse.core.data import Sentence
from semiparse.core.errors import log
from semiparse.core.inputs import sentences_of
from semiparse.core.interfaces import Grammar, Training
from semiparse.core.options import is_trained, option
from semiparse.plugins.dmv.boundaries.reducible import MEAN_STOP, Text
from semiparse.plugins.dmv.conventions import Conventions
from semiparse.plugins.dmv.corpus import Corpus
from semiparse.plugins.dmv.grammar import Dmv
from semiparse.plugins.dmv.parser import summed
from semiparse.plugins.learners.loop import Iterating, Stage, Update

_DESIGN = {
    "stops": "both", "completeness": False, "crossing": False, "fence": "off", "train_length": 15,
}  # fmt: skip
"""The paper's model, for the options that are unset."""
_ENOUGH = 1000
"""With fewer reducible spans of words, ``auto`` compares tags."""


@attrs.frozen(slots=False)
class Reducibility(Iterating):
    """Gibbs sampling, with stop priors from spans that can be deleted (Mareček and Straka 2013)."""

    grammar: ClassVar[str] = "dbm"
    needs: ClassVar[frozenset[str]] = Iterating.needs | {"boundaries"}

    corpus: str | None = option(None, "More tagged text for the priors: a file or a folder.")
    match: Literal["auto", "words", "tags"] = option(
        "auto", "What two sentences must share; auto takes words if that finds 1,000 spans."
    )
    shortest: int = option(4, "No span is deleted from a shorter sentence.", least=2)
    beta: float = option(1 / 3, "The priors' share in each chance of stopping.", least=0, most=1)
    stop_alpha: float = option(1.0, "The Dirichlet mass for stopping.", least=0.01, most=1e6)
    child_alpha: float = option(50.0, "And for a dependent's tag.", least=0.01, most=1e6)
    _priors: Mapping[str, Floats] = attrs.Factory(dict)

    def learn(self, grammar: Any, examples: Iterable[Sentence], training: Training) -> Grammar:
        if not is_trained(grammar):
            grammar = grammar.filled(**_DESIGN)
        listed = list(examples)
        corpus = grammar.gather(listed)
        informed = attrs.evolve(self, priors=self.priors(listed, corpus.conventions))
        return Iterating.learn(informed, grammar, corpus, training)

    def priors(self, examples: Iterable[Sentence], conventions: Conventions) -> dict[str, Floats]:
        """Each tag's chance of ending a phrase on the left, and on the right."""
        more = sentences_of(self.corpus, "tags") if self.corpus else ()
        text = Text(itertools.chain(examples, more), conventions)
        match, spans = "words", text.reducible(text.words, self.shortest)
        if self.match == "tags" or (self.match == "auto" and spans.shape[1] < _ENOUGH):
            match, spans = "tags", text.reducible(text.tags, self.shortest)
        log.info("Comparing %s finds %s reducible spans.", match, f"{spans.shape[1]:,}")
        if not spans.size:
            log.warning("no span is reducible, so the priors say nothing; try --set corpus=FILE")
        return text.stop_chances(spans)

    def updates(self, stage: Stage) -> Iterator[Update]:
        total, kept = np.zeros(0), 0
        for number, (value, failed, counts, _) in enumerate(self.sweeps(stage)):
            burning = number <= stage.iterations // 2
            total, kept = (counts, 1) if burning else (total + counts, kept + 1)

            def mean(counts: Floats = total / kept) -> Grammar:
                return self._mixed(stage.start, counts)

            yield Update("log likelihood of a sample", value, mean, failed, settled=False)

    def sweeps(self, stage: Stage) -> Iterator[tuple[float, list[Sentence], Floats, list[Ints]]]:
        """Draw trees given the weights, and weights given the trees, for ever.

        Yields the log likelihood, what failed, the counts with their prior's, and the trees.
        """
        start, grammar, corpus, rng = stage.start, stage.grammar, stage.examples, stage.rng
        assert isinstance(corpus, Corpus)
        prior = start.trained.counted.copy()
        for name, block in start.trained.layout.blocks(prior).items():
            stops = self.stop_alpha * np.array([MEAN_STOP, 1 - MEAN_STOP])
            block += stops if name in ("near", "far") else self.child_alpha / block.shape[-1]
        grammar = self._mixed(start, grammar.trained.weights)
        while True:
            tables = grammar.tables
            drawn = [batch.sample(tables, rng) for batch in corpus.batches]
            results = (
                (totals, batch.found(totals).count(tables, heads))
                for batch, (totals, heads) in zip(corpus.batches, drawn, strict=True)
            )
            counts, value, failed = summed(grammar, corpus, results)
            yield value, failed, counts + prior, [heads for _, heads in drawn]
            grammar = self._mixed(start, rng.gamma(counts + prior))

    def _mixed(self, start: Dmv, counts: Floats) -> Dmv:
        """Relative frequencies, with the fringe word's prior mixed into each chance of stopping."""
        layout = start.trained.layout
        weights = layout.normalised(counts)
        stop = np.array([self._priors.get(tag, [MEAN_STOP] * 2) for tag in layout.tags])
        near, blocks = np.stack([stop, 1 - stop], -1), layout.blocks(weights)
        far = near.swapaxes(0, 1) if blocks["far"].shape[3] > 1 else near[:, :, None]
        for name, prior in ("near", near), ("far", far):
            blocks[name] += self.beta * (prior - blocks[name])
        return start.reweighted(weights)

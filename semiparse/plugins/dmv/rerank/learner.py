"""The ``rerank`` Learner."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any, ClassVar

import attrs
import numpy as np

from semiparse.core import registry
from semiparse.core.chart.arcs import min_risk
from semiparse.core.chart.rules import Ints, floats
from semiparse.core.data import Arc, DependencyTree, Sentence
from semiparse.core.errors import InputError, log
from semiparse.core.interfaces import Grammar, Learner, Step, Training
from semiparse.core.options import option, values_of
from semiparse.core.parallel import batches, ordered_map
from semiparse.core.pipeline import check_learner
from semiparse.plugins.arc.learner import Likelihood
from semiparse.plugins.dmv.grammar import Dmv
from semiparse.plugins.dmv.parser import SplitHead
from semiparse.plugins.dmv.parses import DmvParse
from semiparse.plugins.dmv.rerank.grammar import GRAPH, PROPOSER, Pair, Reranked, words_of
from semiparse.plugins.dmv.rerank.history import Forest, History

_OBJECTIVE = "the reranker's log likelihood per word"
_FREQUENT = 5
"""The reranker takes rarer words to be one."""


@attrs.frozen(slots=False)
class Rerank(Learner):
    """Two parsers in turn learn from and improve a dmv's trees (after Le and Zuidema 2015)."""

    grammar: ClassVar[str] = "reranked"
    needs: ClassVar[frozenset[str]] = Reranked.offers

    first: str = option("guided", "The learner of the dmv that gives the first trees.")
    rounds: int = option(3, "How often the trees are reranked.", least=0, most=1000)
    longest: int = option(25, "Rounds go from short sentences to those of this length.", least=2)
    words: int = option(20_000, "A round takes a sample of about so many words.", least=100)
    effort: float = option(
        0.25, "The passes of arc, as a share of its usual.", least=0.01, most=100
    )

    def learn(self, grammar: Reranked, examples: Iterable[Sentence], training: Training) -> Grammar:
        listed, rng = list(examples), np.random.default_rng(training.seed)
        grammar, parser = self._begun(grammar, listed, training), SplitHead()
        shuffled = [listed[n] for n in rng.permutation(len(listed))]
        shortest = min(grammar.train_length or grammar.usual_length, self.longest)
        for number, length in enumerate(np.linspace(shortest, self.longest, self.rounds + 1)):
            parses = self._sample((DmvParse(s, grammar, parser) for s in shuffled), length)
            if number:
                some = ordered_map(grammar.reranked, batches(parses, GRAPH.batch), training.jobs)
                trees = [heads for batch in some for heads in batch]
            else:
                trees = [min_risk(parse.batch.marginals(grammar.tables)[1])[0] for parse in parses]
            pair, value = self._taught(grammar, parses, trees, training.seed + number)
            grammar = attrs.evolve(grammar, pair=pair)
            training.on_step(Step(_OBJECTIVE, value, "reranking"))
            log.info("Round %s: %s %.4f", number, _OBJECTIVE, value)
        return grammar

    def _begun(self, grammar: Reranked, examples: list[Sentence], training: Training) -> Reranked:
        """The grammar with a trained dmv, and with any biases that its learner chose."""
        own, learner = values_of(grammar), registry.create("learner", self.first)
        dmv: Any = Dmv(**{name: own[name] for name in values_of(Dmv())})
        check_learner(dmv, learner)
        dmv = learner.learn(
            dmv, examples, attrs.evolve(training, parser=SplitHead(), dev_score=None)
        )
        return attrs.evolve(grammar, **values_of(dmv), parameters=dmv.parameters)

    def _sample(self, parses: Iterable[DmvParse], length: float) -> list[DmvParse]:
        sample, words = [], 0
        for parse in parses:
            if 1 < len(parse.seen) <= length and not parse.failed:
                sample.append(parse)
                if (words := words + len(parse.seen)) >= self.words:
                    break
        if not sample:
            raise InputError(
                f"no sentence has from 2 to {length:.0f} words, so none can be reranked"
            )
        return sample

    def _taught(
        self, grammar: Reranked, parses: Sequence[DmvParse], trees: Sequence[Ints], seed: int
    ) -> tuple[Pair, float]:
        """Both models, trained afresh, and how well the reranker fits."""
        counts = Counter(word.lower() for parse in parses for word in parse.seen.words)
        frequent = sorted(word for word, count in counts.items() if count >= _FREQUENT)
        vocabulary = {word: number for number, word in enumerate(frequent, 1)}
        pairs = list(zip(parses, trees, strict=True))
        forest = Forest.of([(p.batch.tag[0], words_of(p.seen, vocabulary), h) for p, h in pairs])
        history = History.of(forest, floats([parse.seen.weight for parse in parses]))
        fit = history.log_chances(forest, len(grammar.trained.layout.columns), len(frequent) + 1)
        examples = (_example(parse.seen, heads) for parse, heads in pairs)
        proposer: Any = Likelihood(effort=self.effort).learn(
            PROPOSER, examples, Training(GRAPH, seed)
        )
        return Pair(proposer, history, vocabulary), float(fit.sum() / len(forest.tree))


def _example(sentence: Sentence, heads: Ints) -> DependencyTree:
    arcs = [Arc(h, word, "dep" if h else "root") for word, h in enumerate(heads.tolist(), 1)]
    return DependencyTree(sentence.words, sentence.tags, arcs, weight=sentence.weight, source="dmv")

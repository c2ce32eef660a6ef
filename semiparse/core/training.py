"""From examples to a model."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

import attrs

from semiparse.core import registry
from semiparse.core.data import Formalism, Sentence, Tree
from semiparse.core.errors import InputError, SetupError
from semiparse.core.evaluation import Scores, evaluate
from semiparse.core.files import StrPath
from semiparse.core.inputs import Sentences, sentences_of
from semiparse.core.interfaces import Grammar, Learner, Step, Training
from semiparse.core.model import Model, ModelLike, components_of
from semiparse.core.options import is_trained, values_of
from semiparse.core.pipeline import check_learner
from semiparse.core.training_report import Journal


def assess(model: Model, gold: Sentences, jobs: int | None = None) -> Scores:
    """A model's accuracy on some trees, parsed from their words."""
    trees = list(sentences_of(gold))
    return evaluate(trees, model.map(lambda parse: parse.tree, trees, jobs=jobs))


def accuracy(model: Model, gold: Sentences, jobs: int | None, metric: str | None = None) -> float:
    """One figure of `assess`: by default that of the model's `Model.metric`."""
    scores = assess(model, gold, jobs)
    return scores.uas if (metric or model.metric) == "UAS" else scores.score


def gold_trees(given: Sentences, grammar: Grammar) -> list[Sentence]:
    """Trees to assess a grammar on, checked before any training."""
    trees = list(of_formalism(sentences_of(given), grammar))
    evaluate(trees, trees)
    return trees


def settled(grammar: Grammar, examples: Iterable[Sentence]) -> tuple[Grammar, Iterable[Sentence]]:
    """A grammar for the examples' kind of tree if it had none, and the examples, still unread."""
    if grammar.formalism:
        return grammar, examples
    examples, ahead = itertools.tee(examples)
    if formalism := formalism_of(ahead):
        return grammar.for_formalism(formalism), examples
    raise InputError("there are no trees to train on")


def formalism_of(examples: Iterable[Sentence]) -> Formalism | None:
    """That of the first example with a known part."""
    return next((e.formalism for e in examples if isinstance(e, Tree) and e.parts), None)


def of_formalism(examples: Iterable[Sentence], grammar: Grammar) -> Iterator[Sentence]:
    """The examples, refusing any whose parts are of the other kind of tree."""
    for example in examples:
        if example.formalism not in (None, grammar.formalism):
            if isinstance(example, Tree) and example.parts:
                cause = (
                    f"this is a {example.formalism} tree, and the model is for {grammar.formalism}"
                )
                raise InputError(cause, example.place)
            example = example.bare(tags=True)
        yield example


def _that_count(examples: Iterable[Sentence]) -> Iterator[Sentence]:
    for example in examples:
        if not 0 <= example.weight < math.inf:
            cause = f"a weight must be finite and at least 0, not {example.weight}"
            raise InputError(cause, example.place)
        if example.weight and example.words:
            yield example


@attrs.frozen(eq=False)
class Trainer:
    """A learner, and the model that it starts from."""

    start: Model
    learner: Learner

    @staticmethod
    def plan(model: ModelLike, learner: str | Learner | None = None) -> list[tuple[str, Any]]:
        """The three components, for `registry.resolve`."""
        grammar, parser = components_of(model)
        return [
            ("grammar", grammar),
            ("parser", parser),
            ("learner", learner or grammar.default_learner),
        ]

    @staticmethod
    def of(plan: Sequence[tuple[str, Any]], resolved: Sequence[Any]) -> Trainer:
        """The trainer for a plan's components, if they work together."""
        grammar, parser, learner = resolved
        if is_trained(grammar) and values_of(grammar) != values_of(plan[0][1]):
            raise SetupError("the options of a trained grammar cannot change; train a new one")
        check_learner(grammar, learner)
        return Trainer(Model(grammar, parser), learner.suited_to(grammar))

    def for_formalism(self, formalism: Formalism | None) -> Trainer:
        """The trainer for one kind of tree, if its grammar can learn either."""
        grammar = self.start.grammar
        if grammar.formalism or not formalism:
            return self
        return Trainer(Model(grammar.for_formalism(formalism), self.start.parser), self.learner)

    def train(
        self,
        examples: Iterable[Sentence],
        *,
        earlier: Model | None = None,
        dev: Sequence[Sentence] | None = None,
        seed: int = 0,
        jobs: int | None = None,
        on_step: Callable[[Step], None] = lambda step: None,
    ) -> Model:
        """Train the starting model, or an earlier result."""
        grammar, parser = (earlier or self.start).grammar, self.start.parser
        parser = parser.seeded(seed) if seed else parser
        grammar, examples = settled(grammar, examples)
        checked = _that_count(of_formalism(examples, grammar))
        if (first := next(checked, None)) is None:
            if earlier and is_trained(grammar):
                return earlier
            raise InputError("there are no sentences to train on")

        def dev_score(candidate: Grammar) -> float:
            return accuracy(Model(candidate, parser), dev or (), jobs)

        training = Training(parser, seed, jobs, dev_score if dev else None, on_step)
        return Model(
            self.learner.learn(grammar, itertools.chain([first], checked), training), parser
        )


def train(
    model: ModelLike,
    examples: Sentences | None = None,
    *,
    learner: str | Learner | None = None,
    dev: Sentences | None = None,
    settings: Mapping[str, Any] | None = None,
    seed: int = 0,
    jobs: int | None = None,
    report: StrPath | None = None,
) -> Model:
    """Train a new model, given by name or as a `Grammar`, or go on from a model or its file.

    ``settings`` are options of the grammar, its parser and the learner. A learner that takes
    several steps keeps the one that is best on ``dev``. ``report`` names an HTML file to write.
    """
    plan = Trainer.plan(model, learner)
    trainer = Trainer.of(plan, registry.resolve(plan, settings))
    given: Iterable[Sentence] = () if examples is None else sentences_of(examples)
    grammar, given = settled(trainer.start.grammar, given)
    held_out = None if dev is None else gold_trees(dev, grammar)
    journal = Journal(report)
    if examples is None and not trainer.learner.needs_examples:
        parser = trainer.start.parser.seeded(seed) if seed else trainer.start.parser
        trained = Model(trainer.learner.learn(grammar, (), Training(parser, seed, jobs)), parser)
    else:
        listed = journal.watched(given)
        trained = trainer.train(
            listed, dev=held_out, seed=seed, jobs=jobs, on_step=journal.steps.append
        )
    journal.write(trained, trainer.learner, seed)
    return trained

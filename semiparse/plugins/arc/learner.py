"""The ``likelihood`` Learner."""

from __future__ import annotations

from collections.abc import Iterable
from typing import ClassVar, cast

import attrs
import numpy as np

from semiparse.core.chart.arc_loss import Labels
from semiparse.core.classes import read_classes
from semiparse.core.data import DependencyTree, Sentence
from semiparse.core.errors import InputError
from semiparse.core.examples import fingerprints
from semiparse.core.interfaces import Grammar, Learner, Training
from semiparse.core.options import option
from semiparse.core.pipeline import short_enough, untagged
from semiparse.core.tagging import Tagger
from semiparse.plugins.arc import hashed, tagging
from semiparse.plugins.arc.blend import Blend
from semiparse.plugins.arc.course import Course
from semiparse.plugins.arc.grammar import MAX_LENGTH, ArcGrammar, Parameters
from semiparse.plugins.arc.history import History
from semiparse.plugins.arc.linear import Linear
from semiparse.plugins.arc.network import Network


@attrs.frozen
class Likelihood(Learner):
    """Raises the probability of whatever is known of each tree. It goes on from a trained arc."""

    needs: ClassVar[frozenset[str]] = ArcGrammar.offers
    takes_partial: ClassVar[bool] = True

    effort: float = option(1.0, "Multiplies the passes over the trees.", least=0.01, most=100)

    def learn(
        self, grammar: ArcGrammar, examples: Iterable[Sentence], training: Training
    ) -> Grammar:
        listed = [example for example in examples if _fits(example)]
        own = grammar.parameters or _untrained(grammar, training.seed)
        rng = np.random.default_rng([training.seed, len(own.history.examples)])
        sentences, versions = fingerprints(listed).T
        is_new = ~np.isin(versions, own.history.examples)
        new = [listed[i] for i in np.flatnonzero(is_new)]
        labels = own.labels.add(new)
        if len(labels.names) > hashed.MOST_LABELS:
            count = len(labels.names)
            raise InputError(f"there are {count:,} labels, and arc takes {hashed.MOST_LABELS:,}")
        if not (grammar.parameters or any(map(_has_arcs, listed))):
            raise InputError("no sentence has a known arc; with no trees, try semiparse induce")

        guessed, tagger, more = own.history.guessed(), own.tagger, {}
        if grammar.needs_tags:
            for example in new:
                if not any(example.tags):
                    raise untagged(example, "arc")
            found = {tag for example in new for tag in example.tags if tag}
            tags = (*own.tags, *sorted(found.difference(own.tags)))
        else:
            earlier = own.tagger or Tagger()
            lessons = tagging.lessons(new, [listed[i] for i in np.flatnonzero(~is_new)], rng)
            later = tagging.taught(earlier, lessons)
            tags, tagger = later.tags, later if later.tags else None
            pairs = zip(sentences.tolist(), listed, strict=True)
            fresh = {key: s for key, s in pairs if len(guessed.get(key, ())) != len(s)}
            seen, unseen = len(own.history.guesses), list(fresh.values())
            guesses = tagging.held_out(earlier, seen, tags, lessons, unseen, training.jobs)
            more = dict(zip(fresh, guesses, strict=True))
            guessed |= more

        history = own.history.add(versions, more)
        own = own._replace(tags=tags, tagger=tagger, labels=labels, history=history)
        useful = np.flatnonzero(list(map(_has_arcs, listed)))
        course = Course(
            attrs.evolve(grammar, parameters=own),
            cast(list[DependencyTree], [listed[i] for i in useful]),
            None if grammar.needs_tags else [guessed[key] for key in sentences[useful].tolist()],
            training,
            self.effort,
            rng,
        )
        return course.taken(is_new[useful], trained=grammar.parameters is not None)


def _untrained(grammar: ArcGrammar, seed: int) -> Parameters:
    classes = read_classes(grammar.classes) if grammar.classes else None
    network = Network.new(grammar.width, np.random.default_rng(seed))
    return Parameters((), None, classes, Labels(), network, Linear.new(), Blend(), History())


def _has_arcs(example: Sentence) -> bool:
    return isinstance(example, DependencyTree) and bool(example.parts or example.absent)


def _fits(example: Sentence) -> bool:
    return short_enough(example, MAX_LENGTH) and bool(example.words and example.weight)

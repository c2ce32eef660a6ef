"""Trains the tagger, and finds the tags that it would give to sentences if it had not seen them."""

from __future__ import annotations

from collections.abc import Sequence

import attrs
import numpy as np
from numpy.typing import NDArray

from semiparse.core.chart.tree_crf import Layout
from semiparse.core.data import PERSON, Sentence
from semiparse.core.parallel import ordered_map
from semiparse.core.tagging import Tagger
from semiparse.plugins.arc.words import guesses_from

_FOLDS, _FOLDS_IF_LARGE, _LARGE = 6, 3, 50_000
_LEAST_TRUST = 0.05


def _tagged_words(examples: Sequence[Sentence]) -> int:
    return sum(len(s.tags) - s.tags.count(None) for s in examples)


def lessons(
    new: Sequence[Sentence], old: Sequence[Sentence], rng: np.random.Generator
) -> list[Sentence]:
    """What to teach the tagger: the new examples, with as many of people's old ones.

    Tags that machines gave weigh half as much as people's in all, or less.
    """
    people = [s for s in old if s.source == PERSON and any(s.tags)]
    chosen = [*new, *(people[i] for i in rng.permutation(len(people))[: len(new)])]
    by_people = _tagged_words([s for s in chosen if s.source == PERSON])
    by_machines = _tagged_words(chosen) - by_people
    trust = max(min(by_people / max(by_machines, 1), 1) / 2, _LEAST_TRUST) if by_people else 1
    return [s if s.source == PERSON else attrs.evolve(s, weight=s.weight * trust) for s in chosen]


def taught(tagger: Tagger, examples: Sequence[Sentence]) -> Tagger:
    """The tagger after some `lessons`, in which people have the last word."""
    tagger = tagger.add(s for s in examples if s.source != PERSON)
    return tagger.add(s for s in examples if s.source == PERSON)


def _guesses(
    tagger: Tagger, tags: Sequence[str], sentences: Sequence[Sentence]
) -> list[NDArray[np.uint16]]:
    layout = Layout(map(len, sentences))
    guesses = np.zeros((layout.words, 3), np.uint16)
    if tagger.tags and sentences:
        clues = tagger.clues_of([word for sentence in sentences for word in sentence.words])
        guesses = guesses_from(tagger.marginals_of(clues, layout.starts))
        guesses[:, :2] = np.array([0, *(tags.index(t) + 1 for t in tagger.tags)])[guesses[:, :2]]
    return np.split(guesses, layout.starts[1:])[:-1]


def held_out(
    earlier: Tagger,
    seen: int,
    tags: Sequence[str],
    examples: Sequence[Sentence],
    fresh: Sequence[Sentence],
    jobs: int | None,
) -> list[NDArray[np.uint16]]:
    """Guesses for the fresh sentences, among the later tagger's tags.

    The earlier tagger will do if it has ``seen`` many more words. If not, each fold of the
    sentences is tagged by one that was also taught the others.
    """
    words = _tagged_words(fresh)
    if not words or (earlier.tags and seen >= 3 * words):
        return _guesses(earlier, tags, fresh)
    folds = min(_FOLDS_IF_LARGE if words > _LARGE or seen else _FOLDS, len(fresh))

    def guessed(fold: int) -> list[NDArray[np.uint16]]:
        hidden = {sentence.words for sentence in fresh[fold::folds]}
        tagger = taught(earlier, [s for s in examples if s.words not in hidden])
        return _guesses(tagger, tags, fresh[fold::folds])

    found = list(ordered_map(guessed, range(folds), jobs))
    return [found[i % folds][i // folds] for i in range(len(fresh))]

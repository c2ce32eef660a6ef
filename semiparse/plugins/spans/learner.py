"""The ``classify`` Learner."""

from __future__ import annotations

import itertools
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import ClassVar, NamedTuple

import attrs
import numpy as np

from semiparse.core.chart.arc_loss import Loss
from semiparse.core.chart.rules import Ints, ints
from semiparse.core.chart.tree_crf import Layout
from semiparse.core.classes.clustering import count
from semiparse.core.data import ConstituencyTree, Sentence, is_fallback
from semiparse.core.errors import InputError
from semiparse.core.examples import runs
from semiparse.core.interfaces import Grammar, Learner, Training
from semiparse.core.options import option
from semiparse.core.pipeline import short_enough
from semiparse.core.tagging import Tagger
from semiparse.core.tagging.features import clues_of
from semiparse.plugins.arc import tagging
from semiparse.plugins.arc.network import UNIT, Network, inputs
from semiparse.plugins.arc.network_training import NetworkDescent
from semiparse.plugins.arc.words import Atoms, Singles, Words, atoms_of
from semiparse.plugins.spans import text
from semiparse.plugins.spans.grammar import (
    MAX_LENGTH,
    WIDTH,
    Chain,
    Parameters,
    Spans,
    atoms,
    chances,
)

_PASSES, _USUAL_WORDS = 24, 15_000
_MOST_PASSES, _FEWEST_VISITS = 200, 100_000
"""Visits count words. With few trees, the usual passes make too few steps to learn anything."""
_BATCH, _BUCKET = 128, 4
"""Words in a batch, and how many batches are sorted by length together."""
_VECTOR = 4
"""The length of a word's first embedding."""


class _Example(NamedTuple):
    atoms: Atoms
    brackets: Ints
    """Rows of first word, last word and chain."""
    weight: float


@attrs.frozen
class Classify(Learner):
    """Learns brackets from whole trees, and words from those and from any sentences with none."""

    needs: ClassVar[frozenset[str]] = Spans.offers
    takes_text: ClassVar[bool] = True

    effort: float = option(1.0, "Multiplies the passes over the trees.", least=0.01, most=100)

    def learn(self, grammar: Spans, examples: Iterable[Sentence], training: Training) -> Grammar:
        listed, rng = list(examples), np.random.default_rng(training.seed)
        trees = [s for s in listed if isinstance(s, ConstituencyTree) and _fits(s)]
        if not (any(tree.parts for tree in trees) and any(any(tree.tags) for tree in trees)):
            raise InputError("spans needs some whole trees, with tags and labelled brackets")
        own = grammar.parameters or _from_text(listed, rng)
        tagger = tagging.taught(own.tagger, trees)
        guesses = tagging.held_out(own.tagger, 0, tagger.tags, trees, trees, training.jobs)
        number = {chain: n for n, chain in enumerate(own.chains)}
        prepared = []
        for tree, guessed in zip(trees, guesses, strict=True):
            rows = [(*at, number.setdefault(c, len(number))) for at, c in _chains(tree).items()]
            seen = atoms(tree.words, tagger, guessed)
            prepared.append(_Example(seen, ints(rows).reshape(-1, 3), tree.weight))

        lengths = ints(list(map(len, trees)))
        passes = self.effort * _passes(int(lengths.sum()))
        plan = list(_batches(lengths, max(round(passes), 1), rng))
        descent = NetworkDescent(own.network.widened(len(number)), (1, 0), rng)
        for step, batch in enumerate(plan):
            loss = _loss(descent, [prepared[n] for n in batch], len(number))
            descent.step(loss, step / len(plan))
        return attrs.evolve(grammar, parameters=Parameters(tagger, (*number,), descent.result()))


def _passes(words: int) -> float:
    usual = _PASSES * (_USUAL_WORDS / words) ** 0.3
    return float(min(max(usual, _FEWEST_VISITS / words), _MOST_PASSES))


def _fits(tree: ConstituencyTree) -> bool:
    labelled = all(span.label for span in tree.parts) and not is_fallback(tree)
    return tree.complete and labelled and short_enough(tree, MAX_LENGTH)


def _chains(tree: ConstituencyTree) -> dict[tuple[int, int], Chain]:
    tree.validate()
    labels: dict[tuple[int, int], dict[str, None]] = defaultdict(dict)
    for start, end, label in tree.plain().parts:
        labels[start, end - 1][str(label)] = None
    return {span: tuple(chain) for span, chain in labels.items()}


def _from_text(sentences: Sequence[Sentence], rng: np.random.Generator) -> Parameters:
    """A start that knows words and no trees."""
    counts, network = count(sentences), Network.new(WIDTH, rng)
    words, vectors = counts.words, text.vectors_of(counts, rng)
    seen = atoms_of(words, clues_of(words), None, (), np.zeros((len(words), 3), np.uint16))
    rows = inputs(Words(Layout([len(words)]), seen))[0][:, 0]
    rows, commonest = np.unique(rows, return_index=True)
    values = np.rint(vectors[commonest] * _VECTOR / UNIT).clip(-127, 127)
    network.embeddings[rows, : vectors.shape[1]] = values
    return Parameters(Tagger(classes=text.classes_of(counts)), (), network)


def _batches(lengths: Ints, passes: int, rng: np.random.Generator) -> Iterator[list[int]]:
    order = np.concatenate([rng.permutation(len(lengths)) for _ in range(passes)])
    for run in runs(lengths[order].tolist(), _BUCKET * _BATCH):
        near = np.array_split(order[run][lengths[order[run]].argsort(kind="stable")], _BUCKET)
        yield from filter(None, (near[n].tolist() for n in rng.permutation(_BUCKET)))


def _loss(descent: NetworkDescent, batch: Sequence[_Example], chains: int) -> Loss:
    """The gradients of each span's logistic loss, and of each bracket's loss over the chains."""
    layout = Layout(len(example.atoms) for example in batch)
    words = Words(layout, np.concatenate([example.atoms for example in batch]))
    first, last, chain = np.vstack([example.brackets for example in batch]).T
    owner = np.arange(len(batch)).repeat([len(example.brackets) for example in batch])
    scores, labels = descent.forward(
        words, words.arcs(first + layout.starts[owner], last + 1), chains
    )
    wrong = np.exp(labels - labels.max(1, keepdims=True), dtype=float)
    wrong /= wrong.sum(1, keepdims=True)
    wrong[np.arange(len(chain)), chain] -= 1
    wrong *= np.array([example.weight for example in batch])[owner, None]
    slopes = (_slopes(layout.matrix(scores, n), example) for n, example in enumerate(batch))
    return Loss(0.0, np.concatenate(list(slopes), axis=None), wrong)


def _slopes(scores: Singles, example: _Example) -> np.ndarray:
    excess, right = chances(scores), np.zeros((len(scores),) * 2)
    for one, other in itertools.permutations(example.brackets.T[:2]):
        right[one, other] = 1
    excess = (excess - right) * example.weight
    return np.column_stack([-excess.sum(1), excess])

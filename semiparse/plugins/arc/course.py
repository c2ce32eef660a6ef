"""Which trees the two scorers visit, how often, and in what batches."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import attrs
import numpy as np
from numpy.typing import NDArray

from semiparse.core.chart import arc_loss
from semiparse.core.chart.arc_loss import Evidence, Labels, Loss
from semiparse.core.chart.rules import Floats, Ints
from semiparse.core.chart.tree_crf import Indices, Layout
from semiparse.core.data import PERSON, DependencyTree
from semiparse.core.examples import runs
from semiparse.core.interfaces import Step, Training
from semiparse.plugins.arc.grammar import ArcGrammar
from semiparse.plugins.arc.linear import LinearDescent
from semiparse.plugins.arc.network_training import NetworkDescent
from semiparse.plugins.arc.words import Atoms, Singles, Words

Mask = NDArray[np.bool_]

_BATCH = (2000, 20_000, 400_000, 3_000_000), (24, 128, 128, 320)
"""Numbers of words to visit, and the words in a batch for each."""
_BUCKET = 4
"""How many batches are sorted by length together."""
_NETWORK_PASSES, _LINEAR_PASSES = 24, 6
_HELD_OUT, _MOST_HELD_OUT = ((1500, 6000), (0.2, 0.1)), 3000
"""Numbers of words and the share of each to calibrate on, and the most words to use."""
_EARLY, _LATE_DRIFT = 0.75, 0.97
"""The share of the passes before calibration, and what undoes the sureness that the rest add."""
_NEW_PASSES, _NEW_LINEAR_PASSES, _REPLAY, _LINEAR_REPLAY, _WARM_RATE = 8, 4, 32_000, 10_000, 0.5
"""Going on: passes over the new trees, words of old ones to revisit, and the first rate."""
_MOST_BOOST, _HEAVIEST = 8, 1000
_STEPS = 10
"""How many points a stage gives to the report."""


def _passes(words: float) -> float:
    """How often the network should see each of so many words."""
    return float(_NETWORK_PASSES * min((8000 / max(words, 1)) ** 0.2, 2.5))


class _Batch(NamedTuple):
    words: Words
    evidence: Evidence
    arcs: Ints
    weights: Floats
    labels: Labels
    projective: bool

    def loss(self, scores: Singles, label_scores: Singles) -> Loss:
        known = self.words.layout, self.evidence, self.labels
        return arc_loss.loss(*known, scores, label_scores, self.weights, self.projective)


class Course:
    """One call of the learner. Only the examples that are visited are ever prepared."""

    def __init__(
        self,
        grammar: ArcGrammar,
        examples: Sequence[DependencyTree],
        guesses: Sequence[NDArray[np.uint16]] | None,
        training: Training,
        effort: float,
        rng: np.random.Generator,
    ) -> None:
        self._grammar, self._examples, self._guesses = grammar, examples, guesses
        self._training, self._effort, self._rng = training, effort, rng
        self._own = grammar.trained
        self._lengths = np.array([len(example.words) for example in examples], int)
        self._weights = np.minimum([example.weight for example in examples], _HEAVIEST, dtype=float)
        self._people = np.array([example.source == PERSON for example in examples], bool)
        self._prepared: dict[int, tuple[Atoms, Evidence]] = {}

    def taken(self, new: Mask, trained: bool) -> ArcGrammar:
        """The grammar after training. ``new`` marks the examples that it has not seen."""
        words, fresh = self._lengths.sum(), self._lengths[new].sum()
        # Machine-made trees may be this model's own, and would then tell it that it is never wrong.
        judges = new & self._people if trained or self._people.any() else new
        if trained and fresh <= max(words / 2, 2 * _MOST_HELD_OUT):
            self._calibrate(self._held_out(judges, 1))
            self._go_on(new)
        else:
            self._begin(self._held_out(judges, float(np.interp(words, *_HELD_OUT))))
        return attrs.evolve(self._grammar, parameters=self._own)

    def _begin(self, held: Mask) -> None:
        passes, late = _passes(self._lengths.sum()), 1 - _EARLY
        shares = self._shares(~held) * _EARLY
        self._stage(shares * passes, shares * _LINEAR_PASSES, (1, late))
        self._calibrate(held)
        shares = self._shares(np.ones_like(held)) * late
        network, linear = shares * np.where(held, 2, 1), shares * np.where(held, 3, 1)
        self._stage(network * passes, linear * _LINEAR_PASSES, (late, 0))
        if held.any():
            self._own = self._own._replace(blend=self._own.blend.softened(_LATE_DRIFT))

    def _go_on(self, new: Mask) -> None:
        shares, fresh = self._shares(np.ones_like(new)), self._lengths[new].sum()
        old = max(shares[~new] @ self._lengths[~new], 1)
        shares[new] = np.minimum(shares[new], 2)
        replay = min(max(_REPLAY, _NEW_PASSES * fresh) / old, _NEW_PASSES)
        network = shares * np.where(new, _NEW_PASSES, replay)
        replay = min(max(_LINEAR_REPLAY, _NEW_LINEAR_PASSES * fresh) / old, _NEW_LINEAR_PASSES)
        linear = shares * np.where(new, _NEW_LINEAR_PASSES, replay)
        self._stage(network, linear, (_WARM_RATE, 0))

    def _shares(self, among: Mask) -> Floats:
        """How often to visit each, about 1. People's trees get up to half of all the visits."""
        people = self._lengths[among & self._people].sum()
        machines = self._lengths[among].sum() - people
        boost = np.clip(machines / max(people, 1), 1, _MOST_BOOST)
        scale = (people + machines) / max(boost * people + machines, 1)
        shares: Floats = among * np.where(self._people, boost, 1.0) * scale
        return shares

    def _held_out(self, among: Mask, share: float) -> Mask:
        """A sample of some trees, to calibrate on."""
        order = self._rng.permutation(np.flatnonzero(among))
        words = self._lengths[order].cumsum()
        held = np.zeros_like(among)
        held[order[words <= min(share * words.max(initial=0), _MOST_HELD_OUT)]] = True
        return held

    def _prepare(self, numbers: Indices) -> None:
        missing = sorted(set(numbers.tolist()).difference(self._prepared))
        if missing:
            examples = [self._examples[i] for i in missing]
            guesses = np.vstack([self._guesses[i] for i in missing]) if self._guesses else None
            words, _ = self._grammar.words_of(examples, guesses)
            each = np.split(words.atoms, words.layout.starts[1:-1])
            for number, example, atoms in zip(missing, examples, each, strict=True):
                example.validate()
                self._prepared[number] = atoms, Evidence.of(example, self._own.labels)

    def _batch(self, numbers: Indices) -> _Batch:
        layout = Layout(self._lengths[numbers].tolist())
        atoms, each = zip(*map(self._prepared.__getitem__, numbers.tolist()), strict=True)
        words, evidence = Words(layout, np.concatenate(atoms)), Evidence.joined(layout, each)
        projective = getattr(self._training.parser, "projective", False)
        arcs = words.arcs(*evidence.arcs.T)
        return _Batch(words, evidence, arcs, self._weights[numbers], self._own.labels, projective)

    def _calibrate(self, held: Mask) -> None:
        own, labels = self._own, len(self._own.labels.names)
        if held.any():
            self._prepare(numbers := np.flatnonzero(held))
            batch = self._batch(numbers)
            network = own.network.widened(labels).read(batch.words)
            passes = network, own.linear.read(batch.words, network.scores)
            scores = [one.scores for one in passes]
            scores += [one.labels(batch.arcs, labels) for one in passes]
            known = int((batch.evidence.known >= 0).sum())
            self._own = own._replace(blend=own.blend.fitted(scores, batch.loss, known))

    def _visits(self, passes: Floats) -> list[Indices]:
        """Batches that visit each example about so often, at even intervals."""
        rng, passes = self._rng, passes * self._effort
        phase = rng.random(len(passes))
        counts = np.ceil(passes - phase).astype(int)
        numbers = np.arange(len(passes)).repeat(counts)
        turn = np.arange(len(numbers)) - (counts.cumsum() - counts)[numbers]
        numbers = numbers[np.argsort((turn + rng.random(len(numbers))) / counts[numbers])]
        self._prepare(numbers)
        visited = self._lengths[numbers].sum()
        size = np.interp(visited, *_BATCH)
        batches: list[Indices] = []
        # Sentences of like length share a batch, as the network takes four at a time.
        for run in runs(self._lengths[numbers].tolist(), int(_BUCKET * size)):
            near = numbers[run][self._lengths[numbers[run]].argsort(kind="stable")]
            words = self._lengths[near].cumsum()
            ends = words.searchsorted(np.arange(1, _BUCKET) * words[-1] / _BUCKET)
            cut = [part for part in np.split(near, ends) if len(part)]
            batches += [cut[i] for i in rng.permutation(len(cut))]
        return batches

    def _stage(self, network: Floats, linear: Floats, rates: tuple[float, float]) -> None:
        """Train each scorer on its own loss, as the two then err in different ways."""
        own, labels = self._own, len(self._own.labels.names)
        first, second = self._rng.spawn(2)
        descents = (
            NetworkDescent(own.network.widened(labels), rates, first),
            LinearDescent(own.linear, second),
        )
        plans = self._visits(network), self._visits(linear)

        def train(which: int) -> list[float]:
            descent, plan, totals = descents[which], plans[which], np.zeros((_STEPS, 2))
            for step, numbers in enumerate(plan):
                batch = self._batch(numbers)
                loss = batch.loss(*descent.forward(batch.words, batch.arcs, labels))
                descent.step(loss, step / len(plan))
                totals[_STEPS * step // len(plan)] += loss.value, batch.words.layout.words
            return [-value / words for value, words in totals.tolist() if words]

        for value in train(0):
            self._training.on_step(Step("log likelihood per word", value))
        train(1)
        self._own = own._replace(network=descents[0].result(), linear=descents[1].result())

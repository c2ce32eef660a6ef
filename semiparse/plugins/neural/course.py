"""One call of the learner: which trees are visited, how often, and in what batches."""

from __future__ import annotations

import contextlib
import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence

import attrs
import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from semiparse.core.chart.arc_loss import Labels
from semiparse.core.chart.rules import Floats
from semiparse.core.chart.span_loss import Chains
from semiparse.core.chart.tree_crf import Indices
from semiparse.core.data import Sentence, Tree
from semiparse.core.errors import InputError, log
from semiparse.core.examples import fingerprints, runs
from semiparse.core.interfaces import Step, Training
from semiparse.core.parallel import on_threads, threads
from semiparse.core.pipeline import short_enough
from semiparse.plugins.neural import machine
from semiparse.plugins.neural.descent import Descent, Lessons, Vectors
from semiparse.plugins.neural.encoder import Encoder, Frozen, backbone_of
from semiparse.plugins.neural.grammar import Neural, Parameters
from semiparse.plugins.neural.network import Shape, alike
from semiparse.plugins.neural.parser import Crf
from semiparse.plugins.neural.parses import frozen

_MAX_LENGTH = 1000
_BATCH, _BUCKET = 500, 16
"""Words in a batch, and how many batches are sorted by length together."""
_PASSES = 24
"""Each network makes so many over 13,000 words, and fewer over more."""
_WARM_RATE, _WARM_VISITS, _NEW_PASSES = 0.4, 280, 10
_SAMPLE = 300
"""How many sentences tell the mean and the spread of the encoder's features."""
_SLOW = 200_000
"""Visits to so many words are announced."""
_STEPS = 20
"""How many points go to the report."""


def taught(
    grammar: Neural,
    examples: Iterable[Sentence],
    training: Training,
    effort: float,
    fine_tune: bool | None,
) -> Parameters:
    """What a grammar has learned once it has seen some examples, old ones and new."""
    listed, earlier = list(filter(_useful, examples)), grammar.parameters
    if earlier and not listed:
        return earlier
    history = earlier.history if earlier else np.zeros(0, np.int64)
    versions = fingerprints(listed)[:, 1]
    new = ~np.isin(versions, history)
    tags, labels = _names(grammar, [listed[n] for n in np.flatnonzero(new)])
    backbone = earlier.backbone if earlier else backbone_of(grammar)
    parser = training.parser if isinstance(training.parser, Crf) else Crf()
    encoder = frozen(backbone, parser)
    tuning = encoder.device != "cpu" if fine_tune is None else fine_tune

    # The networks learn apart, which they cannot while they change the encoder.
    rngs = np.random.default_rng([training.seed, len(history)]).spawn(
        1 if tuning else grammar.networks
    )
    sizes = grammar.width, grammar.depth, grammar.spelling, len(tags), len(labels.names)
    starts = itertools.chain(earlier.networks if earlier else (), itertools.repeat({}))
    networks = [
        Shape(backbone.size, *sizes).filled(w, rng) for w, rng in zip(starts, rngs, strict=False)
    ]
    lengths = np.array(list(map(len, listed)), int)
    passes, rate = _passes(lengths, new if earlier else None)
    plans = [_batches(lengths, passes * effort, rng) for rng in rngs]
    visited = np.unique(np.concatenate([batch for plan in plans for batch in plan]))

    if (words := lengths.sum()) * passes.mean() * effort * len(plans) > _SLOW:
        what = "Fine-tuning" if tuning else "Training"
        log.info("%s neural on %s words; this may take minutes.", what, f"{words:,}")
    reader = (
        _tuned(encoder, listed, rngs[0]) if tuning else _cached(encoder, listed, visited, training)
    )
    count = threads(training.jobs) if tuning else 1
    with reader as (vectors, tuned), machine.working(count):
        if not earlier:
            standard = _standard(vectors, rngs[0].permutation(visited)[:_SAMPLE])
            networks = [weights | standard for weights in networks]
        lessons = Lessons(listed, tags, labels, vectors, parser.projective)
        descents = [
            Descent(w, tuned, lessons, encoder.device, rng)
            for w, rng in zip(networks, rngs, strict=True)
        ]
        _follow(list(zip(descents, plans, strict=True)), lengths, rate, count, training)
    if tuning:
        halves = {name: w.detach().cpu().half().numpy() for name, w in tuned.items()}
        backbone = attrs.evolve(backbone, tuned=halves)
    results = tuple(descent.result() for descent in descents)
    return Parameters(backbone, tags, labels, results, np.union1d(history, versions))


def _follow(
    courses: Sequence[tuple[Descent, list[Indices]]],
    lengths: NDArray[np.int_],
    rate: float,
    count: int,
    training: Training,
) -> None:
    """Take each network through its batches, side by side, with ``count`` threads for each."""
    stages = min(_STEPS, *(len(plan) for _, plan in courses))

    def advance(job: tuple[Descent, list[Indices], int]) -> tuple[float, int]:
        descent, plan, stage = job
        steps = np.array_split(np.arange(len(plan)), stages)[stage]
        with machine.working(count, learning=True):
            loss = sum(descent.step(plan[n], (n + 0.5) / len(plan), rate) for n in steps)
        return loss, sum(int(lengths[plan[n]].sum()) for n in steps)

    with on_threads(advance, min(threads(training.jobs), len(courses))) as start:
        for stage in range(stages):
            started = [start((descent, plan, stage)) for descent, plan in courses]
            loss, words = np.sum([future.result() for future in started], 0).tolist()
            training.on_step(Step("log likelihood per word", -loss / words))


def _useful(example: Sentence) -> bool:
    if not short_enough(example, _MAX_LENGTH):
        return False
    known = isinstance(example, Tree) and (example.parts or example.absent or example.complete)
    return bool(example.words and example.weight and (known or any(example.tags)))


def _names(grammar: Neural, new: Sequence[Sentence]) -> tuple[tuple[str, ...], Labels | Chains]:
    """The grammar's tags and labels, with those of some examples."""
    trees, earlier = [example for example in new if isinstance(example, Tree)], grammar.parameters
    for tree in trees:
        tree.validate()
    tags = earlier.tags if earlier else ()
    tags += tuple(sorted({tag for example in new for tag in example.tags if tag}.difference(tags)))
    if earlier:
        return tags, earlier.labels.add(trees)
    if not any(tree.parts for tree in trees):
        raise InputError("no sentence has a known arc or bracket; with none, try semiparse induce")
    if grammar.formalism == "dependency":
        return tags, Labels().add(trees)
    if not (chains := Chains().add(trees)).filled.any():
        raise InputError("no bracket has a label, and neural needs some that do")
    return tags, chains


def _passes(lengths: NDArray[np.int_], new: NDArray[np.bool_] | None) -> tuple[Floats, float]:
    """How often to visit each example, and the share of the full rate to do it at.

    Going on takes time by the new words, and spends at least a third of it on the old.
    """
    words = lengths.sum()
    full = min(_PASSES * (13_000 / words) ** 0.42, 80)
    fresh = 0 if new is None else lengths[new].sum()
    visits = max(_WARM_VISITS * fresh**0.5, 2 * fresh, 20_000)
    if new is None or visits >= full * words or fresh > 0.6 * words:
        return np.full(len(lengths), full), 1.0
    each = min(visits * 2 / 3 / max(fresh, 1), max(_NEW_PASSES, full * fresh / words))
    rest = min((visits - each * fresh) / max(words - fresh, 1), each)
    return np.where(new, each, rest), max(_WARM_RATE, fresh / words)


def _batches(lengths: NDArray[np.int_], passes: Floats, rng: np.random.Generator) -> list[Indices]:
    """Batches that visit each example about so often, at even intervals."""
    counts = np.floor(passes + rng.random(len(passes))).astype(int)
    counts[0] += not counts.any()
    numbers = np.arange(len(passes)).repeat(counts)
    turn = np.arange(len(numbers)) - (counts.cumsum() - counts)[numbers]
    numbers = numbers[np.argsort((turn + rng.random(len(numbers))) / counts[numbers])]
    size = _BATCH * np.clip(lengths[numbers].sum() / 500_000, 0.25, 9) ** 0.5
    batches: list[Indices] = []
    for run in runs(lengths[numbers].tolist(), int(_BUCKET * size)):
        cut = [numbers[run][some] for some in alike(lengths[numbers[run]], size)]
        batches += [cut[n] for n in rng.permutation(len(cut))]
    return batches


def _standard(vectors: Vectors, sample: Indices) -> dict[str, NDArray[np.float32]]:
    with torch.no_grad():
        rows = torch.cat([vectors(sample[n : n + 20]) for n in range(0, len(sample), 20)]).float()
    spread = rows.std(0, correction=0)
    scale = 1 / (spread + 0.1 * spread.mean() + 1e-3)
    return {"centre": rows.mean(0).cpu().numpy(), "scale": scale.cpu().numpy()}


@contextlib.contextmanager
def _cached(
    encoder: Frozen, examples: Sequence[Sentence], visited: Indices, training: Training
) -> Iterator[tuple[Vectors, Mapping[str, Tensor]]]:
    """The vectors of a frozen encoder. Only the visited examples are encoded."""
    found = encoder.vectors([examples[n].words for n in visited], trained=True, jobs=training.jobs)
    rows = dict(zip(visited.tolist(), found, strict=True))
    yield lambda some: torch.from_numpy(np.vstack([rows[n] for n in some])).to(encoder.device), {}


@contextlib.contextmanager
def _tuned(
    start: Frozen, examples: Sequence[Sentence], rng: np.random.Generator
) -> Iterator[tuple[Vectors, Mapping[str, Tensor]]]:
    """The vectors of a copy of an encoder, and its weights to train."""
    # Its dropout draws from torch's own generator, which is lent a seed and then put back.
    with torch.random.fork_rng([] if start.device == "cpu" else [torch.cuda.current_device()]):
        encoder = Encoder(start.backbone, start.device, False, start.moved_to)
        torch.manual_seed(int(rng.integers(1 << 62)))
        encoder.layers.start_learning()
        yield lambda some: encoder([examples[n].words for n in some]), encoder.layers.tunable()

"""What every parser of dependencies needs, over a matrix with a row for each word's heads."""

from __future__ import annotations

import heapq
import itertools
import math
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

from semiparse.core.chart.projective import FLAT, Batch, Tables
from semiparse.core.chart.rules import Floats, Ints, floats
from semiparse.core.data import DependencyTree, Sentence

Allowed = NDArray[np.bool_]


def allowed_arcs(sentence: Sentence) -> Allowed | None:
    """The arcs that a sentence's known and absent parts leave, labels aside; None for all."""
    if not (isinstance(sentence, DependencyTree) and (sentence.parts or sentence.absent)):
        return None
    sentence.validate()
    n = len(sentence)
    allowed = ~np.eye(n, n + 1, 1, bool)
    for head, word, _ in sentence.parts:
        allowed[word - 1] = np.arange(n + 1) == head
    for head, word, label in sentence.absent:
        if label is None and 0 <= head <= n >= word > 0:
            allowed[word - 1, head] = False
    return allowed


def min_risk(marginals: Floats) -> Ints:
    """For each matrix, the projective tree of possible arcs with the most expected to be right."""
    return Batch.of_arcs(np.exp(marginals) * (marginals > 0)).best(FLAT)[1]


def entropy(batch: Batch, tables: Tables) -> float:
    """The entropy of the projective trees of a batch of one sentence."""
    log_totals, counts, marginals = attrs.evolve(batch, weight=[1]).expect(tables, True)
    word, head = np.indices(marginals.shape[1:])
    distance = np.minimum(abs(word + 1 - head), len(tables.distance) - 1)
    factors = np.where(head, tables.distance[distance], 1.0)[None]
    if batch.factors is not None:
        factors = factors * batch.factors
    pairs = zip((*counts.counted, marginals), (*tables.counted, factors), strict=True)
    mean_log = sum(float(n[n > 0] @ np.log(weight[n > 0])) for n, weight in pairs)
    return max(float(log_totals[0]) - mean_log, 0.0)


def log_count(batch: Batch) -> float:
    """The log of the number of projective trees of a batch of one sentence."""
    n = batch.length
    allowed = np.ones((1, n, n + 1)) if batch.factors is None else np.sign(batch.factors)
    value = float(Batch.of_arcs(allowed).log_totals(FLAT)[0])
    return value if abs(value) > 0.5 else 0.0


def ranked(
    n: int,
    best: Callable[[Allowed], tuple[float, Ints]],
    runner_up: Callable[[Allowed, Ints], tuple[float, int]],
) -> Iterator[tuple[float, Ints]]:
    """Each tree's log weight and heads, the best first, by splitting the trees on one arc a time.

    ``best`` finds the best tree of some arcs. ``runner_up`` finds how much log weight the next one
    loses, or inf, and a word (from 0) whose head differs in it.
    """
    Choices = tuple[tuple[int, int, bool], ...]
    heap: list[tuple[float, int, int, float, Ints, Choices]] = []
    order = itertools.count()

    def allowed(choices: Choices) -> Allowed:
        matrix = np.ones((n, n + 1), bool)
        for word, head, taken in choices:
            matrix[word] &= (np.arange(n + 1) == head) == taken
        return matrix

    def push(score: float, heads: Ints, choices: Choices) -> None:
        loss, word = runner_up(allowed(choices), heads)
        if loss < math.inf:
            heapq.heappush(heap, (loss - score, next(order), word, score, heads, choices))

    choices: Choices = ()
    found = best(allowed(choices))
    while found[0] > -math.inf:
        yield found
        push(*found, choices)
        if not heap:
            return
        _, _, word, score, heads, earlier = heapq.heappop(heap)
        push(score, heads, (*earlier, (word, heads[word], True)))
        choices = (*earlier, (word, heads[word], False))
        found = best(allowed(choices))


def ranked_projective(batch: Batch, tables: Tables) -> Iterator[tuple[float, Ints]]:
    """`ranked`, for the projective trees of a batch of one sentence."""

    def best(allowed: Allowed) -> tuple[float, Ints]:
        scores, heads = batch.times(floats(allowed[None])).best(tables)
        return float(scores[0]), heads[0]

    def runner_up(allowed: Allowed, heads: Ints) -> tuple[float, int]:
        shares = batch.times(floats(allowed[None])).marginals(tables, best=True)[1][0]
        shares[range(len(heads)), heads] = 0
        share = shares.max()
        return -math.log(share) if share else math.inf, int(shares.max(1).argmax())

    return ranked(batch.length, best, runner_up)


def labelled_ranking(
    trees: Iterable[tuple[float, Ints]], label_logs: Callable[[Ints], Floats]
) -> Iterator[tuple[float, list[int], list[int]]]:
    """The score, heads and label numbers of each labelled tree, the best first.

    ``trees`` are ranked by their scores with their best labels.
    """
    trees, order = iter(trees), itertools.count()
    heap: list[tuple[float, int, Any, tuple[int, ...]]] = []
    changed: tuple[int, ...] = ()  # a word for each step down its list of labels, in order
    while True:
        if not changed:
            for score, heads in itertools.islice(trees, 1):
                logs = label_logs(heads)
                tree = heads.tolist(), np.argsort(-logs, kind="stable"), -np.sort(-logs)
                heapq.heappush(heap, (-score, next(order), tree, ()))
        if not heap:
            return
        cost, _, tree, changed = heapq.heappop(heap)
        listed, labels, logs = tree
        ranks = np.bincount(np.array(changed, int), minlength=len(listed))
        yield -cost, listed, labels[range(len(listed)), ranks].tolist()
        for word in range(changed[-1] if changed else 0, len(listed)):
            own, *lower = logs[word, ranks[word] : ranks[word] + 2].tolist()
            if lower and lower[0] > -math.inf:
                heapq.heappush(heap, (cost + own - lower[0], next(order), tree, (*changed, word)))

"""Dependency trees with one root, over a matrix of arcs. Row d - 1 has the heads of word d."""

from __future__ import annotations

import numpy as np

from semiparse.core.chart.rules import Floats
from semiparse.core.data import first_cycle


def best_heads(scores: Floats) -> list[int]:
    """The head of each word in the tree with the greatest sum of scores, which must be finite."""
    square = np.vstack([np.zeros(scores.shape[1]), scores])
    heads = _arborescence(square)
    if heads[1:].count(0) > 1:  # so make a second root cost more than any tree could gain
        square[:, 0] -= 1 + len(scores) * np.ptp(scores)
        heads = _arborescence(square)
    return heads[1:]


def _cycle(heads: list[int]) -> list[int]:
    return first_cycle(dict(enumerate(heads[1:], 1)))


def _arborescence(square: Floats) -> list[int]:
    """Chu-Liu/Edmonds. Each cycle is contracted into its first node, and opened at the end."""
    scores, contractions = square.copy(), []
    np.fill_diagonal(scores, -np.inf)
    while cycle := _cycle(heads := scores.argmax(1).tolist()):
        entering = scores[cycle] - scores[cycle].max(1, keepdims=True)
        leaving = scores[:, cycle]
        contractions.append((cycle, heads, entering.argmax(0), leaving.argmax(1)))
        scores[cycle[0]], scores[:, cycle[0]] = entering.max(0), leaving.max(1)
        scores[cycle[1:]] = scores[:, cycle[1:]] = scores[cycle[0], cycle[0]] = -np.inf
    for cycle, inner, entry, source in reversed(contractions):
        head = heads[cycle[0]]
        heads = [cycle[source[n]] if h == cycle[0] else h for n, h in enumerate(heads)]
        for node in cycle:
            heads[node] = head if node == cycle[entry[head]] else inner[node]
    return list(heads)


def _laplacian(weights: Floats) -> Floats:
    between = weights[:, 1:] * (1 - np.eye(len(weights)))
    matrix: Floats = np.diag(between.sum(1)) - between
    matrix[:, 0] = weights[:, 0]
    return matrix


def log_total(weights: Floats) -> float:
    """The log of the sum over trees of the product of their arcs, by the matrix-tree theorem."""
    return float(np.linalg.slogdet(_laplacian(weights))[1])


def mean_sum(weights: Floats, weighted_values: Floats) -> float:
    """The expected sum of a value over a tree's arcs, given each arc's weight times its value."""
    return float(np.linalg.solve(_laplacian(weights), _laplacian(weighted_values)).trace())

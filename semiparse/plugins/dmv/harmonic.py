"""Klein and Manning's start: near words are likelier heads, whatever their tags."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from semiparse.core.chart.projective import GO, LEFT, RIGHT, STOP, Batch, Tables

_CONSTANT = 2


def harmonic_counts(batches: Iterable[Batch], counts: Tables) -> Tables:
    """Add the counts of words that each choose a head alone, by 1 / (distance + 2)."""
    kinds, _, tags, _ = counts.child.shape
    for batch in batches:
        n, weight = batch.length, batch.weight[:, None]
        head, word = np.indices((n, n))
        chance = (head != word) / (abs(head - word) + _CONSTANT)
        chance *= (n - 1) / n / np.maximum(chance.sum(0), 1e-9)
        counts.root[:] += np.bincount(batch.tag.ravel(), np.repeat(weight / n, n), tags)
        cells = (2 * batch.kind[:, :, None] + (word > head)) * tags + batch.tag[:, None, :]
        arcs = np.bincount(cells.ravel(), (weight[..., None] * chance).ravel(), kinds * 2 * tags)
        counts.child[:] += arcs.reshape(kinds, 2, tags, 1) / 2
        for side, on_side in (LEFT, chance * (word < head)), (RIGHT, chance * (word > head)):
            none = (1 - on_side).prod(1)
            more = np.maximum(on_side.sum(1) - (1 - none), 0)
            decisions = {(0, STOP): none, (0, GO): 1 - none, (1, STOP): 1 - none, (1, GO): more}
            for (valence, choice), count in decisions.items():
                by_kind = np.bincount(batch.kind.ravel(), (weight * count).ravel(), kinds)
                counts.decide[:, side, valence, choice] += by_kind
    return counts

"""The paired bootstrap: how much of a difference between two systems could be chance."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import attrs

from semiparse.core.errors import log
from semiparse.core.evaluation.scores import Scores, columns

_DRAWS_AT_ONCE = 1 << 18
_FEW_SENTENCES = 30


@attrs.frozen
class Comparison:
    """The result of `compare`. Differences are ``a`` less ``b``, in points of F1 or LAS."""

    a: Scores
    b: Scores
    interval: tuple[float, float]
    """The central `confidence` share of the resampled differences."""
    p_value: float
    """Two-sided: how often resampling moves the difference by at least its own size."""
    confidence: float
    samples: int
    seed: int

    @property
    def difference(self) -> float:
        return self.a.score - self.b.score

    def to_dict(self, *, by_label: bool = False) -> dict[str, Any]:
        """The figures of ``a``, with those of ``b`` under ``against``, and the test's."""
        test = "difference", "interval", "p_value", "confidence", "samples", "seed"
        return {
            **self.a.to_dict(by_label=by_label),
            "against": self.b.to_dict(by_label=by_label),
            **{key: getattr(self, key) for key in test},
        }

    def __str__(self) -> str:
        other = self.b.figures()
        rows = [[caption, value, other[caption]] for caption, value in self.a.figures().items()]
        low, high = self.interval
        return (
            f"{columns([['', 'Parsed', 'Against'], *rows])}\n\n"
            f"{self.a.metric} difference {self.difference:+.2f}, "
            f"{100 * self.confidence:g}% interval {low:+.2f} to {high:+.2f}, "
            f"p = {self.p_value:.4f} (paired bootstrap, {self.samples} samples)"
        )


def resample(
    a: Scores,
    b: Scores,
    counts: Sequence[tuple[int, int, int, int]],
    samples: int,
    seed: int,
    confidence: float,
) -> Comparison:
    """Run the test. A sentence's counts are a's matched and all parts, then b's."""
    import numpy as np

    size = len(counts)
    if size < _FEW_SENTENCES:
        log.warning(f"a bootstrap over fewer than {_FEW_SENTENCES} sentences overstates certainty")
    table = np.array(counts, dtype=np.int64)
    random = np.random.default_rng(seed)
    differences = np.empty(samples)
    step = max(1, _DRAWS_AT_ONCE // size)
    for start in range(0, samples, step):
        drawn = random.integers(size, size=(min(step, samples - start), size))
        totals = np.stack([column.take(drawn).sum(axis=1) for column in table.T])
        matched, parts = totals[::2], totals[1::2]
        scores = np.where(parts, 200 * matched / np.maximum(parts, 1), 100)
        differences[start : start + step] = scores[0] - scores[1]
    observed = a.score - b.score
    extreme = int((abs(differences - observed) >= abs(observed) - 1e-9).sum())
    low, high = np.quantile(differences, [(1 - confidence) / 2, (1 + confidence) / 2]).tolist()
    return Comparison(a, b, (low, high), (extreme + 1) / (samples + 1), confidence, samples, seed)

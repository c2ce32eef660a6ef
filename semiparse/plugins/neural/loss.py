"""The chart kernels' loss, as a function that torch can differentiate."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from semiparse.core.chart import arc_loss, span_loss
from semiparse.core.chart.arc_loss import Labels, Loss
from semiparse.core.chart.rules import Floats
from semiparse.core.chart.span_loss import Chains
from semiparse.core.chart.tree_crf import Layout
from semiparse.core.data import Sentence
from semiparse.plugins.neural.network import Reading

Kernel = Callable[[NDArray[Any], NDArray[Any]], Loss]


class ChartLoss(torch.autograd.Function):
    """From the scores of parts and of labels. The gradients are differences of marginals."""

    @staticmethod
    def forward(ctx: Any, scores: Tensor, label_scores: Tensor, kernel: Kernel) -> Tensor:
        value, *gradients = kernel(*(x.detach().cpu().numpy() for x in (scores, label_scores)))
        ctx.save_for_backward(*(torch.from_numpy(gradient).to(scores) for gradient in gradients))
        return scores.new_tensor(value)

    @staticmethod
    def backward(ctx: Any, outer: Tensor) -> tuple[Tensor, Tensor, None]:
        by_part, by_label = ctx.saved_tensors
        return outer * by_part, outer * by_label, None


def evidence_of(sentence: Sentence, labels: Labels | Chains) -> Any:
    """What is known of a sentence's tree."""
    if isinstance(labels, Chains):
        return span_loss.Evidence.of(sentence, labels)
    return arc_loss.Evidence.of(sentence, labels)


def tree_loss(
    reading: Reading,
    layout: Layout,
    evidence: Sequence[Any],
    labels: Labels | Chains,
    weights: Floats,
    projective: bool,
) -> Tensor:
    """Minus the weighted log probability of what is known of each sentence's tree."""
    if isinstance(labels, Chains):
        shifts = zip(evidence, layout.starts.tolist(), strict=False)
        cells = np.vstack([known.cells + np.array([first, 0]) for known, first in shifts])
    else:
        joined = arc_loss.Evidence.joined(layout, evidence)
        cells = joined.arcs

    def kernel(scores: NDArray[Any], label_scores: NDArray[Any]) -> Loss:
        if isinstance(labels, Chains):
            return span_loss.loss(layout, evidence, labels, scores, label_scores, weights)
        return arc_loss.loss(layout, joined, labels, scores, label_scores, weights, projective)

    loss: Tensor = ChartLoss.apply(reading.scores, reading.labels(*cells.T), kernel)  # type: ignore[no-untyped-call]
    return loss

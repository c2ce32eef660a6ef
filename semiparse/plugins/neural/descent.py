"""Gradient descent on the network, and perhaps on the encoder too."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Any, cast

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional
from torch.optim.adamw import adamw

from semiparse.core.chart.arc_loss import Labels
from semiparse.core.chart.span_loss import Chains
from semiparse.core.chart.tree_crf import Indices
from semiparse.core.data import Sentence
from semiparse.core.errors import SetupError
from semiparse.plugins.neural.grammar import Singles
from semiparse.plugins.neural.loss import evidence_of, tree_loss
from semiparse.plugins.neural.network import FIXED, Batch, Noise, Reading, Weights

Vectors = Callable[[Indices], Tensor]

_WARM_UP = 0.05
_RATE, _WIDTH = 4.4e-3, 160
"""The greatest rate, for LSTMs of this size. Smaller ones take larger steps."""
_TUNING_RATE, _DECAY = 4e-5, 0.4
_ADAM: dict[str, Any] = {"beta1": 0.9, "beta2": 0.95, "eps": 1e-8}
_ADAM |= {"amsgrad": False, "maximize": False, "fused": True}


class Lessons:
    """The examples of one training. What is known of each is worked out once."""

    def __init__(
        self,
        examples: Sequence[Sentence],
        tags: Sequence[str],
        labels: Labels | Chains,
        vectors: Vectors,
        projective: bool,
    ) -> None:
        self._examples, self._labels, self._vectors = examples, labels, vectors
        self._tags: dict[str | None, int] = {tag: n for n, tag in enumerate(tags)}
        self._projective = projective
        self._prepared: dict[int, tuple[Any, list[int]]] = {}

    def _known(self, number: int) -> tuple[Any, list[int]]:
        if number not in self._prepared:
            example = self._examples[number]
            tags = [self._tags.get(tag, -1) for tag in example.tags]
            self._prepared[number] = evidence_of(example, self._labels), tags
        return self._prepared[number]

    def losses(self, network: Weights, numbers: Indices, noise: Noise) -> tuple[Tensor, Tensor]:
        """Those of a network on some examples' trees, and on their tags."""
        examples, labels = [self._examples[number] for number in numbers], self._labels
        evidence, tags = zip(*map(self._known, numbers.tolist()), strict=True)
        batch = Batch.of(examples, self._vectors(numbers))
        layout, weights = batch.layout, np.array([e.weight for e in examples], float)
        reading = Reading(network, batch, isinstance(labels, Chains), noise)
        trees = tree_loss(reading, layout, evidence, labels, weights, self._projective)
        right = torch.tensor(np.concatenate(tags), device=trees.device)
        tagging = functional.cross_entropy(reading.tags, right, ignore_index=-1, reduction="none")
        return trees, tagging @ torch.tensor(weights[layout.sentence]).to(tagging)


class _Adam:
    """AdamW. The class in torch would import its compiler, which takes over a second."""

    def __init__(self, weights: Iterable[Tensor], rate: float, decay: float) -> None:
        self._weights, self._rate, self._decay = [w.requires_grad_() for w in weights], rate, decay
        self._state = {
            w: (torch.zeros_like(w), torch.zeros_like(w), w.new_zeros(())) for w in self._weights
        }

    def step(self, share: float) -> None:
        if used := [w for w in self._weights if w.grad is not None]:
            gradients = [cast(Tensor, w.grad) for w in used]
            means, squares, steps = map(list, zip(*map(self._state.__getitem__, used), strict=True))
            own: dict[str, Any] = {"lr": self._rate * share, "weight_decay": self._decay}
            with torch.no_grad():
                adamw(used, gradients, means, squares, [], steps, **(_ADAM | own))
        for w in used:
            w.grad = None


class Descent:
    """Trains one network, at a rate that rises briefly and then falls to nothing."""

    def __init__(
        self,
        start: Singles,
        tuned: Weights,
        lessons: Lessons,
        device: str,
        rng: np.random.Generator,
    ) -> None:
        self._lessons, self._noise = lessons, Noise(rng, device)
        self._weights = {name: torch.tensor(w, device=device) for name, w in start.items()}
        free = (w for name, w in self._weights.items() if name not in FIXED)
        most = _RATE * (_WIDTH / len(start["pairs"])) ** 0.5
        self._groups = _Adam(free, most, _DECAY), _Adam(tuned.values(), _TUNING_RATE, 0)

    def step(self, numbers: Indices, progress: float, rate: float) -> float:
        """Learn from some examples, a share of the way through. Gives the loss of their trees."""
        trees, tags = self._lessons.losses(self._weights, numbers, self._noise)
        (trees + tags).backward()  # type: ignore[no-untyped-call]
        for group in self._groups:
            group.step(rate * min(progress / _WARM_UP, 1 - progress))
        return trees.item()

    def result(self) -> dict[str, NDArray[np.float32]]:
        """The network's weights."""
        weights = {name: w.detach().cpu().numpy().copy() for name, w in self._weights.items()}
        if not all(np.isfinite(w).all() for w in weights.values()):
            raise SetupError("training diverged; check the examples' weights and the encoder")
        return weights

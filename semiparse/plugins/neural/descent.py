"""Gradient descent on the network, and perhaps on the encoder too."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from semiparse.core.chart.span_loss import Chains
from semiparse.core.chart.tree_crf import Indices, Layout
from semiparse.core.data import Sentence
from semiparse.core.errors import SetupError
from semiparse.plugins.neural.grammar import Parameters
from semiparse.plugins.neural.loss import evidence_of, tree_loss
from semiparse.plugins.neural.network import FIXED, Noise, Reading

_WARM_UP = 0.05
_RATE, _WIDTH = 2e-3, 192
"""The greatest rate, for LSTMs of this size. Smaller ones take larger steps."""
_TUNING_RATE, _DECAY = 4e-5, 0.1


class Descent:
    """AdamW, with a rate that rises briefly and then falls to nothing."""

    def __init__(
        self,
        own: Parameters,
        examples: Sequence[Sentence],
        vectors: Callable[[Indices], Tensor],
        tuned: Mapping[str, Tensor],
        device: str,
        projective: bool,
        rng: np.random.Generator,
    ) -> None:
        self._labels, self._examples, self._vectors = own.labels, examples, vectors
        self._device, self._projective, self._noise = device, projective, Noise(rng, device)
        self._tags: dict[str | None, int] = {tag: n for n, tag in enumerate(own.tags)}
        self._prepared: dict[int, tuple[Any, list[int]]] = {}
        self._weights = {name: torch.tensor(w, device=device) for name, w in own.weights.items()}
        free = [w.requires_grad_() for name, w in self._weights.items() if name not in FIXED]
        most = _RATE * (_WIDTH / len(own.weights["pairs"])) ** 0.5
        groups: list[dict[str, Any]] = [{"params": free, "most": most, "weight_decay": _DECAY}]
        if tuned:
            slow = [w.requires_grad_() for w in tuned.values()]
            groups.append({"params": slow, "most": _TUNING_RATE, "weight_decay": 0.0})
        self._optimiser = torch.optim.AdamW(groups, betas=(0.9, 0.95), fused=True)

    def _known(self, number: int) -> tuple[Any, list[int]]:
        if number not in self._prepared:
            example = self._examples[number]
            tags = [self._tags.get(tag, -1) for tag in example.tags]
            self._prepared[number] = evidence_of(example, self._labels), tags
        return self._prepared[number]

    def step(self, numbers: Indices, progress: float, rate: float) -> float:
        """Learn from some examples, a share of the way through. Gives the loss of their trees."""
        examples = [self._examples[number] for number in numbers]
        evidence, tags = zip(*map(self._known, numbers.tolist()), strict=True)
        layout, weights = Layout(map(len, examples)), np.array([e.weight for e in examples], float)
        gaps = isinstance(self._labels, Chains)
        reading = Reading(self._weights, self._vectors(numbers), layout, gaps, self._noise)
        trees = tree_loss(reading, layout, evidence, self._labels, weights, self._projective)
        right = torch.tensor(np.concatenate(tags), device=self._device)
        tagging = functional.cross_entropy(reading.tags, right, ignore_index=-1, reduction="none")
        loss = trees + tagging @ torch.tensor(weights[layout.sentence]).to(tagging)
        self._optimiser.zero_grad()
        loss.backward()  # type: ignore[no-untyped-call]
        for group in self._optimiser.param_groups:
            group["lr"] = group["most"] * rate * min(progress / _WARM_UP, 1 - progress)
        self._optimiser.step()
        return trees.item()

    def result(self) -> dict[str, NDArray[np.float32]]:
        """The network's weights."""
        weights = {name: w.detach().cpu().numpy().copy() for name, w in self._weights.items()}
        if not all(np.isfinite(w).all() for w in weights.values()):
            raise SetupError("training diverged; check the examples' weights and the encoder")
        return weights

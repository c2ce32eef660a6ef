"""The ``neural`` Grammar."""

from __future__ import annotations

import hashlib
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Self

import attrs
import numpy as np
from numpy.typing import NDArray

from semiparse.core.chart.arc_loss import Labels
from semiparse.core.chart.span_loss import Chains
from semiparse.core.chart.span_parses import Inventory
from semiparse.core.data import Formalism
from semiparse.core.interfaces import Grammar
from semiparse.core.modelfile import filed, unfiled
from semiparse.core.options import learned, once_trained, option
from semiparse.core.parse import lazy
from semiparse.core.registry import Extra
from semiparse.plugins.neural.source import Source

if TYPE_CHECKING:
    from semiparse.core.interfaces import Arrays

Halves = NDArray[np.float16]

_UNSTATED_SUBWORD_LAYERS = 3
"""Those of a file that does not say."""

EXTRA = Extra("neural", ("torch", "transformers"))


@attrs.frozen(eq=False, slots=False)
class Backbone:
    """Which encoder a model reads with."""

    source: Source
    layers: int
    subword_layers: int
    """After so many, each word becomes the mean of its subwords."""
    size: int
    """That of a word's vector."""
    tuned: Mapping[str, Halves] = attrs.Factory(dict)
    """The weights that fine-tuning has changed."""

    @lazy
    def digest(self) -> str:
        """That of `tuned`."""
        digest = hashlib.sha256()
        for name in sorted(self.tuned):
            digest.update(name.encode() + self.tuned[name].tobytes())
        return digest.hexdigest()


@attrs.frozen(eq=False, slots=False)
class Parameters:
    """All that a `Neural` grammar has learned."""

    backbone: Backbone
    tags: tuple[str, ...]
    labels: Labels | Chains
    weights: Mapping[str, NDArray[np.float32]]
    """Those of the `network`."""
    history: NDArray[np.int64]
    """A hash of each example that it has learned from."""

    @lazy
    def inventory(self) -> Inventory:
        """The names in its constituency trees."""
        assert isinstance(self.labels, Chains)
        return Inventory.of(self.tags or (None,), self.labels)


@attrs.frozen(eq=False)
class Neural(Grammar):
    """Brackets or dependencies from a pretrained encoder: the most accurate, and the slowest."""

    extra: ClassVar[Extra] = EXTRA
    default_parser: ClassVar[str] = "crf"
    default_learner: ClassVar[str] = "adam"
    offers: ClassVar[frozenset[str]] = frozenset({"encoder"})

    formalism: Literal["constituency", "dependency"] | None = option(  # type: ignore[assignment, misc]
        None, "The kind of tree; by default that of the training data."
    )
    encoder: str = option("FacebookAI/xlm-roberta-base", "A Hugging Face name, or a folder.")
    revision: str | None = option(None, "The branch, tag or commit of a name.")
    layers: int = option(8, "How many of the encoder's layers to use, at most.", least=1)
    subword_layers: int | None = option(
        None, "How many of those see subwords, and not only words; by default all.", least=1
    )
    width: int = option(192, "The size of each LSTM.", least=2, most=2048)
    depth: int = option(1, "The number of LSTM layers.", least=1, most=8)
    parameters: Parameters | None = learned()

    def for_formalism(self, formalism: Formalism) -> Self:
        return self if self.formalism else attrs.evolve(self, formalism=formalism)

    @property
    def trained(self) -> Parameters:
        """The parameters."""
        return once_trained(self.parameters)

    def dump(self) -> tuple[dict[str, Any], Arrays]:
        own, backbone = self.trained, self.trained.backbone
        data = {
            "encoder": {**backbone.source._asdict(), "layers": backbone.layers},
            "subword_layers": backbone.subword_layers,
            "size": backbone.size,
            "tags": own.tags,
            "labels": own.labels.dump(),
        }
        arrays = filed("network", own.weights) | filed("encoder", backbone.tuned)
        return data, arrays | {"history": own.history}

    def restore(self, data: dict[str, Any], arrays: Arrays) -> Self:
        from semiparse.plugins.neural.network import Shape

        kind = {"constituency": Chains, "dependency": Labels}[str(self.formalism)]
        tags, labels = tuple(data["tags"]), kind.restore(data["labels"])  # type: ignore[attr-defined]
        encoder, size = data["encoder"], int(data["size"])
        source = Source(str(encoder["name"]), encoder["revision"]).checked()
        weights, tuned = unfiled("network", arrays), unfiled("encoder", arrays)
        shapes = Shape(size, self.width, self.depth, len(tags), len(labels.names)).weights()
        if not (
            all(isinstance(tag, str) for tag in tags)
            and encoder["layers"] <= self.layers
            and {name: array.shape for name, array in weights.items()} == shapes
            and all(a.dtype == np.float32 and np.isfinite(a).all() for a in weights.values())
            and all(a.dtype == np.float16 and np.isfinite(a).all() for a in tuned.values())
        ):
            raise ValueError("its weights are not sound")
        layers = int(encoder["layers"]), int(data.get("subword_layers", _UNSTATED_SUBWORD_LAYERS))
        if min(layers) < 1:
            raise ValueError("it has no layers")
        backbone = Backbone(source, *layers, size, tuned)
        history = arrays["history"].astype(np.int64).ravel()
        return attrs.evolve(self, parameters=Parameters(backbone, tags, labels, weights, history))

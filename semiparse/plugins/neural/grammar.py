"""The ``neural`` Grammar."""

from __future__ import annotations

import hashlib
import itertools
import operator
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
from semiparse.core.stored import checked, names
from semiparse.plugins.neural.source import Source

if TYPE_CHECKING:
    from semiparse.core.interfaces import Arrays

Halves = NDArray[np.float16]
Singles = Mapping[str, NDArray[np.float32]]

_MOST_NETWORKS = 16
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
    networks: tuple[Singles, ...]
    """The weights of each `network`. Their scores are averaged."""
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
    subword_layers: int = option(5, "How many of those see subwords; the rest see words.", least=1)
    networks: int = option(2, "How many small networks vote.", least=1, most=_MOST_NETWORKS)
    spelling: int = option(32, "The size of the vector for a word's spelling.", least=0, most=1024)
    width: int = option(160, "The size of each LSTM.", least=2, most=2048)
    depth: int = option(2, "The number of LSTM layers.", least=1, most=8)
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
        arrays = filed("encoder", backbone.tuned) | {"history": own.history}
        for number, weights in enumerate(own.networks):
            arrays |= filed(_folder(number), weights)
        return data, arrays

    def restore(self, data: dict[str, Any], arrays: Arrays) -> Self:
        from semiparse.plugins.neural.network import Shape

        kind = {"constituency": Chains, "dependency": Labels}[str(self.formalism)]
        tags, labels = tuple(names(data["tags"])), kind.restore(data["labels"])  # type: ignore[attr-defined]
        stored = (unfiled(_folder(number), arrays) for number in range(_MOST_NETWORKS))
        found = list(itertools.takewhile(bool, stored))
        spelling = found[0]["clues"].shape[1] if "clues" in found[0] else 0
        backbone = self._backbone(data, unfiled("encoder", arrays))
        sizes = backbone.size, self.width, self.depth, spelling, len(tags), len(labels.names)
        shapes = Shape(*sizes).weights().items()
        if any(len(weights) != len(shapes) for weights in found):
            raise ValueError("its arrays do not fit its options")
        networks = [{k: checked(w[k], np.float32, *shape) for k, shape in shapes} for w in found]
        history = checked(arrays["history"], np.int64, arrays["history"].size)
        own = Parameters(backbone, tags, labels, tuple(networks), history)
        return attrs.evolve(self, networks=len(networks), spelling=spelling, parameters=own)

    def _backbone(self, data: dict[str, Any], tuned: Arrays) -> Backbone:
        encoder = data["encoder"]
        source = Source(str(encoder["name"]), encoder["revision"]).checked()
        stated = (
            encoder["layers"],
            data.get("subword_layers", _UNSTATED_SUBWORD_LAYERS),
            data["size"],
        )
        layers, subword_layers, size = map(operator.index, stated)
        if not (0 < layers <= self.layers and subword_layers > 0):
            raise ValueError("its layers do not fit its options")
        halves = {name: checked(w, np.float16, *w.shape) for name, w in tuned.items()}
        return Backbone(source, layers, subword_layers, size, halves)


def _folder(network: int) -> str:
    return f"network{network or ''}"

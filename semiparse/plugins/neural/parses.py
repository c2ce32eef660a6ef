"""Hands the network's scores to the charts."""

from __future__ import annotations

import functools
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from semiparse.core.chart.arc_parses import FailedParse
from semiparse.core.chart.labelled_parses import Scored
from semiparse.core.chart.processor import instruction_sets
from semiparse.core.chart.rules import Ints
from semiparse.core.chart.span_loss import Chains
from semiparse.core.chart.span_parses import FailedSpanParse, SpanParse
from semiparse.core.data import Sentence
from semiparse.core.parse import Parse
from semiparse.plugins.neural import machine
from semiparse.plugins.neural.encoder import Frozen
from semiparse.plugins.neural.grammar import Backbone, Parameters
from semiparse.plugins.neural.network import Batch, Reading, Weights, alike
from semiparse.plugins.neural.parser import Crf

_SOURCE = "neural"
_WORDS_AT_ONCE = 600


def frozen(backbone: Backbone, parser: Crf) -> Frozen:
    """An encoder, as a parser's options would have it run."""
    device = machine.device_of(parser.device)
    int8 = parser.int8 and device == "cpu" and "avx2" in instruction_sets()
    return Frozen(backbone, device, int8, parser.encoder_folder)


def parses(own: Parameters, sentences: Sequence[Sentence], parser: Crf) -> list[Parse]:
    """One for each sentence."""
    encoder, lengths = frozen(own.backbone, parser), np.array(list(map(len, sentences)), int)
    fitting = np.flatnonzero((lengths > 0) & (lengths <= parser.max_length))
    vectors = encoder.vectors([sentences[n].words for n in fitting.tolist()], trained=False, jobs=1)
    networks = [
        {name: torch.as_tensor(w, device=encoder.device) for name, w in weights.items()}
        for weights in own.networks
    ]
    found: dict[int, Parse] = {}
    for some in alike(lengths[fitting], _WORDS_AT_ONCE):
        numbers = fitting[some].tolist()
        rows = torch.from_numpy(np.vstack([vectors[n] for n in some])).to(encoder.device)
        read = _read(own, networks, [sentences[n] for n in numbers], rows, parser)
        found.update(zip(numbers, read, strict=True))
    return [found.get(n) or _failed(own, s, parser) for n, s in enumerate(sentences)]


def _mean(scores: list[Tensor]) -> Tensor:
    return torch.stack(scores).mean(0).nan_to_num().cpu()  # a damaged model's may overflow


def _read(
    own: Parameters,
    networks: Sequence[Weights],
    sentences: Sequence[Sentence],
    vectors: Tensor,
    parser: Crf,
) -> Iterator[Parse]:
    batch, labels = Batch.of(sentences, vectors), own.labels
    layout = batch.layout
    with machine.working():
        readings = [Reading(weights, batch, isinstance(labels, Chains)) for weights in networks]
        scores = _mean([reading.scores for reading in readings]).numpy()
        chances = _mean([reading.tags for reading in readings]).softmax(1).numpy()

    def label_scores(words: Ints, columns: Ints, first: int = 0) -> NDArray[Any]:
        with machine.working():
            return _mean([reading.labels(words + first, columns) for reading in readings]).numpy()

    each = zip(sentences, np.split(chances, layout.starts[1:-1]), strict=True)
    if isinstance(labels, Chains):
        for n, (sentence, tags) in enumerate(each):
            scorer = functools.partial(label_scores, first=layout.starts[n])
            scored = own.inventory, layout.matrix(scores, n), scorer, tags
            yield SpanParse(sentence, *scored, _SOURCE, parser.risk, parser.floor)
    else:
        names = own.tags or (None,)
        tagged = [
            tuple(given or names[n] for given, n in zip(s.tags, tags.argmax(1), strict=True))
            for s, tags in each
        ]
        options = _SOURCE, parser.projective, parser.confidence, parser.floor
        yield from Scored(
            sentences, tagged, layout, scores, labels, label_scores, *options
        ).parses()


def _failed(own: Parameters, sentence: Sentence, parser: Crf) -> Parse:
    cause = f"it has {len(sentence)} words; max_length is {parser.max_length}"
    if isinstance(own.labels, Chains):
        return FailedSpanParse(sentence, own.inventory.rules, _SOURCE, None, parser.max_length)
    return FailedParse(sentence, _SOURCE, cause)

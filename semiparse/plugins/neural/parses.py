"""Hands the network's scores to the charts."""

from __future__ import annotations

import functools
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from semiparse.core.chart.arc_parses import FailedParse
from semiparse.core.chart.labelled_parses import Scored
from semiparse.core.chart.processor import instruction_sets
from semiparse.core.chart.rules import Ints
from semiparse.core.chart.span_loss import Chains
from semiparse.core.chart.span_parses import FailedSpanParse, SpanParse
from semiparse.core.chart.tree_crf import Layout
from semiparse.core.data import Sentence
from semiparse.core.parse import Parse
from semiparse.plugins.neural import machine
from semiparse.plugins.neural.encoder import Frozen
from semiparse.plugins.neural.grammar import Backbone, Halves, Parameters
from semiparse.plugins.neural.network import Reading, alike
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
    weights = {name: torch.as_tensor(w, device=encoder.device) for name, w in own.weights.items()}
    found: dict[int, Parse] = {}
    for some in alike(lengths[fitting], _WORDS_AT_ONCE):
        numbers = fitting[some].tolist()
        batch = [sentences[n] for n in numbers], np.vstack([vectors[n] for n in some])
        found.update(zip(numbers, _read(own, weights, *batch, parser), strict=True))
    return [found.get(n) or _failed(own, s, parser) for n, s in enumerate(sentences)]


def _read(
    own: Parameters, weights: Any, sentences: Sequence[Sentence], vectors: Halves, parser: Crf
) -> Iterator[Parse]:
    layout, labels = Layout(map(len, sentences)), own.labels
    with machine.working():
        rows = torch.from_numpy(vectors).to(weights["scale"].device)
        reading = Reading(weights, rows, layout, isinstance(labels, Chains))
        scores, chances = reading.scores.cpu().numpy(), reading.tags.softmax(1).cpu().numpy()

    def label_scores(words: Ints, columns: Ints, first: int = 0) -> NDArray[Any]:
        with machine.working():
            return reading.labels(words + first, columns).cpu().numpy()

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

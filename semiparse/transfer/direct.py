"""Direct transfer: a parser of tags is learned from other languages, and then meets the target."""

from __future__ import annotations

import heapq
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import attrs
import numpy as np

from semiparse.core.chart.arc_parses import ArcParse
from semiparse.core.chart.rules import Floats
from semiparse.core.chart.tree_crf import best_heads
from semiparse.core.data import Arc, DependencyTree, Sentence
from semiparse.core.errors import InputError, log
from semiparse.core.inputs import Sentences, sentences_of
from semiparse.core.interfaces import Learner
from semiparse.core.model import Model, ModelLike
from semiparse.core.options import option
from semiparse.core.parse import Parse
from semiparse.core.pipeline import untagged
from semiparse.induction import induce
from semiparse.transfer import MODEL, order
from semiparse.transfer.common import (
    UNIVERSAL_TAGS,
    S,
    first_words,
    is_tagged,
    own_options,
    several,
    source_trees,
    trainer_for,
)

_SOURCE_EFFORT, _TARGET_EFFORT = 0.2, 0.2
_VARIETY, _VARIETY_WITH_TARGET = 0.55, 0.25
_COMPARED = 6000
"""How many of a source's words are compared with the target."""
_ALIKE = 0.05
"""Added to each divergence, so that no weight is infinite."""
_FLOOR = 1e-3
"""Added to each marginal, so that neither teacher has a veto."""


@attrs.frozen
class Direct:
    """The options of direct transfer."""

    source_words: int = option(80_000, "The most words to take from all the sources.", least=1)
    target_words: int = option(40_000, "The most words to take from the target.", least=1)
    likeness: float = option(
        1.0, "A source's share is its divergence to minus this.", least=0, most=20
    )
    reorder: bool = option(True, "Move the sources' phrases towards the target's order.")
    variety: float | None = option(None, "How often a relation's side is random.", least=0, most=1)
    guidance: float = option(0.25, "The say that induce has in self-training.", least=0, most=1)
    self_train: bool = option(True, "Learn anew, with words, from the parsed target.")


def transfer_direct(
    sources: Sentences | Iterable[Sentences],
    target: Sentences | None = None,
    *,
    model: ModelLike = MODEL,
    learner: str | Learner | None = None,
    settings: Mapping[str, Any] | None = None,
    seed: int = 0,
    jobs: int | None = None,
) -> Model:
    """A parser from a treebank, or a list of them, in other languages.

    ``target`` is tagged text to adapt it to; its heads are never read. ``settings`` are the
    options of `Direct`, and those of the model.
    """
    own, settings = own_options(Direct, settings)
    teacher = trainer_for(model, learner, settings, _SOURCE_EFFORT, delexicalised=True)
    needs_tags = "tags" in teacher.start.parser.needs
    text_rng, source_rng, order_rng = np.random.default_rng(seed).spawn(3)
    text: list[Sentence] = []
    if target is not None:
        bare = (s.bare(tags=True) for s in sentences_of(target, "tags"))
        if not (text := _sample(bare, own.target_words, text_rng, needs_tags, teacher.start.name)):
            raise InputError("the target has no sentences")
    treebanks = []
    for source in several(sources):
        trees = (tree for tree in source_trees(source) if tree.parts)
        taken = _sample(trees, own.source_words, source_rng, needs_tags, teacher.start.name)
        treebanks.append([tree.plain() for tree in taken])

    # A model that reads words needs them in their own order.
    blind = needs_tags and getattr(teacher.start.grammar, "delexicalised", True)
    examples = _prepared(treebanks, text, own, blind, order_rng)
    log.info("Learning from %s source trees", f"{len(examples):,}")
    parser = teacher.train(examples, seed=seed, jobs=jobs)
    if not (text and own.self_train):
        return parser
    log.info("Learning from its parses of %s target sentences", f"{len(text):,}")
    tags = {"tags": "given"} if needs_tags else {}
    student = trainer_for(model, learner, settings, _TARGET_EFFORT, **tags)
    return student.train(_taught(parser, text, own.guidance, seed, jobs), seed=seed, jobs=jobs)


def _sample(
    sentences: Iterable[S], words: int, rng: np.random.Generator, needs_tags: bool, model: str
) -> list[S]:
    """About so many words in random order, in one pass. A longer sentence is likelier."""
    heap: list[tuple[float, int, S]] = []
    held = 0
    for number, sentence in enumerate(filter(len, sentences)):
        if needs_tags and None in sentence.tags:
            raise untagged(sentence, f"direct transfer with {model}")
        heapq.heappush(heap, (-rng.exponential() / len(sentence), number, sentence))
        held += len(sentence)
        while held - len(heap[0][2]) >= words:
            held -= len(heapq.heappop(heap)[2])
    return [attrs.evolve(sentence, record=None) for *_, sentence in sorted(heap, reverse=True)]


def shares(words: float, weights: Sequence[float], sizes: Sequence[int]) -> list[float]:
    """Words dealt out by weight. What a small source cannot supply goes to the others."""
    given = [0.0] * len(sizes)
    waiting = sorted(range(len(sizes)), key=lambda n: sizes[n] / weights[n])
    for done, n in enumerate(waiting):
        given[n] = min(sizes[n], words * weights[n] / sum(weights[m] for m in waiting[done:]))
        words -= given[n]
    return given


def _prepared(
    treebanks: Sequence[Sequence[DependencyTree]],
    text: Sequence[Sentence],
    own: Direct,
    blind: bool,
    rng: np.random.Generator,
) -> list[DependencyTree]:
    """Each source's share of the trees, in the order that they are to be learned in."""
    sides: list[order.Sides] = [{} for _ in treebanks]
    weights = [1.0] * len(treebanks)
    if compared := bool(text) and all(map(is_tagged, [text, *treebanks])):
        trigrams = order.Trigrams(text)
        for n, trees in enumerate(treebanks):
            sample = first_words(trees, _COMPARED)
            _check_tags(sample, text)
            before = after = trigrams.divergence(trigrams.numbered(sample))
            if blind and own.reorder and (whole := [tree for tree in sample if tree.complete]):
                sides[n], after = order.best_sides(order.Treebank(whole), trigrams)
            weights[n] = (max(before + after, 0) / 2 + _ALIKE) ** -own.likeness
    variety = _VARIETY_WITH_TARGET if compared and own.reorder else _VARIETY
    variety = blind * (variety if own.variety is None else own.variety)
    words = shares(own.source_words, weights, [sum(map(len, trees)) for trees in treebanks])
    examples = []
    for n, trees in enumerate(treebanks):
        name = trees[0].place.file if trees[0].place else f"Source {n + 1}"
        log.info("%s: %s words%s", name, f"{words[n]:,.0f}", order.described(sides[n]))
        examples += order.varied(first_words(trees, words[n]), sides[n], variety, rng)
    return examples


def _check_tags(source: Sequence[Sentence], text: Sequence[Sentence]) -> None:
    own, others = ({tag or "" for s in side for tag in s.tags} for side in (source, text))
    if len(own & others) * 3 < min(len(own), len(others)):
        listed = [", ".join(sorted(tags)[:8]) for tags in (own, others)]
        cause = "this source's tags ({}) are not the target's ({})".format(*listed)
        raise InputError(f"{cause}; both need one tag set, such as UPOS", source[0].place)


def _marginals(parse: Parse) -> Floats | None:
    return parse.arc_marginals if isinstance(parse, ArcParse) and not parse.failed else None


def _taught(
    parser: Model, text: Sequence[Sentence], guidance: float, seed: int, jobs: int | None
) -> list[Sentence]:
    """The target's trees. Their heads heed what `induce` learns from it too."""
    universal = np.mean([tag in UNIVERSAL_TAGS for s in text for tag in s.tags]) > 0.9
    guided = bool(guidance and universal and is_tagged(text))
    if guided := guided and "constraints" in parser.parser.offers:
        try:
            guide = induce(text, seed=seed, jobs=jobs)
        except InputError:  # it has no sentence that is short enough
            guided = False
    if guided:
        own, other = (m.map(_marginals, text, given_tags=True, jobs=jobs) for m in (parser, guide))
        text = [_agreed(*item, guidance) for item in zip(text, own, other, strict=True)]
    parses = parser.parse(text, given_tags=True, given_parts=guided, jobs=jobs)
    return [parse.tree for parse in parses if not parse.failed]


def _agreed(sentence: Sentence, own: Floats | None, other: Floats | None, say: float) -> Sentence:
    if own is None or other is None:
        return sentence
    heads = best_heads((1 - say) * np.log(own + _FLOOR) + say * np.log(other + _FLOOR))
    arcs = [Arc(head, word) for word, head in enumerate(heads, 1)]
    return DependencyTree(sentence.words, sentence.tags, arcs, **sentence.context())

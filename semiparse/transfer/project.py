"""Transfer by projection: trees cross to a translation, and a parser is learned from them."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import attrs

from semiparse.core.data import DependencyTree, Sentence
from semiparse.core.errors import InputError, SetupError, log
from semiparse.core.files import StrPath
from semiparse.core.formats import read
from semiparse.core.inputs import Sentences, sentences_of
from semiparse.core.interfaces import Learner
from semiparse.core.model import Model, ModelLike
from semiparse.core.options import option
from semiparse.transfer import MODEL, aligner
from semiparse.transfer.common import (
    first_words,
    is_tagged,
    own_options,
    several,
    source_trees,
    trainer_for,
)
from semiparse.transfer.links import Links, checked, read_links, write_links
from semiparse.transfer.projection import projected

Alignments = StrPath | Sequence[Links]

_EFFORT = 0.3


@attrs.frozen
class Projection:
    """The options of learning from projected trees."""

    target_words: int = option(100_000, "The most words to learn from, densest first.", least=1)
    stages: int = option(2, "In how many steps the sparser trees are let in.", least=1, most=100)


def project_trees(
    sources: Sentences | Iterable[Sentences],
    target: Sentences,
    alignments: Sequence[Alignments] | StrPath | None = None,
    *,
    save_alignments: Sequence[StrPath] = (),
) -> list[DependencyTree]:
    """A partial tree for each target sentence, from the trees of one translation or several.

    ``alignments`` has for each source a Pharaoh file, or a list of (source word, target word)
    pairs for each sentence. With none, eflomal finds them, and ``save_alignments`` may name a
    file for each source. The target's heads are never used; as text, it is one sentence a line.
    """
    listed = several(sources)
    given = [alignments] if isinstance(alignments, str | os.PathLike) else alignments
    for files in given, save_alignments or None:
        if files is not None and len(files) != len(listed):
            cause = f"each source needs its own alignments: there are {len(listed)} sources"
            raise SetupError(f"{cause} and {len(files)} files or lists of alignments")
    if given is None:
        aligner.eflomal()
    text = _text(target)
    columns = []
    for n, source in enumerate(listed):
        trees = [attrs.evolve(tree.plain(), record=None) for tree in source_trees(source)]
        _check_lengths(trees, text)
        columns.append((trees, _links(given[n] if given else None, trees, text)))
    for path, (_, links) in zip(save_alignments, columns, strict=False):
        write_links(links, path)
    found = [projected(s, [(t[n], links[n]) for t, links in columns]) for n, s in enumerate(text)]
    arcs, words = sum(len(tree.parts) for tree in found), sum(map(len, found))
    whole = sum(tree.complete for tree in found)
    log.info(
        "%.0f%% of the words got a head, and %s trees are whole", 100 * arcs / words, f"{whole:,}"
    )
    return found


def _text(target: Sentences) -> list[Sentence]:
    if isinstance(target, str | os.PathLike):
        target = read(target, purpose="words", tokenized=True)
    if not (text := [sentence.bare(tags=True) for sentence in sentences_of(target, "words")]):
        raise InputError("the target has no sentences")
    return text


def _check_lengths(trees: Sequence[Sentence], text: Sequence[Sentence]) -> None:
    if len(trees) != len(text):
        shorter, longer = sorted([trees, text], key=len)
        other = shorter[0].place.file if shorter[0].place else "the other side"
        raise InputError(
            f"this sentence has no translation: the source has {len(trees):,} sentences and the "
            f"target {len(text):,}, so {other} ends too soon. Blank lines are not sentences",
            longer[len(shorter)].place,
        )


def _links(
    given: Alignments | None, trees: Sequence[Sentence], text: Sequence[Sentence]
) -> list[Links]:
    if given is None:
        log.info("Aligning %s pairs of sentences", f"{len(text):,}")
        return aligner.align(trees, text)
    if isinstance(given, str | os.PathLike):
        return read_links(given, trees, text)
    if len(given) != len(text):
        raise InputError(f"there are {len(text):,} sentences, and links for {len(given):,}")
    return [checked(*item, None) for item in zip(given, trees, text, strict=True)]


def transfer_project(
    sources: Sentences | Iterable[Sentences],
    target: Sentences,
    alignments: Sequence[Alignments] | StrPath | None = None,
    *,
    save_alignments: Sequence[StrPath] = (),
    model: ModelLike = MODEL,
    learner: str | Learner | None = None,
    settings: Mapping[str, Any] | None = None,
    seed: int = 0,
    jobs: int | None = None,
) -> Model:
    """A parser learned from what `project_trees` gives, from the densest trees outward.

    ``settings`` are the options of `Projection`, and those of the model.
    """
    own, settings = own_options(Projection, settings)
    text = _text(target)
    tags = {"tags": "given"} if is_tagged(text) else {}
    trainer = trainer_for(model, learner, settings, _EFFORT, **tags)
    found = project_trees(sources, text, alignments, save_alignments=save_alignments)
    found = sorted((t for t in found if t.parts), key=lambda t: -len(t.parts) / (len(t) + 1))
    if not (found := first_words(found, own.target_words)):
        raise InputError("no arc could be projected: the alignments join too few words")

    found = [attrs.evolve(tree, record=None) for tree in found]

    completer: Model | None = None
    if not trainer.learner.takes_partial:
        completer = trainer_for(MODEL, None, {}, _EFFORT, **tags).train(found, seed=seed, jobs=jobs)
    for size in sorted({-(-len(found) * n // own.stages) for n in range(1, own.stages + 1)}):
        trees: Sequence[Sentence] = found[:size]
        if completer:
            parses = completer.parse(trees, given_tags=True, given_parts=True, jobs=jobs)
            trees = [parse.tree for parse in parses]
        log.info("Learning from the %s densest trees", f"{size:,}")
        parser = trainer.train(trees, seed=seed, jobs=jobs)
        completer = parser if "constraints" in parser.parser.offers else completer
    return parser

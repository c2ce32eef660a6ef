"""Scoring a file of parses."""

from __future__ import annotations

from semiparse.core.errors import InputError
from semiparse.core.evaluation.matching import failed, match_trees, scored_words
from semiparse.core.evaluation.pairing import Trees, load, pairs, place_of
from semiparse.core.evaluation.scores import Scores
from semiparse.core.files import StrPath
from semiparse.core.tagset import TagSet


def evaluate(
    gold: Trees,
    parsed: Trees,
    *,
    params: StrPath | None = None,
    max_length: int | None = None,
    punctuation: bool = True,
    format: str | None = None,
    tagset: StrPath | TagSet | None = None,
) -> Scores:
    """Score parses against gold trees. Each is a path, or any iterable of trees."""
    scores = None
    files = place_of(gold), place_of(parsed)
    for tree, parse in pairs(load(gold, format, tagset), load(parsed, format, tagset), files):
        scored = scored_words(tree, punctuation)
        if max_length is not None and (len(tree) if punctuation else sum(scored)) > max_length:
            continue
        assert tree.formalism
        scores = scores or Scores(tree.formalism)
        tags = zip(tree.tags, parse.tags or (None,) * len(tree), scored, strict=True)
        right = [tag == other for tag, other, counts in tags if counts and tag is not None]
        scores.add(match_trees(tree, parse, scored), sum(scored), right, failed(parse))
    if scores is None:
        raise InputError(f"no sentence has at most {max_length} words", files[0])
    return scores

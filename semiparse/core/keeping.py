"""Which round's model a loop hands back."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from semiparse.core.data import Sentence, Tree
from semiparse.core.errors import log
from semiparse.core.evaluation.matching import f_score, match_trees, scored_words
from semiparse.core.model import Model
from semiparse.core.students import Course, Student
from semiparse.core.survey import Reading

_FEWEST, _MOST = 5, 1000
"""Fewer held-out trees tell nothing, and more are not worth the time."""


def split(
    labelled: Sequence[Sentence], share: float, seed: int
) -> tuple[list[Sentence], list[Sentence]]:
    """The seed trees to learn from, and those to hold out."""
    whole = [n for n, tree in enumerate(labelled) if isinstance(tree, Tree) and tree.complete]
    size = min(round(share * len(whole)), _MOST)
    if not share:
        return list(labelled), []
    if size < _FEWEST:
        log.warning(
            "there are too few seed trees to tell whether machine trees help, so the first model "
            "will be kept; give --dev, or --set hold_out=0 to keep the last"
        )
        return list(labelled), []
    held = set(np.random.default_rng([seed, 0]).choice(whole, size, replace=False).tolist())
    return [t for n, t in enumerate(labelled) if n not in held], [labelled[n] for n in sorted(held)]


def _marks(model: Model, course: Course, metric: str) -> list[tuple[int, int]]:
    """For each held-out tree, the parts that the parse shares with it, and those of both."""
    marks = []
    found = model.map(Reading(None, frozenset()), course.held_out, jobs=course.jobs)
    for gold, (_, parse) in zip(course.held_out, found, strict=True):
        assert isinstance(gold, Tree)
        match = match_trees(gold, parse.tree, scored_words(gold))
        marks.append((len(match.matched) + (metric == "UAS") * match.mislabelled(), match.parts))
    return marks


def _error(marks: np.ndarray, baseline: np.ndarray) -> float:
    """The standard error of the difference in score, in points, with the sentences paired."""

    def residuals(counts: np.ndarray) -> np.ndarray:
        matched, parts = counts.T / max(counts[:, 1].sum(), 1)
        return np.asarray(matched - matched.sum() * parts)

    # The factor is that of Student's t, as the error is itself estimated from few trees.
    factor = len(marks) * (len(marks) - 1) / (len(marks) - 3)
    return float(200 * np.sqrt(factor * np.var(residuals(marks) - residuals(baseline), ddof=1)))


def verdict(marks: np.ndarray, first: np.ndarray, best: float, margin: float) -> tuple[float, bool]:
    """A round's score, and whether it beats round 0 by the margin and is near the best so far.

    A few trees cannot rank rounds that are close, and the later has learned more, so it wins.
    """
    score, start = (f_score(*counts.sum(0).tolist()) for counts in (marks, first))
    error = _error(marks, first)
    return score, score - start > margin * error and score >= best - error


def judge(student: Student, course: Course, metric: str, margin: float) -> tuple[float, bool]:
    """The model's score on the held-out trees, and whether to keep it."""
    marks = _marks(student.model, course, metric)
    student.baseline = student.baseline or marks
    return verdict(np.array(marks), np.array(student.baseline), student.best, margin)

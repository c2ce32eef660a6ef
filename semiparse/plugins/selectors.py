"""Selectors for sample selection."""

from __future__ import annotations

from collections.abc import Iterable
from typing import ClassVar

import attrs
import numpy as np

from semiparse.core.interfaces import Candidates, Selector


@attrs.frozen
class Top(Selector):
    """The highest scores; of equal ones, the earlier sentence."""

    streams: ClassVar[bool] = True

    def select(self, candidates: Candidates, n: int, rng: np.random.Generator) -> Iterable[int]:
        return np.argsort(-candidates.scores, kind="stable")[:n]


@attrs.frozen
class Random(Top):
    """A uniform sample: the baseline."""

    needs: ClassVar[frozenset[str]] = frozenset()


@attrs.frozen
class Sequential(Selector):
    """The pool in its own order, as a treebank is usually annotated."""

    needs: ClassVar[frozenset[str]] = frozenset()
    streams: ClassVar[bool] = True

    def draw(self, size: int, n: int, rng: np.random.Generator) -> Iterable[int]:
        return range(n)

    def select(self, candidates: Candidates, n: int, rng: np.random.Generator) -> Iterable[int]:
        return range(min(n, len(candidates.sentences)))

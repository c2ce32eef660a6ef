"""Selectors for co-training. All but the first are from Steedman et al. (2003)."""

from __future__ import annotations

from collections.abc import Iterable
from typing import ClassVar

import attrs
import numpy as np

from semiparse.core.interfaces import Candidates, Selector
from semiparse.core.options import option

_SLACK = 1e-12
"""So that a score of just n percent counts, however it was rounded."""


def _highest(values: np.ndarray, allowed: np.ndarray, n: int) -> np.ndarray:
    order = np.argsort(-values, kind="stable")
    picks: np.ndarray = order[allowed[order]][:n]
    return picks


@attrs.frozen
class Short(Selector):
    """The shortest candidates, so that the longest need not be parsed at all."""

    needs: ClassVar[frozenset[str]] = frozenset()
    streams: ClassVar[bool] = True

    def select(self, candidates: Candidates, n: int, rng: np.random.Generator) -> Iterable[int]:
        return np.argsort(list(map(len, candidates.sentences)), kind="stable")[:n]


@attrs.frozen
class Best(Selector):
    """The parses that the teacher trusts most."""

    streams: ClassVar[bool] = True

    def select(self, candidates: Candidates, n: int, rng: np.random.Generator) -> Iterable[int]:
        return np.argsort(-candidates.trust[1], kind="stable")[:n]


@attrs.frozen
class Above(Selector):
    """The parses that the teacher scores at n percent or more."""

    streams: ClassVar[bool] = True

    n: float = option(70.0, "The teacher's least score, in percent.", least=0, most=100)

    def select(self, candidates: Candidates, n: int, rng: np.random.Generator) -> Iterable[int]:
        teacher = candidates.trust[1]
        return _highest(teacher, teacher >= self.n / 100 - _SLACK, n)


@attrs.frozen
class Diff(Selector):
    """The parses that the teacher scores at least n points above the student's."""

    needs: ClassVar[frozenset[str]] = frozenset({"scores", "others"})
    streams: ClassVar[bool] = True

    n: float = option(30.0, "The teacher's least lead, in percentage points.", least=0, most=100)

    def select(self, candidates: Candidates, n: int, rng: np.random.Generator) -> Iterable[int]:
        student, teacher = candidates.trust
        lead = np.subtract(teacher, student, out=np.zeros(len(student)), where=teacher != student)
        return _highest(lead, lead >= self.n / 100 - _SLACK, n)


@attrs.frozen
class Intersection(Selector):
    """The sentences in both the teacher's top n percent and the student's bottom n percent."""

    needs: ClassVar[frozenset[str]] = frozenset({"scores", "others"})

    n: float = option(30.0, "The share of the candidates, in percent.", least=0, most=100)

    def select(self, candidates: Candidates, n: int, rng: np.random.Generator) -> Iterable[int]:
        student, teacher = candidates.trust
        low, high = (np.argsort(np.argsort(v, kind="stable")) for v in (student, -teacher))
        return _highest(-(low + high), np.maximum(low, high) < len(low) * self.n / 100, n)

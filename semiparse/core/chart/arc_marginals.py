"""The marginals of labelled arcs. A word has hundreds, so they are made only when needed."""

from __future__ import annotations

from collections.abc import Callable, ItemsView, Iterable, Iterator, Mapping
from typing import Any

from semiparse.core.data import Part
from semiparse.core.parse import lazy

Pairs = Iterable[tuple[Part, float]]


class _Items(ItemsView[Part, float]):
    _mapping: ArcMarginals

    def __iter__(self) -> Iterator[tuple[Part, float]]:
        return iter(self._mapping.above(0))


class ArcMarginals(Mapping[Part, float]):
    """Looking up an arc of the parser's own tree is quick, and so is `above` for a high limit."""

    def __init__(self, own: Pairs, listed: Callable[[float], Pairs], floor: float) -> None:
        self._own = {arc: marginal for arc, marginal in own if marginal > floor}
        self._listed, self._floor = listed, floor

    def above(self, least: float) -> Pairs:
        """The arcs that are more probable than this, with their marginals."""
        return self._listed(max(least, self._floor))

    @lazy
    def _all(self) -> dict[Part, float]:
        return dict(self.above(0))

    def __getitem__(self, arc: Part) -> float:
        return self._own.get(arc) or self._all[arc]

    def __iter__(self) -> Iterator[Part]:
        return iter(self._all)

    def __len__(self) -> int:
        return len(self._all)

    def items(self) -> _Items:
        return _Items(self)

    def __repr__(self) -> str:
        return repr(self._all)

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (self._all,)


def likely(marginals: Mapping[Part, float], least: float) -> Pairs:
    """The parts of any parse that are more probable than this, with their marginals."""
    if isinstance(marginals, ArcMarginals):
        return marginals.above(least)
    return [(part, marginal) for part, marginal in marginals.items() if marginal > least]

from typing import Any

from numpy.typing import NDArray

from semiparse.core.chart.rules import Floats

class Emitter:
    def __init__(
        self, tag_of: NDArray[Any], backoff: Floats, symbol: NDArray[Any], own: Floats
    ) -> None: ...
    def __call__(self, entries: list[tuple[bytes, int, int]]) -> tuple[Floats, Floats]: ...

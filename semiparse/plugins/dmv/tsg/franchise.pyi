import numpy as np
from numpy.typing import NDArray

from semiparse.core.chart.rules import Floats, Ints

TYPES: int

class Franchise:
    def __init__(
        self, kinds: int, weights: Floats, cuts: Floats, discount: float, strength: float, room: int
    ) -> None: ...
    def seat(self, kind: Ints, heads: Ints, seats: Ints) -> None: ...
    def tally(
        self,
        kind: Ints,
        heads: Ints,
        seats: Ints,
        met: NDArray[np.uint8],
        rules: Floats,
        sites: Floats,
    ) -> None: ...
    def score(self, kind: Ints, heads: Ints, proposal: Floats) -> Floats: ...
    def resample(
        self,
        kind: Ints,
        heads: Ints,
        seats: Ints,
        proposed: Ints,
        proposal: Floats,
        rng: np.random.Generator,
        first: bool = False,
    ) -> tuple[int, float]: ...

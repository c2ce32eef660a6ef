from typing import Any

import numpy as np
from numpy.typing import NDArray

from semiparse.core.chart.rules import Floats, Ints

_Keys = NDArray[np.uint32]
_Singles = NDArray[np.float32]

SIZE: int
MOST_LABELS: int

def keys(atoms: _Keys, starts: Ints, templates: Ints, salt: int) -> _Keys: ...

class Features:
    def __init__(
        self, starts: Ints, heads: _Keys, dependents: _Keys, tags: _Keys, marks: _Keys, far: int
    ) -> None: ...
    def arcs(self, table: NDArray[Any], out: _Singles) -> None: ...
    def arcs_back(
        self, table: _Singles, squares: _Singles, slopes: Floats, least: float, rate: float
    ) -> None: ...
    def labels(self, table: NDArray[Any], arcs: Ints, labels: int) -> _Singles: ...
    def labels_back(
        self,
        table: _Singles,
        squares: _Singles,
        arcs: Ints,
        slopes: Floats,
        least: float,
        rate: float,
    ) -> None: ...

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from semiparse.core.chart.rules import Floats, Ints

REAL: type[np.float32 | np.float64]

def sweep(
    tables: Sequence[NDArray[np.float32 | np.float64]],
    kind: Ints,
    tag: Ints,
    factors: Floats | None,
    weight: Floats | None,
    log_totals: Floats,
    best: bool,
    counts: Sequence[Floats] | None,
    marginals: Floats | None,
    heads: Ints | None,
    seeds: NDArray[np.uint64] | None,
    fragment: Ints | None,
    fence: int,
) -> None: ...

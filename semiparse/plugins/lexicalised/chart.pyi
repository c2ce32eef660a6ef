from typing import Any

from numpy.typing import NDArray

from semiparse.core.chart.constraints import Constraints
from semiparse.core.chart.forest import Forest
from semiparse.core.chart.rules import Floats, Ints
from semiparse.plugins.lexicalised.automaton import Automaton

STEPS: int

class Tables:
    def __init__(
        self,
        automaton: Automaton,
        shown: Ints,
        order: Ints,
        phrases: Ints,
        tags: Ints,
        is_base: Ints,
        names: int,
        depth: int,
    ) -> None: ...

def forest_of(
    tables: Tables,
    codes: NDArray[Any],
    probability: Floats,
    emissions: Floats,
    allowed: Ints | None,
    constraints: Constraints | None,
    beam: float,
    leaf_beam: float,
    most_edges: int,
) -> Forest | None: ...

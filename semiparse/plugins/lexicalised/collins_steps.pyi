from typing import Any

from numpy.typing import NDArray

from semiparse.core.chart.rules import Ints
from semiparse.plugins.lexicalised.automaton import Automaton

class CollinsSteps(Automaton):
    def __init__(
        self,
        common: tuple[Any, ...],
        frame_code: NDArray[Any],
        without: Ints,
        first: Ints,
        offered: Ints,
        base: int,
        full: int,
    ) -> None: ...

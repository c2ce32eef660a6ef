from typing import Any

from numpy.typing import NDArray

from semiparse.core.chart.rules import Ints
from semiparse.plugins.lexicalised.automaton import Automaton

class LtagSteps(Automaton):
    def __init__(
        self,
        common: tuple[Any, ...],
        node: Ints,
        node_code: NDArray[Any],
        slots: Ints,
        first: Ints,
        anchors: Ints,
    ) -> None: ...

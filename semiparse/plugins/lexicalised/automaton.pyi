from enum import IntEnum
from typing import Any

from numpy.typing import NDArray

from semiparse.core.chart.rules import Floats, Ints

class Step(IntEnum):
    LEAF = 0
    OPEN = 1
    LEFT = 2
    TURN = 3
    RIGHT = 4
    CLOSE = 5
    ROOT = 6

class Choice(IntEnum):
    ADJUNCT = 0
    ARGUMENT = 1
    ADJUNCTION = 2

class Automaton:
    def count(self, program: Ints, codes: NDArray[Any], weight: float) -> None: ...
    def score(self, program: Ints, codes: NDArray[Any], probability: Floats) -> float: ...

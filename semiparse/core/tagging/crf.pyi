import numpy as np
from numpy.typing import NDArray

from semiparse.core.chart.rules import Floats, Ints

SCALE: int
MOST: int

def steps_of(pairs: NDArray[np.floating]) -> NDArray[np.float32]: ...
def marginals(
    clues: NDArray[np.uint32],
    starts: Ints,
    templates: Ints,
    table: NDArray[np.int16],
    room: int,
    step: NDArray[np.float32],
    sharpness: float,
    beam: float,
) -> Floats: ...

class Descent:
    def __init__(
        self,
        weights: NDArray[np.int16],
        squares: NDArray[np.uint8],
        tags: int,
        room: int,
        rate: float,
        beam: float,
        least: float,
    ) -> None: ...
    def rounded(self) -> tuple[NDArray[np.int16], NDArray[np.uint8]]: ...
    def run(
        self,
        clues: NDArray[np.uint32],
        templates: Ints,
        gold: Ints,
        starts: Ints,
        weight: NDArray[np.float32],
        order: Ints,
    ) -> None: ...

from typing import Any

from numpy.typing import NDArray

from semiparse.core.chart.forest import Forest
from semiparse.core.chart.rules import Floats

class SpanForest(Forest):
    def __init__(self, scores: Floats, required: NDArray[Any]) -> None: ...

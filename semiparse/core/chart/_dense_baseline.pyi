import numpy as np

from semiparse.core.chart.dense import Plan
from semiparse.core.chart.rules import Flags, Floats, Ints

REAL: type[np.float32 | np.float64]

class Sweep:
    def __init__(self, plan: Plan) -> None: ...
    def run(
        self,
        emissions: Floats,
        row: Ints | None,
        factors: Floats | None,
        threshold: float,
        keep: Flags | None,
        rule_counts: Floats | None,
        word_counts: Floats | None,
    ) -> float: ...

def processor() -> dict[str, bool]: ...

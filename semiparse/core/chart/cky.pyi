from semiparse.core.chart.constraints import Constraints
from semiparse.core.chart.forest import Forest
from semiparse.core.chart.rules import Flags, Floats, Ints, Rules

class Index:
    def __init__(self, rules: Rules, group: Ints | None = None) -> None: ...

class Chart(Forest):
    stored: bool
    def __init__(
        self,
        index: Index,
        emissions: Floats,
        keep: Flags | None = None,
        constraints: Constraints | None = None,
        most_edges: int = ...,
    ) -> None: ...

from semiparse.core.chart.forest import Forest
from semiparse.core.chart.rules import Floats

class Powered:
    log_total: float
    def __init__(self, forest: Forest, power: float, seed: int) -> None: ...
    def count_rules(self, counts: Floats) -> float: ...

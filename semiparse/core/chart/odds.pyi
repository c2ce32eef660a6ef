from semiparse.core.chart.forest import Forest
from semiparse.core.chart.rules import Floats, Ints

def odds_forest(label: Ints, rows: Ints, weight: Floats, n: int, tags: int) -> Forest: ...

from semiparse.core.chart.rules import Floats, Ints

def min_risk(
    parts: Ints, values: Floats, n: int, tags: int, threshold: float
) -> list[tuple[int, int, int]]: ...

from collections.abc import Iterator

from semiparse.core.chart.forest import Forest

def derivations(forest: Forest) -> Iterator[tuple[list[tuple[int, int, int]], float]]: ...

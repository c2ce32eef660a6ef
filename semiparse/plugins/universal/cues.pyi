from semiparse.core.chart.rules import Floats, Ints

MARK_BIT: int
CONJUNCT_BIT: int

def factors(role: Ints, head_final: bool, cues: dict[str, float]) -> Floats: ...

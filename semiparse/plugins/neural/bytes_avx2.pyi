from typing import Any

from numpy.typing import NDArray

_Array = NDArray[Any]

BLOCK: int
ROWS: int
COLUMNS: int
ZERO: int

def to_bytes(
    x: _Array, factor: _Array, shift: _Array, out: _Array, steps: _Array, weights: bool
) -> None: ...
def multiply(x: _Array, panels: _Array, y: _Array) -> None: ...
def from_products(
    y: _Array, row_steps: _Array, column_steps: _Array, bias: _Array, then_gelu: bool
) -> None: ...

from typing import Any

from numpy.typing import NDArray

_Array = NDArray[Any]

def to_bytes(x: _Array, factor: _Array, shift: _Array, out: _Array, ranges: _Array) -> None: ...
def from_products(
    y: _Array, ranges: _Array, sums: _Array, bias: _Array, then_gelu: bool
) -> None: ...

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from semiparse.core.chart.rules import Floats, Ints

_Singles: TypeAlias = NDArray[np.float32]

def product(a: _Singles, b: _Singles, c: _Singles, bias: _Singles | None = None) -> None: ...
def recur(
    starts: Ints,
    order: NDArray[np.intp],
    weights: _Singles,
    gates: _Singles,
    states: _Singles,
    outputs: _Singles,
    back: bool,
) -> None: ...
def embed(table: NDArray[np.number], rows: Ints, shares: _Singles) -> _Singles: ...
def embed_back(
    table: _Singles, squares: _Singles, rows: Ints, shares: _Singles, slopes: _Singles, rate: float
) -> None: ...
def adam(
    weights: _Singles,
    slopes: _Singles,
    moments: _Singles,
    rate: float,
    first: float,
    second: float,
    shrink: float,
) -> None: ...
def arc_scores(
    starts: Ints, words: _Singles, distances: _Singles, reader: _Singles, out: _Singles
) -> None: ...
def layers(arcs: Ints, words: _Singles, distances: _Singles) -> _Singles: ...
def layers_back(arcs: Ints, slopes: _Singles, words: _Singles, distances: _Singles) -> None: ...
def arc_scores_back(
    starts: Ints,
    words: _Singles,
    distances: _Singles,
    reader: _Singles,
    slopes: Floats,
    least: float,
    word_slopes: _Singles,
    distance_slopes: _Singles,
    reader_slopes: _Singles,
) -> None: ...

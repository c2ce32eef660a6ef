from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

class Exchange:
    def __init__(
        self,
        bigrams: Any,
        classes: ArrayLike,
        spellings: ArrayLike,
        n: int,
        weight: float,
        alpha: float,
    ) -> None: ...
    @property
    def classes(self) -> NDArray[np.int64]: ...
    def sweep(self, words: int) -> int: ...

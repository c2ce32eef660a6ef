"""Checks for `Grammar.restore`. Each raises a ValueError for what a damaged file may hold."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray


def strings(stored: Any) -> list[str]:
    """A stored list of names. Anything else raises a ValueError."""
    if not isinstance(stored, list | tuple) or not all(isinstance(s, str) for s in stored):
        raise ValueError("a list of names holds something else")
    return list(stored)


def names(stored: Any) -> list[str]:
    """A stored list of names that are numbered by their places, so that none may stand twice."""
    if len(set(listed := strings(stored))) < len(listed):
        raise ValueError("a name is listed twice")
    return listed


def checked(array: NDArray[Any], kind: type, *shape: int) -> NDArray[Any]:
    """A stored array, if a kernel can safely read it."""
    if array.dtype != kind or array.shape != shape:
        raise ValueError("its arrays do not fit its options")
    if array.dtype.kind == "f" and not np.isfinite(array).all():
        raise ValueError("a weight is not a number")
    return np.ascontiguousarray(array)

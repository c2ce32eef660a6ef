"""Chooses among the builds of a vector kernel by what the processor has."""

from __future__ import annotations

import functools
import importlib
import importlib.util
import os
from typing import Any

from semiparse.core.errors import unknown


def _kernel(family: str, name: str) -> Any:
    return importlib.import_module(f"{__package__}._{family}_{name}")


@functools.cache
def instruction_sets() -> list[str]:
    """Those that were built and that this processor has, the fastest first."""
    return [
        name
        for name, present in _kernel("dense", "baseline").processor().items()
        if present and importlib.util.find_spec(f"{__package__}._dense_{name}")
    ]


def instruction_set() -> str:
    """The one in use: the fastest, or that which SEMIPARSE_KERNEL names."""
    name = os.environ.get("SEMIPARSE_KERNEL") or instruction_sets()[0]
    if name not in instruction_sets():
        raise unknown("SEMIPARSE_KERNEL for this processor", name, instruction_sets())
    return name


def kernels(family: str) -> list[Any]:
    """A kernel's module for single precision on the vectors in use, then that for double."""
    return [_kernel(family, instruction_set()), _kernel(family, "wide")]

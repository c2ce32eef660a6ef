"""Builds the Cython modules. Everything else is in pyproject.toml."""

import os
import sysconfig
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

PLATFORM = sysconfig.get_platform()
GNU = not PLATFORM.startswith("win")

# A module whose name ends in one of these is built only where the compiler takes the flags, and
# is chosen at import by what the processor has.
INSTRUCTION_SETS = {
    "avx2": ["-mavx2", "-mfma"],
    "avx512": ["-mavx512f", "-mavx2", "-mfma"],
}

extensions = [
    Extension(
        ".".join(source.with_suffix("").parts),
        [source.as_posix()],
        extra_compile_args=[
            "-O3",
            "-g0",
            "-Wno-unused-function",
            *INSTRUCTION_SETS.get(suffix, []),
        ]
        if GNU
        else [],
        optional=suffix in INSTRUCTION_SETS,
    )
    for source in sorted(Path("semiparse").rglob("*.pyx"))
    if (suffix := source.stem.rpartition("_")[2]) not in INSTRUCTION_SETS
    or (GNU and PLATFORM.endswith("x86_64"))
]

checked = bool(os.environ.get("SEMIPARSE_BOUNDSCHECK"))
directives = {
    "language_level": 3,
    "boundscheck": checked,
    "initializedcheck": checked,
    "wraparound": False,
    "cdivision": True,
}

setup(
    ext_modules=cythonize(extensions, compiler_directives=directives, force=checked),
    options={"build_ext": {"parallel": os.cpu_count()}},
)

"""Builds the Cython modules. Everything else is in pyproject.toml."""

import os
import sysconfig
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

PLATFORM = sysconfig.get_platform()
GNU = not PLATFORM.startswith("win")

# Built only where the compiler takes these flags, and chosen at import by what the processor has.
INSTRUCTION_SETS = {
    "_dense_avx2": ["-mavx2", "-mfma"],
    "_dense_avx512": ["-mavx512f", "-mavx2", "-mfma"],
}

extensions = [
    Extension(
        ".".join(source.with_suffix("").parts),
        [source.as_posix()],
        extra_compile_args=[
            "-O3",
            "-g0",
            "-Wno-unused-function",
            *INSTRUCTION_SETS.get(source.stem, []),
        ]
        if GNU
        else [],
        optional=source.stem in INSTRUCTION_SETS,
    )
    for source in sorted(Path("semiparse").rglob("*.pyx"))
    if source.stem not in INSTRUCTION_SETS or (GNU and PLATFORM.endswith("x86_64"))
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

"""Builds the Cython modules. Everything else is in pyproject.toml."""

import os
import sysconfig
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

PLATFORM = sysconfig.get_platform()
GNU = not PLATFORM.startswith("win")
FLAGS = ["-O3", "-g0", "-Wno-unused-function"]
JOBS = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()

# A module whose name ends in one of these is built only where the compiler takes the flags, and
# is chosen at import by what the processor has.
INSTRUCTION_SETS = {
    "avx2": ["-mavx2", "-mfma"],
    "avx512": ["-mavx512f", "-mavx2", "-mfma"],
}

# Cython's own support code, memoryviews above all, is most of each module unless they share it.
SHARED = "semiparse._cyutility"

CHECKED = bool(os.environ.get("SEMIPARSE_BOUNDSCHECK"))
DIRECTIVES = {
    "language_level": 3,
    "boundscheck": CHECKED,
    "initializedcheck": CHECKED,
    "wraparound": False,
    "cdivision": True,
}


class BuildKernels(build_ext):
    """Runs Cython only when there is something to compile, and so not for an sdist."""

    def run(self) -> None:
        translated = cythonize(
            self.extensions,
            compiler_directives=DIRECTIVES,
            shared_utility_qualified_name=SHARED,
            force=CHECKED,
            nthreads=self.parallel,
        )
        for extension, made in zip(self.extensions, translated, strict=True):
            extension.sources = made.sources
            extension.extra_compile_args = made.extra_compile_args  # a .pyx may add its own
        super().run()


def extension(name: str, sources: list[str]) -> Extension:
    vectors = INSTRUCTION_SETS.get(name.rpartition("_")[2], [])
    flags = FLAGS + vectors if GNU else []
    return Extension(name, sources, extra_compile_args=flags, optional=bool(vectors))


if __name__ == "__main__":  # Cython's worker processes may import this file
    kernels = [
        extension(".".join(source.with_suffix("").parts), [source.as_posix()])
        for source in sorted(Path("semiparse").rglob("*.pyx"))
    ]
    has_vectors = GNU and PLATFORM.endswith("x86_64")
    setup(
        ext_modules=[extension(SHARED, []), *(k for k in kernels if has_vectors or not k.optional)],
        cmdclass={"build_ext": BuildKernels},
        options={"build_ext": {"parallel": JOBS}},
    )

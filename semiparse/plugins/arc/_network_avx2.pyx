# distutils: extra_compile_args = -fno-math-errno -fno-trapping-math
"""The network's kernels for AVX2 with FMA."""

cdef extern from *:
    """
    #define REAL float
    #define LANE_BYTES 32
    """

include "_network.pxi"

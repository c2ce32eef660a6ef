# distutils: extra_compile_args = -fno-math-errno -fno-trapping-math
"""The network's kernels for AVX-512."""

cdef extern from *:
    """
    #define REAL float
    #define LANE_BYTES 64
    """

include "_network.pxi"

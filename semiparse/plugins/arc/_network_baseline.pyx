# distutils: extra_compile_args = -fno-math-errno -fno-trapping-math
"""The network's kernels for any processor."""

cdef extern from *:
    """
    #define REAL float
    #define LANE_BYTES 16
    """

include "_network.pxi"

"""The split-head chart for AVX2 with FMA."""

cdef extern from *:
    """
    #define REAL float
    #define LANE_BYTES 32
    """

include "_valence.pxi"

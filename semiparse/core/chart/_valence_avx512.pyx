"""The split-head chart for AVX-512."""

cdef extern from *:
    """
    #define REAL float
    #define LANE_BYTES 64
    """

include "_valence.pxi"

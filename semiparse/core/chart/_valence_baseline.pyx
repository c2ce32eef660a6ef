"""The split-head chart for any processor."""

cdef extern from *:
    """
    #define REAL float
    #define LANE_BYTES 16
    """

include "_valence.pxi"

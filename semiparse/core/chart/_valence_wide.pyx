"""The split-head chart for any processor, one sentence at a time in double precision."""

cdef extern from *:
    """
    #define REAL double
    #define LANE_BYTES 8
    """

include "_valence.pxi"

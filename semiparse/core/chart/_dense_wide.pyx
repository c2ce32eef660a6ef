"""The dense sweep for any processor, in double precision."""

cdef extern from *:
    """
    #define REAL double
    #define LANE_BYTES 16
    """

include "_dense.pxi"

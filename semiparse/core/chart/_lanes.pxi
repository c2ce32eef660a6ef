# Vectors of LANE_BYTES bytes of REAL, which the including module defines.

import numpy as np


cdef extern from *:
    """
    #if defined(__GNUC__) && LANE_BYTES > 8
    typedef REAL lanes __attribute__((vector_size(LANE_BYTES), aligned(sizeof(REAL)), may_alias));
    #else
    typedef REAL lanes;
    #endif
    static const lanes ZERO = {0};
    enum { W = sizeof(lanes) / sizeof(REAL), RANGE = sizeof(REAL) == 4 ? 100 : 990 };

    #ifdef __SSE2__  /* subnormal numbers are slow, and count as lost anyway */
    #include <xmmintrin.h>
    #define get_mode() _mm_getcsr()
    #define set_mode(mode) _mm_setcsr(mode)
    #else
    #define get_mode() 0
    #define set_mode(mode)
    #endif
    """
    ctypedef float real "REAL"
    ctypedef float lanes
    const lanes ZERO
    enum:
        W
        RANGE  # a cell's sum counts as at least 2 ** -RANGE
    unsigned get_mode() nogil
    void set_mode(unsigned) nogil


cdef enum:
    FLUSH_TO_ZERO = 0x8040

REAL = np.float32 if sizeof(real) == 4 else np.float64


cdef inline real* each(lanes* values) noexcept nogil:
    return <real*> values

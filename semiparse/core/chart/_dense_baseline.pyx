"""The dense sweep for any processor."""

cdef extern from *:
    """
    #define REAL float
    #define LANE_BYTES 16
    """

include "_dense.pxi"


cdef extern from *:
    """
    #if defined(__GNUC__) && defined(__x86_64__)
    #define HAS_AVX2 (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
    #define HAS_AVX512 (HAS_AVX2 && __builtin_cpu_supports("avx512f"))
    #else
    #define HAS_AVX2 0
    #define HAS_AVX512 0
    #endif
    """
    const bint HAS_AVX2
    const bint HAS_AVX512


def processor():
    """Whether this processor has each instruction set, the fastest first."""
    return {"avx512": HAS_AVX512, "avx2": HAS_AVX2, "baseline": True}

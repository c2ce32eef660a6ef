from libc.stdint cimport uint64_t as Code


cdef struct Entry:
    Code key  # 0 in an empty slot
    float count
    float variety  # of a context: how many outcomes it has had


cdef inline Code mix(Code context, Code field) noexcept nogil:
    """A context with one more field. Model files hold these keys, so this must never change."""
    cdef Code x = (context ^ (context >> 29)) * 0x9E3779B97F4A7C15ULL + field
    x = (x ^ (x >> 32)) * 0xD6E8FEB86659FD93ULL
    return (x ^ (x >> 32)) | 1


cdef class Events:
    cdef Entry* table
    cdef int shift
    cdef readonly Py_ssize_t size
    cdef Py_ssize_t slots

    cdef int resize(self, Py_ssize_t size) except -1 nogil
    cdef int observe(
        self, const Code* contexts, int levels, Code outcome, float weight
    ) except -1 nogil
    cdef double estimate(
        self, const Code* contexts, int levels, Code outcome, double base, double strength
    ) noexcept nogil

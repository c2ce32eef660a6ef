# How every chart numbers its cells, and the marks of `constraints`.

cdef enum:
    CLOSED = -1
    FORBIDDEN = -1


cdef inline Py_ssize_t cell_number(int n, int start, int width) noexcept nogil:
    """By width, then by start, in a sentence of n words."""
    return <Py_ssize_t> (width - 1) * (2 * n - width + 2) // 2 + start

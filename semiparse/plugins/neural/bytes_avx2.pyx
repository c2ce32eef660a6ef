"""Rows of floats to bytes and back, around a product in eight bits. Each row stands alone."""

from libc.math cimport fabsf

cdef enum:
    LANES = 64  # so many that the compiler makes vectors of a loop, and does not unroll it


def to_bytes(
    const float[:, ::1] x, const float[::1] factor, const float[::1] shift,
    unsigned char[:, ::1] out, float[:, ::1] ranges,
):
    """Spread each row of x * factor + shift over 0 to 255. ``ranges`` gets its least and step."""
    cdef Py_ssize_t rows = x.shape[0], n = x.shape[1], row
    if not (0 < n == factor.shape[0] == shift.shape[0] == out.shape[1]):
        raise ValueError("the rows differ in length")
    if not (rows == out.shape[0] == ranges.shape[0] and ranges.shape[1] == 2):
        raise ValueError("each row needs a place for its bytes and its range")
    with nogil:
        for row in range(rows):
            spread(&x[row, 0], &factor[0], &shift[0], &out[row, 0], &ranges[row, 0], n)


cdef void spread(
    const float* x, const float* factor, const float* shift, unsigned char* out, float* found,
    Py_ssize_t n,
) noexcept nogil:
    cdef float[LANES] lows, highs
    cdef float value, low = 0, high = 1e-6, scale
    cdef Py_ssize_t at = 0, k
    for k in range(LANES):
        lows[k] = highs[k] = 0
    while at < n:
        for k in range(min(LANES, n - at)):
            value = x[at + k] * factor[at + k] + shift[at + k]
            lows[k] = value if value < lows[k] else lows[k]
            highs[k] = value if value > highs[k] else highs[k]
        at += LANES
    for k in range(LANES):
        low, high = min(low, lows[k]), max(high, highs[k])
    found[0], found[1], scale = low, (high - low) / 255, 255 / (high - low)
    for k in range(n):
        out[k] = <int> ((x[k] * factor[k] + shift[k] - low) * scale + <float> 0.5)


def from_products(
    float[:, ::1] y, const float[:, ::1] ranges, const float[::1] sums, const float[::1] bias,
    bint then_gelu,
):
    """Make products of bytes into those of the rows that they stand for, and add a bias.

    ``sums`` is the product of a row of ones.
    """
    cdef Py_ssize_t rows = y.shape[0], n = y.shape[1], row, k
    cdef float low, step
    cdef float* own
    if not (0 < n == sums.shape[0] == bias.shape[0]):
        raise ValueError("the rows differ in length")
    if rows != ranges.shape[0] or ranges.shape[1] != 2:
        raise ValueError("each row needs its range")
    cdef const float* ones = &sums[0]
    cdef const float* added = &bias[0]
    with nogil:
        for row in range(rows):
            own, low, step = &y[row, 0], ranges[row, 0], ranges[row, 1]
            for k in range(n):
                own[k] = own[k] * step + low * ones[k] + added[k]
            if then_gelu:
                for k in range(n):
                    own[k] = gelu(own[k])


cdef inline float gelu(float x) noexcept nogil:
    """x times the normal distribution function, which is a polynomial from -4 to 4."""
    cdef float t = (fabsf(x + <float> 4) - fabsf(x - <float> 4)) * <float> 0.5
    cdef float u = t * t, p = -1.123284926e-09
    p = p * u + <float> 9.345643071e-08
    p = p * u + <float> -3.395505908e-06
    p = p * u + <float> 7.156406889e-05
    p = p * u + <float> -9.838446725e-04
    p = p * u + <float> 9.422572755e-03
    p = p * u + <float> -6.574556795e-02
    p = p * u + <float> 3.985921975e-01
    return x * (<float> 0.5 + t * p)

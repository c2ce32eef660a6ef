"""Products of matrices in eight bits, and the way from floats to bytes and back.

AVX2 multiplies bytes in pairs, into sixteen bits. Widening each such product takes as long as
making it, so a *run* of 32 are added first. By Cauchy-Schwarz a run's sum fits, as the rows and
the weights are scaled so that the lengths of their runs multiply to less than 2 ** 15.

Each `BLOCK` of features holds two runs: the first two of every four, and the other two.
"""

import numpy as np

from libc.math cimport fabsf


cdef extern from "immintrin.h" nogil:
    ctypedef struct Vector "__m256i":
        pass
    ctypedef struct Floats "__m256":
        pass
    Vector load "_mm256_lddqu_si256" (const Vector*)  # gcc would repeat a plain load for each row
    Vector repeated "_mm256_set1_epi32" (int)
    Vector byte_pairs "_mm256_maddubs_epi16" (Vector, Vector)
    Vector short_pairs "_mm256_madd_epi16" (Vector, Vector)
    Vector add_shorts "_mm256_add_epi16" (Vector, Vector)
    Vector add_ints "_mm256_add_epi32" (Vector, Vector)
    Floats as_floats "_mm256_cvtepi32_ps" (Vector)
    Floats floats "_mm256_loadu_ps" (const float*)
    Floats all_of "_mm256_set1_ps" (float)
    Floats plus "_mm256_add_ps" (Floats, Floats)
    Floats pairs "_mm256_hadd_ps" (Floats, Floats)
    Floats times "_mm256_mul_ps" (Floats, Floats)
    Floats times_plus "_mm256_fmadd_ps" (Floats, Floats, Floats)
    Floats roots "_mm256_sqrt_ps" (Floats)
    Floats greater "_mm256_max_ps" (Floats, Floats)
    Floats without "_mm256_andnot_ps" (Floats, Floats)
    Floats halves "_mm256_permute2f128_ps" (Floats, Floats, int)
    void store "_mm256_storeu_ps" (float*, Floats)


cdef enum:
    _BLOCK = 64
    _ROWS = 5  # with _COLUMNS, as many sums as the registers hold
    _COLUMNS = 16
    _ZERO = 128
    # The longest runs. Rounding adds less than 3 to each, and 224 * 146 < 2 ** 15.
    ROW_RUN = 221
    WEIGHT_RUN = 143

BLOCK, ROWS, COLUMNS, ZERO = _BLOCK, _ROWS, _COLUMNS, _ZERO


def to_bytes(
    const float[:, ::1] x, const float[::1] factor, const float[::1] shift,
    unsigned char[:, ::1] out, float[::1] steps, bint weights,
):
    """Round each row of x * factor + shift, around `ZERO`. ``steps`` gets what 1 stands for."""
    cdef Py_ssize_t rows = x.shape[0], n = x.shape[1], row
    if n % _BLOCK or not (0 < n == factor.shape[0] == shift.shape[0] == out.shape[1]):
        raise ValueError("the rows must be of one length, in whole blocks")
    if not (out.shape[0] >= rows == steps.shape[0]):
        raise ValueError("each row needs a place for its bytes and its step")
    with nogil:
        for row in range(rows):
            steps[row] = rounded(&x[row, 0], &factor[0], &shift[0], &out[row, 0], n, weights)


cdef float rounded(
    const float* x, const float* factor, const float* shift, unsigned char* out, Py_ssize_t n,
    bint weights,
) noexcept nogil:
    cdef Floats eight, squares, highs = all_of(1e-12), longest = all_of(0)
    cdef float[8] found
    cdef float step = 0, scale
    cdef Py_ssize_t block, at, k
    for block in range(n // _BLOCK):
        squares = all_of(0)
        for k in range(_BLOCK // 8):
            at = block * _BLOCK + 8 * k
            eight = times_plus(floats(x + at), floats(factor + at), floats(shift + at))
            eight, squares = without(all_of(-0.0), eight), times_plus(eight, eight, squares)
            # Two weights times 255 must fit in sixteen bits.
            highs = greater(highs, pairs(eight, eight) if weights else eight)
        squares = pairs(squares, squares)
        longest = greater(longest, plus(squares, halves(squares, squares, 1)))
    longest = times(roots(longest), all_of(1.0 / (WEIGHT_RUN if weights else ROW_RUN)))
    store(found, greater(longest, times(highs, all_of(1.0 / 127))))
    for k in range(8):
        step = max(step, found[k])
    scale = 1 / step
    for k in range(n):
        out[k] = <int> ((x[k] * factor[k] + shift[k]) * scale + <float> (_ZERO + 0.5))
    return step


def multiply(const int[:, ::1] x, const int[:, :, :, ::1] panels, float[:, ::1] y):
    """The exact products of rows of bytes with weights. An int holds four bytes.

    A panel has `COLUMNS` columns of weights. Each of its blocks opens with what the runs start
    from: minus `ZERO` times the sum of their weights. A tile has `ROWS` rows side by side.
    """
    cdef Py_ssize_t steps = panels.shape[2] - 1, fours = x.shape[1], panel, tile, n, k
    cdef Vector[2 * _ROWS] totals
    if x.shape[0] % _ROWS or panels.shape[3] != _COLUMNS:
        raise ValueError("the tiles and the panels must be whole")
    if (y.shape[0], y.shape[1]) != (x.shape[0], panels.shape[0] * _COLUMNS):
        raise ValueError("each product needs a place")
    if not (0 < fours == panels.shape[1] * steps):
        raise ValueError("the rows and the weights differ in length")
    cdef int[:, :, ::1] tiles = np.empty((x.shape[0] // _ROWS, fours, _ROWS), np.intc)
    with nogil:
        for tile in range(tiles.shape[0]):
            for k in range(fours):
                for n in range(_ROWS):
                    tiles[tile, k, n] = x[tile * _ROWS + n, k]
        for panel in range(panels.shape[0]):
            for tile in range(tiles.shape[0]):
                apart(&tiles[tile, 0, 0], <Vector*> &panels[panel, 0, 0, 0], totals,
                      panels.shape[1], steps)
                for n in range(2 * _ROWS):
                    store(&y[tile * _ROWS + n // 2, panel * _COLUMNS + n % 2 * 8],
                          as_floats(totals[n]))


cdef void summed(
    const int* x, const Vector* w, Vector* totals, Py_ssize_t blocks, Py_ssize_t steps
) noexcept nogil:
    cdef Vector[2 * _ROWS] runs
    cdef Vector left, right, four
    cdef Py_ssize_t n, _block, _step
    for n in range(2 * _ROWS):
        totals[n] = repeated(0)
    for _block in range(blocks):
        left, right = load(w), load(w + 1)
        for n in range(_ROWS):
            runs[2 * n], runs[2 * n + 1] = left, right
        for _step in range(steps):
            w += 2
            left, right = load(w), load(w + 1)
            for n in range(_ROWS):
                four = repeated(x[n])
                runs[2 * n] = add_shorts(runs[2 * n], byte_pairs(four, left))
                runs[2 * n + 1] = add_shorts(runs[2 * n + 1], byte_pairs(four, right))
            x += _ROWS
        w += 2
        for n in range(2 * _ROWS):
            totals[n] = add_ints(totals[n], short_pairs(runs[n], repeated(0x10001)))


# The runs need nearly all the registers, and lose some if `summed` is inlined or unrolled.
cdef void (*apart)(const int*, const Vector*, Vector*, Py_ssize_t, Py_ssize_t) noexcept nogil
apart = summed


def from_products(
    float[:, ::1] y, const float[::1] row_steps, const float[::1] column_steps,
    const float[::1] bias, bint then_gelu,
):
    """Make products of bytes into those of the rows that they stand for, and add a bias."""
    cdef Py_ssize_t rows = row_steps.shape[0], n = bias.shape[0], row, k
    cdef float step
    cdef float* own
    if not (y.shape[1] >= n == column_steps.shape[0] > 0 and y.shape[0] >= rows):
        raise ValueError("there are more steps than products")
    cdef const float* steps = &column_steps[0]
    cdef const float* added = &bias[0]
    with nogil:
        for row in range(rows):
            own, step = &y[row, 0], row_steps[row]
            for k in range(n):
                own[k] = own[k] * step * steps[k] + added[k]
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

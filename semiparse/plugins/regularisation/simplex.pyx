"""Euclidean projection onto capped simplices, in expected linear time."""

import numpy as np

from libc.math cimport INFINITY


cdef inline double _clip(double value, double most) noexcept nogil:
    value = value if value > 0 else 0
    return value if value < most else most


cdef double _level(double* y, double* most, Py_ssize_t size, double budget) noexcept nogil:
    """The least t >= 0 at which the sum of clip(y - t) fits the budget. It spoils the arrays.

    The sum is linear between its corners. Each round tries a corner, and folds into
    ``fixed - slope * t`` every item that has no corner left between the bounds.
    """
    cdef double low = 0, high = INFINITY, t = 0, fixed = 0, slope = 0, total, top, foot
    cdef Py_ssize_t i, kept
    cdef unsigned long long state = 1
    while True:
        total = fixed - slope * t
        for i in range(size):
            total += _clip(y[i] - t, most[i])
        if total > budget:
            low = t
        elif t == 0:
            return 0
        else:
            high = t
        kept = 0
        for i in range(size):
            top, foot = y[i], y[i] - most[i]
            if not top > low:
                continue
            if foot >= high:
                fixed += most[i]
            elif top >= high and not foot > low:
                fixed += top
                slope += 1
            else:
                y[kept], most[kept] = top, most[i]
                kept += 1
        size = kept
        if not size:
            return min(max((fixed - budget) / slope, low), high) if slope else high
        state = state * 6364136223846793005ULL + 1442695040888963407ULL
        i = (state >> 33) % size
        t = y[i] if y[i] < high else y[i] - most[i]


def project(
    const double[::1] point, const double[::1] most, const int[::1] starts,
    const double[::1] budgets,
):
    """The nearest point between 0 and ``most`` at which each group's sum is within its budget.

    A group runs from one of the ``starts`` to the next.
    """
    sizes = np.diff(starts)
    fits = len(sizes) == len(budgets) and len(most) == len(point) and (sizes >= 0).all()
    if not (fits and starts[0] == 0 and starts[len(sizes)] == len(point)):
        raise ValueError("the groups do not fit the point")
    result = np.empty(len(point))
    cdef double[::1] out = result
    cdef double[:, ::1] scratch = np.empty((2, sizes.max(initial=1)))
    cdef Py_ssize_t group, i, start, size
    cdef double level
    with nogil:
        for group in range(budgets.shape[0]):
            start, size = starts[group], starts[group + 1] - starts[group]
            for i in range(size):
                scratch[0, i], scratch[1, i] = point[start + i], most[start + i]
            level = _level(&scratch[0, 0], &scratch[1, 0], size, budgets[group])
            for i in range(start, start + size):
                out[i] = _clip(point[i] - level, most[i])
    return result

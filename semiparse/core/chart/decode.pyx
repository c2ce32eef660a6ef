"""Minimum-risk decoding: the tree whose parts have the most probability beyond a threshold."""

import numpy as np

from libc.stdlib cimport free

from semiparse.core.chart.forest cimport zeroed

cdef double CERTAIN = 1 - 1e-6


cdef struct Bracket:
    int first, last  # its rows
    int end
    int next  # another bracket with the same start, or 0
    int forced  # a row taken although it is below the threshold, or -1
    double gain


def min_risk(
    const int[:, ::1] parts, const double[:, ::1] values, int n, int tags, double threshold
):
    """The rows (start, end, label) of the chosen tags and phrases, in preorder.

    Rows are as `Forest.marginals` gives them; labels below ``tags`` are tags. Each word gets its
    likeliest tag. Words that are certain to be a phrase get at least their likeliest label.
    """
    cdef Py_ssize_t rows = parts.shape[0], side = n + 1, row
    if values.shape[0] != rows or parts.shape[1] != 3 or values.shape[1] != 2:
        raise ValueError("parts and values must be as Forest.marginals gives them")
    for row in range(rows):
        if not 0 <= parts[row, 0] < parts[row, 1] <= n:
            raise ValueError("a part is outside the sentence")
    cdef Bracket* brackets = NULL
    cdef double* score = NULL  # of the best brackets within each span, its own included
    cdef int* choice = NULL  # the widest of those that starts it and is not its own
    cdef int* starting
    cdef int* tag
    cdef int count = 0, b, likeliest, start, end, width
    cdef Py_ssize_t first = 0
    cdef double gain, mass, best, own
    chosen = []
    try:
        brackets = <Bracket*> zeroed(rows + 1, sizeof(Bracket))
        score = <double*> zeroed(side * side, sizeof(double))
        choice = <int*> zeroed(side * (side + 2), sizeof(int))
        starting, tag = choice + side * side, choice + side * (side + 1)
        while first < rows:
            start, end, row = parts[first, 0], parts[first, 1], first
            gain, mass, likeliest = 0, 0, -1
            while row < rows and parts[row, 0] == start and parts[row, 1] == end:
                if parts[row, 2] >= tags:
                    gain += max(min(values[row, 0], 1.0) - threshold, 0.0)
                    mass += values[row, 0]
                    if likeliest < 0 or values[row, 0] > values[likeliest, 0]:
                        likeliest = row
                elif not tag[start] or values[row, 0] > values[tag[start] - 1, 0]:
                    tag[start] = row + 1
                row += 1
            if gain > 0 or mass > CERTAIN:
                count += 1
                brackets[count] = Bracket(
                    first, row, end, starting[start], -1 if gain else likeliest, max(gain, 1e-9)
                )
                starting[start] = count
            first = row

        for width in range(1, n + 1):
            for start in range(n - width + 1):
                end = start + width
                best, own, b = score[(start + 1) * side + end], 0, starting[start]
                while b:
                    if brackets[b].end == end:
                        own = brackets[b].gain
                    elif brackets[b].end < end:
                        gain = score[start * side + brackets[b].end]
                        gain += score[brackets[b].end * side + end]
                        if gain > best:
                            best, choice[start * side + end] = gain, b
                    b = brackets[b].next
                score[start * side + end] = best + own

        stack = [(0, n)] if n else []
        while stack:
            start, end = stack.pop()
            b = starting[start]
            while b and brackets[b].end != end:
                b = brackets[b].next
            chain = []
            for row in range(brackets[b].first, brackets[b].last):
                if (
                    parts[row, 2] >= tags and values[row, 0] > threshold
                    or row == brackets[b].forced
                ):
                    chain.append((values[row, 1], parts[row, 2]))
            chain.sort()
            for _, label in chain:
                chosen.append((start, end, label))
            if end - start > 1:
                b = choice[start * side + end]
                width = brackets[b].end if b else start + 1
                stack += [(width, end), (start, width)]
            elif tag[start]:
                chosen.append((start, end, parts[tag[start] - 1, 2]))
    finally:
        free(brackets)
        free(score)
        free(choice)
    return chosen

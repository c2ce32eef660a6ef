"""Trees with one root whose arcs may cross: the best one, and the sum over them all.

Sentences lie end to end in flat arrays. Each has a row for each word and a column for each head.
"""

from libc.math cimport INFINITY, NAN, exp, expl, logl
from libc.stdlib cimport free
from libc.string cimport memset

import numpy as np

from semiparse.core.chart.forest cimport zeroed

ctypedef long double extended

ctypedef fused Real:
    double
    extended


cdef Py_ssize_t longest(const int[::1] lengths, Py_ssize_t cells) except -1:
    cdef Py_ssize_t i, most = 0
    for i in range(lengths.shape[0]):
        if not 0 < lengths[i] < 40_000:
            raise ValueError("a sentence needs between 1 and 39,999 words")
        most = max(most, lengths[i])
        cells -= lengths[i] * (lengths[i] + 1)
    if cells:
        raise ValueError("the scores do not fit the lengths")
    return most


cdef inline void exchange(Real* a, Real* b, int count, int stride) noexcept nogil:
    cdef int i
    for i in range(count):
        a[i * stride], b[i * stride] = b[i * stride], a[i * stride]


cdef double eliminate(int n, Real* w, Real* pivot, int* word, Real least) noexcept nogil:
    """The log of the sum over trees, or NaN if a pivot is not above ``least``.

    Words are removed one by one, each passing its heads on to its dependents. This is Gaussian
    elimination of the Laplacian, but a pivot is a sum of arcs, so nothing is ever subtracted
    (Grassmann, Taksar and Heyman 1985). Only the last word may use the root's column.
    """
    cdef int size = n + 1, i, j, k, top
    cdef Real share, total, product = 1
    cdef Real* row
    cdef double log_total = 0
    for i in range(1, size):
        total = 0
        for j in range(1, size):
            total += w[i * size + j]
        pivot[i], word[i] = total, i
    for k in range(n, 0, -1):
        top = k
        for i in range(1, k):
            if pivot[i] > pivot[top]:
                top = i
        if top != k:
            exchange(w + top * size, w + k * size, size, 1)
            exchange(w + size + top, w + size + k, n, size)
            pivot[top], pivot[k] = pivot[k], pivot[top]
            word[top], word[k] = word[k], word[top]
        if k == 1:
            pivot[1] = w[size]
        if not least < pivot[k] < INFINITY:
            return NAN
        if not (1e-100 < product < 1e100 and 1e-100 < pivot[k] < 1e100):
            log_total += logl(product)
            product = 1
        product *= pivot[k]
        for i in range(1, k):
            row = w + i * size
            if row[k]:
                share = row[k] / pivot[k]
                for j in range(k):
                    row[j] += share * w[k * size + j]
                row[i] = total = 0
                for j in range(1, k):
                    total += row[j]
                pivot[i] = total
    return log_total + logl(product)


cdef void differentiate(int n, const Real* w, const Real* pivot, Real* slope) noexcept nogil:
    """`eliminate` in reverse: the derivative of the log total by each arc's weight."""
    cdef int size = n + 1, i, j, k
    cdef Real total, share, left, inverse
    cdef Real* row
    cdef Real* last
    memset(slope, 0, size * size * sizeof(Real))
    slope[size] = 1 / pivot[1]
    for k in range(2, size):
        last, left, inverse = slope + k * size, 1, 1 / pivot[k]
        for i in range(1, k):
            if w[i * size + k]:
                row, share, total = slope + i * size, w[i * size + k] * inverse, 0
                for j in range(k):
                    total += row[j] * w[k * size + j]
                for j in range(k):
                    last[j] += share * row[j]
                row[k] = total * inverse
                left -= total * share
        for j in range(1, k):
            last[j] += left * inverse


cdef double summed(int n, const double* scores, double* out, Real* w, int* word) noexcept nogil:
    cdef int size = n + 1, i, j, at
    cdef Real* slope = w + size * size
    cdef Real* pivot = slope + size * size
    cdef const double* row
    cdef double top, log_total = 0
    cdef Real least = 1e-140 if Real is double else 0
    for i in range(1, size):
        row, top = scores + (i - 1) * size, -INFINITY
        for j in range(size):
            if j != i and row[j] > top:
                top = row[j]
        if top == -INFINITY:
            return NAN
        log_total += top
        for j in range(size):
            if j == i or row[j] == -INFINITY:
                w[i * size + j] = 0
            elif Real is double:
                w[i * size + j] = out[(i - 1) * size + j] = exp(row[j] - top)
            else:
                w[i * size + j] = expl(row[j] - top)
        pivot[size + i] = top
    log_total += eliminate(n, w, pivot, word, least)
    if log_total != log_total:
        memset(out, 0, n * size * sizeof(double))
        return NAN
    differentiate(n, w, pivot, slope)
    word[0] = 0
    for i in range(1, size):
        for j in range(size):
            at = (word[i] - 1) * size + word[j]
            if Real is double:
                out[at] *= slope[i * size + j]
            elif i != j:
                out[at] = expl(scores[at] - pivot[size + word[i]]) * slope[i * size + j]
            out[at] = min(max(out[at], 0), 1)
    return log_total


def marginals(const int[::1] lengths, const double[::1] scores):
    """Each sentence's log total, or -inf, and each arc's probability."""
    cdef Py_ssize_t size = longest(lengths, scores.shape[0]) + 1, i, at = 0
    result = np.empty(lengths.shape[0]), np.zeros(scores.shape[0])
    cdef double[::1] totals = result[0], out = result[1]
    cdef extended* memory = <extended*> zeroed(size * (2 * size + 3), sizeof(extended))
    cdef int* word = <int*> (memory + size * (2 * size + 2))
    with nogil:
        for i in range(lengths.shape[0]):
            totals[i] = summed[double](lengths[i], &scores[at], &out[at], <double*> memory, word)
            if totals[i] != totals[i]:
                totals[i] = summed[extended](lengths[i], &scores[at], &out[at], memory, word)
            if totals[i] != totals[i]:
                totals[i] = -INFINITY
                memset(&out[at], 0, lengths[i] * (lengths[i] + 1) * sizeof(double))
            at += lengths[i] * (lengths[i] + 1)
        free(memory)
    return result


cdef enum:
    FRESH, ON_PATH, DONE, MERGED


cdef struct Graph:  # a slot holds a word, and later the cycle that was contracted into it
    int size
    double* score  # by slot and head slot
    double* taken  # by slot: the score of the arc that it chose
    int* arc  # the cell of the original arc behind each score
    int* state
    int* path
    int* node  # by slot; nodes after the words are cycles
    int* cycle  # by node: the cycle that it became part of, or 0
    int* chosen  # by node: its arc


cdef void contract(Graph* g, const int* slots, int count, int node) noexcept nogil:
    cdef int size = g.size, first = slots[0], i, other, slot, to, at
    for i in range(count):
        g.cycle[g.node[slots[i]]] = node
        g.state[slots[i]] = MERGED
    for other in range(size):
        if g.state[other] == MERGED:
            continue
        g.score[first * size + other] -= g.taken[first]
        for i in range(1, count):
            slot = slots[i]
            to, at = first * size + other, slot * size + other
            if g.score[at] - g.taken[slot] > g.score[to]:
                g.score[to], g.arc[to] = g.score[at] - g.taken[slot], g.arc[at]
            to, at = other * size + first, other * size + slot
            if other and g.score[at] > g.score[to]:
                g.score[to], g.arc[to] = g.score[at], g.arc[at]
    g.node[first], g.cycle[node], g.state[first] = node, 0, ON_PATH


cdef bint arborescence(int n, const double* scores, Graph* g, int* heads) noexcept nogil:
    """Chu-Liu/Edmonds in quadratic time. The root is chosen only where no word can be."""
    cdef int size = n + 1, nodes = size, roots = 0, i, j, slot, head, depth
    cdef double top
    g.size, g.state[0] = size, DONE
    for i in range(1, size):
        g.state[i], g.node[i], g.cycle[i] = FRESH, i, 0
    for i in range(n * size):
        g.score[size + i], g.arc[size + i] = scores[i], i
    for i in range(1, size):
        g.path[0], depth = i, g.state[i] == FRESH
        while depth:
            slot, head, top = g.path[depth - 1], 0, -INFINITY
            g.state[slot] = ON_PATH
            for j in range(1, size):
                if g.score[slot * size + j] > top and j != slot and g.state[j] != MERGED:
                    head, top = j, g.score[slot * size + j]
            g.taken[slot] = g.score[slot * size + head]
            g.chosen[g.node[slot]] = g.arc[slot * size + head]
            roots += not head
            if roots > 1 or not g.taken[slot] > -INFINITY:
                return False
            if g.state[head] == FRESH:
                g.path[depth] = head
                depth += 1
            elif g.state[head] == DONE:
                while depth:
                    depth -= 1
                    g.state[g.path[depth]] = DONE
            else:
                j = depth - 1
                while g.path[j] != head:
                    j -= 1
                contract(g, g.path + j, depth - j, nodes)
                nodes, depth = nodes + 1, j + 1
    for i in range(nodes - 1, 0, -1):
        if g.chosen[i] >= 0:  # it enters a word, in place of the choices of all the nodes between
            j = g.chosen[i] // size + 1
            heads[j - 1] = g.chosen[i] % size
            while j != i:
                g.chosen[j] = -1
                j = g.cycle[j]
    return True


def best(const int[::1] lengths, const double[::1] scores):
    """The head of each word in its sentence's best tree, or -1 if that has no tree."""
    cdef Py_ssize_t size = longest(lengths, scores.shape[0]) + 1, i, at = 0, first = 0
    result = np.full(np.sum(lengths), -1, np.int32)
    cdef int[::1] heads = result
    cdef Graph g
    g.score = <double*> zeroed(size * (3 * size + 9), 4)
    g.taken = g.score + size * size
    g.arc = <int*> (g.taken + size)
    g.state = g.arc + size * size
    g.path, g.node = g.state + size, g.state + 2 * size
    g.cycle, g.chosen = g.state + 3 * size, g.state + 5 * size
    with nogil:
        for i in range(lengths.shape[0]):
            arborescence(lengths[i], &scores[at], &g, &heads[first])
            at += lengths[i] * (lengths[i] + 1)
            first += lengths[i]
        free(g.score)
    return result

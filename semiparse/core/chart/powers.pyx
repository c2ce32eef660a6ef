"""Expected counts in a forest whose derivations weigh a power of what they did.

Any power may be asked for, so this works in logarithms.
"""

from libc.math cimport INFINITY, exp, log, log1p
from libc.stdint cimport uint64_t

from semiparse.core.chart.forest cimport Edge, Edges, Forest

import numpy as np

cdef double JITTER = 1e-10  # added to log weights to break ties: above rounding, below all else


cdef inline double uniform(uint64_t* state) noexcept nogil:
    """The next number of a linear congruential generator with its bits mixed."""
    state[0] = state[0] * 6364136223846793005ULL + 1442695040888963407ULL
    return (((state[0] ^ (state[0] >> 32)) * 0x9E3779B97F4A7C15ULL) >> 11) / 9007199254740992.0


cdef inline double through(const Edge* edge, const double* inside) noexcept nogil:
    return log(edge.weight) + inside[edge.left] + inside[edge.right]


cdef class Powered:
    """``log_total`` is the log of the summed powers, over the power. A power of inf leaves the
    best derivation alone, and the seed chooses among equals."""

    cdef Forest forest
    cdef double power
    cdef double[::1] inside
    cdef int[:, ::1] best  # each node's children and rule
    cdef readonly double log_total

    def __init__(self, Forest forest not None, double power, uint64_t seed):
        if not power > 0:
            raise ValueError("the power must be positive")
        self.forest, self.power = forest, power
        self.inside = np.full(forest.n_nodes, -INFINITY)
        self.best = np.zeros((forest.n_nodes, 3), np.int32)
        with nogil:
            self.fill(seed)
        self.log_total = self.inside[forest.root] if forest.root else -INFINITY

    cdef int fill(self, uint64_t state) except -1 nogil:
        cdef double* inside = &self.inside[0]
        cdef Edges edges
        cdef const Edge* edge
        cdef Py_ssize_t block, e
        cdef double old, new
        inside[0] = 0
        for block in range(self.forest.n_blocks):
            self.forest.block(block, &edges)
            for e in range(edges.count):
                edge = edges.first + e
                old, new = inside[edge.head], through(edge, inside)
                if self.power < INFINITY:
                    inside[edge.head] = (
                        max(old, new) + log1p(exp(-self.power * abs(old - new))) / self.power
                    )
                    continue
                new += JITTER * uniform(&state)
                if new > old:
                    inside[edge.head] = new
                    self.best[edge.head, 0], self.best[edge.head, 1] = edge.left, edge.right
                    self.best[edge.head, 2] = edge.rule
        return 0

    def count_rules(self, double[::1] counts):
        """Add each edge's expected count to ``counts[rule]``, and return the log total."""
        cdef double[::1] flow = np.zeros(self.forest.n_nodes)
        cdef int node
        if counts.shape[0] < self.forest.rule_limit():
            raise ValueError("counts must have a place for each rule")
        if self.power < INFINITY:
            with nogil:
                self.spread(&flow[0], &counts[0])
            return self.log_total
        stack = [self.forest.root]
        while stack:
            if node := stack.pop():
                counts[self.best[node, 2]] += 1
                stack += [self.best[node, 0], self.best[node, 1]]
        return self.log_total

    cdef int spread(self, double* flow, double* counts) except -1 nogil:
        cdef const double* inside = &self.inside[0]
        cdef Edges edges
        cdef const Edge* edge
        cdef Py_ssize_t block, e
        cdef double count
        flow[self.forest.root] = 1
        for block in range(self.forest.n_blocks - 1, -1, -1):
            self.forest.block(block, &edges)
            for e in range(edges.count - 1, -1, -1):
                edge = edges.first + e
                if flow[edge.head] > 0:
                    count = exp(self.power * min(through(edge, inside) - inside[edge.head], 0))
                    count *= flow[edge.head]
                    flow[edge.left] += count
                    flow[edge.right] += count
                    counts[edge.rule] += count
        return 0

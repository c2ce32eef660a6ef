"""Linear scores for arcs and labels from hashed features, and their AdaGrad steps.

A feature is a key of the head plus a key of the dependent. Its weights lie together in one table:
for an arc, one for each side and one for each distance; for labels, one for each label.
"""

from libc.math cimport fabs, sqrtf
from libc.stdint cimport int16_t, uint32_t, uint64_t

import numpy as np

from semiparse.core.chart.forest cimport prefetch
from semiparse.plugins.arc.distance cimport distance

cdef enum:
    BITS = 22
    MARGIN = 1024
    NOWHERE = (1 << BITS) + MARGIN - 16  # the weights of a dropped feature, which stay 0
    BETWEEN = 3  # templates that count words between the two; the next is joined with their tags

SIZE = (1 << BITS) + MARGIN
MOST_LABELS = 1000

ctypedef fused Weight:
    float
    int16_t


cdef inline uint32_t mixed(uint64_t x) noexcept nogil:
    x = (x ^ (x >> 31)) * 0x9E3779B97F4A7C15ULL
    return ((x ^ (x >> 29)) * 0xD6E8FEB86659FD93ULL) >> 32


cdef inline uint32_t place(uint32_t key) noexcept nogil:
    return key >> (32 - BITS)


def keys(
    const uint32_t[:, ::1] atoms, const int[::1] starts, const int[:, :, ::1] templates, int salt
):
    """A row for each word and then the root, with a key for each template of offsets and atoms."""
    cdef int words = atoms.shape[0], count = templates.shape[0], i, word, t, part, at
    result = np.empty((words + 1, count), np.uint32)
    cdef uint32_t[:, ::1] out = result
    cdef uint64_t key
    with nogil:
        for t in range(count):
            out[words, t] = mixed(salt + t)
        for i in range(starts.shape[0] - 1):
            for word in range(starts[i], starts[i + 1]):
                for t in range(count):
                    key = salt + t
                    for part in range(templates.shape[1]):
                        if templates[t, part, 1] < 0:
                            break
                        at = word + templates[t, part, 0]
                        key *= 0x9E3779B97F4A7C15ULL
                        if starts[i] <= at < starts[i + 1]:
                            key += atoms[at, templates[t, part, 1]]
                    out[word, t] = mixed(key + 0x51ED270B) | 1
    return result


cdef inline void step(float* weight, float* squares, float slope, float rate) noexcept nogil:
    squares[0] += slope * slope
    weight[0] -= rate * slope / sqrtf(squares[0])


cdef class Features:
    """The keys of a batch. A dependent's key of 0 drops that feature."""

    cdef const int[::1] starts
    cdef const uint32_t[:, ::1] heads, dependents
    cdef const uint32_t[::1] tags, marks
    cdef int root, far

    def __init__(self, starts, heads, dependents, tags, marks, int far):
        """The first ``far`` templates have weights by distance. ``marks`` is 1 for punctuation."""
        self.starts, self.heads, self.dependents = starts, heads, dependents
        self.tags, self.marks, self.root, self.far = tags, marks, len(tags), far

    cdef inline int places(
        self, int word, int head, const uint32_t* between, int seen, uint32_t* out
    ) noexcept nogil:
        """Where the weights of each template start, and then those of the tags in between."""
        cdef const uint32_t* above = &self.heads[head, 0]
        cdef const uint32_t* below = &self.dependents[word, 0]
        cdef int count = self.heads.shape[1], t
        cdef uint32_t pair = above[BETWEEN] + below[BETWEEN], kept
        for t in range(count):
            kept = -<uint32_t> (below[t] != 0)
            out[t] = (place(above[t] + below[t]) & kept) | (NOWHERE & ~kept)
        for t in range(BETWEEN):
            out[t] = place(above[t] + below[t] + between[t]) if below[t] else NOWHERE
        for t in range(seen):
            out[count + t] = place(pair + between[BETWEEN + t]) if below[BETWEEN] else NOWHERE
        return count + seen

    def arcs(self, const Weight[::1] table, float[::1] out):
        """Put its score in place of each 0. Other cells are passed over."""
        with nogil:
            sweep(self, <Weight*> &table[0], &out[0], NULL, NULL, 0, 0)

    def arcs_back(
        self, float[::1] table, float[::1] squares, const double[::1] slopes, float least,
        float rate,
    ):
        """A step for each arc whose gradient is greater than ``least``."""
        with nogil:
            sweep(self, &table[0], NULL, &squares[0], &slopes[0], least, rate)

    cdef inline uint32_t row(self, const int* arc, int t) noexcept nogil:
        cdef int far = distance(arc[1], arc[2])
        cdef int head = arc[0] - arc[1] + arc[2] if arc[2] else self.root
        cdef uint32_t shift = (far if t < self.far else far & 1) * 0x9E3779B9U
        return place(self.heads[head, t] + self.dependents[arc[0], t] + shift)

    def labels(self, const Weight[::1] table, const int[:, ::1] arcs, int labels):
        """A row of scores for each arc, given as its word, that word's position and its head."""
        result = np.zeros((arcs.shape[0], labels), np.float32)
        cdef float[:, ::1] out = result
        cdef int i, t, j
        cdef const Weight* row
        cdef float* target
        with nogil:
            for i in range(arcs.shape[0]):
                for t in range(self.heads.shape[1]):
                    if i + 1 < arcs.shape[0]:
                        row = &table[self.row(&arcs[i + 1, 0], t)]
                        for j in range(0, labels + 15, 16):
                            prefetch(row + j)
                    if self.dependents[arcs[i, 0], t]:
                        row, target = &table[self.row(&arcs[i, 0], t)], &out[i, 0]
                        for j in range(labels):
                            target[j] += row[j]
        return result

    def labels_back(
        self, float[::1] table, float[::1] squares, const int[:, ::1] arcs,
        const double[:, ::1] slopes, float least, float rate,
    ):
        """A step for each label whose gradient is greater than ``least``."""
        cdef int i, t, j
        cdef uint32_t at
        with nogil:
            for i in range(arcs.shape[0]):
                for j in range(slopes.shape[1]):
                    if fabs(slopes[i, j]) > least:
                        for t in range(self.heads.shape[1]):
                            if self.dependents[arcs[i, 0], t]:
                                at = self.row(&arcs[i, 0], t) + j
                                step(&table[at], &squares[at], slopes[i, j], rate)


cdef inline float summed(
    const Weight* table, const uint32_t* found, int count, int distant, int far
) noexcept nogil:
    """Each feature's weight for the side, and for the ``distant`` ones that for the distance."""
    cdef const Weight* sided = table + (far & 1)
    cdef float total = 0, more = 0
    cdef int whole = 0, t
    for t in range(count):
        if Weight is float:
            total += sided[found[t]]
        else:
            whole += sided[found[t]]
    for t in range(BETWEEN + 1, distant):
        if Weight is float:
            more += table[found[t] + far]
        else:
            whole += table[found[t] + far]
    return total + more + whole


cdef inline void stepped(
    float* table, float* squares, const uint32_t* found, int count, int distant, int far,
    float slope, float rate,
) noexcept nogil:
    cdef int t
    for t in range(count):
        prefetch(squares + found[t])
    for t in range(count):
        if found[t] != NOWHERE:
            step(table + found[t] + (far & 1), squares + found[t] + (far & 1), slope, rate)
            if BETWEEN < t < distant:
                step(table + found[t] + far, squares + found[t] + far, slope, rate)


cdef void sweep(
    Features f, Weight* table, float* out, float* squares, const double* slopes, float least,
    float rate,
) noexcept nogil:
    """Go outward from each word to each head: to score the arc or, given slopes, to step."""
    cdef int i, n, first, position, word, way, head, other, seen, count, t, far
    cdef int alike, marks, rivals
    cdef Py_ssize_t row = 0
    cdef uint32_t[BETWEEN + 32] between
    cdef uint32_t[256] found
    cdef int[32] met  # how often, for each tag's number modulo 32
    cdef uint32_t tag
    cdef float slope
    for i in range(f.starts.shape[0] - 1):
        first, n = f.starts[i], f.starts[i + 1] - f.starts[i]
        for position in range(1, n + 1):
            word = first + position - 1
            for way in range(-1, 2, 2):
                seen = marks = 0
                for t in range(32):
                    met[t] = 0
                head = position + way
                while 0 <= head <= n:
                    other = first + head - 1 if head else f.root
                    tag = f.tags[other] & 31 if head else 0
                    if fabs(slopes[row + head]) > least if slopes else not out[row + head]:
                        rivals, alike = min(met[tag], 3) if head else 0, met[f.tags[word] & 31]
                        between[0] = (1 + rivals) * 0x9E3779B9U
                        between[1] = (1 + min(alike, 2) + 3 * min(rivals, 1)) * 0x9E3779B9U
                        between[2] = (1 + min(marks, 3)) * 0x9E3779B9U
                        far = distance(position, head)
                        count = f.places(word, other, between, seen, found)
                        if not slopes:
                            out[row + head] = summed(table, found, count, f.far, far)
                        elif Weight is float:
                            slope = slopes[row + head]
                            stepped(table, squares, found, count, f.far, far, slope, rate)
                    if head:
                        if not met[tag]:
                            between[BETWEEN + seen] = (1 + tag) * 0x9E3779B9U
                            seen += 1
                        met[tag] += 1
                        marks += f.marks[other]
                    head += way
            row += n + 1

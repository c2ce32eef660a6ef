"""Counts of outcomes in contexts, under 64-bit hashes, with Witten-Bell interpolation."""

cimport cython
from libc.stdlib cimport free

from semiparse.core.chart.forest cimport prefetch, zeroed

import numpy as np


cdef inline Entry* slot(Events events, Code key) noexcept nogil:
    cdef Py_ssize_t at = key >> events.shift
    while events.table[at].key and events.table[at].key != key:
        at = (at + 1) & (events.slots - 1)
    return events.table + at


cdef inline Entry* entry(Events events, Code key) noexcept nogil:
    cdef Entry* found = slot(events, key)
    events.size += not found.key
    found.key = key
    return found


cdef inline void fetch(
    Events events, const Code* contexts, int levels, Code outcome
) noexcept nogil:
    cdef int level
    for level in range(levels):
        prefetch(events.table + (contexts[level] >> events.shift))
        prefetch(events.table + (mix(contexts[level], ~outcome) >> events.shift))


@cython.final
cdef class Events:
    """Each context in a list refines the one before it."""

    def __init__(self, const Code[::1] keys=None, const float[:, ::1] values=None):
        cdef Py_ssize_t i, size = 0 if keys is None else keys.shape[0]
        if size and (values.shape[0] != size or values.shape[1] != 2):
            raise ValueError("each key needs a count and a variety")
        with nogil:
            self.resize(size)
            for i in range(size):
                entry(self, keys[i])[0] = Entry(keys[i], values[i, 0], values[i, 1])

    def __dealloc__(self):
        free(self.table)

    def copy(self):
        """Another table with the same counts."""
        cdef Events other = Events()
        cdef Py_ssize_t i
        free(other.table)
        other.table = NULL
        other.table = <Entry*> zeroed(self.slots, sizeof(Entry))
        other.slots, other.shift, other.size = self.slots, self.shift, self.size
        for i in range(self.slots):
            other.table[i] = self.table[i]
        return other

    def arrays(self):
        """The keys in order, and their counts and varieties."""
        cdef Code[::1] keys = np.empty(self.size, np.uint64)
        cdef float[:, ::1] values = np.empty((self.size, 2), np.float32)
        cdef Py_ssize_t i, n = 0
        for i in range(self.slots):
            if self.table[i].key:
                keys[n], values[n, 0], values[n, 1] = (
                    self.table[i].key, self.table[i].count, self.table[i].variety
                )
                n += 1
        order = np.argsort(keys, kind="stable")
        return np.asarray(keys)[order], np.asarray(values)[order]

    def add(self, const Code[::1] contexts, Code outcome, float weight):
        """Count an outcome."""
        self.observe(&contexts[0], contexts.shape[0], outcome, weight)

    def probability(self, const Code[::1] contexts, Code outcome, double base, double strength):
        """P(outcome | contexts). A context seen c times with u outcomes has the weight
        c / (c + strength * u), and ``base`` is the estimate with no context."""
        return self.estimate(&contexts[0], contexts.shape[0], outcome, base, strength)

    cdef int resize(self, Py_ssize_t size) except -1 nogil:
        """Make room for so many entries."""
        cdef Entry* old = self.table
        cdef Py_ssize_t old_slots = self.slots, i
        cdef int bits = 10
        while (<Py_ssize_t> 2 << bits) // 3 <= size:
            bits += 1
        self.table = <Entry*> zeroed(<Py_ssize_t> 1 << bits, sizeof(Entry))
        self.slots, self.shift = <Py_ssize_t> 1 << bits, 64 - bits
        for i in range(old_slots):
            if old[i].key:
                slot(self, old[i].key)[0] = old[i]
        free(old)
        return 0

    cdef int observe(
        self, const Code* contexts, int levels, Code outcome, float weight
    ) except -1 nogil:
        cdef Entry* context
        cdef Entry* event
        cdef float variety
        cdef int level
        if 3 * (self.size + 2 * levels) > 2 * self.slots:
            self.resize(self.size + 2 * levels)
        fetch(self, contexts, levels, outcome)
        for level in range(levels):
            context = entry(self, contexts[level])
            event = entry(self, mix(contexts[level], ~outcome))
            # It is at least 1, or a context seen only in light trees would count as seen in full.
            variety = min(context.variety, context.count)
            context.variety = max(variety + min(event.count + weight, 1) - min(event.count, 1), 1)
            context.count += weight
            event.count += weight
        return 0

    cdef double estimate(
        self, const Code* contexts, int levels, Code outcome, double base, double strength
    ) noexcept nogil:
        cdef const Entry* context
        cdef double count = 1, prior
        cdef int level
        fetch(self, contexts, levels, outcome)
        for level in range(levels):
            context = slot(self, contexts[level])
            if not context.key:
                break
            if count:
                count = slot(self, mix(contexts[level], ~outcome)).count
            prior = strength * context.variety
            base = (count + prior * base) / (context.count + prior)
        return base

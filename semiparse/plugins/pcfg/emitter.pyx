"""The lexicon's inner loop. NumPy would hand the GIL to other threads several times a sentence."""

import numpy as np

from semiparse.core.chart.rules import floats, ints


cdef class Emitter:
    """P(word | symbol) = backoff[symbol] * P(word | its tag), plus ``own`` in the word's rows."""

    cdef const int[::1] tag_of, symbol
    cdef const double[::1] backoff, own
    cdef int tags

    def __init__(self, tag_of, backoff, symbol, own):
        self.tag_of, self.symbol, self.tags = ints(tag_of), ints(symbol), tag_of.max() + 1
        self.backoff, self.own = floats(backoff), floats(own)
        if len(backoff) != len(tag_of) or len(own) != len(symbol) or symbol.max() >= len(tag_of):
            raise ValueError("the lexicon's tables do not fit each other")

    def __call__(self, list entries):
        """The fine and the coarse emissions, from each word's P(word | tag), as bytes, and rows."""
        cdef Py_ssize_t position, s, first, last
        cdef bytes by_tag
        cdef const double* source
        arrays = np.empty((len(entries), len(self.tag_of))), np.empty((len(entries), self.tags))
        cdef double[:, ::1] fine = arrays[0], coarse = arrays[1]
        for position, (by_tag, first, last) in enumerate(entries):
            if len(by_tag) != self.tags * <int> sizeof(double) or first < 0 or last > len(self.own):
                raise ValueError("an entry does not fit the lexicon")
            source = <const double*> <const char*> by_tag
            for s in range(self.tags):
                coarse[position, s] = source[s]
            for s in range(fine.shape[1]):
                fine[position, s] = self.backoff[s] * source[self.tag_of[s]]
            for s in range(first, last):
                fine[position, self.symbol[s]] += self.own[s]
        return arrays

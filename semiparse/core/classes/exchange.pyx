"""The exchange algorithm (Kneser and Ney 1993), with a term for the spelling of each word."""

from libc.math cimport log
from libc.stdint cimport int64_t

import numpy as np

cdef enum:
    TABLED = 1 << 16

cdef double[::1] X_LOG_X = np.arange(TABLED) * np.log(np.maximum(np.arange(TABLED), 1))
cdef const double* TABLE = &X_LOG_X[0]


cdef inline double x_log_x(int64_t x) noexcept nogil:
    return TABLE[x] if x < TABLED else x * log(<double> x)


cdef class _Side:
    """Each word's neighbours on one side, and the counts of pairs of classes."""

    cdef const int64_t[::1] starts, words, counts
    cdef int64_t[:, ::1] pairs  # by the neighbour's class, and then the word's
    cdef int64_t[::1] seen  # of one word: how often it stands beside each class
    cdef int64_t[::1] touched
    cdef int64_t n_touched, itself

    def __init__(self, matrix, classes, size):
        self.starts, self.words, self.counts = (
            np.ascontiguousarray(a, np.int64) for a in (matrix.indptr, matrix.indices, matrix.data)
        )
        pairs, cells = np.zeros((size, size), np.int64), matrix.tocoo()
        np.add.at(pairs, (classes[cells.col], classes[cells.row]), cells.data)
        self.pairs = pairs
        self.seen, self.touched = np.zeros((2, size), np.int64)

    cdef void meet(self, int64_t word, const int64_t* classes) noexcept nogil:
        cdef int64_t i, other
        for i in range(self.n_touched):
            self.seen[self.touched[i]] = 0
        self.n_touched = self.itself = 0
        for i in range(self.starts[word], self.starts[word + 1]):
            if self.words[i] == word:
                self.itself = self.counts[i]
                continue
            other = classes[self.words[i]]
            if not self.seen[other]:
                self.touched[self.n_touched] = other
                self.n_touched += 1
            self.seen[other] += self.counts[i]

    cdef void shift(self, _Side mirror, int64_t own, int64_t sign) noexcept nogil:
        cdef int64_t i, other
        for i in range(self.n_touched):
            other = self.touched[i]
            self.pairs[other, own] += sign * self.seen[other]
            mirror.pairs[own, other] += sign * self.seen[other]
        self.pairs[own, own] += sign * self.itself

    cdef void add_gains(self, double* gains, int64_t n) noexcept nogil:
        cdef int64_t i, c, count
        cdef const int64_t* row
        for i in range(self.n_touched):
            row, count = &self.pairs[self.touched[i], 0], self.seen[self.touched[i]]
            for c in range(n):
                gains[c] += x_log_x(row[c] + count) - x_log_x(row[c])


cdef class Exchange:
    """Moves words among classes 0 to n - 1. The words after those that have spellings stay.

    It raises the log likelihood of a class bigram model, plus ``weight`` times the log marginal
    likelihood of the spellings: each class draws each column under a Dirichlet prior of ``alpha``.
    """

    cdef _Side before, after
    cdef int64_t n
    cdef double weight
    cdef int64_t[::1] own, tokens, class_tokens, class_words
    cdef const int64_t[:, ::1] spellings
    cdef int[:, ::1] spelled  # by spelling and class
    cdef double[::1] log_count, log_total, gains

    def __init__(self, bigrams, classes, spellings, int64_t n, double weight, double alpha):
        classes, spellings = np.array(classes, np.int64), np.array(spellings, np.int64, order="C")
        moving, size = len(spellings), max(n, classes.max() + 1)
        if (
            bigrams.shape != (len(classes),) * 2
            or min(classes.min(), spellings.min(), bigrams.min(), n - 1) < 0
            or moving > len(classes)
            or classes[:moving].max() >= n
        ):
            raise ValueError("the classes do not fit the bigrams")
        self.n, self.weight, self.own, self.spellings = n, weight, classes, spellings
        self.after = _Side(bigrams.tocsr(), classes, size)
        self.before = _Side(bigrams.T.tocsr(), classes, size)
        tokens = np.asarray(bigrams.sum(1), np.int64).ravel()
        self.tokens = tokens
        self.class_tokens = np.bincount(classes, tokens, size).astype(np.int64)
        self.class_words = np.bincount(classes, minlength=size).astype(np.int64)
        spelled = np.zeros((spellings.max() + 1, n), np.intc)
        np.add.at(spelled, (spellings, classes[:moving, None]), 1)
        self.spelled, self.gains = spelled, np.zeros(n)
        counts = np.arange(moving + 1)
        self.log_count = np.log(counts + alpha)
        self.log_total = sum(np.log(counts + alpha * len(np.unique(c))) for c in spellings.T)

    @property
    def classes(self):
        return np.array(self.own)

    cdef void shift(self, int64_t word, int64_t sign) noexcept nogil:
        cdef int64_t i, own = self.own[word]
        self.before.shift(self.after, own, sign)
        self.after.shift(self.before, own, sign)
        self.class_tokens[own] += sign * self.tokens[word]
        self.class_words[own] += sign
        for i in range(self.spellings.shape[1]):
            self.spelled[self.spellings[word, i], own] += sign

    cdef int64_t best(self, int64_t word) noexcept nogil:
        cdef int64_t i, c, pair, left, right, best = self.own[word]
        cdef double* gains = &self.gains[0]
        cdef double spelling
        for c in range(self.n):
            spelling = -self.log_total[self.class_words[c]]
            for i in range(self.spellings.shape[1]):
                spelling += self.log_count[self.spelled[self.spellings[word, i], c]]
            gains[c] = self.weight * spelling - 2 * (
                x_log_x(self.class_tokens[c] + self.tokens[word]) - x_log_x(self.class_tokens[c])
            )
            # Both sides add to the pair of c with itself, and `add_gains` takes them apart.
            pair, left, right = self.after.pairs[c, c], self.before.seen[c], self.after.seen[c]
            if self.after.itself or (left and right):
                gains[c] += x_log_x(pair + left + right + self.after.itself) + x_log_x(pair)
                gains[c] -= x_log_x(pair + left) + x_log_x(pair + right)
        self.before.add_gains(gains, self.n)
        self.after.add_gains(gains, self.n)
        for c in range(self.n):
            if gains[c] > gains[best] + 1e-6:
                best = c
        return best

    def sweep(self, int64_t words):
        """Give each of the first words its best class in turn, and return how many moved."""
        cdef int64_t word, best, moved = 0
        with nogil:
            for word in range(min(words, self.spellings.shape[0])):
                if self.class_words[self.own[word]] == 1:
                    continue
                self.before.meet(word, &self.own[0])
                self.after.meet(word, &self.own[0])
                self.shift(word, -1)
                best = self.best(word)
                moved += best != self.own[word]
                self.own[word] = best
                self.shift(word, 1)
        return moved

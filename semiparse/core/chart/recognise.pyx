"""Whether a sentence has any derivation: CKY over sets of positions, far quicker than a forest."""

from libc.stdint cimport uint64_t
from libc.stdlib cimport free
from libc.string cimport memset

from semiparse.core.chart.cells cimport CLOSED, FORBIDDEN, cell_number
from semiparse.core.chart.forest cimport zeroed

import numpy as np

from semiparse.core.chart.rules import offsets


cdef class Recogniser:
    """`Rules` with no silent symbols, sorted by parent."""

    cdef const int[::1] label, binary_start, left, right, unary_start, child
    cdef int symbols, lexical, root, names

    def __init__(self, rules):
        if rules.silent:
            raise ValueError("the rules must have no silent symbols")
        binary, unary, _ = rules.by_kind()
        binary = binary[np.argsort(rules.parent[binary], kind="stable")]
        unary = unary[np.argsort(rules.parent[unary], kind="stable")]
        self.label, self.symbols, self.names = rules.label, rules.spoken, len(rules.names)
        self.lexical, self.root = rules.lexical, rules.root
        self.binary_start = offsets(rules.parent[binary], self.symbols)
        self.unary_start = offsets(rules.parent[unary], self.symbols)
        self.left, self.right = rules.left[binary], rules.right[binary]
        self.child = rules.left[unary]

    cdef inline bint splits(
        self, int symbol, const uint64_t* ends, const uint64_t* starts
    ) noexcept nogil:
        """Whether, for some rule, a left child ends where a right child starts."""
        cdef int r
        for r in range(self.binary_start[symbol], self.binary_start[symbol + 1]):
            if ends[self.left[r]] & starts[self.right[r]]:
                return True
        return False

    def accepts(self, const double[:, ::1] emissions, constraints):
        """Whether a `Chart` of these words with no pruning would have a root."""
        cdef int n = emissions.shape[0], size = self.symbols, chunks = n // 64 + 1
        cdef Py_ssize_t cells = <Py_ssize_t> n * (n + 1) // 2, side = (n + 1) * chunks * size
        cdef const int[::1] row, wanted
        cdef const int[:, ::1] marks
        if constraints is None:
            row, wanted = np.zeros(cells, np.int32), np.zeros(1, np.int32)
            marks = np.zeros((1, self.names), np.int32)
        else:
            row, wanted, marks = constraints.row, constraints.wanted, constraints.marks
        if (emissions.shape[1], row.shape[0], marks.shape[1]) != (self.lexical, cells, self.names):
            raise ValueError("the emissions or the constraints do not fit the chart")
        # For each position and each 64 others, a set of bits for each symbol.
        cdef uint64_t[:, ::1] sets = np.zeros((2, side), np.uint64)
        cdef uint64_t* ends
        cdef uint64_t* starts
        # For each symbol of the cell at hand, the bits that its unary chain can have set.
        cdef char* seen = <char*> zeroed(size * (int(np.max(wanted)) + 1), 1)
        cdef int width, start, end, number, goal, symbol, mark, chunk, r, bits
        cdef bint found, accepted = False
        with nogil:
            for width in range(1, n + 1):
                for start in range(n - width + 1):
                    end, number = start + width, row[cell_number(n, start, width)]
                    if number == CLOSED:
                        continue
                    goal = wanted[number]
                    ends, starts = &sets[0, start * chunks * size], &sets[1, end * chunks * size]
                    memset(seen, 0, size * (goal + 1))
                    for symbol in range(size):
                        mark = marks[number, self.label[symbol]] if self.label[symbol] >= 0 else 0
                        if mark == FORBIDDEN:
                            continue
                        found = width == 1 and symbol < self.lexical and (
                            emissions[start, symbol] > 0
                        )
                        for chunk in range((start + 1) // 64, (end - 1) // 64 + 1):
                            found = found or self.splits(
                                symbol, ends + chunk * size, starts + chunk * size
                            )
                        seen[mark * size + symbol] = found
                        for bits in range(goal + 1):
                            for r in range(self.unary_start[symbol], self.unary_start[symbol + 1]):
                                if seen[bits * size + self.child[r]]:
                                    seen[(bits | mark) * size + symbol] = True
                                    break
                    for symbol in range(size):
                        if seen[goal * size + symbol]:
                            ends[end // 64 * size + symbol] |= <uint64_t> 1 << end % 64
                            starts[start // 64 * size + symbol] |= <uint64_t> 1 << start % 64
                    accepted = width == n and seen[goal * size + self.root]
            free(seen)
        return accepted

"""Every set of brackets over some words in which none cross, as a forest with no stored edges.

Each tree has one derivation, however many children its phrases have. A cell has up to three nodes:
a *run* of two or more children, which grows to the right; a *child*, which is a bracket around a
run, or a word; and *either* of those.
"""

from libc.math cimport INFINITY, exp
from libc.stdlib cimport free

import numpy as np

from semiparse.core.chart.forest cimport Edge, Edges, Forest, zeroed

cdef double MOST = 600  # the greatest score whose weight is safe in a double

cdef enum:
    PLAIN, BRACKET  # the symbols


cdef struct Cell:
    int start, end
    int run, bracket, either  # its nodes, or 0
    bint required
    double weight


cdef class SpanForest(Forest):
    """Trees that weigh the product of exp(score) over their brackets, which have the label 0.

    Both matrices have a row for each start and a column for each end, from 0. -inf forbids a
    bracket. An edge that makes a bracket has its flat place in the matrix as its rule, and all
    other edges have 0, which is no bracket's place.
    """

    cdef int n
    cdef Cell* cells  # one for each block
    cdef int* children  # by end, then start
    cdef int* eithers  # by start, then end
    cdef Edge* made

    def __init__(self, const double[:, ::1] scores, const unsigned char[:, ::1] required):
        cdef Py_ssize_t n = scores.shape[0]
        if not (0 < n < 30_000 and scores.shape[1] == n + 1) or self.n:
            raise ValueError("scores must have a row for each word, and one column more")
        if required.shape[0] != n or required.shape[1] != n + 1:
            raise ValueError("required must have the shape of scores")
        Forest.__init__(self, np.array([-1, 0], np.int32))
        self.n = n
        self.cells = <Cell*> zeroed(n * (n + 1) // 2, sizeof(Cell))
        self.children = <int*> zeroed((n + 1) * (n + 1), sizeof(int))
        self.eithers = <int*> zeroed((n + 1) * (n + 1), sizeof(int))
        self.made = <Edge*> zeroed(n + 4, sizeof(Edge))
        cdef int[:, ::1] limits = np.array([[0] * (n + 1), [n] * (n + 1)], np.int32)
        with nogil:
            self.fill(scores, required, &limits[0, 0], &limits[1, 0])

    def __dealloc__(self):
        free(self.cells)
        free(self.children)
        free(self.eithers)
        free(self.made)

    cdef int fill(
        self, const double[:, ::1] scores, const unsigned char[:, ::1] required,
        int* first, int* last,
    ) except -1 nogil:
        cdef int n = self.n, start, end, width, gap
        cdef double score
        cdef Cell cell
        # No cell with an edge inside a required bracket may reach beyond that bracket.
        for start in range(n):
            for end in range(start + 2, n + 1):
                if required[start, end]:
                    for gap in range(start + 1, end):
                        first[gap], last[gap] = max(first[gap], start), min(last[gap], end)
        for width in range(1, n + 1):
            for start in range(n - width + 1):
                end = start + width
                if end > last[start] or start < first[end]:
                    continue
                if width > 1 and not self.splits(start, end):
                    continue
                score = scores[start, end]
                cell = Cell(start, end, 0, 0, 0, required[start, end], 0)
                if score > -INFINITY:
                    cell.weight = exp(min(max(score, -MOST), MOST))
                elif cell.required:
                    continue
                self.add_cell(cell)
        self.root = self.eithers[n]
        return 0

    cdef bint splits(self, int start, int end) noexcept nogil:
        cdef int side = self.n + 1, gap
        for gap in range(start + 1, end):
            if self.eithers[start * side + gap] and self.children[end * side + gap]:
                return True
        return False

    cdef int add_cell(self, Cell cell) except -1 nogil:
        cdef int side = self.n + 1
        if cell.end - cell.start > 1:
            cell.run = self.add_node(cell.start, cell.end, PLAIN)
        if cell.weight:
            cell.bracket = self.add_node(cell.start, cell.end, BRACKET)
        cell.either = self.add_node(cell.start, cell.end, PLAIN)
        self.children[cell.end * side + cell.start] = cell.bracket if cell.run else cell.either
        self.eithers[cell.start * side + cell.end] = cell.either
        self.cells[self.n_blocks] = cell
        return self.end_block()

    cdef int block(self, Py_ssize_t number, Edges* edges) except -1 nogil:
        cdef Cell cell = self.cells[number]
        cdef int side = self.n + 1, count = 0, gap
        cdef const int* left = self.eithers + cell.start * side
        cdef const int* right = self.children + cell.end * side
        for gap in range(cell.start + 1, cell.end):
            if left[gap] and right[gap]:
                self.made[count] = Edge(cell.run, left[gap], right[gap], 0, 1)
                count += 1
        if cell.bracket:
            self.made[count] = Edge(
                cell.bracket, cell.run, 0, cell.start * side + cell.end, cell.weight
            )
            self.made[count + 1] = Edge(cell.either, cell.bracket, 0, 0, 1)
            count += 2
        if not cell.required:
            self.made[count] = Edge(cell.either, cell.run, 0, 0, 1)
            count += 1
        edges[0] = Edges(self.made, count)
        return 0

    def rule_limit(self):
        return self.n * (self.n + 1)

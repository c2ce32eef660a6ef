"""The forest of all trees that can be made from some weighted tags and brackets."""

from libc.math cimport INFINITY

import numpy as np

from semiparse.core.chart.forest cimport Edge, Forest, add_edge

cdef enum:
    START, END, LABEL, REQUIRED


cdef struct Cell:
    int start, end
    int blank  # the symbol with no label


cdef int grown(
    Forest forest, Cell cell, int node, int symbol, int left, int right, double weight
) except -1 nogil:
    """The node with one more edge. Node 0 is made first, unless there is no ``left`` child."""
    if not left:
        return node
    node = node or forest.add_node(cell.start, cell.end, symbol)
    add_edge(forest, Edge(node, left, right, 0, weight))
    return node


cdef int either(Forest forest, Cell cell, int first, int second) except -1 nogil:
    if not first or not second:
        return first or second
    first = grown(forest, cell, 0, cell.blank, first, 0, 1)
    return grown(forest, cell, first, cell.blank, second, 0, 1)


def odds_forest(
    const int[::1] label, const int[:, ::1] rows, const double[::1] weight, int n, int tags
):
    """A forest with one derivation for each tree, whose weight is the product over its rows.

    A row is a start, an end, a label, and whether those words must be a phrase. Rows are sorted by
    end, then by start from the right, then from the tags to the top of the unary chain. A label of
    infinite weight is in every chain over its words, with weight 1. The last symbol has no label.
    """
    cdef Forest forest = Forest(label)
    cdef Py_ssize_t count = rows.shape[0], row = 0, last
    cdef int[::1] rest = np.zeros(n + 1, np.int32)  # for this end, every way to cover from a start
    cdef int[::1] widest = np.zeros(n + 1, np.int32)  # the last child so far to have each start
    cdef int[:, ::1] child = np.zeros((count + 1, 3), np.int32)  # node, end, next narrower
    cdef int children = 0, start, end, c, bare, plain, chain, node
    cdef bint required
    cdef double odds
    cdef Cell cell
    if weight.shape[0] != count or rows.shape[1] != 4:
        raise ValueError("each row needs four numbers and a weight")
    for last in range(count):
        start, end = rows[last, START], rows[last, END]
        if not (0 <= start < end <= n and 0 <= rows[last, LABEL] < label.shape[0]):
            raise ValueError("a row is out of range")
    with nogil:
        for end in range(1, n + 1):
            last = row
            while last < count and rows[last, END] == end:
                last += 1
            if last == row:
                break
            for start in range(end - 1, (rows[last - 1, START] if end < n else 0) - 1, -1):
                cell, bare, chain, required = Cell(start, end, label.shape[0] - 1), 0, 0, False
                # The children: a word under one of its tags, or a first child and the rest.
                while row < last and rows[row, START] == start and rows[row, LABEL] < tags:
                    node = forest.add_node(start, end, rows[row, LABEL])
                    add_edge(forest, Edge(node, 0, 0, 0, weight[row]))
                    bare = either(forest, cell, bare, node)
                    row += 1
                c = widest[start]
                while c:
                    node = rest[child[c, 1]]
                    if node:
                        bare = grown(forest, cell, bare, cell.blank, child[c, 0], node, 1)
                    c = child[c, 2]
                # Each label in turn may go on top of the children, or of the chain so far.
                plain = bare
                while row < last and rows[row, START] == start:
                    required, odds = rows[row, REQUIRED], weight[row]
                    node = either(forest, cell, plain, chain)
                    if odds == INFINITY:
                        plain, chain, odds = 0, 0, 1
                    node = grown(forest, cell, 0, rows[row, LABEL], node, 0, odds)
                    chain = either(forest, cell, chain, node)
                    row += 1
                rest[start] = either(forest, cell, 0 if required else plain, chain)
                node = rest[start] if end - start == 1 else chain
                if node:
                    children += 1
                    child[children, 0], child[children, 1] = node, end
                    child[children, 2] = 0 if required else widest[start]
                    widest[start] = children
                forest.end_block()
            if end == n:
                forest.root = rest[0]
        forest.trim()
    return forest

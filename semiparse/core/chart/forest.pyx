"""A packed forest, and the one inside recurrence over it in each of four semirings."""

from libc.math cimport INFINITY, log
from libc.stdlib cimport calloc, free, realloc

import numpy as np


cdef int reserve(void** items, Py_ssize_t* room, Py_ssize_t count, size_t size) except -1 nogil:
    """Grow an array to hold at least ``count`` items."""
    cdef void* grown
    if count > room[0]:
        grown = realloc(items[0], max(2 * count, 256) * size)
        if not grown:
            with gil:
                raise MemoryError
        items[0], room[0] = grown, max(2 * count, 256)
    return 0


cdef void* zeroed(Py_ssize_t count, size_t size) except NULL nogil:
    cdef void* items = calloc(count + 1, size)
    if not items:
        with gil:
            raise MemoryError
    return items


# The semirings. Zeroed memory is the zero of each.

cdef struct Count:
    Wide mass

cdef struct Entropy:
    Wide mass
    double mean_log  # the expected log weight of a derivation

ctypedef fused Value:
    Best
    Total
    Count
    Entropy


cdef inline void accumulate(Value* values, const Edge* edge) noexcept nogil:
    """head += weight * left * right"""
    cdef Value* head = values + edge.head
    cdef Wide term = product(
        1.0 if Value is Count else edge.weight, values[edge.left].mass, values[edge.right].mass
    )
    cdef double old = head.mass.mantissa, new = term.mantissa
    if old == 0:
        head.mass.exponent = term.exponent
    elif term.exponent > head.mass.exponent:
        old = in_units(head.mass, term.exponent)
        head.mass.exponent = term.exponent
    elif term.exponent < head.mass.exponent:
        new = in_units(term, head.mass.exponent)
    if Value is Best:
        head.mass.mantissa = max(old, new)
        if new > old:
            head.left, head.right, head.rule = edge.left, edge.right, edge.rule
    else:
        head.mass.mantissa = old + new
    if Value is Entropy:
        head.mean_log += new / (old + new) * (
            log(edge.weight) + values[edge.left].mean_log + values[edge.right].mean_log
            - head.mean_log
        )


cdef int inside(Forest forest, Value* values) except -1 nogil:
    cdef Edges edges
    cdef Py_ssize_t block, e
    values[0].mass = Wide(1, 0)
    for block in range(forest.n_blocks):
        forest.block(block, &edges)
        for e in range(edges.count):
            accumulate(values, edges.first + e)
    return 0


cdef Value at_root(Forest forest, Value* kind) except *:
    cdef Value* values = <Value*> zeroed(forest.n_nodes, sizeof(Value))
    try:
        with nogil:
            inside(forest, values)
        return values[forest.root]
    finally:
        free(values)


cdef class Forest:
    """All the derivations of one sentence, with shared nodes. ``root`` is 0 if there is none.

    A builder adds nodes and edges block by block. All the edges into a node are in the block
    where it was added, before any edge that uses it. Nodes over the same words are consecutive.
    ``label`` gives each symbol's label, or -1 for one that is no part of a tree.
    """

    def __init__(self, const int[::1] label):
        self.label = label
        self.add_node(0, 0, -1)

    def __dealloc__(self):
        free(self.nodes)
        free(self.edges)
        free(self.block_end)
        free(self.best_of)

    @staticmethod
    def build(label, nodes):
        """A forest from ``(start, end, symbol, [(left, right, rule, weight), ...])`` for each node.

        Nodes count from 1, children come before their heads, and the last node is the root.
        """
        cdef Forest forest = Forest(np.ascontiguousarray(label, np.int32))
        for start, end, symbol, edges in nodes:
            forest.root = forest.add_node(start, end, symbol)
            if not edges or not 0 <= symbol < len(label):
                raise ValueError(f"node {forest.root} has no edges, or no such symbol")
            for left, right, rule, weight in edges:
                if min(left, right, rule) < 0 or max(left, right) >= forest.root:
                    raise ValueError(f"an edge into node {forest.root} is out of range")
                if not 0 < weight < INFINITY:
                    raise ValueError(f"an edge into node {forest.root} has no positive weight")
                add_edge(forest, Edge(forest.root, left, right, rule, weight))
            forest.end_block()
        forest.trim()
        return forest

    cdef int add_node(self, int start, int end, int symbol) except -1 nogil:
        reserve(<void**> &self.nodes, &self.node_room, self.n_nodes + 1, sizeof(Node))
        self.nodes[self.n_nodes] = Node(start, end, symbol, self.n_blocks)
        self.n_nodes += 1
        return self.n_nodes - 1

    cdef int end_block(self) except -1 nogil:
        reserve(<void**> &self.block_end, &self.block_room, self.n_blocks + 1, sizeof(Py_ssize_t))
        self.block_end[self.n_blocks] = self.n_edges
        self.n_blocks += 1
        return 0

    cdef int block(self, Py_ssize_t number, Edges* edges) except -1 nogil:
        """The edges of a block, good until the next call. A builder may make them anew."""
        cdef Py_ssize_t start = self.block_end[number - 1] if number else 0
        edges[0] = Edges(self.edges + start, self.block_end[number] - start)
        return 0

    cdef int mark_used(self, int* used) except -1 nogil:
        cdef Edges edges
        cdef Py_ssize_t block, e
        used[self.root] = True
        for block in range(self.n_blocks - 1, -1, -1):
            self.block(block, &edges)
            for e in range(edges.count - 1, -1, -1):
                if used[edges.first[e].head]:
                    used[edges.first[e].left] = used[edges.first[e].right] = True
        return 0

    cdef int trim(self) except -1 nogil:
        """Drop the stored nodes and edges that are in no derivation."""
        cdef int* number = <int*> zeroed(self.n_nodes, sizeof(int))
        cdef Py_ssize_t node, block, e = 0, kept = 1
        cdef Edge edge
        self.mark_used(number)
        number[0] = 0
        for node in range(1, self.n_nodes):
            if number[node]:
                number[node], self.nodes[kept] = kept, self.nodes[node]
                kept += 1
        self.n_nodes, self.n_edges, self.root = kept, 0, number[self.root]
        for block in range(self.n_blocks):
            while e < self.block_end[block]:
                edge = self.edges[e]
                e += 1
                if number[edge.head]:
                    self.edges[self.n_edges] = Edge(
                        number[edge.head], number[edge.left], number[edge.right],
                        edge.rule, edge.weight,
                    )
                    self.n_edges += 1
            self.block_end[block] = self.n_edges
        free(number)
        self.node_room = self.edge_room = 0
        reserve(<void**> &self.nodes, &self.node_room, self.n_nodes // 2 + 1, sizeof(Node))
        reserve(<void**> &self.edges, &self.edge_room, self.n_edges // 2 + 1, sizeof(Edge))
        return 0

    cdef Total* totals(self) except NULL nogil:
        """Each node's inside weight, in memory that the caller frees."""
        cdef Total* total = <Total*> zeroed(self.n_nodes, sizeof(Total))
        cdef Total* unfinished = total
        try:
            inside(self, total)
            unfinished = NULL
        finally:
            free(unfinished)
        return total

    cdef int find_best(self) except -1:
        cdef Best* best
        if not self.best_of:
            best = <Best*> zeroed(self.n_nodes, sizeof(Best))
            try:
                with nogil:
                    inside(self, best)
                best, self.best_of = self.best_of, best
            finally:
                free(best)
        return 0

    def log_best(self):
        """The log weight of the best derivation."""
        self.find_best()
        return log_of(self.best_of[self.root].mass) if self.root else -INFINITY

    def best_rules(self):
        """The rule of each edge in the best derivation, children first."""
        cdef Best best
        self.find_best()
        rules, stack = [], [self.root]
        while stack:
            if node := stack.pop():
                best = self.best_of[node]
                rules.append(best.rule)
                stack += [best.left, best.right]
        return rules[::-1]

    def log_total(self):
        """The log of the summed weights of all derivations."""
        return log_of(at_root(self, <Total*> NULL).mass) if self.root else -INFINITY

    def log_count(self):
        """The log of the number of derivations."""
        return log_of(at_root(self, <Count*> NULL).mass) if self.root else -INFINITY

    def entropy(self):
        """The entropy of the derivations, each as likely as its weight."""
        cdef Entropy root = at_root(self, <Entropy*> NULL)
        return max(log_of(root.mass) - root.mean_log, 0.0)

    def uses(self, symbols):
        """Whether some derivation has one of these symbols."""
        cdef int[::1] used = np.zeros(self.n_nodes, np.int32)
        cdef Py_ssize_t node
        wanted = set(symbols)
        with nogil:
            self.mark_used(&used[0])
        for node in range(1, self.n_nodes):
            if used[node] and self.nodes[node].symbol in wanted:
                return True
        return False

    cdef int flow(
        self, double* through, double* above, double* counts, double* log_total
    ) except -1 nogil:
        """Pass each node's expected count down its edges, in proportion to their inside weights.

        ``above`` gets that count times the number of labels above the node over the same words.
        """
        cdef Total* total = self.totals()
        cdef Edges edges
        cdef Edge edge
        cdef Node head
        cdef Wide term
        cdef Py_ssize_t block, e
        cdef double share, count
        try:
            log_total[0] = log_of(total[self.root].mass) if self.root else -INFINITY
            through[self.root] = 1
            for block in range(self.n_blocks - 1, -1, -1):
                self.block(block, &edges)
                for e in range(edges.count - 1, -1, -1):
                    edge = edges.first[e]
                    if through[edge.head] == 0:
                        continue
                    term = product(edge.weight, total[edge.left].mass, total[edge.right].mass)
                    share = in_units(term, total[edge.head].mass.exponent)
                    share /= total[edge.head].mass.mantissa
                    count = share * through[edge.head]
                    through[edge.left] += count
                    through[edge.right] += count
                    if counts:
                        counts[edge.rule] += count
                    head = self.nodes[edge.head]
                    if self.nodes[edge.left].start == head.start and (
                        self.nodes[edge.left].end == head.end
                    ):
                        above[edge.left] += share * above[edge.head]
                        above[edge.left] += count * (self.label[head.symbol] >= 0)
        finally:
            free(total)
        return 0

    def count_rules(self, double[::1] counts):
        """Add each edge's expected count to ``counts[rule]``, and return the log total."""
        cdef double[:, ::1] flows = np.zeros((2, self.n_nodes))
        cdef double log_total
        if counts.shape[0] < self.rule_limit():
            raise ValueError("counts must have a place for each rule")
        with nogil:
            self.flow(&flows[0, 0], &flows[1, 0], &counts[0], &log_total)
        return log_total

    def rule_limit(self):
        """A number above that of every rule in use."""
        cdef Py_ssize_t e
        cdef int limit = 1
        for e in range(self.n_edges):
            limit = max(limit, self.edges[e].rule + 1)
        return limit

    def marginals(self, const int[::1] labels=None):
        """The labelled parts, as rows of start, end and label, and as rows of two expectations:
        how often the part occurs, and how many labels are above it over the same words.

        ``labels`` replaces the symbols' own."""
        labels = self.label if labels is None else labels
        if labels.shape[0] != self.label.shape[0]:
            raise ValueError("each symbol needs a label")
        parts_array = np.empty((self.n_nodes, 3), np.int32)
        values_array = np.zeros((self.n_nodes, 2))
        cdef int[:, ::1] parts = parts_array
        cdef double[:, ::1] values = values_array
        cdef double* through = <double*> zeroed(2 * self.n_nodes, sizeof(double))
        cdef double* above = through + self.n_nodes
        cdef double log_total
        cdef Py_ssize_t number, row, first = 0, rows = 0
        cdef Node node
        cdef int label
        try:
            with nogil:
                self.flow(through, above, NULL, &log_total)
                for number in range(1, self.n_nodes):
                    node = self.nodes[number]
                    label = labels[node.symbol]
                    if label < 0 or through[number] == 0:
                        continue
                    if rows and (parts[first, 0] != node.start or parts[first, 1] != node.end):
                        first = rows
                    row = first
                    while row < rows and parts[row, 2] != label:
                        row += 1
                    rows = max(rows, row + 1)
                    parts[row, 0], parts[row, 1], parts[row, 2] = node.start, node.end, label
                    values[row, 0] += through[number]
                    values[row, 1] += above[number]
                for row in range(rows):
                    values[row, 1] /= values[row, 0]
        finally:
            free(through)
        return parts_array[:rows].copy(), values_array[:rows].copy()

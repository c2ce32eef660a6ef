"""Builds a sentence's forest bottom-up, from the items that pruning and constraints allow."""

from libc.stdlib cimport free

from semiparse.core.chart.cells cimport CLOSED, FORBIDDEN, cell_number
from semiparse.core.chart.forest cimport Edge, Edges, Forest, add_edge, reserve, zeroed

import numpy as np

from semiparse.core.chart.rules import ints, offsets


cdef extern from *:
    """
    #ifdef _MSC_VER
    #include <intrin.h>
    static int lowest_bit(unsigned x) { unsigned long i; _BitScanForward(&i, x); return i; }
    #else
    #define lowest_bit __builtin_ctz
    #endif
    """
    int lowest_bit(unsigned) nogil


cdef struct Rule:
    int parent, group, right, number  # the group is the parent's
    double weight

cdef struct Item:
    int symbol, node

cdef struct Cell:  # two runs of items: left children and right children
    int start, end, first_node
    Py_ssize_t lefts, rights, stop


cdef class Index:
    """`Rules`, sorted for the builder. ``group`` maps each symbol to its column of ``keep``."""

    cdef object rules
    cdef int symbols, spoken, lexical, root, groups, count
    cdef const int[::1] label, group, is_right, binary_start, unary_start, silent_left
    cdef Rule[::1] binary, unary, silent

    def __init__(self, rules, group=None):
        self.rules, self.label, self.count = rules, rules.label, len(rules.parent)
        self.symbols, self.spoken = len(rules.label), rules.spoken
        self.lexical, self.root = rules.lexical, rules.root
        group = ints(np.arange(self.spoken) if group is None else group)
        if len(group) != self.spoken or group.min() < 0:
            raise ValueError("each symbol that covers words needs a group")
        self.group, self.groups = group, group.max() + 1
        binary, unary, silent = rules.by_kind()
        left, right = rules.left[binary], rules.right[binary]

        self.is_right = ints(np.bincount(right, minlength=self.spoken) > 0)
        self.binary_start = offsets(left, self.spoken)
        self.binary = self._records(binary[np.argsort(left, kind="stable")])
        self.unary_start = offsets(rules.left[unary], self.spoken)
        self.unary = self._records(unary[np.argsort(rules.left[unary], kind="stable")])
        self.silent, self.silent_left = self._records(silent), rules.left[silent]

    def _records(self, const int[::1] numbers):
        fields = [(name, np.int32) for name in ("parent", "group", "right", "number")]
        table = np.empty(len(numbers), [*fields, ("weight", np.float64)])
        cdef Rule[::1] records = table
        cdef const int[::1] parent = self.rules.parent, right = self.rules.right
        cdef const double[::1] weight = self.rules.weight
        cdef int i, r, group
        for i in range(numbers.shape[0]):
            r = numbers[i]
            group = self.group[parent[r]] if parent[r] < self.spoken else 0
            records[i] = Rule(parent[r], group, right[r], r, weight[r])
        return table


cdef class Chart(Forest):
    """The forest of one sentence.

    ``emissions`` has the weight of each lexical symbol at each word; their counts follow those of
    the rules, row by row. ``keep`` is as `Dense.keep` gives it. Past ``most_edges``, edges are
    made again whenever they are needed, so that memory stays quadratic in the sentence's length.
    """

    cdef Index index
    cdef const double[:, ::1] emissions
    cdef const unsigned char[:, ::1] keep
    cdef const int[::1] row, wanted
    cdef const int[:, ::1] marks
    cdef int n
    cdef bint pruned, constrained
    cdef readonly bint stored
    cdef Cell* cells
    cdef Py_ssize_t* cell_of_block
    cdef Item* items
    cdef Py_ssize_t n_items, item_room
    cdef int* silent_node
    cdef int* right_node
    # The cell at hand. A key is a symbol, then the bits that its unary chain has set.
    cdef Cell* cell
    cdef const int* cell_marks
    cdef int bits, next_node
    cdef int* node_at
    cdef unsigned* pending
    cdef Item* finished

    def __init__(
        self, Index index not None, emissions, keep=None, constraints=None, most_edges=1 << 21
    ):
        Forest.__init__(self, index.label)
        self.index, self.emissions, self.keep = index, emissions, keep
        self.n, self.stored = len(emissions), True
        self.pruned, self.constrained = keep is not None, constraints is not None
        cdef Py_ssize_t cells = <Py_ssize_t> self.n * (self.n + 1) // 2, keys = index.spoken
        cdef Py_ssize_t limit = most_edges
        fits = self.emissions.shape[1] == index.lexical
        if self.pruned:
            fits &= self.keep.shape[0] == cells and self.keep.shape[1] > index.groups
        if self.constrained:
            self.row, self.marks = constraints.row, constraints.marks
            self.wanted = constraints.wanted
            fits &= len(self.row) == cells and self.marks.shape[1] == len(index.rules.names)
            keys <<= int(constraints.wanted.max()).bit_length()
        if not fits:
            raise ValueError("the emissions, the pruning or the constraints do not fit the chart")
        with nogil:
            self.cells = <Cell*> zeroed(cells, sizeof(Cell))
            self.cell_of_block = <Py_ssize_t*> zeroed(cells + 1, sizeof(Py_ssize_t))
            self.silent_node = <int*> zeroed(index.symbols, sizeof(int))
            self.right_node = <int*> zeroed(index.spoken, sizeof(int))
            self.finished = <Item*> zeroed(index.spoken, sizeof(Item))
            self.node_at = <int*> zeroed(keys, sizeof(int))
            self.pending = <unsigned*> zeroed(keys // 32 + 1, sizeof(unsigned))
            self.fill(limit)
            if self.stored:
                self.trim()
                self.release()
        if self.stored:
            self.emissions = self.keep = self.row = None

    def __dealloc__(self):
        self.release()

    cdef void release(self) noexcept nogil:
        free(self.cells)
        free(self.cell_of_block)
        free(self.items)
        free(self.silent_node)
        free(self.right_node)
        free(self.finished)
        free(self.node_at)
        free(self.pending)
        self.cells, self.cell_of_block, self.items, self.finished = NULL, NULL, NULL, NULL
        self.silent_node, self.right_node, self.node_at, self.pending = NULL, NULL, NULL, NULL

    def rule_limit(self):
        return self.index.count + self.n * self.index.lexical

    cdef int fill(self, Py_ssize_t most_edges) except -1 nogil:
        cdef int width, start, count, i
        cdef Py_ssize_t cell
        self.silent_edges()
        self.end_block()
        for width in range(1, self.n + 1):
            for start in range(self.n - width + 1):
                cell = cell_number(self.n, start, width)
                if self.pruned and not self.keep[cell, self.keep.shape[1] - 1]:
                    continue
                if self.constrained and self.row[cell] == CLOSED:
                    continue
                if self.n_edges > most_edges or not self.stored:
                    self.stored, self.n_edges = False, 0
                self.cells[cell] = Cell(start, start + width, self.n_nodes, 0, 0, 0)
                count = self.cell_edges(cell)
                if self.n_nodes > self.cell.first_node:
                    self.offer(count)
                    self.cell_of_block[self.n_blocks] = cell
                    self.end_block()
                for i in range(count if width == self.n else 0):
                    if self.finished[i].symbol == self.index.root:
                        self.root = self.finished[i].node
        return 0

    cdef int block(self, Py_ssize_t number, Edges* edges) except -1 nogil:
        if self.stored:
            return Forest.block(self, number, edges)
        self.n_edges = 0
        if number:
            self.cell_edges(self.cell_of_block[number])
        else:
            self.silent_edges()
        edges[0] = Edges(self.edges, self.n_edges)
        return 0

    cdef int silent_edges(self) except -1 nogil:
        cdef int r, left, right
        cdef Rule rule
        for r in range(self.index.silent.shape[0]):
            rule = self.index.silent[r]
            left, right = self.silent(self.index.silent_left[r]), self.silent(rule.right)
            if left >= 0 and right >= 0:
                if not self.silent_node[rule.parent]:
                    self.silent_node[rule.parent] = self.add_node(0, 0, rule.parent)
                add_edge(
                    self, Edge(self.silent_node[rule.parent], left, right, rule.number, rule.weight)
                )
        return 0

    cdef inline int silent(self, int symbol) noexcept nogil:
        """The node of a silent symbol: 0 for no symbol, -1 if it has no derivation."""
        return 0 if symbol < 0 else self.silent_node[symbol] or -1

    cdef inline int join(self, int symbol, int seen, Edge edge) except -1 nogil:
        """Add an edge to the node of a symbol in the cell at hand."""
        cdef int key, label
        if self.cell_marks:
            label = self.label[symbol]
            if label >= 0:
                if self.cell_marks[label] == FORBIDDEN:
                    return 0
                seen |= self.cell_marks[label]
        key = symbol << self.bits | seen
        if not self.node_at[key]:
            if self.next_node == self.n_nodes:
                self.add_node(self.cell.start, self.cell.end, symbol)
            self.node_at[key] = self.next_node
            self.next_node += 1
            self.pending[key >> 5] |= 1u << (key & 31)
        edge.head = self.node_at[key]
        return add_edge(self, edge)

    cdef int cell_edges(self, Py_ssize_t cell) except -1 nogil:
        """Add a cell's edges, and return how many items it leaves in ``finished``."""
        cdef const unsigned char* keep = &self.keep[cell, 0] if self.pruned else NULL
        cdef int start = self.cells[cell].start, end = self.cells[cell].end
        cdef int wanted = 0, symbol, middle, number
        cdef double weight
        self.cell, self.next_node, self.bits = self.cells + cell, self.cells[cell].first_node, 0
        if self.constrained:
            self.cell_marks, wanted = &self.marks[self.row[cell], 0], self.wanted[self.row[cell]]
            while wanted >> self.bits:
                self.bits += 1
        for symbol in range(self.index.lexical if end - start == 1 else 0):
            weight = self.emissions[start, symbol]
            if weight > 0 and (not keep or keep[self.index.group[symbol]]):
                number = self.index.count + start * self.index.lexical + symbol
                self.join(symbol, 0, Edge(0, 0, 0, number, weight))
        for middle in range(start + 1, end):
            self.binary_edges(
                self.cells + cell_number(self.n, start, middle - start),
                self.cells + cell_number(self.n, middle, end - middle),
                keep,
            )
        return self.unary_edges(keep, wanted)

    cdef inline int binary_edges(
        self, const Cell* left, const Cell* right, const unsigned char* keep
    ) except -1 nogil:
        if left.lefts == left.rights or right.rights == right.stop:
            return 0
        cdef Py_ssize_t i
        cdef int r, node
        cdef const int* start = &self.index.binary_start[0]
        cdef const Rule* rules = &self.index.binary[0]
        cdef const Item* items = self.items
        cdef int* right_node = self.right_node
        for i in range(right.rights, right.stop):
            right_node[items[i].symbol] = items[i].node
        for i in range(left.lefts, left.rights):
            for r in range(start[items[i].symbol], start[items[i].symbol + 1]):
                node = right_node[rules[r].right]
                if node and (not keep or keep[rules[r].group]):
                    self.join(
                        rules[r].parent, 0,
                        Edge(0, items[i].node, node, rules[r].number, rules[r].weight),
                    )
        for i in range(right.rights, right.stop):
            right_node[items[i].symbol] = 0
        return 0

    cdef int unary_edges(self, const unsigned char* keep, int wanted) except -1 nogil:
        """Visit the cell's nodes by rising key, so that each is whole before it is used."""
        cdef int word, key, symbol, seen, node, r, right, count = 0
        cdef const Rule* rule
        for word in range((self.index.spoken << self.bits) // 32 + 1):
            while self.pending[word]:
                key = word * 32 + lowest_bit(self.pending[word])
                self.pending[word] &= self.pending[word] - 1
                symbol, seen = key >> self.bits, key & ((1 << self.bits) - 1)
                node, self.node_at[key] = self.node_at[key], 0
                if seen == wanted:
                    self.finished[count] = Item(symbol, node)
                    count += 1
                for r in range(self.index.unary_start[symbol], self.index.unary_start[symbol + 1]):
                    rule = &self.index.unary[r]
                    if not keep or keep[rule.group]:
                        right = self.silent(rule.right)
                        if right >= 0:
                            self.join(
                                rule.parent, seen, Edge(0, node, right, rule.number, rule.weight)
                            )
        return count

    cdef int offer(self, int count) except -1 nogil:
        """List the finished items that wider cells can use."""
        cdef Py_ssize_t at = self.n_items
        cdef int i, symbol
        reserve(<void**> &self.items, &self.item_room, at + 2 * count, sizeof(Item))
        self.cell.lefts = at
        for i in range(count):
            symbol = self.finished[i].symbol
            if self.index.binary_start[symbol] < self.index.binary_start[symbol + 1]:
                self.items[at] = self.finished[i]
                at += 1
        self.cell.rights = at
        for i in range(count):
            if self.index.is_right[self.finished[i].symbol]:
                self.items[at] = self.finished[i]
                at += 1
        self.cell.stop = self.n_items = at
        return 0

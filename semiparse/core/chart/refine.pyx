"""Expands a coarse forest into a fine one, top-down.

This suits a fine grammar whose symbols only remember what was generated before them (ancestors,
earlier siblings): a fine parent and a coarse rule then make at most one fine rule, and no node is
built that the root cannot reach. On the way down, a node's probability is dealt out among its edges
by their fine weights times their children's coarse inside weights, and unlikely edges are dropped.
"""

from libc.stdlib cimport free

from semiparse.core.chart.forest cimport (
    Edge, Edges, Forest, Node, Total, Wide, add_edge, in_units, prefetch, product, reserve, zeroed,
)

import numpy as np

from semiparse.core.chart.rules import ints, offsets


cdef struct Rule:
    int left, right, number
    double weight  # zero if there is no such fine rule

cdef struct Item:  # a fine node
    int coarse, symbol
    int next  # another item of the same coarse node, or 0
    int node  # in the fine forest, once it has an edge there
    double probability

cdef struct Option:  # a coarse edge into the node at hand
    int left, right, place
    double mass  # of its children, as a share of the node's; words are left out
    double score  # for the item at hand


cdef class Refinement:
    """The fine rule for each fine parent and coarse rule. ``group`` maps symbols to coarse ones."""

    cdef const int[::1] label, first, place
    cdef Rule[::1] rules
    cdef int root, lexical, count, coarse_lexical

    def __init__(self, fine, coarse, group):
        group = np.append(group, -1).astype(np.int64)  # NONE maps to itself
        if fine.silent or coarse.silent or group[fine.root] != coarse.root:
            raise ValueError("the grammars must have the same root, and no silent symbols")
        lexical = np.arange(fine.spoken) < fine.lexical
        if ((group[: fine.spoken] < coarse.lexical) != lexical).any():
            raise ValueError("lexical symbols must refine lexical symbols")
        size = coarse.spoken + 1
        keys = (coarse.parent.astype(np.int64) * size + coarse.left) * size + coarse.right + 1
        order = np.argsort(keys)
        start = offsets(coarse.parent, coarse.spoken)
        self.place = ints(np.argsort(order) - start[coarse.parent])
        first = np.concatenate([[0], np.cumsum(np.diff(start)[group[: fine.spoken]])])
        self.first, self.label = ints(first), fine.label
        self.root, self.lexical = fine.root, fine.lexical
        self.count, self.coarse_lexical = len(fine.parent), coarse.lexical
        fields = [(name, np.int32) for name in ("left", "right", "number")]
        self.rules = np.zeros(
            first[len(first) - 1], np.dtype([*fields, ("weight", float)], align=True)
        )
        self._fill(fine, group, keys[order], start, size)

    def _fill(
        self, fine, const long long[::1] group, const long long[::1] keys, const int[::1] start,
        long long size,
    ):
        cdef const int[::1] parent = fine.parent, left = fine.left, right = fine.right
        cdef const double[::1] weight = fine.weight
        cdef int r, low, high, middle
        cdef long long key
        cdef Rule* rule
        for r in range(self.count):
            key = (group[parent[r]] * size + group[left[r]]) * size
            key += group[right[r]] + 1 if right[r] >= 0 else 0
            low, high = start[group[parent[r]]], start[group[parent[r]] + 1]
            while high - low > 1:
                middle = (low + high) // 2
                low, high = (middle, high) if keys[middle] <= key else (low, middle)
            if low == high or keys[low] != key:
                raise ValueError(f"fine rule {r} refines no coarse rule")
            rule = &self.rules[self.first[parent[r]] + low - start[group[parent[r]]]]
            if rule.weight:
                raise ValueError(f"fine rule {r} has the parent and the coarse rule of another")
            rule[0] = Rule(left[r], right[r], r, weight[r])

    def expand(self, Forest coarse not None, const double[:, ::1] emissions, double threshold):
        """The fine forest of a coarse `Chart`. Each node keeps at least its likeliest edge."""
        cdef Forest fine = Forest(self.label)
        cdef Expansion expansion = Expansion()
        if coarse.root:
            if (
                emissions.shape[0] != coarse.nodes[coarse.root].end
                or emissions.shape[1] != self.lexical
            ):
                raise ValueError("the emissions do not fit the forest")
            expansion.table, expansion.coarse, expansion.threshold = self, coarse, threshold
            expansion.emissions = emissions
            with nogil:
                expansion.descend()
                expansion.emit(fine)
        return fine


cdef class Expansion:
    cdef Refinement table
    cdef Forest coarse
    cdef const double[:, ::1] emissions
    cdef double threshold
    cdef Total* inside
    cdef int* first_item  # for each coarse node
    cdef int* last_edge  # for each coarse node, counted from 1 in its block
    cdef int* earlier_edge
    cdef int* slots  # a hash table of items
    cdef Item* items
    cdef Edge* edges  # between items, parents first
    cdef Option* options
    cdef Py_ssize_t n_items, n_edges, n_slots, item_room, edge_room, option_room, earlier_room

    def __dealloc__(self):
        free(self.inside)
        free(self.first_item)
        free(self.earlier_edge)
        free(self.slots)
        free(self.items)
        free(self.edges)
        free(self.options)

    cdef inline int* slot(self, int coarse, int symbol) noexcept nogil:
        cdef size_t at = (<unsigned> coarse * 2654435761u + <unsigned> symbol * 2246822519u) >> 6
        cdef int* slot
        while True:
            slot = self.slots + (at & (self.n_slots - 1))
            if not slot[0] or (
                self.items[slot[0]].coarse == coarse and self.items[slot[0]].symbol == symbol
            ):
                return slot
            at += 1

    cdef inline int reach(self, int coarse, int symbol, double probability) except -1 nogil:
        """Add probability to an item, which is made if it is new."""
        cdef int number
        cdef int* slot
        if 2 * self.n_items >= self.n_slots:
            free(self.slots)
            self.slots, self.n_slots = NULL, max(4 * self.n_slots, 4096)
            self.slots = <int*> zeroed(self.n_slots, sizeof(int))
            reserve(<void**> &self.items, &self.item_room, self.n_slots // 2, sizeof(Item))
            for number in range(1, self.n_items):
                self.slot(self.items[number].coarse, self.items[number].symbol)[0] = number
        slot = self.slot(coarse, symbol)
        if not slot[0]:
            self.items[self.n_items] = Item(coarse, symbol, self.first_item[coarse], 0, 0)
            slot[0] = self.first_item[coarse] = self.n_items
            self.n_items += 1
        self.items[slot[0]].probability += probability
        return slot[0]

    cdef int descend(self) except -1 nogil:
        cdef Edges edges
        cdef Py_ssize_t block, e
        cdef int head
        self.inside = self.coarse.totals()
        self.first_item = <int*> zeroed(2 * self.coarse.n_nodes, sizeof(int))
        self.last_edge = self.first_item + self.coarse.n_nodes
        self.n_items = 1
        self.reach(self.coarse.root, self.table.root, 1.0)
        for block in range(self.coarse.n_blocks - 1, -1, -1):
            self.coarse.block(block, &edges)
            reserve(<void**> &self.earlier_edge, &self.earlier_room, edges.count, sizeof(int))
            reserve(<void**> &self.options, &self.option_room, edges.count, sizeof(Option))
            for e in range(edges.count):
                head = edges.first[e].head
                self.earlier_edge[e], self.last_edge[head] = self.last_edge[head], e + 1
            for e in range(edges.count - 1, -1, -1):
                head = edges.first[e].head
                if self.last_edge[head] == e + 1 and self.first_item[head]:
                    self.split_node(head, edges.first)
        return 0

    cdef inline const Rule* rules_of(self, int item) noexcept nogil:
        return &self.table.rules[self.table.first[self.items[item].symbol]]

    cdef inline bint is_word(self, int node) noexcept nogil:
        return self.coarse.nodes[node].symbol < self.table.coarse_lexical

    cdef inline Wide mass(self, int node) noexcept nogil:
        return Wide(1, 0) if self.is_word(node) else self.inside[node].mass

    cdef inline double emission(self, int node, int symbol) noexcept nogil:
        if 0 <= symbol < self.table.lexical:
            return self.emissions[self.coarse.nodes[node].start, symbol]
        return 1.0

    cdef int split_node(self, int head, const Edge* edges) except -1 nogil:
        cdef int e = self.last_edge[head], item = self.first_item[head], count = 0, symbol
        cdef const Edge* edge
        cdef Wide whole = self.inside[head].mass
        cdef double mass
        while e and not self.is_word(head):
            edge = edges + e - 1
            mass = in_units(
                product(1.0, self.mass(edge.left), self.mass(edge.right)), whole.exponent
            )
            self.options[count] = Option(
                edge.left, edge.right, self.table.place[edge.rule], mass / whole.mantissa, 0
            )
            count, e = count + 1, self.earlier_edge[e - 1]
        while item:  # the table is too large for the cache, so ask for all of it at once
            for e in range(count):
                prefetch(self.rules_of(item) + self.options[e].place)
            item = self.items[item].next
        item = self.first_item[head]
        while item:
            reserve(<void**> &self.edges, &self.edge_room, self.n_edges + count + 1, sizeof(Edge))
            symbol = self.items[item].symbol
            if count:
                self.split_item(item, count)
            else:
                e = self.table.count + self.coarse.nodes[head].start * self.table.lexical + symbol
                self.edges[self.n_edges] = Edge(item, 0, 0, e, self.emission(head, symbol))
                self.n_edges += 1
            item = self.items[item].next
        return 0

    cdef inline int split_item(self, int item, int count) except -1 nogil:
        cdef const Rule* rules = self.rules_of(item)
        cdef const Rule* rule
        cdef Option* option
        cdef double total = 0, best = 0, scale, least
        cdef int i, left, right
        for i in range(count):
            option = self.options + i
            rule = rules + option.place
            option.score = option.mass * rule.weight * self.emission(option.left, rule.left)
            option.score *= self.emission(option.right, rule.right) if option.right else 1.0
            total, best = total + option.score, max(best, option.score)
        if total == 0:
            return 0
        scale = self.items[item].probability / total
        least = min(self.threshold / scale, best)
        for i in range(count):
            option = self.options + i
            if option.score >= least and option.score > 0:
                rule = rules + option.place
                left = self.reach(option.left, rule.left, option.score * scale)
                right = option.right and self.reach(option.right, rule.right, option.score * scale)
                self.edges[self.n_edges] = Edge(item, left, right, rule.number, rule.weight)
                self.n_edges += 1
        return 0

    cdef int emit(self, Forest fine) except -1 nogil:
        """Copy the edges, children first, but for those that lead to a dead end."""
        cdef Py_ssize_t e
        cdef Edge edge
        cdef Item* head
        cdef Node node
        cdef int block = -1
        self.items[0].node = 0
        reserve(<void**> &fine.edges, &fine.edge_room, self.n_edges // 2 + 1, sizeof(Edge))
        for e in range(self.n_edges - 1, -1, -1):
            edge = self.edges[e]
            if (edge.left and not self.items[edge.left].node) or (
                edge.right and not self.items[edge.right].node
            ):
                continue
            head = self.items + edge.head
            if not head.node:
                node = self.coarse.nodes[head.coarse]
                if node.block != block:
                    fine.end_block()
                    block = node.block
                head.node = fine.add_node(node.start, node.end, head.symbol)
            edge.head, edge.left = head.node, self.items[edge.left].node
            edge.right = self.items[edge.right].node
            add_edge(fine, edge)
        fine.end_block()
        fine.root = self.items[1].node
        return 0

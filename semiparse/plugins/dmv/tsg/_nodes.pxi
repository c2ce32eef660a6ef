# A dependency tree of n words as 5n - 2 nodes of the split-head grammar, numbered from the top:
#
#     TOP      -> FIRST[h, left] FIRST[h, right]
#     FIRST[h] -> stop | MORE[h]                 LATER[h] -> stop | MORE[h]
#     MORE[h]  -> FIRST[d, outer] LINK[h, d]     LINK[h, d] -> FIRST[d, inner] LATER[h]


cdef enum:
    TOP = 0
    FIRST = 1
    LATER = 2
    MORE = 3
    LINK = 4

TYPES = 5

cdef struct Piece:
    int64_t symbol
    int rule, left, right
    int customers, tables, first_table

cdef struct Node:
    int64_t symbol
    int type, rule, place  # its rule's place among the weights
    int below[2]
    int first, last  # its matches
    int seat, piece, restaurant
    double base  # the weight of a new fragment here. It and the matches' are shares of the inside
    double chance  # of the fragment that begins here, under the base distribution

cdef struct Match:
    int piece
    double weight

cdef struct Tree:
    Node* nodes
    Match* matches
    int size, room, n
    const int* kind
    const int* heads


cdef class _Work:
    """Room for two trees."""

    cdef Tree old, new

    def __cinit__(self, int n):
        self.old.nodes = <Node*> malloc(10 * n * sizeof(Node))
        if not self.old.nodes:
            raise MemoryError
        self.new.nodes, self.old.n, self.new.n = self.old.nodes + 5 * n, n, n

    def __dealloc__(self):
        free(self.old.nodes)
        free(self.old.matches)
        free(self.new.matches)


cdef _Work _room_for(const int[:, ::1] kind, const int[:, ::1] heads, const int[:, ::1] seats):
    cdef Py_ssize_t size = kind.shape[0], n = kind.shape[1]
    if not 0 < n <= 1000 or heads.shape[0] != size or heads.shape[1] != n:
        raise ValueError("the heads do not fit the words")
    if seats is not None and (seats.shape[0] != size or seats.shape[1] != 5 * n - 2):
        raise ValueError("the seats do not fit the words")
    return _Work(n)


cdef class _Grammar:
    """Makes the nodes, for words of so many kinds."""

    cdef int kinds

    cdef int add(self, Tree* t, int type, int side, int h, int d) noexcept nogil:
        cdef Node* node = t.nodes + t.size
        node.symbol = ((<int64_t> h * self.kinds + d) * 2 + side) * 8 + type
        node.type, node.rule, node.place, node.below[0], node.below[1] = type, 0, -1, -1, -1
        t.size += 1
        return t.size - 1

    cdef int half(self, Tree* t, int type, int h, int side, int d) noexcept nogil:
        """The nodes for h's dependents on one side, from word d inward."""
        cdef int kind = t.kind[h], kinds = self.kinds, more, link
        cdef int top = self.add(t, type, side, kind, 0), step = 1 - 2 * side
        while d != h and t.heads[d] != h + 1:
            d += step
        t.nodes[top].rule = d != h
        t.nodes[top].place = (
            kinds * (2 * kinds + 1) + 8 * kind + 4 * side + 2 * (type == LATER) + (d != h)
        )
        if d != h:
            more = t.nodes[top].below[0] = self.add(t, MORE, side, kind, 0)
            t.nodes[more].rule = t.kind[d]
            t.nodes[more].place = kinds * (1 + 2 * kind + side) + t.kind[d]
            t.nodes[more].below[0] = self.half(t, FIRST, d, side, side * (t.n - 1))
            link = t.nodes[more].below[1] = self.add(t, LINK, side, kind, t.kind[d])
            t.nodes[link].below[0] = self.half(t, FIRST, d, 1 - side, (1 - side) * (t.n - 1))
            t.nodes[link].below[1] = self.half(t, LATER, h, side, d + step)
        return top

    cdef int build(self, Tree* t, const int* kind, const int* heads) except -1 nogil:
        cdef int root = 0, word, side
        t.kind, t.heads, t.size = kind, heads, 0
        for word in range(t.n):
            if not 0 <= kind[word] < self.kinds:
                raise ValueError("a word has no such kind")
            root = root if heads[word] else word
        if not heads[root]:
            self.add(t, TOP, 0, 0, 0)
            t.nodes[0].rule = t.nodes[0].place = kind[root]
            for side in range(2):
                t.nodes[0].below[side] = self.half(t, FIRST, root, side, side * (t.n - 1))
        if t.size != 5 * t.n - 2:
            raise ValueError("these heads are no tree")
        return 0

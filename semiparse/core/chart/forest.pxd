cdef struct Node:
    int start, end, symbol, block

cdef struct Edge:
    int head, left, right  # node 0 stands for no child
    int rule  # where its expected count goes
    double weight

cdef struct Wide:  # a number that cannot underflow: mantissa * 2 ** (256 * exponent)
    double mantissa
    int exponent

cdef struct Best:
    Wide mass
    int left, right

cdef struct Edges:
    const Edge* first
    Py_ssize_t count


cdef int reserve(void** items, Py_ssize_t* room, Py_ssize_t count, size_t size) except -1 nogil
cdef void* zeroed(Py_ssize_t count, size_t size) except NULL nogil
cdef double log_of(Wide x) noexcept nogil


cdef class Forest:
    cdef const int[::1] label
    cdef Node* nodes
    cdef Edge* edges
    cdef Py_ssize_t* block_end
    cdef readonly Py_ssize_t n_nodes, n_edges
    cdef Py_ssize_t n_blocks, node_room, edge_room, block_room
    cdef readonly int root
    cdef Best* best_of

    cdef int add_node(self, int start, int end, int symbol) except -1 nogil
    cdef int end_block(self) except -1 nogil
    cdef int trim(self) except -1 nogil
    cdef int block(self, Py_ssize_t number, Edges* edges) except -1 nogil
    cdef int find_best(self) except -1
    cdef int mark_used(self, int* used) except -1 nogil
    cdef int flow(self, double* through, double* above, double* counts, double* log_total) except -1 nogil


cdef inline int add_edge(Forest forest, Edge edge) except -1 nogil:
    if forest.n_edges == forest.edge_room:
        reserve(<void**> &forest.edges, &forest.edge_room, forest.n_edges + 1, sizeof(Edge))
    forest.edges[forest.n_edges] = edge
    forest.n_edges += 1
    return 0

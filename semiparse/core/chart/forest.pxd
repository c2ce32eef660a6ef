from libc.math cimport INFINITY, log


cdef extern from *:
    """
    #ifdef __GNUC__
    #define prefetch __builtin_prefetch
    #else
    #define prefetch(address)
    #endif
    """
    void prefetch(const void*) nogil


cdef struct Node:
    int start, end, symbol, block

cdef struct Edge:
    int head, left, right  # node 0 stands for no child
    int rule  # where its expected count goes
    double weight

cdef struct Wide:  # a number that cannot underflow: mantissa * 2 ** (256 * exponent)
    double mantissa
    int exponent

cdef struct Total:
    Wide mass

cdef struct Best:
    Wide mass
    int left, right, rule

cdef struct Edges:
    const Edge* first
    Py_ssize_t count


cdef int reserve(void** items, Py_ssize_t* room, Py_ssize_t count, size_t size) except -1 nogil
cdef void* zeroed(Py_ssize_t count, size_t size) except NULL nogil


# Wide numbers. Exponents move in large steps, so nearly every sum is of two plain doubles.

cdef extern from *:
    const double STEP "1.157920892373162e77"  # 2 ** 256


cdef inline Wide wide(double mantissa, int exponent) noexcept nogil:
    while mantissa < 1 / STEP and mantissa > 0:
        mantissa, exponent = mantissa * STEP, exponent - 1
    while STEP < mantissa < INFINITY:
        mantissa, exponent = mantissa / STEP, exponent + 1
    return Wide(mantissa, exponent)


cdef inline double in_units(Wide x, int exponent) noexcept nogil:
    while x.exponent < exponent and x.mantissa > 0:
        x = Wide(x.mantissa / STEP, x.exponent + 1)
    while x.exponent > exponent and x.mantissa < INFINITY:
        x = Wide(x.mantissa * STEP, x.exponent - 1)
    return x.mantissa


cdef inline Wide product(double weight, Wide a, Wide b) noexcept nogil:
    cdef Wide w = wide(weight, a.exponent + b.exponent)
    return wide(w.mantissa * a.mantissa * b.mantissa, w.exponent)


cdef inline double log_of(Wide x) noexcept nogil:
    return log(x.mantissa) + x.exponent * log(STEP)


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
    cdef Total* totals(self) except NULL nogil
    cdef int find_best(self) except -1
    cdef int mark_used(self, int* used) except -1 nogil
    cdef int flow(
        self, double* through, double* above, double* counts, double* log_total
    ) except -1 nogil


cdef inline int add_edge(Forest forest, Edge edge) except -1 nogil:
    if forest.n_edges == forest.edge_room:
        reserve(<void**> &forest.edges, &forest.edge_room, forest.n_edges + 1, sizeof(Edge))
    forest.edges[forest.n_edges] = edge
    forest.n_edges += 1
    return 0

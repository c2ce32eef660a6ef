# What the chart does for sentences that punctuation divides into fragments (`Boundaries`).
#
# Each half then has a stop and a go weight of its own, and a fence may shut out some of its terms.


cdef enum:
    LOOSE = 2


cdef inline Py_ssize_t decide_place(
    Chart* c, int lane, int tags, int h, int j, int side
) noexcept nogil:
    """Where the table has a half's decisions."""
    cdef int valence = 0 if j == h else 1 + c.tag[lane][j]
    return 2 * (<Py_ssize_t> (2 * c.kind[lane][h] + side) * (1 + tags // 2) + valence)


cdef inline Py_ssize_t child_place(
    Chart* c, int lane, int tags, int h, int d, int side
) noexcept nogil:
    """Where the table has an arc's two weights."""
    cdef int tag = c.tag[lane][d] + tags // 2 * (c.fragment[lane][h] != c.fragment[lane][d])
    return 2 * (<Py_ssize_t> (2 * c.kind[lane][h] + side) * tags + tag)


cdef void look_up_bounded(Chart* c, const Weights* weights, int h, int lane) noexcept nogil:
    cdef int n = c.n, j, side
    cdef const int* fragment = c.fragment[lane]
    cdef const real* pair
    cdef Py_ssize_t at
    each(c.root + h)[lane] = weights.root[c.kind[lane][h]]
    each(c.edge + 2 * h)[lane] = h == 0 or fragment[h - 1] != fragment[h]
    each(c.edge + 2 * h + 1)[lane] = h == n - 1 or fragment[h + 1] != fragment[h]
    for side in range(2):
        for j in range(h if side else 0, n if side else h + 1):
            at = cell(n, h, j, side)
            each(c.apart + at)[lane] = fragment[j] != fragment[h]
            pair = weights.decide + decide_place(c, lane, weights.tags, h, j, side)
            each(c.decide + 2 * at + STOP)[lane] = pair[STOP]
            each(c.decide + 2 * at + GO)[lane] = pair[GO]
            if j != h:
                pair = weights.child + child_place(c, lane, weights.tags, h, j, side)
                each(c.first + at)[lane], each(c.later + at)[lane] = pair[0], pair[1]


cdef void add_bounded(Chart* c, int lane, double weight, int tags, Counts* counts) noexcept nogil:
    cdef int n = c.n, h, j, side
    cdef double* pair
    cdef Py_ssize_t at
    for h in range(n):
        counts.root[c.kind[lane][h]] += weight * each(c.root + h)[lane]
        for side in range(2):
            for j in range(h if side else 0, n if side else h + 1):
                at = cell(n, h, j, side)
                pair = counts.decide + decide_place(c, lane, tags, h, j, side)
                pair[STOP] += weight * each(c.d_decide + 2 * at + STOP)[lane]
                pair[GO] += weight * each(c.d_decide + 2 * at + GO)[lane]
                if j != h:
                    pair = counts.child + child_place(c, lane, tags, h, j, side)
                    pair[0] += weight * each(c.first + at)[lane]
                    pair[1] += weight * each(c.later + at)[lane]


cdef inline lanes gate(Chart* c, int h, int d, int j, int side) noexcept nogil:
    """1 if the fence lets h's half end at j with d as its last dependent, and else 0.

    One word heads each fragment if every half that leaves its own ends at the edge of another. No
    other word has dependents outside if such a half's last dependent is outside too.
    """
    cdef lanes leaves = c.apart[cell(c.n, h, j, side)], allowed = c.edge[2 * j + side]
    if c.fence == LOOSE:
        allowed *= c.apart[cell(c.n, h, d, side)]
    return ONE - leaves + leaves * allowed


cdef inline lanes fenced(Semiring* s, Chart* c, int h, int j, int side) noexcept nogil:
    """An open half, from the terms that the fence allows."""
    cdef lanes half = ZERO, term
    cdef int d
    for d in range(h + 1 if side else j, j + 1 if side else h):
        term = c.arc[cell(c.n, h, d, side)] * c.closed[cell(c.n, d, j, side)]
        half = plus(s, half, term * gate(c, h, d, j, side))
    return half


cdef inline void unfenced(
    Semiring* s, Chart* c, lanes gradient, int h, int j, int side
) noexcept nogil:
    """The reverse of `fenced`."""
    cdef Py_ssize_t arc, rest
    cdef lanes passed
    cdef int d
    for d in range(h + 1 if side else j, j + 1 if side else h):
        arc, rest = cell(c.n, h, d, side), cell(c.n, d, j, side)
        passed = gradient * gate(c, h, d, j, side)
        c.d_arc[arc] = plus(s, c.d_arc[arc], passed * c.closed[rest])
        c.d_closed[rest] = plus(s, c.d_closed[rest], passed * c.arc[arc])

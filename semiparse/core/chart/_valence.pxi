# The cubic split-head chart for projective dependency trees with valence, in scaled weights.
#
# A SIMD lane is a sentence; all the sentences of a call have one length, and no lane's result
# depends on another's. A half is a head with its descendants on one side, out to a fringe word:
#
#     open[h, j]   = sum over d in (h, j] of arc[h, d] * closed[d, j]
#     closed[h, j] = open[h, j] * stop      going[h, j] = open[h, j] * go
#     arc[h, d]    = sum over k in [h, d) of going[h, k] * child * closed[d, k + 1], d's other half
#
# where stop, go and child depend on whether the half is still empty. Row h of a chart has the left
# halves at column j and the right halves at column j + 1. With boundaries, stop and go depend on
# the fringe word too.

from libc.math cimport INFINITY, NAN, fabs, log, pow
from libc.stdint cimport uint64_t
from libc.stdlib cimport free, malloc
from libc.string cimport memset

include "_lanes.pxi"


cdef extern from *:
    """
    static inline lanes greater(lanes a, lanes b) {
        REAL *x = (REAL*) &a, *y = (REAL*) &b;
        for (int i = 0; i < W; i++) x[i] = x[i] > y[i] ? x[i] : y[i];
        return a;
    }
    #define ONE (ZERO + 1)
    """
    lanes greater(lanes, lanes) nogil
    const lanes ONE


cdef enum:
    STOP = 0
    GO = 1

# A width whose halves sum to more than DRIFT, or less than its inverse, is scaled back to one.
# Beyond SAFE, what has underflowed could matter, and the lane is given up.
cdef real DRIFT = 2.0 ** (RANGE // 7)
cdef real SAFE = 2.0 ** (RANGE - 66)

cdef struct Sum:
    char unused

cdef struct Max:
    char unused

ctypedef fused Semiring:
    Sum
    Max

cdef struct Weights:
    const real* root  # [tag]
    const real* child  # [kind, side, tag, valence]
    const real* decide  # [kind, side, valence, STOP or GO]
    const real* distance
    int tags, farthest

cdef struct Counts:
    double* root
    double* child
    double* decide

cdef struct Chart:
    int n
    const int* kind[W]
    const int* tag[W]
    const int* fragment[W]
    bint bounded
    int fence
    const double* factors[W]
    double log_scale[W]
    lanes* first  # the weight of an arc to a head's nearest dependent; after `outside`, its count
    lanes* later  # and to any other
    lanes* root
    lanes* decide  # [word, side, valence, STOP or GO] or, with boundaries, [cell, STOP or GO]
    lanes* apart  # [cell]: whether the two words are in different fragments
    lanes* edge  # [word, side]: whether its fragment ends there
    lanes* arc
    lanes* going
    lanes* closed
    lanes* d_arc  # derivatives of log Z
    lanes* d_going
    lanes* d_closed
    lanes* d_decide  # expected counts
    lanes* spare
    lanes total


cdef inline lanes plus(Semiring* s, lanes a, lanes b) noexcept nogil:
    if Semiring is Max:
        return greater(a, b)
    else:
        return a + b


cdef inline lanes dot(
    Semiring* s, const lanes* a, Py_ssize_t a_step, const lanes* b, Py_ssize_t b_step, int count
) noexcept nogil:
    cdef lanes even = ZERO, odd = ZERO
    while count >= 2:
        even = plus(s, even, a[0] * b[0])
        odd = plus(s, odd, a[a_step] * b[b_step])
        a, b, count = a + 2 * a_step, b + 2 * b_step, count - 2
    if count:
        even = plus(s, even, a[0] * b[0])
    return plus(s, even, odd)


cdef inline lanes undot(
    Semiring* s, lanes gradient, const lanes* a, lanes* d_a, Py_ssize_t a_step,
    const lanes* b, lanes* d_b, Py_ssize_t b_step, int count,
) noexcept nogil:
    """The reverse of `dot`, whose value it also returns."""
    cdef lanes value = ZERO, x, y
    cdef Py_ssize_t i = 0, j = 0
    for _ in range(count):
        x, y = a[i], b[j]
        d_a[i] = plus(s, d_a[i], gradient * y)
        d_b[j] = plus(s, d_b[j], gradient * x)
        value = plus(s, value, x * y)
        i, j = i + a_step, j + b_step
    return value


cdef inline Py_ssize_t cell(int n, int head, int fringe, int side) noexcept nogil:
    return <Py_ssize_t> head * (n + 1) + fringe + side


cdef inline Py_ssize_t decision(Chart* c, int head, int fringe, int side) noexcept nogil:
    if c.bounded:
        return 2 * cell(c.n, head, fringe, side)
    return 8 * <Py_ssize_t> head + 4 * side + 2 * (fringe != head)


include "_valence_boundaries.pxi"


cdef void load(Chart* c, const Weights* weights) noexcept nogil:
    """Look up the sentences' weights, scaled so that those into each word sum to one."""
    cdef int n = c.n, lane, h, d, side, i
    cdef Py_ssize_t at
    cdef const real* row
    cdef const int* tag
    cdef lanes near
    cdef double product
    cdef real total
    for h in range(n):
        for lane in range(W):
            if c.bounded:
                look_up_bounded(c, weights, h, lane)
                continue
            tag = c.tag[lane]
            each(c.root + h)[lane] = weights.root[tag[h]]
            for i in range(8):
                each(c.decide + 8 * h + i)[lane] = weights.decide[8 * c.kind[lane][h] + i]
            for side in range(2):
                row = weights.child + <Py_ssize_t> (2 * c.kind[lane][h] + side) * 2 * weights.tags
                at = cell(n, h, 0, side)
                for d in range(h + 1 if side else 0, n if side else h):
                    each(c.first + at + d)[lane] = row[2 * tag[d]]
                    each(c.later + at + d)[lane] = row[2 * tag[d] + 1]
        if c.factors[0]:
            for lane in range(W):
                each(c.root + h)[lane] *= <real> c.factors[lane][cell(n, h, 0, 0)]
        c.spare[h] = c.root[h]
    for h in range(n):
        for d in range(n):
            if d != h:
                near = ONE * weights.distance[min(d - h if d > h else h - d, weights.farthest)]
                if c.factors[0]:
                    for lane in range(W):
                        each(&near)[lane] *= <real> c.factors[lane][cell(n, d, h, 1)]
                at = cell(n, h, d, d > h)
                c.first[at] *= near
                c.later[at] *= near
                c.spare[d] += c.first[at] + c.later[at]
    for lane in range(W):
        product, c.log_scale[lane] = 1, 0
        for d in range(n):
            total = each(c.spare + d)[lane]
            product *= total if 1 / SAFE < total < SAFE else NAN
            if not 1e-20 < product < 1e20:
                product, c.log_scale[lane] = 1, c.log_scale[lane] + log(product)
        c.log_scale[lane] += log(product)
    for d in range(n):
        c.spare[d] = ONE / c.spare[d]
        c.root[d] *= c.spare[d]
    for h in range(n):
        for d in range(n):
            if d != h:
                c.first[cell(n, h, d, d > h)] *= c.spare[d]
                c.later[cell(n, h, d, d > h)] *= c.spare[d]


cdef void recentre(Chart* c, int width, lanes size) noexcept nogil:
    """Where a width's size has drifted, give every arc a factor that brings it back to one."""
    cdef int n = c.n, lane, h, d
    cdef Py_ssize_t at
    cdef lanes factor = ONE
    cdef bint drifted = False
    cdef real x
    for lane in range(W):
        x = each(&size)[lane]
        if not 1 / DRIFT < x < DRIFT:
            if 1 / SAFE < x < SAFE:
                each(&factor)[lane], drifted = <real> pow(x, -1.0 / width), True
                c.log_scale[lane] -= (n - 1) * log(each(&factor)[lane])
            elif x != 0:  # known arcs may leave a width with no half at all
                c.log_scale[lane] = NAN
    if not drifted:
        return
    c.spare[0] = ONE
    for d in range(width):
        c.spare[d + 1] = c.spare[d] * factor
    for h in range(n):
        for d in range(n):
            if d != h:
                at = cell(n, h, d, d > h)
                c.first[at] *= factor
                c.later[at] *= factor
                if -width <= d - h <= width:
                    size = c.spare[d - h if d > h else h - d]
                    c.arc[at] *= size
                    c.going[at] *= size
                    c.closed[at] *= size


cdef inline lanes rooted(Chart* c, int h) noexcept nogil:
    return c.root[h] * c.closed[cell(c.n, h, 0, 0)] * c.closed[cell(c.n, h, c.n - 1, 1)]


cdef void inside(Semiring* s, Chart* c) noexcept nogil:
    cdef int n = c.n, width, h, j, side, step
    cdef Py_ssize_t at, home, other
    cdef lanes half, size
    for h in range(n):
        for side in range(2):
            c.closed[cell(n, h, h, side)] = c.decide[decision(c, h, h, side) + STOP]
            c.going[cell(n, h, h, side)] = c.decide[decision(c, h, h, side) + GO]
    for width in range(1, n):
        size = ZERO
        for side in range(2):
            step = 2 * side - 1
            for h in range(0 if side else width, n - width if side else n):
                j = h + step * width
                at, home = cell(n, h, j, side), cell(n, h, h, side)
                other = cell(n, j, h + step, 1 - side)
                c.arc[at] = plus(
                    s,
                    c.first[at] * c.going[home] * c.closed[other],
                    c.later[at]
                    * dot(s, c.going + home + step, step, c.closed + other + step, step, width - 1),
                )
                if c.fence:
                    half = fenced(s, c, h, j, side)
                else:
                    half = dot(
                        s, c.arc + home + step, step,
                        c.closed + cell(n, h + step, j, side), step * (n + 1), width,
                    )
                other = decision(c, h, j, side)
                c.closed[at] = half * c.decide[other + STOP]
                c.going[at] = half * c.decide[other + GO]
                size += half
        recentre(c, width, size)
    c.total = ZERO
    for h in range(n):
        c.total = plus(s, c.total, rooted(c, h))


cdef inline lanes decided(Semiring* s, Chart* c, int h, int j, int side) noexcept nogil:
    """Count a half's decisions, and return the derivative by the open half."""
    cdef Py_ssize_t at = cell(c.n, h, j, side), which = decision(c, h, j, side)
    c.d_decide[which + STOP] += c.d_closed[at] * c.closed[at]
    c.d_decide[which + GO] += c.d_going[at] * c.going[at]
    return plus(s, c.d_closed[at] * c.decide[which + STOP], c.d_going[at] * c.decide[which + GO])


cdef void outside(Semiring* s, Chart* c) noexcept nogil:
    """Replace each arc's weights by their expected counts, or by its best tree's share."""
    cdef int n = c.n, width, h, j, side, step
    cdef Py_ssize_t at, home, other
    cdef lanes gradient
    memset(c.d_arc, 0, (c.spare - c.d_arc) * sizeof(lanes))
    for h in range(n):
        at, other, gradient = cell(n, h, 0, 0), cell(n, h, n - 1, 1), c.root[h] / c.total
        c.d_closed[at], c.d_closed[other] = gradient * c.closed[other], gradient * c.closed[at]
        c.root[h] = rooted(c, h) / c.total
    for width in range(n - 1, 0, -1):
        for side in range(2):
            step = 2 * side - 1
            for h in range(0 if side else width, n - width if side else n):
                j = h + step * width
                at, home = cell(n, h, j, side), cell(n, h, h, side)
                other, gradient = cell(n, h + step, j, side), decided(s, c, h, j, side)
                if c.fence:
                    unfenced(s, c, gradient, h, j, side)
                else:
                    undot(
                        s, gradient, c.arc + home + step, c.d_arc + home + step, step,
                        c.closed + other, c.d_closed + other, step * (n + 1), width,
                    )
                other, gradient = cell(n, j, h + step, 1 - side), c.d_arc[at] * c.first[at]
                c.first[at] = gradient * undot(
                    s, gradient, c.going + home, c.d_going + home, 0,
                    c.closed + other, c.d_closed + other, 0, 1,
                )
                home, other, gradient = home + step, other + step, c.d_arc[at] * c.later[at]
                c.later[at] = gradient * undot(
                    s, gradient, c.going + home, c.d_going + home, step,
                    c.closed + other, c.d_closed + other, step, width - 1,
                )
    for h in range(n):
        for side in range(2):
            decided(s, c, h, h, side)


cdef void add_counts(Chart* c, int lane, double weight, int tags, Counts* counts) noexcept nogil:
    cdef int n = c.n, h, d, side, i
    cdef const int* tag = c.tag[lane]
    cdef Py_ssize_t at
    cdef double* row
    if c.bounded:
        add_bounded(c, lane, weight, tags, counts)
        return
    for h in range(n):
        counts.root[tag[h]] += weight * each(c.root + h)[lane]
        row = counts.decide + 8 * c.kind[lane][h]
        for i in range(8):
            row[i] += weight * each(c.d_decide + 8 * h + i)[lane]
        for side in range(2):
            row = counts.child + <Py_ssize_t> (2 * c.kind[lane][h] + side) * 2 * tags
            at = cell(n, h, 0, side)
            for d in range(h + 1 if side else 0, n if side else h):
                row[2 * tag[d]] += weight * each(c.first + at + d)[lane]
                row[2 * tag[d] + 1] += weight * each(c.later + at + d)[lane]


cdef void write_marginals(Chart* c, int lane, bint best, double* out) noexcept nogil:
    cdef int n = c.n, h, d
    cdef real first, later
    for d in range(n):
        out[cell(n, d, 0, 0)] = each(c.root + d)[lane]
        for h in range(n):
            if h != d:
                first = each(c.first + cell(n, h, d, d > h))[lane]
                later = each(c.later + cell(n, h, d, d > h))[lane]
                out[cell(n, d, h, 1)] = max(first, later) if best else first + later


include "_valence_trace.pxi"


def sweep(
    tables, const int[:, ::1] kind, const int[:, ::1] tag, const double[:, :, ::1] factors,
    const double[::1] weight, double[::1] log_totals, bint best, counts,
    double[:, :, ::1] marginals, int[:, ::1] heads, const uint64_t[::1] seeds,
    const int[:, ::1] fragment, int fence,
):
    """Do each sentence whose log total is NaN, and leave it so where that cannot be done safely.

    `projective` has checked the shapes. Counts are added, and each other array is filled.
    """
    cdef const real[::1] root, child, decide, distance
    cdef double[::1] root_counts, child_counts, decide_counts
    root, child, decide, distance = tables
    cdef Weights weights = Weights(
        &root[0], &child[0], &decide[0], &distance[0], root.shape[0], distance.shape[0] - 1
    )
    cdef Counts totals = Counts(NULL, NULL, NULL)
    if counts is not None:
        root_counts, child_counts, decide_counts = counts
        totals = Counts(&root_counts[0], &child_counts[0], &decide_counts[0])
    cdef int n = tag.shape[1], used, lane
    cdef Py_ssize_t cells = <Py_ssize_t> n * (n + 1), following = 0, s, pair
    cdef Py_ssize_t number[W]
    cdef real total
    cdef unsigned mode = get_mode()
    cdef Chart c
    c.bounded, c.fence = fragment is not None, fence
    cdef Py_ssize_t pairs = cells if c.bounded else 4 * n, extra = c.bounded * (cells + 2 * n)
    cdef char* memory = <char*> malloc((8 * cells + 4 * pairs + extra + 2 * n + 1) * sizeof(lanes))
    if not memory:
        raise MemoryError
    c.n, c.first = n, <lanes*> (memory + -(<size_t> memory) % sizeof(lanes))
    c.later, c.arc, c.going = c.first + cells, c.first + 2 * cells, c.first + 3 * cells
    c.closed, c.root, c.decide = c.first + 4 * cells, c.first + 5 * cells, c.first + 5 * cells + n
    c.d_arc = c.decide + 2 * pairs
    c.d_going, c.d_closed, c.d_decide = c.d_arc + cells, c.d_arc + 2 * cells, c.d_arc + 3 * cells
    c.spare = c.d_decide + 2 * pairs
    c.apart = c.spare + n
    c.edge = c.apart + c.bounded * cells
    with nogil:
        set_mode(mode | FLUSH_TO_ZERO)
        while following < tag.shape[0]:
            used = 0
            while used < W and following < tag.shape[0]:
                if log_totals[following] != log_totals[following]:
                    number[used], used = following, used + 1
                following += 1
            if not used:
                break
            for lane in range(W):
                s = number[min(lane, used - 1)]
                c.kind[lane], c.tag[lane] = &kind[s, 0], &tag[s, 0]
                c.factors[lane] = NULL
                if c.bounded:
                    c.fragment[lane] = &fragment[s, 0]
                if factors is not None:
                    c.factors[lane] = &factors[s, 0, 0]
            load(&c, &weights)
            if best:
                inside(<Max*> NULL, &c)
            else:
                inside(<Sum*> NULL, &c)
            for lane in range(used):
                s, total = number[lane], each(&c.total)[lane]
                if 1 / SAFE < total < SAFE:
                    log_totals[s] = log(total) + c.log_scale[lane]
                if heads is not None and log_totals[s] == log_totals[s]:
                    trace(&c, lane, best, 0 if seeds is None else seeds[s], &heads[s, 0])
            # Only the outside pass can show that a sum in single precision has lost too much.
            if not totals.root and marginals is None and (best or sizeof(real) == 8):
                continue
            if best:
                outside(<Max*> NULL, &c)
            else:
                outside(<Sum*> NULL, &c)
            for lane in range(used):
                s, total = number[lane], 0
                for pair in range(pairs):
                    total += each(c.d_decide + 2 * pair + STOP)[lane]
                # Each half stops once, unless the two passes lost different things.
                if not (total < INFINITY if best else fabs(total / (2 * n) - 1) < 1e-4):
                    log_totals[s] = NAN
                if log_totals[s] == log_totals[s]:
                    if totals.root:
                        add_counts(&c, lane, weight[s], weights.tags, &totals)
                    if marginals is not None:
                        write_marginals(&c, lane, best, &marginals[s, 0, 0])
        set_mode(mode)
    free(memory)

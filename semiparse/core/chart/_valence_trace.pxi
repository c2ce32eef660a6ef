# Reads one tree out of a filled chart: the best, or a random one, each as likely as its weight.


cdef struct Trace:
    Chart* chart
    int lane
    bint best, random
    uint64_t state
    int* heads
    double mass  # of the choices so far or, for the best, of the greatest
    int ties, choice


cdef inline double uniform(Trace* t) noexcept nogil:
    """SplitMix64."""
    t.state += 0x9E3779B97F4A7C15ULL
    cdef uint64_t z = (t.state ^ (t.state >> 30)) * 0xBF58476D1CE4E5B9ULL
    z = (z ^ (z >> 27)) * 0x94D049BB133111EBULL
    return ((z ^ (z >> 31)) >> 11) / 9007199254740992.0


cdef inline void offer(Trace* t, int choice, double mass) noexcept nogil:
    cdef double slack = 1 + (1e-5 if sizeof(real) == 4 else 1e-12)
    cdef bint taken = t.mass == 0
    if not t.best:
        t.mass += mass
        taken |= uniform(t) * t.mass < mass
    elif taken or mass > t.mass * slack:
        t.mass, t.ties, taken = mass, 1, True
    elif t.random and mass * slack >= t.mass:
        t.ties += 1
        taken = uniform(t) * t.ties < 1
    if taken:
        t.choice = choice


cdef inline int chosen(Trace* t) noexcept nogil:
    t.mass = 0
    return t.choice


cdef inline double value(Trace* t, lanes* chart, int head, int fringe, int side) noexcept nogil:
    return each(chart + cell(t.chart.n, head, fringe, side))[t.lane]


cdef void trace_half(Trace* t, int h, int j, int side) noexcept nogil:
    cdef Chart* c = t.chart
    cdef int step = 2 * side - 1, d, k
    cdef lanes allowed
    while j != h:
        for k in range(1, step * (j - h) + 1):
            d = h + step * k
            if c.fence:
                allowed = gate(c, h, d, j, side)
                if not each(&allowed)[t.lane]:
                    continue
            offer(t, d, value(t, c.arc, h, d, side) * value(t, c.closed, d, j, side))
        d = chosen(t)
        t.heads[d] = h + 1
        trace_half(t, d, j, side)
        for k in range(step * (d - h)):
            j = h + step * k
            offer(
                t, j,
                value(t, c.later if k else c.first, h, d, side)
                * value(t, c.going, h, j, side) * value(t, c.closed, d, j + step, 1 - side),
            )
        j = chosen(t)
        trace_half(t, d, j + step, 1 - side)


cdef void trace(Chart* c, int lane, bint best, uint64_t seed, int* heads) noexcept nogil:
    """With a seed of 0, the first of several best trees is taken."""
    cdef Trace t = Trace(c, lane, best, seed != 0, seed, heads, 0, 0, 0)
    cdef lanes whole
    cdef int h
    for h in range(c.n):
        whole = rooted(c, h)
        offer(&t, h, each(&whole)[lane])
    h = chosen(&t)
    heads[h] = 0
    trace_half(&t, h, 0, 0)
    trace_half(&t, h, c.n - 1, 1)

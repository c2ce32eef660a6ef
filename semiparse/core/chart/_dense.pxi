# Inside-outside over every symbol of every cell, in scaled probabilities.
#
# A SIMD lane is a start position: the cells of one width are independent, and for each split their
# children lie side by side in the rows of narrower widths. So one sentence fills the lanes, and its
# result never depends on its batch. Each cell holds numbers that sum to about one, and a power of
# two. The outside chart holds the derivative of log Z by each of those numbers.

from libc.math cimport INFINITY, NAN, frexp, ldexp, log
from libc.stdlib cimport calloc, free

from semiparse.core.chart.cells cimport CLOSED, cell_number

include "_lanes.pxi"


cdef enum:
    DEAD = -(1 << 28)  # the exponent of a closed cell
    LAST_HALVING = 1100

cdef real halvings[LAST_HALVING + 1]
cdef int _k
for _k in range(LAST_HALVING + 1):
    halvings[_k] = <real> ldexp(1.0, -_k)


cdef struct Sparse:  # rules by parent: each adds a weight times the value at an index
    const int* start
    const int* index
    const real* weight
    lanes* counts


cdef inline lanes gather(const Sparse* rules, int r, int end, const lanes* x) noexcept nogil:
    cdef lanes a = ZERO, b = ZERO, c = ZERO, d = ZERO
    while r + 4 <= end:
        a += rules.weight[r] * x[rules.index[r]]
        b += rules.weight[r + 1] * x[rules.index[r + 1]]
        c += rules.weight[r + 2] * x[rules.index[r + 2]]
        d += rules.weight[r + 3] * x[rules.index[r + 3]]
        r += 4
    while r < end:
        a += rules.weight[r] * x[rules.index[r]]
        r += 1
    return (a + b) + (c + d)


cdef inline void scatter(
    Sparse rules, int first, int end, lanes gradient, const lanes* x, lanes* dx
) noexcept nogil:
    """The reverse of `gather`."""
    cdef int r
    for r in range(first, end):
        dx[rules.index[r]] += rules.weight[r] * gradient
    if rules.counts:
        for r in range(first, end):
            rules.counts[r] += rules.weight[r] * gradient * x[rules.index[r]]


cdef const int* int_data(const int[::1] values):
    return &values[0] if values.shape[0] else NULL


cdef Sparse sparse(rules):
    cdef size_t weight = rules.weight.ctypes.data
    return Sparse(int_data(rules.start), int_data(rules.source), <real*> weight, NULL)


cdef struct Side:  # the symbols that are left children, or right ones; the narrow come first
    const int* symbol
    int count, narrow


cdef Side side(symbols, narrow):
    return Side(int_data(symbols), len(symbols), np.searchsorted(symbols, narrow))


cdef struct Grammar:
    int symbols, lexical, narrow, root, quads
    Side left, right
    const int* quad  # five places in those lists: one left child and four right ones
    Sparse binary  # over pairs of children, four for each quad
    Sparse unary
    const int* unary_wide  # where each parent's rules from narrow children end


cdef struct Chart:
    Grammar g
    int n
    real* inside
    real* outside
    Py_ssize_t* base  # for each width, where symbol 0's row would start
    int* exponent  # for each width and start
    int* shift  # the part of that exponent which came from normalising
    const int* row  # constraints, or NULL
    const double* factors
    # The W cells at hand:
    int width, start, first, valid
    lanes* value
    lanes* gradient
    lanes* before  # the constraints' factors
    lanes* after
    lanes* scale  # for each split, what brings it to the common exponent
    lanes* left
    lanes* right
    lanes* d_left
    lanes* d_right
    lanes* pair
    lanes* d_pair


cdef inline int padded(int count) noexcept nogil:
    return (count + W - 1) // W * W


cdef inline lanes* at(Chart* c, real* chart, int width, int symbol, int start) noexcept nogil:
    return <lanes*> (chart + c.base[width] + <Py_ssize_t> symbol * padded(c.n - width + 1) + start)


cdef inline Py_ssize_t slot(Chart* c, int width, int start) noexcept nogil:
    return <Py_ssize_t> width * (c.n + W) + start


cdef inline Py_ssize_t cell(Chart* c, int lane) noexcept nogil:
    return cell_number(c.n, c.start + lane, c.width)


cdef void move_to(Chart* c, int width, int start) noexcept nogil:
    cdef int lane, symbol, row
    cdef const double* factors
    c.width, c.start = width, start
    c.first = c.g.narrow if width > 1 else 0
    c.valid = min(<int> W, c.n - width + 1 - start)
    if c.row:
        for lane in range(W):
            row = max(c.row[cell(c, lane)], 0) if lane < c.valid else 0
            factors = c.factors + <Py_ssize_t> row * 2 * c.g.symbols
            for symbol in range(c.first, c.g.symbols):
                each(c.before + symbol)[lane] = factors[symbol]
                each(c.after + symbol)[lane] = factors[c.g.symbols + symbol]


cdef inline void move_side(
    Chart* c, const Side* side, lanes* copies, int width, int start, lanes scale, bint backwards
) noexcept nogil:
    """Copy one split's children of one side from the chart, or add their gradients to it."""
    cdef real* row = each(at(c, c.outside if backwards else c.inside, width, 0, start))
    cdef Py_ssize_t stride = padded(c.n - width + 1), step = c.width, i
    cdef const int* symbol = side.symbol
    for i in range(side.narrow if width > 1 else 0, side.count):
        if backwards:
            (<lanes*> (row + symbol[i] * stride))[0] += copies[i * step] * scale
            copies[i * step] = ZERO
        else:
            copies[i * step] = (<lanes*> (row + symbol[i] * stride))[0] * scale


cdef void load_children(Chart* c, int* top) noexcept nogil:
    """Copy the children of every split, scaled to each lane's greatest exponent ``top``."""
    cdef int width = c.width, start = c.start, k, lane
    cdef const int* a
    cdef const int* b
    for lane in range(W):
        top[lane] = 2 * DEAD
    for k in range(1, width):
        a, b = c.exponent + slot(c, k, start), c.exponent + slot(c, width - k, start + k)
        for lane in range(W):
            top[lane] = max(top[lane], a[lane] + b[lane])
    for k in range(1, width):
        a, b = c.exponent + slot(c, k, start), c.exponent + slot(c, width - k, start + k)
        c.scale[k] = ZERO
        for lane in range(c.valid):
            each(c.scale + k)[lane] = halvings[min(top[lane] - a[lane] - b[lane], LAST_HALVING)]
        move_side(c, &c.g.left, c.left + k, k, start, c.scale[k], False)
        move_side(c, &c.g.right, c.right + k, width - k, start + k, ZERO + <real> 1, False)


cdef void pair_children(Chart* c, bint backwards) noexcept nogil:
    """Sum each pair of children over the splits, or pass the pairs' gradients back to them."""
    cdef int width = c.width, q, k, first, last, r0, r1, r2, r3, l
    cdef const int* quad
    cdef lanes p0, p1, p2, p3, x
    cdef lanes* left = c.left
    cdef lanes* right = c.right
    cdef lanes* d_left = c.d_left
    cdef lanes* d_right = c.d_right
    cdef lanes* pair
    for q in range(c.g.quads):
        quad = c.g.quad + 5 * q
        first = width - 1 if quad[1] < c.g.right.narrow else 1
        last = 1 if quad[0] < c.g.left.narrow else width - 1
        l = quad[0] * width
        r0, r1, r2, r3 = quad[1] * width, quad[2] * width, quad[3] * width, quad[4] * width
        if backwards:
            pair = c.d_pair + 4 * q
            p0, p1, p2, p3 = pair[0], pair[1], pair[2], pair[3]
            for k in range(first, last + 1):
                x = left[l + k]
                d_left[l + k] += (p0 * right[r0 + k] + p1 * right[r1 + k]) + (
                    p2 * right[r2 + k] + p3 * right[r3 + k]
                )
                d_right[r0 + k] += p0 * x
                d_right[r1 + k] += p1 * x
                d_right[r2 + k] += p2 * x
                d_right[r3 + k] += p3 * x
            pair[0] = pair[1] = pair[2] = pair[3] = ZERO
        else:
            p0 = p1 = p2 = p3 = ZERO
            for k in range(first, last + 1):
                x = left[l + k]
                p0 += x * right[r0 + k]
                p1 += x * right[r1 + k]
                p2 += x * right[r2 + k]
                p3 += x * right[r3 + k]
            pair = c.pair + 4 * q
            pair[0], pair[1], pair[2], pair[3] = p0, p1, p2, p3


cdef void load_words(Chart* c, const double* emissions, int* top) noexcept nogil:
    cdef int lane, symbol
    cdef double most
    cdef const double* weights
    for symbol in range(c.g.lexical):
        c.value[symbol] = ZERO
    for lane in range(c.valid):
        weights = emissions + <Py_ssize_t> (c.start + lane) * c.g.lexical
        most = 1e-300
        for symbol in range(c.g.lexical):
            most = max(most, weights[symbol])
        frexp(most, top + lane)
        most = ldexp(1.0, -top[lane])
        for symbol in range(c.g.lexical):
            each(c.value + symbol)[lane] = <real> (weights[symbol] * most)


cdef inline int first_unary(Chart* c, int symbol) noexcept nogil:
    return c.g.unary_wide[symbol] if c.width > 1 else c.g.unary.start[symbol]


cdef void inside_cells(Chart* c, const double* emissions) noexcept nogil:
    cdef int top[16]
    cdef int symbol, lane, shift
    cdef lanes value, total = ZERO, norm = ZERO
    cdef const int* binary = c.g.binary.start
    cdef Py_ssize_t here = slot(c, c.width, c.start)
    if c.width == 1:
        load_words(c, emissions, top)
    else:
        load_children(c, top)
        pair_children(c, False)
    for symbol in range(c.first, c.g.symbols):
        value = c.value[symbol] if symbol < c.g.lexical else ZERO
        if c.width > 1:
            value = gather(&c.g.binary, binary[symbol], binary[symbol + 1], c.pair)
            if c.row:
                value *= c.before[symbol]
        value += gather(&c.g.unary, first_unary(c, symbol), c.g.unary.start[symbol + 1], c.value)
        if c.row:
            value *= c.after[symbol]
        c.value[symbol] = value
        total += value
    for lane in range(c.valid):
        if top[lane] < DEAD // 2 or (c.row and c.row[cell(c, lane)] == CLOSED):
            c.exponent[here + lane] = DEAD
        else:
            frexp(each(&total)[lane] + halvings[<int> RANGE], &shift)
            c.exponent[here + lane] = top[lane] + shift
            c.shift[here + lane] = shift
            each(&norm)[lane] = <real> ldexp(1.0, -shift)
    for symbol in range(c.first, c.g.symbols):
        at(c, c.inside, c.width, symbol, c.start)[0] = c.value[symbol] * norm


cdef double outside_cells(
    Chart* c, double threshold, unsigned char* keep, double* word_counts
) noexcept nogil:
    """Returns the sum of the derivatives, which bounds the harm of numbers flushed to zero."""
    cdef int top[16]
    cdef int width = c.width, start = c.start, symbol, lane, k
    cdef lanes gradient, posterior = ZERO, exposure = ZERO, norm = ZERO
    cdef double most = 0, exposed = 0
    cdef const int* binary = c.g.binary.start
    cdef Py_ssize_t here = slot(c, width, start)
    cdef unsigned char* flags
    for symbol in range(c.first, c.g.symbols):
        c.value[symbol] = at(c, c.inside, width, symbol, start)[0]
        c.gradient[symbol] = at(c, c.outside, width, symbol, start)[0]
        posterior += c.value[symbol] * c.gradient[symbol]
        exposure += c.gradient[symbol]
    for lane in range(c.valid):
        if c.exponent[here + lane] != DEAD:
            each(&norm)[lane] = <real> ldexp(1.0, -c.shift[here + lane])
            exposed += <double> each(&exposure)[lane] * (1.0 + <double> each(&norm)[lane])
        most = max(most, each(&posterior)[lane])
    if most < threshold * 0.01:  # nothing below these cells owes enough to them to matter
        return exposed

    for symbol in range(c.g.symbols - 1, c.first - 1, -1):
        gradient = c.gradient[symbol] * c.after[symbol] if c.row else c.gradient[symbol]
        scatter(
            c.g.unary, first_unary(c, symbol), c.g.unary.start[symbol + 1],
            gradient, c.value, c.gradient,
        )
    for lane in range(c.valid):
        if keep and each(&posterior)[lane] >= threshold:
            flags = keep + cell(c, lane) * (c.g.symbols + 1)
            flags[c.g.symbols] = True
            for symbol in range(c.first, c.g.symbols):
                flags[symbol] = (
                    each(c.value + symbol)[lane] * each(c.gradient + symbol)[lane] > threshold
                )
        if word_counts and width == 1:
            for symbol in range(c.g.lexical):
                word_counts[<Py_ssize_t> (start + lane) * c.g.lexical + symbol] = (
                    each(c.value + symbol)[lane] * each(c.gradient + symbol)[lane]
                )
    if width == 1:
        return exposed

    load_children(c, top)
    if c.g.binary.counts:
        pair_children(c, False)
    for symbol in range(c.first, c.g.symbols):
        gradient = c.gradient[symbol] * norm
        if c.row:
            gradient *= c.before[symbol] * c.after[symbol]
        scatter(c.g.binary, binary[symbol], binary[symbol + 1], gradient, c.pair, c.d_pair)
    pair_children(c, True)
    for k in range(1, width):
        move_side(c, &c.g.left, c.d_left + k, k, start, c.scale[k], True)
        move_side(c, &c.g.right, c.d_right + k, width - k, start + k, ZERO + <real> 1, True)
    return exposed


cdef double both_passes(
    Chart* c, const double* emissions, double threshold, unsigned char* keep, double* word_counts
) noexcept nogil:
    cdef int n = c.n, width, block
    cdef double total, exposed = 0
    for width in range(1, n + 1):
        for block in range((n - width) // W + 1):
            move_to(c, width, block * W)
            inside_cells(c, emissions)
    total = each(at(c, c.inside, n, c.g.root, 0))[0] if c.g.root >= c.first else 0
    if total == 0:
        return -INFINITY
    each(at(c, c.outside, n, c.g.root, 0))[0] = <real> (1 / total)
    for width in range(n, 0, -1):
        for block in range((n - width) // W + 1):
            move_to(c, width, block * W)
            exposed += outside_cells(c, threshold, keep, word_counts)
    if not exposed < ldexp(1.0, RANGE - 10):
        return NAN
    return log(total) + c.exponent[slot(c, n, 0)] * log(2.0)


cdef inline lanes* take(lanes** free_space, Py_ssize_t count) noexcept nogil:
    free_space[0] += count
    return free_space[0] - count


cdef void add_counts(const Sparse* rules, const int[::1] number, double[::1] counts) noexcept nogil:
    cdef int r, lane
    for r in range(number.shape[0]):
        for lane in range(W):
            counts[number[r]] += each(rules.counts + r)[lane]


cdef class Sweep:
    """A `dense.Plan`, bound to this instruction set."""

    cdef Grammar g
    cdef object plan
    cdef const int[::1] binary_numbers, unary_numbers

    def __init__(self, plan):
        self.plan = plan
        self.binary_numbers, self.unary_numbers = plan.binary.number, plan.unary.number
        self.g = Grammar(
            plan.symbols, plan.lexical, plan.narrow, plan.root, len(plan.quads) // 5,
            side(plan.left, plan.narrow), side(plan.right, plan.narrow), int_data(plan.quads),
            sparse(plan.binary), sparse(plan.unary), int_data(plan.unary_wide),
        )

    def run(
        self,
        const double[:, ::1] emissions,
        const int[::1] row,
        const double[:, :, ::1] factors,
        double threshold,
        unsigned char[:, ::1] keep,
        double[::1] rule_counts,
        double[:, ::1] word_counts,
    ):
        """log Z; -inf if it came to zero; NaN if numbers left the safe range."""
        cdef Chart c
        cdef int n = emissions.shape[0], width, first
        cdef Py_ssize_t size = 0, slots = <Py_ssize_t> (n + 1) * (n + W)
        cdef Py_ssize_t lefts = n * self.g.left.count, rights = n * self.g.right.count
        cdef bint counting = rule_counts is not None
        cdef Py_ssize_t binaries = len(self.binary_numbers), unaries = len(self.unary_numbers)
        cdef unsigned char* flags = &keep[0, 0] if keep is not None else NULL
        cdef double* words = &word_counts[0, 0] if counting else NULL
        cdef char* memory = NULL
        cdef lanes* space
        cdef double result
        cdef unsigned mode
        c.g, c.n = self.g, n
        c.row = &row[0] if row is not None else NULL
        c.factors = &factors[0, 0, 0] if row is not None else NULL
        c.base = <Py_ssize_t*> calloc(n + 1, sizeof(Py_ssize_t))
        c.exponent = <int*> calloc(2 * slots, sizeof(int))
        try:
            if not c.base or not c.exponent:
                raise MemoryError
            c.shift = c.exponent + slots
            for width in range(1, n + 1):
                first = c.g.narrow if width > 1 else 0
                c.base[width] = size - <Py_ssize_t> first * padded(n - width + 1)
                size += <Py_ssize_t> (c.g.symbols - first) * padded(n - width + 1)
            size = size // W + 1  # a load may run past the last row
            with nogil:
                memory = <char*> calloc(
                    2 * size + 4 * c.g.symbols + 8 * c.g.quads + counting * (binaries + unaries)
                    + 2 * lefts + 2 * rights + n + 1,
                    sizeof(lanes),
                )
                if not memory:
                    with gil:
                        raise MemoryError
                space = <lanes*> (memory + (-<size_t> memory) % sizeof(lanes))
                c.inside, c.outside = each(take(&space, size)), each(take(&space, size))
                c.value, c.gradient = take(&space, c.g.symbols), take(&space, c.g.symbols)
                c.before, c.after = take(&space, c.g.symbols), take(&space, c.g.symbols)
                c.pair, c.d_pair = take(&space, 4 * c.g.quads), take(&space, 4 * c.g.quads)
                c.left, c.d_left = take(&space, lefts), take(&space, lefts)
                c.right, c.d_right = take(&space, rights), take(&space, rights)
                c.scale = take(&space, n)
                if counting:
                    c.g.binary.counts, c.g.unary.counts = take(&space, binaries), space
                mode = get_mode()
                set_mode(mode | FLUSH_TO_ZERO)
                result = both_passes(&c, &emissions[0, 0], threshold, flags, words)
                set_mode(mode)
                if counting and result > -INFINITY:
                    add_counts(&c.g.binary, self.binary_numbers, rule_counts)
                    add_counts(&c.g.unary, self.unary_numbers, rule_counts)
            return result
        finally:
            free(memory)
            free(c.base)
            free(c.exponent)

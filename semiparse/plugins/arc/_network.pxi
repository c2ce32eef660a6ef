# The layers of the network. Every width is a multiple of 32, and network.py checks the shapes.
# A sum is always taken in one order, so that no sentence depends on the rest of its batch.

include "../../core/chart/_lanes.pxi"

from libc.math cimport fabs, sqrtf
from libc.stdint cimport int8_t
from libc.string cimport memcpy

ctypedef fused Entry:
    float
    int8_t


cdef inline void four_rows(
    const float** a, Py_ssize_t step, int depth, const float* b, int stride, float** c
) noexcept nogil:
    """c += a @ b, for four rows and two vectors of columns."""
    cdef const float* a0 = a[0]
    cdef const float* a1 = a[1]
    cdef const float* a2 = a[2]
    cdef const float* a3 = a[3]
    cdef lanes l0 = (<lanes*> c[0])[0], r0 = (<lanes*> c[0])[1]
    cdef lanes l1 = (<lanes*> c[1])[0], r1 = (<lanes*> c[1])[1]
    cdef lanes l2 = (<lanes*> c[2])[0], r2 = (<lanes*> c[2])[1]
    cdef lanes l3 = (<lanes*> c[3])[0], r3 = (<lanes*> c[3])[1]
    cdef lanes left, right
    cdef Py_ssize_t k = 0
    for _ in range(depth):
        left, right = (<lanes*> b)[0], (<lanes*> b)[1]
        l0, r0 = l0 + left * a0[k], r0 + right * a0[k]
        l1, r1 = l1 + left * a1[k], r1 + right * a1[k]
        l2, r2 = l2 + left * a2[k], r2 + right * a2[k]
        l3, r3 = l3 + left * a3[k], r3 + right * a3[k]
        b, k = b + stride, k + step
    (<lanes*> c[0])[0], (<lanes*> c[0])[1] = l0, r0
    (<lanes*> c[1])[0], (<lanes*> c[1])[1] = l1, r1
    (<lanes*> c[2])[0], (<lanes*> c[2])[1] = l2, r2
    (<lanes*> c[3])[0], (<lanes*> c[3])[1] = l3, r3


def product(
    const float[:, :] a, const float[:, :] b, float[:, ::1] c, const float[::1] bias=None
):
    """c += a @ b, or c = a @ b + bias. Either factor may be a transposed view."""
    cdef int rows = a.shape[0], depth = a.shape[1], block, column, i, r, k
    if (b.shape[0], c.shape[0], c.shape[1]) != (depth, rows, b.shape[1]) or c.shape[1] % 32:
        raise ValueError("the matrices do not fit each other")
    cdef bint biased = bias is not None
    if not (rows and depth):
        return
    cdef float[::1] memory = np.zeros((depth + 1) * 2 * W + 16, np.float32)
    cdef float* panel = <float*> ((<size_t> &memory[0] + 63) & ~<size_t> 63)
    cdef const float* sources[4]
    cdef float* targets[4]
    with nogil:
        for block in range((rows + 255) // 256):
            for column in range(c.shape[1] // (2 * W)):
                for k in range(depth):
                    if b.strides[1] == 4:
                        memcpy(panel + k * 2 * W, &b[k, column * 2 * W], 8 * W)
                    else:
                        for i in range(2 * W):
                            panel[k * 2 * W + i] = b[k, column * 2 * W + i]
                for i in range(256 * block, min(256 * block + 256, rows), 4):
                    for r in range(4):
                        sources[r] = &a[min(i + r, rows - 1), 0]
                        targets[r] = (
                            &c[i + r, column * 2 * W] if i + r < rows else panel + depth * 2 * W
                        )
                        if biased:
                            memcpy(targets[r], &bias[column * 2 * W], 8 * W)
                    four_rows(sources, a.strides[1] // 4, depth, panel, 2 * W, targets)


cdef inline void recurrence(
    const float** sources, const float* weights, int depth, int width, float** targets
) noexcept nogil:
    cdef int column, r
    for column in range(width // (2 * W)):
        four_rows(sources, 1, depth, weights + column * 2 * W, width, targets)
        for r in range(4):
            targets[r] += 2 * W


cdef inline float tanh(float x) noexcept nogil:
    """A Padé approximant, within 0.0001."""
    x = min(max(x, <float> -4.97), <float> 4.97)
    cdef float s = x * x
    return (
        x * (<float> 135135 + s * (<float> 17325 + s * (<float> 378 + s)))
        / (<float> 135135 + s * (<float> 62370 + s * (<float> 3150 + s * <float> 28)))
    )


cdef inline void cell(
    int size, float* gates, const float* earlier, float* state, float* output
) noexcept nogil:
    """An LSTM cell that admits as much as it forgets. The gates become their tanh."""
    cdef int j
    cdef float half = 0.5, new
    for j in range(3 * size):
        gates[j] = tanh(gates[j])
    for j in range(size):
        new = gates[2 * size + j]
        state[j] = new + (half + half * gates[j]) * (earlier[j] - new)
    for j in range(size):
        output[j] = (half + half * gates[size + j]) * state[j]


cdef inline void cell_back(
    int size, float* gates, const float* earlier, const float* state, const float* slope,
    float* carried,
) noexcept nogil:
    """The gates become their gradients. ``carried`` is that of the state, and moves back a step."""
    cdef int j
    cdef float half = 0.5, one = 1, gate, new, keep
    for j in range(size):
        gate = gates[size + j]
        carried[j] += slope[j] * (half + half * gate)
        gates[size + j] = slope[j] * state[j] * half * (one - gate * gate)
    for j in range(size):
        gate, new = gates[j], gates[2 * size + j]
        keep = half + half * gate
        gates[j] = carried[j] * (earlier[j] - new) * half * (one - gate * gate)
        gates[2 * size + j] = carried[j] * (one - keep) * (one - new * new)
        carried[j] *= keep


def recur(
    const int[::1] starts, const Py_ssize_t[::1] order, const float[:, :, ::1] weights,
    float[:, :, ::1] gates, float[:, :, ::1] states, float[:, :, ::1] outputs, bint back,
):
    """Both directions of a layer, four sentences at a time. ``order`` has the longest first.

    Going ``back``, the weights are transposed, and the outputs are their gradients.
    """
    cdef int size = states.shape[2], side, group, r, t, step, longest, word, way
    cdef float[:, ::1] spare = np.zeros((6, 3 * size), np.float32)  # carried, nothing, waste
    cdef int[4] first, length
    cdef const float* sources[4]
    cdef float* targets[4]
    cdef const float* earlier
    cdef unsigned mode = get_mode()
    with nogil:
        set_mode(mode | FLUSH_TO_ZERO)
        for side in range(2):
            way = 1 - 2 * side
            for group in range(0, order.shape[0], 4):
                for r in range(4):
                    length[r] = 0
                    memcpy(&spare[r, 0], &spare[4, 0], 4 * size)
                    if group + r < order.shape[0]:
                        t = order[group + r]
                        first[r], length[r] = starts[t + side] - side, starts[t + 1] - starts[t]
                longest = length[0]
                for step in range(longest):
                    t = longest - 1 - step if back else step
                    for r in range(4):
                        sources[r], targets[r] = &spare[4, 0], &spare[5, 0]
                        if t >= length[r]:
                            continue
                        word = first[r] + way * t
                        earlier = &states[word - way, side, 0] if t else &spare[4, 0]
                        if back:
                            cell_back(
                                size, &gates[word, side, 0], earlier, &states[word, side, 0],
                                &outputs[word, side, 0], &spare[r, 0],
                            )
                            if t:
                                sources[r] = &gates[word, side, 0]
                                targets[r] = &outputs[word - way, side, 0]
                        else:
                            cell(
                                size, &gates[word, side, 0], earlier, &states[word, side, 0],
                                &outputs[word, side, 0],
                            )
                            if t + 1 < length[r]:
                                sources[r] = &outputs[word, side, 0]
                                targets[r] = &gates[word + way, side, 0]
                    if step + 1 < longest:
                        recurrence(
                            sources, &weights[side, 0, 0], weights.shape[1], weights.shape[2],
                            targets,
                        )
        set_mode(mode)


def embed(const Entry[:, ::1] table, const int[:, ::1] rows, const float[:, ::1] shares):
    """For each word, the weighted sum of some rows of a table."""
    result = np.zeros((rows.shape[0], table.shape[1]), np.float32)
    cdef float[:, ::1] out = result
    cdef int word, f, j, size = table.shape[1]
    cdef const Entry* row
    cdef float* target
    cdef float share
    with nogil:
        for word in range(rows.shape[0]):
            for f in range(rows.shape[1]):
                row, share, target = &table[rows[word, f], 0], shares[word, f], &out[word, 0]
                for j in range(size):
                    target[j] += share * row[j]
    return result


def embed_back(
    float[:, ::1] table, float[::1] squares, const int[:, ::1] rows, const float[:, ::1] shares,
    const float[:, ::1] slopes, float rate,
):
    """AdaGrad, with one step size for each row."""
    cdef int word, f, j, size = table.shape[1]
    cdef float square, share
    cdef const float* slope
    cdef float* row
    with nogil:
        for word in range(rows.shape[0]):
            slope = &slopes[word, 0]
            square = dot(slope, slope, size)
            for f in range(rows.shape[1]):
                if shares[word, f]:
                    row, share = &table[rows[word, f], 0], shares[word, f]
                    squares[rows[word, f]] += square * share * share
                    share *= rate / sqrtf(squares[rows[word, f]])
                    for j in range(size):
                        row[j] -= share * slope[j]


cdef inline float dot(const float* a, const float* b, int size) noexcept nogil:
    cdef lanes sums = ZERO
    cdef float total = 0
    cdef int j
    for j in range(size // W):
        sums += (<lanes*> a)[j] * (<lanes*> b)[j]
    for j in range(W):
        total += each(&sums)[j]
    return total


include "_arc_layer.pxi"


def adam(
    float[::1] weights, float[::1] slopes, float[:, ::1] moments, float rate, float first,
    float second, float shrink,
):
    """One step, with these shares of the new gradient in the two moments. It clears the slopes."""
    cdef Py_ssize_t i
    cdef float* weight = &weights[0]
    cdef float* slope = &slopes[0]
    cdef float* mean = &moments[0, 0]
    cdef float* square = &moments[1, 0]
    cdef unsigned mode = get_mode()
    with nogil:
        set_mode(mode | FLUSH_TO_ZERO)
        for i in range(weights.shape[0]):
            mean[i] += first * (slope[i] - mean[i])
            square[i] += second * (slope[i] * slope[i] - square[i])
            weight[i] = shrink * weight[i] - rate * mean[i] / sqrtf(square[i] + <float> 1e-10)
            slope[i] = 0
        set_mode(mode)

# The network's hidden layer for each arc. _network.pxi includes this.

from semiparse.plugins.arc.distance cimport distance


cdef struct Ends:  # an arc's hidden layer is the ReLU of the sum of these three
    float* dependent
    float* head
    float* distance


cdef inline Ends ends_of(
    const float* words, const float* distances, int size, int word, int position, int head
) noexcept nogil:
    """Each word has a row as a dependent, then one as a head. The root's is in ``distances``."""
    cdef Ends ends
    ends.dependent = <float*> words + 2 * size * <Py_ssize_t> word
    ends.distance = <float*> distances + size * distance(position, head)
    ends.head = <float*> distances + size
    if head:
        ends.head = ends.dependent + size * (2 * (head - position) + 1)
    return ends


cdef inline void hidden(Ends ends, int size, float* out) noexcept nogil:
    cdef int j
    for j in range(size):
        out[j] = max(ends.dependent[j] + ends.head[j] + ends.distance[j], <float> 0)


cdef inline void spread(Ends slopes, int size, const float* slope) noexcept nogil:
    cdef int j
    for j in range(size):
        slopes.dependent[j] += slope[j]
        slopes.head[j] += slope[j]
        slopes.distance[j] += slope[j]


def arc_scores(
    const int[::1] starts, const float[:, ::1] words, const float[:, ::1] distances,
    const float[:, ::1] reader, float[::1] out,
):
    """Every arc's hidden layer, times its dependent's row of ``reader`` or the only row."""
    cdef int size = distances.shape[1], i, n, word, position, head
    cdef float[::1] layer = np.empty(size, np.float32)
    cdef Py_ssize_t at = 0
    with nogil:
        for i in range(starts.shape[0] - 1):
            n = starts[i + 1] - starts[i]
            for position in range(1, n + 1):
                word = starts[i] + position - 1
                for head in range(n + 1):
                    hidden(
                        ends_of(&words[0, 0], &distances[0, 0], size, word, position, head), size,
                        &layer[0],
                    )
                    out[at] = dot(&layer[0], &reader[min(word, reader.shape[0] - 1), 0], size)
                    at += 1


def layers(const int[:, ::1] arcs, const float[:, ::1] words, const float[:, ::1] distances):
    """The hidden layer of some arcs, each given as its word, that word's position and its head."""
    cdef int size = distances.shape[1], i
    result = np.empty((arcs.shape[0], size), np.float32)
    cdef float[:, ::1] out = result
    with nogil:
        for i in range(arcs.shape[0]):
            hidden(
                ends_of(&words[0, 0], &distances[0, 0], size, arcs[i, 0], arcs[i, 1], arcs[i, 2]),
                size, &out[i, 0],
            )
    return result


def layers_back(
    const int[:, ::1] arcs, const float[:, ::1] slopes, float[:, ::1] words,
    float[:, ::1] distances,
):
    """Add the gradient of each arc's sum to those of its three terms."""
    cdef int size = distances.shape[1], i
    with nogil:
        for i in range(arcs.shape[0]):
            spread(
                ends_of(&words[0, 0], &distances[0, 0], size, arcs[i, 0], arcs[i, 1], arcs[i, 2]),
                size, &slopes[i, 0],
            )


def arc_scores_back(
    const int[::1] starts, float[:, ::1] words, float[:, ::1] distances, const float[:, ::1] reader,
    const double[::1] slopes, double least, float[:, ::1] word_slopes,
    float[:, ::1] distance_slopes, float[:, ::1] reader_slopes,
):
    """`arc_scores` in reverse, for the arcs whose gradient is greater than ``least``.

    The rest is added to each word's lowest gradient. Were their sum not 0, scores would drift.
    """
    cdef int size = distances.shape[1], i, j, n, word, position, head, lowest
    cdef float[::1] memory = np.empty(size, np.float32)
    cdef float* layer = &memory[0]
    cdef const float* read
    cdef float* read_slope
    cdef float slope, rest
    cdef const double* row = &slopes[0]
    with nogil:
        for i in range(starts.shape[0] - 1):
            n = starts[i + 1] - starts[i]
            for position in range(1, n + 1):
                word = starts[i] + position - 1
                read, read_slope = &reader[word, 0], &reader_slopes[word, 0]
                rest, lowest = 0, 0
                for head in range(n + 1):
                    rest += row[head] if fabs(row[head]) <= least else 0
                    lowest = head if row[head] < row[lowest] else lowest
                for head in range(n + 1):
                    if fabs(row[head]) <= least:
                        continue
                    slope = row[head] + (rest if head == lowest else 0)
                    hidden(
                        ends_of(&words[0, 0], &distances[0, 0], size, word, position, head), size,
                        layer,
                    )
                    for j in range(size):
                        read_slope[j] += slope * layer[j]
                        layer[j] = read[j] * (slope if layer[j] > 0 else <float> 0)
                    spread(
                        ends_of(
                            &word_slopes[0, 0], &distance_slopes[0, 0], size, word, position, head
                        ),
                        size, layer,
                    )
                row += n + 1

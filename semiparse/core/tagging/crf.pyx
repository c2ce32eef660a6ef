"""A linear-chain CRF over hashed features: forward-backward in a beam, and AdaGrad.

A feature's weights, one for each tag, start at its hash in one flat table, where rows may overlap.
"""

from libc.math cimport exp2f, expf, fabsf, log2f, lrintf, sqrtf
from libc.stdint cimport int16_t, uint8_t, uint32_t, uint64_t
from libc.stdlib cimport free
from libc.string cimport memset

import numpy as np

from semiparse.core.chart.forest cimport prefetch, zeroed

SCALE = 256  # a stored weight is this many times the real one

cdef float UNIT = 1.0 / SCALE
cdef float FLOOR = 0.1  # AdaGrad's first sum of squares; a stored one is 8 * log2(sum / FLOOR)
cdef float LARGEST = 16  # stored weight
MOST = int(LARGEST * SCALE)  # the same, as it is stored
cdef float LOWEST = -25  # no tag's score counts as further below the best

ctypedef fused Weight:
    float
    int16_t


cdef struct Text:
    const uint32_t* clues
    const int* templates  # offset and clue, twice, for each feature
    int words, width, features, tags
    uint32_t places


cdef struct Chain:  # each array has a row of tags for each word
    float* forward  # P(tag | the words so far)
    float* posterior
    float* ratio  # the posterior over the weight that came from the left
    float* spare  # one row


cdef inline uint64_t mixed(uint64_t x) noexcept nogil:
    x = (x ^ (x >> 31)) * 0x9E3779B97F4A7C15ULL
    return (x ^ (x >> 29)) * 0xD6E8FEB86659FD93ULL


cdef inline uint64_t clue(const Text* text, int word, const int* which) noexcept nogil:
    word += which[0]
    return text.clues[word * text.width + which[1]] if 0 <= word < text.words else 0


cdef void find_rows(const Text* text, int* rows) noexcept nogil:
    """Where the weights of each feature of each word start."""
    cdef int word, f
    cdef uint64_t key
    for word in range(text.words):
        for f in range(text.features):
            key = clue(text, word, text.templates + 4 * f) << 32
            key = mixed(mixed(key | clue(text, word, text.templates + 4 * f + 2)) + f)
            rows[word * text.features + f] = (key >> 32) * text.places >> 32


cdef void emit(
    const Text* text, const Weight* table, const int* rows, float scale, float* emission
) noexcept nogil:
    """Each tag's weight at each word, as a share of the best."""
    cdef int word, f, t, tags = text.tags
    cdef const Weight* row
    cdef float best, lowest = expf(LOWEST)
    memset(emission, 0, text.words * tags * sizeof(float))
    for word in range(text.words):
        for f in range(text.features):
            if word + 1 < text.words:
                for t in range(0, tags + 15, 16):
                    prefetch(table + rows[text.features + f] + t)
            row = table + rows[f]
            for t in range(tags):
                emission[t] += row[t]
        best = emission[0]
        for t in range(tags):
            best = max(best, emission[t])
        for t in range(tags):
            emission[t] = scale * (emission[t] - best)
            emission[t] = expf(emission[t]) if emission[t] > LOWEST else lowest
        rows += text.features
        emission += tags


cdef inline void normalise(float* row, int tags) noexcept nogil:
    cdef int t, lane
    cdef float[8] sums  # one sum would make each addition wait for the last
    cdef float total = 0
    memset(sums, 0, sizeof(sums))
    for t in range(tags // 8):
        for lane in range(8):
            sums[lane] += row[8 * t + lane]
    for t in range(tags // 8 * 8, tags):
        total += row[t]
    for lane in range(8):
        total += sums[lane]
    total = 1 / total
    for t in range(tags):
        row[t] *= total


cdef inline bint carry(
    const float* source, const float* chance, int count, int stride, const float* matrix, int tags,
    float beam, float* target,
) noexcept nogil:
    """target = source @ matrix, over the rows whose chance is in the beam. False if none is."""
    cdef int i, t, held = 0, found = 0
    cdef const float* row[4]
    cdef float[4] mass
    memset(target, 0, tags * sizeof(float))
    for i in range(count):
        if chance[i * stride] > beam:
            row[held], mass[held] = matrix + i * tags, source[i * stride]
            held, found = (held + 1) % 4, True
            if not held:  # four rows at a time, for fewer loads and stores of the target
                for t in range(tags):
                    target[t] += (
                        mass[0] * row[0][t] + mass[1] * row[1][t]
                        + (mass[2] * row[2][t] + mass[3] * row[3][t])
                    )
    for i in range(held):
        for t in range(tags):
            target[t] += mass[i] * row[i][t]
    return found


cdef void infer(
    int words, int tags, const float* emission, const float* step, float beam, Chain* chain
) noexcept nogil:
    """Forward-backward. ``step`` has the weights of tag pairs, and then their transpose."""
    cdef int word, t, at
    cdef float* forward = chain.forward
    cdef float* posterior = chain.posterior
    cdef float* ratio = chain.ratio
    for word in range(words):
        at = word * tags
        if word:
            carry(forward + at - tags, forward + at - tags, tags, 1, step, tags, beam, ratio + at)
        else:
            for t in range(tags):
                ratio[t] = 1
        for t in range(at, at + tags):
            forward[t] = ratio[t] * emission[t]
        normalise(forward + at, tags)
    for word in range(words - 1, -1, -1):
        at = word * tags
        if word + 1 < words:
            carry(
                ratio + at + tags, posterior + at + tags, tags, 1, step + tags * tags, tags, beam,
                chain.spare,
            )
        for t in range(tags):
            posterior[at + t] = forward[at + t] * (chain.spare[t] if word + 1 < words else 1)
        normalise(posterior + at, tags)
        for t in range(at, at + tags):
            ratio[t] = posterior[t] / ratio[t]


cdef inline void adagrad(float* weight, float* squares, float gradient, float rate) noexcept nogil:
    squares[0] += gradient * gradient
    weight[0] += rate * gradient / sqrtf(squares[0])


cdef Chain chain_in(float* memory, Py_ssize_t cells) noexcept nogil:
    return Chain(memory, memory + cells, memory + 2 * cells, memory + 3 * cells)


cdef Text text_of(
    const uint32_t[:, ::1] clues, const int[:, ::1] templates, int tags, Py_ssize_t size, int room
) except *:
    if not 0 < tags <= room < size:
        raise ValueError("the table has no room for these tags")
    cdef int f
    for f in range(templates.shape[0]):
        if max(templates[f, 1], templates[f, 3]) >= clues.shape[1]:
            raise ValueError("the words lack a clue that the features need")
    return Text(
        &clues[0, 0], &templates[0, 0], clues.shape[0], clues.shape[1], templates.shape[0], tags,
        size - room,
    )


def steps_of(pairs):
    """The weights of tag pairs and their transpose, from their scores."""
    step = np.exp(pairs, dtype=np.float32)
    return np.stack([step, step.T]).copy()


def marginals(
    const uint32_t[:, ::1] clues, const int[::1] starts, const int[:, ::1] templates,
    const int16_t[::1] table, int room, const float[:, :, ::1] step, float sharpness, float beam,
):
    """P(tag | words) for each word. ``room`` is the margin of the table, where no row starts."""
    cdef int tags = step.shape[1], word, t, i, longest = 0
    result = np.empty((clues.shape[0], tags))
    if not clues.shape[0]:
        return result
    for i in range(starts.shape[0] - 1):
        if not 0 <= starts[i] <= starts[i + 1] <= clues.shape[0]:
            raise ValueError("the sentences do not fit the words")
        longest = max(longest, starts[i + 1] - starts[i])
    cdef Text text = text_of(clues, templates, tags, table.shape[0], room)
    cdef double[:, ::1] out = result
    cdef double total
    cdef Py_ssize_t cells = longest * tags
    cdef float* emission = <float*> zeroed(4 * cells + tags + longest * text.features, 4)
    cdef Chain chain = chain_in(emission + cells, cells)
    cdef int* rows = <int*> (chain.spare + tags)
    with nogil:
        for i in range(starts.shape[0] - 1):
            text.clues = &clues[0, 0] + starts[i] * clues.shape[1]
            text.words = starts[i + 1] - starts[i]
            find_rows(&text, rows)
            emit(&text, &table[0], rows, sharpness * UNIT, emission)
            infer(text.words, tags, emission, &step[0, 0, 0], beam, &chain)
            for word in range(text.words):
                total = 0
                for t in range(tags):
                    total += chain.posterior[word * tags + t]
                for t in range(tags):
                    out[starts[i] + word, t] = chain.posterior[word * tags + t] / total
        free(emission)
    return result


cdef class Descent:
    """Weights in training: the table, its margin, and then the scores of tag pairs."""

    cdef float[::1] weights, squares, pairs
    cdef float[:, :, ::1] step
    cdef uint8_t[::1] touched  # the rows of ``pairs`` that this sentence has added to
    cdef int tags, room, size
    cdef float rate, beam, least

    def __init__(
        self, const int16_t[::1] weights, const uint8_t[::1] squares, int tags, int room,
        float rate, float beam, float least,
    ):
        """A gradient under ``least`` is ignored."""
        cdef Py_ssize_t i
        cdef float[256] sums
        if weights.shape[0] != squares.shape[0] or weights.shape[0] <= tags * tags:
            raise ValueError("each weight needs its sum of squares")
        self.weights, self.squares = np.empty((2, weights.shape[0]), np.float32)
        with nogil:
            for i in range(256):
                sums[i] = FLOOR * exp2f(i / 8.0)
            for i in range(weights.shape[0]):
                self.weights[i], self.squares[i] = UNIT * weights[i], sums[squares[i]]
        self.tags, self.room, self.size = tags, room, weights.shape[0] - tags * tags
        self.pairs = np.zeros(tags * tags, np.float32)
        self.touched = np.zeros(tags, np.uint8)
        self.step = steps_of(np.reshape(self.weights[self.size :], (tags, tags)))
        self.rate, self.beam, self.least = rate, beam, least

    def rounded(self):
        """The weights and their sums of squares, as they are stored."""
        arrays = np.zeros(len(self.weights), np.int16), np.zeros(len(self.weights), np.uint8)
        cdef int16_t[::1] weights = arrays[0]
        cdef uint8_t[::1] squares = arrays[1]
        cdef Py_ssize_t i
        with nogil:
            for i in range(weights.shape[0]):
                if self.squares[i] > FLOOR:
                    weights[i] = lrintf(min(max(self.weights[i], -LARGEST), LARGEST) / UNIT)
                    squares[i] = <int> min(8 * log2f(self.squares[i] / FLOOR) + 0.99, 255)
        return arrays

    def run(
        self, const uint32_t[:, ::1] clues, const int[:, ::1] templates, const int[::1] gold,
        const int[::1] starts, const float[::1] weight, const int[::1] order,
    ):
        """Take a step for each sentence in this order. A gold tag of -1 is not known."""
        cdef Text text = text_of(clues, templates, self.tags, self.size, self.room)
        cdef Py_ssize_t longest = np.diff(starts).max(), cells = longest * self.tags, i
        cdef float* memory = <float*> zeroed(7 * cells + self.tags + longest * text.features, 4)
        cdef int first
        with nogil:
            for i in range(order.shape[0]):
                first = starts[order[i]]
                text.clues, text.words = &clues[first, 0], starts[order[i] + 1] - first
                self.learn(&text, &gold[first], weight[order[i]], memory)
            free(memory)

    cdef void count_pairs(self, int words, const Chain* chain, float weight) noexcept nogil:
        cdef int tags = self.tags, s, t
        cdef float* sums = chain.spare
        for s in range(tags):
            if carry(
                chain.forward + s, chain.posterior + s, words - 1, tags, chain.ratio + tags, tags,
                self.beam, sums,
            ):
                self.touched[s] = True
                for t in range(tags):
                    self.pairs[s * tags + t] += weight * self.step[0, s, t] * sums[t]

    cdef void learn(
        self, const Text* text, const int* gold, float weight, float* memory
    ) noexcept nogil:
        """The gradient is the expected counts given the known tags, less those given none."""
        cdef int tags = self.tags, words = text.words, cells = words * tags, word, f, s, t, at
        cdef float* emission = memory
        cdef Chain guessed = chain_in(memory + cells, cells)
        cdef Chain known = chain_in(memory + 4 * cells, cells)
        cdef int* rows = <int*> (known.spare + tags)
        cdef float* step = &self.step[0, 0, 0]
        cdef float* weights = &self.weights[0]
        cdef float* squares = &self.squares[0]
        cdef float gradient
        cdef bint whole = True
        guessed.spare = known.spare
        find_rows(text, rows)
        emit(text, weights, rows, 1, emission)
        infer(words, tags, emission, step, self.beam, &guessed)
        for word in range(words):
            if gold[word] >= 0:
                memset(emission + word * tags, 0, tags * sizeof(float))
                emission[word * tags + gold[word]] = 1
            else:
                whole = False
        if whole:
            known.posterior = emission
            for word in range(words - 1):
                self.pairs[gold[word] * tags + gold[word + 1]] += weight
                self.touched[gold[word]] = True
        else:
            infer(words, tags, emission, step, self.beam, &known)
            self.count_pairs(words, &known, weight)
        self.count_pairs(words, &guessed, -weight)
        for word in range(words):
            for t in range(tags):
                gradient = known.posterior[word * tags + t] - guessed.posterior[word * tags + t]
                if fabsf(gradient) > self.least:
                    for f in range(word * text.features, (word + 1) * text.features):
                        at = rows[f] + t
                        adagrad(weights + at, squares + at, weight * gradient, self.rate)
        for s in range(tags):
            for t in range(tags if self.touched[s] else 0):
                at = s * tags + t
                if fabsf(self.pairs[at]) > self.least:
                    f = self.size + at
                    adagrad(weights + f, squares + f, self.pairs[at], self.rate)
                    step[at] = step[(tags + t) * tags + s] = expf(weights[f])
                    self.pairs[at] = 0
            self.touched[s] = False

"""The CRC-32 of each clue of a word, as `zlib.crc32` gives it for UTF-8 when it starts from 1."""

from libc.stdint cimport uint32_t

cdef enum:
    CLUES = 15

cdef uint32_t[256] TABLE
cdef uint32_t START = 0xFFFFFFFEU


cdef void fill_table() noexcept:
    cdef uint32_t byte, value
    for byte in range(256):
        value = byte
        for _ in range(8):
            value = (value >> 1) ^ (0xEDB88320U if value & 1 else 0)
        TABLE[byte] = value


fill_table()


cdef inline uint32_t fed(uint32_t state, uint32_t byte) noexcept:
    return TABLE[(state ^ byte) & 255] ^ (state >> 8)


cdef inline uint32_t with_letter(uint32_t state, uint32_t code) noexcept:
    if code < 0x80:
        return fed(state, code)
    cdef int more = 1 + (code >= 0x800) + (code >= 0x10000)
    state = fed(state, (0xFF80U >> more) | (code >> 6 * more))
    while more:
        more -= 1
        state = fed(state, 0x80 | ((code >> 6 * more) & 0x3F))
    return state


cdef uint32_t crc(str text, Py_ssize_t start, Py_ssize_t end) noexcept:
    cdef uint32_t state = START
    cdef Py_ssize_t i
    cdef Py_UCS4 letter
    for i in range(max(start, 0), min(end, len(text))):
        letter = text[i]
        state = with_letter(state, <uint32_t> letter)
    return ~state


def packed(str word not None, str lower not None, str classes not None):
    """The clues that features.py lists, as bytes, from three spellings of a word."""
    cdef uint32_t[CLUES] clues
    cdef uint32_t shape = START
    cdef Py_ssize_t n, size = len(lower), runs = 0
    cdef Py_UCS4 kind, last = 0
    for kind in classes:
        if kind != last and runs < 5:
            shape, runs = with_letter(shape, <uint32_t> kind), runs + 1
        last = kind
    clues[0], clues[1], clues[2] = ~START, crc(word, 0, len(word)), crc(lower, 0, size)
    clues[3], clues[4], clues[5] = ~shape, crc(classes, 0, 8), crc(lower, 0, 6)
    for n in range(1, 5):
        clues[5 + n] = crc(lower, 0, n)
    for n in range(1, 6):
        clues[9 + n] = crc(lower, size - n, size)
    return (<char*> clues)[: sizeof(clues)]

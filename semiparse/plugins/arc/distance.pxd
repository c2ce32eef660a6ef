cdef inline int distance(int word, int head) noexcept nogil:
    """0 for the root. Otherwise 2 to 15: a class of length, with the side as its lowest bit."""
    cdef int gap = head - word if head > word else word - head
    if not head:
        return 0
    gap = gap if gap < 5 else 5 + (gap > 6) + (gap > 11)
    return 2 * gap + (head > word)

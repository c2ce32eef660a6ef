from libc.stdint cimport uint8_t, uint16_t

from semiparse.plugins.lexicalised.events cimport Code, Events


cpdef enum Step:
    LEAF  # a word
    OPEN  # a finished phrase becomes the head child of a new one
    LEFT  # the new phrase takes a modifier on its left
    TURN  # it takes no more there
    RIGHT
    CLOSE
    ROOT

cpdef enum Choice:  # how a modifier attaches
    ADJUNCT  # in a TAG, by sister adjunction
    ARGUMENT  # by substitution
    ADJUNCTION  # it is the node at the foot of an auxiliary tree

cdef enum:  # phases
    LEFTWARD
    RIGHTWARD
    FINISHED

cdef enum:  # flags
    HAS_VERB = 1
    PAST_VERB = 2  # a verb lies between the head child and this side's edge
    HIDDEN = 4  # trees do not show it
    OWN_FLAG = 8

cdef enum:  # kinds of label
    NO_LABEL
    CONJUNCTION
    PUNCTUATION
    VERB
    OTHER

cdef enum:
    MEMO = 1 << 13


cdef struct State:  # 24 bytes with no padding, so that equal states have equal bytes
    uint16_t label, child, head, tag
    int frame  # what it still needs: a subcategorisation, or a node of an elementary tree
    uint16_t previous  # the last modifier's label plus one, or 0
    uint8_t gap, flags
    float prior  # the log of a guess at what is yet to be paid for its head, for the beam
    uint8_t phase, depth  # depth: how many phrases lie below it over the same words
    uint16_t seen  # the required labels among them

cdef enum:
    ABOVE
    BEFORE
    AFTER

cdef struct Surroundings:  # what pruning has left around one word
    const int* shown  # each label's number in the coarse grammar
    const Code* parents[3]  # for each of those, the parents that it may have there

cdef struct Memo:
    Code key
    double value

cdef struct Words:
    const Code* code
    const double* probability  # P(word | tag), a row of labels for each word
    Memo* memo


cdef class Automaton:
    cdef Events events
    cdef const Code[::1] code
    cdef const int[::1] kind
    cdef int labels, tags, most_choices
    cdef double smoothing
    cdef float counting  # the weight with which events are counted, or 0 to estimate them

    cdef int choices(self, Step step, const State* a, int label, int* out) noexcept nogil
    cdef double step(
        self, Words* words, Step step, const State* a, const State* b, int edge, int choice,
        State* out,
    ) except -1 nogil
    cdef double draw(
        self, Words* words, const Code* contexts, int levels, Code outcome, double base
    ) except -1 nogil
    cdef double draw_word(
        self, Words* words, const Code* contexts, int levels, const State* of
    ) except -1 nogil
    cdef Code history(self, const State* a) noexcept nogil
    cdef int class_of_previous(self, const State* a) noexcept nogil
    cdef State successor(self, Step step, const State* a, const State* b, int label) noexcept nogil
    cdef bint fits(self, const State* leaf, const Surroundings* around) noexcept nogil


cdef inline Code bit(int label) noexcept nogil:
    """A phrase label's place in a set. Labels may share one, which only prunes less."""
    return <Code> 1 << (label & 63)


cdef inline bint may_be_child(
    const Surroundings* around, int where, int label, int parent
) noexcept nogil:
    return (around.parents[where][around.shown[label]] & bit(around.shown[parent])) != 0

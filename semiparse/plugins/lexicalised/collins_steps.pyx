"""The steps of Collins's Models 1 and 2."""

from semiparse.plugins.lexicalised.automaton cimport *
from semiparse.plugins.lexicalised.events cimport Code, mix

cdef enum:  # the distributions
    HEAD = 1
    FRAME
    LABEL
    TAG
    WORD
    STOP = 0  # an outcome of LABEL

cdef enum:
    HAS_PHRASE = OWN_FLAG  # it has a child of the category that has a base form


cdef class CollinsSteps(Automaton):
    """Frames are multisets of arguments; frame 0 is empty, and the only one in Model 1.

    ``without[frame, label]`` is what is left of a frame, or -1. ``offered`` lists the frames seen
    for each parent, head child and side, from ``first``. ``base`` is the label of base phrases and
    ``full`` that of the phrases around them; both are -1 if there are none.
    """

    cdef const Code[::1] frame_code
    cdef const int[:, ::1] without
    cdef const int[::1] first, offered
    cdef int base, full

    def __init__(self, common, frame_code, without, first, offered, base, full):
        Automaton.__init__(self, *common)
        self.frame_code, self.without = frame_code, without
        self.first, self.offered = first, offered
        self.base, self.full, self.most_choices = base, full, len(frame_code) + 2

    cdef int choices(self, Step step, const State* a, int label, int* out) noexcept nogil:
        cdef int key, i, count = 1
        out[0] = 0
        if step == OPEN or step == TURN:
            if step == OPEN:
                key = 2 * (label * self.labels + a.label)
            else:
                key = 2 * (a.label * self.labels + a.child) + 1
            for i in range(self.first[key], self.first[key + 1]):
                out[count] = self.offered[i]
                count += 1
        elif (step == LEFT or step == RIGHT) and self.without[a.frame, label] >= 0:
            out[1], count = ARGUMENT, 2
        return count

    cdef double step(
        self, Words* words, Step step, const State* a, const State* b, int edge, int choice,
        State* out,
    ) except -1 nogil:
        cdef Code c[4]
        if step == LEAF:
            return 1
        if step == ROOT:
            c[0] = mix(TAG, self.code[a.label])
            c[1] = mix(mix(WORD, self.code[a.tag]), self.code[a.label])
            return (
                self.draw(words, c, 1, self.code[a.tag], 1.0 / self.tags)
                * self.draw_word(words, c + 1, 1, a)
            )
        if step == OPEN:
            # A base phrase is always the head child of a full one, hidden if that adds nothing.
            if a.label == self.base and out.label != self.full:
                return 0
            if out.label == self.base and a.label == self.full:
                return 0
            if a.flags & HIDDEN and out.label == self.full:
                return 0
            out.flags |= HAS_PHRASE * (
                out.label == self.full and (a.label == self.base or a.label == self.full)
            )
            c[0] = mix(HEAD, self.code[out.label])
            c[1] = mix(c[0], self.code[a.tag])
            c[2] = mix(c[1], words.code[a.head])
            return (
                self.draw(words, c, 3, self.code[a.label], 1.0 / self.labels)
                * self.draw_frame(words, out, choice)
            )
        if step == LEFT or step == RIGHT:
            return self.modify(words, a, b, edge, choice, out)
        if a.frame:
            return 0
        if step == TURN:
            return self.draw_label(words, a, edge, STOP) * self.draw_frame(words, out, choice)
        if a.label == self.full and not a.flags & HAS_PHRASE:
            return 0
        out.flags = HIDDEN * (a.child == self.base and a.depth > 0) | (a.flags & HAS_VERB)
        if a.label == self.base:
            out.flags = 0
        return self.draw_label(words, a, edge, STOP)

    cdef double draw_frame(self, Words* words, State* out, int frame) except -1 nogil:
        cdef Code c[3]
        out.frame = frame
        c[0] = mix(mix(mix(FRAME, self.code[out.label]), self.code[out.child]), out.phase)
        c[1] = mix(c[0], self.code[out.tag])
        c[2] = mix(c[1], words.code[out.head])
        return self.draw(words, c, 3, self.frame_code[frame], frame == 0)

    cdef inline Code anchor(self, Words* words, const State* a, int edge) noexcept nogil:
        """In a base phrase, a modifier depends on the word beside it and not on the head."""
        return words.code[edge if a.label == self.base else a.head]

    cdef double draw_label(
        self, Words* words, const State* a, int edge, Code outcome
    ) except -1 nogil:
        cdef Code c[4]
        c[0] = mix(mix(LABEL, self.code[a.label]), self.code[a.child])
        c[0] = mix(c[0], self.frame_code[a.frame])
        c[0] = mix(c[0], 2 * self.class_of_previous(a) + a.phase)
        c[1] = mix(c[0], self.history(a))
        c[2] = mix(c[1], self.code[a.tag])
        c[3] = mix(c[2], self.anchor(words, a, edge))
        return self.draw(words, c, 4, outcome, 1.0 / (2 * self.labels + 1))

    cdef double modify(
        self, Words* words, const State* a, const State* b, int edge, int argument, State* out
    ) except -1 nogil:
        cdef Code c[4]
        cdef Code place = mix(
            self.code[a.label], 2 * (self.class_of_previous(a) == CONJUNCTION) + a.phase
        )
        cdef Code head = mix(mix(self.code[a.child], self.code[a.tag]), argument)
        cdef Code word = self.anchor(words, a, edge)
        cdef double weight
        if b.label == self.base or (a.label == self.base and b.label == self.full):
            return 0
        if a.label == self.base:
            out.flags = 0
            head = self.history(a) if a.previous else head
        out.flags |= HAS_PHRASE * (a.label == self.full and b.label == self.full)
        if argument:
            out.frame = self.without[a.frame, b.label]
        weight = self.draw_label(words, a, edge, self.code[b.label] + argument)
        if b.label != b.tag:
            c[0] = mix(TAG, self.code[b.label])
            c[1] = mix(c[0], place)
            c[2] = mix(c[1], head)
            c[3] = mix(c[2], word)
            weight *= self.draw(words, c, 4, self.code[b.tag], 1.0 / self.tags)
        c[0] = mix(mix(mix(WORD, self.code[b.tag]), self.code[b.label]), place)
        c[1] = mix(c[0], head)
        c[2] = mix(c[1], word)
        return weight * self.draw_word(words, c, 3, b)

"""The steps of a lexicalised tree-insertion grammar with sister adjunction (after Chiang 2000)."""

from libc.math cimport log

from semiparse.plugins.lexicalised.automaton cimport *
from semiparse.plugins.lexicalised.events cimport Code, mix

cdef enum:  # the distributions
    SISTER = 1
    ADJOIN
    TAG
    TEMPLATE
    WORD
    STOP = 0  # an outcome of SISTER and of ADJOIN

cdef enum:  # columns of the table of nodes
    LABEL
    ANCHOR  # the first node of its template, which is the tag
    IS_TOP
    HAS_FOOT
    LEFT_SLOTS  # where its slots start on each side, and where they end
    RIGHT_SLOTS
    END_SLOTS


cdef class LtagSteps(Automaton):
    """A state's frame is a node on the spine of a template; a node's parent is the next one.

    ``node_code`` names a node in its template, whatever the anchor's tag. ``slots`` has the labels
    to substitute, outward from the head. ``anchors`` lists each tag's templates, from ``first``.
    """

    cdef const int[:, ::1] node
    cdef const Code[::1] node_code
    cdef const int[::1] slots, first, anchors

    def __init__(self, common, node, node_code, slots, first, anchors):
        Automaton.__init__(self, *common)
        self.node, self.node_code, self.slots = node, node_code, slots
        self.first, self.anchors, self.most_choices = first, anchors, len(anchors) + 3

    cdef inline int next_slot(self, const State* a) noexcept nogil:
        cdef int at = self.node[a.frame, LEFT_SLOTS + a.phase] + a.gap
        return self.slots[at] if at < self.node[a.frame, RIGHT_SLOTS + a.phase] else -1

    cdef int choices(self, Step step, const State* a, int label, int* out) noexcept nogil:
        cdef int i, count = 0
        out[0] = 0
        if step == LEAF:
            for i in range(self.first[label], self.first[label + 1]):
                out[count] = self.anchors[i]
                count += 1
            return count
        if step == OPEN:
            return not self.node[a.frame, IS_TOP] and self.node[a.frame + 1, LABEL] == label
        if step == LEFT or step == RIGHT:
            if self.next_slot(a) == label:
                out[1] = ARGUMENT
                return 2
            if (
                step == RIGHT
                and self.node[a.frame, HAS_FOOT]
                and label == a.label
                and self.next_slot(a) < 0
            ):
                out[1] = ADJUNCTION
                return 2
        return 1

    cdef bint fits(self, const State* leaf, const Surroundings* around) noexcept nogil:
        cdef int node = leaf.frame, below = leaf.tag, parent, where, i
        while not self.node[node, IS_TOP]:
            node += 1
            parent = self.node[node, LABEL]
            if not may_be_child(around, ABOVE, below, parent):
                return False
            for i in range(self.node[node, LEFT_SLOTS], self.node[node, END_SLOTS]):
                where = AFTER if i >= self.node[node, RIGHT_SLOTS] else BEFORE
                if not may_be_child(around, where, self.slots[i], parent):
                    return False
            below = parent
        return not self.node[node, HAS_FOOT] or may_be_child(around, AFTER, below, below)

    cdef double step(
        self, Words* words, Step step, const State* a, const State* b, int edge, int choice,
        State* out,
    ) except -1 nogil:
        cdef Code c[2]
        cdef Code template
        cdef double weight
        if step == LEAF:
            out.frame = choice
            if not self.counting:
                # The supertagger's score: P(template, word | tag) / P(word | tag).
                template = self.template(out)
                c[0] = mix(mix(TEMPLATE, self.code[out.tag]), 0)
                c[1] = mix(WORD, template)
                weight = self.draw(words, c, 1, template, 0) * self.draw_word(words, c + 1, 1, out)
                out.prior = log(weight)
            return 1
        if step == OPEN:
            out.frame += 1
            return self.draw_adjoin(words, a, False)
        if step == ROOT:
            if not self.node[a.frame, IS_TOP]:
                return 0
            return self.draw_adjoin(words, a, False) * self.draw_tree(words, a, 0, 0, 0)
        if step == TURN or step == CLOSE:
            if self.next_slot(a) >= 0 or (step == CLOSE and self.node[a.frame, HAS_FOOT]):
                return 0
            return self.draw_sister(words, a, STOP)
        if choice == ADJUNCTION:
            # The auxiliary tree is done, and its root stands for the node that it adjoined to.
            out[0] = b[0]
            out.previous, out.depth, out.seen = a.tag + 1, 0, 0
            out.flags |= a.flags & HAS_VERB
            weight = self.draw_sister(words, a, STOP) * self.draw_adjoin(words, b, True)
            return weight * self.draw_tree(
                words, a, mix(ADJUNCTION, self.history(b)), self.site(b), words.code[b.head]
            )
        if not self.node[b.frame, IS_TOP]:
            return 0
        if choice == ARGUMENT:
            out.gap += 1
        weight = self.draw_sister(words, a, STOP if choice == ARGUMENT else self.code[b.label])
        c[0] = mix(
            self.code[a.label],
            4 * choice + 2 * (self.class_of_previous(a) == CONJUNCTION) + a.phase,
        )
        weight *= self.draw_tree(words, b, c[0], self.site(a), words.code[a.head])
        return weight * self.draw_adjoin(words, b, False)

    cdef inline Code template(self, const State* a) noexcept nogil:
        return mix(self.node_code[self.node[a.frame, ANCHOR]], self.code[a.tag])

    cdef inline Code site(self, const State* a) noexcept nogil:
        return mix(self.node_code[a.frame] + a.gap, self.code[a.tag])

    cdef double draw_sister(self, Words* words, const State* a, Code outcome) except -1 nogil:
        """The root label of the next tree to sister-adjoin in a gap, or STOP."""
        cdef Code c[5]
        cdef int slot = self.next_slot(a)
        c[0] = mix(mix(SISTER, self.code[a.label]), self.code[a.child])
        c[0] = mix(c[0], self.code[slot] if slot >= 0 else self.node[a.frame, HAS_FOOT])
        c[0] = mix(c[0], 2 * self.class_of_previous(a) + a.phase)
        c[1] = mix(c[0], self.history(a))
        c[2] = mix(c[1], self.node_code[a.frame] + a.gap)
        c[3] = mix(c[2], self.code[a.tag])
        c[4] = mix(c[3], words.code[a.head])
        return self.draw(words, c, 5, outcome, 1.0 / (self.labels + 1))

    cdef double draw_adjoin(self, Words* words, const State* a, bint more) except -1 nogil:
        """Whether another auxiliary tree adjoins at a node."""
        cdef Code c[4]
        if a.label == a.tag:
            return 1
        c[0] = mix(mix(mix(ADJOIN, self.code[a.label]), self.code[a.tag]), self.history(a))
        c[1] = mix(
            c[0], 0 if self.node[a.frame, IS_TOP] else self.code[self.node[a.frame + 1, LABEL]]
        )
        c[2] = mix(c[1], self.node_code[a.frame])
        c[3] = mix(c[2], words.code[a.head])
        return self.draw(words, c, 4, more, 0.5)

    cdef double draw_tree(
        self, Words* words, const State* b, Code place, Code site, Code word
    ) except -1 nogil:
        """An elementary tree, given its root label: its anchor's tag, its template, its word."""
        cdef Code c[4]
        cdef Code template = self.template(b)
        cdef double weight = 1
        if self.counting:
            c[0] = mix(mix(TEMPLATE, self.code[b.tag]), 0)
            self.draw(words, c, 1, template, 0)
        if b.label != b.tag:
            c[0] = mix(TAG, self.code[b.label])
            c[1] = mix(c[0], place)
            c[2] = mix(c[1], site)
            c[3] = mix(c[2], word)
            weight = self.draw(words, c, 4, self.code[b.tag], 1.0 / self.tags)
            c[0] = mix(
                mix(TEMPLATE, self.code[b.tag]), self.code[b.label] + self.node[b.frame, HAS_FOOT]
            )
            c[1] = mix(c[0], place)
            c[2] = mix(c[1], site)
            c[3] = mix(c[2], word)
            weight *= self.draw(words, c, 4, template, 0)
        c[0] = mix(WORD, template)
        c[1] = mix(c[0], place)
        c[2] = mix(c[1], site)
        c[3] = mix(c[2], word)
        return weight * self.draw_word(words, c, 4, b)

"""A head-driven model, as weighted steps between states.

A phrase starts from its head child, takes modifiers leftward, turns, takes them rightward and
closes. The chart tries every step. Training runs one tree's steps and counts their events, so each
model says what it conditions on in just one place.
"""

from libc.math cimport log
from libc.stdlib cimport free

from semiparse.core.chart.forest cimport zeroed
from semiparse.plugins.lexicalised.events cimport mix

import numpy as np


cdef struct Frame:
    State state
    int start, end


cdef class Automaton:
    """``code`` and ``kind`` describe the labels, of which ``tags`` are tags."""

    def __init__(self, Events events not None, code, kind, int tags, double smoothing):
        self.events, self.code, self.kind = events, code, kind
        self.labels, self.tags, self.smoothing = len(code), tags, smoothing

    cdef int choices(self, Step step, const State* a, int label, int* out) noexcept nogil:
        """List the variants of a step; ``label`` is that of the tag, the parent or the modifier."""
        out[0] = 0
        return 1

    cdef double step(
        self, Words* words, Step step, const State* a, const State* b, int edge, int choice,
        State* out,
    ) except -1 nogil:
        """The probability of a step from ``a``, with the modifier ``b``, or 0 if it cannot be.

        ``out`` comes as `successor` made it. ``edge`` is the last word of ``a`` on the side that
        is growing. A word's P(word | tag) is paid at its leaf, so steps give the ratio to that.
        """
        return 0

    cdef bint fits(self, const State* leaf, const Surroundings* around) noexcept nogil:
        """Whether a leaf, with its choice as its frame, can grow into what pruning has left."""
        return True

    cdef State successor(self, Step step, const State* a, const State* b, int label) noexcept nogil:
        """What a step does to a state in any model."""
        cdef State out = a[0]
        if step == LEAF:
            out.label = out.tag = label
            out.phase, out.flags = FINISHED, HAS_VERB * (self.kind[label] == VERB)
        elif step == LEFT or step == RIGHT:
            out.previous, out.depth, out.seen = b.label + 1, 0, 0
            out.flags |= (HAS_VERB | PAST_VERB) * (b.flags & HAS_VERB)
        elif step != ROOT:
            out.previous, out.gap, out.flags = 0, 0, a.flags & ~(PAST_VERB | HIDDEN)
            out.phase = LEFTWARD if step == OPEN else a.phase + 1
            if step == OPEN:
                out.label, out.child, out.depth = label, a.label, a.depth + 1
                out.flags &= HAS_VERB
            elif step == CLOSE:
                out.child = 0
        return out

    cdef int class_of_previous(self, const State* a) noexcept nogil:
        if not a.previous:
            return NO_LABEL
        return OTHER if self.kind[a.previous - 1] == VERB else self.kind[a.previous - 1]

    cdef Code history(self, const State* a) noexcept nogil:
        """The last modifier, and whether a verb has been passed."""
        return (self.code[a.previous - 1] if a.previous else 0) + (a.flags & PAST_VERB)

    cdef double draw(
        self, Words* words, const Code* contexts, int levels, Code outcome, double base
    ) except -1 nogil:
        """P(outcome | contexts), backed off in the end to ``base``. In training, counts it."""
        cdef Code key = mix(contexts[levels - 1], outcome)
        cdef Memo* memo
        if self.counting:
            self.events.observe(contexts, levels, outcome, self.counting)
            return 1
        memo = words.memo + (key >> 1) % MEMO
        if memo.key != key:
            memo[0] = Memo(
                key, self.events.estimate(contexts, levels, outcome, base, self.smoothing)
            )
        return memo.value

    cdef double draw_word(
        self, Words* words, const Code* contexts, int levels, const State* of
    ) except -1 nogil:
        """The ratio of P(a state's head word | contexts) to P(word | tag)."""
        cdef double base = 1 if self.counting else words.probability[of.head * self.labels + of.tag]
        return self.draw(words, contexts, levels, words.code[of.head], base) / base

    def count(self, const int[:, ::1] program, const Code[::1] codes, double weight):
        """Count the events of a derivation: rows of step, label and choice, children first."""
        if <float> weight > 0:  # a smaller weight would turn counting off
            self.counting = weight
            try:
                self._run(program, codes, None)
            finally:
                self.counting = 0

    def score(
        self, const int[:, ::1] program, const Code[::1] codes, const double[:, ::1] probability
    ):
        """The log probability of a derivation, given P(word | tag) for each word and label."""
        if probability.shape[0] != codes.shape[0] or probability.shape[1] != self.labels:
            raise ValueError("the probabilities do not fit the words")
        return self._run(program, codes, probability)

    def _run(
        self, const int[:, ::1] program, const Code[::1] codes, const double[:, ::1] probability
    ):
        cdef Frame* stack = <Frame*> zeroed(codes.shape[0] + 1, sizeof(Frame))
        cdef Words words = Words(&codes[0], NULL, NULL)
        cdef Frame* a
        cdef Frame* b
        cdef State out
        cdef Step step
        cdef int row, edge, top = 0, position = 0
        cdef double weight, total = 0
        try:
            if probability is not None:
                words.probability = &probability[0, 0]
                words.memo = <Memo*> zeroed(MEMO, sizeof(Memo))
            for row in range(program.shape[0]):
                step = <Step> program[row, 0]
                if step == LEAF:
                    top += 1
                    stack[top] = Frame(stack[0].state, position, position + 1)
                    stack[top].state.head = position
                    position += 1
                a = b = stack + top
                if step == LEFT:
                    b -= 1
                elif step == RIGHT:
                    a -= 1
                edge = a.start if a.state.phase == LEFTWARD else a.end - 1
                out = self.successor(step, &a.state, &b.state, program[row, 1])
                weight = self.step(&words, step, &a.state, &b.state, edge, program[row, 2], &out)
                if step == LEAF and not self.counting:
                    weight *= probability[out.head, out.tag]
                if self.counting and not weight:
                    raise ValueError(f"step {row} of the derivation is impossible")
                total += log(weight)
                top -= a != b
                stack[top] = Frame(out, min(a.start, b.start), max(a.end, b.end))
        finally:
            free(stack)
            free(words.memo)
        return total

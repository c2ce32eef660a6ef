"""The forest of a head-driven `Automaton`, in the phrases that a coarse grammar finds likely."""

from libc.math cimport INFINITY, log, logf
from libc.stdlib cimport free
from libc.string cimport memcmp, memcpy, memset

from semiparse.core.chart.cells cimport CLOSED, FORBIDDEN, cell_number
from semiparse.core.chart.forest cimport Edge, Forest, add_edge, reserve, zeroed
from semiparse.plugins.lexicalised.automaton cimport *
from semiparse.plugins.lexicalised.events cimport Code, mix

import numpy as np

cdef enum:
    _STEPS = 8

STEPS = _STEPS  # an edge's rule is its step plus this times its choice

cdef Code ANY = ~(<Code> 0)


cdef struct Item:  # its number is that of its node
    State state
    Code parents  # that a finished item may have
    float score  # the log weight of its best derivation

cdef struct Phrase:  # one that pruning allows
    int label, next
    Code parents

cdef struct Cell:
    int phrase  # the first of a list, or 0
    Code within  # the labels of allowed phrases around these words
    Code extends  # of those, the ones that start here
    Code needed  # the parents that its finished items may have
    int offered[4]  # where its leftward, rightward and finished items start, and end


cdef class Tables:
    """What the chart needs to know of an automaton's labels.

    ``shown`` is each label's number among the coarse grammar's ``names``, with ``names`` itself
    for the root. ``order[side, parent, label]`` is lower for a better head: a modifier's must be
    above the head child's on the other side. A base label is the head child of the label that it
    shows as, whatever pruning says. No unary chain is longer than ``depth``.
    """

    cdef Automaton automaton
    cdef const int[::1] shown, phrases, tags, label, is_base
    cdef const int[:, :, ::1] order
    cdef int names, root, depth

    def __init__(
        self, Automaton automaton not None, shown, order, phrases, tags, is_base, int names,
        int depth,
    ):
        self.automaton, self.shown, self.order = automaton, shown, order
        self.phrases, self.tags, self.names, self.depth = phrases, tags, names, min(depth, 250)
        self.root, self.is_base = int(np.argmax(shown)), is_base
        self.label = np.append(np.arange(names, dtype=np.int32), np.int32(-1))


cdef class Builder:
    cdef Tables tables
    cdef Automaton automaton
    cdef Forest forest
    cdef Words words
    cdef const double[:, ::1] emissions
    cdef const int[::1] row, wanted
    cdef const int[:, ::1] marks
    cdef bint pruned, constrained
    cdef float beam, leaf_beam
    cdef int n
    cdef Py_ssize_t most_edges
    cdef Cell* cells
    cdef Phrase* phrases
    cdef Code* around  # for each of ABOVE, BEFORE and AFTER, each word and each coarse label
    cdef Item* items
    cdef int* offered
    cdef int* slots  # a hash table of the items of the cell at hand
    cdef int* choices
    cdef float* best  # for each phase and label in that cell
    cdef Py_ssize_t item_room, offered_room, n_offered, n_slots
    cdef Cell* cell
    cdef const int* cell_marks
    cdef int start, end, first_item

    def __dealloc__(self):
        free(self.words.memo)
        free(self.cells)
        free(self.phrases)
        free(self.around)
        free(self.items)
        free(self.offered)
        free(self.slots)
        free(self.choices)
        free(self.best)

    cdef inline Py_ssize_t index(self, int start, int end) noexcept nogil:
        return cell_number(self.n, start, end - start)

    cdef inline Code* surrounding(self, int where, int position) noexcept nogil:
        cdef Py_ssize_t row = <Py_ssize_t> where * (self.n + 1) + position
        return self.around + row * (self.tables.names + 1)

    cdef int allow(self, const int[:, ::1] allowed) except -1 nogil:
        """Note rows of start, end, label and parent (or -1 for any), and what follows from them."""
        cdef int row, start, end, label, width, i
        cdef Code parents
        cdef Cell* cell
        self.phrases = <Phrase*> zeroed(allowed.shape[0] + 1, sizeof(Phrase))
        self.around = <Code*> zeroed(3 * (self.n + 1) * (self.tables.names + 1), sizeof(Code))
        for row in range(allowed.shape[0]):
            start, end, label = allowed[row, 0], allowed[row, 1], allowed[row, 2]
            parents = ANY if allowed[row, 3] < 0 else bit(allowed[row, 3])
            cell = self.cells + self.index(start, end)
            self.phrases[row + 1], cell.phrase = Phrase(label, cell.phrase, parents), row + 1
            if label >= self.tables.tags.shape[0]:
                cell.extends |= bit(label)
            for i in range(start, end):
                self.surrounding(ABOVE, i)[label] |= parents
            self.surrounding(BEFORE, end)[label] |= parents
            if start:
                self.surrounding(AFTER, start - 1)[label] |= parents
        for i in range(1, self.n):
            for label in range(self.tables.names):
                self.surrounding(BEFORE, i)[label] |= self.surrounding(BEFORE, i - 1)[label]
                self.surrounding(AFTER, self.n - 1 - i)[label] |= (
                    self.surrounding(AFTER, self.n - i)[label]
                )
        for width in range(self.n, 0, -1):
            for start in range(self.n - width + 1):
                cell = self.cells + self.index(start, start + width)
                if start + width < self.n:
                    cell.extends |= self.cells[self.index(start, start + width + 1)].extends
                cell.within = cell.extends
                if start:
                    cell.within |= self.cells[self.index(start - 1, start + width)].within
        return 0

    cdef inline Code parents_of(self, int label) noexcept nogil:
        """The parents that a finished item may have in the cell at hand; none if it is pruned."""
        cdef int phrase = self.cell.phrase, shown = self.tables.shown[label]
        cdef Code parents = 0
        if not self.pruned:
            return ANY
        while phrase:
            if self.phrases[phrase].label == shown:
                parents |= self.phrases[phrase].parents
            phrase = self.phrases[phrase].next
        return parents

    cdef inline bint may_grow(self, int label, int phase) noexcept nogil:
        cdef Code labels = self.cell.within if phase == LEFTWARD else self.cell.extends
        return not self.pruned or (labels & bit(self.tables.shown[label])) != 0

    cdef inline int* slot(self, const State* state) noexcept nogil:
        cdef Code fields[3]
        memcpy(fields, state, sizeof(State))
        cdef size_t at = mix(mix(fields[0], fields[1]), fields[2]) >> 8
        cdef int* slot
        while True:
            slot = self.slots + (at & (self.n_slots - 1))
            if (
                slot[0] < self.first_item
                or not memcmp(&self.items[slot[0]].state, state, sizeof(State))
            ):
                return slot
            at += 1

    cdef int add(self, State state, Edge edge) except -1 nogil:
        """Add an edge to a state's item in this cell, if pruning and constraints allow it."""
        cdef int symbol = self.tables.names, item
        cdef Code parents = 0
        cdef float score = logf(edge.weight) if edge.weight > 1e-30 else log(edge.weight)
        cdef int* slot
        score += self.items[edge.left].score + self.items[edge.right].score
        if score + state.prior < self.best[3 * state.label + state.phase] + self.beam:
            return 0
        if state.phase == FINISHED:
            parents = self.parents_of(state.label)
            if not parents:
                return 0
            if not state.flags & HIDDEN:
                symbol = self.tables.shown[state.label]
            if self.cell_marks and symbol < self.tables.names:
                if self.cell_marks[symbol] == FORBIDDEN:
                    return 0
                state.seen |= self.cell_marks[symbol]
        if 2 * (self.forest.n_nodes - self.first_item) >= self.n_slots:
            free(self.slots)
            self.slots, self.n_slots = NULL, max(4 * self.n_slots, 1024)
            self.slots = <int*> zeroed(self.n_slots, sizeof(int))
            for item in range(self.first_item, self.forest.n_nodes):
                self.slot(&self.items[item].state)[0] = item
        slot = self.slot(&state)
        if slot[0] < self.first_item:
            reserve(<void**> &self.items, &self.item_room, self.forest.n_nodes + 1, sizeof(Item))
            slot[0] = self.forest.add_node(self.start, self.end, symbol)
            self.items[slot[0]] = Item(state, parents, score)
        edge.head = slot[0]
        self.items[edge.head].score = max(self.items[edge.head].score, score)
        item = 3 * state.label + state.phase
        self.best[item] = max(self.best[item], score + state.prior)
        return add_edge(self.forest, edge)

    cdef inline bint in_beam(self, int item) noexcept nogil:
        cdef const State* state = &self.items[item].state
        cdef float best = self.best[3 * state.label + state.phase]
        return self.items[item].score + state.prior >= best + self.beam

    cdef int take(self, Step step, int item, int modifier, int label, int edge) except -1 nogil:
        """Add every variant of a step from an item."""
        cdef State a = self.items[item].state, b = self.items[modifier].state, out
        cdef State usual = self.automaton.successor(step, &a, &b, label)
        cdef int i, left = item, right = modifier
        cdef double weight
        if step == LEFT:
            left, right = right, left
        for i in range(self.automaton.choices(step, &a, label, self.choices)):
            out = usual
            weight = self.automaton.step(&self.words, step, &a, &b, edge, self.choices[i], &out)
            if weight > 0:
                self.add(out, Edge(0, left, right, <int> step + _STEPS * self.choices[i], weight))
        return 0

    cdef int leaves(self) except -1 nogil:
        cdef State blank = self.items[0].state, usual, out
        cdef Surroundings around
        cdef int t, tag, i, where
        cdef double emission, weight
        blank.head, around.shown = self.start, &self.tables.shown[0]
        for where in range(3 if self.pruned else 0):
            around.parents[where] = self.surrounding(where, self.start)
        for t in range(self.tables.tags.shape[0]):
            tag = self.tables.tags[t]
            emission = self.emissions[self.start, tag]
            if emission <= 0 or not self.parents_of(tag):
                continue
            usual = self.automaton.successor(LEAF, &blank, &blank, tag)
            for i in range(self.automaton.choices(LEAF, &blank, tag, self.choices)):
                out = usual
                out.frame = self.choices[i]
                if not self.pruned or self.automaton.fits(&out, &around):
                    weight = self.automaton.step(
                        &self.words, LEAF, &blank, &blank, 0, self.choices[i], &out
                    )
                    self.add(
                        out, Edge(0, 0, 0, <int> LEAF + _STEPS * self.choices[i], weight * emission)
                    )
            if self.leaf_beam > self.beam > -INFINITY:  # a tag's leaves have a beam of their own
                self.best[3 * tag + FINISHED] += self.leaf_beam - self.beam
        return 0

    cdef inline int attach(
        self, Step step, const Cell* heads, const Cell* modifiers, int edge
    ) except -1 nogil:
        cdef int phase = LEFTWARD if step == LEFT else RIGHTWARD, h, m, label, order, other
        cdef Code parent
        for h in range(heads.offered[phase], heads.offered[phase + 1]):
            label = self.items[self.offered[h]].state.label
            parent = bit(self.tables.shown[label])
            if not (modifiers.needed & parent and self.may_grow(label, phase)):
                continue
            order = self.tables.order[1 - phase, label, self.items[self.offered[h]].state.child]
            for m in range(modifiers.offered[<int> FINISHED], modifiers.offered[FINISHED + 1]):
                other = self.items[self.offered[m]].state.label
                if (
                    self.items[self.offered[m]].parents & parent
                    and self.tables.order[phase, label, other] > order
                ):
                    self.take(step, self.offered[h], self.offered[m], other, edge)
        return 0

    cdef int grow_in_place(self) except -1 nogil:
        """Turn, close and open, by depth and phase, so that each item is whole before its use."""
        cdef int stage, item, p, label
        cdef State state
        cdef Code parents
        cdef bint more = True
        for stage in range(3 * (self.tables.depth + 1) + 2):
            if not more:
                break
            more = False
            for item in range(self.first_item, self.forest.n_nodes):
                state = self.items[item].state
                more |= 3 * state.depth + state.phase >= stage
                if 3 * state.depth + state.phase != stage or not self.in_beam(item):
                    continue
                if state.phase == LEFTWARD:
                    if self.may_grow(state.label, RIGHTWARD):
                        self.take(TURN, item, 0, 0, self.start)
                elif state.phase == RIGHTWARD:
                    if (
                        state.depth > self.tables.depth
                        or (state.depth and state.child == state.label)
                    ):
                        continue
                    if self.parents_of(state.label):
                        self.take(CLOSE, item, 0, 0, self.end - 1)
                elif state.label != self.tables.root:
                    parents = self.items[item].parents
                    if self.tables.is_base[state.label]:
                        parents = bit(self.tables.shown[state.label])
                    for p in range(self.tables.phrases.shape[0]):
                        label = self.tables.phrases[p]
                        if (
                            parents & bit(self.tables.shown[label])
                            and self.may_grow(label, LEFTWARD)
                        ):
                            self.take(OPEN, item, 0, label, 0)
        return 0

    cdef int offer(self, int wanted) except -1 nogil:
        """List the items that wider cells may use, by phase."""
        cdef int phase, item
        cdef const State* state
        cdef Py_ssize_t most = self.n_offered + self.forest.n_nodes - self.first_item
        reserve(<void**> &self.offered, &self.offered_room, most, sizeof(int))
        for phase in range(3):
            self.cell.offered[phase] = self.n_offered
            for item in range(self.first_item, self.forest.n_nodes):
                state = &self.items[item].state
                if state.phase != phase or state.seen != wanted or not self.in_beam(item):
                    continue
                if (
                    phase != FINISHED
                    or (state.label == self.tables.root) == (self.end - self.start == self.n)
                ):
                    self.offered[self.n_offered] = item
                    self.n_offered += 1
                    self.cell.needed |= self.items[item].parents
        self.cell.offered[3] = self.n_offered
        return 0

    cdef int fill(self) except -1 nogil:
        cdef int width, start, middle, i, wanted = 0
        cdef Py_ssize_t index
        cdef Cell* left
        cdef Cell* right
        cdef const State* state
        for i in range(3 * self.automaton.labels):
            self.best[i] = -INFINITY
        for width in range(1, self.n + 1):
            for start in range(self.n - width + 1):
                if self.forest.n_edges > self.most_edges:
                    return 0
                index = self.index(start, start + width)
                if self.constrained:
                    if self.row[index] == CLOSED:
                        continue
                    self.cell_marks = &self.marks[self.row[index], 0]
                    wanted = self.wanted[self.row[index]]
                self.cell, self.start, self.end = self.cells + index, start, start + width
                self.first_item = self.forest.n_nodes
                if width == 1:
                    self.leaves()
                for middle in range(start + 1, self.end):
                    left = self.cells + self.index(start, middle)
                    right = self.cells + self.index(middle, self.end)
                    if left.needed:
                        self.attach(LEFT, right, left, middle)
                    if right.needed:
                        self.attach(RIGHT, left, right, middle - 1)
                if self.forest.n_nodes > self.first_item:
                    self.grow_in_place()
                    self.offer(wanted)
                    self.forest.end_block()
                    for i in range(self.first_item, self.forest.n_nodes):
                        state = &self.items[i].state
                        self.best[3 * state.label + state.phase] = -INFINITY
        return 0

    cdef int finish(self) except -1 nogil:
        cdef Cell* whole = self.cells + self.index(0, self.n)
        cdef State state
        cdef double weight
        cdef int i
        for i in range(whole.offered[<int> FINISHED], whole.offered[FINISHED + 1]):
            state = self.items[self.offered[i]].state
            weight = self.automaton.step(&self.words, ROOT, &state, &state, 0, 0, &state)
            if weight > 0:
                if not self.forest.root:
                    self.forest.root = self.forest.add_node(0, self.n, self.tables.names)
                add_edge(self.forest, Edge(self.forest.root, self.offered[i], 0, ROOT, weight))
        self.forest.end_block()
        return self.forest.trim()


def forest_of(
    Tables tables not None,
    const Code[::1] codes,
    const double[:, ::1] probability,
    const double[:, ::1] emissions,
    const int[:, ::1] allowed,
    constraints,
    double beam,
    double leaf_beam,
    Py_ssize_t most_edges,
):
    """The derivations of some words, or None if building them takes over ``most_edges`` edges.

    ``probability`` is P(word | tag) and ``emissions`` the weight of each leaf, by word and label.
    ``allowed`` has rows of start, end, coarse label and parent, or is None to allow everything. An
    item is dropped if it is ``beam`` times as likely as another of its label, phase and words,
    and a leaf already at ``leaf_beam``.
    """
    cdef Builder b = Builder()
    cdef int n = codes.shape[0], labels = tables.automaton.labels
    if not 0 < n < 1 << 16 or probability.shape[0] != n or probability.shape[1] != labels or (
        emissions.shape[0] != n or emissions.shape[1] != labels
    ):
        raise ValueError("the probabilities do not fit the words")
    b.tables, b.automaton, b.forest = tables, tables.automaton, Forest(tables.label)
    b.n, b.emissions, b.beam, b.leaf_beam = n, emissions, log(beam), log(min(leaf_beam, 1.0))
    b.most_edges = most_edges
    b.pruned, b.constrained = allowed is not None, constraints is not None
    if b.constrained:
        b.row, b.marks, b.wanted = constraints.row, constraints.marks, constraints.wanted
    with nogil:
        b.words = Words(&codes[0], &probability[0, 0], <Memo*> zeroed(MEMO, sizeof(Memo)))
        b.cells = <Cell*> zeroed(<Py_ssize_t> n * (n + 1) // 2, sizeof(Cell))
        b.choices = <int*> zeroed(b.automaton.most_choices, sizeof(int))
        b.best = <float*> zeroed(3 * labels, sizeof(float))
        reserve(<void**> &b.items, &b.item_room, 1, sizeof(Item))
        memset(b.items, 0, sizeof(Item))
        if b.pruned:
            b.allow(allowed)
        b.fill()
        if b.forest.n_edges <= most_edges:
            b.finish()
    return b.forest if b.forest.n_edges <= most_edges else None

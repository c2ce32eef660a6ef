"""A Pitman-Yor restaurant of fragments for each symbol of the split-head grammar.

A derivation gives each node of a tree a seat: the table of the fragment that begins there, or -1
inside a fragment. Fragments are hash-consed: a piece is a symbol, its rule, and the pieces below
it, of which piece 0 is a substitution site. A symbol with the rule -1 is its restaurant.
"""

from libc.math cimport exp, log
from libc.stdint cimport int64_t, uint64_t
from libc.stdlib cimport free, malloc, realloc

import numpy as np

include "_nodes.pxi"


cdef class Franchise(_Grammar):
    """All the restaurants, with room for so many fragments' nodes. Scoring changes nothing.

    ``weights`` are the base distribution's rules: root by kind, child by kind, side and kind, and
    decide by kind, side, valence and choice. ``cuts`` is the chance of a site at each type of node.
    """

    cdef Piece* pieces
    cdef int[::1] slots, sizes, following, dishes
    cdef const double[::1] weights, cuts
    cdef double discount, strength
    cdef int piece_count, table_count, room

    def __cinit__(self, int kinds, weights, cuts, double discount, double strength, int room):
        if len(weights) != kinds * (2 * kinds + 9) or len(cuts) != TYPES or room < 1:
            raise ValueError("the weights do not fit the kinds")
        self.kinds, self.weights, self.cuts, self.room = kinds, weights, cuts, room
        self.discount, self.strength, self.piece_count = discount, strength, 1
        self.pieces = <Piece*> malloc((2 * <size_t> room + 1) * sizeof(Piece))
        if not self.pieces:
            raise MemoryError
        self.pieces[0] = Piece(-1, -1, 0, 0, 0, 0, -1)
        self.slots = np.zeros(1024, np.int32)
        self.sizes, self.following, self.dishes = np.zeros((3, room), np.int32)

    def __dealloc__(self):
        free(self.pieces)

    cdef inline int* slot(self, int64_t symbol, int rule, int left, int right) noexcept nogil:
        cdef uint64_t at = <uint64_t> symbol * 0x9E3779B97F4A7C15ULL + rule
        at = ((at ^ at >> 29) * 0xBF58476D1CE4E5B9ULL + left) * 0x94D049BB133111EBULL + right
        at = (at ^ at >> 31) * 0x9E3779B97F4A7C15ULL >> 32
        cdef int* slot
        cdef Piece* p
        while True:
            slot = &self.slots[at & (self.slots.shape[0] - 1)]
            p, at = self.pieces + slot[0], at + 1
            if not slot[0] or (
                p.symbol == symbol and p.rule == rule and p.left == left and p.right == right
            ):
                return slot

    cdef int interned(self, int64_t symbol, int rule, int left, int right) except -1:
        cdef int* slot = self.slot(symbol, rule, left, right)
        cdef int number = slot[0], other
        cdef Piece* p
        if not number:
            if self.piece_count > 2 * self.room:
                raise ValueError("there is no room for another fragment")
            number = slot[0] = self.piece_count
            self.pieces[number] = Piece(symbol, rule, left, right, 0, 0, -1)
            self.piece_count += 1
            if 4 * self.piece_count > self.slots.shape[0]:
                self.slots = np.zeros(4 * self.slots.shape[0], np.int32)
                for other in range(1, self.piece_count):
                    p = self.pieces + other
                    self.slot(p.symbol, p.rule, p.left, p.right)[0] = other
        return number

    cdef inline double rule_weight(self, Node* node) noexcept nogil:
        return 1 if node.place < 0 else self.weights[node.place]

    cdef inline double reused(self, int piece) noexcept nogil:
        return self.pieces[piece].customers - self.discount * self.pieces[piece].tables

    cdef inline double fresh(self, int restaurant) noexcept nogil:
        return self.strength + self.discount * self.pieces[restaurant].tables

    cdef double inside(self, Tree* t) except? 1 nogil:
        """The log of the summed chances of a tree's derivations, with the counts held still."""
        cdef int v, side, i, j, piece, used = 0
        cdef int first[2]
        cdef int last[2]
        cdef double total, cut, result = 0, product = 1
        cdef Node* node
        cdef Node* child
        cdef Match left, right
        cdef Match* larger
        for v in range(t.size - 1, -1, -1):
            node = t.nodes + v
            node.base, node.first = self.rule_weight(node), used
            node.restaurant = self.slot(node.symbol, -1, 0, 0)[0]
            for side in range(2):
                first[side] = last[side] = 0
                if node.below[side] >= 0:
                    child = t.nodes + node.below[side]
                    first[side], last[side], cut = child.first, child.last, self.cuts[child.type]
                    node.base *= cut + (1 - cut) * child.base
            total = self.fresh(node.restaurant) * node.base
            for i in range(first[0] - 1, last[0]):
                left = t.matches[i] if i >= first[0] else Match(0, 1)
                for j in range(first[1] - 1, last[1]):
                    right = t.matches[j] if j >= first[1] else Match(0, 1)
                    piece = self.slot(node.symbol, node.rule, left.piece, right.piece)[0]
                    if piece:
                        if used == t.room:
                            larger = <Match*> realloc(t.matches, (2 * used + 256) * sizeof(Match))
                            if not larger:
                                raise MemoryError
                            t.matches, t.room = larger, 2 * used + 256
                        t.matches[used] = Match(piece, left.weight * right.weight)
                        total += self.reused(piece) * t.matches[used].weight
                        used += 1
            total /= self.pieces[node.restaurant].customers + self.strength
            node.last, node.base, product = used, node.base / total, product * total
            for i in range(node.first, used):
                t.matches[i].weight /= total
            if not 1e-100 < product < 1e100:
                result, product = result + log(product), 1
        return result + log(product)

    cdef void segment(self, Tree* t, const double* draws) noexcept nogil:
        """Draw a derivation, after `inside`. Sites get the seat 0."""
        cdef int v, i, side, piece
        cdef double left, cut
        cdef Node* node
        cdef Node* child
        t.nodes[0].seat = 0
        for v in range(t.size):
            node = t.nodes + v
            if node.seat == 0:
                left = draws[3 * v] * (self.pieces[node.restaurant].customers + self.strength)
                node.piece = 0  # one that is drawn from the base
                for i in range(node.first, node.last):
                    left -= self.reused(t.matches[i].piece) * t.matches[i].weight
                    if left < 0:
                        node.piece = t.matches[i].piece
                        break
            for side in range(2):
                if (i := node.below[side]) >= 0:
                    child, cut = t.nodes + i, self.cuts[t.nodes[i].type]
                    piece = node.piece
                    child.piece = self.pieces[piece].right if side else self.pieces[piece].left
                    if piece:
                        child.seat = -1 if child.piece else 0
                    else:
                        child.seat = -(draws[3 * i + 1] * (cut + (1 - cut) * child.base) >= cut)

    cdef int name(self, Tree* t) except -1:
        """Find each fragment of a derivation, and its chance under the base."""
        cdef int v, side
        cdef int below[2]
        cdef Node* node
        cdef Node* child
        for v in range(t.size - 1, -1, -1):
            node = t.nodes + v
            node.chance = self.rule_weight(node)
            for side in range(2):
                below[side] = 0
                if node.below[side] >= 0:
                    child = t.nodes + node.below[side]
                    if child.seat >= 0:
                        node.chance *= self.cuts[child.type]
                    else:
                        node.chance *= (1 - self.cuts[child.type]) * child.chance
                        below[side] = child.piece
            node.piece = self.interned(node.symbol, node.rule, below[0], below[1])
            if node.seat >= 0:
                node.restaurant = self.interned(node.symbol, -1, 0, 0)
        return 0

    cdef inline double predicted(self, Node* node) noexcept nogil:
        """The log chance that its restaurant's next customer has this fragment."""
        cdef double mass = self.reused(node.piece) + self.fresh(node.restaurant) * node.chance
        return log(mass / (self.pieces[node.restaurant].customers + self.strength) + 1e-300)

    cdef int move(self, Node* node, int change) except -1:
        """A customer comes to the node's seat, or leaves it."""
        cdef int table = node.seat, opened
        if table >= self.room or self.dishes[table] not in (0, node.piece):
            raise ValueError("a table does not fit its fragment")
        if not self.dishes[table]:
            self.dishes[table] = node.piece
            self.following[table] = self.pieces[node.piece].first_table
            self.pieces[node.piece].first_table = table
            self.table_count = max(self.table_count, table + 1)
        opened = (self.sizes[table] + change > 0) - (self.sizes[table] > 0)
        self.sizes[table] += change
        self.pieces[node.piece].customers += change
        self.pieces[node.piece].tables += opened
        self.pieces[node.restaurant].customers += change
        self.pieces[node.restaurant].tables += opened
        return 0

    cdef int move_all(self, Tree* t, int change) except -1:
        cdef int v
        for v in range(t.size):
            if t.nodes[v].seat >= 0:
                self.move(t.nodes + v, change)
        return 0

    cdef int table_for(self, Node* node, double draw) noexcept nogil:
        cdef double reused = self.reused(node.piece)
        cdef int table = self.pieces[node.piece].first_table
        draw *= reused + self.fresh(node.restaurant) * node.chance
        while table >= 0 and draw < reused:
            if self.sizes[table]:
                draw -= self.sizes[table] - self.discount
                if draw < 0:
                    return table
            table = self.following[table]
        return self.table_count

    cdef int recall(self, Tree* t, const int* kind, const int* heads, const int* seats) except -1:
        cdef int v
        self.build(t, kind, heads)
        for v in range(t.size):
            t.nodes[v].seat = seats[v]
        return self.name(t)

    cdef double against(self, Tree* t, const double* proposal) except? 1 nogil:
        """The log of a tree's chance here over that in a dmv, whose rules are laid out as ours."""
        cdef double result = self.inside(t)
        cdef int v
        for v in range(t.size):
            if t.nodes[v].place >= 0:
                result -= proposal[t.nodes[v].place]
        return result

    cdef double held_still(self, Tree* t) noexcept nogil:
        cdef double result = 0
        cdef int v
        for v in range(t.size):
            if t.nodes[v].seat >= 0:
                result += self.predicted(t.nodes + v)
        return result

    def seat(self, const int[:, ::1] kind, const int[:, ::1] heads, const int[:, ::1] seats):
        """Add derivations."""
        cdef _Work work = _room_for(kind, heads, seats)
        for s in range(kind.shape[0]):
            self.recall(&work.old, &kind[s, 0], &heads[s, 0], &seats[s, 0])
            self.move_all(&work.old, 1)

    def tally(
        self, const int[:, ::1] kind, const int[:, ::1] heads, const int[:, ::1] seats,
        unsigned char[::1] met, double[::1] rules, double[:, ::1] sites,
    ):
        """Count the rules, and by type the inner nodes and sites, of tables that were not met."""
        cdef _Work work = _room_for(kind, heads, seats)
        cdef Node* node
        cdef int v, side, child, is_site
        if rules.shape[0] != self.weights.shape[0] or (sites.shape[0], sites.shape[1]) != (5, 2):
            raise ValueError("the counts do not fit the weights")
        if not np.max(seats, initial=-1) < met.shape[0]:
            raise ValueError("there is no such table")
        for s in range(kind.shape[0]):
            self.build(&work.old, &kind[s, 0], &heads[s, 0])
            work.old.nodes[0].piece = False
            for v in range(work.old.size):
                node = work.old.nodes + v
                if seats[s, v] >= 0:  # a node's piece says whether it counts
                    node.piece, met[seats[s, v]] = not met[seats[s, v]], True
                if node.place >= 0:
                    rules[node.place] += node.piece
                for side in range(2):
                    if (child := node.below[side]) >= 0:
                        work.old.nodes[child].piece = node.piece
                        is_site = seats[s, child] >= 0
                        sites[work.old.nodes[child].type, is_site] += node.piece

    def score(self, const int[:, ::1] kind, const int[:, ::1] heads, const double[::1] proposal):
        """For each tree, its log chance less that under a proposal's log weights."""
        cdef _Work work = _room_for(kind, heads, None)
        cdef double[::1] result = np.empty(kind.shape[0])
        cdef Py_ssize_t s
        if proposal.shape[0] != self.weights.shape[0]:
            raise ValueError("the proposal does not fit the weights")
        with nogil:
            for s in range(kind.shape[0]):
                self.build(&work.new, &kind[s, 0], &heads[s, 0])
                result[s] = self.against(&work.new, &proposal[0])
        return np.asarray(result)

    def resample(
        self, const int[:, ::1] kind, int[:, ::1] heads, int[:, ::1] seats,
        const int[:, ::1] proposed, const double[::1] proposal, rng, bint first=False,
    ):
        """One Metropolis-Hastings step for each sentence; the ``first`` seats whatever is proposed.

        Returns how many were accepted, and the summed log chances of the derivations that stay.
        """
        _room_for(kind, proposed, None)
        cdef _Work work = _room_for(kind, heads, seats)
        cdef Tree* old = &work.old
        cdef Tree* new = &work.new
        cdef const double[:, ::1] draws = rng.random((kind.shape[0], 15 * kind.shape[1]))
        cdef double odds, was, now, total = 0
        cdef int v, accepted = 0
        if proposal.shape[0] != self.weights.shape[0]:
            raise ValueError("the proposal does not fit the weights")
        for s in range(kind.shape[0]):
            odds = was = now = 0
            if not first:
                self.recall(old, &kind[s, 0], &heads[s, 0], &seats[s, 0])
                for v in range(old.size - 1, -1, -1):
                    if old.nodes[v].seat >= 0:
                        self.move(old.nodes + v, -1)
                        was += self.predicted(old.nodes + v)
                odds = self.held_still(old) - was
                odds -= self.against(old, &proposal[0])
            self.build(new, &kind[s, 0], &proposed[s, 0])
            odds += self.against(new, &proposal[0])
            self.segment(new, &draws[s, 0])
            self.name(new)
            odds -= self.held_still(new)
            for v in range(new.size):
                if new.nodes[v].seat >= 0:
                    now += self.predicted(new.nodes + v)
                    new.nodes[v].seat = self.table_for(new.nodes + v, draws[s, 3 * v + 2])
                    self.move(new.nodes + v, 1)
            if first or draws[s, 1] < exp(min(odds + now, 0)):
                accepted, total = accepted + 1, total + now
                heads[s, :] = proposed[s, :]
                for v in range(new.size):
                    seats[s, v] = new.nodes[v].seat
            else:
                total += was
                self.move_all(new, -1)
                self.move_all(old, 1)
        return accepted, total

"""Weighs each arc by what stands between its ends and by the part that they play in the clause."""

from libc.math cimport exp

import numpy as np


cdef enum:  # a bit for each of conventions.ROLES, and then for what the context shows
    VERB = 1
    NOUN = 2
    PRONOUN = 4
    ADJECTIVE = 8
    ADVERB = 16
    NUMERAL = 32
    AUXILIARY = 64
    COORDINATOR = 128
    SUBORDINATOR = 256
    PARTICLE = 512
    DETERMINER = 1024
    ADPOSITION = 2048
    AFTER_MARK = 1 << 12
    CONJUNCT = 1 << 13
    SUBORDINATE = 1 << 14
    COPULA = 1 << 15
    PREDICATE = 1 << 16
    ATTRIBUTE = 1 << 17
    MAIN = 1 << 18
    NO_VERB = 1 << 19

MARK_BIT, CONJUNCT_BIT = AFTER_MARK, CONJUNCT

cdef struct Cues:
    double passes_mark, passes_coordinator, passes_subordinator, passes_auxiliary
    double passes_adposition, conjunct, copula, subject, predicate_below, predicate_root
    double main_below, main_root


cdef void follow(
    int[::1] role, int step, int trigger, int skip, int target, int found
) noexcept nogil:
    """Mark each target that comes next after a trigger, past skipped words and no punctuation."""
    cdef int n = role.shape[0], k, i
    cdef bint open = False
    for k in range(n):
        i = k if step > 0 else n - 1 - k
        if step > 0 and role[i] & AFTER_MARK:
            open = False
        if open and not role[i] & skip:
            role[i] |= found if role[i] & target else 0
            open = False
        if role[i] & trigger:
            open = True
        if step < 0 and role[i] & AFTER_MARK:
            open = False


cdef void read_clauses(int[::1] role, bint head_final) noexcept nogil:
    cdef int n = role.shape[0], step = -1 if head_final else 1, start = 0, i, k, seen
    cdef int modifier = DETERMINER | ADJECTIVE | NUMERAL | ADVERB | PARTICLE | ADPOSITION
    for i in range(n):
        role[i] |= 0 if role[i] & VERB else NO_VERB
    follow(role, 1, COORDINATOR, modifier, NOUN, CONJUNCT)
    follow(role, 1, COORDINATOR, NO_VERB, VERB, CONJUNCT)
    follow(role, 1, COORDINATOR, ADVERB, ADJECTIVE, CONJUNCT)
    follow(role, step, SUBORDINATOR, NO_VERB, VERB, SUBORDINATE)
    follow(role, step, PARTICLE | ADPOSITION, ADVERB | AUXILIARY, VERB, SUBORDINATE)
    for i in range(1, n + 1):  # an auxiliary is a copula if its clause has no verb
        if i == n or role[i] & (AFTER_MARK | COORDINATOR | SUBORDINATOR):
            seen = 0
            for k in range(start, i):
                seen |= role[k]
            for k in range(start, i):
                if role[k] & AUXILIARY and not seen & VERB:
                    role[k] |= COPULA
                if role[k] & ADJECTIVE and k + 1 < i and role[k + 1] & NOUN and not head_final:
                    role[k] |= ATTRIBUTE
            start = i
    modifier = modifier & ~ADJECTIVE | PRONOUN | ATTRIBUTE
    follow(role, step, COPULA, modifier, NOUN | ADJECTIVE, PREDICATE)
    for k in range(n):
        i = n - 1 - k if head_final else k
        if role[i] & PREDICATE or role[i] & (VERB | SUBORDINATE | CONJUNCT) == VERB:
            role[i] |= MAIN
            break


cdef double arc_score(const Cues* c, int head, int word, int passed, bint repeats) noexcept nogil:
    cdef double score = c.passes_mark if passed & AFTER_MARK else 0
    if word & CONJUNCT:
        score += c.conjunct * repeats
    elif passed & COORDINATOR:
        score += c.passes_coordinator
    if passed & SUBORDINATOR and not word & (VERB | PREDICATE):
        score += c.passes_subordinator
    if passed & ADPOSITION and word & (DETERMINER | ADJECTIVE | NUMERAL | ADPOSITION):
        score += c.passes_adposition
    if head & PREDICATE:
        if word & AUXILIARY and not passed & AFTER_MARK:
            score += c.copula
        if word & (NOUN | PRONOUN) and passed & (AUXILIARY | VERB) == AUXILIARY:
            score += c.subject
    elif head & NOUN and passed & AUXILIARY:
        score += c.passes_auxiliary
    if word & PREDICATE and head & (NOUN | PRONOUN) and passed & AUXILIARY:
        score += c.predicate_below
    if word & MAIN and head & NOUN:
        score += c.main_below
    return score


def factors(int[::1] role, bint head_final, Cues cues):
    """A matrix of factors on arcs. What the context shows is added to the roles."""
    cdef int n = role.shape[0], word, head, step, passed, tag = AFTER_MARK - 1
    matrix = np.zeros((n, n + 1))
    cdef double[:, ::1] out = matrix
    cdef double score
    cdef bint repeats
    with nogil:
        read_clauses(role, head_final)
        for word in range(n):
            score = cues.predicate_root if role[word] & PREDICATE else 0
            out[word, 0] = exp(score + (cues.main_root if role[word] & MAIN else 0))
            for step in range(-1, 2, 2):
                head, passed = word + step, 0
                while 0 <= head < n:
                    passed |= role[head + (step < 0)] & AFTER_MARK
                    repeats = step < 0 and role[head] & tag == role[word] & tag
                    score = arc_score(&cues, role[head], role[word], passed, repeats)
                    out[word, head + 1] = exp(score) if score else 1
                    passed |= role[head] & tag
                    head += step
    return matrix

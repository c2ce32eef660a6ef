"""Every dependency tree of a short sentence, found without any chart."""

import functools
import itertools


def _reaches_root(heads, word):
    for _ in heads:
        word = heads[word - 1]
        if not word:
            return True
    return False


def is_projective(heads):
    arcs = [sorted(pair) for pair in enumerate(heads, 1)]
    return not any(a < c < b < d for (a, b), (c, d) in itertools.permutations(arcs, 2))


def is_tree(heads):
    words = range(1, len(heads) + 1)
    return list(heads).count(0) == 1 and all(_reaches_root(heads, word) for word in words)


@functools.cache
def all_heads(n, projective=True):
    """The heads of each tree with one root."""
    trees = filter(is_tree, itertools.product(range(n + 1), repeat=n))
    return [heads for heads in trees if not projective or is_projective(heads)]


def events(heads, tags, kinds):
    """What the generative story does, as (table, index) pairs: root, child and decide."""
    yield 0, (tags[heads.index(0)],)
    for head, kind in enumerate(kinds, 1):
        for side, outward in enumerate([range(head - 1, 0, -1), range(head + 1, len(heads) + 1)]):
            valence = 0
            for word in outward:
                if heads[word - 1] == head:
                    yield 2, (kind, side, valence, 1)
                    yield 1, (kind, side, tags[word - 1], valence)
                    valence = 1
            yield 2, (kind, side, valence, 0)


def weight(heads, tables, tags, kinds, factors=None):
    """A tree's weight under valence tables and a matrix of factors."""
    product = 1.0
    for table, index in events(heads, tags, kinds):
        product *= tables.counted[table][index]
    for word, head in enumerate(heads, 1):
        product *= 1 if factors is None else factors[word - 1, head]
        product *= tables.distance[min(abs(head - word), len(tables.distance) - 1)] if head else 1
    return product

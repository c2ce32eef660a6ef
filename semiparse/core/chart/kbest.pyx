"""A forest's derivations, the best first.

A derivation is the best one with some detours: places, counted in preorder, where it takes a
node's second-best edge or a later one. Each follows from just one other, by a new last detour or
by worsening its last, so a heap yields every derivation once (Lawler's partition).
"""

from heapq import heappop, heappush

from libc.math cimport log

from semiparse.core.chart.forest cimport Edge, Edges, Forest, Node, log_of


cdef list edges_into(Forest forest, int node, dict known):
    """The loss against the best edge and the two children, of each edge into a node, in order."""
    cdef Edges edges
    cdef Edge edge
    cdef Py_ssize_t e
    cdef double best = log_of(forest.best_of[node].mass), score
    cdef int left = forest.best_of[node].left, right = forest.best_of[node].right
    if node not in known:
        found = []
        forest.block(forest.nodes[node].block, &edges)
        for e in range(edges.count):
            edge = edges.first[e]
            if edge.head == node:
                score = log(edge.weight) + log_of(forest.best_of[edge.left].mass)
                score += log_of(forest.best_of[edge.right].mass)
                found.append((max(best - score, 0.0), edge.left, edge.right))
        found.sort()
        # Rounding must not unseat the edge that the best derivation takes.
        del found[[item[1:] for item in found].index((left, right))]
        known[node] = [(0.0, left, right), *found]
    return known[node]


def derivations(Forest forest):
    """Yield each derivation's labelled nodes (start, end, label) in preorder and its log weight."""
    cdef int number, left, right, place, last
    cdef Node node
    cdef dict known = {}
    if not forest.root:
        return
    best = forest.log_best()
    heap = [(0.0, ())]
    while heap:
        loss, detours = heappop(heap)
        ranks = dict(detours)
        visited, parts, stack = [], [], [forest.root]
        while stack:
            number = stack.pop()
            node = forest.nodes[number]
            if forest.label[node.symbol] >= 0:
                parts.append((node.start, node.end, forest.label[node.symbol]))
            left, right = forest.best_of[number].left, forest.best_of[number].right
            if ranks and len(visited) in ranks:
                _, left, right = edges_into(forest, number, known)[ranks[len(visited)]]
            visited.append(number)
            if right:
                stack.append(right)
            if left:
                stack.append(left)
        yield parts, best - loss

        last = max(ranks, default=-1)
        for place in range(max(last, 0), len(visited)):
            edges = edges_into(forest, visited[place], known)
            rank = ranks.get(place, 0)
            if rank + 1 < len(edges):
                earlier = detours[: len(detours) - (place == last)]
                step = edges[rank + 1][0] - edges[rank][0]
                heappush(heap, (loss + step, (*earlier, (place, rank + 1))))

"""The split-head chart with fringe words, crossed marks and fences, against every tree."""

import itertools
from collections import Counter

import numpy as np
import pytest
from dependency_enumeration import all_heads

from semiparse.core.chart.arcs import ranked_projective
from semiparse.core.chart.projective import Batch, Boundaries, Tables

TAGS = 3
FENCES = ["off", "sprawl", "loose"]


def random_tables(rng):
    shapes = (2 * TAGS,), (2 * TAGS, 2, 2 * TAGS, 2), (2 * TAGS, 2, 1 + TAGS, 2)
    return Tables(*(rng.uniform(0.1, 1, shape) for shape in shapes))


def every_division(n, fence, rng, exact=False):
    fragment = np.cumsum([(0, *cuts) for cuts in itertools.product([0, 1], repeat=n - 1)], 1)
    tag = rng.integers(TAGS, size=fragment.shape)
    kind = tag + TAGS * rng.integers(2, size=(len(tag), 1))
    weight = rng.uniform(0.5, 2, len(tag))
    return Batch(tag, kind, weight, exact=exact, boundaries=Boundaries(fragment, fence))


def keeps_to(fence, heads, fragment):
    """Spitkovsky's definitions."""
    outward = [not h or fragment[h - 1] != fragment[d] for d, h in enumerate(heads)]
    one_head = sum(outward) == len(set(fragment))
    only_heads = all(outward[h - 1] for d, h in enumerate(heads) if h and outward[d])
    return {"off": True, "sprawl": one_head, "loose": one_head and only_heads}[fence]


def events(heads, tag, kind, fragment):
    def under(word):
        return [word, *(w for d, h in enumerate(heads) if h == word + 1 for w in under(d))]

    yield 0, (kind[heads.index(0)],)
    for head in range(len(heads)):
        for side, outward in enumerate([range(head - 1, -1, -1), range(head + 1, len(heads))]):
            valence = 0
            for word in (word for word in outward if heads[word] == head + 1):
                crossed = TAGS * (fragment[word] != fragment[head])
                yield 2, (kind[head], side, valence, 1)
                yield 1, (kind[head], side, tag[word] + crossed, min(valence, 1))
                valence = 1 + tag[(min, max)[side](under(word))]
            yield 2, (kind[head], side, valence, 0)


def enumerated(batch, row, tables):
    """Each allowed tree's weight, and its events."""
    own = batch.tag[row], batch.kind[row], batch.boundaries.fragment[row]
    trees = [h for h in all_heads(batch.length) if keeps_to(batch.boundaries.fence, h, own[2])]
    story = {heads: list(events(heads, *own)) for heads in trees}
    return {h: np.prod([tables.counted[t][at] for t, at in story[h]]) for h in trees}, story


@pytest.mark.parametrize("n", [1, 2, 5])
@pytest.mark.parametrize("fence", FENCES)
def test_totals_counts_and_best_trees_equal_enumeration(kernel, fence, n):
    rng = np.random.default_rng(n)
    tables, batch = random_tables(rng), every_division(n, fence, rng)
    found, (scores, best) = batch.expect(tables), batch.best(tables)
    counts, counted = tables.zeros(), tables.zeros()
    for row in range(len(batch)):
        weights, story = enumerated(batch, row, tables)
        total = sum(weights.values())
        assert found.log_totals[row] == pytest.approx(np.log(total), abs=1e-4)
        assert scores[row] == pytest.approx(np.log(max(weights.values())), abs=1e-4)
        assert weights[tuple(best[row])] == pytest.approx(max(weights.values()), rel=1e-4)
        for heads, weight in weights.items():
            for table, at in story[heads]:
                counts.counted[table][at] += batch.weight[row] * weight / total
                counted.counted[table][at] += batch.weight[row] * (heads == tuple(best[row]))
    for ours, right in (found.counts, counts), (batch.count(tables, best), counted):
        for pair in zip(ours.counted, right.counted, strict=True):
            np.testing.assert_allclose(*pair, atol=1e-4)


@pytest.mark.parametrize("fence", FENCES)
def test_samples_and_rankings_keep_to_the_fence(fence):
    rng = np.random.default_rng(0)
    tables, batch = random_tables(rng), every_division(5, fence, rng, exact=True)
    weights, _ = enumerated(batch, 5, tables)
    drawn = Counter(map(tuple, batch.rows([5] * 20_000).sample(tables, rng)[1].tolist()))
    assert set(drawn) <= set(weights)
    for heads, weight in weights.items():
        assert drawn[heads] / 20_000 == pytest.approx(weight / sum(weights.values()), abs=0.012)
    scores = [score for score, _ in ranked_projective(batch.rows([5]), tables)]
    assert scores == pytest.approx(sorted(np.log(list(weights.values())), reverse=True))


def test_tables_of_the_other_shape_are_refused():
    rng = np.random.default_rng(0)
    bounded = every_division(2, "off", rng)
    plain = Tables(np.ones(6), np.ones((6, 2, 6, 2)), np.ones((6, 2, 2, 2)))
    for batch, tables in (bounded, plain), (Batch(bounded.tag), random_tables(rng)):
        with pytest.raises(ValueError, match="not in the tables"):
            batch.expect(tables)

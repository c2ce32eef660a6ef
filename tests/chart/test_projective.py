import math
from collections import Counter

import attrs
import numpy as np
import pytest
from dependency_enumeration import all_heads, events, is_projective, is_tree, weight
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from semiparse.core.chart import arcs
from semiparse.core.chart.projective import FLAT, Batch, Tables


def random_case(seed, n, size=1, spread=1.0, exact=False, holes=0.2):
    rng = np.random.default_rng(seed)
    shapes = (3,), (4, 2, 3, 2), (4, 2, 2, 2), (3,)
    tables = Tables(*(np.exp(spread * rng.normal(size=shape)) for shape in shapes))
    factors = rng.random((size, n, n + 1)) * (rng.random((size, n, n + 1)) > holes)
    tag, kind = rng.integers(3, size=(size, n)), rng.integers(4, size=(size, n))
    return tables, Batch(tag, kind, rng.random(size), factors, exact)


def enumerated(tables, batch, row=0):
    given = batch.tag[row], batch.kind[row], batch.factors[row]
    weights = {heads: weight(heads, tables, *given) for heads in all_heads(batch.length)}
    return {heads: value for heads, value in weights.items() if value}


@pytest.mark.parametrize("exact", [False, True])
def test_unit_weights_count_the_trees(kernel, exact):
    counts = [Batch(np.zeros((1, n)), exact=exact).log_totals(FLAT)[0] for n in range(1, 6)]
    assert np.exp(counts) == pytest.approx([1, 2, 7, 30, 143], rel=1e-5)


@settings(max_examples=20, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.integers(0, 999), st.integers(1, 4), st.sampled_from([1.0, 8.0, 30.0]), st.booleans())
def test_the_e_step_equals_enumeration(kernel, seed, n, spread, exact):
    tables, batch = random_case(seed, n, 19, spread, exact)
    log_totals, counts, marginals = batch.expect(tables, marginals=True)
    scores, best = batch.best(tables)
    wanted = tables.zeros()
    for row in range(len(batch)):
        trees = enumerated(tables, batch, row)
        if not trees:
            assert log_totals[row] == scores[row] == -math.inf
            continue
        total, arcs_wanted = sum(trees.values()), np.zeros((n, n + 1))
        for heads, value in trees.items():
            arcs_wanted[range(n), heads] += value / total
            for table, index in events(heads, batch.tag[row], batch.kind[row]):
                wanted.counted[table][index] += batch.weight[row] * value / total
        assert log_totals[row] == pytest.approx(math.log(total), abs=1e-4)
        assert marginals[row] == pytest.approx(arcs_wanted, abs=1e-4)
        assert scores[row] == pytest.approx(math.log(max(trees.values())), abs=1e-4)
        assert math.log(trees[tuple(best[row])]) == pytest.approx(scores[row], abs=1e-3)
    for found, right in zip(counts.counted, wanted.counted, strict=True):
        assert found == pytest.approx(right, abs=1e-4)


@given(st.integers(0, 999), st.integers(1, 5))
def test_rankings_entropy_and_risk_equal_enumeration(seed, n):
    tables, batch = random_case(seed, n, exact=True)
    trees = enumerated(tables, batch)
    ranked = list(arcs.ranked_projective(batch, tables))
    assert sorted(tuple(heads) for _, heads in ranked) == sorted(trees)
    assert np.exp([score for score, _ in ranked]) == pytest.approx(sorted(trees.values())[::-1])
    if trees:
        p = np.array(list(trees.values())) / sum(trees.values())
        assert arcs.entropy(batch, tables) == pytest.approx(-p @ np.log(p), abs=1e-9)
        assert arcs.log_count(batch) == pytest.approx(math.log(len(trees)))
        marginals = batch.marginals(tables)[1]
        right = {heads: marginals[0, range(n), heads].sum() for heads in trees}
        assert right[tuple(arcs.min_risk(marginals)[0])] == pytest.approx(max(right.values()))


def test_counts_are_the_gradient_of_the_log_total():
    tables, batch = random_case(3, 9, 2, exact=True, holes=0)
    counts = batch.expect(tables).counts
    for name in ("root", "child", "decide"):
        table = getattr(tables, name)
        way = np.random.default_rng(0).normal(size=table.shape)
        up, down = (
            batch.weight @ batch.log_totals(attrs.evolve(tables, **{name: table * np.exp(h * way)}))
            for h in (1e-5, -1e-5)
        )
        assert (up - down) / 2e-5 == pytest.approx((getattr(counts, name) * way).sum(), abs=1e-6)


def repeated(batch, times):
    return Batch(*(np.repeat(a, times, 0) for a in attrs.astuple(batch)[:4]))


def test_samples_are_as_frequent_as_their_probability(kernel):
    tables, batch = random_case(5, 4)
    trees = enumerated(tables, batch)
    drawn = repeated(batch, 20_000).sample(tables, np.random.default_rng(0))[1]
    seen = Counter(map(tuple, drawn.tolist()))
    assert set(seen) <= set(trees)
    for heads, value in trees.items():
        assert seen[heads] / 20_000 == pytest.approx(value / sum(trees.values()), abs=0.012)


def test_ties_are_broken_at_random_only_with_a_generator():
    batch = Batch(np.zeros((500, 3)))
    assert len(set(map(tuple, batch.best(FLAT)[1].tolist()))) == 1
    assert set(map(tuple, batch.best(FLAT, np.random.default_rng(0))[1].tolist())) == {
        *all_heads(3)
    }


def test_counting_trees_follows_the_story_even_where_arcs_cross():
    trees = all_heads(4, projective=False)
    tables, batch = random_case(1, 4, len(trees))
    wanted = tables.zeros()
    for row, heads in enumerate(trees):
        for table, index in events(heads, batch.tag[row], batch.kind[row]):
            wanted.counted[table][index] += batch.weight[row]
    found = batch.count(tables, np.array(trees))
    assert all(map(np.allclose, found.counted, wanted.counted))


@pytest.mark.parametrize("spread", [0.1, 3.0, 10.0])
def test_long_sentences_stay_in_range(kernel, spread):
    tables, batch = random_case(2, 120, 2, spread, holes=0)
    tables = attrs.evolve(tables, decide=tables.decide * 1e-4)
    log_totals, marginals = batch.marginals(tables)
    assert marginals.sum(2) == pytest.approx(1, abs=1e-3)
    assert log_totals == pytest.approx(attrs.evolve(batch, exact=True).log_totals(tables), abs=0.01)
    heads = batch.best(tables)[1][0].tolist()
    assert is_tree(heads) and is_projective(heads)


def test_a_result_does_not_depend_on_the_other_lanes(kernel):
    tables, batch = random_case(4, 25, 11, spread=4.0)
    alone = Batch(*(a[7:8] for a in attrs.astuple(batch)[:4]))
    assert (batch.marginals(tables)[1][7] == alone.marginals(tables)[1][0]).all()


@pytest.mark.parametrize("tag", [-1, 1])
def test_a_tag_outside_the_tables_is_refused(tag):
    with pytest.raises(ValueError, match="not in the tables"):
        Batch([[0, tag]]).log_totals(FLAT)

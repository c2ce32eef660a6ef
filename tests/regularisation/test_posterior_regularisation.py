import attrs
import numpy as np
import pytest
from dependency_enumeration import all_heads, events, weight
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import brentq, linprog, minimize
from scipy.special import entr

import semiparse as sp
from semiparse.core import registry
from semiparse.plugins.learners.loop import Stage
from semiparse.plugins.regularisation.features import Features, arcs_of
from semiparse.plugins.regularisation.projection import Dual
from semiparse.plugins.regularisation.simplex import project

TAGS = ["DET", "NOUN", "VERB", "ADJ"]


def sentence(tags, weight=1.0):
    return sp.Sentence(tags, tags, weight=weight)


TINY = [
    sentence(["DET", "NOUN", "VERB"], 2),
    sentence(["VERB", "DET", "NOUN"]),
    sentence(["NOUN", "VERB"], 0.5),
    sentence(["NOUN", "NOUN", "VERB"]),
]
_rng = np.random.default_rng(0)
TEXT = [sentence(_rng.choice(TAGS, _rng.integers(2, 8)).tolist()) for _ in range(40)]


def stage_of(examples):
    rng = np.random.default_rng(1)
    start, corpus = sp.create("grammar", "dmv", init="random").start(examples, rng)
    return Stage(start, start, corpus, sp.create("parser", "split-head"), 1, 1, rng)


def project_once(stage, constraints):
    learner = sp.create("learner", "pr", constraints=constraints, steps=2000, tolerance=1e-8)
    return learner.e_step(stage)(stage.grammar)


def matching(stage, counts):
    corpus = stage.examples
    root, arcs = corpus.conventions.licensed(corpus.tags)
    seen = stage.start.trained.layout.blocks(counts)
    child = seen["child"].sum(2)
    return (seen["root"] @ root + child[arcs].sum()) / (seen["root"].sum() + child.sum())


def trained(examples, learner="pr", jobs=1, **settings):
    model = sp.train("dmv", examples, learner=learner, settings=settings, jobs=jobs)
    return model.grammar.multinomials.weights


@given(
    st.lists(st.tuples(st.integers(-4, 12), st.integers(0, 5)), min_size=1, max_size=20),
    st.integers(0, 30),
)
def test_projection_equals_root_finding(items, budget):
    point, most = np.array(items, float).T / 2

    def over(level):
        return np.clip(point - level, 0, most).sum() - budget / 3

    wanted = np.clip(point - (brentq(over, 0, 10) if over(0) > 0 else 0), 0, most)
    starts, budgets = np.arange(3, dtype=np.int32) * len(items), np.full(2, budget / 3)
    found = project(np.tile(point, 2), np.tile(most, 2), starts, budgets)
    assert found == pytest.approx(np.tile(wanted, 2), abs=1e-9)


@pytest.mark.parametrize("share", [0.6, 0.75])
def test_a_reachable_share_is_met(share):
    stage = stage_of(TEXT)
    assert matching(stage, project_once(stage, "rules:share=0").counts) < 0.55
    found = project_once(stage, f"rules:share={share}:price=20")
    assert matching(stage, found.counts) == pytest.approx(share, abs=1e-4)


def test_an_unreachable_share_is_a_fixed_bias():
    stage = stage_of(TEXT)
    biased = attrs.evolve(stage.grammar, rule_bias=2)
    wanted = stage.parser.expect_all(biased, stage.examples, 1).counts
    assert project_once(stage, "rules:share=1:price=2").counts == pytest.approx(wanted, abs=1e-3)


def features_of(stage, constraints):
    arcs = arcs_of(stage.examples)
    chosen = registry.create_all("constraint", constraints)
    return Features.of({name: c.penalty(arcs) for name, c in chosen.items()}, len(arcs.head))


@pytest.mark.parametrize("power", [1, 2])
def test_the_gradient_equals_finite_differences(power):
    stage = stage_of(TINY)
    features = features_of(stage, "rules,sparsity")
    dual = Dual(stage.grammar, stage.examples, features, power, 1)
    duals = np.random.default_rng(2).random(len(features.bound))
    steps = np.eye(len(duals)) * 0.01
    slopes = [(dual.at(duals + d).value - dual.at(duals - d).value) / 0.02 for d in steps]
    assert -dual.at(duals).excess == pytest.approx(slopes, abs=1e-3)


def test_the_capped_price_equals_a_linear_programme():
    features = features_of(stage_of(TINY), "rules,sparsity:strength=0.1:cap=0.4")
    excess = np.random.default_rng(3).normal(0.5, 1, len(features.bound))
    groups = np.repeat(np.eye(len(features.sizes)), features.sizes, axis=1)
    best = linprog(-excess, groups, features.budgets, bounds=[(0, m) for m in features.most])
    assert features.price(excess) == pytest.approx(-best.fun)


@pytest.mark.parametrize(
    ("variant", "strength", "price", "sigma"),
    [("as", 0.1, 0, 0), ("s", 0.1, 0, 0), ("as", 0, 1, 0), ("as", 0.05, 3, 0.3)],
)
def test_q_equals_that_of_a_generic_optimiser_over_all_trees(variant, strength, price, sigma):
    stage = stage_of(TINY)
    grammar, corpus = stage.grammar, stage.examples
    root, licensed = corpus.conventions.licensed(corpus.tags)
    rows = [(t.tolist(), w) for b in corpus.batches for t, w in zip(b.tag, b.weight, strict=True)]
    trees = [(n, tags, w, h) for n, (tags, w) in enumerate(rows) for h in all_heads(len(tags))]
    words, size = sum(w * len(tags) for tags, w in rows), len(trees)
    uses, matches = {}, np.zeros(size)
    for t, (n, tags, w, heads) in enumerate(trees):
        for d, h in enumerate(heads):
            key = (tags[d], tags[h - 1] if h else -1), n, d, h * (variant == "s")
            uses.setdefault(key, np.zeros(size))[t] = 1
            matches[t] += w * (licensed[tags[h - 1], int(d >= h), tags[d]] if h else root[tags[d]])
    # The unknowns: each tree's probability, each pair's greatest use, and the rules' shortfall.
    pairs = sorted({key[0] for key in uses})
    extra = np.eye(len(pairs) + 1)
    above = np.array([[*-use, *extra[pairs.index(key[0])]] for key, use in uses.items()])
    sums = np.array([[t[0] == n for t in trees] for n in range(len(rows))], float)
    w = np.array([t[2] for t in trees])
    log_p = np.log([weight(heads, grammar.tables, tags, tags) for _, tags, _, heads in trees])

    def loss(x):
        q, slack = x[:size], strength * words * x[size:-1].sum() + price * x[-1]
        return slack - w @ (q * log_p + (1 - sigma) * entr(q))

    best = minimize(
        loss,
        np.append(sums.T @ (1 / sums.sum(1)), np.ones(len(extra))),
        method="SLSQP",
        bounds=[(1e-12, None)] * (size + len(extra)),
        constraints=[
            {"type": "eq", "fun": lambda x: sums @ x[:size] - 1},
            {"type": "ineq", "fun": lambda x: above @ x},
            {"type": "ineq", "fun": lambda x: matches @ x[:size] + x[-1] - 0.8 * words},
        ],
        options={"ftol": 1e-11, "maxiter": 1000},
    )
    counts = grammar.tables.zeros()
    for (_, tags, _, heads), count in zip(trees, w * best.x[:size], strict=True):
        for table, index in events(heads, tags, tags):
            counts.counted[table][index] += count
    sparsity = f"sparsity:variant={variant}:strength={strength}"
    found = project_once(stage, f"{sparsity},rules:price={price},entropy:sigma={sigma}")
    assert found.log_likelihood == pytest.approx(-best.fun, abs=1e-3)
    assert found.counts == pytest.approx(grammar.counts(counts), abs=5e-3)


@pytest.mark.parametrize("learner", ["pr", "pr-vb"])
@pytest.mark.parametrize(
    "constraints", ["rules", "entropy", "sparsity:strength=0.03,rules,entropy"]
)
def test_the_objective_never_falls_even_with_few_steps(learner, constraints):
    steps = []
    training = sp.Training(sp.create("parser", "split-head"), jobs=1, on_step=steps.append)
    made = sp.create("learner", learner, constraints=constraints, steps=2, iterations=20)
    made.learn(sp.create("grammar", "dmv", extended=True), TEXT, training)
    values = [step.value for step in steps]
    assert np.diff(values).min() > -1e-3
    assert values[-1] > values[0] + 10


def test_a_default_suits_any_size_and_any_threads():
    settings = {"constraints": "rules,sparsity", "iterations": 3, "steps": 300, "tolerance": 1e-7}
    once = trained(TEXT, **settings)
    assert (trained(TEXT, jobs=3, **settings) == once).all()
    assert trained(TEXT * 3, **settings) == pytest.approx(once, abs=5e-3)
    assert trained([sentence(s.tags, 3) for s in TEXT], **settings) == pytest.approx(once, abs=5e-3)


@pytest.mark.parametrize(("learner", "plain"), [("pr", "em"), ("pr-vb", "vb")])
def test_with_nothing_to_pay_it_is_the_plain_learner(learner, plain):
    found = trained(TEXT, learner, share=0, iterations=5)
    assert found == pytest.approx(trained(TEXT, plain, iterations=5), abs=1e-5)


def test_a_huge_strength_loses_no_sentence():
    stage = stage_of([*TINY, sentence(["ADJ", "ADV"])])
    found = project_once(stage, "sparsity:strength=100")
    assert not found.failed
    assert np.isfinite(found.log_likelihood)


def test_entropy_alone_serves_pcfg(toy):
    def weights(learner, **settings):
        examples = [*toy[:20], *(tree.bare() for tree in toy[20:40])]
        model = sp.train("pcfg", examples, learner=learner, settings=settings | {"iterations": 2})
        return [parse.log_total for parse in model.map(lambda parse: parse, toy[40:45])]

    found = weights("pr", constraints="entropy", sigma=0.5)
    assert found == weights("softmax-em", sigma=0.5, alpha=0)
    with pytest.raises(sp.SetupError, match=r"'rules' needs valence.*constraints: entropy"):
        weights("pr")


@attrs.frozen
class Never(sp.Constraint):
    heads: str = sp.option("DET", "Tags that take no dependents.")

    def penalty(self, arcs):
        named = np.isin(arcs.tags, self.heads.split(","))
        return sp.Penalty(named[arcs.head_tag], bound=0.05 * arcs.words, strength=25)


@pytest.fixture
def register(monkeypatch):
    entries = registry._entries()
    monkeypatch.setitem(entries, "constraint", dict(entries["constraint"]))
    return lambda name, cls: sp.register("constraint", name, cls)


def test_an_outside_constraint_gets_its_settings_and_is_met(register):
    register("never", Never)
    settings = {
        "constraints": "never,rules:price=1:share=0.5",
        "heads": "DET,ADJ",
        "rules.share": 0,
    }
    [learner] = registry.resolve([("learner", "pr")], settings)
    chosen = registry.create_all("constraint", learner.constraints)
    assert chosen == {
        "never": Never(heads="DET,ADJ"),
        "rules": sp.create("constraint", "rules", price=1, share=0),
    }
    stage = stage_of(TEXT)
    counts = project_once(stage, learner.constraints).counts
    by_head = stage.start.trained.layout.blocks(counts)["child"].sum((1, 2, 3))
    taken = by_head[np.isin(stage.examples.tags, ["DET", "ADJ"])].sum()
    assert taken == pytest.approx(0.05 * sum(map(len, TEXT)), abs=0.01)


@pytest.mark.parametrize(
    "fields", [{"value": np.ones(3)}, {"value": np.nan}, {"strength": -1}, {"bound": []}]
)
def test_a_bad_penalty_is_laid_at_its_door(register, fields):
    register("bad", type("Bad", (sp.Constraint,), {"penalty": lambda *_: sp.Penalty(**fields)}))
    with pytest.raises(sp.SetupError, match="'bad' gave a bad penalty"):
        trained(TINY, constraints="bad")


def test_a_penalty_on_no_arc_changes_nothing(register):
    register("never", Never)
    found = trained(TINY, constraints="never", heads="X", iterations=3)
    assert found == pytest.approx(trained(TINY, "em", iterations=3), abs=1e-5)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"constraints": "rule"}, "rules"),
        ({"constraints": ""}, "name each constraint once"),
        ({"constraints": "rules,rules"}, "name each constraint once"),
        ({"strength": 1}, "strength"),
        ({"share": 80}, "between 0 and 1"),
        ({"rules": "none"}, "no rule for these tags"),
    ],
)
def test_bad_settings_are_refused(settings, message):
    with pytest.raises(sp.SetupError, match=message):
        trained(TINY, **settings)

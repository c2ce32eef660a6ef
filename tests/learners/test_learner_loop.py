"""What every iterating learner does, for each kind of grammar."""

import itertools
import logging

import numpy as np
import pytest

import semiparse as sp
from semiparse.core.interfaces import Training
from semiparse.plugins.dmv.grammar import Dmv
from semiparse.plugins.dmv.parser import SplitHead
from semiparse.plugins.learners.em import Em, SoftmaxEm, ViterbiEm
from semiparse.plugins.learners.vb import Vb
from semiparse.plugins.pcfg.grammar import Pcfg
from semiparse.plugins.pcfg.parser import Cky

GRAMMARS = {
    "pcfg": (Pcfg(phrases=3, tags=4), Cky()),
    "dmv": (Dmv(), SplitHead()),
    "evg": (Dmv(extended=True), SplitHead()),
}
LEARNERS = [Em, ViterbiEm, SoftmaxEm, Vb]


class Task:
    def __init__(self, name, toy):
        self.grammar, self.parser = GRAMMARS[name]
        self.text = [tree.bare(tags=name != "pcfg") for tree in toy if len(tree) < 9]

    def learn(self, learner, **training):
        steps = []
        training = Training(self.parser, on_step=steps.append, **training)
        return learner.learn(self.grammar, iter(self.text), training), steps

    def expect(self, grammar):
        return self.parser.expect_all(grammar, grammar.gather(self.text), 1)


@pytest.fixture(params=GRAMMARS)
def task(request, toy):
    return Task(request.param, toy[:100])


def by_stage(steps):
    stages = {}
    for step in steps:
        stages.setdefault(step.stage, []).append(step.value)
    return stages


@pytest.mark.parametrize(
    ("learner", "options"),
    [*((learner, {}) for learner in LEARNERS), (Em, {"alpha": 1}), (SoftmaxEm, {"sigma": 0.5})],
)
def test_the_objective_never_falls(task, learner, options):
    grammar, steps = task.learn(learner(iterations=10, tolerance=0, **options))
    values = np.array([step.value for step in steps])
    assert len(values) == 10
    assert (np.diff(values) > -1e-6 * abs(values[1:])).all()
    assert values[-1] > values[0] + 1
    own = grammar.multinomials
    assert np.bincount(own.group, own.weights)[own.group] == pytest.approx(1)


def test_softmax_em_runs_from_em_to_viterbi_em(task):
    for sigma, same in (0, Em), (1, ViterbiEm):
        one, _ = task.learn(SoftmaxEm(iterations=2, sigma=sigma, alpha=0.5))
        other, _ = task.learn(same(iterations=2, alpha=0.5))
        assert (one.multinomials.weights == other.multinomials.weights).all()


def test_tolerance_stops_but_not_while_annealing(task):
    assert len(task.learn(Em(tolerance=10))[1]) == 2
    assert len(task.learn(SoftmaxEm(iterations=8, tolerance=10))[1]) == 5


@pytest.mark.parametrize("name", ["pcfg", "dmv"])
def test_restarts_keep_the_likeliest(toy, name):
    task = Task(name, toy[:100])
    grammar, steps = task.learn(Em(iterations=3, restarts=4))
    ends = [values[-1] for values in by_stage(steps).values()]
    assert len(set(ends)) == 4
    longer = by_stage(task.learn(Em(iterations=4, restarts=4))[1])[f"run {np.argmax(ends) + 1}"]
    assert task.expect(grammar).log_likelihood == pytest.approx(longer[3])


def test_the_best_of_a_pool_goes_on(task):
    stages = by_stage(task.learn(Vb(iterations=5, restarts=2, pool=3, trial=2, tolerance=0))[1])
    for run in 1, 2:
        pool = sorted((stages[f"run {run}, start {n}"] for n in (1, 2, 3)), key=lambda v: v[1])
        assert list(map(len, pool)) == [2, 2, 5]


@pytest.mark.parametrize("learner", [Em, Vb])
def test_a_curriculum_grows_and_loses_no_sentence(task, learner):
    grammar, steps = task.learn(learner(iterations=2, curriculum=5))
    *short, last = stages = by_stage(steps)
    assert (short[-1], last) == ("length 5", "all lengths")
    assert all(a[-1] > b[-1] for a, b in itertools.pairwise(stages.values()))
    assert stages[last][0] != task.learn(learner(iterations=1))[1][0].value
    assert not task.expect(grammar).failed


def test_a_curriculum_passes_over_lengths_that_have_no_tree(file):
    start = file("g.pcfg", "S -> 'a' 'a' | 'b' 'b' 'b'")
    model = sp.train(start, ["a", "a a", "b b b", "b b b"], settings={"curriculum": 9})
    assert [p for *_, p in model.grammar.form.productions] == pytest.approx([1 / 3, 2 / 3])


def test_dev_chooses_among_all_iterations(task):
    seen, scores = [], iter([0, 1, 2, 7, 3])

    def dev_score(grammar):
        seen.append(grammar)
        return next(scores)

    grammar, steps = task.learn(Vb(iterations=2, restarts=2), dev_score=dev_score)
    assert grammar is seen[3]
    assert [step.dev_score for step in steps] == [1, 2, 7, 3]


@pytest.mark.parametrize("learner", LEARNERS)
@pytest.mark.parametrize("name", ["pcfg", "dmv"])
def test_a_seed_gives_one_grammar_for_any_number_of_threads(toy, name, learner):
    task = Task(name, toy)
    one, other = (task.learn(learner(iterations=2, restarts=2), jobs=n)[0] for n in (1, 3))
    assert (one.multinomials.weights == other.multinomials.weights).all()


def test_a_grammar_sets_the_pace(toy, caplog):
    caplog.set_level(logging.INFO)
    _, steps = Task("dmv", toy[:30]).learn(Em(tolerance=0))
    assert len(steps) == Dmv.pace.iterations
    assert len(caplog.records) == Dmv.pace.iterations // Dmv.pace.log_every


@pytest.mark.parametrize("learner", ["viterbi-em", "softmax-em"])
def test_a_treebank_grammar_learns_new_words_from_text(toy, learner):
    text = [tree.bare() for tree in toy[30:130]]
    model = sp.train("pcfg", toy[:30] + text, learner=learner, settings={"iterations": 4})
    before, after = (
        sum(parse.log_total for parse in m.parse(text)) for m in (sp.train("pcfg", toy[:30]), model)
    )
    assert after > before


@pytest.mark.parametrize(
    ("learner", "settings", "cause"),
    [
        ("vb", {}, "a treebank grammar smooths its own counts"),
        ("em", {"alpha": 1}, "a treebank grammar smooths its own counts"),
        ("em", {"restarts": 2}, "only one start"),
    ],
)
@pytest.mark.parametrize("text", [[], ["the dog barks"]])
def test_what_a_treebank_grammar_cannot_do_is_refused(toy, learner, settings, cause, text):
    with pytest.raises(sp.SetupError, match=cause):
        sp.train("pcfg", toy[:5] + text, learner=learner, settings=settings)

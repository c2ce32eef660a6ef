import attrs
import numpy as np
import pytest

import semiparse as sp
from semiparse.plugins.lexicalised.events import Events


def by_machine(trees, rename=None):
    return [
        attrs.evolve(tree, tags=[(rename or {}).get(tag, tag) for tag in tree.tags], source="m")
        for tree in trees
    ]


def right(model, trees):
    tagger = model.grammar.trained.tagger
    return np.mean(
        [a == b for t in trees for a, b in zip(t.tags, tagger.tag(t.words), strict=True)]
    )


def test_a_teacher_that_tags_badly_leaves_the_tagger_alone(toy):
    model, words = sp.train("collins", toy[:60]), toy[300].words
    taught = sp.train(model, by_machine(toy[60:200], {"NN": "NEW", "DT": "JJ"}))
    before, after = (m.grammar.trained.tagger.marginals(words) for m in (model, taught))
    assert np.array_equal(before, after)
    assert sp.assess(taught, toy[300:320]).failed == 0


def test_a_teacher_that_tags_well_improves_it_and_that_is_saved(toy, tmp_path):
    model = sp.train("collins", toy[:4])
    taught = sp.train(sp.train(model, by_machine(toy[60:200])), toy[4:5])
    taught.save(tmp_path / "m.spm")
    assert right(sp.load(tmp_path / "m.spm"), toy[300:]) == right(taught, toy[300:])
    assert right(taught, toy[300:]) > right(sp.train(model, toy[4:5]), toy[300:]) + 0.02


def test_machine_trees_alone_make_a_tagger(toy):
    assert right(sp.train("ltag", by_machine(toy[:100])), toy[300:]) > 0.9


@pytest.mark.parametrize("outcomes", [[1], [1, 2, 1], [1, 2, 3] * 6])
def test_a_light_sighting_backs_off_more(outcomes):
    events, context = Events(), np.array([77], np.uint64)
    for outcome in outcomes:
        events.add(context, outcome, 0.25)
    counts = np.bincount(outcomes) / 4
    prior = 7 * max(np.minimum(counts, 1).sum(), 1)
    expected = (counts[1] + prior * 0.1) / (counts.sum() + prior)
    assert events.probability(context, 1, 0.1, 7) == pytest.approx(expected)

"""The dbm, lateen EM, the operators of recombine, and reducibility."""

import itertools
from collections import Counter

import numpy as np
import pytest
from dependency_enumeration import all_heads
from scipy.special import gammaln
from tagged_text import clauses, tagged

import semiparse as sp
from semiparse.core.interfaces import Training
from semiparse.plugins.dmv.boundaries import transforms
from semiparse.plugins.dmv.boundaries.grammar import Dbm
from semiparse.plugins.dmv.boundaries.recombine import Network, Recombine
from semiparse.plugins.dmv.boundaries.reducibility import Reducibility
from semiparse.plugins.dmv.boundaries.reducible import Text
from semiparse.plugins.dmv.conventions import Conventions
from semiparse.plugins.dmv.grammar import Dmv
from semiparse.plugins.dmv.parser import SplitHead
from semiparse.plugins.learners.em import Em, ViterbiEm
from semiparse.plugins.learners.lateen import Lateen
from semiparse.plugins.learners.loop import Stage

TEXT = [tree.bare(tags=True) for tree in clauses(60)]
PLAIN = {"completeness": False, "crossing": False, "fence": "off"}


def begun(grammar, text):
    return grammar.start(grammar.gather(text), np.random.default_rng(0))


def values(learner, grammar):
    steps = []
    learner.learn(grammar, TEXT, Training(SplitHead(), on_step=steps.append))
    return [step.value for step in steps]


def test_with_no_boundaries_it_is_the_dmv():
    ours = values(Em(iterations=5), Dbm(init="uniform", stops="head", train_length=15, **PLAIN))
    assert ours == pytest.approx(values(Em(iterations=5), Dmv(init="uniform")), rel=1e-5)


@pytest.mark.parametrize("stops", ["head", "fringe", "both"])
def test_em_never_lowers_its_likelihood(stops):
    climb = values(Em(iterations=10, tolerance=0), Dbm(stops=stops))
    assert np.diff(climb).min() > -1e-3 and climb[-1] > climb[0]


def test_parsing_counts_the_trees_that_sprawl_allows():
    model = sp.train("dbm", clauses(20))
    texts = tagged("NOUN VERB , NOUN", "NOUN VERB - NOUN")
    assert [np.exp(parse.log_count) for parse in model.parse(texts)] == pytest.approx([5, 7])


@pytest.mark.parametrize("primary, plain", [("hard", ViterbiEm), ("soft", Em)])
def test_lateen_begins_as_its_primary_and_ends_no_lower(primary, plain):
    alone = values(plain(alpha=0.1, tolerance=1e-3), Dmv())
    both = values(Lateen(primary=primary), Dmv())
    assert both[:3] == pytest.approx(alone[:3], rel=1e-2)
    assert len(both) > len(alone) and both[-1] >= alone[-1] - 1e-2 and np.diff(both).min() >= 0


def test_lateen_escapes_where_hard_em_is_stuck():
    grammar = Dmv(init="random")
    assert values(Lateen(), grammar)[-1] > values(ViterbiEm(), grammar)[-1] + 10


def test_fragments_and_simple_sentences():
    _, corpus = begun(Dbm(), tagged("DET NOUN , VERB .", "DET NOUN .", "DET NOUN", "VERB , VERB"))

    def listed(corpus):
        complete = [c for b in corpus.batches for c in b.kind[:, 0] != b.tag[:, 0]]
        return {(" ".join(s.tags), c): s.weight for s, c in zip(corpus, complete, strict=True)}

    assert listed(transforms.simple(corpus)) == {("DET NOUN", True): 1}
    pieces = {("VERB", False): 3, ("DET NOUN", False): 2, ("DET NOUN", True): 1}
    assert listed(transforms.split(corpus)) == pieces


def test_the_symmetriser_keeps_links_and_forgets_their_direction():
    (text,) = tagged("DET ADJ NOUN")
    tree = sp.DependencyTree(text.words, text.tags, [sp.Arc(3, 1), sp.Arc(3, 2), sp.Arc(0, 3)])
    grammar = sp.train("dbm", [tree] * 20).grammar
    layout = grammar.trained.layout
    child = layout.blocks(transforms.symmetrised(grammar, grammar.numbered([text])))["child"]
    (adj, det, noun), links = range(3), child.sum((1, 2))
    assert links[noun, det] == pytest.approx(links[det, noun], rel=0.05)
    assert links[noun, det] + links[det, noun] > 0.95 > 0.05 > links[adj, det] + links[det, adj]


def test_a_join_is_no_worse_than_either_part():
    start, corpus = begun(Dbm(), TEXT)
    rng = np.random.default_rng(0)
    network = Network(Recombine(), start, Training(SplitHead()), rng)
    each = [network.hard(rng.exponential(9, start.trained.layout.size), corpus) for _ in range(6)]
    gains = [
        network.joined(one, other, corpus, network.hard).value - max(one.value, other.value)
        for one, other in itertools.combinations(each, 2)
    ]
    assert min(gains) >= 0 and max(gains) > 1


def test_reducible_spans_are_those_found_by_deleting():
    text, rows = (
        Text(TEXT, Conventions.load("ud")),
        [[t for t in s.tags if t != "PUNCT"] for s in TEXT],
    )
    starts = np.cumsum([0, *map(len, rows)])
    spans = [
        (start + i, start + i + size - 1)
        for start, row in zip(starts, rows, strict=False)
        for size in (1, 2, 3)
        for i in range(len(row) - size + 1)
        if len(row) >= 4 and row[:i] + row[i + size :] in rows
    ]
    found = text.reducible(text.tags, 4)
    assert sorted(map(tuple, found.T)) == sorted(spans)
    chances = text.stop_chances(found)
    assert np.mean([chances[tag] for row in rows for tag in row]) == pytest.approx(2 / 3)
    assert chances["DET"][0] > chances["NOUN"][0] and chances["ADJ"][1] > chances["VERB"][1]


def test_a_larger_corpus_informs_the_priors(file):
    more = file("more.tagged", "a/DET b/ADJ c/NOUN d/VERB\na/DET c/NOUN d/VERB\n")
    rules, text = Conventions.load("ud"), tagged("NOUN VERB")
    assert not Reducibility(match="words").priors(text, rules)
    priors = Reducibility(match="words", corpus=str(more)).priors(text, rules)
    assert max(priors, key=lambda tag: priors[tag][0]) == "ADJ"


def test_without_priors_the_sampler_matches_the_enumerated_posterior():
    start, corpus = begun(Dbm(stops="both", **PLAIN), tagged("A B A", "A B B"))
    (batch,), layout = corpus.batches, start.trained.layout
    prior = np.ones(layout.size)
    for name in "near", "far":
        layout.blocks(prior)[name][:] = 4 / 3, 2 / 3
    exact = {}
    for trees in itertools.product(all_heads(3), repeat=2):
        counts = start.counts(batch.count(start.tables, np.array(trees))) + prior
        exact[trees] = np.exp(
            gammaln(counts).sum() - gammaln(np.bincount(layout.group, counts)).sum()
        )
    stage = Stage(start, start, corpus, SplitHead(), 1, 0, np.random.default_rng(0))
    sweeps = Reducibility(beta=0, stop_alpha=2, child_alpha=2).sweeps(stage)
    drawn = Counter(tuple(map(tuple, s[3][0].tolist())) for s in itertools.islice(sweeps, 3000))
    total = sum(exact.values())
    assert sum(abs(drawn[trees] / 3000 - mass / total) for trees, mass in exact.items()) / 2 < 0.08
    assert sum(abs(1 / len(exact) - mass / total) for mass in exact.values()) / 2 > 0.13

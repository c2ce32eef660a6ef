import sys
from pathlib import Path

import attrs
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import semiparse as sp
from semiparse.core.heads import HeadRules
from semiparse.plugins.lexicalised.automaton import Choice, Step
from semiparse.plugins.lexicalised.ltag import LtagInventory

SAMPLE = """(S (NP-SBJ (DT The) (NN crew)) (VP (MD will) (RB not) (VP (VB mend) (NP (NNS nets))
    (NP-TMP (NN today)))) (. .))"""


@pytest.fixture(scope="module", params=["collins", "ltag"])
def model(request, toy):
    return sp.train(request.param, toy[:300])


def test_it_learns(model, toy):
    scores = sp.assess(model, toy[300:])
    assert scores.f1 > 93
    assert scores.failed == 0


def test_counts_added_in_steps_equal_counts_added_at_once(model, toy):
    first = sp.train(model.name, toy[:40])
    before = first.grammar.trained.events.arrays()
    steps, once = sp.train(first, toy[40:300]).grammar.trained, model.grammar.trained
    assert steps.inventory.dump() == once.inventory.dump()
    assert all(map(np.array_equal, steps.events.arrays(), once.events.arrays()))
    assert all(map(np.array_equal, first.grammar.trained.events.arrays(), before))


def test_a_saved_model_gives_the_same_answers_and_can_learn_more(model, toy, tmp_path):
    model.save(tmp_path / "m.spm")
    pairs = [(model, sp.load(tmp_path / "m.spm"))]
    pairs.append(tuple(sp.train(m, toy[300:350]) for m in pairs[0]))
    for pair in pairs:
        mine, loaded = ([(p.tree, p.log_total) for p in m.parse(toy[350:], jobs=2)] for m in pair)
        assert mine == loaded


@pytest.mark.parametrize("name", ["collins", "ltag"])
def test_stored_models_still_open(name):
    """The log probability pins the hashes under which counts are stored."""
    parse = next(
        sp.load(Path(__file__).parents[1] / f"stored/format-1-{name}.spm").parse(
            ["the boat sank ."]
        )
    )
    assert parse.tree == sp.from_brackets("(S (NP (DT the) (NN boat)) (VP (VBD sank)) (. .))")
    assert parse.log_joint == pytest.approx({"collins": -13.914, "ltag": -16.895}[name], abs=0.01)


@given(
    words=st.lists(
        st.text(min_size=1) | st.sampled_from(["the", "boat", "sank", "."]), min_size=1, max_size=9
    )
)
def test_any_words_get_a_tree_and_a_derivation(model, words):
    parse = next(model.parse([words]))
    for tree in (parse.tree, parse.best, parse.derivation):
        tree.validate()
        assert tree.words == tuple(words)


def test_known_trees_tags_and_brackets_are_kept(model, toy):
    assert [p.tree for p in model.parse(toy[:50], given_tags=True, given_parts=True)] == toy[:50]
    words = ["the", "keeper", "saw", "a", "boat", "with", "the", "light", "."]
    for span in (sp.Span(3, 8, "NP"), sp.Span(2, 5, "VP"), sp.Span(1, 5, "S")):
        parse = next(model.parse(sp.ConstituencyTree(words, parts=[span], partial=True)))
        assert span in parse.tree.parts
        assert parse.marginals[span] == pytest.approx(1)


def test_pruning_that_leaves_nothing_is_widened(model, toy):
    harsh = sp.Model(model.grammar, sp.create("parser", "head-driven", prune=1, beam=1))
    assert not any(parse.is_coarse or parse.failed for parse in harsh.parse(toy[:30]))


@pytest.mark.parametrize("name", ["collins", "ltag"])
@pytest.mark.parametrize(
    "text",
    [
        "(TOP (UH Oh))",
        "( (S (N a) (V b)) (FRAG (N c)) )",
        "(A (B (C (NP (NP (N x))))))",
        "(X (W a) " * 200 + "(W z)" + ")" * 200,
    ],
    ids=["word", "two phrases", "chain", "deep"],
)
def test_one_odd_tree_is_learned(name, text):
    tree = sp.from_brackets(text)
    parse = next(sp.train(name, [tree], settings={"smoothing": 0.1}).parse(tree))
    assert not parse.is_coarse
    assert set(parse.best.parts) == set(tree.parts)


def test_both_work_in_sample_selection(model, toy):
    loop = sp.learn(
        "sample-selection",
        model.name,
        labelled=toy[:10],
        pool=toy[10:300],
        test=toy[300:],
        batch=20,
        rounds=3,
    )
    assert loop.curve[-1].score > loop.curve[0].score + 3


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        (
            "ltag",
            [
                ("DT◇", "2", "sister-adjunction:NP"),
                ("NP(NN◇)", "5", "substitution:S"),
                ("VP(MD◇,VP*)", "5", "adjunction:VP"),
                ("RB◇", "3", "sister-adjunction:VP"),
                ("TOP(S(NP↓,VP(VB◇,NP↓)))", "0", "root"),
                ("NP(NNS◇)", "5", "substitution:VP"),
                ("NP(NN◇)", "5", "sister-adjunction:VP"),
                (".◇", "5", "sister-adjunction:S"),
            ],
        ),
        (
            "collins",
            [
                ("DT", "2", "adjunct"),
                ("NN", "3", "argument"),
                ("MD", "0", "root"),
                ("RB", "3", "adjunct"),
                ("VB", "3", "argument"),
                ("NNS", "5", "argument"),
                ("NN", "5", "adjunct"),
                (".", "3", "adjunct"),
            ],
        ),
    ],
)
def test_a_user_can_see_derivations(cli, file, tmp_path, name, expected):
    sample = file("t.mrg", SAMPLE)
    cli("train", name, sample, "-o", tmp_path / "m.spm")
    output = cli("parse", tmp_path / "m.spm", sample, "--derivations").stdout
    rows = [line.split("\t") for line in output.splitlines() if "\t" in line]
    assert [(row[3], row[6], row[7]) for row in rows] == expected
    assert expected[4][0] in cli("show", "-", "--format", "conllu", input=output).stdout


def rebuilt(inventory, steps):
    """A tree's tags and spans from its elementary trees and operations, using no other label."""
    names = [label[1:] for label in inventory.labels]
    templates = {anchor: template for template, anchor in inventory.templates.items()}
    tags, spans, stack = [], [], []
    for step, _, choice in steps.tolist():
        if step == Step.LEAF:
            tag, *spine = templates[choice]
            stack.append({"label": tag.label, "spine": spine, "span": (len(tags), len(tags) + 1)})
            tags.append(names[tag.label])
        elif step == Step.OPEN:
            label, left, right, foot = stack[-1]["spine"].pop(0)
            stack[-1] |= {
                "label": label,
                Step.LEFT: list(left),
                Step.RIGHT: list(right),
                "foot": foot,
            }
        elif step in (Step.LEFT, Step.RIGHT):
            span = stack[-2]["span"][0], stack[-1]["span"][1]
            child = stack.pop(-2 if step == Step.LEFT else -1)
            if choice == Choice.ADJUNCTION:
                auxiliary, stack[-1] = stack[-1], child
                assert auxiliary["foot"] and auxiliary["label"] == child["label"]
                assert not (auxiliary["spine"] or auxiliary[Step.LEFT] or auxiliary[Step.RIGHT])
                spans.append(sp.Span(*span, names[child["label"]]))
            else:
                assert not child["spine"]
                assert choice == Choice.ADJUNCT or stack[-1][step].pop(0) == child["label"]
            stack[-1]["span"] = span
        elif step == Step.CLOSE:
            assert not (stack[-1][Step.LEFT] or stack[-1][Step.RIGHT] or stack[-1]["foot"])
            spans.append(sp.Span(*stack[-1]["span"], names[stack[-1]["label"]]))
    return tuple(tags), sp.ConstituencyTree.in_order(reversed(spans[:-1]))


def assert_rebuilt(trees, heads):
    inventory = LtagInventory(heads)
    for tree, steps in [(tree, inventory.derive(tree)) for tree in trees]:
        parts = tree.plain().parts  # a phrase whose only child has its label counts once
        once = tuple(
            span for span, before in zip(parts, (None, *parts), strict=False) if span != before
        )
        assert rebuilt(inventory, steps) == (tree.tags, once)


def test_derivations_rebuild_their_trees(toy):
    assert_rebuilt(toy, HeadRules.load("penn"))


def test_derivations_rebuild_every_craft_tree(data):
    assert_rebuilt(sp.read(data / "craft/train.mrg"), HeadRules.load("penn"))


@pytest.mark.parametrize(("name", "least"), [("collins", 80), ("ltag", 79)])
def test_accuracy_from_500_craft_trees(data, name, least):
    model = sp.train(name, data / "craft/train-500.mrg")
    assert sp.assess(model, data / "craft/bench.mrg").f1 >= least


@pytest.mark.parametrize("name", ["collins", "ltag"])
def test_icelandic_with_learned_heads(data, name):
    trees = list(sp.read(data / "icepahc", tagset="icepahc"))
    train, test = [tree for n, tree in enumerate(trees) if n % 20], trees[::20]
    assert sp.assess(sp.train(name, train), test).f1 > sp.assess(sp.train("pcfg", train), test).f1


def test_a_chart_past_its_limit_leaves_the_sentence_to_the_pcfg(model, toy):
    model = sp.Model(model.grammar, sp.create("parser", "head-driven", edges=1))
    parse = next(model.parse(toy[0]))
    assert (parse.is_coarse, parse.failed, parse.tree) == (True, False, toy[0])
    exact = sp.Model(model.grammar, sp.create("parser", "head-driven", prune=0, edges=1))
    with pytest.raises(sp.InputError, match="too long"):
        next(exact.parse(toy[0]))


def test_a_weight_too_small_to_count_is_harmless(model, toy):
    slight = attrs.evolve(toy[300], weight=1e-50)
    more = sp.train(model, [slight])
    counts = (m.grammar.trained.events.arrays() for m in (more, model))
    assert all(map(np.array_equal, *counts))
    assert next(sp.train(model.name, [slight]).parse(slight)).tree.words == slight.words


@pytest.mark.parametrize("name", ["pcfg", "collins", "ltag", "ensemble"])
def test_a_given_phrase_may_be_named_like_a_tag(name):
    tree = sp.from_brackets("(IP (NP (N-N (N-N menn) (CONJ og) (N-N konur))) (VB komu))")
    parse = next(sp.train(name, [tree]).parse([tree], given_parts=True))
    assert not parse.failed
    assert parse.tree.parts == tree.plain().parts


@pytest.mark.parametrize("name", ["pcfg", "collins", "ensemble"])
def test_a_given_label_that_the_model_lacks_is_kept(name, toy):
    known = sp.ConstituencyTree(["the", "boat", "sank"], parts=[sp.Span(0, 2, "np")], partial=True)
    parse = next(sp.train(name, toy[:20]).parse(known))
    assert (parse.failed, parse.mended) == (False, True)
    assert str(parse.tree) == "(TOP (S (np (DT the) (NN boat)) (VP (VBD sank))))"


@pytest.mark.parametrize(("name", "suggested"), [("pcfg", True), ("collins", False)])
def test_em_is_suggested_only_for_a_grammar_that_takes_it(name, suggested):
    with pytest.raises(sp.InputError, match="no whole tree") as error:
        sp.train(name, ["the boat sank"])
    assert ("learner em" in str(error.value)) == suggested


def test_a_tree_left_to_the_pcfg_has_a_derivation(model):
    words = ["the keeper saw a boat ."]
    usual, before = next(model.parse(words)).derivation, model.grammar.trained.inventory.dump()
    model = sp.Model(model.grammar, sp.create("parser", "head-driven", edges=1))
    parse = next(model.parse(words))
    assert parse.is_coarse
    assert parse.derivation == usual
    assert model.grammar.trained.inventory.dump() == before


def test_every_tree_can_be_asked_for(model):
    parse = next(model.parse(["the keeper saw a boat with the light ."]))
    assert parse.k_best(sys.maxsize) == parse.k_best(10_000) != []


def test_a_model_file_whose_labels_do_not_fit_is_refused(model, tmp_path):
    inventory = model.grammar.trained.inventory.copy()
    while len(inventory.labels) > 3:
        inventory.labels.popitem()
    parameters = attrs.evolve(model.grammar.trained, inventory=inventory)
    grammar = attrs.evolve(model.grammar, parameters=parameters)
    sp.Model(grammar, model.parser).save(tmp_path / "m.spm")
    with pytest.raises(sp.InputError, match=r"m\.spm.*labels do not fit"):
        sp.load(tmp_path / "m.spm")

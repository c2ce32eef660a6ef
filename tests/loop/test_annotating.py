import math
import tracemalloc

import attrs
import numpy as np
import pytest

import semiparse as sp
from semiparse.core.annotation import answer, chances, slot, word_of
from semiparse.core.curve import Round
from semiparse.core.interviews import together
from semiparse.core.pool import Pool
from semiparse.core.spending import price
from semiparse.core.survey import CHANCES, Recorded
from semiparse.plugins.oracles import Gold


@attrs.define
class Listening(Gold):
    heard: list = attrs.field(factory=list, init=False)

    def ask(self, questions):
        self.heard += questions
        return Gold.ask(self, questions)


def test_a_question_about_a_span_costs_its_brackets_and_tells_no_more():
    gold = sp.from_brackets("(S (NP-SBJ (D a) (N b)) (S (VP (V c) (R d))))")
    proposal = sp.from_brackets("(S (D a) (VP (N b) (VP (V c) (R d))))")
    about = sp.Span(0, 2), sp.Span(1, 4), sp.Span(2, 4)
    told = answer(sp.Question(gold.bare(), proposal, about), gold)
    assert told.tree.parts == (sp.Span(0, 2, "NP"), sp.Span(2, 4, "S"), sp.Span(2, 4, "VP"))
    assert (told.tree.absent, set(told.tree.tags), told.tree.record) == ({about[1]}, {None}, None)
    assert (told.parts, told.missing, told.spurious) == (4, 2, 1)


def test_a_question_about_one_word_of_a_phrase_structure_tells_its_tag():
    gold = sp.from_brackets("(S (NP (N a)) (VP (V b) (R c)))")
    told = answer(sp.Question(gold.bare(), gold, (sp.Span(0, 1), sp.Span(2, 3))), gold)
    assert (told.tree.tags, told.parts) == (("N", None, "R"), 2)


def test_overlapping_spans_are_not_asked_about_together():
    spans = [sp.Span(2, 5), sp.Span(0, 3), sp.Span(3, 4), sp.Span(0, 2), sp.Span(5, 6)]
    assert together(spans, 9) == (spans[0], spans[3], spans[4])
    words = [sp.Arc(-1, n) for n in (3, 1, 2)]
    assert together(words, 2) == tuple(words[:2])


def test_a_question_about_a_word_costs_one_part(arcs):
    gold = arcs.sets["pool"][0]
    told = answer(sp.Question(gold.bare(), gold, (sp.Arc(-1, 2),)), gold)
    assert (told.tree.parts, told.parts, told.missing) == ((gold.parts[1],), 1, 0)
    assert told.tree.tags == (None, gold.tags[1], *[None] * (len(gold) - 2))


@pytest.mark.parametrize("ask", ["error", "margin", "entropy", "committee", "random"])
def test_every_question_is_charged_and_the_completion_keeps_to_the_answers(bench, ask):
    oracle, gold = Listening(), {tree.words: tree for tree in bench.sets["pool"]}
    settings = {"ask": ask, "doubt": 0.05, "at_once": 1 + (ask == "margin")}
    loop = bench.run("sample-selection", 1, partial=True, oracle=oracle, settings=settings)
    asked = [(q.sentence.words, place) for q in oracle.heard for place in q.about]
    assert len(set(asked)) == len(asked) > 6

    def at(tree, place):
        return [part for part in tree.plain().parts if slot(part) == place]

    assert loop.curve[-1].parts == sum(max(1, len(at(gold[w], place))) for w, place in asked)
    lessons = {known.words: (known, guess) for known, guess in loop.students[0].lessons}
    for words, place in asked:
        known, guess = lessons[words]
        assert at(known, place) == at(guess or known, place) == at(gold[words], place)
        assert all((words, slot(part)) in asked for part in known.parts)
        told = {word_of(place) for w, place in asked if w == words}
        for n, tag in enumerate(gold[words].tags):
            assert n not in told or known.tags[n] == (guess or known).tags[n] == tag
            assert n in told or bench.name == "dmv" or known.tags[n] is None
        assert known.source == "person" != (guess and guess.source)
    assert all(tree.complete for tree in loop.students[0].examples)


def test_a_learner_that_can_use_partial_trees_gets_them(arcs):
    induced = sp.train("dmv", arcs.sets["labelled"], learner="em", settings={"iterations": 1})
    settings = {"completion_weight": 0.25, "doubt": 1, "iterations": 1}
    loop = arcs.run("sample-selection", 1, models=induced, partial=True, settings=settings)
    kinds = {(tree.complete, tree.weight) for tree in loop.students[0].examples}
    assert kinds == {(False, 1), (True, 0.25)}


def test_a_person_can_give_a_partial_tree(phrases):
    loop = phrases.loop("sample-selection", partial=True)
    (questions,) = loop.choose()
    loop.update([questions], [loop.oracle.ask(questions)])
    assert [tree.complete for tree in loop.students[0].examples] == [True] * 6


@pytest.mark.parametrize(
    ("unit", "field", "partial"),
    [("words", "words", False), ("parts", "parts", False), ("parts", "parts", True)],
)
def test_budgets(arcs, unit, field, partial):
    budgets = {"budget": 100, "round_budget": 40, "unit": unit, "batch": None}
    loop = arcs.run("sample-selection", None, partial=partial, **budgets)
    spent = [getattr(row, field) for row in loop.curve]
    assert 75 < spent[-1] <= 100
    assert all(0 < b - a <= 40 for a, b in zip(spent, spent[1:], strict=False))  # noqa: RUF007
    assert loop.ending == "The budget was spent"


def _rounds(levels, field):
    return [
        Round(n, "", 0, 0, 1000 * n, 0, 0, None, 0, **{field: level})
        for n, level in enumerate(levels)
    ]


@pytest.mark.parametrize("field", ["estimate", "dev_score"])
def test_the_price_of_a_point(field):
    doubling = _rounds([math.log2(1001 + 1000 * n) for n in range(7)], field)
    assert price(doubling, 1000, 5) == pytest.approx(7000)
    assert price(doubling[:5], 1000, 5) is None
    assert price(_rounds([70] * 7, field), 1000, 5) == (None if field == "estimate" else math.inf)


def test_noise_or_a_parser_that_grows_modest_does_not_stop_a_run():
    rng, true = np.random.default_rng(0), np.log2(1001 + 1000 * np.arange(12))
    for field in "estimate", "dev_score":
        curves = (_rounds(true + rng.normal(0, 1, 12), field) for _ in range(200))
        assert sum((price(rows, 1000, 5) or 0) > 50_000 for rows in curves) < 15  # truly 12,000
    assert price(_rounds(90 - true, "estimate"), 1000, 5) is None
    assert price(_rounds([41, 54, 56, 58, *[59] * 8], "estimate"), 1000, 5) < 12_000


def test_the_rule_advises_and_can_stop(phrases, caplog):
    caplog.set_level("INFO")
    settings = {"point_cost": 1, "patience": 2}
    assert phrases.run("sample-selection", 3, test=None, settings=settings).round == 4
    assert caplog.text.count("may not pay") == 1
    assert phrases.run("sample-selection", 9, settings=settings | {"stop": True}).round == 3


def test_assessing_less_often(phrases):
    often, seldom = (phrases.run("sample-selection", 3, assess_every=n) for n in (1, 2))
    assert [r.score for r in seldom.curve] == [
        r.score if r.round != 1 else None for r in often.curve
    ]


def test_a_varied_batch_has_no_near_duplicates(phrases):
    model = sp.train("pcfg", phrases.sets["labelled"])
    copies = [[*"abcdefghijklmnopqrst", f"w{n}"] for n in range(30)]
    others = [[f"v{n}-{k}" for k in range(2 + n % 9)] for n in range(3000)]
    chosen = sp.select(model, others + copies, 5, scorer="length", selector="varied")
    assert [len(choice.proposal) for choice in chosen] == [21, 10, 10, 10, 10]


def test_a_pool_takes_little_more_room_than_its_text():
    tracemalloc.start()
    pool = Pool(tags=False)
    pool.fill((sp.Sentence([f"w{n}", *["word"] * 19]) for n in range(3000)), {}, hand=True)
    size = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert size < 3000 * 300
    pool.remove(["\n".join(pool[0].words)])
    assert (len(pool), pool[0].words[0]) == (2999, "w1")


def test_arc_gets_partial_trees_with_the_tags_of_just_those_words(arcs):
    settings = {"effort": 0.05, "most_questions": 0.3}
    loop = arcs.run("sample-selection", 1, models="arc", partial=True, settings=settings)
    (student,) = loop.students
    for tree, _ in student.lessons:
        assert tree in student.examples
        assert not tree.complete
        assert [n for n, tag in enumerate(tree.tags) if tag] == list(map(word_of, tree.parts))

    (parse,) = student.model.parse([tree], given_parts=True)
    record = Recorded(parse, frozenset({CHANCES}))
    assert "marginals" not in vars(parse) | vars(record)
    assert chances(record) == pytest.approx({arc: parse.marginals[arc] for arc in parse.tree.parts})


def test_the_experiment_for_arcs_in_miniature(arcs, tmp_path):
    sizes = {"seeds": [1], "rounds": 1, "batch": 8, "candidates": 16, "labelled_size": 20}
    settings = {"effort": 0.05, "probe": 10, "most_questions": 0.5}
    results = sp.run_experiment("saving-arcs", tmp_path, **arcs.sets, **sizes, settings=settings)
    whole, some = (results.curves[name, "arc"][1][-1] for name in ("random", "partial"))
    assert whole.parts == whole.read
    assert 8 <= some.parts <= some.read / 2

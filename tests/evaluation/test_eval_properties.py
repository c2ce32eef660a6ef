from collections import Counter

import attrs
import pytest
from hypothesis import given
from hypothesis import strategies as st

from semiparse.core.data import Arc, ConstituencyTree, DependencyTree, Span
from semiparse.core.evaluation import Parameters, evaluate, sentence_score


@st.composite
def spans(draw, start, end):
    own = [Span(start, end, label) for label in draw(st.lists(st.sampled_from("AB"), max_size=2))]
    if end - start == 1:
        return own
    middle = draw(st.integers(start + 1, end - 1))
    return own + draw(spans(start, middle)) + draw(spans(middle, end))


@st.composite
def bracketings(draw):
    tags = draw(st.lists(st.sampled_from("NNV,"), min_size=1, max_size=9))
    return [ConstituencyTree(["w"] * len(tags), tags, draw(spans(0, len(tags)))) for _ in "gp"]


@st.composite
def attachments(draw):
    size = draw(st.integers(1, 6))

    def arc(word):
        return Arc(draw(st.integers(0, word - 1)), word, draw(st.sampled_from(["a", "a:x", "b"])))

    return [DependencyTree(["w"] * size, parts=map(arc, range(1, size + 1))) for _ in "gp"]


def brackets(tree):
    """Each bracket as the set of its words that are not punctuation."""
    for start, end, label in tree.parts:
        if words := frozenset(i for i in range(start, end) if tree.tags[i] != ","):
            yield words, label


@given(bracketings())
def test_bracket_counts_follow_their_definitions(pair):
    gold, parsed = (list(brackets(tree)) for tree in pair)
    scores = evaluate(pair[:1], pair[1:])
    assert (scores.gold, scores.parsed) == (len(gold), len(parsed))
    assert scores.matched == (Counter(gold) & Counter(parsed)).total()
    one, other = ([words for words, _ in side] for side in (gold, parsed))
    assert scores.unlabelled.matched == (Counter(one) & Counter(other)).total()
    assert scores.crossing == sum(any(p & g and p - g and g - p for g in one) for p in other)


@given(attachments())
def test_attachment_scores_follow_their_definitions(pair):
    arcs = list(zip(pair[0].parts, pair[1].parts, strict=True))
    attached = [g.label[0] == p.label[0] for g, p in arcs if g.head == p.head]
    scores = evaluate(pair[:1], pair[1:])
    assert scores.uas == pytest.approx(100 * len(attached) / len(arcs))
    assert scores.las == pytest.approx(100 * sum(attached) / len(arcs))


@given(bracketings() | attachments())
def test_one_sentence_scores_the_same_every_way(pair):
    gold, parsed = pair
    assert sentence_score(gold, gold) == 100
    assert sentence_score(gold, parsed) == sentence_score(parsed, gold)
    assert sentence_score(gold, parsed) == evaluate([gold] * 3, [parsed] * 3).score


@given(bracketings().filter(lambda pair: set(pair[0].tags) != {","}))
def test_evalb_rules_agree_with_the_default_when_the_tags_do(pair):
    params = Parameters(delete_label=frozenset({"TOP", ","}))
    default = evaluate(pair[:1], pair[1:]).to_dict(by_label=True)
    imitated = evaluate(pair[:1], pair[1:], params=params).to_dict(by_label=True)
    assert {key: imitated[key] for key in default} == default
    unlabelled = evaluate(pair[:1], pair[1:], params=attrs.evolve(params, labeled=0))
    assert unlabelled.f1 == default["unlabelled_f1"]

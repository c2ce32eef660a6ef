import math
from collections import Counter

import attrs
import numpy as np
import pytest
from dependency_enumeration import all_heads, is_projective, is_tree, weight
from hypothesis import given
from hypothesis import strategies as st

import semiparse as sp
from semiparse.plugins.dmv.conventions import Conventions
from semiparse.plugins.dmv.punctuation import with_marks

VARIANTS = [
    {},
    {"extended": True, "backoff": False},
    {"extended": True},
    {"extended": True, "lexical": True, "frequent": 20},
    {"tie": True},
]


def tagged(text):
    tags = text.split()
    return sp.Sentence(["," if tag == "PUNCT" else tag.lower() for tag in tags], tags)


def tree(text, heads, **keywords):
    sentence = tagged(text)
    arcs = [sp.Arc(head, word) for word, head in enumerate(heads, 1) if head is not None]
    return sp.DependencyTree(sentence.words, sentence.tags, arcs, **keywords)


CHILD = {
    ("VERB", 0): {"NOUN": 0.8, "ADV": 0.2},
    ("VERB", 1): {"NOUN": 0.6, "ADV": 0.4},
    ("NOUN", 0): {"ADJ": 1.0},
}
GO = {("VERB", 0): (0.9, 0.1), ("VERB", 1): (0.6, 0.2), ("NOUN", 0): (0.4, 0.0)}


def generated(size, seed=0):
    """Trees drawn from CHILD and GO, by the story itself."""
    rng = np.random.default_rng(seed)

    def grow(tag, head):
        node, sides = {"tag": tag, "head": head}, ([], [])
        for side, words in enumerate(sides):
            while rng.random() < GO.get((tag, side), (0, 0))[bool(words)]:
                choices = CHILD[tag, side]
                words.append(grow(str(rng.choice(list(choices), p=list(choices.values()))), node))
        return [n for some in (*sides[0][::-1], [node], *sides[1]) for n in some]

    for _ in range(size):
        nodes = grow("VERB", None)
        number = {id(node): n for n, node in enumerate(nodes, 1)}
        yield tree(" ".join(n["tag"] for n in nodes), [number.get(id(n["head"]), 0) for n in nodes])


@pytest.fixture(scope="module")
def trees():
    return list(generated(3000))


@pytest.fixture(scope="module")
def text(trees):
    return [t.bare(tags=True) for t in trees]


def induced(text, learner="em", **settings):
    return sp.train("dmv", text, learner=learner, settings=settings)


def assert_is_the_true_grammar(grammar):
    number = grammar.trained.layout.tags.index
    for (head, side), children in CHILD.items():
        assert grammar.tables.decide[number(head), side, :, 1] == pytest.approx(
            GO[head, side], abs=0.04
        )
        for child, p in children.items():
            found = grammar.tables.child[number(head), side, number(child), 0]
            assert found == pytest.approx(p, abs=0.04)


def test_counting_recovers_the_grammar_of_its_samples(trees):
    assert_is_the_true_grammar(sp.train("dmv", trees).grammar)


def test_em_recovers_a_grammar_from_the_tags_of_its_samples(text):
    truth = sp.train("dmv", list(generated(3000, seed=1))).grammar
    own, rng = truth.multinomials, np.random.default_rng(0)
    blurred = 0.7 * own.weights + 0.3 * truth.scrambled(rng).multinomials.weights
    start = attrs.evolve(truth, parameters=truth.trained._replace(weights=blurred, induced=True))
    with pytest.raises(AssertionError):
        assert_is_the_true_grammar(start)
    settings = {"iterations": 300, "tolerance": 1e-8}
    assert_is_the_true_grammar(sp.train(start, text, settings=settings).grammar)


def test_guided_recovers_it_with_no_start_given(text, trees):
    model = induced(text, "guided")
    assert sp.assess(model, trees[:300]).uas > 97


@pytest.mark.parametrize("variant", VARIANTS)
def test_a_parse_equals_enumeration(text, variant):
    model = induced(text[:200], "guided", iterations=2, **variant)
    sentence = tagged("ADJ NOUN VERB NEW NOUN")
    layout, tables = model.grammar.trained.layout, model.grammar.tables
    tags, kinds = zip(
        *map(layout.number, zip(sentence.tags, sentence.words, strict=True)), strict=True
    )
    weights = {heads: weight(heads, tables, tags, kinds) for heads in all_heads(5)}
    total = sum(weights.values())
    [parse] = model.parse([sentence])
    assert parse.log_total == pytest.approx(math.log(total))
    assert parse.log_count == pytest.approx(math.log(143))
    assert parse.log_joint == pytest.approx(math.log(weights[parse.best.heads]))
    assert [s for _, s in parse.k_best(200)] == pytest.approx(
        np.log(sorted(weights.values())[::-1])
    )
    assert parse.entropy == pytest.approx(
        sum(-w / total * math.log(w / total) for w in weights.values())
    )
    for (head, word, _), p in parse.marginals.items():
        assert p == pytest.approx(sum(w for h, w in weights.items() if h[word - 1] == head) / total)
    assert set(parse.tree.parts) <= set(parse.marginals)
    drawn = Counter(t.heads for t in parse.sample(400, np.random.default_rng(0)))
    assert drawn[parse.best.heads] / 400 == pytest.approx(max(weights.values()) / total, abs=0.08)


@pytest.mark.parametrize("variant", VARIANTS)
def test_counts_are_the_gradient_through_back_off_and_tying(text, variant):
    model = induced(text[:200], init="random", iterations=1, **variant)
    weights = model.grammar.multinomials.weights
    way = np.random.default_rng(0).normal(size=len(weights))

    def likelihood(step):
        grammar = model.grammar.reweighted(weights * np.exp(step * way))
        return sum(p.log_total for p in sp.Model(grammar, model.parser).parse(text[:30]))

    counts = model.parser.expect(model.grammar, text[:30]).counts
    assert counts @ way == pytest.approx((likelihood(1e-5) - likelihood(-1e-5)) / 2e-5, abs=1e-3)


@pytest.mark.parametrize("variant", VARIANTS)
def test_the_tables_are_distributions_and_survive_a_file(text, variant, tmp_path):
    model = induced(text[:200], iterations=3, **variant)
    tables = model.grammar.tables
    assert tables.child[:, :, :-1].sum(2) == pytest.approx(1)
    assert tables.decide.sum(3) == pytest.approx(1)
    model.save(tmp_path / "m.spm")
    assert all(
        map(np.array_equal, sp.load(tmp_path / "m.spm").grammar.tables.counted, tables.counted)
    )


def test_tied_tags_are_alike_as_heads():
    text = [tagged("PRON VERB"), tagged("ADJ NOUN VERB"), tagged("VERB ADJ NOUN")]
    for tie in (False, True):
        grammar = induced(text, tie=tie).grammar
        pronoun, noun = map(grammar.trained.layout.tags.index, ("PRON", "NOUN"))
        assert np.array_equal(grammar.tables.decide[pronoun], grammar.tables.decide[noun]) == tie


def test_adding_trees_with_new_tags_equals_training_on_all(trees):
    more = [tree("DET NOUN VERB", [2, 3, 0])]
    settings = {"extended": True, "tie": True}
    grown = sp.train(sp.train("dmv", trees[:50], settings=settings), more).grammar
    at_once = sp.train("dmv", trees[:50] + more, settings=settings).grammar
    assert grown.multinomials.weights == pytest.approx(at_once.multinomials.weights)


def test_a_few_known_arcs_steer_em():
    text = [tagged("X Y")] * 20
    for heads in ([2, None], [None, 1]):
        model = induced([*text, *[tree("X Y", heads)] * 3], rules="none")
        assert next(model.parse(text)).tree.heads == tuple(head or 0 for head in heads)


@pytest.fixture(scope="module")
def model(text):
    return induced(text[:200], "guided")


@given(
    st.lists(st.sampled_from(["NOUN", "VERB", "PUNCT", "DET"]), min_size=1, max_size=5), st.data()
)
def test_given_arcs_are_kept_whatever_they_are(model, tags, data):
    heads = data.draw(st.sampled_from(all_heads(len(tags), projective=False)))
    known = [head if data.draw(st.booleans()) else None for head in heads]
    [parse] = model.parse([tree(" ".join(tags), known)], given_parts=True)
    assert is_tree(parse.tree.heads)
    assert all(k in (None, head) for k, head in zip(known, parse.tree.heads, strict=True))
    assert not parse.failed or not is_projective(heads)


def test_an_absent_arc_is_avoided(model):
    [free] = model.parse([tagged("NOUN VERB NOUN PUNCT")])
    for arc in free.tree.parts:
        known = tree("NOUN VERB NOUN PUNCT", [], absent=[arc._replace(label=None)])
        [parse] = model.parse([known], given_parts=True)
        assert parse.tree.heads[arc.dependent - 1] != arc.head


@given(st.integers(1, 5), st.data())
def test_punctuation_is_attached_without_crossing(n, data):
    heads = data.draw(st.sampled_from(all_heads(n)))
    marks = st.lists(st.sampled_from(",()«»"), max_size=3)
    words = data.draw(marks)
    for _ in heads:
        words += ["w", *data.draw(marks)]
    kept = [number for number, word in enumerate(words, 1) if word == "w"]
    whole = with_marks(words, kept, heads)
    assert is_tree(whole) and is_projective(whole) and set(whole) <= {0, *kept}
    assert [whole[word - 1] for word in kept] == [[0, *kept][head] for head in heads]


def test_brackets_go_to_what_they_enclose():
    assert with_marks(["a", "(", "b", ")", "c", "."], [1, 3, 5], [3, 1, 0]) == [5, 3, 1, 3, 0, 5]


def test_the_repair_puts_the_noun_above_its_determiner():
    model = sp.train(
        "dmv", [tree("DET ADJ NOUN VERB", [4, 1, 1, 0])] * 9, settings={"repair": True}
    )
    [parse] = model.parse([tagged("DET ADJ NOUN VERB")])
    assert (parse.best.heads, parse.tree.heads) == ((4, 1, 1, 0), (3, 3, 4, 0))


def test_another_tag_set_is_refused(model):
    with pytest.raises(sp.InputError, match="knows none of these tags"):
        list(model.parse([tagged("DT JJ NN VBZ RB")]))


def test_too_long_a_sentence_gets_a_fallback_and_a_long_one_a_parse(model):
    long, too_long = model.parse([tagged("ADJ NOUN VERB " * n) for n in (70, 400)])
    assert not long.failed and too_long.failed and "max_length" in too_long.failure
    assert is_tree(long.tree.heads) and is_tree(too_long.tree.heads)


@pytest.mark.parametrize(
    ("sentence", "order"),
    [("ADP NOUN VERB NOUN", "head-initial"), ("NOUN ADP NOUN VERB PUNCT", "head-final"),
     ("NOUN VERB NOUN ADP", "free")],
)  # fmt: skip
def test_guided_reads_the_word_order(sentence, order):
    assert induced([tagged(sentence)], "guided").grammar.word_order == order


def test_edited_rules_steer_the_grammar_and_stay_in_the_model(file, tmp_path):
    for head, child, heads in ("A", "B", (0, 1)), ("B", "A", (2, 0)):
        rules = file("rules.toml", f'[dependents]\nROOT = ["{head}"]\n{head} = ["{child}"]\n')
        induced([tagged("A B")] * 5, "guided", rules=rules).save(tmp_path / "m.spm")
        rules.unlink()
        assert next(sp.load(tmp_path / "m.spm").parse([tagged("A B")])).tree.heads == heads


@pytest.mark.parametrize(
    ("content", "cause"),
    [("leafs = []", "Did you mean 'leaves'"), ('leaves = "DET"', "list of tags"),
     ("dependents = []", "must be a table"), ("[head_final]\nleft = []", "before"),
     ("\nleaves = [", "line 2")],
)  # fmt: skip
def test_faulty_rules_are_refused(file, content, cause):
    with pytest.raises(sp.InputError, match=f"rules.toml.*{cause}"):
        Conventions.load(str(file("rules.toml", content)))


def test_the_rules_are_chosen_by_the_tags():
    for name, tags in ("ud", ["DET", "NOUN"]), ("penn", ["DT", "NN"]), ("none", ["a", "b"]):
        assert Conventions.load("auto", tags) == Conventions.load(name)


def test_guided_on_wolof(data):
    text = (s.bare(tags=True) for s in sp.read(data / "ud/wo_wtb/train.conllu"))
    gold = list(sp.read(data / "ud/wo_wtb/dev.conllu"))
    parsed = [parse.tree for parse in induced(text, "guided").parse(gold)]
    assert sp.evaluate(gold, parsed, punctuation=False).uas > 63


@pytest.mark.parametrize("model", ["dmv", "universal", "left"])
def test_penn_punctuation_is_labelled_punct(model):
    sentence = sp.Sentence(
        ["``", "it", "rose", "5", "%", "."], ["``", "PRP", "VBD", "CD", "NN", "."]
    )
    (parse,) = sp.induce([sentence], model=model).parse([sentence])
    assert [arc.dependent for arc in parse.tree.parts if arc.label == "punct"] == [1, 6]

import math

import nltk
import numpy as np
import pytest
from enumeration import cross
from hypothesis import given
from hypothesis import strategies as st

import semiparse as sp
from semiparse.core.chart.cky import Chart, Index
from semiparse.core.chart.refine import Refinement
from semiparse.plugins.pcfg.markov import Markov


@pytest.fixture(scope="module")
def model(toy):
    return sp.train("pcfg", toy[:300], settings={"rare": 3})


@pytest.fixture(scope="module")
def short(toy):
    return [tree for tree in toy[300:] if len(tree) <= 7][:12]


@pytest.mark.parametrize("vertical", [1, 2, 3])
def test_unsmoothed_it_is_nltks_relative_frequency_grammar(toy, vertical):
    def productions(tree, above=(), depth=0):
        if isinstance(tree[0], str):
            tag = nltk.Nonterminal((tree.label(), *above[: min(vertical - 1, 1)]))
            return [nltk.Production(tag, [tree[0]])]
        kind, only = (tree.label(), *above[: vertical - 1]), len(tree) == 1
        phrase, body = nltk.Nonterminal((depth, *kind)), nltk.Nonterminal(("body", *kind))
        below = [productions(child, (tree.label(), *above), only * (depth + 1)) for child in tree]
        own = [nltk.Production(phrase if only else body, [rules[0].lhs() for rules in below])]
        return [nltk.Production(phrase, [body])] * (not only) + own + sum(below, [])  # noqa: RUF017

    each = [productions(sp.to_nltk(tree)) for tree in toy[:150]]
    grammar = nltk.induce_pcfg(each[0][0].lhs(), [rule for rules in each for rule in rules])
    probability = {(rule.lhs(), rule.rhs()): rule.prob() for rule in grammar.productions()}
    settings = {"vertical": vertical, "horizontal": 8, "smoothing": 0, "rare": 0}
    parses = sp.train("pcfg", toy[:150], settings=settings).parse(
        toy[:40], given_tags=True, given_parts=True
    )
    for tree, rules, parse in zip(toy, each, parses, strict=False):
        assert parse.best == tree
        assert parse.log_joint == pytest.approx(
            sum(math.log(probability[r.lhs(), r.rhs()]) for r in rules)
        )


@pytest.mark.parametrize(("vertical", "horizontal"), [(1, 0), (2, 0), (1, 1), (3, 2), (4, 3)])
def test_each_symbols_rules_sum_to_one(toy, vertical, horizontal):
    settings = {"vertical": vertical, "horizontal": horizontal, "rare": 3}
    search = sp.train("pcfg", toy, settings=settings).grammar.form.search
    for rules in (search.rules, search.coarse):
        assert np.bincount(rules.parent, rules.weight)[rules.lexical :] == pytest.approx(1)


def test_top_down_refinement_equals_the_bottom_up_chart(model, short):
    form = model.grammar.form
    coarse = Markov(form.counts, 0, 1, 1.0, 3, only=set())
    refinement = Refinement(form.search.rules, coarse.rules, form._markov.projection(coarse))
    for tree in short:
        fine, tags = form.emissions(tree.words[:4])
        exact = Chart(Index(form.search.rules), fine)
        for most_edges in (0, 10**6):
            refined = refinement.expand(
                Chart(Index(coarse.rules), tags, most_edges=most_edges), fine, 0
            )
            for question in ("log_best", "log_total", "log_count", "entropy"):
                assert getattr(refined, question)() == pytest.approx(getattr(exact, question)())


def test_pruning_loses_little(toy, short, kernel):
    pruned, exact = (sp.train("pcfg", toy[:300], settings={"prune": p}) for p in (1e-6, 0))
    for mine, theirs in zip(pruned.parse(short), exact.parse(short), strict=True):
        assert mine.tree == theirs.tree
        assert [mine.log_total, mine.entropy] == pytest.approx(
            [theirs.log_total, theirs.entropy], abs=0.01
        )


def test_each_tree_has_one_derivation_and_the_answers_agree(model, short):
    for parse in model.parse(short):
        ranked = parse.k_best(10**5)
        shares = np.exp([score - parse.log_total for _, score in ranked])
        assert len({tree for tree, _ in ranked}) == len(ranked) == round(math.exp(parse.log_count))
        assert (shares.sum(), -shares @ np.log(shares)) == pytest.approx(
            (1, parse.entropy), abs=1e-9
        )


def test_counts_added_in_steps_equal_counts_added_at_once(toy, tmp_path):
    sp.train(sp.train("pcfg", toy[:77]), toy[77:]).save(tmp_path / "steps.spm")
    sp.train("pcfg", toy).save(tmp_path / "once.spm")
    assert (tmp_path / "steps.spm").read_bytes() == (tmp_path / "once.spm").read_bytes()


def test_a_weight_counts_as_repeats(toy, short):
    heavy = [sp.ConstituencyTree(t.words, t.tags, t.parts, weight=3) for t in toy[:20]]
    models = sp.train("pcfg", heavy + toy[20:99]), sp.train("pcfg", toy[:20] * 3 + toy[20:99])
    totals = [[parse.log_total for parse in model.parse(short)] for model in models]
    assert totals[0] == pytest.approx(totals[1])


def test_it_learns_and_no_label_or_script_matters(model, toy):
    def foreign(tree):
        shift = str.maketrans({chr(c): chr(c + 0x3E0) for c in range(97, 113)})
        parts = [span._replace(label=f"φ{span.label[::-1]}") for span in tree.parts]
        return sp.ConstituencyTree(
            [w.translate(shift) for w in tree.words], [f"τ{t}" for t in tree.tags], parts
        )

    other = sp.train("pcfg", map(foreign, toy[:300]), settings={"rare": 3})
    assert sp.assess(model, toy[300:]).f1 > 90
    mine, theirs = model.parse(toy[300:]), other.parse(map(foreign, toy[300:]))
    assert sum(foreign(a.tree) == b.tree for a, b in zip(mine, theirs, strict=True)) >= 95


def test_unseen_words_are_tagged_by_their_spelling():
    stems = ["чит", "дел", "игр", "дум", "зн", "бег"]
    trees = [
        sp.from_brackets(f"(S (A и) ({tag} {stem}{ending}))")
        for stem in stems
        for tag, ending in (("V", "ает"), ("N", "ание"), ("NUM", "7"))
    ]
    parses = sp.train("pcfg", trees).parse(["и летает", "и летание", "и лет٣"])
    assert [parse.tree.tags[1] for parse in parses] == ["V", "N", "NUM"]


@given(st.lists(st.text(min_size=1), min_size=1, max_size=12))
def test_any_words_get_a_tree(model, words):
    tree = next(model.parse([words])).tree
    tree.validate()
    assert tree.words == tuple(words)
    assert None not in tree.tags


@given(st.data())
def test_known_brackets_are_kept_however_unlikely(model, toy, data):
    words = data.draw(st.sampled_from([tree.words for tree in toy[300:] if len(tree) > 4]))
    spans = []
    for _ in range(2):
        start = data.draw(st.integers(0, len(words) - 2))
        span = sp.Span(
            start,
            data.draw(st.integers(start + 2, len(words))),
            data.draw(st.sampled_from(["NP", "VP", None])),
        )
        spans += (
            [] if any(cross(span, other) or span[:2] == other[:2] for other in spans) else [span]
        )
    parse = next(model.parse(sp.ConstituencyTree(words, parts=spans, partial=True)))
    for span in spans:
        assert any(
            part[:2] == span[:2] and span.label in (None, part.label) for part in parse.tree.parts
        )
    parse.tree.validate()


def test_a_treebanks_trees_and_tags_are_read_only_when_given(model):
    odd = sp.from_brackets("(S (NP (NNP the)) (VP (VBD boat) (NP (NNS sank))) (. .))")
    assert next(model.parse(odd)).tree.tags == ("DT", "NN", "VBD", ".")
    assert next(model.parse(odd, given_tags=True)).tree.tags == odd.tags
    assert next(model.parse(odd, given_tags=True, given_parts=True)).tree == odd
    new_tag = sp.Sentence(["the", "boat", "sank"], ["NEW", None, None])
    assert next(model.parse(new_tag, given_tags=True)).tree.tags == ("NEW", "NN", "VBD")


def test_a_sentence_past_the_limit_gets_a_marked_tree(toy):
    parse = next(sp.train("pcfg", toy, settings={"max_length": 2}).parse(["the boat sank"]))
    assert parse.failed
    assert "max_length" in parse.failure
    assert str(parse.tree) == "(TOP (NOPARSE (DT the) (NN boat) (VBD sank)))"


@pytest.mark.parametrize(
    "text",
    [
        "(TOP (UH Oh))",
        "( (S (N a) (V b)) (FRAG (N c)) )",
        "(A (B (A (B (N deep)))))",
        "(X (W a) " * 600 + "(W z)" + ")" * 600,
    ],
    ids=["word", "two phrases", "unary chain", "deep"],
)
def test_one_odd_tree_is_learned(text):
    tree = sp.from_brackets(text)
    assert next(sp.train("pcfg", [tree]).parse(tree)).best == tree


def test_function_tags_are_kept_on_request():
    tree = sp.from_brackets("(S (NP-SBJ-1 (N it)) (VP=2 (V is)))")
    for keep, labels in ((False, ["S", "NP", "VP"]), (True, ["S", "NP-SBJ", "VP"])):
        model = sp.train("pcfg", [tree], settings={"function_tags": keep})
        assert [span.label for span in next(model.parse(tree)).tree.parts] == labels


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("t.mrg", "(S (N a))\n(S (N a) b c)", "t.mrg, line 2: the word 'b' has no tag"),
        ("t.mrg", "(TOP (NOPARSE (N a)))", "line 1: a bracket is labelled NOPARSE"),
        ("t.mrg", "", "no sentences to train on"),
        ("t.txt", "Words alone.", "t.txt, line 1: .* the learner em"),
        ("t.conllu", "1\ta\t_\tX\t_\t_\t0\troot\t_\t_\n", "line 1: this is a dependency tree"),
    ],
)
def test_what_cannot_be_trained_on_is_named(file, name, text, message):
    with pytest.raises(sp.InputError, match=message):
        sp.train("pcfg", file(name, text))


def test_accuracy_on_craft(data):
    model = sp.train("pcfg", data / "craft/train.mrg")
    scores = sp.assess(model, list(sp.read(data / "craft/bench.mrg")))
    assert scores.f1 >= 81
    longest = max(sp.read(data / "craft/train.mrg"), key=len)
    parse = next(model.parse(longest))
    assert not parse.failed
    assert -math.inf < parse.log_joint < parse.log_total < -1000


def test_icelandic(data):
    trees = list(sp.read(data / "icepahc", tagset="icepahc"))
    model = sp.train("pcfg", [tree for n, tree in enumerate(trees) if n % 20])
    scores = sp.assess(model, trees[::20])
    assert scores.f1 > 70
    assert scores.failed <= 1

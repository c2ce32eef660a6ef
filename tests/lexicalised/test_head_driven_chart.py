"""With pruning off, the chart equals the enumeration of derivations, each scored on its own."""

import functools
import itertools
import math
from collections import Counter

import numpy as np
import pytest
from enumeration import entropy

import semiparse as sp
from semiparse.core.heads import HeadRules
from semiparse.plugins.lexicalised.events import Events

TREES = [
    "(S (NP-A (N fish)) (VP (V fish)))",
    "(S (NP-A (N cats)) (VP (V eat) (NP-A (N fish))))",
    "(S (NP-A (N cats)) (VP (V can) (VP-A (V fish))))",
    "(S (NP-A (NP (N cats)) (VP (V fish))) (VP (V eat) (NP (N can) (N fish))))",
    "(VP (V eat) (NP-A (N cats) (NP (N fish))) (NP-A (N can)))",
    "(VP (V can) (NP (N cats)) (VP-A (V eat)))",
]
NO_CHAINS = [
    "(VP (V eat) (NP-A (N can) (N fish)))",
    "(VP (V can) (VP-A (V eat) (N fish)))",
    "(VP (N cats) (V eat) (N fish))",
    "(VP (NP-A (N can) (N cats)) (V fish))",
    "(VP (VP (N cats) (V fish)) (NP (NP (N can) (N fish)) (V eat)))",
]
MODELS = [("collins", {"model": 1}), ("collins", {"model": 2}), ("ltag", {})]
EXACT = {"prune": 0, "beam": 0, "tagger": 0}


@pytest.fixture(autouse=True)
def marked_arguments(monkeypatch):
    """Any child but the head may be an argument, as the chart allows: here -A says which are."""
    plain = HeadRules.analyse

    def analyse(self, parent, children, is_word, tagset):
        head = plain(self, parent, children, is_word, tagset)[0]
        return head, tuple(label.endswith("-A") and n != head for n, label in enumerate(children))

    monkeypatch.setattr(HeadRules, "analyse", analyse)


def all_trees(words, tags, labels, depth):
    """Every tree with no unary chain deeper than this, under every marking of arguments."""

    @functools.cache
    def over(i, j, chain):
        if chain == 0 and j - i == 1:
            return [f"({tag} {words[i]})" for tag in tags[i] or "NV"]
        if chain:
            bodies = [(below[1:].split()[0], below) for below in over(i, j, chain - 1)]
        else:
            bodies = [("", " ".join(children)) for children in sequences(i, j) if len(children) > 1]
        return [f"({x} {body})" for below, body in bodies for x in labels if x != below]

    def children(i, j):
        plain = [tree for chain in range(depth + 1) for tree in over(i, j, chain)]
        return plain + [tree.replace(" ", "-A ", 1) for tree in plain if tree[:3] in ("(NP", "(VP")]

    def sequences(i, j, whole=False):
        found = [(child,) for child in children(i, j)] if whole else []
        for k in range(i + 1, j):
            found += [(first, *rest) for first in children(i, k) for rest in sequences(k, j, True)]
        return found

    n = len(words)
    tops = [(tree,) for chain in range(depth) for tree in over(0, n, chain)] + sequences(0, n)
    return [sp.from_brackets(f"(TOP {' '.join(top)})") for top in tops]


def scored_derivations(model, words, tags):
    own, found = model.grammar.trained, {}
    labels = {label[1:] for label in own.inventory.labels} - {"", "N", "V"}
    for tree in all_trees(words, tags, sorted(labels), own.inventory.depth):
        inventory = own.inventory.copy()
        steps = inventory.derive(tree)
        if inventory.dump() == own.inventory.dump():  # else it needs a frame or template not seen
            score = own.search.log_probability(words, steps)
            found[steps.tobytes()] = (tree.plain(), math.exp(score))
    return [(tree, probability) for tree, probability in found.values() if probability]


@pytest.mark.parametrize(("name", "settings"), MODELS)
@pytest.mark.parametrize(
    ("treebank", "text", "tags"),
    [
        (TREES, "can fish", [None] * 2),
        (NO_CHAINS, "can eat dogs", "VVN"),
        (NO_CHAINS, "can cats fish", "NNV"),
    ],
    ids=["unary chains", "rightward", "leftward"],
)
def test_the_chart_equals_enumeration(name, settings, treebank, text, tags):
    words, trees = text.split(), map(sp.from_brackets, treebank)
    model = sp.train(name, trees, settings={"heads": "penn"} | EXACT | settings)

    def parsed(**known):
        return next(
            model.parse(sp.ConstituencyTree(words, tags, partial=True, **known), given_tags=True)
        )

    parse, found = parsed(), scored_derivations(model, words, tags)
    probabilities = [probability for _, probability in found]
    assert parse.log_count == pytest.approx(math.log(len(found)))
    assert parse.log_total == pytest.approx(math.log(sum(probabilities)))
    assert parse.log_joint == pytest.approx(math.log(max(probabilities)))
    assert parse.entropy == pytest.approx(entropy(probabilities), abs=1e-9)
    marginals, best = Counter(), {}
    for tree, probability in found:
        best[tree] = max(best.get(tree, 0), probability)
        for span in tree.parts:
            marginals[span] += probability / sum(probabilities)
    assert parse.marginals == pytest.approx({span: min(p, 1) for span, p in marginals.items()})
    ranked = parse.k_best(10)
    assert [math.exp(s) for _, s in ranked] == pytest.approx(
        sorted(best.values(), reverse=True)[:10]
    )
    assert [math.exp(s) for _, s in ranked] == pytest.approx([best[tree] for tree, _ in ranked])

    for span in sorted(marginals)[::2]:
        fitting = sum(probability for tree, probability in found if span in tree.parts)
        assert parsed(parts=[span]).log_total == pytest.approx(math.log(fitting))
        rest = sum(probability for tree, probability in found if span not in tree.parts)
        assert math.exp(parsed(absent=[span]).log_total) == pytest.approx(rest, rel=1e-6, abs=0)


@pytest.mark.parametrize("name", ["collins", "ltag"])
def test_the_probabilities_of_all_sentences_sum_to_one(name):
    """With next to no smoothing, a treebank with no recursion generates only short sentences."""
    trees = [sp.from_brackets(text) for text in TREES[:3]]
    model = sp.train(name, trees, settings={"heads": "penn", "smoothing": 0.01} | EXACT)
    vocabulary = ["fish", "cats", "eat", "can"]
    sentences = [words for n in (1, 2, 3, 4) for words in itertools.product(vocabulary, repeat=n)]
    assert 0.95 < sum(model.map(lambda parse: math.exp(parse.log_total), sentences)) <= 1


def test_each_distribution_sums_to_one_and_is_witten_bell():
    rng, events, seen = np.random.default_rng(0), Events(), []

    def contexts(path):
        keys = [hash(tuple(path[: n + 1])) % 2**64 | 1 for n in range(3)]
        return np.array(keys, np.uint64)

    for _ in range(3000):
        seen.append(
            (rng.integers(9, size=3).tolist(), int(rng.integers(6)), int(rng.integers(1, 4)))
        )
        events.add(contexts(seen[-1][0]), *seen[-1][1:])
    for copy in (events, events.copy(), Events(*events.arrays())):
        for path in rng.integers(10, size=(10, 3)).tolist():
            expected = np.full(8, 1 / 8)
            for n in (1, 2, 3):
                counts = np.zeros(8)
                for other, outcome, weight in seen:
                    counts[outcome] += weight * (other[:n] == path[:n])
                if counts.any():
                    share = counts.sum() / (counts.sum() + 5 * np.count_nonzero(counts))
                    expected = share * counts / counts.sum() + (1 - share) * expected
            estimates = [
                copy.probability(contexts(path), outcome, 1 / 8, 5) for outcome in range(8)
            ]
            assert estimates == pytest.approx(expected)
            assert sum(estimates) == pytest.approx(1)

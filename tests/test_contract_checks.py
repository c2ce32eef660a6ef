"""Each contract check fails on a component that breaks it, and passes on the sound original."""

import itertools
import math
import random
import threading
import types
from typing import ClassVar

import attrs
import numpy as np
import pytest

import semiparse as sp
from semiparse import chart, testing
from semiparse.testing.rig import CONTRACTS

Gold, Top = sp.find("oracle", "gold"), sp.find("selector", "top")


@attrs.frozen(eq=False)
class Pairs(sp.Counting):
    """Counts arcs by their tags."""

    formalism, default_parser, default_learner = "dependency", "pairs-for-checks", "counts"
    seen: dict | None = sp.learned()

    @staticmethod
    def key(sentence, head, word):
        return f"{('', *sentence.tags)[head]} {sentence.tags[word - 1]} {head - word}"

    def add(self, trees):
        seen = dict(self.seen or {})
        for tree in trees:
            for head, word, _ in tree.parts:
                seen[self.key(tree, head, word)] = seen.get(self.key(tree, head, word), 0) + 1
        return attrs.evolve(self, seen=seen)

    def dump(self):
        return dict(self.seen), {}

    def restore(self, data, arrays):
        return attrs.evolve(self, seen=data)


class Sound(sp.Parser):
    """Parses by the kernels."""

    grammars, needs, offers = (Pairs,), frozenset({"tags"}), chart.OFFERS

    def parse(self, grammar, sentences):
        def scores(s):
            cells = ([grammar.key(s, h, w + 1) for h in range(len(s) + 1)] for w in range(len(s)))
            return np.log([[grammar.seen.get(key, 0.1) for key in row] for row in cells])

        return chart.arc_parses(sentences, map(scores, sentences), "pairs")


@pytest.fixture(scope="module", autouse=True)
def registered():
    sp.register("parser", "pairs-for-checks", Sound)


def variant(base, **members):
    return type("Variant", (base,), {"__doc__": "Broken.", **members})


def answering(question, wrong, **members):
    """A parser whose answer to one question is changed."""

    def parse(self, grammar, sentences):
        parses, right = (Sound().parse(grammar, sentences) for _ in range(2))
        for parse, sound in zip(parses, right, strict=True):
            setattr(parse, question, wrong(sound))
        return parses

    return variant(Sound, parse=parse, **members)


def parsing(function):
    return variant(Sound, parse=lambda self, grammar, sentences: function(grammar, sentences))


def learner(learn, **members):
    return variant(sp.Learner, learn=lambda self, g, examples, _: learn(g, examples), **members)


def scorer(score, *needs):
    return variant(sp.Scorer, score=lambda self, parse: score(parse), needs=frozenset(needs))


def selector(select):
    return variant(Top, select=lambda self, candidates, n, rng: select(candidates, n))


def oracle(change):
    return variant(Gold, trees=lambda self, questions: change(Gold.trees(self, questions)))


def by_batch(grammar, sentences):
    return Sound().parse(grammar.add(p.tree for p in Sound().parse(grammar, sentences)), sentences)


def by_thread(grammar, sentences):
    main = threading.current_thread() is threading.main_thread()
    return Sound().parse(grammar if main else Pairs(seen={}), sentences)


def remembering(grammar, sentences):
    grammar.seen.update(dict.fromkeys(sentences[0].words, 1))
    return Sound().parse(grammar, sentences)


def in_place(grammar, examples):
    new = grammar.add(examples)
    (grammar.seen or {}).update(new.seen)
    return new


def sorting(candidates, n):
    candidates.scores.sort()
    return range(min(n, len(candidates.scores)))


def another_tree(parse):
    tree = parse.k_best(20)[-1][0]
    return dict.fromkeys(tree.parts, 1.0)


def relabelled(trees):
    return [
        attrs.evolve(t, parts=[p._replace(label=f"L{next(COUNT)}") for p in t.parts]) for t in trees
    ]


@attrs.frozen
class Annotated(sp.Scorer):
    """Its needs lack ClassVar."""

    needs: frozenset = frozenset()

    def score(self, parse):
        return 0


@attrs.frozen
class Listed(Top):
    """Its option is of no type that --set knows."""

    sizes: tuple = (1, 2)


class Unmarked(Pairs):
    """Is trained, and has no learned field to show it."""

    seen: ClassVar = {}

    def __init__(self):
        pass

    def add(self, trees):
        return self

    __attrs_attrs__ = ()


COUNT = itertools.count()
BROKEN = [
    ("describes_itself", Annotated),
    ("describes_itself", variant(Top, __doc__=None)),
    ("describes_itself", variant(Top, needs=["scores"])),
    ("options_can_be_typed", Listed),
    ("options_can_be_typed", variant(Top, size=sp.option(1, ""))),
    ("keeps_all_text", variant(sp.Tokenizer, split=lambda self, text: [[(0, 3), (2, len(text))]])),
    ("has_what_it_offers", variant(Pairs, offers=frozenset({"expected_counts"}))),
    ("knows_if_trained", Unmarked),
    ("survives_a_model_file", variant(Pairs, restore=lambda g, data, _: attrs.evolve(g, seen={}))),
    ("survives_a_model_file", variant(Pairs, dump=lambda g: ({}, {"seen": np.array(g.seen)}))),
    ("leaves_the_old_grammar", learner(in_place)),
    ("learns_repeatably", learner(lambda g, trees: g.add(random.sample(list(trees), 9)))),
    ("learns_repeatably", learner(lambda g, trees: g.add(trees).add(trees))),
    ("remembers_earlier_examples", learner(lambda g, trees: Pairs().add(trees), incremental=True)),
    (
        "learns_from_parts",
        learner(lambda g, trees: g.add(t for t in trees if t.complete), takes_partial=True),
    ),
    ("gives_trees", answering("tree", lambda p: attrs.evolve(p.tree, parts=p.tree.parts[1:]))),
    ("gives_trees", answering("tree", lambda p: attrs.evolve(p.tree, id=None))),
    ("gives_trees", parsing(lambda g, sentences: Sound().parse(g, sentences[::-1]))),
    ("answers_what_it_offers", parsing(lambda g, sentences: list(map(sp.Parse, sentences)))),
    ("answers_what_it_offers", answering("entropy", lambda p: math.nan)),
    ("parses_repeatably", parsing(by_batch)),
    ("parses_repeatably", parsing(by_thread)),
    ("leaves_the_grammar", parsing(remembering)),
    ("ranks_its_trees", answering("k_best", lambda p: lambda k: p.k_best(k)[::-1])),
    ("ranks_its_trees", answering("log_joint", lambda p: p.log_total)),
    ("sums_its_trees", answering("log_total", lambda p: p.log_total + 0.1)),
    ("sums_its_trees", answering("log_count", lambda p: p.log_count + 0.1)),
    ("entropy_fits", answering("entropy", lambda p: p.entropy / math.log(2))),
    ("marginals_sum_properly", answering("marginals", lambda p: dict.fromkeys(p.marginals, 0.6))),
    ("marginals_match_k_best", answering("marginals", another_tree)),
    (
        "samples_fairly",
        answering("sample", lambda p: lambda k, _: [p.best] * k, offers=chart.OFFERS | {"sample"}),
    ),
    (
        "keeps_to_known_parts",
        parsing(lambda g, sentences: Sound().parse(g, [s.bare(tags=True) for s in sentences])),
    ),
    (
        "keeps_to_known_parts",
        parsing(
            lambda g, some: Sound().parse(
                g, [attrs.evolve(s, absent=()) if isinstance(s, sp.Tree) else s for s in some]
            )
        ),
    ),
    ("gives_numbers", scorer(lambda p: p.log_joint - p.log_total, "log_joint", "log_total")),
    ("asks_only_what_it_needs", scorer(lambda p: p.entropy, "tree")),
    ("asks_only_what_it_needs", scorer(lambda p: hasattr(p, "gold"), "tree")),
    ("scores_repeatably", scorer(lambda p: next(COUNT))),
    ("scores_repeatably", scorer(lambda p: setattr(p, "marginals", {}) or 0, "marginals")),
    ("picks_candidates", selector(lambda candidates, n: range(n))),
    ("picks_candidates", selector(lambda candidates, n: range(len(candidates.sentences)))),
    ("selects_repeatably", selector(sorting)),
    ("selects_repeatably", selector(lambda c, n: [next(COUNT) % len(c.sentences)])),
    ("streams_without_loss", selector(lambda c, n: [np.argsort(c.scores)[len(c.scores) // 2]])),
    ("answers_each_question", oracle(lambda trees: trees[::-1])),
    ("knows_the_pool", oracle(lambda trees: [None, *trees[1:]])),
    ("keeps_its_word", oracle(relabelled)),
]


@pytest.mark.parametrize(("name", "component"), BROKEN, ids=[name for name, _ in BROKEN])
def test_a_broken_component_is_caught(name, component):
    (check,) = [c for c in testing.contracts(component, model=Pairs()) if c.name == name]
    with pytest.raises(testing.Broken):
        check()


def test_every_check_is_shown_to_fail():
    assert {name for name, _ in BROKEN} == {contract.run.__name__ for contract in CONTRACTS}


def test_the_sound_originals_pass():
    sound = learner(lambda g, trees: g.add(trees), incremental=True, takes_partial=True)
    for component in (Pairs, Sound, sound, scorer(lambda p: p.entropy, "entropy")):
        for check in testing.contracts(component, model=Pairs()):
            check()


def test_crossing_brackets_cannot_both_be_likely():
    cky = sp.find("parser", "cky")

    def parse(self, grammar, sentences):
        parses = cky.parse(self, grammar, sentences)
        for parse in parses:
            parse.marginals = {sp.Span(0, 2, "NP"): 0.6, sp.Span(1, 3, "VP"): 0.6}
        return parses

    checks = {check.name: check for check in testing.contracts(variant(cky, parse=parse))}
    with pytest.raises(testing.Broken, match="cross"):
        checks["marginals_sum_properly"]()


def test_checks_follow_the_declarations():
    def names(component):
        return {check.name for check in testing.contracts(component)}

    assert names(Top) - names(variant(Top, streams=False)) == {"streams_without_loss"}
    fewer = variant(Sound, offers=chart.OFFERS - {"constraints", "entropy"})
    assert names(Sound) - names(fewer) == {"keeps_to_known_parts", "entropy_fits"}


def test_a_component_says_how_to_try_it():
    @attrs.frozen
    class Slow(sp.Scorer):
        """Gives NaN unless it is made small."""

        needs, trial_settings = frozenset(), types.MappingProxyType({"size": 1})
        size: int = 1000

        def score(self, parse):
            return 0 if self.size == 1 else math.nan

    for check in testing.contracts(Slow, model=Pairs()):
        check()


def test_mistakes_in_the_set_up_are_explained():
    with pytest.raises(sp.SetupError, match="hookimpl"):
        testing.contracts(math)
    with pytest.raises(sp.SetupError, match="neither a component"):
        testing.contracts("length")
    usurper = types.ModuleType("usurper")
    usurper.semiparse_selectors = sp.hookimpl(lambda: {"top": Listed})
    with pytest.raises(sp.SetupError, match="taken by semiparse"):
        testing.contracts(usurper)
    with pytest.raises(sp.SetupError, match="lacks entopy"):
        testing.contracts(scorer(lambda p: 0, "entopy"), model=Pairs())[-1]()

import math

import attrs
import numpy as np
import pytest
from dependency_enumeration import all_heads, weight

import semiparse as sp
from semiparse.core.chart.rules import ints
from semiparse.plugins.dmv.conventions import CUES, Conventions
from semiparse.plugins.universal import cues


def tagged(text):
    words, tags = zip(*(token.rsplit("/", 1) for token in text.split()), strict=True)
    return sp.Sentence(words, tags)


TEXT = [
    tagged("the/DET dog/NOUN saw/VERB a/DET big/ADJ cat/NOUN ./PUNCT"),
    tagged("in/ADP town/NOUN she/PRON has/AUX slept/VERB well/ADV"),
    tagged("he/PRON ran/VERB and/CCONJ she/PRON hid/VERB because/SCONJ it/PRON rained/VERB"),
] * 5


@pytest.fixture(scope="module")
def model():
    return sp.induce(TEXT)


def arcs_with(model, cue, text, head_final=False):
    """The (head, dependent) pairs, by word, that one cue weighs."""
    sentence = tagged(text.replace(", ", ","))
    roles = [model.grammar.roles.get(tag, 0) for tag in sentence.tags]
    marks = [cues.MARK_BIT * word.startswith(",") for word in sentence.words]
    only = dict.fromkeys(CUES, 0) | {cue: 1}
    factors = cues.factors(ints(roles) | ints(marks), head_final, only)
    words = ["ROOT", *(word.lstrip(",") for word in sentence.words)]
    return {f"{words[head]}>{words[word + 1]}" for word, head in np.argwhere(factors > 1)}


@pytest.mark.parametrize(
    ("cue", "text", "wanted"),
    [
        ("passes_mark", "a/X , b/X c/X", "a>b b>a a>c c>a"),
        ("passes_coordinator", "a/NOUN and/CCONJ b/NOUN", "b>a"),
        ("passes_subordinator", "a/NOUN if/SCONJ b/VERB", "b>a"),
        ("passes_auxiliary", "a/NOUN has/AUX b/VERB", "a>b"),
        ("passes_adposition", "a/ADJ of/ADP b/NOUN", "b>a"),
        ("conjunct", "a/NOUN b/VERB c/NOUN and/CCONJ the/DET d/NOUN e/NOUN", "a>d c>d"),
        ("conjunct", "a/VERB and/CCONJ she/PRON b/VERB", "a>b"),
        ("copula", "it/PRON is/AUX a/DET big/ADJ dog/NOUN", "dog>is"),
        ("subject", "it/PRON is/AUX very/ADV big/ADJ", "big>it"),
        ("predicate_below", "it/PRON is/AUX big/ADJ", "it>big"),
        (
            "predicate_root",
            "it/PRON is/AUX big/ADJ , we/PRON have/AUX seen/VERB x/NOUN",
            "ROOT>big",
        ),
        ("main_root", "if/SCONJ it/PRON rains/VERB we/PRON go/VERB run/VERB", "ROOT>go"),
        ("main_below", "dogs/NOUN bark/VERB run/VERB", "dogs>bark"),
    ],
)
def test_each_cue_weighs_the_arcs_that_it_names(model, cue, text, wanted):
    assert arcs_with(model, cue, text) == set(wanted.split())


def test_a_head_final_language_is_read_from_the_end(model):
    assert arcs_with(model, "main_root", "a/VERB b/VERB", head_final=True) == {"ROOT>b"}
    assert arcs_with(model, "copula", "a/NOUN b/NOUN is/AUX", head_final=True) == {"b>is"}


def test_a_parse_sums_tempered_weights_times_cues(model):
    sentence = tagged("a/NOUN ,/PUNCT b/VERB c/NOUN")
    tags = [model.grammar.trained.layout.tags.index(tag) for tag in ("NOUN", "VERB", "NOUN")]
    factors = np.ones((3, 4))
    factors[0, 2:] = factors[1:, 1] = math.exp(-3)
    factors[1] *= np.exp([1, -2, 0, -2])
    total = sum(
        weight(heads, model.grammar.tables**0.6, tags, tags, factors) for heads in all_heads(3)
    )
    assert next(model.parse([sentence])).log_total == pytest.approx(math.log(total))


def test_labels_come_where_tags_make_them_plain(model):
    sentence = tagged("in/ADP town/NOUN big/ADJ dogs/NOUN and/CCONJ cats/NOUN ran/VERB ./PUNCT")
    arcs = [sp.Arc(head, word) for word, head in enumerate([2, 7, 4, 7, 6, 4, 0], 1)]
    given = sp.DependencyTree(sentence.words, sentence.tags, arcs)
    [parse] = model.parse([given], given_parts=True)
    labels = [arc.label for arc in parse.tree.parts]
    assert labels == ["case", "dep", "amod", "dep", "cc", "conj", "root", "punct"]
    assert set(parse.tree.parts) <= set(parse.marginals)


def test_a_named_learner_gets_the_plain_model(model):
    assert (model.name, sp.induce(TEXT, learner="guided").name) == ("universal", "dmv")


def test_cues_and_labels_stay_in_the_model_file(model, tmp_path):
    model.save(tmp_path / "m.spm")
    loaded = sp.load(tmp_path / "m.spm")
    assert loaded.grammar.cues == model.grammar.cues
    assert [p.tree for p in loaded.parse(TEXT)] == [p.tree for p in model.parse(TEXT)]


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ({"cues": {"copula": "much"}}, "must be a number"),
        ({"cues": {"copulas": 1}}, "Did you mean 'copula'"),
        ({"labels": {"det": ["A B C"]}}, "a head and one"),
    ],
)
def test_faulty_cues_and_labels_are_refused(table, cause):
    with pytest.raises(sp.InputError, match=cause):
        Conventions.of(attrs.asdict(Conventions()) | table)


def test_the_cues_help_on_french(data):
    gold = list(sp.read(data / "ud/fr_gsd/train.conllu"))[:400]

    def uas(**keywords):
        trees = [parse.tree for parse in sp.induce(gold, **keywords).parse(gold)]
        return sp.evaluate(gold, trees, punctuation=False).uas

    assert uas() > uas(learner="guided") + 1

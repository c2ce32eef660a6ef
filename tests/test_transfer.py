import sys

import attrs
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import semiparse as sp
from semiparse.transfer import aligner, order
from semiparse.transfer.direct import shares
from semiparse.transfer.projection import projected

QUICK = {"effort": 0.05}
LABELS = ["obj", "case", "flat", "conj", "amod"]


def tree(text, heads, labels=None):
    """From word/TAG items, or bare words, and heads of which some may be None."""
    words, _, tags = zip(*(item.partition("/") for item in text.split()), strict=True)
    labels = labels.split() if labels else [None] * len(words)
    arcs = [sp.Arc(h, n, labels[n - 1]) for n, h in enumerate(heads, 1) if h is not None]
    return sp.DependencyTree(words, [tag or None for tag in tags], arcs)


@st.composite
def trees(draw):
    ranked = draw(st.permutations(range(1, draw(st.integers(1, 8)) + 1)))
    heads = {word: draw(st.sampled_from(ranked[:n] or [0])) for n, word in enumerate(ranked)}
    labels = " ".join(draw(st.sampled_from(LABELS)) for _ in ranked)
    words = " ".join(f"w{n}/T" for n in sorted(heads))
    return tree(words, [heads[n] for n in sorted(heads)], labels)


def by_word(one):
    words = ("ROOT", *one.words)
    return {(words[head], words[word], label) for head, word, label in one.parts}


def crosses(one):
    spans = [sorted(arc[:2]) for arc in one.parts]
    return any(a < c < b < d for a, b in spans for c, d in spans)


@given(st.lists(trees(), min_size=1, max_size=3), st.sampled_from([-1, 1]), st.integers(0, 9))
def test_reordering_keeps_each_tree_and_puts_relations_on_their_side(some, side, seed):
    treebank = order.Treebank(some)
    stretch = treebank.shuffle(1.0, np.random.default_rng(seed))
    moved = treebank.reordered({"obj": side}, stretch)
    for old, new, same in zip(some, moved, treebank.reordered({}), strict=True):
        assert by_word(new) == by_word(old) and not crosses(new)
        assert all((d - h) * side > 0 for h, d, label in new.parts if h and label == "obj")
        assert same == old or crosses(old)


def test_the_order_of_a_head_final_target_is_found_from_its_tags(data):
    english = [t.plain() for t in sp.read(data / "ud/en_ewt/train-500.conllu")]
    source = order.Treebank(english)
    uyghur = order.Trigrams(list(sp.read(data / "ud/ug_udt/dev.conllu", purpose="tags")))
    sides, divergence = order.best_sides(source, uyghur)
    assert (sides["obj"], sides["case"]) == (order.BEFORE, order.AFTER)
    assert divergence < uyghur.divergence(uyghur.numbered(english))
    assert order.best_sides(source, order.Trigrams(english))[0] == {}


def test_a_small_source_leaves_its_share_to_the_others():
    assert shares(100, [1, 1, 2], [10, 500, 500]) == [10, 30, 60]
    assert shares(100, [1, 3], [10, 20]) == [10, 20]


@given(trees(), st.randoms())
def test_a_tree_crosses_a_permutation_unchanged(source, random):
    places = random.sample(range(len(source)), len(source))
    target = sp.Sentence([source.words[i] for i in places])
    found = projected(target, [(source, [(i, j) for j, i in enumerate(places)])])
    assert by_word(found) == by_word(source) and set(found.tags) == {"T"}


@given(st.lists(trees(), min_size=1, max_size=4), st.integers(1, 6), st.data())
def test_any_links_give_a_partial_tree_with_at_most_one_root(sources, n, data):
    def links(source):
        return data.draw(
            st.lists(st.tuples(st.integers(0, len(source) - 1), st.integers(0, n - 1)))
        )

    found = projected(sp.Sentence(["x"] * n), [(source, links(source)) for source in sources])
    found.validate()
    assert found.heads.count(0) <= 1 and found.source == "projection"


def test_unaligned_and_many_to_many_words():
    source = tree("big/ADJ climate/NOUN change/NOUN came/VERB", [3, 3, 4, 0], "amod x nsubj root")
    target = tree("der/DET große/ADJ Klimawandel/NOUN ist/AUX da/ADV gekommen/VERB", [])
    found = projected(target, [(source, [(0, 1), (1, 2), (2, 2), (3, 3), (3, 5)])])
    assert found.parts == ((3, 2, "amod"), (6, 3, "nsubj"), (0, 6, "root"))
    assert projected(target, [(source, [(0, 1), (3, 5)])]).parts == ((0, 6, "root"),)


def test_sources_vote_and_a_tie_leaves_the_head_unknown():
    one, other = tree("a b c", [2, 0, 2], "x r y"), tree("a b c", [3, 0, 2], "x r z")
    target, links = sp.Sentence(["A", "B", "C"]), [(0, 0), (1, 1), (2, 2)]
    assert projected(target, [(one, links), (other, links)]).parts == ((0, 2, "r"), (2, 3, None))
    assert projected(target, [(t, links) for t in (one, other, other)]).parts == other.parts


def test_symmetrising_adds_only_links_between_free_words():
    forward, reverse = [(0, 0), (0, 1), (1, 2), (2, 3)], [(0, 0), (3, 3)]
    assert aligner.symmetrised(forward, reverse) == [(0, 0), (1, 2)]


@pytest.fixture
def pair(file, tmp_path):
    source = [tree("cats/NOUN eat/VERB fish/NOUN", [2, 0, 2], "nsubj:x root obj")]
    source += [tree("go/VERB", [0], "root")]
    sp.write(source, tmp_path / "source.conllu")
    return tmp_path / "source.conllu", file("target.txt", "neko sakana taberu\nike\n")


def test_project_writes_partial_trees(cli, file, pair, tmp_path):
    links, out = file("a.txt", "\ufeff0-0  1-2 2?1 \r\n\r\n\r\n"), tmp_path / "out.conllu"
    cli("transfer", "project", *pair, "--alignments", links, "-o", out)
    first, second = sp.read(out)
    assert first.parts == ((3, 1, "nsubj"), (0, 3, "root")) and second.parts == ()
    assert first.tags == ("NOUN", None, "VERB")
    assert sp.project_trees(*pair, [[[(0, 0), (1, 2)], []]]) == [first, second]


@pytest.mark.parametrize(
    ("links", "message"),
    [
        ("0-0\n0-1\n", "a.txt, line 2: the link 0-1 is out of range: the target sentence"),
        ("3-0\n0-0\n", "a.txt, line 1: the link 3-0 is out of range: the source sentence"),
        ("0-0\n", "a.txt, line 2: the file ends after 1 lines"),
        ("0-0\n0-0\n\n0-0\n", "a.txt, line 4: there are only 2 pairs"),
        ("0-0\n0:0\n", "a.txt, line 2: '0:0' is not a link"),
        ("\n\n", "no arc could be projected"),
    ],
)
def test_bad_alignments_are_refused_with_their_line(cli, file, pair, tmp_path, links, message):
    options = "--alignments", file("a.txt", links), "-o", tmp_path / "m.spm"
    assert message in cli("transfer", "project", *pair, *options, status=1).output
    assert not (tmp_path / "m.spm").exists()


def test_mistaken_commands_say_what_is_wrong(cli, file, pair, tmp_path, monkeypatch):
    (source, target), links = pair, ("--alignments", file("a.txt", "0-0\n0-0\n"))
    longer, penn = file("long.txt", "a\nb\nc\n"), file("penn.tagged", "a/DT b/NN\n")

    def error(*arguments, out=tmp_path / "m.spm"):
        return cli("transfer", *arguments, "-o", out, status=1).output

    assert "long.txt, line 3: this sentence has no trans" in error(
        "project", source, longer, *links
    )
    assert "needs dependency trees" in error("project", target, source, *links)
    assert "its own alignments" in error("project", source, source, target, *links)
    assert "would replace the input" in error("project", *pair, *links, out=source)
    assert "needs a dependency model" in error("direct", source, "--model", "pcfg")
    assert "needs a tag for every word" in error("direct", source, "--target", target)
    assert "empty.conllu: this source has no" in error("direct", file("empty.conllu", ""))
    assert "mean 'source_words'" in error("direct", source, "--set", "source_word=9")
    assert "one tag set" in error("direct", source, "--target", penn)
    monkeypatch.setitem(sys.modules, "eflomal", None)
    assert "pip install 'semiparse[align]'" in error("project", *pair)


@pytest.fixture(scope="module")
def pud(data):
    return {code: list(sp.read(data / f"pud/{code}.conllu"))[:120] for code in ("en", "fr")}


def uas(model, gold):
    return sp.evaluate(gold, [p.tree for p in model.parse(gold)], punctuation=False).uas


@pytest.mark.parametrize("method", ["direct", "project"])
def test_the_heads_of_the_target_change_no_model(cli, file, pud, tmp_path, method):
    source, gold = tmp_path / "en.conllu", pud["fr"][:60]
    sp.write(pud["en"][:60], source)
    links = file("a.txt", "0-0 1-1 2-2 3-3 4-4\n" * 60)
    cyclic = [attrs.evolve(t, parts=[sp.Arc(1, n + 1, "x") for n in range(len(t))]) for t in gold]
    models = set()
    for jobs, version in enumerate([gold, cyclic, [t.bare(tags=True) for t in gold]], 1):
        sp.write(version, target := tmp_path / "fr.conllu")
        given = ["--target", target] if method == "direct" else [target, "--alignments", links]
        options = "--set", "effort=0.05", "--jobs", jobs, "-o", tmp_path / "m.spm"
        cli("transfer", method, source, *given, *options)
        models.add((tmp_path / "m.spm").read_bytes())
    assert len(models) == 1


def test_direct_transfer_sees_no_words_and_takes_any_dependency_model(pud):
    model = sp.transfer_direct(pud["en"])
    blanked = [attrs.evolve(t, words=["x"] * len(t)) for t in pud["fr"]]
    assert uas(model, pud["fr"]) == uas(model, blanked) > 60
    other = sp.transfer_direct([pud["en"][:60], pud["en"][60:]], pud["fr"], model="dmv")
    assert other.name == "dmv" and uas(other, pud["fr"]) > 55


def test_projection_with_computed_alignments_parses_words(pud, tmp_path):
    pytest.importorskip("eflomal")
    saved = tmp_path / "a.txt"
    found = sp.project_trees(pud["en"], pud["fr"], save_alignments=[saved])
    assert sp.project_trees(pud["en"], pud["fr"], saved) == found
    pairs = zip(found, pud["fr"], strict=True)
    right = [gold.heads[arc.dependent - 1] == arc.head for own, gold in pairs for arc in own.parts]
    assert len(right) > 500 and np.mean(right) > 0.6
    model = sp.transfer_project(pud["en"], [t.words for t in pud["fr"]], saved, settings=QUICK)
    (parse,) = model.parse(["Il est parti ."])
    assert parse.tree.complete and all(parse.tree.tags)
    counted = sp.transfer_project(pud["en"], pud["fr"], saved, model="dmv")  # needs whole trees
    assert uas(counted, pud["fr"]) > 55

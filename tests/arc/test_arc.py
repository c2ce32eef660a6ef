"""``arc`` as users meet it."""

import io
import pickle
import zipfile
from pathlib import Path

import attrs
import numpy as np
import pytest

import semiparse as sp
from semiparse.core.heads import heads_for, to_dependencies
from semiparse.core.training import accuracy

QUICK = {"width": 32, "effort": 0.3}
STORED = Path(__file__).parents[1] / "stored" / "format-1-arc.spm"


@pytest.fixture(scope="module")
def trees(toy):
    rules = heads_for("auto", toy)

    def labelled(tree):
        arcs = [sp.Arc(h, w, tree.tags[w - 1].lower() if h else "root") for h, w, _ in tree.parts]
        return sp.DependencyTree(tree.words, tree.tags, arcs)

    return [labelled(to_dependencies(tree, rules)) for tree in toy]


@pytest.fixture(scope="module")
def model(trees):
    return sp.train("arc", trees[:100], settings=QUICK)


def parsed(model, sentences, **arguments):
    return [parse.tree for parse in model.parse(sentences, **arguments)]


def test_it_learns_from_words(model, trees, kernel):
    assert accuracy(model, trees[300:], 1) > 85


def test_results_do_not_depend_on_threads_or_batches(model, trees, tmp_path):
    model.save(tmp_path / "a.spm")
    sp.train("arc", trees[:100], settings=QUICK, jobs=1).save(tmp_path / "b.spm")
    assert (tmp_path / "a.spm").read_bytes() == (tmp_path / "b.spm").read_bytes()
    together = [parse.log_total for parse in model.parse(trees[:40])]
    for copy in sp.load(tmp_path / "a.spm"), pickle.loads(pickle.dumps(model)):
        assert [next(copy.parse([tree])).log_total for tree in trees[:40]] == together


def test_it_learns_from_partial_trees_and_tags(trees):
    rng = np.random.default_rng(0)

    def partial(tree):
        parts = [a if rng.random() < 0.7 else a._replace(label=None) for a in tree.parts]
        tags = [tag if rng.random() < 0.5 else None for tag in tree.tags]
        return attrs.evolve(tree, tags=tags, parts=[a for a in parts if rng.random() < 0.4])

    assert accuracy(sp.train("arc", map(partial, trees[:300]), settings=QUICK), trees[300:], 1) > 80


def test_weights_and_people_prevail(trees):
    def relabelled(tree, **changes):
        parts = [arc._replace(label="other") if arc.head else arc for arc in tree.parts]
        return attrs.evolve(tree, parts=parts, tags=["X"] * len(tree), **changes)

    light = [relabelled(tree, weight=0.05) for tree in trees[60:120]]
    made = [relabelled(tree, source="machine", weight=0.5) for tree in trees[60:300]]
    for others in light, made:
        found = parsed(sp.train("arc", trees[:60] + others, settings=QUICK), trees[300:])
        assert np.mean([arc.label == "other" for tree in found for arc in tree.parts]) < 0.4
        assert np.mean([tag == "X" for tree in found for tag in tree.tags]) < 0.4


def test_going_on_learns_new_labels_and_tags_and_keeps_the_old(model, trees):
    arcs = [sp.Arc(2, 1, "discourse"), sp.Arc(0, 2, "root")]
    new = [sp.DependencyTree(["wow", t.words[-2]], ["UH", t.tags[-2]], arcs) for t in trees[:30]]
    later = sp.train(model, trees[:100] + new)
    assert parsed(later, new[:1]) == new[:1]
    assert accuracy(later, trees[300:], 1) > accuracy(model, trees[300:], 1) - 2
    assert "discourse" not in model.grammar.trained.labels.names


def test_going_on_with_no_arcs_leaves_the_scorers_alone(model, trees):
    later = sp.train(model, [tree.bare(tags=True) for tree in trees[100:110]])
    assert (later.grammar.trained.network.dense == model.grammar.trained.network.dense).all()


def test_it_votes_in_an_ensemble(model, trees, tmp_path):
    model.save(path := tmp_path / "m.spm")
    both = sp.train("ensemble", settings={"members": f"{path},{path}"})
    for own, voted in zip(model.parse(trees[300:310]), both.parse(trees[300:310]), strict=True):
        assert voted.tree == own.tree
        assert voted.marginals == pytest.approx(pickle.loads(pickle.dumps(own.marginals)))


def test_given_tags_and_arcs_are_kept(model, trees):
    tree = trees[300]
    given = attrs.evolve(tree, tags=["ODD", *tree.tags[1:]], parts=[sp.Arc(len(tree), 1, "odd")])
    (found,) = parsed(model, [given], given_tags=True, given_parts=True)
    assert (found.tags, found.parts[0]) == (given.tags, given.parts[0])
    assert found.heads.count(0) == 1
    found.validate()


def test_a_delexicalised_model_sees_only_tags(trees):
    model = sp.train("arc", trees[:100], settings=QUICK | {"delexicalised": True})
    masked = [attrs.evolve(tree, words=["x"] * len(tree)) for tree in trees[300:]]
    assert [t.parts for t in parsed(model, masked)] == [t.parts for t in parsed(model, trees[300:])]
    assert accuracy(model, masked, 1) > 85
    with pytest.raises(sp.InputError, match="needs a tag for every word"):
        parsed(model, ["no tags here"])


def test_classes_stand_in_for_tags_and_are_stored(trees, file, tmp_path):
    table = {word: tag for tree in trees for word, tag in zip(tree.words, tree.tags, strict=True)}
    classes = file("classes.tsv", "".join(f"{word}\t{tag}\n" for word, tag in table.items()))
    blind = [attrs.evolve(tree, tags=["X"] * len(tree)) for tree in trees]
    settings = QUICK | {"delexicalised": True, "classes": classes}
    sp.train("arc", blind[:100], settings=settings).save(tmp_path / "m.spm")
    classes.unlink()
    assert accuracy(sp.load(tmp_path / "m.spm"), blind[300:], 1) > 60


def test_one_small_tree_is_enough_and_none_is_refused():
    tree = sp.DependencyTree(["a", "b"], parts=[sp.Arc(2, 1), sp.Arc(0, 2)])
    (found,) = parsed(sp.train("arc", [tree]), ["a b"])
    assert found.parts == ((2, 1, "dep"), (0, 2, "root"))
    with pytest.raises(sp.InputError, match="no sentence has a known arc"):
        sp.train("arc", ["a b"])


def test_sentences_out_of_range_get_a_fallback(model):
    empty, long, usual = model.parse([sp.Sentence([]), ["the"] * 1001, ["the"] * 3])
    assert (empty.failed, long.failed, usual.failed) == (True, True, False)
    assert long.tree.heads.count(0) == 1
    assert all(long.tree.tags)


def test_confidence_replaces_an_earlier_one(model, cli, file, tmp_path):
    model.save(path := tmp_path / "m.spm")
    rows = ["1 Go _ _ _ _ _ _ _ Confidence=9|SpaceAfter=No", "2 . _ _ _ _ _ _ _ _"]
    text = file("t.conllu", "\n".join(rows).replace(" ", "\t") + "\n")

    def misc(*options):
        lines = cli("parse", path, text, *options).stdout.splitlines()
        return [line.split("\t")[9] for line in lines if line]

    first, second = next(model.parse(text)).confidence
    expected = [f"SpaceAfter=No|Confidence={first:.4f}", f"Confidence={second:.4f}"]
    assert misc("--set", "confidence=true") == expected
    assert misc() == ["SpaceAfter=No", "_"]


@pytest.mark.parametrize("name", ["dense", "embeddings", "linear/weights", "history/guesses"])
def test_a_damaged_model_is_refused(name, tmp_path):
    with zipfile.ZipFile(STORED) as source, zipfile.ZipFile(tmp_path / "m.spm", "w") as target:
        for member in source.namelist():
            content = source.read(member)
            if member == f"arrays/{name}.npy":
                np.save(stream := io.BytesIO(), np.load(io.BytesIO(content))[:-1])
                content = stream.getvalue()
            target.writestr(member, content)
    with pytest.raises(sp.InputError, match="damaged"):
        sp.load(tmp_path / "m.spm")


def test_a_stored_model_still_gives_the_same_parse():
    parse = next(sp.load(STORED).parse(["the boat sank ."]))
    assert (parse.tree.heads, parse.tree.tags) == ((2, 3, 0, 3), ("DT", "NN", "NN", "."))
    assert parse.log_total == pytest.approx(2.3316, abs=1e-3)


def test_real_output_is_valid(data, cli, tmp_path):
    from udtools import Validator

    train = list(sp.read(data / "ud/wo_wtb/dev.conllu"))
    sp.write(train[40:80], gold := tmp_path / "gold.conllu")
    sp.train("arc", train[:40], settings=QUICK).save(model := tmp_path / "m.spm")
    cli("parse", model, gold, "-o", out := tmp_path / "out.conllu", "--set", "confidence=true")
    assert Validator(lang="wo", level=2).validate_files([str(out)]).passed()


def test_a_loaded_model_is_saved_as_the_same_bytes(model, tmp_path):
    model.save(tmp_path / "a.spm")
    sp.load(tmp_path / "a.spm").save(tmp_path / "b.spm")
    assert (tmp_path / "a.spm").read_bytes() == (tmp_path / "b.spm").read_bytes()

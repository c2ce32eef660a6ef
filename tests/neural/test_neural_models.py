import csv
import json
import pickle
import subprocess
import sys
import zipfile

import attrs
import numpy as np
import pytest

import semiparse as sp
from semiparse import testing
from semiparse.core.runs import TREE_EXTENSIONS


@pytest.fixture(scope="module", params=["constituency", "dependency"])
def trees(request, treebanks):
    return treebanks[request.param]


@pytest.fixture(scope="module")
def model(train, trees):
    return train(trees[:150], effort=0.5)


def score(model, trees):
    return sp.assess(model, trees[340:], jobs=1).score


def test_it_learns_the_kind_of_tree_that_it_is_shown(model, trees):
    assert model.grammar.formalism == trees[0].formalism
    assert score(model, trees) > 55
    parses = zip(model.parse(trees[340:]), trees[340:], strict=True)
    assert (
        np.mean([a == b for p, t in parses for a, b in zip(p.tree.tags, t.tags, strict=True)]) > 0.7
    )


def test_a_seed_gives_one_model_whatever_the_threads_and_the_cache(train, trees, monkeypatch):
    def weights(**how):
        networks = train(trees[:20], **how).grammar.trained.networks
        return [network["enter"].tobytes() for network in networks]

    first = weights(seed=1)
    assert len(set(first)) == 2
    monkeypatch.setenv("SEMIPARSE_CACHE_MB", "0")
    assert first == weights(seed=1, jobs=3) != weights(seed=2)


def test_a_parse_does_not_depend_on_its_batch(model, trees):
    for parse in model.parse(trees[200:212], jobs=2):
        (alone,) = model.parse([parse.sentence])
        assert alone.tree == parse.tree
        assert alone.entropy == pytest.approx(parse.entropy, abs=1e-3)


def test_awkward_sentences_get_whole_trees(model, trees):
    long = [word for tree in trees[:12] for word in tree.words]
    sentences = [long, ["\u200b"], ["the", "\xad", "", "a b", "x" * 9999, "[SEP]", "\ud800"]]
    for words, parse in zip(sentences, model.parse(sentences), strict=True):
        parse.tree.validate()
        assert (parse.failed, parse.tree.complete, parse.tree.words) == (False, True, tuple(words))
    strict = sp.Model(model.grammar, attrs.evolve(model.parser, max_length=5))
    over, empty = strict.parse_batch([sp.Sentence(long), sp.Sentence([])])
    assert (over.failed, len(over.tree), len(empty.tree)) == (True, len(long), 0)
    assert "max_length is 5" in over.failure


def test_given_tags_and_parts_are_kept(model, trees):
    gold = trees[201].plain()
    parts = [gold.parts[-1]._replace(label="NEW")]
    known = attrs.evolve(gold, parts=parts, tags=["ODD", *[None] * (len(gold) - 1)])
    known = attrs.evolve(known, partial=True) if hasattr(known, "partial") else known
    (parse,) = model.parse([known], given_tags=True, given_parts=True)
    assert parts[0] in parse.tree.parts
    assert parse.marginals[parts[0]] == pytest.approx(1)
    assert parse.tree.tags[0] == "ODD"
    assert None not in parse.tree.tags


def test_it_goes_on_from_partial_trees_with_new_labels(train, trees):
    def halved(tree):
        n, parts = len(tree), tree.parts[len(tree) % 2 :: 2]
        if tree.formalism == "dependency":
            return attrs.evolve(tree, parts=parts)
        spans = {(start, end) for start in range(n) for end in range(start + 1, n + 1)}
        absent = sorted(spans.difference(part[:2] for part in tree.parts))[::2]
        return attrs.evolve(tree, parts=parts, absent=[sp.Span(*s) for s in absent], partial=True)

    start = train(trees[:4])
    later = sp.train(start, [*trees[:4], *map(halved, trees[4:120])], settings={"effort": 1})
    assert score(later, trees) > score(start, trees) + 20
    before, after = (m.grammar.trained.labels.names for m in (start, later))
    assert after[: len(before)] == before


def test_going_on_from_a_small_model_trains_as_long_as_starting_anew(encoder):
    from semiparse.plugins.neural.course import _passes

    lengths = np.full(200, 20)
    assert np.array_equal(_passes(lengths, np.arange(200) >= 25)[0], _passes(lengths, None)[0])


def test_a_warm_start_keeps_what_was_learned(model, trees):
    later = sp.train(model, trees[:170], settings={"effort": 0.1})
    assert score(later, trees) > score(model, trees) - 3
    assert len(later.grammar.trained.history) > len(model.grammar.trained.history)


def test_the_file_names_the_encoder_and_gives_the_same_parses(model, trees, encoder, tmp_path):
    model.save(path := tmp_path / "model.spm")
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    named = json.loads(members["model.json"])["data"]["encoder"]
    assert (named["name"], named["revision"][:7]) == (str(encoder), "sha256:")
    copies = model, sp.load(path), pickle.loads(pickle.dumps(model))  # as a cluster sends it
    first, *others = ([p.k_best(2) for p in copy.parse(trees[200:203])] for copy in copies)
    assert others == [first, first]
    members["arrays/network/rows.npy"] = members["arrays/network/marks.npy"]
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    with pytest.raises(sp.InputError, match="damaged"):
        sp.load(path)


def test_fine_tuning_changes_the_encoder_and_is_stored(train, toy, encoder, tmp_path):
    import torch
    from safetensors.numpy import load_file

    state = torch.random.get_rng_state()
    tuned, again = (train(toy[:12], fine_tune=True) for _ in range(2))
    assert torch.equal(state, torch.random.get_rng_state())
    tuned.save(tmp_path / "tuned.spm")
    loaded, name = sp.load(tmp_path / "tuned.spm"), "encoder.layer.0.attention.self.query.weight"
    backbone = loaded.grammar.trained.backbone
    assert backbone.digest == again.grammar.trained.backbone.digest
    original = load_file(encoder / "model.safetensors")[name].astype(np.float16)
    assert 0 < np.abs(backbone.tuned[name] - original).max() < 0.01
    assert not next(loaded.parse(toy[:1])).failed
    assert not train(toy[:12]).grammar.trained.backbone.tuned


def test_wrong_data_is_refused(train, treebanks):
    brackets, arcs = treebanks.values()
    with pytest.raises(sp.InputError, match="the model is for constituency"):
        train([brackets[0], arcs[0]])
    with pytest.raises(sp.InputError, match="the model is for dependency"):
        train(brackets[:2], formalism="dependency")
    with pytest.raises(sp.InputError, match="no trees"):
        train([brackets[0].bare()])


def test_loops_selection_and_ensembles_take_it(cli, trees, encoder, tmp_path):
    extension = TREE_EXTENSIONS[trees[0].formalism]
    seed, pool, run = tmp_path / f"seed{extension}", tmp_path / f"pool{extension}", tmp_path / "run"
    sp.write(trees[:10], seed)
    sp.write(trees[10:30], pool)
    small = {"encoder": encoder, "width": 8, "effort": 0.02}
    options = [f"--set={key}={value}" for key, value in small.items()]
    data = "--labelled", seed, "--pool", pool, "--test", seed, "--rounds=1", *options
    cli("learn", "sample-selection", "--model=neural", "--partial", "--batch=2", *data, "-o", run)
    cli("select", run / "neural.spm", pool, "-n", 2)

    fast = {"constituency": "pcfg", "dependency": "arc"}[trees[0].formalism]
    data = *data[:-2], "--set=neural.width=8", data[-1]
    cli(
        "learn", "distillation", "--model", fast, "--model=neural", *data, "-o", tmp_path / "taught"
    )
    rows = list(csv.DictReader((tmp_path / "taught" / "curve.csv").read_text().splitlines()))
    assert [(row["model"], row["sentences"]) for row in rows[2:]] == [(fast, "20"), ("neural", "0")]

    entry = "neural" + "".join(f":{key}={value}" for key, value in small.items())
    for other in fast, f"{entry}:layers=1":
        both = sp.train("ensemble", trees[:10], settings={"members": f"{entry},{other}"})
        both.save(tmp_path / "both.spm")
        (parse,) = sp.load(tmp_path / "both.spm").parse(trees[10:11])
        assert (parse.tree.formalism, parse.failed) == (trees[0].formalism, False)


def test_it_keeps_the_contracts_of_a_plugin(trees, encoder):
    settings = {"encoder": encoder, "width": 8, "effort": 0.03}
    grammar = sp.create("grammar", "neural", formalism=trees[0].formalism)
    for kind, name in ("grammar", "neural"), ("parser", "crf"), ("learner", "adam"):
        component = grammar if kind == "grammar" else sp.create(kind, name)
        for check in testing.contracts(component, model=grammar, settings=settings):
            check()


def test_transfer_needs_no_tags_in_the_target(treebanks, encoder):
    trees, settings = treebanks["dependency"], {"encoder": encoder, "width": 8, "effort": 0.02}
    text = [tree.bare() for tree in trees[20:30]]
    model = sp.transfer_direct([trees[:20]], text, model="neural", settings=settings)
    assert (model.name, next(model.parse(text)).tree.complete) == ("neural", True)


def test_a_workbench_trains_it(cli, trees, encoder, tmp_path):
    sp.write(trees[:8], seed := tmp_path / f"seed{TREE_EXTENSIONS[trees[0].formalism]}")
    (text := tmp_path / "text.txt").write_text(" ".join(trees[9].words))
    options = f"--set=encoder={encoder}", "--set=width=8", "--set=effort=0.02"
    cli("init", tmp_path / "bench", text, "--labelled", seed, "--model=neural", *options)
    (saved,) = (tmp_path / "bench").rglob("*.spm")
    assert sp.load(saved).grammar.formalism == trees[0].formalism


WITHOUT = """
import sys
from semiparse.cli import main
from semiparse import list_plugins
list_plugins()
assert not {"torch", "transformers"} & set(sys.modules)
sys.modules.update(torch=None, transformers=None)
main(["list-plugins"], standalone_mode=False)
main(["train", "pcfg", sys.argv[1], "-o", sys.argv[2]], standalone_mode=False)
main(["train", "neural", sys.argv[1], "-o", sys.argv[2]])
"""


def test_without_the_extra_it_says_what_to_install(toy, tmp_path):
    sp.write(toy[:5], trees := tmp_path / "trees.mrg")
    command = [sys.executable, "-c", WITHOUT, trees, tmp_path / "model.spm"]
    result = subprocess.run(command, capture_output=True, text=True)
    lines = [line for line in result.stdout.splitlines() if "not installed" in line]
    assert [line.split()[1] for line in lines] == ["neural", "crf", "adam"]
    assert (tmp_path / "model.spm").exists()
    assert result.returncode
    assert "pip install 'semiparse[neural]'" in result.stderr
    assert "Traceback" not in result.stderr

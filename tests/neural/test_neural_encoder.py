import json
import shutil

import attrs
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import semiparse as sp
from semiparse.core.chart.processor import instruction_sets

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")

from safetensors.torch import load_file, save_file  # noqa: E402
from tiny_encoders import WINDOW, build  # noqa: E402
from tokenizers import Tokenizer  # noqa: E402

from semiparse.plugins.neural import source  # noqa: E402
from semiparse.plugins.neural.bert import Bert  # noqa: E402
from semiparse.plugins.neural.encoder import Encoder, Frozen  # noqa: E402
from semiparse.plugins.neural.grammar import Backbone  # noqa: E402
from semiparse.plugins.neural.pieces import Pieces  # noqa: E402


def backbone_of(folder, depth=4, subword_depth=None):
    return Backbone(source.Source.pinned(str(folder)), depth, subword_depth or depth, 32)


@pytest.fixture(scope="module")
def pieces(encoder):
    return Pieces(Tokenizer.from_file(str(encoder / "tokenizer.json")), WINDOW - 2)


@given(st.lists(st.text("ab \u200b\ud800", max_size=30), max_size=60))
def test_windows_answer_for_each_word_once(pieces, words):
    found = []
    for ids, sizes, wanted in pieces.windows(words):
        assert len(ids) <= WINDOW - 2
        assert (ids[0], ids[-1], min(sizes)) == (2, 3, 1)
        groups = np.split(ids, np.cumsum(sizes))
        found += [groups[n].tolist() for n in wanted]
    assert found == [pieces.of(word) for word in words]


def test_a_word_is_never_a_mark(pieces):
    assert 3 not in pieces.of("[SEP]")


@pytest.mark.parametrize("kind", ["bert", "xlm-roberta", "electra"])
def test_vectors_are_those_that_transformers_gives(tmp_path, kind):
    own = Encoder(backbone_of(build(tmp_path, ["the"], kind)), "cpu", False, None)
    assert isinstance(own.layers, Bert) == (kind != "electra")
    (window,) = own.pieces.windows(words := ["the", "cat", "a"])
    theirs = transformers.AutoModel.from_pretrained(tmp_path)
    states = sum(theirs(torch.tensor([window.ids]), output_hidden_states=True).hidden_states[3:])[0]
    expected = torch.stack([states[1], states[2:5].mean(0), states[5]]) / 2
    assert torch.allclose(own([["other", "words"], words])[2:], expected, atol=1e-5)


def test_weights_are_found_under_a_prefix_and_old_names(encoder, tmp_path):
    folder = shutil.copytree(encoder, tmp_path / "encoder")
    renamed = {
        "bert." + name.replace("Norm.weight", "Norm.gamma").replace("Norm.bias", "Norm.beta"): w
        for name, w in load_file(encoder / "model.safetensors").items()
    }
    save_file(renamed, folder / "model.safetensors")
    old, new = (Encoder(backbone_of(f), "cpu", False, None) for f in (folder, encoder))
    assert torch.equal(old([["a", "word"]]), new([["a", "word"]]))


def test_merging_early_changes_only_sentences_with_split_words(encoder):
    late, early = (Encoder(backbone_of(encoder, 4, n), "cpu", False, None) for n in (4, 1))
    assert torch.allclose(late([["a", "b"]]), early([["a", "b"]]))
    assert not torch.allclose(late([["a", "bzq"]]), early([["a", "bzq"]]), atol=1e-3)


@pytest.mark.skipif("avx2" not in instruction_sets(), reason="eight bits need AVX2")
def test_eight_bits_are_near_and_do_not_depend_on_the_batch(encoder, toy):
    sentences = [sentence.words for sentence in toy[:8]]
    exact, quick = (Encoder(backbone_of(encoder), "cpu", int8, None) for int8 in (False, True))
    assert 0 < (quick(sentences) - exact(sentences)).std() < 0.05 * exact(sentences).std()
    assert torch.equal(quick(sentences), torch.cat([quick([words]) for words in sentences]))


def test_the_cache_tells_encoders_apart_and_spares_the_loading(encoder, tmp_path, monkeypatch):
    words, usual = [("a", "b"), ("a b",), ("a", "b")], backbone_of(encoder)
    tuned = attrs.evolve(usual, tuned={"embeddings.LayerNorm.bias": np.ones(32, np.float16)})
    other = backbone_of(build(tmp_path, [], seed=1))
    kinds = [usual, backbone_of(encoder, 2), backbone_of(encoder, 4, 1), other, tuned]

    def vectors():
        return [np.vstack(Frozen(k, "cpu", False, None).vectors(words, True, 1)) for k in kinds]

    first = vectors()
    assert {rows.shape for rows in first} == {(5, 32)}
    assert len({rows.tobytes() for rows in first}) == 5
    monkeypatch.delattr(Frozen, "_encoder")
    assert np.array_equal(first, vectors())


def edit(folder, **changes):
    path = folder / "config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def test_a_long_sentence_fits_positions_that_start_late(tmp_path):
    edit(build(tmp_path, [], "xlm-roberta"), pad_token_id=3)
    assert len(Encoder(backbone_of(tmp_path), "cpu", False, None)([["a"] * 60])) == 60


def test_an_encoder_with_no_limit_reads_a_sentence_whole(encoder, tmp_path):
    config = transformers.XLNetConfig(vocab_size=1000, d_model=32, n_layer=4, n_head=2, d_inner=48)
    transformers.XLNetModel(config).save_pretrained(tmp_path)
    shutil.copy(encoder / "tokenizer.json", tmp_path)
    own = Encoder(backbone_of(tmp_path), "cpu", False, None)
    assert len(list(own.pieces.windows(["a"] * 60))) == 1


def test_no_code_and_no_pickle_is_loaded(encoder, train, toy, tmp_path):
    folder = shutil.copytree(encoder, tmp_path / "encoder")
    (folder / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    edit(folder, model_type="own", auto_map={"AutoConfig": "own.C", "AutoModel": "own.M"})
    with pytest.raises(sp.SetupError, match="cannot be loaded"):
        train(toy[:3], encoder=folder)
    assert not (tmp_path / "ran").exists()
    (folder / "model.safetensors").rename(folder / "pytorch_model.bin")
    with pytest.raises(sp.SetupError, match="safetensors"):
        train(toy[:3], encoder=folder)


def test_a_faulty_encoder_is_refused(encoder, train, toy, tmp_path):
    with pytest.raises(sp.SetupError, match="neither a folder nor a name"):
        train(toy[:3], encoder=tmp_path / "nowhere")
    folder = shutil.copytree(encoder, tmp_path / "encoder")
    edit(folder, num_hidden_layers=5)
    with pytest.raises(sp.SetupError, match="no weights for"):
        train(toy[:3], encoder=folder)
    shutil.copy(encoder / "config.json", folder)
    (folder / "tokenizer.json").unlink()
    with pytest.raises(sp.SetupError, match="no tokenizer"):
        train(toy[:3], encoder=folder)


def test_a_model_notices_that_its_folder_moved_or_changed(encoder, train, toy, tmp_path):
    backbone = backbone_of(shutil.copytree(encoder, tmp_path / "old"))
    moved = (tmp_path / "old").rename(tmp_path / "new")
    with pytest.raises(sp.SetupError, match=r"is missing.*encoder_folder"):
        Encoder(backbone, "cpu", False, None)
    assert Encoder(backbone, "cpu", False, str(moved))([["a"]]).shape == (1, 32)
    with pytest.raises(sp.SetupError, match="is not the encoder"):
        Encoder(backbone, "cpu", False, str(build(moved, [], seed=2)))

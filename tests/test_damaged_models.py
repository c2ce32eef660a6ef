"""A damaged model file gives a result or a clear error. SEMIPARSE_DAMAGES says how many to try."""

import io
import random
import zipfile
from pathlib import Path

import numpy as np
import pytest
from model_damage import TREES, TRIES, TWIN, damaged, loads_and_works, some_damages, trained_further

import semiparse as sp
from semiparse.core import modelfile, registry

STORED = Path(__file__).with_name("stored")
KINDS = [path.stem.removeprefix("format-1-") for path in sorted(STORED.glob("format-1-*.spm"))]

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")  # of absurd weights


def stored(name):
    return modelfile.contents(STORED / f"format-1-{name}.spm")


def test_every_grammar_but_neural_has_a_stored_model():
    own = {e.name for e, cls in registry.working("grammar") if "semiparse." in cls.__module__}
    assert own - {"neural"} <= {stored(name)[0]["grammar"]["name"] for name in KINDS}


@pytest.mark.parametrize("name", KINDS)
def test_stored_kinds(name, tmp_path):
    contents = stored(name)
    model = sp.load(STORED / f"format-1-{name}.spm")
    trained_further(model, TREES[model.grammar.formalism][: 1 if name == "listed" else 3])
    assert loads_and_works(contents, TREES, tmp_path)
    tried = some_damages(*contents)
    assert False in {loads_and_works(damaged(*contents, *d), TREES, tmp_path) for d in tried}


@pytest.mark.parametrize(
    ("name", "where", "how"),
    [
        ("treebank", ("data", "words", 0), {}),
        ("treebank", ("data", "labels", -1), "x"),
        ("treebank", "leaves_rows", "far out"),
        ("treebank", "children_counts", "deeper"),
        ("treebank", "children_rows", "zeros"),
        ("treebank", ("data", "labels", 0), "x"),
        ("treebank", ("grammar", "options", "horizontal"), 0),
        ("listed", "right", "zeros"),
        ("listed", "probability", "one infinite"),
        ("treebank", "leaves_counts", "very ragged"),
        ("collins", ("data", "tagger", "tags", 0), [[]]),
        ("collins", ("data", "inventory", "labels", -1), ""),
        ("collins", ("data", "coarse", "labels", 24), TWIN),
        ("collins", ("data", "inventory", "labels", 3), TWIN),
        ("collins", ("data", "inventory", "labels", 0), "t"),
        ("collins", ("data", "inventory", "frames", 0), [1]),
        ("collins", ("data", "inventory", "frames", -1), [1, 2, 3]),
        ("collins", "counts", "nan"),
        ("spans", ("data", "tagger", "tags", 0), TWIN),
        ("spans", "tagger/weights", "greatest"),
        ("arc", "dense", "far out"),
        ("arc", ("data", "labels", 0, 9), TWIN),
        ("arc", ("data", "labels", 2, 0), 0),
        ("tsg", ("data", "tags", 0), ""),
        ("ensemble", ("data", "seen"), TWIN),
        ("ltag", ("data", "inventory", "templates", -1), []),
        ("dmv", ("data", "words", 0, 1), []),
        ("universal", ("data", "rules", "leaves"), 3),
        ("ensemble", ("parser", "options", "weights"), True),
        ("ensemble", ("parser",), {"name": "cky", "options": {}}),
    ],
)
def test_damage_is_found_in_loading_and_not_later(name, where, how, tmp_path):
    assert not loads_and_works(damaged(*stored(name), where, how), TREES, tmp_path)


def with_member(path, name, content, method=zipfile.ZIP_DEFLATED, size=None):
    with zipfile.ZipFile(STORED / "format-1-dmv.spm") as old, zipfile.ZipFile(path, "w") as new:
        for member in set(old.namelist()) - {name}:
            new.writestr(member, old.read(member))
        new.writestr(name, content, method)
        new.getinfo(name).file_size = size or len(content)
    return path


def npy(shape, kind="<f8"):
    stream = io.BytesIO()
    header = {"descr": kind, "fortran_order": False, "shape": shape}
    np.lib.format.write_array_header_1_0(stream, header)
    return stream.getvalue()


@pytest.mark.parametrize(
    ("name", "content", "keywords", "message"),
    [
        ("arrays/weights.npy", npy((1 << 30,)), {"size": 128 + (8 << 30)}, "would unpack to"),
        ("model.json", b"{}", {"size": 1 << 29}, "would unpack to"),
        ("model.json", b"{}", {"method": zipfile.ZIP_BZIP2}, "another method"),
        ("model.json", b"[" * 100_000, {}, "damaged"),
        ("arrays/weights.npy", npy((1 << 40,)), {}, "does not hold the array"),
        ("arrays/weights.npy", npy((1 << 40, 0)), {}, "does not hold the array"),
        ("arrays/weights.npy", npy((1 << 40,), "|V0"), {}, "does not hold the array"),
        ("arrays/weights.npy", npy((0,)).replace(b"}", b"("), {}, "damaged"),
    ],
    ids=lambda value: "" if isinstance(value, bytes) else None,
)
def test_sizes_are_not_believed(tmp_path, name, content, keywords, message):
    with pytest.raises(sp.InputError, match=f"m.spm: .*{message}"):
        sp.load(with_member(tmp_path / "m.spm", name, content, **keywords))


def test_a_changed_byte_is_refused_or_changes_nothing(tmp_path):
    sound, rng = (STORED / "format-1-listed.spm").read_bytes(), random.Random(0)
    trees = set()
    for _ in range(30 * TRIES):
        changed = bytearray(sound)
        changed[rng.randrange(len(sound))] ^= 1 << rng.randrange(8)
        (tmp_path / "m.spm").write_bytes(changed)
        try:
            trees.add(str(next(sp.load(tmp_path / "m.spm").parse(["the boat sank ."])).tree))
        except sp.InputError as error:
            assert "m.spm: " in str(error)
    assert len(trees) == 1

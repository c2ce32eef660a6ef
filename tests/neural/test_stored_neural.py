"""The stored models read with a stored encoder, which has random weights.

brackets.spm has one network, no spelling, and no word on which layers see subwords.
"""

from pathlib import Path

import pytest
from model_damage import TREES, damaged, loads_and_works, some_damages

import semiparse as sp
from semiparse.core import modelfile

pytest.importorskip("torch")
pytest.importorskip("transformers")

STORED = Path(__file__).parent.parent / "stored" / "neural"


@pytest.fixture(autouse=True)
def beside_the_encoder(monkeypatch):
    monkeypatch.chdir(STORED)


@pytest.mark.parametrize(
    ("name", "entropy", "log_total"),
    [("brackets", 13.064009, 6.600232), ("arcs", 10.739563, 6.581765)],
)
def test_stored_models_give_the_same_parse_and_learn_on(name, entropy, log_total):
    model = sp.load(f"{name}.spm")
    (parse,) = model.parse(["the new boat left ."])
    assert (parse.entropy, parse.log_total) == pytest.approx((entropy, log_total), abs=1e-3)
    later = sp.train(model, TREES[model.grammar.formalism], settings={"effort": 0.05})
    assert len(later.grammar.trained.networks) == len(model.grammar.trained.networks)
    assert "NEW" in later.grammar.trained.tags


@pytest.mark.filterwarnings("ignore::RuntimeWarning")  # of absurd weights
@pytest.mark.parametrize("name", ["brackets", "arcs"])
def test_a_damaged_one_gives_a_result_or_a_clear_error(name, tmp_path):
    contents = modelfile.contents(f"{name}.spm")
    assert loads_and_works(contents, TREES, tmp_path)
    tried = some_damages(*contents)
    assert False in {loads_and_works(damaged(*contents, *d), TREES, tmp_path) for d in tried}

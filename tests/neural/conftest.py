import pytest

import semiparse as sp
from semiparse.core.heads import heads_for, to_dependencies


@pytest.fixture(scope="module", autouse=True)
def own_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SEMIPARSE_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.delenv("SEMIPARSE_CACHE_MB", raising=False)
        yield


@pytest.fixture(scope="module")
def encoder(tmp_path_factory, toy):
    pytest.importorskip("torch")
    pytest.importorskip("transformers")
    from tiny_encoders import build

    return build(tmp_path_factory.mktemp("encoder"), {word for s in toy for word in s.words})


@pytest.fixture(scope="module")
def treebanks(toy):
    rules = heads_for("penn", toy)
    return {"constituency": toy, "dependency": [to_dependencies(tree, rules) for tree in toy]}


@pytest.fixture(scope="module")
def train(encoder):
    def trained(examples, seed=0, jobs=1, **settings):
        settings = {"encoder": encoder, "width": 16, "effort": 0.02, "device": "cpu"} | settings
        return sp.train("neural", examples, settings=settings, seed=seed, jobs=jobs)

    return trained

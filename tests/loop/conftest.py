import attrs
import pytest

import semiparse as sp


def as_dependencies(tree):
    """Each phrase is headed by its last word."""
    arcs = []
    for word in range(1, len(tree) + 1):
        above = [span for span in tree.parts if span.start < word < span.end]
        arcs.append(sp.Arc(above[-1].end, word, "dep:x") if above else sp.Arc(0, word, "root"))
    return sp.DependencyTree(tree.words, tree.tags, arcs)


@attrs.frozen
class Bench:
    """Two models and some data, of one formalism."""

    name: str
    models: list
    sets: dict

    def arguments(self, recipe, more):
        models = self.models if "co-training" in recipe else self.models[0]
        more = {"batch": 6, "candidates": 20, "jobs": 1, **self.sets, **more}
        probe = {"probe": 10} if "sample" in recipe or "corrected" in recipe else {}
        more["settings"] = probe | more.get("settings", {})
        return (recipe, more.pop("models", models)), more

    def loop(self, recipe, **more):
        positional, keywords = self.arguments(recipe, more)
        return sp.Loop(*positional, **keywords)

    def run(self, recipe, rounds=2, **more):
        positional, keywords = self.arguments(recipe, more)
        return sp.learn(*positional, rounds=rounds, **keywords)


def _bench(name, trees, options):
    models = [sp.create("grammar", name, **own) for own in options]
    return Bench(name, models, {"labelled": trees[:40], "pool": trees[40:140], "test": trees[-15:]})


@pytest.fixture(scope="session")
def phrases(toy):
    return _bench("pcfg", toy, [{"vertical": 1}, {"vertical": 2}])


@pytest.fixture(scope="session")
def arcs(toy):
    return _bench("dmv", list(map(as_dependencies, toy)), [{}, {"extended": True}])


@pytest.fixture(params=["phrases", "arcs"])
def bench(request):
    return request.getfixturevalue(request.param)

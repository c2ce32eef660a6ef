"""Outside packages, found through real entry points in another process."""

import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Literal

import attrs
import pytest

import semiparse as sp

# A dependency model that is not generative, written with public names alone.
CHAIN = '''
import attrs
import numpy as np
import semiparse as sp

@attrs.frozen(eq=False)
class Chain(sp.Grammar):
    """Attaches every word to a neighbour."""
    formalism, default_parser, default_learner = "dependency", "chain", "vote"
    label: str = sp.option("dep", "The label of every arc.")
    votes: np.ndarray | None = sp.learned()

    def dump(self):
        return {}, {"votes": self.votes}

    def restore(self, data, arrays):
        return attrs.evolve(self, votes=arrays["votes"])

class Vote(sp.Learner):
    def learn(self, grammar, examples, training):
        sides = [int(arc.head > arc.dependent) for tree in examples for arc in tree.parts]
        return attrs.evolve(grammar, votes=np.bincount(sides, minlength=2))

class ChainParser(sp.Parser):
    grammars = (Chain,)

    def parse(self, grammar, sentences):
        parses = [sp.Parse(sentence) for sentence in sentences]
        step = 1 if grammar.votes.argmax() else -1
        for parse, s in zip(parses, sentences):
            end = len(s) + 1
            arcs = [sp.Arc((n + step) % end, n, grammar.label) for n in range(1, end)]
            parse.tree = sp.DependencyTree(s.words, s.tags, arcs, source="chain", **s.context())
        return parses

@sp.hookimpl
def semiparse_grammars():
    return {"chain": Chain}

@sp.hookimpl
def semiparse_parsers():
    return {"chain": "chain:ChainParser"}

@sp.hookimpl
def semiparse_learners():
    return {"vote": Vote}
'''


def conllu(*sentences):
    return "".join(
        "".join(
            f"{n}\t{word}{n}\t_\tX\t_\t_\t{head}\tdep\t_\t_\n" for n, head in enumerate(heads, 1)
        )
        + "\n"
        for word, heads in sentences
    )


@pytest.fixture
def outside(file, tmp_path):
    def run(packages, *arguments, status=0):
        for name, source in packages.items():
            file(f"site/{name}.py", source)
            file(f"site/{name}-1.2.dist-info/METADATA", f"Name: {name}\nVersion: 1.2\n")
            file(f"site/{name}-1.2.dist-info/entry_points.txt", f"[semiparse]\n{name} = {name}\n")
        result = subprocess.run(
            [sys.executable, "-m", "semiparse", *map(str, arguments)],
            env=os.environ | {"PYTHONPATH": str(tmp_path / "site")},
            cwd=tmp_path,
            capture_output=True,
            text=True,
        )
        assert result.returncode == status, result.stderr
        assert "Traceback" not in result.stderr
        return result

    return run


def test_an_outside_dependency_model_works_in_every_command(outside, file, tmp_path):
    file("seed.conllu", conllu(("a", [0, 1])))
    file("pool.conllu", conllu(("b", [2, 3, 4, 5, 0]), ("c", [2, 0]), ("d", [2, 3, 4, 0])))
    file("test.conllu", conllu(("e", [2, 3, 0])))
    learn = "learn sample-selection --model chain --labelled seed.conllu --pool pool.conllu -o run"
    learn = [*learn.split(), "--test", "test.conllu", "--batch", 1, "--rounds", 1]
    refusal = outside({"chain": CHAIN}, *learn, status=1).stderr
    assert "needs entropy, log_count" in refusal
    assert "These would work: length, error" in refusal
    progress = outside({}, *learn, "--scorer", "length").stderr
    assert "test LAS 0.00" in progress
    assert "1 sentences, 5 parts, test LAS 100.00" in progress
    parsed = outside({}, "parse", "run/chain.spm", "test.conllu").stdout
    assert [line.split("\t")[6] for line in parsed.strip().splitlines()] == ["2", "3", "0"]
    assert (
        "would work: vote"
        in outside(
            {}, "train", "chain", "seed.conllu", "-o", "m.spm", "--learner", "em", status=1
        ).stderr
    )
    with pytest.raises(sp.InputError, match=r"needs a plugin .* 'chain'"):
        sp.load(tmp_path / "run/chain.spm")


def test_the_constraint_in_the_manual_works_as_a_package(outside, file):
    manual = (Path(__file__).parents[1] / "docs/regularisation.md").read_text()
    packages = {"short": manual.split("```python\n")[1].split("```")[0]}
    listed = json.loads(outside(packages, "list-plugins", "--json").stdout)
    assert ("constraint", "short") in [(plugin["kind"], plugin["name"]) for plugin in listed]
    file("text.tagged", "a/DET b/ADJ c/NOUN d/VERB\n")
    train = "train dmv text.tagged -o m.spm --learner pr --set constraints=short --set mean=0.75"
    outside({}, *train.split())
    parsed = outside({}, "parse", "m.spm", "text.tagged").stdout
    heads = [int(line.split("\t")[6]) for line in parsed.splitlines() if "\t" in line]
    assert [abs(head - word) for word, head in enumerate(heads, 1) if head] == [1, 1, 1]


def test_broken_plugins_are_named_and_stop_nothing(outside):
    hook = "import semiparse as sp\n@sp.hookimpl\ndef semiparse_{}():\n    return {}\n"
    packages = {
        "chain": CHAIN,
        "crashes": "1 / 0",
        "exits": "raise SystemExit(3)",
        "bad_hook": hook.format("scorers", "1 / 0"),
        "mistyped_hook": hook.format("scorer", "{}"),
        "bad_target": hook.format("scorers", "{'ghost': 'nowhere:Ghost', 'plain': int}"),
        "usurper": hook.format("scorers", "{'length': 'chain:Vote'}"),
    }
    result = outside(packages, "list-plugins", "--json")
    assert [name for name in packages if name not in result.stderr] == ["chain"]
    listed = {(plugin["kind"], plugin["name"]): plugin for plugin in json.loads(result.stdout)}
    assert listed["scorer", "length"]["package"] == "semiparse"
    assert ("scorer", "ghost") not in listed
    assert listed["grammar", "chain"] == {
        "kind": "grammar",
        "name": "chain",
        "package": "chain",
        "version": "1.2",
        "summary": "Attaches every word to a neighbour.",
        "options": [
            {"name": "label", "type": "str", "default": "dep", "help": "The label of every arc."}
        ],
    }


@pytest.mark.parametrize("command", [[], ["parse"], ["learn"], ["eval"], ["demo"]])
def test_help_imports_nothing_heavy(command):
    arguments = [sys.executable, "-X", "importtime", "-m", "semiparse", *command, "--help"]
    result = subprocess.run(arguments, capture_output=True, text=True, check=True)
    assert "Usage" in result.stdout
    assert "numpy" not in result.stderr


def test_mistyped_names_get_the_nearest(cli):
    assert "Did you mean 'parse'" in cli("prase", status=2).stderr
    with pytest.raises(sp.SetupError, match="Did you mean 'pcfg'"):
        sp.train("pfcg", [])
    assert "vertical=3" in cli("list-plugins").stdout


@attrs.frozen
class Knobs(sp.Scorer):
    flag: bool = sp.option(True, "")
    size: int = sp.option(1, "", least=0)
    rate: float | None = sp.option(0.5, "", least=0)
    mode: Literal["up", "down"] = "up"

    def score(self, parse):
        return self.size


def test_options_from_text():
    sp.register("scorer", "knobs", Knobs)
    made = sp.create("scorer", "knobs", flag="False", size="3", rate="none", mode="down")
    assert made == Knobs(flag=False, size=3, rate=None, mode="down")


@pytest.mark.parametrize(
    "bad", [{"flag": "maybe"}, {"size": 1.5}, {"size": -1}, {"rate": "nan"}, {"mode": "dwn"}]
)
def test_bad_values_are_refused(bad):
    sp.register("scorer", "knobs", Knobs)
    with pytest.raises(sp.SetupError, match=next(iter(bad))):
        sp.create("scorer", "knobs", **bad)


def test_a_scorer_that_compares_parsers_may_ask_for_k_best(toy):
    class Shared(sp.Scorer):
        needs = frozenset({"k_best", "others"})

        def score(self, parse):
            return 0

        def compare(self, parse, others):
            return -len(dict(parse.k_best(3)).keys() & dict(others[0].k_best(3)).keys())

    data = {"labelled": toy[:10], "pool": toy[10:20], "scorer": Shared(), "batch": 2}
    assert sp.learn("sample-selection", ["pcfg", "pcfg"], rounds=1, **data).curve[-1].sentences

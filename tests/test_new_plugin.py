"""The packages that new-plugin writes."""

import os
import re
import shlex
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

import semiparse as sp
from semiparse import testing

KINDS = ["grammar", "parser", "learner", "scorer", "selector", "oracle"]


@pytest.mark.parametrize("kind", KINDS)
def test_the_package_passes_its_tests_and_its_command_works(kind, cli, file, tmp_path):
    folder = tmp_path / "my-idea"
    cli("new-plugin", folder, "--kind", kind)

    def run(*arguments, cwd, path=()):
        places = [*map(str, path), str(Path(sp.__file__).parents[1])]
        env = os.environ | {"PYTHONPATH": os.pathsep.join(places)}
        env |= {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
        command = [sys.executable, "-m", *arguments]
        result = subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True)
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout

    assert int(re.search(r"(\d+) passed", run("pytest", "-q", cwd=folder))[1]) >= 5

    project = tomllib.loads((folder / "pyproject.toml").read_text())["project"]
    ((name, module),) = project["entry-points"]["semiparse"].items()
    file("site/idea-1.dist-info/METADATA", f"Name: {project['name']}\nVersion: 1\n")
    file("site/idea-1.dist-info/entry_points.txt", f"[semiparse]\n{name} = {module}\n")
    trees = testing.toy_trees()
    files = {"seed.mrg": trees[:20], "train.mrg": trees, "pool.mrg": trees, "pool.txt": trees}
    files |= {"story.txt": trees[:2], "train.conllu": testing.toy_trees("dependency")}
    for name, some in files.items():
        sp.write(some, tmp_path / name)
    for name in ("model.spm", "pcfg.spm"):
        sp.train("pcfg", trees).save(tmp_path / name)
    (use,) = re.findall("^    (semiparse .*)", (folder / "README.md").read_text(), re.M)
    assert "my-idea" in use
    run(*shlex.split(use), cwd=tmp_path, path=[folder, tmp_path / "site"])


@pytest.mark.parametrize(
    ("folder", "module", "name"),
    [
        ("class", "semiparse_class", "class"),
        ("2nd_Try", "semiparse_2nd_try", "2nd_Try"),
        ("semiparse-doubt", "semiparse_doubt", "doubt"),
        ("scorer", "semiparse_scorer", "scorer"),
        ("deep/er/numpy/", "semiparse_numpy", "numpy"),
    ],
)
def test_odd_names(folder, module, name, cli, tmp_path):
    cli("new-plugin", f"{tmp_path}/{folder}", "--kind", "scorer")
    names = {}
    exec((tmp_path / folder / f"{module}.py").read_text(), names)
    assert list(names["semiparse_scorers"]()) == [name]
    project = tomllib.loads((tmp_path / folder / "pyproject.toml").read_text())["project"]
    assert project["entry-points"]["semiparse"] == {name: module}


@pytest.mark.parametrize(
    ("name", "kind", "message"),
    [
        ("my idea", "scorer", "as in 'my-idea'"),
        ("a.b", "scorer", "as in 'a-b'"),
        ('x"$y', "scorer", "as in 'x-y'"),
        ("雨", "scorer", "ASCII"),
        ("x" * 300, "scorer", "at most 40"),
        ("length", "scorer", "already a scorer"),
        ("cky", "grammar", "already a parser"),
    ],
)
def test_names_that_cannot_work(name, kind, message, cli, tmp_path):
    assert message in cli("new-plugin", tmp_path / name, "--kind", kind, status=1).stderr
    assert not list(tmp_path.iterdir())


def test_only_an_empty_folder_is_filled(cli, file, tmp_path, monkeypatch):
    mine = file("taken/README.md", "mine")
    for path in (mine.parent, file("plain", "")):
        assert "not an empty" in cli("new-plugin", path, "--kind", "oracle", status=1).stderr
    assert [path.read_text() for path in mine.parent.iterdir()] == ["mine"]
    refusal = cli("new-plugin", tmp_path / "plain/idea", "--kind", "oracle", status=1).stderr
    assert "cannot be written" in refusal
    (tmp_path / "empty").mkdir()
    monkeypatch.chdir(tmp_path / "empty")
    cli("new-plugin", ".", "--kind", "oracle")
    assert Path("semiparse_empty.py").is_file()


def test_a_full_disk_leaves_nothing(cli, tmp_path, monkeypatch):
    def write_text(path, *arguments):
        path.touch()
        if path.suffix == ".py":
            raise OSError(28, "No space left on device")

    monkeypatch.setattr(Path, "write_text", write_text)
    assert "No space" in cli("new-plugin", tmp_path / "idea", "--kind", "scorer", status=1).stderr
    assert not list(tmp_path.iterdir())

"""The plugin manual's examples run, and outside code needs only the names that it calls public."""

import ast
import importlib
import os
import re
import subprocess
import sys
import tomllib
from pathlib import Path
from string import Template

import pytest

from semiparse import chart, testing
from semiparse.testing.rig import CONTRACTS

ROOT = Path(__file__).parents[1]
MANUAL = (ROOT / "docs/plugins.md").read_text()
BLOCKS = re.findall(r"```(\w+)\n(?:# (\S+)\n)?(.*?)```", MANUAL, re.S)
PUBLIC = ["semiparse", "semiparse.chart", "semiparse.testing"]


def test_the_examples_run(file, tmp_path):
    def run(*arguments, status=0):
        env = os.environ | {"PYTHONPATH": f"{tmp_path}{os.pathsep}{ROOT}"}
        env |= {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PYTHONDONTWRITEBYTECODE": "1"}
        command = [sys.executable, *arguments]
        result = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)
        assert result.returncode == status, result.stdout + result.stderr
        return result.stdout

    files = {name: file(name, text) for _, name, text in BLOCKS if name}
    project = tomllib.loads(files["pyproject.toml"].read_text())["project"]
    ((name, module),) = project["entry-points"]["semiparse"].items()
    file("doubt-1.dist-info/METADATA", f"Name: {project['name']}\nVersion: 1\n")
    file("doubt-1.dist-info/entry_points.txt", f"[semiparse]\n{name} = {module}\n")
    assert "margin=0.2" in run("-m", "semiparse", "list-plugins").partition("scorer doubt")[2]
    assert "5 passed" in run("-m", "pytest")
    file("doubt.py", files["doubt.py"].read_text().replace('"marginals"', '"tree"'))
    assert re.search('"(it asks .*)"', MANUAL)[1] in run("-m", "pytest", status=1)
    scripts = [text for _, name, text in BLOCKS if not name]
    assert scripts
    for script in scripts:
        run("-c", script)


def test_the_manual_lists_every_check_and_kernel():
    listed = re.findall(r"^\| `(\w+)` \|", MANUAL.partition("| check |")[2], re.M)
    assert set(listed) == {contract.run.__name__ for contract in CONTRACTS}
    assert not [n for n in chart.__all__ + testing.__all__ if not re.search(rf"\b{n}\b", MANUAL)]


def private_names(source):
    """What some code takes from semiparse that is in no public module's ``__all__``."""
    nodes, aliases, used = list(ast.walk(ast.parse(source))), {}, set()
    for node in nodes:
        if isinstance(node, ast.Import | ast.ImportFrom):
            package = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            aliases |= {name.asname or name.name: package + name.name for name in node.names}
    for node in nodes:
        if isinstance(node, ast.Attribute) and getattr(node.value, "id", None) in aliases:
            used.add(f"{aliases[node.value.id]}.{node.attr}")
    public = {f"{m}.{name}" for m in PUBLIC for name in importlib.import_module(m).__all__}
    return {n for n in {*aliases.values(), *used} if n.startswith("semiparse.")} - {
        *public,
        *PUBLIC,
    }


SOURCES = {f"manual-{n}": text for n, (kind, _, text) in enumerate(BLOCKS) if kind == "python"}
for pattern in ("contrib/*/*.py", "contrib/*/tests/*.py", "semiparse/cli/templates/*.py.tmpl"):
    for path in sorted(ROOT.glob(pattern)):
        SOURCES[path.name] = Template(path.read_text()).safe_substitute(Name="N", module="m")


@pytest.mark.parametrize("name", SOURCES)
def test_outside_code_uses_public_names_alone(name):
    assert not private_names(SOURCES[name])


def test_private_names_are_noticed():
    source = "import semiparse as sp\nfrom semiparse.core import data\nsp.plugins, sp.Span"
    assert private_names(source) == {"semiparse.core.data", "semiparse.plugins"}

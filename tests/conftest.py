import os
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import settings

from semiparse.cli import main
from semiparse.core.chart.processor import instruction_sets
from semiparse.core.toy_treebank import generate

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The folder of real treebanks."""
    if not os.environ.get("SEMIPARSE_DATA"):
        pytest.skip("SEMIPARSE_DATA does not name the folder of real treebanks")
    return Path(os.environ["SEMIPARSE_DATA"]).resolve()


@pytest.fixture
def cases(data):
    if not (data.parent / "cases").is_dir():
        pytest.skip("there is no folder of awkward cases beside the treebanks")
    return data.parent / "cases"


@pytest.fixture
def cli():
    """Run a command, and check its exit status and that it ended with no traceback."""

    def run(*arguments, input=None, status=0):
        result = CliRunner().invoke(main, list(map(str, arguments)), input, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return run


@pytest.fixture
def file(tmp_path):
    """Write a file in the test's own folder and return its path."""

    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture(params=["baseline", "avx2", "avx512"])
def kernel(request, monkeypatch):
    """Run on each instruction set."""
    if request.param not in instruction_sets():
        pytest.skip(f"this processor lacks {request.param}")
    monkeypatch.setenv("SEMIPARSE_KERNEL", request.param)


@pytest.fixture(scope="session")
def toy():
    """Generated trees: the demo's."""
    return list(generate(400, seed=1))

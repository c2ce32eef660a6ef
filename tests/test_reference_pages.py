"""The pages that are written from the code."""

import shutil
import subprocess
import sys
from pathlib import Path

DOCS = Path(__file__).parent.parent / "docs"


def check(folder):
    command = [sys.executable, folder / "reference.py", "--check"]
    return subprocess.run(command, capture_output=True, text=True)


def test_they_are_current():
    done = check(DOCS)
    assert done.returncode == 0, done.stderr


def test_a_stale_one_is_noticed(tmp_path):
    shutil.copy(DOCS / "reference.py", tmp_path)
    text = (DOCS / "commands.md").read_text("utf-8")
    (tmp_path / "commands.md").write_text(text.replace("--seed", "--sead"), "utf-8")
    done = check(tmp_path)
    assert done.returncode == 1 and "commands.md is stale. Run: make reference" in done.stderr

import os
import re
import subprocess
import sys
from pathlib import Path

from test_manual import anchors

ROOT = Path(__file__).parents[1]


def run(*arguments, data=""):
    command = [sys.executable, ROOT / "benchmarks/run.py", *arguments]
    environment = os.environ | {"SEMIPARSE_DATA": str(data)}
    return subprocess.run(command, capture_output=True, text=True, env=environment)


def test_each_part_names_a_section_of_the_manual():
    places = re.findall(r"(docs/\S+)#(\S+)", run("--list").stdout)
    assert places
    assert all(anchor in anchors(ROOT / page) for page, anchor in places)


def test_no_script_is_left_out():
    named = set(re.findall(r"\w+\.py", (ROOT / "benchmarks/run.py").read_text()))
    assert {path.name for path in ROOT.glob("benchmarks/*.py")} - named == {"common.py", "run.py"}


def test_a_failed_part_does_not_stop_the_next(tmp_path, file):
    file("craft/train-4000.mrg", "(S (NP (DT The) (NNS owls)) (VP (VBP hoot)))\n" * 20)
    result = run("--quick", "tagger", "heads", data=tmp_path)
    assert result.returncode == 1
    assert result.stderr.endswith("Failed: tagger\n")
    assert "| same head as the Penn table |" in result.stdout
    assert result.stdout.count("not the published ones") == 2

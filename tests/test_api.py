"""The public names, and what each costs to import."""

import subprocess
import sys

import pytest

import semiparse as sp
from semiparse import api


def test_the_package_gives_the_names_of_the_api():
    assert sorted(api.__all__) == sp.__all__ == dir(sp)
    assert all(getattr(sp, name) is getattr(api, name) for name in api.__all__)
    with pytest.raises(AttributeError, match="no attribute 'prase'"):
        sp.prase  # noqa: B018


def modules_after(code, *arguments):
    script = f"import sys, semiparse as sp; {code}; print(*sys.modules)"
    return subprocess.check_output([sys.executable, "-c", script, *arguments], text=True).split()


def test_reading_and_scoring_import_nothing_heavy(file):
    code = "sp.evaluate(sys.argv[1], sp.read(sys.argv[1]))"
    modules = modules_after(code, file("t.mrg", "(S (NN boats) (VBD sank))"))
    assert not {"numpy", "pluggy", "semiparse.core.model", "semiparse.workbench"} & set(modules)


def test_no_name_needs_a_module_that_windows_lacks():
    code = "sys.modules.update(fcntl=None, resource=None, termios=None); from semiparse import *"
    assert "semiparse.core.runs" in modules_after(code)

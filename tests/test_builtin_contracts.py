"""Every built-in component keeps the contracts that outside ones are held to."""

import pytest

import semiparse as sp
from semiparse import plugins, testing
from semiparse.core import registry

QUICK = {"iterations": 2, "effort": 0.05}
ELSEWHERE = {"neural", "crf", "adam"}
"""These need an encoder, and are checked in tests/neural."""

CHECKS = [
    check
    for entry in registry.offered(plugins, "semiparse", "")
    if entry.name not in ELSEWHERE
    for check in testing.contracts(entry.load(), settings=QUICK)
]


@pytest.mark.parametrize("check", CHECKS, ids=str)
def test_built_in(check):
    check()


@pytest.mark.parametrize(
    ("formalism", "name"), [("constituency", "a.mrg"), ("dependency", "a.conllu")]
)
def test_the_file_oracle_with_answers(formalism, name, tmp_path):
    trees = testing.toy_trees(formalism)
    sp.write(trees, tmp_path / name)
    for check in testing.contracts(
        sp.create("oracle", "file", answers=tmp_path / name), trees=trees
    ):
        check()

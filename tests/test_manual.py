"""Runs the examples of the README and the guides on generated trees, and follows their links."""

import re
import shlex
from pathlib import Path

import attrs
import pytest

import semiparse as sp

ROOT = Path(__file__).parents[1]
GUIDES = ["README.md", "docs/no-trees.md", "docs/few-trees.md", "docs/an-annotator.md"]
EXAMPLE = re.compile(r"^    semiparse (.*?)$|^```python\n(.*?)^```", re.MULTILINE | re.DOTALL)
TESTED_ELSEWHERE = ("annotate", "fetch")  # one serves until it is stopped, and one downloads
UPOS = {"N": "NOUN", "V": "VERB", "D": "DET", "J": "ADJ", "I": "ADP", ".": "PUNCT", ",": "PUNCT"}


@pytest.fixture
def folder(tmp_path, monkeypatch, toy, cli):
    monkeypatch.chdir(tmp_path)
    sp.write(toy[:60], "all.mrg")
    cli("convert", "all.mrg", "all.conllu")
    trees = [
        attrs.evolve(tree, tags=[UPOS.get(tag[0], "X") for tag in tree.tags])
        for tree in sp.read("all.conllu")
    ]
    for name, start in {"train": 0, "test": 15, "english": 30, "french": 45}.items():
        sp.write(toy[start : start + 15], f"{name}.mrg")
        sp.write(trees[start : start + 15], f"{name}.conllu")
    sp.write(toy[100:140], "treebank.mrg")
    sp.write(trees[:20], "translation.conllu")
    sp.write([tree.bare(tags=True) for tree in trees[:20]], "tagged.conllu")
    links = (" ".join(f"{n}-{n}" for n in range(len(tree))) for tree in trees[:20])
    Path("links.align").write_text("\n".join(links) + "\n")
    Path("story.txt").write_text("\n\n".join(" ".join(tree.words) for tree in toy[60:100]))


@pytest.mark.parametrize("page", GUIDES)
def test_the_examples_run(page, folder, cli):
    examples = EXAMPLE.findall((ROOT / page).read_text())
    assert examples
    for command, program in examples:
        if program:
            exec(program, {})
        elif not command.startswith(TESTED_ELSEWHERE):
            cli(*shlex.split(command, comments=True))


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_link_leads_somewhere():
    broken = []
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {path}#{anchor}")
    assert not broken

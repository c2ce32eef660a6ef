"""Small workbenches of generated trees, and an annotator who needs no browser."""

import contextlib
import subprocess
import sys
import time

import semiparse as sp
from semiparse.core.heads import heads_for, to_dependencies
from semiparse.core.toy_treebank import generate
from semiparse.workbench.desk import Desk
from semiparse.workbench.store import Store

UPOS = {"N": "NOUN", "V": "VERB", "D": "DET", "J": "ADJ", "I": "ADP", "P": "PRON", ".": "PUNCT"}
LABELS = {"NOUN": "obj", "DET": "det", "ADJ": "amod", "ADP": "case", "PUNCT": "punct"}


def toy_trees(formalism, n):
    trees = list({tree.words: tree for tree in generate(2 * n, seed=2)}.values())[:n]
    if formalism == "constituency":
        return trees
    rules, made = heads_for("penn", trees), []
    for tree in trees:
        tags = [UPOS.get(tag[0], "X") for tag in tree.tags]
        arcs = [
            sp.Arc(head, word, LABELS.get(tags[word - 1], "dep") if head else "root")
            for head, word, _ in to_dependencies(tree, rules).parts
        ]
        made.append(sp.DependencyTree(tree.words, tags, arcs))
    return made


def make(folder, text, formalism="dependency", **arguments):
    """A workbench that serves its sentences in order."""
    defaults = {"dev": 0, "test": 0, "selector": "sequential", "jobs": 1}
    sp.init(folder, text, formalism=formalism, **defaults | arguments)
    return folder


@contextlib.contextmanager
def desk_at(folder):
    with Store(folder) as store:
        desk = Desk(store)
        desk.proposers.refresh()
        yield desk


class Person:
    def __init__(self, desk, name="anna"):
        self.desk, self.name, self.view = desk, name, None

    def next(self):
        self.view = self.desk.next(self.name)
        return self.view

    def open(self, id, **arguments):
        self.view = self.desk.open(self.name, id, **arguments)
        return self.view

    def do(self, action, **given):
        view = self.view
        self.view = self.desk.edit(self.name, view["id"], view["revision"], action, given, 3)
        return self.view

    @property
    def forms(self):
        return [word["form"] for word in self.view["words"]]

    @property
    def parts(self):
        return [(mark["a"], mark["b"], mark["label"]) for mark in self.view["marks"]]

    def annotate(self, tree=None):
        """Enter a tree, by default one with every word under the first, and accept it."""
        n = len(self.forms)
        if tree is None and self.desk.store.settings.formalism == "dependency":
            arcs = [sp.Arc(0, 1, "root"), *(sp.Arc(1, w, "dep") for w in range(2, n + 1))]
            tree = sp.DependencyTree(self.forms, ["X"] * n, arcs)
        tree = tree or sp.ConstituencyTree(self.forms, ["NN"] * n, [sp.Span(0, n, "S")])
        for word, tag in enumerate(tree.tags, 1):
            self.do("tag", word=word, tag=tag)
        for a, b, label in tree.parts:
            if tree.formalism == "dependency":
                self.do("attach", word=b, head=a, label=label, force=True)
            else:
                self.do("add", start=a, end=b, label=label)
        return self.do("accept")


def until(condition, seconds=60):
    end = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < end, "waited in vain"
        time.sleep(0.02)
    return result


def assert_valid_ud(*paths):
    code = "import sys; from udtools.cli import main; sys.exit(main())"
    command = [sys.executable, "-c", code, "--lang", "ud", "--level", "2", *map(str, paths)]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr

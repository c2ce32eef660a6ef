"""What a head-driven model has seen, by number, and how it derives a tree."""

from __future__ import annotations

import copy
import functools
import hashlib
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from semiparse.core.chart.rules import Ints, ints
from semiparse.core.data import Arc, ConstituencyTree, DependencyTree, Tree
from semiparse.core.heads import HeadRules
from semiparse.core.heads.phrases import phrases
from semiparse.core.spelling import normal_form
from semiparse.core.stored import names
from semiparse.plugins.lexicalised.automaton import Automaton, Choice, Step
from semiparse.plugins.lexicalised.events import Events
from semiparse.plugins.pcfg.counts import PHRASE, TAG
from semiparse.plugins.pcfg.tables import Numbers

BASE = "b"
"""A label is TAG, PHRASE or this, then a name. That of the phrase around a tree is empty."""

_CONJUNCTION, _PUNCTUATION, _VERB, _OTHER = range(1, 5)
LEAF, OPEN, LEFT, TURN, RIGHT, CLOSE, ROOT = map(int, Step)
ADJUNCT, ARGUMENT, ADJUNCTION = map(int, Choice)


def code_of(text: str) -> int:
    """A hash that is the same everywhere, as model files need."""
    digest = hashlib.blake2b(text.encode(errors="surrogatepass"), digest_size=8).digest()
    return int.from_bytes(digest, "little")


def codes_of(texts: Iterable[str]) -> Any:
    """An array of hashes."""
    return np.array([code_of(text) for text in texts], np.uint64)


@functools.lru_cache(maxsize=1 << 15)
def _word_code(word: str) -> int:
    return code_of(normal_form(word))


def word_codes(words: Sequence[str]) -> Any:
    """The hashes under which words are counted."""
    return np.array(list(map(_word_code, words)), np.uint64)


def check_range(numbers: Iterable[int], size: int) -> None:
    """Refuse stored numbers that would take the kernels outside a table."""
    if not set(numbers) <= set(range(size)):
        raise ValueError("its labels do not fit its grammar")


class Derived(NamedTuple):
    """A word or a finished phrase, with the steps that derive it: step, label, choice, step, ..."""

    label: int
    steps: list[int]
    depth: int = 0
    """Its phrases over the same words."""
    own: Any = None
    """Whatever else the model carries upward."""


class Inventory(ABC):
    """Grows as it derives training trees, so a grammar trains a `copy` of its own."""

    def __init__(self, heads: HeadRules) -> None:
        self.heads = heads
        self.labels = Numbers([PHRASE])
        self.depth = 0

    def copy(self) -> Self:
        """One that can grow apart from this."""
        other = copy.copy(self)
        other.restore(self.dump())
        return other

    def dump(self) -> dict[str, Any]:
        """What it has seen, as JSON."""
        return {"labels": list(self.labels), "depth": self.depth}

    def restore(self, data: dict[str, Any]) -> None:
        """Take on what `dump` gave."""
        self.labels, self.depth = Numbers(names(data["labels"])), int(data["depth"])

    @abstractmethod
    def automaton(self, events: Events, smoothing: float) -> Automaton:
        """The model's steps over these counts."""

    def _common(self, events: Events, smoothing: float) -> tuple[Any, ...]:
        kinds = dict.fromkeys(self.heads.verbs, _VERB)
        kinds |= dict.fromkeys(self.heads.punctuation, _PUNCTUATION)
        kinds |= dict.fromkeys(self.heads.conjunctions, _CONJUNCTION)
        kind = ints(
            [kinds.get(label[1:], _OTHER) if label[0] == TAG else _OTHER for label in self.labels]
        )
        tags = sum(label[0] == TAG for label in self.labels)
        return events, codes_of(self.labels), kind, tags, smoothing

    def word(self, tag: int, position: int) -> Derived:
        """The derivation of a word."""
        return Derived(tag, [LEAF, tag, 0])

    @abstractmethod
    def phrase(
        self, name: str, children: list[Derived], head: int, arguments: Sequence[bool]
    ) -> Derived:
        """The derivation of a phrase, from those of its children."""

    def finish(self, whole: Derived) -> Ints:
        """The steps of a sentence, a row each."""
        return ints([*whole.steps, ROOT, 0, 0]).reshape(-1, 3)

    def _steps(
        self,
        label: int,
        children: list[Derived],
        head: int,
        choices: Sequence[int],
        frames: Sequence[int] = (0, 0),
    ) -> tuple[list[int], int]:
        """The steps up to CLOSE, with the words in order, and the phrase's depth."""
        steps = children[0].steps
        for child in children[1 : head + 1]:
            steps += child.steps
        steps += OPEN, label, frames[0]
        for number in range(head - 1, -1, -1):
            steps += LEFT, 0, choices[number]
        steps += TURN, 0, frames[1]
        for number in range(head + 1, len(children)):
            steps += children[number].steps
            steps += RIGHT, 0, choices[number]
        depth = children[0].depth + 1 if len(children) == 1 else 0
        self.depth = max(self.depth, depth)
        return steps, depth

    def derive(self, tree: ConstituencyTree) -> Ints:
        """The tree's derivation, as rows of step, label and choice."""
        category = tree.tagset.category
        widest = [self.word(self.labels[f"{TAG}{tag}"], at) for at, tag in enumerate(tree.tags)]
        for parent, labels, is_word, starts in phrases(tree):
            name = category(parent)
            if len(labels) > 1 or is_word[0] or category(labels[0]) != name:
                head, arguments = self.heads.analyse(parent, labels, is_word, tree.tagset)
                widest[starts[0]] = self.phrase(
                    name, [widest[at] for at in starts], head, arguments
                )
        return self.finish(widest[0])

    def anchored(self, tag: str, choice: int) -> str:
        """What a word's leaf is called in a derivation tree."""
        return tag

    @abstractmethod
    def attachment(self, choice: int, leaf: int, height: int) -> str:
        """What an attachment is called, at so many phrases above a leaf with the given choice."""

    def derivation(self, tree: Tree, steps: Iterable[Sequence[int]]) -> DependencyTree:
        """Which word's phrase attaches to which, from a tree's steps and their choices."""
        leaves: list[int] = []
        arcs = []
        stack: list[tuple[int, int]] = []  # head words, and how many phrases they have opened
        for step, choice in steps:
            if step == LEAF:
                leaves.append(choice)
                stack.append((len(leaves), 0))
            elif step == OPEN:
                stack[-1] = stack[-1][0], stack[-1][1] + 1
            elif step in (LEFT, RIGHT):
                # An auxiliary tree takes its host as a last child, but depends on it.
                dependent, _ = stack.pop(-2 if step == LEFT or choice == ADJUNCTION else -1)
                head, height = stack[-1]
                arcs.append(Arc(head, dependent, self.attachment(choice, leaves[head - 1], height)))
        arcs.append(Arc(0, stack[0][0], "root"))
        arcs.sort(key=lambda arc: arc.dependent)
        leaf_names = map(self.anchored, map(str, tree.tags), leaves)
        return DependencyTree(
            tree.words, tuple(leaf_names), tuple(arcs), source=tree.source, **tree.context()
        )

"""What a head-driven model has seen, by number, and how it derives a tree."""

from __future__ import annotations

import copy
import hashlib
from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterable, Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from semiparse.core.chart.rules import Ints, ints
from semiparse.core.data import ConstituencyTree
from semiparse.core.heads import HeadRules
from semiparse.plugins.lexicalised.automaton import Automaton, Step
from semiparse.plugins.lexicalised.events import Events

TAG, PHRASE, BASE = "t", "p", "b"
"""A label is one of these, then a name. That of the phrase around a tree is empty."""

_CONJUNCTION, _PUNCTUATION, _VERB, _OTHER = range(1, 5)
LEAF, OPEN, LEFT, TURN, RIGHT, CLOSE, ROOT = map(int, Step)


def code_of(text: str) -> int:
    """A hash that is the same everywhere, as model files need."""
    digest = hashlib.blake2b(text.encode(errors="surrogatepass"), digest_size=8).digest()
    return int.from_bytes(digest, "little")


def codes_of(texts: Iterable[str]) -> Any:
    """An array of hashes."""
    return np.array([code_of(text) for text in texts], np.uint64)


class Numbers(dict[Any, int]):
    """Numbers things as they are first looked up."""

    def __init__(self, things: Iterable[Hashable] = ()) -> None:
        super().__init__((thing, number) for number, thing in enumerate(things))

    def __missing__(self, key: Hashable) -> int:
        number = self[key] = len(self)
        return number


class Derived(NamedTuple):
    """A word or a finished phrase, with the steps that derive it: step, label, choice, step, ..."""

    label: int
    steps: list[int]
    depth: int = 0
    """Its phrases over the same words."""
    own: Any = None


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
        self.labels, self.depth = Numbers(data["labels"]), int(data["depth"])

    @abstractmethod
    def automaton(self, events: Events, smoothing: float) -> Automaton:
        """The model's steps over these counts."""

    def _common(self, events: Events, smoothing: float) -> tuple[Any, ...]:
        kinds = dict.fromkeys(self.heads.verbs, _VERB)
        kinds |= dict.fromkeys(self.heads.punctuation, _PUNCTUATION)
        kinds |= dict.fromkeys(self.heads.conjunctions, _CONJUNCTION)
        kind = ints([kinds.get(label[1:], _OTHER) if label[0] == TAG else _OTHER for label in self.labels])
        tags = sum(label[0] == TAG for label in self.labels)
        return events, codes_of(self.labels), kind, tags, smoothing

    def word(self, tag: int, position: int) -> Derived:
        """The derivation of a word."""
        return Derived(tag, [LEAF, tag, 0])

    @abstractmethod
    def phrase(self, name: str, children: list[Derived], head: int, arguments: Sequence[bool]) -> Derived:
        """The derivation of a phrase, from those of its children."""

    def finish(self, whole: Derived) -> list[int]:
        """The steps of a sentence."""
        return [*whole.steps, ROOT, 0, 0]

    def _steps(
        self, label: int, children: list[Derived], head: int, choices: Sequence[int], frames: Sequence[int] = (0, 0)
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
        category, analyse = tree.tagset.category, self.heads.analyse
        # The open phrases: label, end, and the full labels, kinds and derivations of the children.
        stack: list[tuple[str, int, list[str], list[bool], list[Derived]]] = [("", len(tree), [], [], [])]
        spans = iter(tree.parts)
        span = next(spans, None)
        for position, tag in enumerate(tree.tags):
            while span and span.start == position:
                stack.append((span.label or "", span.end, [], [], []))
                span = next(spans, None)
            full, is_word = str(tag), True
            derived = self.word(self.labels[TAG + full], position)
            while stack:
                parent, end, labels, kinds, children = stack[-1]
                labels.append(full)
                kinds.append(is_word)
                children.append(derived)
                if end > position + 1:
                    break
                name = category(parent)
                if len(labels) > 1 or is_word or category(full) != name:
                    head, arguments = analyse(parent, tuple(labels), tuple(kinds), tree.tagset)
                    derived = self.phrase(name, children, head, arguments)
                full, is_word = stack.pop()[0], False
        return ints(self.finish(derived)).reshape(-1, 3)

"""What annotation costs, counted over parts for either kind of tree."""

from __future__ import annotations

from collections import Counter
from collections.abc import Container, Iterable

import attrs

from semiparse.core.data import FALLBACK, ConstituencyTree, Part, Sentence, Tree
from semiparse.core.formats.brackets import unescape
from semiparse.core.interfaces import Answer, Question


def identity(sentence: Sentence) -> str:
    """What is equal for two copies of a sentence, whichever formats they came in."""
    return unescape("\n".join(sentence.words))


def unseen(sentences: Iterable[Sentence], *known: Container[str]) -> list[Sentence]:
    """The first copy of each sentence whose `identity` is not known."""
    fresh: dict[str, Sentence] = {}
    for sentence in sentences:
        key = identity(sentence)
        if not any(key in some for some in known):
            fresh.setdefault(key, sentence)
    return list(fresh.values())


def _parts(tree: Tree | None) -> Counter[Part]:
    return (
        Counter(part for part in tree.plain().parts if part.label != FALLBACK)
        if tree
        else Counter()
    )


def answer(question: Question, right: Tree) -> Answer:
    """The answer that the right tree gives to a question."""
    true, proposed = _parts(right), _parts(question.proposal)
    if question.about is None:
        return Answer(right, true.total(), (true - proposed).total(), (proposed - true).total())
    asked = set(question.about)
    known = attrs.evolve(
        right,
        parts=[part for part in right.plain().parts if part in asked],
        absent=asked - true.keys(),
        record=None,
        **({"partial": True} if isinstance(right, ConstituencyTree) else {}),  # type: ignore[arg-type]
    )
    missing = asked & (true.keys() - proposed.keys())
    return Answer(known, len(asked), len(missing), len(known.absent & proposed.keys()))

"""What annotation costs, counted over parts for either kind of tree."""

from __future__ import annotations

from collections import Counter
from collections.abc import Container, Iterable, Mapping

import attrs

from semiparse.core.data import FALLBACK, Arc, ConstituencyTree, Part, Sentence, Span, Tree
from semiparse.core.formats.brackets import unescape
from semiparse.core.interfaces import Answer, Question
from semiparse.core.parse import Parse

ANY_HEAD = -1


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


def parts_of(tree: Tree | None) -> Counter[Part]:
    """A tree's parts, with their labels as they are scored."""
    return Counter(p for p in (tree.plain().parts if tree else ()) if p.label != FALLBACK)


def slot(part: Part) -> Part:
    """The open question that a part answers: its span with no label, or its word with no head."""
    return Span(part.start, part.end) if isinstance(part, Span) else Arc(ANY_HEAD, part.dependent)


def word_of(part: Part) -> int | None:
    """The one word that a part is about, counting from 0, unless it is about more."""
    if isinstance(part, Arc):
        return part.dependent - 1
    return part.start if part.end - part.start == 1 else None


def chances(parse: Parse) -> Mapping[Part, float]:
    """Enough of the marginals to judge the parse's own tree: of arcs, its own will do."""
    own = getattr(parse, "confidence", None)
    return parse.marginals if own is None else dict(zip(parse.tree.parts, own, strict=True))


def agreement(one: Tree, other: Tree) -> float:
    """The F1 or LAS of one tree against another, from 0 to 1, with punctuation."""
    own, others = parts_of(one), parts_of(other)
    size = own.total() + others.total()
    return 2 * (own & others).total() / size if size else 1.0


def expected_match(parse: Parse) -> tuple[float, float]:
    """By the marginals: twice the tree's right parts, and its parts plus those of the right tree.

    The first over the second estimates F1 or LAS, and their difference the corrections needed.
    """
    if parse.failed:
        return 0.0, 2.0 * len(parse.sentence)
    parts, marginals = parse.tree.parts, chances(parse)
    right = sum(marginals.get(part, 0.0) for part in dict.fromkeys(parts))
    true = sum(marginals.values()) if isinstance(parse.tree, ConstituencyTree) else len(parts)
    return 2 * right, len(parts) + true


def answer(question: Question, right: Tree) -> Answer:
    """The answer that the right tree gives to a question. It tells nothing that was not asked.

    An open question about one word also asks for its tag.
    """
    true, proposed = parts_of(right), parts_of(question.proposal)
    if question.about is None:
        return Answer(right, true.total(), (true - proposed).total(), (proposed - true).total())
    asked = set(question.about)

    def told(parts: Counter[Part]) -> Counter[Part]:
        return Counter({p: n for p, n in parts.items() if p in asked or slot(p) in asked})

    true, proposed = told(true), told(proposed)
    denied = asked - true.keys() - set(map(slot, true))
    # A relation's subtype is part of its label. A phrase's function tag is another question.
    pairs = zip(right.plain().parts, right.parts, strict=True)
    parts = [plain if isinstance(plain, Span) else full for plain, full in pairs if plain in true]
    sentence, words = question.sentence, {word_of(part) for part in asked if part == slot(part)}
    known = attrs.evolve(
        right,
        words=sentence.words,
        tags=[right.tags[n] if n in words else tag for n, tag in enumerate(sentence.tags)],
        parts=parts,
        absent=denied,
        record=None,
        **({"partial": True} if isinstance(right, ConstituencyTree) else {}),  # type: ignore[arg-type]
    )
    missing, spurious = (true - proposed).total(), (proposed - true).total()
    return Answer(known, true.total() + len(denied), missing, spurious)

"""How unsure a parser is about each span or word of a sentence, from 0 to 1."""

from __future__ import annotations

import math
import zlib
from collections import defaultdict
from collections.abc import Sequence
from typing import Literal

import numpy as np

from semiparse.core.annotation import chances, slot
from semiparse.core.data import Part, Span
from semiparse.core.parse import Parse

Measure = Literal["error", "margin", "entropy", "committee", "random"]


def _by_slot(parses: Sequence[Parse]) -> dict[Part, dict[Part, float]]:
    slots: dict[Part, dict[Part, float]] = defaultdict(lambda: defaultdict(float))
    for parse in parses:
        for part, marginal in parse.marginals.items():
            slots[slot(part)][part] += marginal / len(parses)
    return slots


def _outcomes(place: Part, marginals: Sequence[float]) -> list[float]:
    """The chances of a question's answers, the highest first. A span may also be no phrase."""
    total = sum(marginals)
    if isinstance(place, Span) and total > 1:  # a unary chain: go by its least certain bracket
        unsure = min(marginals, key=lambda p: abs(p - 0.5))
        return sorted([unsure, 1 - unsure], reverse=True)
    return sorted([*marginals, max(1 - total, 0.0), 0.0], reverse=True)


def _errors(parse: Parse) -> dict[Part, float]:
    """For each question, the chance of its likeliest error."""
    marginals, tree = chances(parse), dict.fromkeys(parse.tree.parts)
    doubts: dict[Part, float] = {}
    for part in tree | dict(marginals):
        place, marginal = slot(part), marginals.get(part, 0.0)
        doubts[place] = max(doubts.get(place, 0.0), 1 - marginal if part in tree else marginal)
    return doubts


def _measured(measure: Measure, parse: Parse, others: Sequence[Parse]) -> dict[Part, float]:
    slots, tree = _by_slot([parse]), set(parse.tree.parts)
    votes = [parse, *(other for other in others if not other.failed)]
    # Only what the answers so far leave open: the others have not heard them.
    pooled = _by_slot(votes) if measure == "committee" else slots
    for part in parse.tree.parts:
        slots[slot(part)][part] += 0.0
        pooled[slot(part)][part] += 0.0

    def doubt(place: Part) -> float:
        marginals = pooled[place]
        if measure == "random":
            return zlib.crc32(ascii((parse.sentence.words, place)).encode()) / 2**32
        if measure == "committee":
            return max(1 - p if part in tree else p for part, p in marginals.items())
        outcomes = _outcomes(place, list(marginals.values()))
        if measure == "margin":
            return 1 - outcomes[0] + outcomes[1]
        return -math.expm1(sum(p * math.log(p) for p in outcomes if p > 0))

    return {place: doubt(place) for place in slots}


def _tag_errors(parse: Parse) -> dict[Part, float]:
    """The chance that each word's likeliest tag is wrong, if the parser's chart has tags."""
    if not (table := getattr(parse, "part_table", None)):
        return {}
    tags, best = table.parts[:, 2] < table.tags, np.zeros(len(parse.sentence))
    np.maximum.at(best, table.parts[tags, 0], table.values[tags, 0])
    return {Span(word, word + 1): 1 - p for word, p in enumerate(best.tolist()) if 0 < p < 1}


def ranked(
    measure: Measure, parse: Parse, others: Sequence[Parse], tag_doubt: float = 0.0
) -> list[tuple[Part, float]]:
    """Each question that could be asked, with its doubt, the most doubtful first.

    A word is at least ``tag_doubt`` times as doubtful as its tag.
    """
    doubts = _errors(parse) if measure == "error" else _measured(measure, parse, others)
    if tag_doubt and measure != "random":
        for place, error in _tag_errors(parse).items():
            doubts[place] = max(doubts.get(place, 0.0), min(tag_doubt * error, 1.0))
    return sorted(doubts.items(), key=lambda pair: (-pair[1], pair[0][:2]))

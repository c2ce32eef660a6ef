"""Every tree of a sentence under a small grammar, found with no chart: the kernels' yardstick."""

import functools
import itertools
import math
from collections import Counter
from typing import NamedTuple

from semiparse import Span

WORDS = "abc"


class Derivation(NamedTuple):
    probability: float
    tags: tuple
    spans: tuple
    rules: tuple


def random_grammar(rng, *, empty=False, longest=3):
    """{(left, right): probability}, with words in lower case and no cycle over the same words."""
    names = ["S", "A", "B", "C"]
    rules = {}
    for rank, left in enumerate(names):
        rights = {(word,) for word in rng.sample(WORDS, rng.randint(1, 3))}
        rights |= {(lower,) for lower in names[rank + 1 :] if rng.random() < 0.4}
        for _ in range(rng.randint(1, 3)):
            right = [rng.choice([*names, *names, *WORDS]) for _ in range(rng.randint(2, longest))]
            if empty and not set(right) <= set(names[rank + 1 :]):  # a word rules out a cycle
                right[rng.randrange(len(right))] = rng.choice(WORDS)
            rights.add(tuple(right))
        if empty and rank in (0, 2):
            rights.add(tuple(rng.choices(names[rank + 1 :], k=2)))
        if empty and left == "C":
            rights.add(())
        weights = {right: rng.uniform(0.1, 1) for right in sorted(rights)}
        rules |= {(left, right): w / sum(weights.values()) for right, w in weights.items()}
    return rules


def notation(rules):
    return "".join(
        f"{left} -> {' '.join(repr(s) if s.islower() else s for s in right)} [{p:.17f}]\n"
        for (left, right), p in rules.items()
    )


def derivations(rules, words, start="S"):
    nullable = set()
    for _ in rules:
        nullable |= {left for left, right in rules if nullable.issuperset(right)}

    @functools.cache
    def derive(symbol, i, j):
        if symbol.islower():
            return [Derivation(1.0, (None,), (), ())] if words[i:j] == [symbol] else []
        found = []
        for (left, right), probability in rules.items():
            if left != symbol or (not right and i < j):
                continue
            for cuts in itertools.combinations_with_replacement(
                range(i, j + 1), max(len(right) - 1, 0)
            ):
                pieces = list(zip(right, (i, *cuts), (*cuts, j), strict=False))
                if any(a == b and s not in nullable for s, a, b in pieces):
                    continue
                for children in itertools.product(*(derive(*piece) for piece in pieces)):
                    is_tag = len(right) == 1 and right[0].islower()
                    own = () if is_tag or i == j else (Span(i, j, left),)
                    found.append(
                        Derivation(
                            probability * math.prod(child.probability for child in children),
                            (left,) if is_tag else sum((child.tags for child in children), ()),
                            sum((child.spans for child in children), own),
                            sum((child.rules for child in children), ((left, right),)),
                        )
                    )
        return found

    return derive(start, 0, len(words))


def expectations(found, field):
    """The expected count of each span, or of each rule."""
    total, counts = sum(d.probability for d in found), Counter()
    for derivation in found:
        for item in getattr(derivation, field):
            counts[item] += derivation.probability / total
    return counts


def entropy(probabilities):
    total = sum(probabilities)
    return -sum(p / total * math.log(p / total) for p in probabilities)


def cross(a, b):
    return a.start < b.start < a.end < b.end or b.start < a.start < b.end < a.end

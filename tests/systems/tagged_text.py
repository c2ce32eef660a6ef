"""Small inputs for the tests of the induction systems."""

import numpy as np

import semiparse as sp


def tagged(*texts):
    """Sentences whose words are their tags in lower case; a comma or a period is PUNCT."""
    rows = [text.split() for text in texts]
    return [
        sp.Sentence([t.lower() for t in row], ["PUNCT" if t in ",.-" else t for t in row])
        for row in rows
    ]


def clauses(count, seed=0):
    """Trees of a tiny language with UD's tags, of one or two clauses with subject and object."""
    rng, trees = np.random.default_rng(seed), []
    for _ in range(count):
        tags, heads, root = [], [], 0
        for _ in range(rng.integers(1, 3)):
            phrases = [
                ["DET"] * rng.integers(2) + ["ADJ"] * rng.integers(2) + ["NOUN"] for _ in range(2)
            ]
            verb = len(tags) + len(phrases[0]) + 1
            end = verb + len(phrases[1])
            tags += [*phrases[0], "VERB", *phrases[1], "PUNCT"]
            heads += [verb - 1] * (len(phrases[0]) - 1) + [verb, root]
            heads += [end] * (len(phrases[1]) - 1) + [verb, verb]
            root = root or verb
        words = ["." if tag == "PUNCT" else f"{tag.lower()}{rng.integers(3)}" for tag in tags]
        trees.append(sp.DependencyTree(words, tags, [sp.Arc(h, d) for d, h in enumerate(heads, 1)]))
    return trees

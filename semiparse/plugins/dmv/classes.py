"""Word classes in the place of tags, with what raw text shows of how each word attaches."""

from __future__ import annotations

from collections.abc import Sequence

import attrs
import numpy as np

from semiparse.core.classes import WordClasses, read_classes
from semiparse.core.classes.clustering import Counts, cluster, count
from semiparse.core.data import Sentence
from semiparse.core.spelling import is_mark
from semiparse.plugins.dmv.conventions import ROOT, UNCLASSED, Conventions

SAMPLE = 100_000
"""How many sentences the classes are found in."""

_FREQUENT, _LEAST = 0.002, 4
"""A function word and the words of its class are each this share of the text, and this many."""
_PRIOR = 5
"""A word's class counts as so many occurrences in showing which way the word leans."""
_HEAD_INITIAL = 0.08
"""Heads come last unless this much more of the text leans forward than leans back."""
_FORWARD, _BACK = ">", "<"


def class_conventions(wanted: str, rules: str, sample: Sequence[Sentence]) -> Conventions:
    """Conventions for a number of classes or a file of them. ``auto`` rules come from the text."""
    try:
        number = int(wanted)
    except ValueError:
        classes, counts = read_classes(wanted), count(sample)
    else:
        classes = cluster(counts := count(sample), number)
    if rules != "auto":
        return attrs.evolve(Conventions.load(rules), classes=classes.dump())

    names = [classes.of(word) or UNCLASSED for word in counts.words]
    leanings, head_final = _leanings(counts, names)
    leaning = dict(zip(counts.words, leanings, strict=True))
    listed = dict(zip(counts.words, names, strict=True)) | dict(classes.listed)
    tags = {w: name + leaning.get(w, leaning.get(w.lower(), "")) for w, name in listed.items()}
    forward, back = (
        sorted({tag for word, tag in tags.items() if tag == listed[word] + way})
        for way in (_FORWARD, _BACK)
    )
    return Conventions(
        leaves=forward + back,
        families={"content words": sorted({*listed.values(), UNCLASSED})},
        dependents={ROOT: ["content words"]},
        before={"content words": [*forward, "content words"]},
        after={"content words": back + ["content words"] * (not head_final)},
        classes=WordClasses(tags).dump(),
    )


def _leanings(counts: Counts, names: Sequence[str]) -> tuple[list[str], bool]:
    """Which way each function word leans, and whether heads follow their dependents.

    A word leans back if it stands before punctuation, or last, more often than words do.
    """
    breaks = np.array([*map(is_mark, counts.words), True])
    often = counts.tokens * ~breaks[:-1]
    total = max(often.sum(), 1)
    own = np.unique(names, return_inverse=True)[1]
    frequency = np.log(counts.tokens)
    typical = np.bincount(own, often * frequency) / np.maximum(np.bincount(own, often), 1)
    least = np.log(max(_FREQUENT * total, _LEAST))
    function = ~breaks[:-1] & (frequency + typical[own] > 2 * least)

    last = (counts.bigrams @ breaks.astype(int))[:-1] * ~breaks[:-1]
    usual = last.sum() / total
    expected = (np.bincount(own, last * function) + usual) / (
        np.bincount(own, often * function) + 1
    )
    back = (last + _PRIOR * expected[own]) / (often + _PRIOR) > usual
    forward_lead = (often * function) @ np.where(back, -1, 1) / total
    leanings = np.where(function, np.where(back, _BACK, _FORWARD), "")
    return leanings.tolist(), bool(forward_lead < _HEAD_INITIAL)

"""A dmv as HTML tables. Whatever is shown is weighed by its expected use in some sentences."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np

from semiparse.core.chart.projective import LEFT, RIGHT, STOP
from semiparse.core.chart.rules import Floats
from semiparse.core.data import Sentence
from semiparse.core.drawing.markup import Markup, element

if TYPE_CHECKING:
    from semiparse.plugins.dmv.grammar import Dmv

_MOST_HEADS, _MOST_SHOWN = 60, 6
"""Rows of the table, and the dependents named on each side of a row."""
_LEAST = 0.01
"""A rarer dependent, for each occurrence of its head, is not named."""
_SIDES = {LEFT: "#0072b2", RIGHT: "#d55e00"}

_STYLE = Markup("""\
<style>
.dmv th, .dmv td { padding: .2rem .45rem; }
.dmv thead th { position: sticky; top: 0; background: Canvas; vertical-align: bottom; }
.dmv .head { text-align: center; }
.dmv .faint { color: GrayText; }
.chip { display: inline-block; margin: 1px; padding: 0 .3rem; border-radius: 3px;
  font-size: .85rem; unicode-bidi: isolate; }
.bar { height: .8rem; background: #009e73; }
</style>""")


def picture(grammar: Dmv, sample: Sequence[Sentence]) -> Iterator[Markup]:
    """The roots, and each tag's dependents and chances of stopping."""
    layout, tables = grammar.trained.layout, grammar.tables
    corpus, size = grammar.numbered(sample), len(layout.tags)
    seen = sum((batch.expect(tables).counts for batch in corpus.batches), tables.zeros())
    if not seen.root[:size].any():
        return
    child, decide = np.zeros((size + 1, 2, size + 1)), np.zeros((size + 1, 2, 2, 2))
    np.add.at(child, layout.tag_of, seen.child.sum(-1))
    np.add.at(decide, layout.tag_of, seen.decide)
    yield _STYLE
    yield element("h2", "The grammar")
    yield element(
        "p",
        f"These are expected counts in the model's own trees for {len(corpus):,} of the sentences "
        "that were read, so they include any bias that it parses with.",
    )
    yield from _roots(layout.tags, seen.root[:size] / seen.root.sum())
    yield from _heads(layout.tags, child[:size, :, :size], decide[:size])


def _commonest(values: Floats, most: int, least: float) -> list[int]:
    return [n for n in np.argsort(-values, kind="stable")[:most].tolist() if values[n] >= least]


def _percent(share: float) -> str:
    return f"{share:.0%}" if share >= 0.01 else "<1%"


def _roots(tags: Sequence[str], shares: Floats) -> Iterator[Markup]:
    shown = _commonest(shares, 10, _LEAST)
    pairs = [(tags[n], shares[n]) for n in shown]
    if (rest := 1 - shares[shown].sum()) >= 0.005:
        pairs.append(("(others)", rest))
    rows = []
    for name, share in pairs:
        bar = element("div", class_="bar", style=f"width: {20 * share:.2f}rem")
        cells = element("th", name), element("td", _percent(share)), element("td", bar)
        rows.append(element("tr", cells))
    yield element("h3", "The root of a sentence")
    yield element("table", rows, class_="dmv")


def _heads(tags: Sequence[str], child: Floats, decide: Floats) -> Iterator[Markup]:
    words, taken = decide[:, LEFT, :, STOP].sum(-1), child.sum((1, 2))
    # Tags that take next to nothing follow the others, the commonest first.
    order = _commonest(np.round(taken) + words / (words.max() + 1), len(tags), 1e-9)
    leaves = [n for n in order if taken[n] < _LEAST * words[n]]
    heads = sorted(set(order) - set(leaves), key=order.index)
    yield element("h3", "Heads and their dependents")
    yield element(
        "p",
        "The heads of the most arcs come first. A number beside a dependent says how many of them "
        "100 such heads take; the more arcs of that kind there are in all, the deeper its colour. "
        "“None” is the chance of stopping with no dependent on that side, and “no more” that of "
        "stopping after each one.",
    )
    names = ["no more", "none", "dependents on the left", "head", "words", "arcs"]
    names += ["dependents on the right", "none", "no more"]
    styles = {"head": "head", "dependents on the right": "text"}
    top = element("tr", [element("th", name, class_=styles.get(name, "")) for name in names])
    rows = []
    for n in heads[:_MOST_HEADS]:
        left, right = (
            [_dependents(tags, child[n, side], words[n], child.max(), side)]
            + [_stopping(decide[n, side, valence], words[n]) for valence in (0, 1)]
            for side in _SIDES
        )
        shares = words[n] / words.sum(), taken[n] / taken.sum()
        middle = [element("td", _percent(share), class_="faint") for share in shares]
        head = element("th", tags[n], class_="head")
        rows.append(element("tr", [*reversed(left), head, *middle, *right]))
    if rows:
        table = element("table", [element("thead", top), element("tbody", rows)], class_="dmv")
        yield element("div", table, class_="wide")
    if rest := heads[_MOST_HEADS:]:
        share = _percent(taken[rest].sum() / taken.sum())
        yield element("p", f"{len(rest):,} more tags are the heads of {share} of the arcs.")
    if leaves:
        listed = [f"{tags[n]} ({_percent(words[n] / words.sum())})" for n in leaves[:_MOST_HEADS]]
        listed += [f"and {len(leaves) - _MOST_HEADS:,} more"] * (len(leaves) > _MOST_HEADS)
        lead = "These hardly ever take a dependent (with their share of the words): "
        yield element("p", f"{lead}{', '.join(listed)}.")


def _dependents(
    tags: Sequence[str], counts: Floats, heads: float, greatest: float, side: int
) -> Markup:
    """The commonest dependents, the first of them next to the head."""
    shown = _commonest(counts, _MOST_SHOWN, _LEAST * heads)
    named = [(tags[n], counts[n], counts[n]) for n in shown]
    if (rest := counts.sum() - counts[shown].sum()) >= _LEAST * heads:
        named.append(("(others)", rest, 0))
    chips = [
        element(
            "span",
            [element("bdi", name), f"{100 * count / heads:.0f}"],
            class_="chip",
            dir="ltr",
            style=f"background: {_SIDES[side]}{round(170 * (depth / greatest) ** 0.5):02x}",
            title=f"{count:,.1f} arcs",
        )
        for name, count, depth in named
    ]
    return element("td", chips, class_="text") if side == RIGHT else element("td", chips, dir="rtl")


def _stopping(counts: Floats, heads: float) -> Markup:
    """The chance of stopping, unless the choice hardly ever arises."""
    arises = counts.sum() >= _LEAST * heads
    return element("td", f"{counts[STOP] / counts.sum():.0%}" if arises else "–")

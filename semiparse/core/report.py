"""The report of a run: one HTML file that needs no scripts and no network."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence

from semiparse.core.curve import Round, columns
from semiparse.core.drawing.markup import Markup, element
from semiparse.core.drawing.plot import Point, plot, swatch
from semiparse.core.files import StrPath, write_text

Curves = Mapping[str, Sequence[Round]]

_HEAD = Markup("""\
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<style>
:root { color-scheme: light dark; font: 15px/1.5 system-ui, sans-serif; }
body { max-width: 70rem; margin: 2rem auto; padding: 0 1.5rem; overflow-wrap: break-word; }
h1 { font-size: 1.7rem; margin-bottom: .5rem; }
h2 { font-size: 1.2rem; margin: 2rem 0 .5rem; }
h3 { font-size: 1rem; margin: 1.5rem 0 .25rem; }
.legend { display: flex; flex-wrap: wrap; gap: .25rem 1.75rem; padding: 0; list-style: none; }
.plots { display: flex; flex-wrap: wrap; gap: 1.5rem; }
.plots svg { flex: 1 1 24rem; max-width: 36rem; }
.wide { overflow-x: auto; }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; }
th, td { padding: .2rem .8rem; border-bottom: 1px solid #8884; text-align: right; }
.text, .facts th, .facts td { text-align: left; vertical-align: top; }
.facts td { overflow-wrap: anywhere; }
</style>""")


def write_report(
    path: StrPath, curves: Curves, *, title: str, metric: str, facts: Mapping[str, object]
) -> None:
    """Plot named curves of ``metric``, such as F1, then list their rounds and the run's facts."""
    names = {"parts": "constituents" if metric == "F1" else "arcs"}
    names |= {"score": f"test {metric}", "dev_score": f"dev {metric}"}
    names |= {"held_out_score": f"held-out {metric}", "estimate": f"expected {metric}"}
    names |= {"read": "words read", "machine": "machine trees", "kept": "round kept"}
    write_page(path, title, [*_plots(curves, names), *_rounds(curves, names)], facts)


def write_page(
    path: StrPath,
    title: str,
    content: Iterable[Markup],
    facts: Mapping[str, object],
    head: Iterable[Markup] = (),
) -> None:
    """Write a page of a title, some content, and a table of facts."""
    body = [element("h1", title), *content]
    if facts:
        rows = [
            element("tr", [element("th", key), element("td", _fact(v))]) for key, v in facts.items()
        ]
        body += [element("h2", "Settings"), element("table", rows, class_="facts")]
    top = element("head", [_HEAD, *head, element("title", title)])
    page = element("html", [top, element("body", body)], lang="en")
    with write_text(path) as stream:
        stream.write(f"<!DOCTYPE html>\n{page}\n")


def _scored(rounds: Sequence[Round], field: str) -> list[Round]:
    return [row for row in rounds if (s := getattr(row, field)) is not None and math.isfinite(s)]


def _plots(curves: Curves, names: Mapping[str, str]) -> Iterator[Markup]:
    rounds = [row for curve in curves.values() for row in curve]
    fields = "score", "dev_score", "held_out_score"
    field = next((field for field in fields if _scored(rounds, field)), None)
    if field is None:
        yield element("p", "No round has a score. For a plot of accuracy, run with --test FILE.")
        return
    if field != "score":
        trees = "development" if field == "dev_score" else "held-out seed"
        yield element(
            "p",
            f"There is no test score, so the plots show the score on the {trees} trees."
            " For a figure to report, run with --test FILE.",
        )
    scored = {name: _scored(curve, field) for name, curve in curves.items()}
    legend = [
        element("li", [swatch(i), name if curve else f"{name} (no {names[field]})"])
        for i, (name, curve) in enumerate(scored.items())
    ]
    yield element("ul", legend, class_="legend")
    axes = {"sentences": "sentences labelled", "parts": f"{names['parts']} labelled"}
    if any(row.round for row in rounds) and not any(row.parts for row in rounds):
        del axes["parts"]
        axes["round"] = f"round (no {names['parts']} labelled by an oracle)"

    def point(name: str, row: Round, axis: str) -> Point:
        score = getattr(row, field)
        cost = f"{row.sentences:,} sentences and {row.parts:,} {names['parts']}"
        title = f"{name}, round {row.round}: {names[field]} {score:.2f} after {cost}"
        return Point(getattr(row, axis), score, title)

    plots = []
    for axis, label in axes.items():
        lines = [[point(name, row, axis) for row in curve] for name, curve in scored.items()]
        plots.append(plot(lines, label, names[field]))
    yield element("div", plots, class_="plots")


def _rounds(curves: Curves, names: Mapping[str, str]) -> Iterator[Markup]:
    yield element("h2", "Rounds")
    yield element(
        "p",
        "Costs are cumulative and leave out the seed set. Sentences and words are those that a"
        " parser learned from; the oracle's work is that for all the parsers of its run.",
    )
    fields = columns([row for curve in curves.values() for row in curve], details=True)

    def cell(tag: str, field: str, text: str) -> Markup:
        return element(tag, text, **({"class_": "text"} if field == "model" else {}))

    for i, (name, curve) in enumerate(curves.items()):
        rows = [element("tr", [cell("th", field, names.get(field, field)) for field in fields])]
        rows += [
            element("tr", [cell("td", f, _figure(getattr(row, f))) for f in fields])
            for row in curve
        ]
        yield element("h3", [swatch(i), name])
        yield element("div", element("table", rows), class_="wide")


def _figure(value: object) -> str:
    if isinstance(value, int | float):
        return f"{value:,}" if isinstance(value, int) else f"{value:,.2f}"
    return "–" if value is None else str(value)


def _fact(value: object) -> str:
    if isinstance(value, Mapping):
        return ", ".join(f"{key}={inner}" for key, inner in value.items()) or "–"
    if isinstance(value, list | tuple):
        return ", ".join(map(str, value)) or "–"
    return "–" if value is None else str(value)

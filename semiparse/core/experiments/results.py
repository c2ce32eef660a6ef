"""An experiment's results: its tables, its report and its CSV files."""

from __future__ import annotations

import math
import statistics
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import attrs

from semiparse.core.curve import Round
from semiparse.core.drawing.markup import Markup, element
from semiparse.core.drawing.plot import Point, plot, swatch
from semiparse.core.experiments.savings import COSTS, Lines, Saving, band, scored
from semiparse.core.report import write_page
from semiparse.core.runs import REPORT
from semiparse.core.spreadsheets import write_csv

CURVES, SAVINGS = "curves.csv", "savings.csv"
OUTPUTS = (CURVES, SAVINGS, REPORT)

_Table = tuple[str, list[list[str]], list[str]]
"""A caption, rows that start with the headings, and notes."""


@attrs.frozen(eq=False, repr=False)
class Results:
    """What an experiment found. Its text is the summary."""

    title: str
    metric: str
    curves: Lines
    """By strategy and model, the rounds of each seed."""
    savings: Sequence[Saving]
    comparison: str
    """What the savings are measured against, in words."""
    facts: Mapping[str, object]

    def __str__(self) -> str:
        paragraphs = []
        for caption, rows, notes in self._tables():
            widths = [max(map(len, cells)) for cells in zip(*rows, strict=True)]
            lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
            paragraphs.append("\n".join([caption, "", *lines, *[""] * bool(notes), *notes]))
        return "\n\n".join(paragraphs)

    def _tables(self) -> Iterator[_Table]:
        rows = [["strategy", "model", "start", "last", "gain", "kept"]]
        for names, curves in self.curves.items():
            scores = [{r.round: r.score or 0.0 for r in scored(c)} for c in curves.values()]
            first, last = ([own[pick(own)] for own in scores] for pick in (min, max))
            kept = [own.get(c[-1].kept) for own, c in zip(scores, curves.values(), strict=True)]
            gain = [b - a for a, b in zip(first, last, strict=True)]
            cells = _spread(first, ".1f"), _spread(last, ".1f"), _spread(gain, "+z.1f")
            rows.append([*names, *cells, _spread(kept, ".1f")])
        yield f"Test {self.metric}: the mean over the seeds, and the range.", rows, []
        if not self.savings:
            return
        rows = [["strategy", "model", f"at {self.metric}", *map(self._unit, COSTS)]]
        notes: dict[str, None] = {}
        for names in self.curves:
            if own := [saving for saving in self.savings if saving[:2] == names]:
                level = f"{statistics.fmean(saving.accuracy for saving in own):.1f}"
                rows.append([*names, level, *(_saved(own, unit) for unit in COSTS)])
                if any(saving.percent("sentences") is None for saving in own):
                    note = "With some seed, the baseline never gets there or needs no annotation."
                    notes[note] = None
                elif short := sum(not saving.own.reached for saving in own):
                    who = f"{names[0]} ({names[1]}) does not get there"
                    notes[f"{who} with {short} of {len(own)} seeds, so it has only bounds."] = None
        for (name, model), curves in self.curves.items():
            if any(curve[-1].reviewed and len(scored(curve)) < 3 for curve in curves.values()):
                who = f"{name} ({model}) has only one scored round after its start"
                notes[f"Warning: {who}, so its costs are a guess from a straight line."] = None
        yield f"Saving {self.comparison}.", rows, list(notes)

    def _unit(self, unit: str) -> str:
        parts = "constituents" if self.metric == "F1" else "arcs"
        return {"words": "words read", "parts": parts}.get(unit, unit)

    def write(self, folder: Path) -> None:
        """Write the `OUTPUTS`."""
        fields = list(attrs.fields_dict(Round))
        rounds = (
            [name, seed, *attrs.astuple(row)]
            for (name, _), curves in self.curves.items()
            for seed, curve in curves.items()
            for row in curve
        )
        write_csv(folder / CURVES, ["strategy", "seed", *fields], rounds)
        compared = (
            [
                *s[:4],
                unit,
                s.own.reached,
                s.own.spent[unit],
                s.baseline.spent[unit] if s.baseline.reached else None,
                s.percent(unit) if s.own.reached else None,
            ]
            for s in self.savings
            for unit in COSTS
        )
        headings = [*Saving._fields[:4], "unit", "reached", "cost", "baseline_cost", "saving"]
        write_csv(folder / SAVINGS, headings, compared)
        content = [*self._plots()]
        for caption, rows, notes in self._tables():
            lines = [
                element("tr", [element("td" if n else "th", cell, class_="text") for cell in row])
                for n, row in enumerate(rows)
            ]
            content += [
                element("h3", caption),
                element("div", element("table", lines), class_="wide"),
            ]
            content += [element("p", note) for note in notes]
        write_page(folder / REPORT, self.title, content, self.facts)

    def _plots(self) -> Iterator[Markup]:
        seeds = len(next(iter(self.curves.values())))
        about = f"Lines are means over {seeds} seeds, and bands their 95% confidence intervals."
        yield element("p", about if seeds > 1 else "With one seed there are no confidence bands.")
        ends = [curve[-1] for curves in self.curves.values() for curve in curves.values()]
        axes = {COSTS[unit]: self._unit(unit) for unit in COSTS}
        axes |= {"reviewed": "sentences annotated", "machine": "machine trees learned"}
        axes = {
            field: label for field, label in axes.items() if any(getattr(e, field) for e in ends)
        }
        if "reviewed" not in axes:
            axes["round"] = "round"
        for model in dict.fromkeys(model for _, model in self.curves):
            own = {name: [*c.values()] for (name, m), c in self.curves.items() if m == model}
            plots = []
            for field, label in axes.items():
                lines = [self._line(name, curves, field, label) for name, curves in own.items()]
                plots.append(plot(lines, label, f"test {self.metric}"))
            legend = [element("li", [swatch(n), name]) for n, name in enumerate(own)]
            yield element("h2", model)
            yield element("ul", legend, class_="legend")
            yield element("div", plots, class_="plots")

    def _line(
        self, name: str, curves: Sequence[Sequence[Round]], field: str, label: str
    ) -> list[Point]:
        return [
            Point(x, y, f"{name}: {self.metric} {y:.2f} ± {margin:.2f}; {label}: {x:,.0f}", margin)
            for x, y, margin in zip(*(a.tolist() for a in band(curves, field)), strict=True)
        ]


def _spread(values: Sequence[float | None], form: str, unit: str = "") -> str:
    known = [value for value in values if value is not None]
    if len(known) < len(values):
        return "-"
    mean = f"{statistics.fmean(known):{form}}{unit}"
    return f"{mean} ({min(known):{form}} to {max(known):{form}})" if known[1:] else mean


def _saved(savings: Sequence[Saving], unit: str) -> str:
    percents = [saving.percent(unit) for saving in savings]
    if None in percents or all(saving.own.reached for saving in savings):
        return _spread(percents, "z.0f", "%")
    # A mean over the seeds that did get there would flatter the strategy.
    return f"under {math.ceil(statistics.fmean(p or 0 for p in percents))}%"

"""The report of one training: the objective by iteration, the grammar, and some of its trees."""

from __future__ import annotations

import contextlib
import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from semiparse.core import registry
from semiparse.core.data import Sentence
from semiparse.core.drawing import to_svg
from semiparse.core.drawing.markup import Markup, element
from semiparse.core.drawing.plot import Point, plot, swatch
from semiparse.core.errors import SemiparseError, SetupError, log
from semiparse.core.files import StrPath, check_writable, extension_of
from semiparse.core.interfaces import Learner, Step
from semiparse.core.model import Model
from semiparse.core.options import values_of
from semiparse.core.report import write_page

_MARK = Markup('<meta name="generator" content="semiparse training report">')
_SAMPLE, _LONGEST = 4096, 40
"""The sample has at most so many sentences, of at most so many words."""
_TREES, _TREE_LENGTH = 4, 10
_STEEP = 4
_MOST_LINES, _MOST_POINTS = 42, 200
"""In a plot, and in a line. Colours and shapes tell 42 lines apart."""


def report_beside(model: StrPath) -> str | None:
    """Where a model's report goes unasked; None if that would replace anything but a report."""
    if str(model) == "-" or (Path(model).exists() and not Path(model).is_file()):
        return None
    path = Path(model).with_name(f"{Path(model).name.removesuffix('.spm')}.report.html")
    with contextlib.suppress(OSError, SemiparseError):
        check_writable(path)
        if not path.exists():
            return str(path)
        if path.is_file():
            with path.open("rb") as stream:
                if _MARK.encode() in stream.read(8192):
                    return str(path)
    log.warning("no report is written, since %s is not free for one; give --report FILE.html", path)
    return None


class Journal:
    """What a training leaves for its report. With no path, it does nothing."""

    def __init__(self, path: StrPath | None) -> None:
        if path:
            if extension_of(path) not in (".html", ".htm"):
                raise SetupError(f"{path} is no name for a report; end it in .html")
            check_writable(path)
        self._path = path
        self.steps: list[Step] = []
        self._sample: list[Sentence] = []
        self._files: dict[str, None] = {}
        self._sentences = self._words = 0

    def watched(self, examples: Iterable[Sentence]) -> Iterable[Sentence]:
        """The examples, which are counted and evenly sampled as they pass."""
        return self._watch(examples) if self._path else examples

    def _watch(self, examples: Iterable[Sentence]) -> Iterator[Sentence]:
        every = 1
        for example in examples:
            size = len(example.words)
            if self._sentences % every == 0 and 0 < size <= _LONGEST and example.weight:
                self._sample.append(example.bare(tags=True))
                if len(self._sample) > _SAMPLE:
                    self._sample, every = self._sample[::2], 2 * every
            if example.place:
                self._files[example.place.file] = None
            self._sentences += 1
            self._words += size
            yield example

    def write(self, model: Model, learner: Learner, seed: int) -> None:
        """Write the report. A fault in it is only a warning, so that the model is not lost."""
        if not self._path:
            return
        components = {"grammar": model.grammar, "parser": model.parser, "learner": learner}
        names = {kind: registry.name_of(kind, value) for kind, value in components.items()}
        facts: dict[str, object] = {
            f"{kind} {names[kind]}": values_of(value) for kind, value in components.items()
        }
        files = list(self._files)
        more = [f"and {len(files) - 10:,} more"] * (len(files) > 10)
        facts |= {"seed": seed, "files": files[:10] + more}
        read = f"Read {self._sentences:,} sentences and {self._words:,} words."
        try:
            content = [
                element("p", read),
                *_iterations(self.steps, model.metric),
                *model.grammar.picture(self._sample),
                *_trees(model, self._sample),
            ]
            title = f"{names['grammar']}, learned by {names['learner']}"
            write_page(self._path, title, content, facts, [_MARK])
        except Exception as error:  # the picture may be any plugin's
            log.warning("no report is written: %s", error)
        else:
            log.info("The report is %s", self._path)


def _iterations(steps: Sequence[Step], metric: str) -> Iterator[Markup]:
    stages: dict[tuple[str, str], list[Step]] = defaultdict(list)
    for step in steps:
        stages[step.stage, step.objective].append(step)
    if not stages:
        return
    yield element("h2", "Learning")
    shown = list(stages.items())[-_MOST_LINES:]
    if len(shown) < len(stages):
        yield element("p", f"The plots show the last {len(shown)} of {len(stages):,} stages.")
    if len(shown) > 1:
        legend = [element("li", [swatch(i), key[0] or key[1]]) for i, (key, _) in enumerate(shown)]
        yield element("ul", legend, class_="legend")

    dev = f"dev {metric}"
    plots: list[Markup] = []
    for name in dict.fromkeys(objective for (_, objective), _ in shown):
        lines = [_line(own, name) if key[1] == name else [] for key, own in shown]
        plots += _objective(lines, name)
    if any(lines := [_line(own, dev, on_dev=True) for _, own in shown]):
        plots.append(plot(lines, "iteration", dev))
    yield element("div", plots, class_="plots")
    yield _table(stages, dev)


def _line(steps: Sequence[Step], name: str, on_dev: bool = False) -> list[Point]:
    every, stage = math.ceil(len(steps) / _MOST_POINTS), steps[0].stage
    return [
        Point(n, value, f"{stage}, iteration {n}: {name} {value:,.2f}".removeprefix(", "))
        for n, value in enumerate((s.dev_score if on_dev else s.value for s in steps), 1)
        if value is not None and math.isfinite(value)
        if (n - 1) % every == 0 or n == len(steps)
    ]


def _objective(lines: Sequence[Sequence[Point]], name: str) -> Iterator[Markup]:
    """Stages on another scale than the last, as in a curriculum, get a plot of their own.

    The first iterations gain so much that they hide the rest, which are therefore shown again.
    """
    last = next((line[-1].y for line in reversed(lines) if line), 0.0)
    alike = [bool(line) and math.isclose(line[-1].y, last, rel_tol=0.2) for line in lines]
    final, others = (
        [line if near == wanted else [] for line, near in zip(lines, alike, strict=True)]
        for wanted in (True, False)
    )
    if any(final):
        yield plot(final, "iteration", name)
    if any(len(line) > 2 * _STEEP for line in final):
        yield plot([line[_STEEP:] for line in final], "iteration, without the first few", name)
    if any(others):
        yield plot(others, "iteration, in the other stages", name)


def _table(stages: dict[tuple[str, str], list[Step]], dev: str) -> Markup:
    table = [["stage", "objective", "iterations", "first", "last", f"best {dev}"]]
    for (stage, objective), steps in stages.items():
        scores = [step.dev_score for step in steps if step.dev_score is not None]
        ends = (f"{step.value:,.2f}" for step in (steps[0], steps[-1]))
        best = f"{max(scores):.2f}" if scores else ""
        table.append([stage, objective, f"{len(steps):,}", *ends, best])
    filled = [n for n in range(len(table[0])) if any(row[n] for row in table[1:])]
    rows = [
        element("tr", [element(tag, row[n], class_="text" * (n < 2)) for n in filled])
        for row in table
        for tag in ["th" if row is table[0] else "td"]
    ]
    return element("div", element("table", rows), class_="wide")


def _trees(model: Model, sample: Sequence[Sentence]) -> Iterator[Markup]:
    """The model's trees for a few sentences of a length that fits the page, from far apart."""
    fitting = sorted(sample, key=lambda sentence: abs(len(sentence) - _TREE_LENGTH) // 3)
    fitting = fitting[: max(len(fitting) // 8, _TREES)]
    if chosen := fitting[:: max(len(fitting) // _TREES, 1)][:_TREES]:
        yield element("h2", "Trees")
        yield element("p", "Some of the training sentences, as the model parses them.")
        for parse in model.parse_batch(chosen):
            yield element("div", Markup(to_svg(parse.tree)), class_="wide")

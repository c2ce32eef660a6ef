import csv
import re
from xml.etree import ElementTree

import attrs
import pytest
from hypothesis import given
from hypothesis import strategies as st

from semiparse.core.curve import Round, write_curve
from semiparse.core.drawing.plot import ticks
from semiparse.core.errors import SemiparseError
from semiparse.core.report import write_report

ROUNDS = [
    Round(0, "pcfg", 0, 0, 0, 0, 0, 61.5, 0.25),
    Round(1, "pcfg", 10, 240, 1700, 10, 7, 100 * 2 / 3, 1.5),
]


def changed(**fields):
    return [attrs.evolve(row, **fields) for row in ROUNDS]


@pytest.fixture
def report(tmp_path):
    """Write a report and return its body, parsed."""

    def write(curves, title="A run", metric="F1", facts=None):
        write_report(tmp_path / "r.html", curves, title=title, metric=metric, facts=facts or {})
        page = (tmp_path / "r.html").read_text("utf-8")
        assert not re.search(r"<script|https?:|\bnan\b", page)
        return ElementTree.fromstring(page[page.index("<body>") : page.index("</html>")])

    return write


def plots(body):
    return [svg.get("aria-label") for svg in body.findall(".//svg[@role='img']")]


def test_curve_file(tmp_path):
    write_curve(tmp_path / "curve.csv", iter(ROUNDS))
    assert (tmp_path / "curve.csv").read_bytes() == (
        b"round,model,sentences,words,parts,reviewed,corrected,score,seconds\n"
        b"0,pcfg,0,0,0,0,0,61.5,0.25\n1,pcfg,10,240,1700,10,7,66.6667,1.5\n"
    )


def test_curve_file_with_a_dev_score(tmp_path):
    write_curve(tmp_path / "curve.csv", [ROUNDS[0], changed(score=None, dev_score=0.0)[0]])
    header, first, second = (tmp_path / "curve.csv").read_text().split()
    assert header.endswith(",score,seconds,dev_score")
    assert first.endswith(",61.5,0.25,")
    assert second.endswith(",,0.25,0.0")


@pytest.mark.parametrize("model", ["=1+1", "+1", "-1", "@A1", "\t=1", "\r=1,2"])
def test_no_cell_is_a_formula(tmp_path, model):
    write_curve(tmp_path / "curve.csv", changed(model=model))
    rows = csv.DictReader((tmp_path / "curve.csv").read_text().splitlines())
    assert [row["model"] for row in rows] == ["'" + model.strip()] * 2


@pytest.mark.parametrize(("metric", "parts"), [("F1", "constituents"), ("LAS", "arcs")])
def test_plots_table_and_facts(report, metric, parts):
    body = report({"a": ROUNDS, "b": ROUNDS}, metric=metric, facts={"pool": ["x.mrg", "y.mrg"]})
    assert plots(body) == [f"test {metric} against {x} labelled" for x in ("sentences", parts)]
    start, end, *others = body.findall(".//circle")
    assert len(others) == 6
    assert float(start.get("cx")) < float(end.get("cx"))
    assert float(start.get("cy")) > float(end.get("cy"))
    assert end[0].text == f"a, round 1: test {metric} 66.67 after 10 sentences and 1,700 {parts}"
    assert {"1,700", "66.67", "x.mrg, y.mrg"} <= {cell.text for cell in body.iter("td")}


def test_dev_scores_stand_in_for_test_scores(report):
    body = report({"a": changed(score=None, dev_score=50.0)})
    assert plots(body)[0] == "dev F1 against sentences labelled"
    assert "no test score" in body.find("p").text


@pytest.mark.parametrize("rounds", [[], changed(score=None)])
def test_without_scores_it_says_how_to_get_them(report, rounds):
    body = report({"a": rounds})
    assert plots(body) == []
    assert "--test" in body.find("p").text


@pytest.mark.parametrize("rounds", [ROUNDS[:1], changed(score=0.0), changed(score=100.0)])
def test_single_rounds_and_flat_curves(report, rounds):
    body = report({"a": rounds, "b": changed(score=None)})
    assert len(body.findall(".//circle")) == 2 * len(rounds)
    assert "b (no test F1)" in "".join(body.itertext())


def test_a_run_without_an_oracle_is_plotted_by_round(report):
    assert "against round" in plots(report({"a": changed(parts=0)}))[1]


def test_user_text_is_escaped(report):
    text = '"></svg><script>&'
    body = report({text: changed(model=text)}, title=text, metric=text, facts={text: text})
    assert body.find("h1").text == text
    assert [cell.text for cell in body.find("table/tr")] == [text, text]


def test_a_report_that_cannot_be_written(tmp_path):
    with pytest.raises(SemiparseError, match="cannot be written"):
        write_report(tmp_path, {}, title="", metric="F1", facts={})


@given(st.floats(0, 1e7), st.floats(0, 1e7), st.sampled_from([0.1, 1]))
def test_ticks_enclose_their_range(low, size, finest):
    marks = ticks(low, low + size, finest)
    assert 2 <= len(set(marks)) == len(marks) <= 8
    assert 0 <= marks[0] <= low + 1e-6
    assert marks[-1] >= low + size - 1e-6

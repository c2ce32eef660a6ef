import json
import re
from xml.etree import ElementTree

import attrs
import pytest

import semiparse as sp
from semiparse.plugins.dmv.grammar import Dmv

TAGGED = """\
the/DET dog/NOUN saw/VERB a/DET cat/NOUN ./PUNCT
cats/NOUN sleep/VERB
she/PRON fed/VERB the/DET old/ADJ dog/NOUN
"""
HEADS = [[2, 3, 0, 5, 3, 3], [2, 0], [2, 0, 5, 5, 2]]


def conllu(head=lambda gold, word: gold, label="nsubj"):
    blocks = []
    for number, (line, heads) in enumerate(zip(TAGGED.splitlines(), HEADS, strict=True)):
        pairs = [item.split("/") for item in line.split()]
        rows = [
            f"{n}\t{word}\tlemma\t{tag}\tx\t_\t{head(heads[n - 1], n)}\t{label}\t_\tA=b\n"
            for n, (word, tag) in enumerate(pairs, 1)
        ]
        blocks.append(f"# newpar\n# sent_id = s{number}\n{''.join(rows)}\n")
    return "".join(blocks)


def body(path):
    page = path.read_text("utf-8")
    assert not re.search(r"<script|\bnan\b|(src|href)=", page)
    page = page[page.index("<body>") : page.index("</html>")]
    return ElementTree.fromstring(re.sub(r' xmlns="[^"]*"', "", page))


def plots(page):
    return [svg.get("aria-label") for svg in page.findall(".//svg[@role='img']")]


@pytest.fixture
def induced(cli, tmp_path):
    def run(*arguments, **keywords):
        cli("induce", *arguments, "-o", tmp_path / "m.spm", **keywords)
        return (tmp_path / "m.spm").read_bytes()

    return run


@pytest.mark.parametrize("model", ["dmv", "pcfg"])
def test_heads_change_no_model(induced, file, model):
    texts = [
        conllu(),
        conllu(lambda gold, word: "_", "_"),
        conllu(lambda gold, word: "junk", "<>"),
        conllu(lambda gold, word: word),
        conllu(lambda gold, word: 99),
        conllu(lambda gold, word: "", ""),
        "\ufeff" + conllu().replace("\n", " \r\n"),
    ]
    options = "--model", model, "--set", "iterations=2"
    models = {induced(file("a.conllu", text), *options) for text in texts}
    assert models == {induced(file("a.tagged", TAGGED), *options)}


def test_every_kind_of_input_gives_the_same_model(induced, file, tmp_path):
    brackets = re.sub(r"(?m)^(.+)$", r"(S \1)", re.sub(r"(\S+)/(\S+)", r"(\2 \1)", TAGGED))
    expected = induced(file("folder/a.tagged", TAGGED))
    assert induced(tmp_path / "folder") == induced(file("a.mrg", brackets)) == expected
    assert induced("-", "--format", "conllu", input=conllu()) == expected
    for given in (path := file("a.conllu", conllu())), list(sp.read(path)):
        sp.induce(given).save(tmp_path / "python.spm")
        assert (tmp_path / "python.spm").read_bytes() == expected
    assert induced(path, "--learner", "em") != expected


def test_the_advice_for_untagged_text_works(cli, file, tmp_path, toy):
    text = file("text.txt", "\n\n".join(" ".join(tree.words) for tree in toy[:20]))
    error = cli("induce", text, "-o", tmp_path / "m.spm", status=1).stderr
    assert "text.txt, line 1" in error and "parse MODEL text.txt -o text.tagged" in error
    assert [path.name for path in tmp_path.iterdir()] == ["text.txt"]
    sp.train("pcfg", toy[:50]).save(tmp_path / "tagger.spm")
    cli("parse", tmp_path / "tagger.spm", text, "-o", tmp_path / "text.tagged")
    cli("induce", tmp_path / "text.tagged", "-o", tmp_path / "m.spm")
    assert sp.load(tmp_path / "m.spm").name == "universal"


def test_a_model_that_needs_trees_is_refused(file):
    with pytest.raises(sp.SetupError, match=r"cannot be learned without trees.*dmv"):
        sp.induce(file("a.tagged", TAGGED), model="collins")


def test_a_report_is_written_unasked_but_only_over_a_report(induced, file, tmp_path):
    text, report = file("a.tagged", TAGGED), tmp_path / "m.report.html"
    plain = induced(text, "--no-report")
    assert not report.exists()
    assert induced(text) == plain
    assert "guided" in body(report).find("h1").text
    induced(text, "--learner", "vb")
    assert "vb" in body(report).find("h1").text
    report.write_text("mine")
    induced(text)
    assert report.read_text() == "mine"


def test_a_report_replaces_neither_an_input_nor_the_model(cli, file, tmp_path):
    text, model = file("a.html", TAGGED), tmp_path / "m.html"
    for report, status in (text, 1), (model, 2), (tmp_path / "other.conllu", 1):
        cli("induce", text, "--format", "tagged", "-o", model, "--report", report, status=status)
    assert text.read_text() == TAGGED and list(tmp_path.iterdir()) == [text]


def test_the_picture_shows_what_the_grammar_does(file, tmp_path):
    tree = sp.DependencyTree(["a", "b"], ["<script>", "N&"], [sp.Arc(2, 1), sp.Arc(0, 2)])
    sp.train("dmv", [tree] * 200, report=tmp_path / "r.html")
    page = body(tmp_path / "r.html")
    roots, heads = page.findall(".//table[@class='dmv']")
    assert [cell.text for cell in roots[0]][:2] == ["N&", "100%"]
    (row,) = heads.find("tbody")
    cells = [" ".join("".join(cell.itertext()).split()) for cell in row]
    assert cells == ["100%", "0%", "<script> 100", "N&", "50%", "100%", "", "100%", "–"]
    assert any("hardly ever" in p.text and "<script> (50%)" in p.text for p in page.iter("p"))


def test_the_picture_of_many_tags_is_bounded(tmp_path):
    sentences = [sp.Sentence(["a", "b"], [f"T{n}", f"T{n + 1}"]) for n in range(300)]
    sp.induce(sentences, learner="em", settings={"iterations": 1}, report=tmp_path / "r.html")
    assert len(body(tmp_path / "r.html").find(".//tbody")) == 60


def test_stages_and_dev_scores_are_plotted(cli, file, tmp_path):
    trees, report = file("a.conllu", conllu()), tmp_path / "r.html"
    options = "--learner", "em", "--set", "restarts=2", "--dev", trees, "--report", report
    said = cli("train", "dmv", file("a.tagged", TAGGED), "-o", tmp_path / "m.spm", *options).stderr
    page = body(report)
    assert {"log likelihood against iteration", "dev UAS against iteration"} <= set(plots(page))
    assert ["".join(item.itertext()).strip() for item in page.iter("li")] == ["run 1", "run 2"]
    assert "restarts=2" in "".join(page.itertext())
    assert f"UAS on {trees}: {sp.assess(sp.load(tmp_path / 'm.spm'), trees).uas:.2f}" in said


def test_a_grammar_needs_no_picture(tmp_path, toy):
    sp.train("pcfg", toy[:30], report=tmp_path / "r.html")
    assert [heading.text for heading in body(tmp_path / "r.html").iter("h2")] == [
        "Trees",
        "Settings",
    ]


def test_a_broken_picture_loses_no_model(file, tmp_path, caplog):
    @attrs.frozen(eq=False, slots=False)
    class Broken(Dmv):
        def picture(self, sample):
            raise KeyError("oops")

    model = sp.induce(file("a.tagged", TAGGED), model=Broken(), report=tmp_path / "r.html")
    assert model.grammar.parameters and "no report is written" in caplog.text


def test_k_best_dependencies_are_conllu(cli, induced, file, tmp_path):
    text, out = file("a.conllu", conllu()), tmp_path / "k.conllu"
    induced(text)
    arguments = "parse", tmp_path / "m.spm", text, "--k-best", 2
    cli(*arguments, "-o", out)
    lines = cli(*arguments, "--json").stdout.splitlines()
    expected = [entry for line in lines for entry in json.loads(line)["k_best"]]
    trees, written = list(sp.read(out)), out.read_text()
    assert [list(map(list, tree.parts)) for tree in trees] == [e["tree"] for e in expected]
    assert re.findall(r"log_joint = (.*)", written) == [f"{e['log_joint']:.6f}" for e in expected]
    assert [tree.id for tree in trees[:3]] == ["s0", "s0-rank2", "s1"]
    assert written.count("# newpar") == 3 and written.count("\tA=b\n") == 26
    cli(*arguments, "-o", tmp_path / "k.mrg", status=1)

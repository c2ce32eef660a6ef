from xml.etree import ElementTree

import pytest

TREES = "".join(f"(S (NP (N cat{i})) (V naps))\n" for i in range(1, 26))


def test_convert(cli, file, tmp_path):
    cli("convert", file("a.mrg", TREES), tmp_path / "out" / "b.tagged")
    assert (tmp_path / "out" / "b.tagged").read_text().startswith("cat1/N naps/V\n")
    piped = cli("convert", "-", "-", "--format", "mrg", "--to", "txt", input="(S (P -LRB-))")
    assert piped.stdout == "(\n"


@pytest.mark.parametrize("source", ["a.mrg", "link.mrg", "."])
def test_convert_never_replaces_its_input(cli, file, tmp_path, source):
    path = file("a.mrg", TREES)
    (tmp_path / "link.mrg").symlink_to(path)
    result = cli("convert", tmp_path / source, path, "--to", "txt", status=1)
    assert "would replace the input" in result.stderr
    assert path.read_text() == TREES


def test_check_counts(cli, file):
    rows = [(1, "N", 3), (2, "V", 0), (3, "_", 0), None, (1, "N", "_"), (2, "V", 0)]
    text = "".join("{}\tw\t_\t{}\t_\t_\t{}\t_\t_\t_\n".format(*r) if r else "\n" for r in rows)
    assert cli("check", file("a.conllu", text)).stdout.endswith(
        "a.conllu: 2 sentences, 5 words, 1 complete tree, 1 partial tree, "
        "1 non-projective tree, 1 tree with several roots, 1 untagged word\n"
    )


def test_check_reports_every_fault_of_every_file(cli, file, tmp_path):
    faulty = file("a.mrg", "( (S (N a))\n( (S (N b)) )\n( (S (N c))) )\n( (S (N d)) )\n")
    many = file("b.tagged", "untagged\n" * 100)
    result = cli("check", faulty, tmp_path / "gone.mrg", many, file("c.mrg", TREES), status=1)
    for part in ["a.mrg, line 1:", "a.mrg, line 3:", "gone.mrg: cannot", "b.tagged, line 20:"]:
        assert part in result.stderr
    assert "line 21" not in result.stderr
    assert "c.mrg: 25 sentences" in result.stdout


def test_check_hints(cli, file):
    text = "( (IP (N menn-maður) (V fóru-fara) (ADV heim-heim)) (ID A,1))"
    assert "--tagset icepahc" in cli("check", file("a.psd", text)).stderr
    assert not cli("check", file("a.psd", text), "--tagset", "icepahc").stderr
    assert "--format psd" in cli("check", file("a.mrg", text)).stderr


def test_show_picks_sentences(cli, file):
    path = file("a.mrg", TREES)
    result = cli("show", path)
    assert (result.stdout.count("naps"), "first 20" in result.stderr) == (20, True)
    assert cli("show", path, "-n", 30).stdout.count("naps") == 25
    picked = cli("show", path, "-s", 7, "-n", 2).stdout
    assert ("cat7" in picked, "cat8" in picked, picked.count("naps")) == (True, True, 2)
    assert "none of its 25 sentences" in cli("show", path, "-s", 26, status=1).stderr
    named = file("a.psd", "( (S (N one)) (ID A))\n( (S (N two)) (ID B))")
    assert "two" in cli("show", named, "-s", "B").stdout


def test_show_writes_svg(cli, file, tmp_path):
    path = file("a.mrg", TREES)
    cli("show", path, "-n", 1, "-o", tmp_path / "a.svg")
    assert "cat1" in "".join(ElementTree.parse(tmp_path / "a.svg").getroot().itertext())
    assert cli("show", path, "-n", 1, "--svg").stdout == (tmp_path / "a.svg").read_text()
    assert ".svg or .txt" in cli("show", path, "-o", tmp_path / "a.png", status=2).stderr


def test_check_loads_models(cli, file):
    assert "a model that loads" in cli("check", file("a.pcfg", "S -> 'a' [1.0]\n")).stdout
    assert "b.spm" in cli("check", file("b.spm", "not a zip"), status=1).stderr

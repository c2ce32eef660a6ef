import nltk
import pytest

from semiparse.core.errors import InputError
from semiparse.core.formats import read, write
from semiparse.core.formats.brackets import unescape


def test_conllu_files_come_back_byte_for_byte(data, tmp_path):
    paths = sorted(data.rglob("*.conllu"))
    assert paths
    for path in paths:
        write(read(path), tmp_path / "out.conllu")
        assert (tmp_path / "out.conllu").read_bytes() == path.read_bytes(), path


def test_craft_agrees_with_nltk(data):
    path = data / "craft" / "dev.mrg"
    for tree, line in zip(read(path), path.read_text().splitlines(), strict=True):
        top = nltk.Tree.fromstring(line)
        tagged = [(unescape(word), tag) for word, tag in top.pos() if tag != "-NONE-"]
        assert list(zip(tree.words, tree.tags, strict=True)) == tagged
        phrases = [node for child in top for node in child.subtrees(lambda t: t.height() > 2)]
        sizes = [(p.label(), sum(tag != "-NONE-" for _, tag in p.pos())) for p in phrases]
        assert [(s.label, s.end - s.start) for s in tree.parts] == [s for s in sizes if s[1]]


@pytest.mark.parametrize("tagset", ["penn", "icepahc"])
def test_icepahc_reads_back_from_penn_brackets(data, tmp_path, tagset):
    trees = list(read(data / "icepahc", tagset=tagset))
    write(trees, tmp_path / "a.mrg")
    assert [(t, t.id) for t in read(tmp_path / "a.mrg")] == [(t, t.id) for t in trees]


@pytest.mark.parametrize(
    ("name", "lengths"),
    [
        ("odd-words.mrg", [4, 7]),
        ("roots-and-layout.mrg", [3, 4, 1, 1, 2]),
        ("empty-trees.mrg", [5, 3]),
        ("deep.mrg", [1200]),
        ("historical.psd", [6, 8]),
        ("brackets-as-words.conllu", [6]),
        ("odd-forms.conllu", [4, 3]),
        ("multiword-and-empty-nodes.conllu", [11]),
        ("bom-crlf.conllu", [2, 2]),
        ("partial-heads.conllu", [4, 2]),
        ("roots-and-crossing.conll", [6, 3]),
        ("slashes.tagged", [6, 3]),
    ],
)
def test_awkward_cases_keep_their_words_in_every_format(cases, tmp_path, name, lengths):
    sentences = list(read(cases / name))
    assert list(map(len, sentences)) == lengths
    for extension in ["mrg", "psd", "conllu", "conll", "tagged", "partial"]:
        write(sentences, tmp_path / f"a.{extension}")
        assert [s.words for s in read(tmp_path / f"a.{extension}")] == [s.words for s in sentences]
    if name.endswith(".conllu") and name != "bom-crlf.conllu":
        assert (tmp_path / "a.conllu").read_bytes() == (cases / name).read_bytes()


@pytest.mark.parametrize(
    ("name", "line"), [("unclosed-bracket.mrg", 2), ("cycle.conllu", 8), ("short-line.conllu", 4)]
)
def test_faulty_cases(cases, name, line):
    with pytest.raises(InputError, match=f"{name}, line {line}:"):
        list(read(cases / name))

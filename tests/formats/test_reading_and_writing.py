import gzip
import itertools
import re
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from semiparse.core import files
from semiparse.core.data import Arc, ConstituencyTree, DependencyTree, Sentence, Span
from semiparse.core.errors import InputError, SetupError
from semiparse.core.formats import FORMATS, format_of, read, text, write
from semiparse.core.formats.base import Output, Source
from semiparse.core.formats.checking import is_projective
from semiparse.core.interfaces import Tokenizer
from semiparse.core.tagset import TagSet


class AtStops(Tokenizer):
    def split(self, paragraph):
        for sentence in re.finditer(r"[^.]+\.?", paragraph):
            yield [m.span() for m in re.compile(r"\w+|\.").finditer(paragraph, *sentence.span())]


def test_folders_that_link_to_each_other_are_read_once(file, tmp_path):
    for name, other in ("ab", "ba"):
        file(f"{name}/text.txt", name).with_name("link").symlink_to(tmp_path / other)
    assert sorted(sentence.words for sentence in read(tmp_path)) == [("a",), ("b",)]


def test_folders_are_read_in_order_without_hidden_or_unknown_files(file, tmp_path):
    file("b.tagged", "two/N")
    file("a/x.MRG.gz", gzip.compress(b"(S (N one))"))
    for name in [".hidden.txt", ".git/x.txt", "notes.md", "LICENSE.txt", "g.pcfg"]:
        file(name, "no")
    (tmp_path / "a" / "up").symlink_to(tmp_path)
    assert [s.words for s in read(tmp_path)] == [("one",), ("two",)]
    assert [s.words for s in read(tmp_path, format="tagged")] == [("two",)]


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("missing.mrg", "No such file"),
        ("empty", "this folder has no file"),
        ("a.xyz", r"\.conllu .*--format"),
        ("a.pcfg", "names a model"),
    ],
)
def test_bad_names_are_refused_before_any_reading(file, tmp_path, name, message):
    file("a.xyz", "")
    file("a.pcfg", "")
    (tmp_path / "empty").mkdir()
    with pytest.raises(InputError, match=message):
        read(tmp_path / name)


def test_format_names():
    assert format_of("a", "mrg") is format_of("a", ".PTB") is format_of("a.tree.gz")
    assert format_of("a.txt", "CoNLL-U").formalism == "dependency"
    with pytest.raises(SetupError, match="Did you mean 'conllu'"):
        format_of("a", "conlu")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.tagged", "a/N\ncafé/N".encode("latin-1"), "line 2: this is not UTF-8"),
        ("a.tagged", "a/N".encode("utf-16"), "line 1: this is not UTF-8"),
        ("a.tagged", "a/N " * 30, "line 1: this line is over the limit"),
        ("a.tagged.gz", gzip.compress(b"a/N\n" * 99)[:-9], "cannot be read"),
        ("a.tagged", "a/N\n\nb/N c", "line 3: 'c' is not word/TAG"),
        ("a.partial", "a\n[ b c", r"line 2: a \[ is never closed"),
        ("a.partial", "a ] b", "closes no bracket"),
        ("a.partial", "a [NP ] b", "holds no word"),
        ("a.partial", "[the dog] barks", "needs a space"),
    ],
)
def test_faulty_content(file, monkeypatch, name, content, message):
    monkeypatch.setattr(files, "MAX_LINE", 100)
    with pytest.raises(InputError, match=message):
        list(read(file(name, content)))


def test_tokenized_text_keeps_its_words(file):
    path = file("a.txt", " -LRB-  1\u00a0000\t( \n\n \nnext\u2028one")
    found = [(s.words, s.place.line) for s in read(path, tokenized=True)]
    assert found == [(("-LRB-", "1\u00a0000", "("), 1), (("next\u2028one",), 4)]


@pytest.mark.parametrize("chunk", [1, 12, 1000])
def test_raw_text_is_the_same_in_chunks_of_any_size(file, monkeypatch, chunk):
    monkeypatch.setattr(text, "_CHUNK", chunk)
    path = file("a.txt", "\nA title\n \nOne two. Three\nfour\nfive.\nSix. Seven")
    found = [(s.record.text, s.place.line) for s in read(path, tokenizer=AtStops())]
    assert found == [
        ("A title", 2),
        ("One two.", 4),
        ("Three four five.", 4),
        ("Six.", 7),
        ("Seven", 7),
    ]


def test_raw_text_with_no_blank_lines_is_streamed(monkeypatch):
    endless = Source(itertools.repeat("On and on."), "a.txt", tokenizer=AtStops())
    assert next(text.FORMAT.read(endless)).words == ("On", "and", "on", ".")
    monkeypatch.setattr(text, "MAX_SENTENCE", 1000)
    endless = Source(itertools.repeat("and on"), "a.txt", tokenizer=AtStops())
    with pytest.raises(InputError, match="line 1: this sentence is over the limit"):
        next(text.FORMAT.read(endless))


def test_trees_read_as_text_get_a_hint(file, caplog):
    list(read(file("a.txt", "( (S (N a)) )"), tokenized=True))
    assert "--format brackets" in caplog.text


def test_partial_brackets(file, tmp_path, caplog):
    (tree,) = read(file("a.partial", "[NP [ the dog ] -LSB- ] barks"))
    assert (tree.words, tree.partial) == (("the", "dog", "[", "barks"), True)
    assert tree.parts == (Span(0, 3, "NP"), Span(0, 2))
    write(tree, tmp_path / "a.mrg")
    assert "partial trees will be read back as complete" in caplog.text


@pytest.mark.parametrize(
    ("sentence", "start"),
    [
        (ConstituencyTree(["a"], ["N"]), "(TOP (N a))"),
        (DependencyTree(["a"]), "# sent_id = 1"),
        (Sentence(["a"], ["N"]), "a/N\n"),
        (Sentence(["a"]), "a\n"),
    ],
)
def test_standard_output_follows_the_first_sentence(capsys, sentence, start):
    assert write([sentence]) == 1
    assert capsys.readouterr().out.startswith(start)


def test_the_other_formalism_keeps_words_and_tags_with_one_warning(tmp_path, caplog):
    write([DependencyTree(["a"], ["N"], [Arc(0, 1)])] * 3, tmp_path / "a.mrg.gz")
    assert list(read(tmp_path / "a.mrg.gz")) == [ConstituencyTree(["a"], ["N"])] * 3
    (warning,) = caplog.messages
    assert "3 sentences" in warning


def test_a_failed_write_leaves_the_old_file(file, tmp_path):
    source, target = file("a.mrg", "(S (N a))\n(S"), file("b.mrg", "old")
    with pytest.raises(InputError):
        write(read(source), target)
    assert target.read_text() == "old"
    assert sorted(tmp_path.iterdir()) == [source, target]


def test_importing_is_light():
    code = "import sys, semiparse.core.formats; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"numpy", "nltk", "regex"} & set(modules)


def test_a_tag_set_file_changes_only_the_keys_that_it_gives(file):
    tagset = file("mine.toml", 'roots = ["SENT"]')
    (tree,) = read(file("a.mrg", "(SENT (N a) (-NONE- *))"), tagset=tagset)
    assert (tree.root, tree.words) == ("SENT", ("a",))
    with pytest.raises(InputError, match="Did you mean 'roots'"):
        TagSet.load(file("bad.toml", 'root = ["SENT"]'))


WORDS = st.text("a0é*()[]/\\#_-; \u00a0", min_size=1, max_size=4).filter(lambda w: w == w.strip())
TAGS = st.sampled_from([None, "N", "-LRB-", "S/NP", "ID", "#"])


@st.composite
def sentences(draw):
    return Sentence(
        *zip(*draw(st.lists(st.tuples(WORDS, TAGS), min_size=1, max_size=7)), strict=True)
    )


@st.composite
def bracketed(draw):
    sentence, spans = draw(sentences()), []
    ends = st.sets(st.integers(0, len(sentence)), min_size=2, max_size=2).map(sorted)
    for start, end in draw(st.lists(ends, max_size=8)):
        if not any(a < start < b < end or start < a < end < b for a, b, _ in spans):
            spans.append(Span(start, end, draw(st.sampled_from(["S", "NP-1", "META", None]))))
    return ConstituencyTree(
        sentence.words,
        sentence.tags,
        ConstituencyTree.in_order(spans),
        root=draw(st.sampled_from([None, "", "TOP"])),
        tagset=TagSet.load(draw(st.sampled_from(["penn", "icepahc"]))),
    )


@st.composite
def dependencies(draw):
    sentence = draw(sentences())
    order = [0, *draw(st.permutations(range(1, len(sentence) + 1)))]
    arcs = [
        Arc(draw(st.sampled_from(order[:i])), word, draw(st.sampled_from(["obl:x", None])))
        for i, word in enumerate(order)
        if i and draw(st.integers(0, 5))
    ]
    return DependencyTree(sentence.words, sentence.tags, sorted(arcs, key=lambda a: a.dependent))


def again(sentence, name):
    format = format_of("-", name)
    lines = format.write(sentence, Output(1)).split("\n")
    tagset = TagSet.load(getattr(sentence, "tagset", None))
    (back,) = format.read(Source(lines, name, tagset, tokenized=True))
    return back


@given(bracketed())
def test_brackets_read_back(tree):
    penn, historical = again(tree, "mrg"), again(tree, "psd")
    assert tree == penn == historical == again(penn, "psd") == again(historical, "mrg")
    partial = again(tree, "partial")
    assert (partial.words, partial.parts) == (tree.words, tree.parts)


@given(dependencies())
def test_dependencies_read_back(tree):
    assert tree == again(tree, "conllu") == again(again(tree, "conll"), "conllu")
    spans = [sorted(arc[:2]) for arc in tree.parts]
    assert is_projective(tree) != any(a < c < b < d for a, b in spans for c, d in spans)


@given(sentences(), st.sampled_from([format.name for format in FORMATS]))
def test_every_format_keeps_words_and_those_with_tags_keep_them(sentence, name):
    back = again(sentence, name)
    spaces = "\u00a0" if name == "text" else " "
    assert back.words == tuple(word.replace(" ", spaces) for word in sentence.words)
    assert back.tags == sentence.tags or name in ("text", "partial")


@given(st.text("(()) \n\t1a_[]/*#", max_size=30), st.sampled_from(FORMATS))
def test_any_text_gives_sentences_or_faults_with_a_line(content, format):
    faults = []
    source = Source(content.split("\n"), "a", tokenized=True, on_fault=faults.append)
    found = [*format.read(source), *faults]
    assert all(1 <= item.place.line <= content.count("\n") + 1 for item in found)

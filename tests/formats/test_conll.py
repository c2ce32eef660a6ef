import subprocess
import sys

import attrs
import pytest

from semiparse.core.data import Arc, DependencyTree, Sentence
from semiparse.core.errors import InputError
from semiparse.core.formats import conllu, read, write


def table(text):
    """Tabs for the spaces of every line but the comments."""
    lines = (x if x.startswith("#") else x.replace(" ", "\t") for x in text.split("\n"))
    return "\n".join(lines)


RICH = table("""# sent_id = a1
# text = Il parle du port
1 Il il PRON P _ 2 nsubj 2:nsubj _
2 parle parler VERB V Mood=Ind 0 root 0:root _
2.1 parle parler VERB V _ _ _ 2:conj _
3-4 du _ _ _ _ _ _ _ _
3 de de ADP A _ 5 case 5:case _
4 le le DET D _ 5 det 5:det _
5 port port NOUN N _ 2 obl:arg 2:obl Gloss=harbour

""")
PLAIN = table("1 Bees _ NOUN _ _ 2 nsubj _ _\n2 hum _ VERB _ _ 0 root _ _\n\n")


def written(capsys, sentences, format="conllu"):
    write(sentences, format=format)
    return capsys.readouterr().out


def test_words_are_the_syntactic_words(file):
    (tree,) = read(file("a.conllu", RICH))
    assert (tree.id, tree.words) == ("a1", ("Il", "parle", "de", "le", "port"))
    assert tree.heads == (2, 0, 5, 5, 2)
    assert [tree.place_of(word).line for word in (1, 3)] == [3, 7]


@pytest.mark.parametrize(
    "text",
    [
        RICH,
        PLAIN.replace("2\tnsubj", "_\tnsubj").replace("VERB", "_"),
        "# a header\n\n#  spaced  out \n" + PLAIN.replace("Bees", "honey  bees\u2028"),
        "".join(f"{i}\tw\t_\t_\t_\t_\t{i - 1}\t_\t_\t_\n" for i in range(1, 1500)) + "\n",
    ],
    ids=["rich", "partial", "spaces", "long"],
)
def test_lossless(file, capsys, text):
    assert written(capsys, read(file("a.conllu", text))) == text


@pytest.mark.parametrize(
    "change",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n").rstrip(),
        lambda text: "\n\n" + text.replace("\n\n", "\n \t\n\n"),
        lambda text: text.replace("\n", "\t\t\n"),
        lambda text: text.replace("\t", " \t "),
        lambda text: text.replace("\t", "   "),
        lambda text: text.replace("\t_", "\t"),
        lambda text: text.replace("# sent", "\ufeff# sent"),
    ],
)
def test_untidy_files_give_the_clean_result(file, capsys, change):
    assert written(capsys, read(file("a.conllu", change(RICH * 2)))) == RICH * 2


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("\t0\troot", "\t1\troot", "line 4: words 1 and 2 form a cycle"),
        ("\t0\troot", "\t3\troot", "line 5: word 2 has head 3"),
        ("\t0\troot", "\t-1\troot", "line 5: HEAD is '-1'"),
        ("\troot\t_\t_", "", "line 5: 7 tab-separated columns where 10"),
        ("\t_\n2", "\n_\t2", "line 4: 9 tab-separated columns"),
        ("2\thum", "1\thum", "line 5: ID is '1' where 2 is needed; a blank line"),
        ("hum", "", "line 5: the word in the FORM column is missing"),
    ],
)
def test_faults(file, old, new, message):
    with pytest.raises(InputError, match=message):
        list(read(file("a.conllu", PLAIN + PLAIN.replace(old, new))))


def test_text_to_be_parsed_is_not_validated(file):
    (tree,) = read(file("a.conllu", PLAIN.replace("\t0\t", "\t1\t")), purpose="words")
    assert tree.heads == (2, 1)


def test_a_sentence_that_never_ends_is_refused(file, monkeypatch):
    monkeypatch.setattr(conllu, "MAX_LINES", 5)
    with pytest.raises(InputError, match="line 4: this sentence is over the limit"):
        list(read(file("a.conllu", PLAIN + RICH)))


def test_new_arcs_replace_the_old_ones_and_the_enhanced_graph(file, capsys):
    (tree,) = read(file("a.conllu", RICH))
    parsed = DependencyTree(tree.words, "ABCDE", [Arc(0, 1, "root"), Arc(1, 2)], **tree.context())
    assert written(capsys, parsed) == table("""# sent_id = a1
# text = Il parle du port
1 Il il A P _ 0 root _ _
2 parle parler B V Mood=Ind 1 _ _ _
3-4 du _ _ _ _ _ _ _ _
3 de de C A _ _ _ _ _
4 le le D D _ _ _ _ _
5 port port E N _ _ _ _ Gloss=harbour

""")
    assert table("1 Il il _ P _ _ _ _ _") in written(capsys, tree.bare())
    retagged = written(capsys, attrs.evolve(tree, tags=["X", *tree.tags[1:]]))
    assert retagged == RICH.replace("PRON", "X")


def test_the_record_of_other_words_is_not_used(file, capsys):
    (tree,) = read(file("a.conllu", RICH))
    text = written(capsys, Sentence(["Non"], **tree.context()))
    assert text == table("# sent_id = a1\n# text = Non\n1 Non _ _ _ _ _ _ _ _\n\n")


def test_conll_x(file, capsys, caplog):
    text = table("1 Go go V VB _ 0 ROOT 0 ROOT\n2 ! ! P P _ 0 P 1 P\n\n")
    (tree,) = read(file("a.conll", text))
    assert written(capsys, tree, "conll") == text
    assert written(capsys, tree).endswith(table("2 ! ! P P _ 0 P _ _\n\n"))
    assert "several roots" in caplog.text
    assert next(read(file("b.conll", table("1 Go go V VB _ 0 ROOT\n")))).heads == (0,)


def test_conll_x_output_says_what_it_leaves_out(file, capsys, caplog):
    lines = written(capsys, read(file("a.conllu", RICH)), "conllx").splitlines()
    assert [line[:1] for line in lines] == [*"12345", ""]
    assert "no place for comments" in caplog.text


def test_the_ud_validator_accepts_parses_of_raw_text_and_of_treebanks(file, tmp_path):
    sentences = [
        *read(file("a.txt", 'She said: "go\nhome!"  We (all) went.')),
        *read(file("a.conllu", RICH.replace("a1", "b"))),
    ]
    trees = [
        DependencyTree(
            s.words,
            ["X"] * len(s),
            [Arc(i, i + 1, "dep" if i else "root") for i in range(len(s))],
            **s.context(),
        )
        for s in sentences
    ]
    write(trees, tmp_path / "out.conllu")
    assert "SpaceAfter=No" in (tmp_path / "out.conllu").read_text()
    command = [sys.executable, "-m", "udtools.cli", "--lang", "ud", "--level", "2"]
    result = subprocess.run([*command, tmp_path / "out.conllu"], capture_output=True, text=True)
    assert "PASSED" in result.stdout + result.stderr

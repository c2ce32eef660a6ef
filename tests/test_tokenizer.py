import itertools
import re
import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st

from semiparse.core.errors import InputError
from semiparse.core.registry import create
from semiparse.plugins.tokenizer import UnicodeTokenizer

DEFAULT = create("tokenizer", "default")


def split(text, **options):
    tokenizer = UnicodeTokenizer(**options) if options else DEFAULT
    return [" ".join(text[a:b] for a, b in sentence) for sentence in tokenizer.split(text)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("I don't, can’t and cannot.", "I do n't , ca n’t and can not ."),
        ("John's dogs' bowls shouldn't've gone", "John 's dogs ' bowls should n't 've gone"),
        ("O'Neill's 'big' day in the '90s", "O'Neill 's ' big ' day in the '90s"),
        ("L'homme qu’il voit aujourd'hui dort-il ?", "L' homme qu’ il voit aujourd'hui dort -il ?"),
        ("İzmir'de kaldı", "İzmir'de kaldı"),
        ("$84,800 (3.5%) at 10:30, or .5", "$ 84,800 ( 3.5 % ) at 10:30 , or .5"),
        ("40\xa0000 bees\xa0left", "40\xa0000 bees left"),
        ("(See https://example.org/a_(b)?c=1.)", "( See https://example.org/a_(b)?c=1 . )"),
        ("Ask a.b-c@mail.example.org, or AT&T.", "Ask a.b-c@mail.example.org , or AT&T ."),
        ("Dr. J. R. Ash et al. (2004) agree.", "Dr. J. R. Ash et al. ( 2004 ) agree ."),
        ("Some, e.g. The Hague, are in Fig. 3.", "Some , e.g. The Hague , are in Fig. 3 ."),
        ("E. coli grew in the U.S. Army lab", "E. coli grew in the U.S. Army lab"),
        ("I said no. Figs are sweet.", "I said no .|Figs are sweet ."),
        ("We sell nuts etc. They sell ink.", "We sell nuts etc .|They sell ink ."),
        ("Well... maybe… No!? Fine :-)", "Well ... maybe …|No !?|Fine :-)"),
        ('"Why?" he asked. "Go." (We did.) Yes', '" Why ? " he asked .|" Go . "|( We did . )|Yes'),
        ("« Viens. » Il rit. « Non. »", "« Viens . »|Il rit .|« Non . »"),
        ("Am 3. Mai rief er: „Halt.“ Sie ging.", "Am 3. Mai rief er : „ Halt . “|Sie ging ."),
        ("The cells died. p53 rose.", "The cells died .|p53 rose ."),
        ("1. Boil water.", "1 . Boil water ."),
        ("a well-known e-mail--really", "a well - known e-mail -- really"),
        ("वह हिन्दी बोलती है। तुम?", "वह हिन्दी बोलती है ।|तुम ?"),
        ("می\u200cروی؟ بله، فردا.", "می\u200cروی ؟|بله ، فردا ."),
        ("他说：“好。”“走吧！”我用GPU。", "他 说 ： “ 好 。 ”|“ 走 吧 ！ ”|我 用 GPU 。"),
        ("「来る。」と言った。パンです。", "「 来 る 。 」 と 言 った 。|パン です 。"),
        (
            "cafe\u0301 👩🏽\u200d🔬🇸🇳🇻🇳 1\ufe0f\u20e3",
            "cafe\u0301 👩🏽\u200d🔬 🇸🇳 🇻🇳 1\ufe0f\u20e3",
        ),
        ("A cat -LRB- mine -RRB- sat .", "A cat -LRB- mine -RRB- sat ."),
        ("He 's sure they do n't .", "He 's sure they do n't ."),
    ],
)
def test_words_and_sentences(text, expected):
    assert split(text) == expected.split("|")


def test_hyphens_can_stay():
    assert split("Jean-Luc's well-known", hyphens="keep") == ["Jean-Luc 's well-known"]


PROSE = (
    "The ferry to Oslo left at dawn with Anna and Per on board. Nobody on the quay had seen "
    "Captain Berg since Monday. It rained. The Northern Line sold no more tickets that week."
)


@pytest.mark.parametrize("width", [20, 33, 45, 60, 72, 100])
def test_wrapped_prose_is_not_cut_at_line_ends(width):
    assert split(textwrap.fill(PROSE, width)) == split(PROSE)


@pytest.mark.parametrize(
    "lines",
    [
        ["the owl hoots", "a mouse runs", "snow falls"],
        ["It is cold .", "we left .", "No period here", "They came back late that night ."],
        ["Weather", "The rain did not stop until the evening ."],
        ["Bring these :", "- a long rope", "- a dry tent ."],
        ["It ran ."] * 12 + ["Stop ! Thief !"],
    ],
)
def test_one_sentence_a_line(lines):
    assert split("\n".join(lines)) == lines


def test_one_paragraph_a_line():
    assert len(split("It ran. It hid.\nWe came. We saw.")) == 4


@pytest.mark.parametrize(
    ("newline", "expected"),
    [
        ("space", ["Go .", "Run on"]),
        ("break", ["Go .", "Run", "on"]),
        ("sentence", ["Go . Run", "on"]),
    ],
)
def test_the_meaning_of_a_newline_can_be_set(newline, expected):
    assert split("Go. Run\non", newline=newline) == expected


def test_rules_replace_the_keys_that_they_have(file):
    rules = file("rules.toml", 'titles = "mevr."\nenclitics = ""')
    assert split("Mevr. Vos wast auto's etc. hier", rules=str(rules)) == [
        "Mevr. Vos wast auto's etc. hier"
    ]


@pytest.mark.parametrize(
    ("content", "cause"),
    [("title = 'a'", "Did you mean 'titles'"), ("titles = 3", "one string"), ("\n=", "line 2")],
)
def test_bad_rules(file, content, cause):
    with pytest.raises(InputError, match=rf"rules\.toml.*{cause}"):
        UnicodeTokenizer(rules=str(file("rules.toml", content)))


PIECES = [
    *"aA1.!-'’\"»)@:/ \n\t\xa0\x1c\u200d\u200b\u0301。字👩",
    "n't",
    "'s",
    "etc.",
    "www.",
    "-il",
]


@given(st.lists(st.sampled_from(PIECES) | st.characters(), min_size=20, max_size=200).map("".join))
def test_only_white_space_is_lost(text):
    sentences = list(DEFAULT.split(text))
    words = [word for sentence in sentences for word in sentence]
    offsets = [offset for word in words for offset in word]
    assert all(sentences)
    assert offsets == sorted(offsets)
    assert all(text[a:b] == text[a:b].strip() != "" for a, b in words)
    assert "".join("".join(text[a:b] for a, b in words).split()) == "".join(text.split())


@pytest.mark.parametrize("piece", ["a", ".", "a.", "1/", " .", "a's", "\u200d", '."', "a@"])
def test_long_runs_keep_every_character(piece):
    text = piece * 30_000 + "x"
    assert "".join(split(text)).replace(" ", "") == text.replace(" ", "")


def gold_paragraphs(path):
    """Lists of (text, words). Where a file marks no paragraphs, five sentences make one."""
    content = path.read_text("utf-8")
    paragraphs = []
    for i, block in enumerate(content.strip().split("\n\n")):
        if not i or ("# newpar" in block if "# newpar" in content else i % 5 == 0):
            paragraphs.append([])
        rows = re.findall(r"^(\d+)(?:-(\d+))?\t([^\t]+)", block, re.MULTILINE)
        words = {int(first): [form] for first, last, form in rows if not last}
        for first, last, form in rows:
            inside = range(int(first), int(last or 0) + 1)
            if last and "".join(words[n][0] for n in inside) != form:  # French "au" stays whole
                words |= {n: [] for n in inside} | {inside[0]: [form]}
        text = re.search(r"# text =(.*)", block)[1].strip()
        paragraphs[-1].append((text, [word for group in words.values() for word in group]))
    return paragraphs


def f1(gold, found):
    """Over the places of two lists of strings in the same text."""
    sizes = [[len("".join(item.split())) for item in items] for items in (gold, found)]
    a, b = (set(itertools.pairwise(itertools.accumulate(s, initial=0))) for s in sizes)
    return 200 * len(a & b) / (len(a) + len(b))


@pytest.mark.parametrize(
    ("name", "least"),
    [
        ("en_ewt/dev", (99, 98, 85)),
        ("de_gsd/train", (99, 98, 96)),
        ("fr_gsd/train", (97, 99, 95)),
        ("wo_wtb/dev", (97, 99, 93)),
        ("ug_udt/dev", (99, 99, 73)),
        ("vi_vtb/dev", (70, 70, 95)),
    ],
)
def test_accuracy(data, name, least):
    paragraphs = gold_paragraphs(data / f"ud/{name}.conllu")
    texts = [" ".join(text for text, _ in paragraph) for paragraph in paragraphs]
    lines = [text for paragraph in paragraphs for text, _ in paragraph]
    words = [word for paragraph in paragraphs for _, words in paragraph for word in words]
    scores = [
        f1(words, [t[a:b] for t in texts for sentence in tokenizer.split(t) for a, b in sentence])
        for tokenizer in (DEFAULT, UnicodeTokenizer(hyphens="keep"))
    ]
    scores.append(f1(lines, [sentence for text in texts for sentence in split(text)]))
    print(name, "words {:.1f}, with hyphens kept {:.1f}, sentences {:.1f}".format(*scores))
    assert all(score > floor for score, floor in zip(scores, least, strict=True))
    assert f1(lines, split("\n".join(lines))) == 100

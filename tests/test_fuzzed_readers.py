"""Every reader, given damaged and oversized files, ends soon with a result or a clear error.

SEMIPARSE_FUZZ=100 tries a hundred times as many files.
"""

import contextlib
import gzip
import os
import random
import re
from pathlib import Path

import pytest
from caps import capped

import semiparse as sp
from semiparse.core.drawing import to_svg, to_text
from semiparse.core.formats import FORMATS
from semiparse.workbench.coach import Coach

SCALE = int(os.environ.get("SEMIPARSE_FUZZ", 1))

BRACKETS = """( (S (NP-SBJ-1 (DT The) (NNS owls))
    (VP (VBP like) (S (NP (-NONE- *-1)) (VP (VBG hooting)))) (. .)) )
/* a comment */
(TOP (S (NP (NNS Cats)) (VP (VBP purr) (PRN (-LRB- -LRB-) (RB often) (-RRB- -RRB-)))))
"""
CORPUS_SEARCH = """( (CODE <P_1>))
( (IP-MAT (NP-SBJ (PRO-N Hann-hann)) (VBDI kom-koma) (CP (C 0) (NP *T*-1)) (. .-.))
  (ID SAGA,1.1))
"""
CONLLU = """# sent_id = a1
# text = Il parle du port
1|Il|il|PRON|P|_|2|nsubj|2:nsubj|_
2|parle|parler|VERB|V|Mood=Ind|0|root|0:root|_
2.1|parle|parler|VERB|V|_|_|_|2:conj|_
3-4|du|_|_|_|_|_|_|_|_
3|de|de|ADP|A|_|5|case|5:case|_
4|le|le|DET|D|_|5|det|5:det|_
5|port|port|NOUN|N|_|2|obl:arg|2.1:obl|SpaceAfter=No

1|Bees|_|NOUN|_|_|_|nsubj|_|_
2|hum|_|VERB|_|_|0|root|_|_

""".replace("|", "\t")
TEXT = 'Dr. Lee didn\'t come. "Why?" she asked.\n\nنعم، هذا صحيح.\n'
PCFG = """%start S
S -> NP VP [1.0]  # a comment
NP -> Det N [0.7] | 'they' [0.3]
Det -> 'the' [0.8] | [0.2]
VP -> 'saw' NP [0.4] \\
  | 'slept' [0.6]
N -> 'dog' [0.9] | '<unk>' [0.1]
"""
PARAMETERS = """MAX_ERROR 10
CUTOFF_LEN 40  # words
LABELED 1
DEBUG 1
DELETE_LABEL TOP
DELETE_LABEL -NONE-
QUOTE_LABEL POS
EQ_LABEL ADVP PRT
"""
HEADS = """base_phrase = "NP"
verbs = ["VBP", "VBG"]
[arguments]
S = ["NP"]
[heads]
S = ["left VP S", "left"]
NP = ["right NNS NN"]
"""
TAGSET = """roots = ["TOP"]
corpus_search_empty = '0|\\*.*'
function_separators = "-="
lemma_separator = "-"
equal_labels = [["ADVP", "PRT"]]
"""
RULES = """punctuation = ["PUNCT"]
leaves = ["DET"]
[families]
nouns = ["NOUN", "PRON"]
[dependents]
ROOT = ["VERB"]
VERB = ["nouns"]
"""
EXPERIMENT = """title = "A trial"
seeds = [1]
baseline = "random"
at = 0.5
[data]
pool = "good.mrg"
test = "test.mrg"
labelled_size = 1
[defaults]
loop = "sample-selection"
models = ["pcfg"]
batch = 1
pool_share = 0.6
[strategies.random]
selector = "random"
set = { probe = 0 }
"""

ODD = [
    *(bytes([byte]) for byte in b"()[]{}\t\n\r \\/|_#'\"=-.,:*%\0\x0b\x1c\xff"),
    *(text.encode() for text in "\ufeff\xa0\u2028\u202e\x85\u0663\xb2\u2423\U0001f600"),
    *b'0 1 2 7 -1 1.1 1-2 9-3 0.0 1e999 nan true 99999999999999999999 "" [] (()) -NONE-'.split(),
    b"9" * 5000,
    b"\n\n",
]


def mutated(content, rng):
    """The content with a few of its pieces or lines dropped, repeated, moved or replaced."""
    for _ in range(rng.choice([1, 1, 1, 2, 4])):
        pattern = rng.choice([rb"\w+|\W", rb"\w+|\W", rb"\S+|\s", rb"[^\n]*\n|[^\n]+"])
        pieces = re.findall(pattern, content) or [b""]
        at = rng.randrange(len(pieces))
        own, other, odd = pieces[at], rng.choice(pieces), rng.choice(ODD)
        pieces[at] = rng.choice([b"", own * 2, own * 50, other, other + own, odd, odd, own + odd])
        content = b"".join(pieces if rng.random() < 0.97 else pieces[:at])
    return content


def treebank(path, **reading):
    sentences = list(sp.read(path, **reading))
    for sentence in sentences:
        to_text(sentence), to_svg(sentence)
    for format in FORMATS:
        sp.write(sentences, os.devnull, format=format.name)
    if sentences and all(getattr(sentence, "complete", False) for sentence in sentences):
        assert sp.evaluate(sentences, sentences).score == 100


def workbench(path, **reading):
    folder = Path(os.urandom(8).hex())
    sentences = list(sp.read(path, **reading))
    sp.init(folder, sentences, dev=0, test=0)
    assert sum(sp.export(folder, folder / "out").values()) == len(sentences)
    for written in (folder / "out").rglob("train.*"):
        assert list(sp.read(written, **reading))


def earlier_export(path):
    if not Path("bank").exists():
        sp.init("bank", [["a"]])
    sp.export("bank", path.parent)


def answers(path):
    oracle, pool = sp.create("oracle", "file", answers=path), list(sp.read("good.mrg"))
    oracle.begin(pool, "run")
    with contextlib.suppress(sp.Waiting):
        oracle.trees([sp.Question(tree.bare(), tree) for tree in pool])


def heads(path):
    trees = list(sp.read("good.mrg"))
    rules = sp.heads_for(path, trees)
    assert all(sp.to_dependencies(tree, rules).complete for tree in trees)


def induced(**settings):
    return sp.induce("good.conllu", settings={"iterations": 1, **settings}, jobs=1)


def grammar(path):
    (parse,) = sp.load(path).parse(["they saw the dog"], jobs=1)
    assert len(parse.tree) == 4


READERS = {  # a file's name: its content, what reads it, and how many files are tried
    "a.mrg": (BRACKETS, treebank, 60),
    "a.psd": (CORPUS_SEARCH, lambda path: treebank(path, tagset="icepahc"), 60),
    "a.partial": ("[NP the [ old ] dog ] barks [ at cats ]\n", treebank, 30),
    "a.conllu": (CONLLU, treebank, 60),
    "a.conll": (re.sub(r"(?m)^(#|\d[-.]).*\n", "", CONLLU), treebank, 30),
    "a.tagged": ("The/DT owl/NN ate/VBD 2/3/CD ./.\n", treebank, 30),
    "a.txt": (TEXT, treebank, 30),
    "words.txt": (TEXT, lambda path: treebank(path, tokenized=True), 20),
    "a.mrg.gz": (gzip.compress(BRACKETS.encode(), mtime=0), treebank, 30),
    "evalb.mrg": (BRACKETS, lambda path: str(sp.evaluate("good.mrg", path, params="good.prm")), 40),
    "a.prm": (PARAMETERS, lambda path: str(sp.evaluate("good.mrg", "good.mrg", params=path)), 40),
    "a.pcfg": (PCFG, grammar, 40),
    "heads.toml": (HEADS, heads, 40),
    "tagset.toml": (TAGSET, lambda path: treebank("good.psd", tagset=path), 30),
    "rules.toml": (RULES, lambda path: induced(rules=path), 15),
    "classes.tsv": ("the\t1\nport\t2\nBees\t2\n", lambda path: induced(classes=path), 15),
    "a.align": (
        "0-0 1-1 2?2 4-3\n0-1\n",
        lambda path: list(sp.project_trees("whole.conllu", "good.conllu", path)),
        30,
    ),
    "plan.toml": (
        EXPERIMENT,
        lambda path: sp.run_experiment(path, os.urandom(8).hex(), jobs=1),
        15,
    ),
    "answers.mrg": (BRACKETS, answers, 20),
    "bank.conllu": (CONLLU, workbench, 15),
    "bank.mrg": (BRACKETS, workbench, 10),
    "bank.psd": (CORPUS_SEARCH, lambda path: workbench(path, tagset="icepahc"), 10),
    "bank.txt": (TEXT, workbench, 5),
    "labels.txt": (
        "nsubj the subject\nroot\n",
        lambda p: sp.init(os.urandom(8).hex(), labels=p),
        5,
    ),
    "export.json": ('{"sha256": {"gone.conllu": ["0a"], "dev.mrg": []}}', earlier_export, 10),
}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(Coach, "_train", lambda *_: {})
    monkeypatch.setattr(os, "fsync", lambda _: None)
    whole = CONLLU.replace("_\tnsubj", "2\tnsubj")
    goods = {"mrg": BRACKETS, "psd": CORPUS_SEARCH, "conllu": CONLLU, "prm": PARAMETERS}
    files = {f"good.{extension}": content for extension, content in goods.items()}
    for name, content in (files | {"whole.conllu": whole, "test.mrg": "(S (X a) (X b))"}).items():
        Path(name).write_text(content, "utf-8")


def refusal(name, content):
    """The message with which a reader refuses some content, or None if it takes it."""
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    try:
        with capped():
            READERS[name][1](Path(name))
    except sp.SemiparseError as error:
        return str(error)
    return None


@pytest.mark.parametrize("name", READERS)
def test_damaged_files(name):
    sound, _, count = READERS[name]
    sound = sound.encode() if isinstance(sound, str) else sound
    assert refusal(name, sound) is None
    rng, faults = random.Random(name), {}
    for _ in range(count * SCALE):
        content = mutated(sound, rng)
        try:
            refusal(name, content)
        except Exception as error:
            faults.setdefault(repr(error)[:60], content[:700])
    assert not faults, "\n".join(f"{fault} for {content}" for fault, content in faults.items())


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.mrg", "(" * 10**6, "10,000 levels"),
        ("a.partial", "[ " * 20_000 + "a" + " ]" * 20_000, "10,000 levels"),
        ("a.conllu", "#\n\n" * 60_000, "100,000 lines"),
        ("a.tagged", "a/X " * 30_000, "20,000 words"),
        ("a.conll", "".join(f"{n + 1} a _ _ _ _ {n} _ _ _\n" for n in range(3000)), "2,000 words"),
        ("a.txt", "a" * 1_100_000, "1,000,000 characters"),
        ("a.prm", "DELETE_LABEL X\n" * 6000, "5,000 lines"),
        ("heads.toml", "a = " + "[" * 10_000, "nested too deeply"),
        ("bank.mrg", f"(S (X a) {'(-NONE- *)' * 2000})", "1,000 empty elements"),
        ("bank.conllu", CONLLU.replace("3-4", f"3-{'9' * 5000}"), "line 6: ID is"),
        ("export.json", "[" * 100_000, "not an export's"),
        ("export.json", f'{{"sha256": {{"{"a" * 300}": 1}}}}', "not an export's"),
    ],
    ids=lambda value: value[:12],
)
def test_oversized_files(name, content, message):
    assert message in refusal(name, content)


def test_markup_may_hold_an_unlabelled_bracket(file):
    (tree,) = sp.read(file("a.psd", "( (CODE ((X a) b)) (NP (N c)))"))
    assert tree.words == ("c",)

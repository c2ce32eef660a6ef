import attrs
import pytest
from benches import assert_valid_ud
from hypothesis import given, settings
from hypothesis import strategies as st

import semiparse as sp
from semiparse.workbench import editing
from semiparse.workbench.defaults import usual_settings
from semiparse.workbench.draft import Clash, Draft, Lock, Mark, Refusal, Word
from semiparse.workbench.editing import sentences
from semiparse.workbench.layouts import brackets, conllu, draft_of

ARCS, SPANS = (usual_settings(kind, []) for kind in ("dependency", "constituency"))

RICH = """\
# newdoc id = d
# sent_id = a
# text = Léa parle du chat, Tom du chien.
# text_en = Léa speaks of the cat, Tom of the dog.
1 Léa Léa PROPN NP Gender=Fem 2 nsubj 2:nsubj Entity=x
2 parle parler VERB V _ 0 root 0:root _
3-4 du _ _ _ _ _ _ _ _
3 de de ADP P _ 5 case 5:case _
4 le le DET D _ 5 det 5:det _
5 chat chat NOUN N _ 2 obl 2:obl:de SpaceAfter=No
6 , , PUNCT S _ 7 punct 7.1:punct _
7 Tom Tom PROPN NP _ 2 conj 7.1:nsubj _
7.1 parle parler VERB V _ _ _ 2:conj CopyOf=2
8-9 du _ _ _ _ _ _ _ _
8 de de ADP P _ 10 case 10:case _
9 le le DET D _ 10 det 10:det _
10 chien chien NOUN N _ 7 orphan 7.1:obl:de SpaceAfter=No
11 . . PUNCT S _ 2 punct 2:punct _

"""
RICH = "\n".join(line if line[:1] == "#" else line.replace(" ", "\t") for line in RICH.split("\n"))
TRACED = (
    "( (S (NP-SBJ-1 (DT The) (NN cat)) (VP (VBD tried) (S (NP-SBJ (-NONE- *-1)) "
    "(VP (TO to) (VP (VB jump) (ADVP (-NONE- *?*)))))) (. .)) )"
)


@pytest.fixture(scope="module")
def rich(tmp_path_factory):
    path = tmp_path_factory.mktemp("rich") / "rich.conllu"
    path.write_text(RICH, encoding="utf-8")
    return draft_of(next(sp.read(path)), ARCS)


def blank(text):
    return Draft(map(Word, text.split()))


def edited(draft, kind, *edits):
    for action, arguments in edits:
        draft = editing.apply(draft, kind, action, arguments)
    return draft


def attach(word, head, **more):
    return "attach", {"word": word, "head": head, **more}


def add(start, end, label, **more):
    return "add", {"start": start, "end": end, "label": label, **more}


@pytest.mark.parametrize(
    ("kind", "earlier", "last", "reason"),
    [
        (ARCS, [attach(1, 2), attach(2, 3)], attach(3, 1), "cycle: “a” is locked below “c”"),
        (ARCS, [attach(1, 0)], attach(2, 0), "one root, and “a” is locked"),
        (SPANS, [add(0, 2, "NP")], add(1, 3, "VP"), "cross the locked NP over “a b”"),
    ],
)
def test_locks_that_form_no_tree_are_refused_unless_forced(kind, earlier, last, reason):
    draft = edited(blank("a b c"), kind, *earlier)
    with pytest.raises(Clash, match=reason):
        edited(draft, kind, last)
    forced = edited(draft, kind, (last[0], last[1] | {"force": True}))
    forced.tree(kind.formalism).validate()
    assert len(forced.marks) == len(draft.marks) and forced.marks != draft.marks


@pytest.mark.parametrize(
    ("edit", "reason"),
    [
        (attach(1, 1), "own head"),
        (attach(1, 9), "no word 9"),
        (attach(1, 2, label="subject"), "not in the inventory"),
        (attach(1, 2, label="root"), "no other word"),
        (attach("1", 2), "wrong type"),
        (attach(1, 2, colour="red"), "malformed"),
        (("tag", {"word": 1, "tag": "NO UN"}), "not in the inventory"),
        (("tag", {"word": 1, "tag": "\x00"}), "control character"),
        (("split-word", {"word": 1, "pieces": "a"}), "where the word divides"),
        (("join-words", {"word": 3}), "last word"),
        (("dance", {}), "no edit called"),
    ],
)
def test_bad_edits_say_why(edit, reason):
    with pytest.raises(Refusal, match=reason):
        edited(blank("a b c"), ARCS, edit)


def test_a_correction_displaces_suggestions_and_a_subtype_is_allowed():
    offered = [Mark(0, 1, "root", Lock.NONE), Mark(1, 2, "obj", Lock.NONE)]
    draft = attrs.evolve(blank("a b"), marks=offered)
    draft = edited(draft, ARCS, attach(1, 2, label="nmod:poss"))
    assert draft.marks == (Mark(2, 1, "nmod:poss"),)


def test_features_are_put_in_order():
    columns = {"word": 1, "form": "a", "lemma": "", "xpos": "", "feats": "Number=Sing Case=Nom,Acc"}
    draft = edited(blank("a"), ARCS, ("describe", columns))
    assert draft.words[0].feats == "Case=Acc,Nom|Number=Sing"


def test_a_draft_is_written_as_it_was_read(rich):
    assert conllu.text_of(Draft.load(rich.dump()), "a", enhanced=True) == RICH


def test_splitting_a_word_renumbers_everything_and_joining_restores_it(rich):
    split = edited(rich, ARCS, ("split-word", {"word": 1, "pieces": "Lé a"}))
    text = conllu.text_of(split, "a")
    assert split.text == rich.text
    assert "1\tLé\tLéa\tPROPN\tNP\tGender=Fem\t3\tnsubj\t3:nsubj\tEntity=x|SpaceAfter=No\n" in text
    assert "4-5\tdu" in text and "\t8.1:obl:de\t" in text and "\n8.1\tparle" in text
    assert edited(split, ARCS, ("join-words", {"word": 1})) == rich


def test_contractions_and_words_with_spaces():
    draft = edited(blank("au New York"), ARCS, ("split-word", {"word": 1, "pieces": "à le"}))
    draft = edited(draft, ARCS, ("join-words", {"word": 3}))
    assert (draft.forms, draft.text) == (("à", "le", "New York"), "au New York")
    assert "1-2\tau\t" in conllu.text_of(draft, "s")
    draft = edited(draft, ARCS, ("split-word", {"word": 3, "pieces": "New|York"}))
    assert edited(draft, ARCS, ("join-words", {"word": 1})) == blank("au New York")


def test_cutting_a_sentence_loses_only_the_arcs_across_the_cut(rich):
    first, second = sentences.cut(rich, "dependency", 6)
    assert (first.text, second.text) == ("Léa parle du chat,", "Tom du chien.")
    assert [m[:3] for m in second.marks] == [(4, 2, "case"), (4, 3, "det"), (1, 4, "orphan")]
    whole = sentences.joined(first, second, "dependency")
    assert set(rich.marks) - set(whole.marks) == {m for m in rich.marks if (m.a > 6) != (m.b > 6)}
    assert (whole.text, whole.tokens, whole.comments) == (rich.text, rich.tokens, rich.comments)
    with pytest.raises(Refusal, match="multiword"):
        sentences.cut(rich, "dependency", 3)


def test_traces_outlive_edits():
    draft = draft_of(sp.from_brackets(TRACED), SPANS)
    assert brackets.text_of(draft, "s", SPANS) == f"{TRACED}\n"
    draft = edited(
        draft,
        SPANS,
        ("split-word", {"word": 2, "pieces": "c at"}),
        ("label", {"bracket": 3, "label": "SBAR"}),
    )
    wanted = TRACED.replace("(NN cat)", "(NN c) (_ at)").replace("(S (NP-SBJ (", "(SBAR (NP-SBJ (")
    assert brackets.text_of(draft, "s", SPANS) == f"{wanted}\n"


STEPS = st.lists(st.tuples(st.integers(0, 6), st.integers(0, 30), st.integers(0, 30)), max_size=12)


def wander(draft, kind, steps):
    """The drafts on a random walk of edits."""
    for choice, i, j in steps:
        n = len(draft.words)
        word, other = i % n + 1, j % (n + 1)
        form = draft.forms[word - 1]
        arcs = kind is ARCS
        edits = [
            attach(word, other, force=True) if arcs else add(word - 1, other, "NP", force=True),
            ("release", {"word": word}) if arcs else ("remove", {"bracket": i}),
            ("split-word", {"word": word, "pieces": f"{form[:1]}|{form[1:]}"}),
            ("split-word", {"word": word, "pieces": "x y"}),
            ("join-words", {"word": word}),
        ]
        try:
            if choice < len(edits):
                new = edited(draft, kind, edits[choice])
                assert new.key == draft.key
            elif choice == len(edits):
                new = sentences.cut(draft, kind.formalism, other)[i % 2]
            else:
                new = sentences.joined(draft, draft, kind.formalism) if n < 20 else draft
        except Refusal:
            continue
        new.tree(kind.formalism).validate()
        assert Draft.load(new.dump()) == new
        yield (draft := new)


def test_whatever_is_done_to_a_sentence_it_ends_as_valid_ud(rich, tmp_path):
    texts = []

    @given(STEPS)
    @settings(max_examples=150)
    def finish(steps):
        *_, draft = rich, *wander(rich, ARCS, steps)
        for word in range(1, len(draft.words) + 1):
            arcs = {mark.b: mark.a for mark in draft.marks}
            top = next((b for b, a in arcs.items() if a == 0), 0)
            head = arcs.get(word, top)
            label = "dep" if head else "root"
            tag = "tag", {"word": word, "tag": "X"}
            draft = edited(draft, ARCS, attach(word, head, label=label), tag)
        assert editing.lacking(draft, ARCS) is None
        texts.append(conllu.text_of(draft, f"s{len(texts)}", enhanced=True))

    finish()
    (tmp_path / "all.conllu").write_text("".join(texts), encoding="utf-8")
    assert_valid_ud(tmp_path / "all.conllu")


@given(STEPS)
@settings(max_examples=150)
def test_whatever_is_done_to_brackets_they_read_back_with_their_traces(steps):
    for draft in wander(draft_of(sp.from_brackets(TRACED), SPANS), SPANS, steps):
        text = brackets.text_of(draft, "s", SPANS)
        tree = sp.from_brackets(text)
        assert (tree.words, tree.parts) == (draft.forms, draft.tree("constituency").parts)
        assert text.count("-NONE-") == len(draft.empties)

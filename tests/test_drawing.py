from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st

from semiparse.core.data import Arc, ConstituencyTree, DependencyTree, Sentence, Span
from semiparse.core.drawing import to_svg, to_text
from semiparse.core.drawing.layout import cells
from semiparse.core.drawing.markup import visible
from semiparse.core.errors import InputError

OWLS = ConstituencyTree(
    ["Old", "owls", "hoot"],
    ["JJ", "NNS", "VBP"],
    [Span(0, 3, "S"), Span(0, 2, "NP"), Span(2, 3, "VP")],
)


def texts(svg):
    """Each text of a picture, with its x."""
    found = ElementTree.fromstring(svg.encode()).findall(".//{*}text")
    return [(text.text, float(text.get("x"))) for text in found]


def chain(n):
    return ConstituencyTree(["w"] * n, ["T"] * n, [Span(i, n, "VP") for i in range(n)])


def test_a_tree_that_fits_is_drawn_from_the_top():
    assert to_text(OWLS).split("\n") == [
        "       S",
        "   ┌───┴────┐",
        "   NP       VP",
        " ┌─┴──┐     │",
        " JJ  NNS   VBP",
        "Old  owls  hoot",
    ]


def test_a_wider_tree_is_drawn_sideways():
    words = ["Flightless", "cormorants", "congregate"]
    assert to_text(ConstituencyTree(words, OWLS.tags, OWLS.parts), width=24).split("\n") == [
        "S",
        "├─ NP ┬─ JJ Flightless",
        "│     └─ NNS cormorants",
        "└─ VP ── VBP congregate",
    ]


def test_crossing_arcs_several_roots_and_unknown_heads():
    arcs = [Arc(2, 1, "nsubj"), Arc(0, 2, "root"), Arc(1, 3), Arc(0, 4, "root")]
    tree = DependencyTree(["猫", "left", "cafe\u0301", "Go", "eh"], ["N", "V", *[None] * 3], arcs)
    assert to_text(tree).split("\n") == [
        "1   ┌─┬─ 猫    N  nsubj",
        "2 ●─┴─│─ left  V  root",
        "3     └─ cafe\u0301",
        "4 ●───── Go       root",
        "5     ?─ eh",
    ]


def test_a_plain_sentence_is_wrapped_above_its_tags():
    assert to_text(OWLS.bare(tags=True), width=9) == "Old owls\nJJ  NNS\nhoot\nVBP"
    assert to_text(OWLS.bare()) == "Old owls hoot"
    assert to_text(Sentence([])) == ""


@pytest.mark.parametrize(
    ("text", "width"),
    [("我们", 4), ("e\u0301", 1), ("👩🏽\u200d🔬", 2), ("a\u200cb", 2), ("한", 2)],
)
def test_cells(text, width):
    assert cells(text) == width


def test_right_to_left_sentences_are_mirrored():
    words = ["مەن", "كىتاب", "ئوقۇدۇم"]
    for tree in (ConstituencyTree(words, OWLS.tags, OWLS.parts), Sentence(words)):
        x = dict(texts(to_svg(tree)))
        assert x[words[0]] > x[words[1]] > x[words[2]]


def test_markup_and_control_characters_stay_text():
    sentence = Sentence(["<script>", "&amp;", "\x1b[2J", "a\nb", "\ud800\uffff", "\u202e"])
    shown = ["<script>", "&amp;", r"\x1b[2J", r"a\nb", r"\ud800\uffff", r"\u202e"]
    assert [text for text, _ in texts(to_svg(sentence))] == shown
    assert to_text(sentence).split() == shown


def test_several_trees_are_stacked():
    one, two = (ElementTree.fromstring(to_svg(iter([OWLS] * n))) for n in (1, 2))
    assert float(two.get("height")) == 2 * float(one.get("height"))
    assert texts(to_svg([])) == []
    assert OWLS._repr_svg_() == to_svg(OWLS)


def test_deep_trees():
    assert max(map(cells, to_text(chain(1200)).split("\n"))) <= 80
    arcs = DependencyTree(["w"] * 1200, parts=[Arc(i, i + 1) for i in range(1200)])
    for tree in (chain(1200), arcs):
        assert to_text(tree).count("w") == 1200
        assert sum(text == "w" for text, _ in texts(to_svg(tree))) == 1200


@pytest.mark.parametrize("draw", [to_text, to_svg])
def test_what_is_no_tree_is_refused(draw):
    with pytest.raises(InputError, match="cross"):
        draw(ConstituencyTree(OWLS.words, parts=[Span(0, 2), Span(1, 3)]))
    with pytest.raises(InputError, match="cycle"):
        draw(DependencyTree(OWLS.words, parts=[Arc(2, 1), Arc(1, 2)]))


@st.composite
def trees(draw):
    name = st.text(st.characters(exclude_categories=["Zs"]), min_size=1, max_size=6)
    words = draw(st.lists(name, min_size=1, max_size=10))
    label, n = st.none() | name, len(words)
    tags = [draw(label) for _ in words]
    if draw(st.booleans()):
        order = [0, *draw(st.permutations(range(1, n + 1)))]
        known = range(1, draw(st.integers(0, n)) + 1)
        arcs = [Arc(draw(st.sampled_from(order[:i])), order[i], draw(label)) for i in known]
        return DependencyTree(words, tags, sorted(arcs, key=lambda arc: arc.dependent))
    spans = []
    for a, b in draw(st.lists(st.tuples(st.integers(0, n), st.integers(0, n)).map(sorted))):
        if a < b and not any(a < c < b < d or c < a < d < b for c, d, _ in spans):
            spans.append(Span(a, b, draw(label)))
    return ConstituencyTree(words, tags, ConstituencyTree.in_order(spans))


@given(trees(), st.sampled_from([40, 80, 500]))
def test_every_word_tag_and_label_is_shown(tree, width):
    wanted = {visible(t) for t in (*tree.words, *tree.tags, *(p.label for p in tree.parts)) if t}
    assert wanted <= {text for text, _ in texts(to_svg(tree))}
    picture = to_text(tree, width)
    assert all(text in picture for text in wanted)
    assert all(visible(line) == line for line in picture.split("\n"))

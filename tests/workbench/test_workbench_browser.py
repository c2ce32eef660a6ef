import contextlib
import os
import shutil
import sqlite3

import pytest
from benches import Person, assert_valid_ud, make, toy_trees

import semiparse as sp
from semiparse.workbench.access import issue_token
from semiparse.workbench.server import Server
from semiparse.workbench.store import Connection, Store

playwright = pytest.importorskip("playwright.sync_api", reason="Playwright is not installed")
expect = playwright.expect
expect.set_options(timeout=30_000)

QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


@pytest.fixture(scope="module")
def browser():
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if not path:
        pytest.skip("chromium is not on PATH")
    with playwright.sync_playwright() as driver:
        as_root = hasattr(os, "geteuid") and os.geteuid() == 0
        yield driver.chromium.launch(executable_path=path, args=QUIET, chromium_sandbox=not as_root)


class Tab:
    def __init__(self, page):
        self.page, self.find = page, page.locator

    def idle(self):
        self.page.wait_for_selector('body[aria-busy="false"]')

    def keys(self, text):
        """Press the keys in <angle brackets> and type the rest, never waiting for the server."""
        for number, piece in enumerate(text.replace(">", "<").split("<")):
            (self.page.keyboard.press if number % 2 else self.page.keyboard.type)(piece)
        self.idle()

    def word(self, number):
        return self.find(".word .form").nth(number - 1)

    def drag(self, one, other):
        self.word(one).hover()
        self.page.mouse.down()
        self.word(other).hover()
        self.page.mouse.up()
        self.idle()

    def click(self, name):
        self.page.get_by_role("button", name=name).first.click()
        self.idle()

    def labels(self, state=""):
        return self.find(f".label{state}").all_inner_texts()

    def forms(self):
        return self.find(".form").all_inner_texts()


@pytest.fixture
def serve(browser):
    """Serve a workbench. Returns the server, and a function that opens a tab on it."""
    faults = []
    with contextlib.ExitStack() as stack:

        def start(folder, **arguments):
            defaults = {"port": 0, "annotator": "anna", "retrain": False}
            server = stack.enter_context(Server(folder, **defaults | arguments))
            context = stack.enter_context(browser.new_context())
            address = f"http://127.0.0.1:{server.port}/"
            context.on("request", lambda r: r.url.startswith(address) or faults.append(r.url))

            def open_tab(ready=".word"):
                page = context.new_page()
                page.on("pageerror", lambda error: faults.append(error))
                page.on("console", lambda m: "Policy" in m.text and faults.append(m.text))
                page.goto(address)
                page.wait_for_selector(ready)
                return Tab(page)

            return server, open_tab

        yield start
    assert not faults


def test_dependencies_by_keyboard_from_nothing(serve, tmp_path):
    _, open_tab = serve(make(tmp_path / "bench", ["The cats sleep .", "Dogs bark"]))
    tab = open_tab()
    tab.keys("tde<Tab>no<Tab>v<Tab>pu<Enter>")
    tab.keys("<Home>2<Enter>det<Tab>sl<Enter>ob<Tab>0<Tab><ArrowLeft><Enter>pu<Enter>")
    assert tab.labels(".locked") == ["det", "obj", "root", "punct"]
    tab.keys("<Home><ArrowRight>lnsubj<Enter><Control+z>")
    assert tab.labels()[1] == "obj"
    tab.keys("<Control+y>")
    tab.keys("1<Enter>")
    expect(tab.find("#inspector")).to_contain_text("That would make a cycle")
    tab.keys("!")
    assert tab.labels() == ["nsubj", "root", "punct"]
    tab.keys("<Control+z><Control+Enter>")
    assert tab.forms() == ["Dogs", "bark"]
    tab.keys("<Control+z>")
    expect(tab.find("#facts")).not_to_contain_text("accepted")
    tab.keys("<Control+Enter>")
    tab.keys("<Control+Enter>")
    expect(tab.find("#inspector")).to_contain_text("has no head")
    tab.keys("[")
    expect(tab.find("#facts")).to_contain_text("accepted")

    sp.export(tmp_path / "bench", tmp_path / "out", jobs=1)
    assert_valid_ud(tmp_path / "out/train.conllu")
    (tree,) = sp.read(tmp_path / "out/train.conllu")
    assert tree.tags == ("DET", "NOUN", "VERB", "PUNCT")
    assert tree.parts == ((2, 1, "det"), (3, 2, "nsubj"), (0, 3, "root"), (3, 4, "punct"))


def test_dependencies_by_mouse_with_a_model(serve, tmp_path):
    trees = toy_trees("dependency", 12)
    _, open_tab = serve(make(tmp_path / "bench", ["a cat saw the dog ."], labelled=trees))
    tab = open_tab()
    before = tab.labels()
    assert len(before) == 6 and tab.labels(".doubtful") and not tab.labels(".locked")
    tab.drag(5, 1)
    tab.find(".label").first.click()
    tab.page.get_by_role("option", name="vocative").click()
    tab.idle()
    assert tab.labels(".locked") == ["vocative"] and len(tab.labels()) == 6
    tab.click("Undo")
    tab.click("Undo")
    assert tab.labels() == before
    tab.click("Redo")
    tab.click("Redo")
    tab.click("Accept")
    expect(tab.find("#finished")).to_be_visible()
    sp.export(tmp_path / "bench", tmp_path / "out", jobs=1)
    assert list(sp.read(tmp_path / "out/train.conllu"))[-1].parts[0] == (5, 1, "vocative")


def test_brackets_by_keyboard_and_mouse(serve, tmp_path):
    trees = toy_trees("constituency", 30)
    make(tmp_path / "bench", ["the cat saw a dog ."], "constituency", labelled=trees, dev=trees[:2])
    _, open_tab = serve(tmp_path / "bench")
    tab = open_tab()
    assert tab.labels()[0] == "S"
    tab.keys("<Home><Shift+ArrowRight>bucp<Enter>")
    assert tab.labels(".locked") == tab.labels(".chosen") == ["UCP"]
    tab.drag(2, 3)
    tab.keys("vp<Enter>")
    expect(tab.find("#inspector")).to_contain_text("would cross the locked UCP")
    tab.find(".label.locked").click()
    tab.keys("lNP-SBJ<Enter>")
    tab.keys("<Delete>")
    assert not tab.labels(".locked")
    tab.keys("<Control+z><End>t:<Enter>")
    shown = tab.labels()
    tab.keys("<Control+Enter>")
    sp.export(tmp_path / "bench", tmp_path / "out", jobs=1)
    tree = list(sp.read(tmp_path / "out/train.mrg"))[-1]
    assert [span.label for span in tree.parts] == shown
    assert (0, 2, "NP-SBJ") in tree.parts and tree.tags[-1] == ":"
    tab.click("Progress")
    expect(tab.find(".chart circle")).to_have_count(2)


def test_markup_stays_text_and_words_can_be_split_and_joined(serve, tmp_path):
    words = ["<script>alert(1)</script>", "<img/src=x>", "Hà Nội", "can't"]
    _, open_tab = serve(make(tmp_path, [words, ["next"]]))
    tab = open_tab()
    assert tab.forms() == words
    tab.keys("<End>w<ArrowLeft><ArrowLeft><ArrowLeft> <Enter>")
    assert tab.forms()[3:] == ["ca", "n't"]
    tab.keys("<Shift+W>")
    assert tab.forms() == words[:3]
    tab.keys("<Shift+J>")
    tab.keys("<End><ArrowLeft>j")
    assert tab.forms() == words
    tab.keys("f")
    tab.find("#answer").fill("<b>odd</b>")
    tab.keys("<Enter>")
    tab.keys("g")
    expect(tab.find("#sentences td.sentence")).to_have_text(" ".join(words) + "<b>odd</b>")
    assert tab.find("main script, main img, #sentences b").count() == 0
    tab.keys("<ArrowDown><Enter>")
    expect(tab.find("#remarks")).to_contain_text("<b>odd</b>")


def test_right_to_left_and_a_hundred_words(serve, tmp_path):
    _, open_tab = serve(make(tmp_path, [["مەن", "كىتاب", "ئوقۇدۇم", "."] * 25]))
    tab = open_tab()
    assert tab.word(1).bounding_box()["x"] > tab.word(2).bounding_box()["x"]
    expect(tab.word(1)).to_be_in_viewport()
    tab.keys("<ArrowLeft>100<Enter>obj<Enter>")
    expect(tab.find("#inspector")).to_contain_text("2 كىتاب is obj of 100")
    tab.keys("<ArrowUp>")
    expect(tab.word(100)).to_be_in_viewport()
    expect(tab.find(".label")).to_be_in_viewport()


def test_stale_and_failed_saves_are_shown(serve, tmp_path, monkeypatch):
    def full(*_, **__):
        raise sqlite3.OperationalError("database or disk is full")

    _, open_tab = serve(make(tmp_path, ["a b c"]))
    one, other = open_tab(), open_tab()
    one.keys("r")
    other.keys("<End>r")
    expect(other.find("#alerts")).to_contain_text("Not saved: This sentence has been changed")
    other.click("Load the latest")
    other.keys("<Home>")
    expect(other.find("#inspector")).to_contain_text("1 a is the root")
    with monkeypatch.context() as patch:
        patch.setattr(Connection, "insert", full)
        other.keys("tx<Enter>")
        expect(other.find("#alerts")).to_contain_text("disk is full")
        expect(other.find("#saved")).to_have_text("Not saved")
    other.click("Try again")
    expect(other.find(".tag.locked")).to_have_text("X")
    expect(other.find("#alerts")).to_be_empty()


def test_the_first_model_proposes_for_the_sentence_in_hand(serve, tmp_path):
    _, open_tab = serve(
        make(tmp_path, ["a b", "a b b"], "constituency", models="pcfg"), retrain=True
    )
    tab = open_tab()
    tab.keys("tnn<Tab>vb<Enter><Home><Shift+ArrowRight>bs<Enter><Control+Enter>")
    expect(tab.find("#facts")).to_contain_text("suggested by pcfg")


def test_a_failed_retraining_is_shown(serve, tmp_path):
    make(tmp_path, ["a b"], settings={"classes": tmp_path / "missing.tsv"})
    _, open_tab = serve(tmp_path, retrain=True)
    tab = open_tab()
    tab.keys("r<Control+s>")
    expect(tab.find("#alerts")).to_contain_text("Retraining failed")
    expect(tab.find("#alerts")).to_contain_text("missing.tsv")


def test_signing_in_and_adjudicating(serve, tmp_path):
    with Store(make(tmp_path, ["a b c"], overlap=1)) as store:
        token = issue_token(store, "chen")
    server, open_tab = serve(tmp_path, url="https://trees.example")
    for name in ("anna", "ben"):
        person = Person(server.desk, name)
        person.next()
        person.annotate()
    person.do("attach", word=3, head=2, label="obj")
    tab = open_tab("dialog")
    tab.find("dialog input").fill(token)
    tab.page.keyboard.press("Enter")
    expect(tab.find("#annotator")).to_have_text("chen")
    tab.click("Sentences")
    tab.click("To adjudicate")
    tab.find("#sentences tr").click()
    expect(tab.find(".difference")).to_have_count(1)
    tab.keys("2<Control+Enter>")
    sp.export(tmp_path, tmp_path / "out", jobs=1)
    text = (tmp_path / "out/train.conllu").read_text()
    assert "# annotated_by = anna, ben\n# reviewed_by = chen\n" in text and "\t2\tobj\t" in text

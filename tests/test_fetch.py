"""Fetching, from a server on loopback that holds small repositories laid out as the real ones."""

import gzip
import http.server
import io
import json
import random
import tarfile
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

import semiparse as sp
from semiparse.core.fetching import download

UD = "/UniversalDependencies"
WOLOF = f"{UD}/UD_Wolof-WTB/archive/refs/tags/r2.17.tar.gz"
CRAFT = "/UCDenver-ccp/CRAFT/archive/refs/tags/v5.0.2.tar.gz"
RELEASES = f"{UD}/docs-automation/master/valdan/releases.json"
CODES = f"{UD}/docs-automation/master/codes_and_flags.yaml"
NAMES = ["UD_French-GSD", "UD_French-PUD", "UD_Old_French-ALTM", "UD_Wolof-WTB"]
README = """# Summary
License: not this line
=== Machine-readable metadata (DO NOT REMOVE!) ====
License: CC BY-SA 4.0
Includes text: yes
Contributors: Family, Given;Second, Écrit
"""


def conllu(word):
    return f"1\t{word}\t_\tNOUN\t_\t_\t2\tnsubj\t_\t_\n2\t{word}\t_\tVERB\t_\t_\t0\troot\t_\t_\n\n"


def archive(files, *others):
    stream = io.BytesIO()
    with tarfile.open(fileobj=stream, mode="w:gz", pax_headers={"comment": "0" * 40}) as tar:
        for name, text in files.items():
            data = text if isinstance(text, bytes) else text.encode()
            member = tarfile.TarInfo(name if name.startswith(("/", "..")) else f"top/{name}")
            member.size = len(data)
            tar.addfile(member, io.BytesIO(data))
        for member in others:
            tar.addfile(member)
    return stream.getvalue()


SPLITS = {f"wo_wtb-ud-{split}.conllu": conllu(split) for split in ("train", "dev", "test")}
FILES = SPLITS | {"README.md": README, "LICENSE.txt": "The terms."}


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        answer = self.server.paths.get(self.path, (404, {}, b""))
        if callable(answer):
            return answer()
        status, headers, body = answer if isinstance(answer, tuple) else (200, {}, answer)
        self.send_response(status)
        for key, value in ({"Content-Length": len(body)} | headers).items():
            self.send_header(key, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture(autouse=True)
def server(monkeypatch, tmp_path):
    """Stands in for GitHub too, so that no test can reach it."""
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.url, server.asked = f"http://127.0.0.1:{server.server_port}", []
        server.cache = tmp_path / "cache"
        releases = {"2.16": {"treebanks": NAMES[-1:]}, "2.17": {"treebanks": NAMES}}
        server.paths = {
            RELEASES: json.dumps({"releases": releases}).encode(),
            CODES: b"French:\n  lcode: fr\nOld French:\n  lcode: fro\nWolof:\n  lcode: 'wo'\n",
            WOLOF: archive(FILES),
        }
        monkeypatch.setattr(download, "ARCHIVES", f"{server.url}/archives")
        monkeypatch.setattr(download, "FILES", f"{server.url}/files")
        monkeypatch.setenv("SEMIPARSE_MIRROR", server.url)
        monkeypatch.setenv("SEMIPARSE_CACHE", str(server.cache))
        monkeypatch.setenv("no_proxy", "*")
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def left(server):
    return [path.name for path in server.cache.glob("*") if not path.name.startswith("UD-")]


def test_shows_the_licence_and_ends_with_files_that_train_and_eval_take(cli, server, tmp_path):
    for _ in range(2):
        result = cli("fetch", "UD_Wolof-WTB")
        assert "Licence: CC BY-SA 4.0\nCredit: Given Family, Écrit Second" in result.stderr
        assert "Warning" not in result.stderr
    assert server.asked == [RELEASES, CODES, WOLOF]
    folder = server.cache / "UD_Wolof-WTB-2.17"
    assert result.stdout.splitlines() == [str(folder / name) for name in SPLITS]
    assert {name: (folder / name).read_text("utf-8") for name in FILES} == FILES
    train, _, test = result.stdout.splitlines()
    cli("train", "dmv", train, "-o", tmp_path / "model.spm")
    assert json.loads(cli("eval", test, test, "--json").stdout)["las"] == 100


@pytest.mark.parametrize(
    "name", ["ud_wolof-wtb", "Wolof WTB", " wólof ", "UD_Wolof", "wo_wtb", "wo"]
)
def test_spellings(name, server):
    assert sp.fetch(name).name == "UD_Wolof-WTB"
    server.paths.clear()
    assert sp.fetch(name).train.read_text() == conllu("train")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["french"], "Name one of: UD_French-GSD, UD_French-PUD."),
        (["UD_Wollof-WTB"], "Did you mean UD_Wolof-WTB?"),
        (["crafts"], "Did you mean CRAFT?"),
        (["../../x"], "there is no treebank"),
        ([""], "there is no treebank"),
        (["fr_gsd", "--release", "2.16"], "no treebank 'fr_gsd' in UD 2.16"),
        (["wo", "--release", "9.9"], "The releases are: 2.16, 2.17."),
        (["wo", "--release", "../2.17"], "a release is text such as '2.17'"),
        (["fr_gsd"], "UD_French-GSD/archive/refs/tags/r2.17.tar.gz: cannot be fetched: the server"),
        (["wo", "--mirror", "file:///tmp"], "a mirror must look like"),
        (["wo", "--mirror", "http://me:secret@127.0.0.1"], "a mirror must look like"),
    ],
)
def test_refusals(arguments, message, cli, server):
    said = cli("fetch", *arguments, status=1).stderr
    assert message in said and "secret" not in said
    assert left(server) == []


def test_list_releases_and_places(cli, server, tmp_path, monkeypatch):
    assert cli("fetch", "--list").stdout.split() == ["CRAFT", *NAMES]
    assert "either" in cli("fetch", status=2).stderr
    server.paths[WOLOF.replace("2.17", "2.16")] = archive({"wo_wtb-ud-test.conllu": conllu("old")})
    result = cli("fetch", "wo", "--release", "r2.16", "--cache", tmp_path / "mine")
    assert result.stdout == f"{tmp_path}/mine/UD_Wolof-WTB-2.16/wo_wtb-ud-test.conllu\n"
    assert "no train or dev file" in result.stderr and "Licence: not stated" in result.stderr

    monkeypatch.delenv("SEMIPARSE_MIRROR")
    monkeypatch.delenv("SEMIPARSE_CACHE")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "general"))
    server.paths |= {f"/files{path}": server.paths[path] for path in (RELEASES, CODES)}
    server.paths[f"/archives{WOLOF}"] = (302, {"Location": server.url + WOLOF}, b"")
    assert sp.fetch("wo").folder == tmp_path / "general/semiparse/UD_Wolof-WTB-2.17"


def test_a_mirror_of_archives_alone(cli, server):
    server.paths = {f"/m{WOLOF}": archive(FILES)}
    cli("fetch", "UD_Wolof-WTB", "--mirror", f"{server.url}/m/")
    assert left(server) == ["UD_Wolof-WTB-2.17"]


def test_a_split_in_parts_is_joined(server):
    parts = {"b-1": conllu("c"), "a-2": conllu("b")[:-2], "a-1": conllu("a")[:-1]}
    files = {f"wo_wtb-ud-train-{part}.conllu": text for part, text in parts.items()}
    server.paths[WOLOF] = archive(files | {"not-to-release/wo_wtb-ud-dev.conllu": conllu("x")})
    treebank = sp.fetch("wo")
    assert treebank.train.read_text() == conllu("a") + conllu("b") + conllu("c")
    assert treebank.dev is None


@pytest.mark.parametrize(
    "change",
    [{"README.md": README.replace("yes", "no")}, {"wo_wtb-ud-train.conllu": conllu("_")}],
)
def test_withheld_text_is_said_every_time(change, cli, server):
    server.paths[WOLOF] = archive(FILES | change)
    assert "withheld for licence reasons" in cli("fetch", "wo").stderr
    assert "withheld for licence reasons" in cli("fetch", "wo").stderr
    assert not sp.fetch("wo").has_text


def test_a_readme_cannot_steer_the_terminal(server):
    server.paths[WOLOF] = archive(FILES | {"README.md": README.replace("4.0", "4.0\x1b[2J\x07")})
    assert sp.fetch("wo").licence == "CC BY-SA 4.0[2J"


def test_craft_has_the_running_text_of_the_official_splits(cli, server):
    def tree(word, label="S"):
        return f"( ({label} (NP (NN {word}))) )\n"

    files = {"LICENSE.txt": "The terms.", "README.md": "About."}
    for split, ids in {"train": "3\r\n1\r\n", "dev": "2\n", "test": "4"}.items():
        files[f"articles/ids/craft-ids-{split}.txt"] = ids
    others = "".join(tree("x", label) for label in ("TITLE", "HEADING", "CAPTION", "CIT"))
    for n in range(1, 6):
        files[f"structural-annotation/treebank/penn/{n}.tree"] = f"{others}\n{tree(n).strip()}"
    server.paths[CRAFT] = archive({k: v for k, v in files.items() if not k.endswith("4.tree")})
    assert "penn/4.tree" in cli("fetch", "craft", status=1).stderr
    assert left(server) == []
    server.paths[CRAFT] = archive(files)
    assert "CC BY 3.0" in cli("fetch", "Craft").stderr
    texts = [path.read_text() for path in sp.fetch("CRAFT").files.values()]
    assert texts == [tree(3) + tree(1), tree(2), tree(4)]
    assert server.asked == [CRAFT, CRAFT]


def test_an_archive_writes_only_its_treebank(server, tmp_path):
    outside = tmp_path / "outside"
    outside.write_text("mine")
    links = [tarfile.TarInfo("top/LICENSE.txt"), tarfile.TarInfo("top/README.md")]
    for link, kind in zip(links, [tarfile.SYMTYPE, tarfile.LNKTYPE], strict=True):
        link.type, link.linkname = kind, str(outside)
    strays = dict.fromkeys([str(outside), "../../outside", "../../../outside", "x/../../y"], "no")
    server.paths[WOLOF] = archive(SPLITS | strays, *links)
    sp.fetch("wo")
    assert outside.read_text() == "mine"
    written = {path.name for path in tmp_path.rglob("*") if not path.is_dir()}
    assert written == {*SPLITS, "outside", "fetched.json", "UD-2.17.json"}


WHOLE = archive(FILES | {"stats.xml": random.Random(0).randbytes(300_000)})


@pytest.mark.parametrize(
    ("path", "answer", "message"),
    [
        (WOLOF, WHOLE[:200_000], "broke off"),
        (WOLOF, (200, {"Content-Length": len(WHOLE)}, WHOLE[:-4]), "broke off"),
        (WOLOF, WHOLE[:9000] + bytes(10) + WHOLE[9010:], "damaged"),
        (WOLOF, b"<html>Log in</html>", "not a .tar.gz archive"),
        (WOLOF, b"", "not a .tar.gz archive"),
        (WOLOF, gzip.compress(b"text" * 1000), "not a .tar.gz archive"),
        (WOLOF, archive(FILES | {"x" * 1_000_000: ""}), "damaged"),
        (WOLOF, archive({"README.md": README}), "no train, dev or test file"),
        (WOLOF, (503, {}, b""), "503 Service Unavailable"),
        (WOLOF, (302, {"Location": WOLOF}, b""), "302"),
        (WOLOF, (302, {"Location": "file:///nowhere"}, b""), "302"),
        (WOLOF, lambda: None, "no proper answer"),
        (RELEASES, b"[]", "not UD's list"),
        (CODES, (200, {"Content-Length": 99}, b"Wolof:"), "broke off"),
    ],
    ids=lambda value: value[-20:] if isinstance(value, str) else "",
)
def test_a_failed_download_leaves_nothing(path, answer, message, cli, server):
    good, server.paths[path] = server.paths[path], answer
    said = cli("fetch", "wo", status=1).stderr
    assert f"{server.url}{path}: cannot be fetched" in said and message in said
    assert left(server) == []
    server.paths[path] = good
    cli("fetch", "wo")


@pytest.mark.parametrize(
    ("limit", "value", "content", "message"),
    [
        ("MAX_ARCHIVE", 5000, WHOLE, "limit of 5,000 bytes"),
        ("MAX_ARCHIVE", 100_000, archive({"zeros": bytes(200_000)}), "unpacked, it is over"),
        ("MAX_MEMBERS", 3, WHOLE, "limit of 3 files"),
        ("MAX_FILE", 50, WHOLE, "limit of 50 bytes"),
    ],
    ids=["packed", "unpacked", "files", "list"],
)
def test_limits(limit, value, content, message, cli, server, monkeypatch):
    monkeypatch.setattr(download, limit, value)
    server.paths[WOLOF] = content
    assert message in cli("fetch", "wo", status=1).stderr
    assert left(server) == []


def test_silence_an_interruption_and_an_unwritable_cache(cli, server, monkeypatch, file):
    def interrupt(count):
        if count > 100_000:
            raise KeyboardInterrupt

    server.paths[WOLOF] = WHOLE
    with pytest.raises(KeyboardInterrupt):
        sp.fetch("wo", on_progress=interrupt)
    over = threading.Event()
    server.paths[WOLOF] = over.wait
    monkeypatch.setattr(download, "PATIENCE", 0.05)
    try:
        assert "timed out" in cli("fetch", "wo", status=1).stderr
    finally:
        over.set()
    assert left(server) == []
    assert "cannot be written" in cli("fetch", "craft", "--cache", file("f", ""), status=1).stderr


def test_the_cache_mends_itself_and_keeps_edits(cli, server):
    with ThreadPoolExecutor(3) as pool:
        (treebank,) = set(pool.map(sp.fetch, ["wo"] * 3))
    treebank.train.write_text(conllu("edited"))
    assert "train.conllu is not as it was fetched" in cli("fetch", "wo").stderr
    treebank.dev.unlink()
    assert sp.fetch("wo") == treebank and treebank.dev.read_text() == conllu("dev")
    for record in (treebank.folder / "fetched.json", server.cache / "UD-2.17.json"):
        record.write_text("[")
    assert sp.fetch("wo") == treebank
    assert treebank.train.read_text() == conllu("edited")
    assert left(server) == [treebank.folder.name]

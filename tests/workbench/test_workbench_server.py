import http.client
import json
import logging
import os
import random
import signal
import sqlite3
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from benches import Person, desk_at, make, toy_trees, until

import semiparse as sp
from semiparse.workbench.access import Gate, issue_token, revoke_token
from semiparse.workbench.app import MAX_REQUEST, create_app
from semiparse.workbench.server import Server
from semiparse.workbench.store import Connection

TEXT = [f"word{n} and more" for n in range(60)]
posix = pytest.mark.skipif(os.name != "posix", reason="needs fork and signals")


def call(port, path, body=None, **headers):
    """The status and the JSON of a request to a server of the test's own."""
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=60)
    try:
        method, text = ("GET", None) if body is None else ("POST", json.dumps(body))
        connection.request(
            method, f"/api/{path}", text, {"Content-Type": "application/json"} | headers
        )
        response = connection.getresponse()
        return response.status, json.load(response)
    finally:
        connection.close()


def edit_of(view, action, **given):
    return {"id": view["id"], "revision": view["revision"], "action": action, "given": given}


@pytest.fixture
def desk(tmp_path):
    with desk_at(make(tmp_path, TEXT)) as desk:
        yield desk


def client_of(desk, gate=None):
    return create_app(desk, gate or Gate(), "anna", dict).test_client()


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "127.0.0.1:8765", "Origin": "http://127.0.0.1:8765"}, 200),
        ({"Host": "[::1]:8765"}, 200),
        ({"Host": "other.example"}, 403),
        ({"Host": "localhost.other.example"}, 403),
        ({"Host": "other.example@localhost"}, 403),
        ({"Host": "192.0.2.1"}, 403),
        ({"Origin": "http://other.example"}, 403),
        ({"Origin": "http://localhost:9"}, 403),
        ({"Origin": "null"}, 403),
        ({"Sec-Fetch-Site": "cross-site"}, 403),
        ({"X-Annotator": "%3Cscript%3E"}, 422),
        ({"X-Annotator": "imported"}, 422),
    ],
)
def test_foreign_hosts_and_origins_are_refused(desk, headers, status):
    assert client_of(desk).post("/api/next", json={}, headers=headers).status_code == status


def test_the_page_has_a_strict_policy_and_bad_requests_a_clear_answer(desk):
    client = client_of(desk)
    with client.get("/") as page:
        policy = page.headers["Content-Security-Policy"]
    assert "default-src 'none'" in policy and "unsafe" not in policy
    assert client.get("/", headers={"Host": "other.example"}).status_code == 403
    assert client.get("/page/../schema.sql").status_code == 404
    assert client.post("/api/next", data="{}", content_type="text/plain").status_code == 415
    assert client.post("/api/text", json={"text": "a " * MAX_REQUEST}).status_code == 413
    for body in ("[", "[]", '{"id": "1"}', '{"id": 1e99}', f'{{"id": {10**30}}}', "[" * 100_000):
        assert (
            client.post("/api/open", data=body, content_type="application/json").status_code == 400
        )
    assert client.post("/api/open", json={"id": 999}).status_code == 422
    assert client.post("/api/text", json={"text": "It rains. We stay."}).json == {"added": 2}


@pytest.mark.parametrize("gate", [Gate("0.0.0.0"), Gate(url="https://trees.example")])
def test_beyond_loopback_each_annotator_needs_a_token(desk, gate, caplog):
    caplog.set_level(logging.DEBUG)
    client, token = client_of(desk, gate), issue_token(desk.store, "ben")
    assert token.encode() not in b"".join(map(Path.read_bytes, desk.store.folder.glob("*.sql*")))

    def ask(token, **headers):
        return client.get("/api/workbench", headers={"Authorization": f"Bearer {token}", **headers})

    assert [ask(wrong).status_code for wrong in ("", token[1:])] == [401, 401]
    assert ask(token, **{"X-Annotator": "anna"}).json["annotator"] == "ben"
    public = {"Host": "trees.example", "Origin": "https://trees.example"}
    assert ask(token, **public).status_code == (200 if gate.url else 403)
    revoke_token(desk.store, "ben")
    assert ask(token).status_code == 401 and token not in caplog.text


def test_annotate_wants_tokens_first_and_the_folder_to_itself(cli, tmp_path):
    make(tmp_path, TEXT)
    refused = cli("annotate", tmp_path, "--url", "https://trees.example", "--port", 0, status=1)
    assert "--invite NAME" in refused.stderr
    name, token = cli("annotate", tmp_path, "--invite", "Ana María").stdout.strip().split("\t")
    with Server(tmp_path, port=0, url="https://trees.example", retrain=False) as server:
        assert (
            call(server.port, "workbench", Authorization=f"Bearer {token}")[1]["annotator"] == name
        )
        assert "served already" in cli("annotate", tmp_path, "--port", 0, status=1).stderr
    assert sorted(path.name for path in tmp_path.glob("*.sql*")) == ["workbench.sqlite"]


def test_a_save_that_fails_is_reported_and_changes_nothing(desk, monkeypatch):
    client, insert = client_of(desk), Connection.insert
    view = client.post("/api/next", json={}).json["sentence"]

    def full(db, table, **cells):
        if table == "annotations":
            raise sqlite3.OperationalError("database or disk is full")
        return insert(db, table, **cells)

    with monkeypatch.context() as patch:
        patch.setattr(Connection, "insert", full)
        response = client.post("/api/edit", json=edit_of(view, "skip"))
    assert response.status_code == 500 and "disk is full" in response.json["error"]
    assert client.post("/api/next", json={}).json["sentence"] == view


def test_ten_annotators_at_once_lose_nothing(tmp_path):
    def work(name):
        done = []
        while view := call(server.port, "next", {}, **{"X-Annotator": name})[1]["sentence"]:
            edits = [("tag", {"word": word, "tag": name}) for word in (1, 2, 3)]
            for action, given in [
                *edits,
                ("add", {"start": 0, "end": 3, "label": "S"}),
                ("accept", {}),
            ]:
                code, answer = call(
                    server.port, "edit", edit_of(view, action, **given), **{"X-Annotator": name}
                )
                assert code == 200, answer
                view = answer["sentence"]
            done.append((view["words"][0]["form"], name))
        return done

    make(tmp_path, TEXT, "constituency")
    with Server(tmp_path, port=0, retrain=False) as server, ThreadPoolExecutor(10) as pool:
        done = [pair for pairs in pool.map(work, [f"P{n}" for n in range(10)]) for pair in pairs]
    sp.export(tmp_path, tmp_path / "out", jobs=1)
    trees = list(sp.read(tmp_path / "out/train.mrg"))
    assert sorted(done) == sorted((tree.words[0], tree.tags[2]) for tree in trees)
    assert len(done) == 60 and len({name for _, name in done}) > 5


@posix
def test_an_acknowledged_edit_survives_a_hundred_kills(tmp_path):
    """Each server is forked from a process that has done the imports, so that a life is cheap."""
    script = f"""if True:
        import os, sys, threading, waitress.server, semiparse.workbench.app
        from semiparse.workbench.server import Server
        for _ in sys.stdin:
            if not (child := os.fork()):
                with Server({str(make(tmp_path, TEXT))!r}, port=0, retrain=False) as server:
                    print(os.getpid(), server.port, flush=True)
                    threading.Event().wait(60)
                os._exit(1)
            os.waitpid(child, 0)
    """
    rng, acknowledged, count = random.Random(0), {}, 0
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", script], **pipes) as parent:
        for _ in range(100):
            print(file=parent.stdin, flush=True)
            pid, port = map(int, parent.stdout.readline().split())
            view = call(port, "next", {})[1]["sentence"]
            killer = threading.Timer(rng.uniform(0, 0.03), os.kill, [pid, signal.SIGKILL])
            killer.start()
            lemmas = ["_", *acknowledged.values()][-1], str(count)  # the last may have been saved
            assert view["words"][0]["lemma"] in lemmas
            with pytest.raises((OSError, http.client.HTTPException)):
                while True:
                    count += 1
                    given = {"word": 1, "form": "a", "lemma": str(count), "xpos": "", "feats": ""}
                    view = call(port, "edit", edit_of(view, "describe", **given))[1]["sentence"]
                    acknowledged[view["revision"]] = str(count)
            killer.join()
            if view["words"][0]["lemma"] != "_":
                acknowledged[view["revision"]] = view["words"][0]["lemma"]
    with sqlite3.connect(tmp_path / "workbench.sqlite") as db:
        assert db.execute("PRAGMA integrity_check").fetchone() == ("ok",)
        stored = dict(db.execute("SELECT id, json_extract(draft, '$.words[0][4]') FROM edits"))
    assert len(acknowledged) > 20 and acknowledged.items() <= stored.items()


@posix
def test_the_trainer_learns_in_the_background_and_is_restarted(tmp_path):
    make(
        tmp_path,
        [tree.bare() for tree in toy_trees("constituency", 9)],
        "constituency",
        models="pcfg",
    )
    with Server(tmp_path, port=0) as server:
        first = until(lambda: server.supervisor.process)
        first.kill()
        failure = until(lambda: call(server.port, "state")[1]["training"]["failure"])
        assert "signal 9" in failure
        anna = Person(server.desk)
        anna.next()
        accepted = anna.annotate()
        until(lambda: call(server.port, "state")[1]["models"])
        until(lambda: not call(server.port, "state")[1]["training"]["failure"])
        trainer = server.supervisor.process
        assert os.getpriority(os.PRIO_PROCESS, trainer.pid) == 19
        assert anna.open(accepted["id"]) == accepted and anna.next()["marks"]
    assert trainer.poll() is not None


@posix
def test_the_trainer_dies_with_a_killed_server(tmp_path):
    command = [sys.executable, "-m", "semiparse", "annotate", make(tmp_path, TEXT), "--no-browser"]
    with subprocess.Popen([*command, "--port", "0"], stderr=subprocess.PIPE, text=True) as server:
        try:
            line = server.stderr.readline()
            port = int(line.partition("http://127.0.0.1:")[2].partition("/")[0])
            until(lambda: call(port, "state")[1]["training"]["doing"] == "idle")
        finally:
            server.kill()
        # The trainer shares this pipe, so it ends only when both have.
        assert server.communicate(timeout=30)[1] == ""

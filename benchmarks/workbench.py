"""How long an annotator waits while the trainer is at work, with a pool of 100,000 sentences."""

import http.client
import itertools
import json
import random
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import numpy as np
from common import QUICK, SEMIPARSE, cost, craft, note, row, table, ud

import semiparse as sp

POOL, SENTENCES = (500, 3) if QUICK else (100_000, 100)
LONGEST, CORRECTIONS, PAUSE = 40, 2, 0.1


def write_pool(treebank: Path, path: Path) -> None:
    """A treebank's sentences over and over, each time with one word changed at random."""
    sentences = [tree.words for tree in sp.read(treebank) if 3 < len(tree) <= LONGEST]
    rng, pool = random.Random(0), set()
    for words in itertools.cycle(sentences):
        at = rng.randrange(len(words))
        pool.add(" ".join([*words[:at], rng.choice(rng.choice(sentences)), *words[at + 1 :]]))
        if len(pool) == POOL:
            break
    path.write_text("\n".join(sorted(pool)), encoding="utf-8")


def correction(view: dict, formalism: str, rng: random.Random) -> tuple[str, dict]:
    """An edit that goes against the suggestion."""
    n = len(view["words"])
    if formalism == "dependency":
        word, head = rng.sample(range(1, n + 1), 2)
        return "attach", {"word": word, "head": head, "force": True}
    start, end = sorted(rng.sample(range(n + 1), 2))
    return "add", {"start": start, "end": end, "label": "NP", "force": True}


def annotate(port: int, formalism: str) -> dict[str, list[float]]:
    """The milliseconds of each kind of request, of those made while the trainer was busy."""
    connection = http.client.HTTPConnection("127.0.0.1", port)
    waits, rng = defaultdict(list), random.Random(0)

    def call(path: str, body: dict | None = None) -> dict:
        method, text = ("GET", None) if body is None else ("POST", json.dumps(body))
        connection.request(method, f"/api/{path}", text, {"Content-Type": "application/json"})
        return json.load(connection.getresponse())

    def timed(kind: str, path: str, body: dict) -> dict:
        time.sleep(PAUSE)
        busy = call("state")["training"]["doing"] in ("training", "choosing", "checking")
        start = time.perf_counter()
        view = call(path, body)["sentence"]
        assert not view["warning"], view["warning"]
        if (busy or QUICK) and view["split"] == "train":
            waits[kind].append(1000 * (time.perf_counter() - start))
        return view

    def edit(kind: str, view: dict, action: str, given: dict) -> dict:
        what = {"id": view["id"], "revision": view["revision"], "action": action, "given": given}
        return timed(kind, "edit", what)

    while len(waits["next sentence"]) < SENTENCES:
        view = timed("next sentence", "next", {})
        for _ in range(CORRECTIONS):
            view = edit("correction and reparse", view, *correction(view, formalism, rng))
        edit("accept", view, "unfinished" if view["lacking"] else "accept", {})
    return waits


def main() -> None:
    table("model", "request", "median, ms", "95th percentile, ms")
    notes = []
    for model, formalism, seeds, text in [
        ("arc", "dependency", ud("en_ewt", "train-500"), ud("en_ewt", "train")),
        ("collins", "constituency", craft() / "train-500.mrg", craft() / "train.mrg"),
    ]:
        if sys.argv[1:] and formalism not in sys.argv:
            continue
        with tempfile.TemporaryDirectory() as scratch:
            write_pool(text, pool := Path(scratch, "pool.txt"))
            made = cost(
                *SEMIPARSE, "init", scratch, pool, "--tokenized", "--labelled", seeds, "--jobs", 1
            )
            command = [*SEMIPARSE, "annotate", scratch, "--no-browser", "--port", "0"]
            with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
                try:
                    address = server.stderr.readline().partition("127.0.0.1:")[2]
                    waits = annotate(int(address.partition("/")[0]), formalism)
                finally:
                    server.terminate()
            models = len(sp.status(scratch).curve) - 1
        for kind in "next sentence", "correction and reparse":
            row(f"`{model}`", kind, *map(round, np.percentile(waits[kind], [50, 95])))
        notes.append(
            f"With `{model}`, `init` took {made.cpu:.0f} CPU seconds and {made.megabytes:.0f} MB, "
            f"and {models} new models were put to work during the sitting."
        )
    note("\n".join(notes))


if __name__ == "__main__":
    main()

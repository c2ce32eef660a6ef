"""Tries the semiparse that is installed for this Python, as a new user would.

Usage: python try_installed.py CHECKOUT
"""

import importlib
import importlib.metadata
import json
import platform
import re
import signal
import subprocess
import sys
import tempfile
import threading
import time
import urllib.request
from pathlib import Path

import semiparse
from semiparse.core.chart import _dense_baseline, processor
from semiparse.core.toy_treebank import generate

PROGRAM = Path(sys.executable).with_name("semiparse")
PATIENCE = 300  # seconds
NOT_SOURCES = (".c", ".so", ".pyc")


def require(holds: object, fault: str) -> None:
    if not holds:
        sys.exit(f"The installation is faulty: {fault}")


def try_files(checkout: Path) -> None:
    require(not Path(semiparse.__file__).is_relative_to(checkout), "the checkout hides it")
    installed = {Path(file) for file in importlib.metadata.files("semiparse")}
    sources = {
        path.relative_to(checkout)
        for path in (checkout / "semiparse").rglob("*")
        if path.is_file() and path.suffix not in NOT_SOURCES and not path.name.startswith(".")
    }
    require(sources <= installed, f"it lacks {sorted(map(str, sources - installed))}")
    require(not any(path.suffix == ".c" for path in installed), "it holds generated C")
    compiled = [path for path in installed if path.suffix == ".so" and path.parts[0] == "semiparse"]
    for path in compiled:
        stub = path.with_name(path.name.partition(".")[0] + ".pyi")
        require(stub in installed, f"it lacks {stub}")
    print(f"{len(sources)} source files and {len(compiled)} compiled modules, each with a stub")


def try_kernels(checkout: Path) -> None:
    has = _dense_baseline.processor()
    x86 = platform.machine() == "x86_64"
    for source in (checkout / "semiparse").rglob("*.pyx"):
        vectors = source.stem.rpartition("_")[2]
        name = ".".join(source.relative_to(checkout).with_suffix("").parts)
        if has.get(vectors, True):
            importlib.import_module(name)
        elif x86:
            require(importlib.util.find_spec(name), f"{name} was not built")
    fastest, used = next(name for name in has if has[name]), processor.instruction_set()
    require(used == fastest, f"it uses the {used} kernels, and the processor has {fastest}")
    print(f"The {used} kernels are in use")


def run(*arguments: str, folder: Path) -> None:
    done = subprocess.run([PROGRAM, *arguments], cwd=folder, capture_output=True, text=True)
    require(done.returncode == 0, f"{' '.join(arguments)} failed:\n{done.stderr}")
    print("semiparse", *arguments)


def try_commands(folder: Path) -> None:
    run("demo", folder=folder)
    require((folder / "semiparse-demo/report.html").is_file(), "the demo wrote no report")
    run("list-plugins", folder=folder)
    run("new-plugin", "trial", "--kind", "scorer", folder=folder)


def try_workbench(folder: Path) -> None:
    trees = list(generate(60))
    semiparse.write(trees[:30], folder / "seed.mrg")
    semiparse.write(trees[30:], folder / "text.txt")
    run("convert", "seed.mrg", "seed.conllu", folder=folder)
    run("init", "bench", "text.txt", "--tokenized", "--labelled", "seed.conllu", folder=folder)
    command = [PROGRAM, "annotate", "bench", "--port", "0", "--no-browser"]
    with subprocess.Popen(command, cwd=folder, stderr=subprocess.PIPE, text=True) as server:
        watchdog = threading.Timer(PATIENCE, server.kill)
        watchdog.start()
        try:
            addresses = (re.search(r"http://127\.0\.0\.1:\d+", line) for line in server.stderr)
            address = next(filter(None, addresses), None)
            require(address, "the workbench did not start")
            try_page(address[0])
        finally:
            server.send_signal(signal.SIGTERM)
            server.wait()
            watchdog.cancel()


def try_page(address: str) -> None:
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def ask(path: str, body: bytes | None = None) -> str:
        headers = {"Content-Type": "application/json"}
        with opener.open(urllib.request.Request(f"{address}/{path}", body, headers)) as response:
            return response.read().decode()

    links = re.findall(r'(?:src|href)="([^"#:]+)"', ask(""))
    require(links and all(ask(link.lstrip("/")) for link in links), "the page is incomplete")
    while not json.loads(ask("api/state"))["models"]:  # the watchdog ends this wait
        time.sleep(0.5)
    require(json.loads(ask("api/next", b"{}"))["sentence"], "the workbench offers no sentence")
    print("The workbench serves its page, trains a model and offers a sentence")


if __name__ == "__main__":
    checkout = Path(sys.argv[1]).resolve()
    try_files(checkout)
    try_kernels(checkout)
    with tempfile.TemporaryDirectory() as scratch:
        try_commands(Path(scratch))
        try_workbench(Path(scratch))

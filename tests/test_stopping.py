"""Ctrl-C and a full disk, in real processes."""

import contextlib
import errno
import os
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest

import semiparse as sp
from semiparse.core.parallel import ordered_map

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs signals and /dev/full")

MODEL = Path(__file__).with_name("stored") / "format-1-dmv.spm"
TEXT = "the/DET boat/NOUN sank/VERB ./PUNCT\n"
PLAN = """
seeds = [1, 2]
data = {pool = "pool.mrg", test = "test.mrg", labelled = "seed.mrg"}
strategies.own = {loop = "sample-selection", models = ["pcfg"], rounds = 2, batch = 3}
"""
LOOPS = {
    "learn": "learn sample-selection --model pcfg --labelled seed.mrg --pool pool.mrg "
    "--test test.mrg --rounds 2 --batch 3",
    "run": "run plan.toml",
}

# The parser becomes a call that, like a kernel, frees the GIL and ignores signals for minutes.
STUCK = """
import hashlib, sys, tempfile
from semiparse.cli import main
from semiparse.plugins.dmv.parser import SplitHead

calls, parse = [], SplitHead.parse
def stuck(*arguments):
    calls.append(1)
    if len(calls) == 2:
        with tempfile.TemporaryDirectory(dir="."):
            print("stuck", flush=True)
            hashlib.pbkdf2_hmac("sha512", b"", b"", 2**31 - 1)
    return parse(*arguments)
SplitHead.parse = stuck
main()
"""
# The same, with the model of round 1 half written.
STUCK_WRITING = """
import hashlib, os
from semiparse.cli import main

sync = os.fsync
def stuck(file):
    if "pcfg-1.spm" in os.readlink(f"/proc/self/fd/{file}"):
        os.write(1, b"stuck\\n")
        hashlib.pbkdf2_hmac("sha512", b"", b"", 2**31 - 1)
    sync(file)
os.fsync = stuck
main()
"""
# As NumPy does when its import is interrupted.
DISGUISED = """
import time
from semiparse.cli import main
from semiparse.core.formats import checking

def check(*arguments, **keywords):
    try:
        print("stuck", flush=True)
        while True:
            time.sleep(0.01)
    except KeyboardInterrupt as error:
        raise ImportError from error
checking.check = check
main()
"""
STUCK_IN_INIT = """
import hashlib
from semiparse.cli import main
from semiparse.workbench.coach import Coach

def stuck(self):
    print("stuck", flush=True)
    hashlib.pbkdf2_hmac("sha512", b"", b"", 2**31 - 1)
Coach.catch_up = stuck
main()
"""
SMALL_DISK = """
import resource
from semiparse.cli import main
resource.setrlimit(resource.RLIMIT_FSIZE, (500, 500))
main()
"""


def stop(script, *arguments, folder, by=signal.SIGINT):
    with subprocess.Popen(
        [sys.executable, "-c", script, *arguments],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        cwd=folder,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            assert process.stdout.readline() == b"stuck\n"
            with pytest.raises(subprocess.TimeoutExpired):
                process.wait(0.2)
            process.send_signal(by)
            said = process.communicate(timeout=30)[1]
        finally:
            process.kill()
    assert process.returncode == 128 + by
    assert said.endswith(b"\nAborted!\n") and said.count(b"Aborted") == 1
    assert b"Traceback" not in said


@pytest.mark.parametrize(
    ("jobs", "by"), [("1", signal.SIGINT), ("2", signal.SIGINT), ("1", signal.SIGTERM)]
)
def test_ctrl_c_does_not_wait_for_a_kernel(file, tmp_path, jobs, by):
    text, out = file("t.tagged", TEXT * 200), file("out.conllu", "old")
    stop(STUCK, "parse", MODEL, text, "-o", out, "--jobs", jobs, folder=tmp_path, by=by)
    assert out.read_text() == "old" and set(tmp_path.iterdir()) == {text, out}


def test_an_interrupt_that_becomes_another_error(file, tmp_path):
    stop(DISGUISED, "check", file("t.tagged", TEXT), folder=tmp_path)


def test_a_stopped_init_leaves_nothing(file, tmp_path):
    text = file("t.tagged", TEXT)
    stop(STUCK_IN_INIT, "init", ".", text, folder=tmp_path)
    assert list(tmp_path.iterdir()) == [text]


@pytest.fixture(params=LOOPS)
def loop(request, toy, file, tmp_path, monkeypatch):
    """The arguments of a command that goes on from its folder, but for that folder."""
    for name, trees in {"seed": toy[:20], "pool": toy[20:60], "test": toy[60:70]}.items():
        sp.write(trees, tmp_path / f"{name}.mrg")
    file("plan.toml", PLAN)
    monkeypatch.chdir(tmp_path)
    return [*LOOPS[request.param].split(), "--jobs", "2", "-o"]


def results(folder):
    """The name of every file, with the content of those that hold no timings."""
    return {
        path.relative_to(folder): path.suffix in (".spm", ".mrg") and path.read_bytes()
        for path in Path(folder).rglob("*")
    }


def test_a_stopped_loop_goes_on(loop, cli, tmp_path):
    stop(STUCK_WRITING, *loop, "broken", folder=tmp_path)
    assert not list(tmp_path.rglob("*.tmp"))
    for folder in ("whole", "broken"):
        cli(*loop, folder)
    assert results("broken") == results("whole")


def test_a_loop_goes_on_once_the_disk_has_room(loop, cli, monkeypatch):
    def full(descriptor):
        if "round-1.json" in str(Path(f"/proc/self/fd/{descriptor}").readlink()):
            raise OSError(errno.ENOSPC, "No space left")

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", full)
        assert "cannot be written: No space left" in cli(*loop, "broken", status=1).stderr
    assert not list(Path().rglob("*.tmp"))
    for folder in ("whole", "broken"):
        cli(*loop, folder)
    assert results("broken") == results("whole")


@pytest.mark.parametrize("loop", ["run"], indirect=True)
def test_ctrl_c_reaches_the_threads_of_a_python_call(loop, monkeypatch):
    both, interrupted = threading.Barrier(2), []

    def endless(self):
        try:
            if both.wait(30) == 0:
                signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
            for _ in range(3000):
                time.sleep(0.01)
        except KeyboardInterrupt:
            interrupted.append(self.seed)
        raise RuntimeError

    monkeypatch.setattr(sp.Loop, "step", endless)
    with contextlib.ExitStack() as stack, pytest.raises(KeyboardInterrupt):
        earlier = signal.signal(signal.SIGINT, signal.default_int_handler)
        stack.callback(signal.signal, signal.SIGINT, earlier)
        sp.run_experiment("plan.toml", "out", jobs=2)
    assert sorted(interrupted) == [1, 2]


def test_unread_results_may_be_collected_by_their_own_thread():
    abandoned, closed = threading.Event(), threading.Event()

    def work(item):
        if item == 2:
            abandoned.wait(30)
            found.close()
            closed.set()

    found = ordered_map(work, range(3), 2)
    next(found), next(found)
    abandoned.set()
    assert closed.wait(30)


def test_a_read_only_disk(toy, tmp_path, monkeypatch):
    def refuse(*arguments, **keywords):
        raise OSError(errno.EROFS, "Read-only file system")

    with monkeypatch.context() as patch, pytest.raises(sp.SemiparseError, match="Read-only"):
        for name in ("open", "unlink"):
            patch.setattr(Path, name, refuse)
        sp.write(toy[:1], tmp_path / "out.mrg")


def one_line_of_error(*arguments, **keywords):
    result = subprocess.run(
        [sys.executable, *arguments], stderr=subprocess.PIPE, text=True, check=False, **keywords
    )
    assert result.returncode == 1 and result.stderr.count("\n") == 1, result.stderr
    return result.stderr


@pytest.mark.parametrize("arguments", [["--help"], ["list-plugins"], ["parse", MODEL, "t.tagged"]])
def test_a_full_standard_output(file, tmp_path, arguments, monkeypatch):
    monkeypatch.delenv("PYTHONUNBUFFERED", raising=False)
    file("t.tagged", TEXT)
    with Path("/dev/full").open("w") as full:
        said = one_line_of_error("-m", "semiparse", *arguments, stdout=full, cwd=tmp_path)
    assert "cannot be written: No space left" in said


@pytest.mark.parametrize(
    ("arguments", "name"), [(["parse", MODEL], "o.conllu.gz"), (["induce", "--no-report"], "o.spm")]
)
def test_a_full_disk_keeps_the_old_file(file, tmp_path, arguments, name):
    text, out = file("t.tagged", TEXT * 2000), file(name, "old")
    result = subprocess.run(
        [sys.executable, "-B", "-c", SMALL_DISK, *arguments, text, "-o", out],
        capture_output=True,
        text=True,
        check=False,
    )
    assert result.stderr.endswith(f"{name}: cannot be written: File too large\n")
    assert "Traceback" not in result.stderr and result.returncode == 1
    assert out.read_text() == "old" and set(tmp_path.iterdir()) == {text, out}


def test_a_backup_on_a_full_disk_names_its_target(file, tmp_path):
    sp.init(tmp_path / "bench", file("t.tagged", TEXT))
    script = SMALL_DISK.replace("500", "33000")  # room for the source's index of its log
    said = one_line_of_error(
        "-B", "-c", script, "export", "bench", "--backup", "to/b", cwd=tmp_path
    )
    assert "to/b: cannot be written" in said and not list((tmp_path / "to").iterdir())

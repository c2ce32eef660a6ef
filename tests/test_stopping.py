"""Ctrl-C and a full disk, in real processes."""

import signal
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs signals and /dev/full")

MODEL = Path(__file__).with_name("stored") / "format-1-dmv.spm"
TEXT = "the/DET boat/NOUN sank/VERB ./PUNCT\n"

# The parser becomes a call that, like a kernel, frees the GIL and ignores signals for minutes.
STUCK = """
import hashlib, sys
from semiparse.cli import main
from semiparse.plugins.dmv.parser import SplitHead

calls, parse = [], SplitHead.parse
def stuck(*arguments):
    calls.append(1)
    if len(calls) == 2:
        print("stuck", flush=True)
        hashlib.pbkdf2_hmac("sha512", b"", b"", 2**31 - 1)
    return parse(*arguments)
SplitHead.parse = stuck
main()
"""
SMALL_DISK = """
import resource
from semiparse.cli import main
resource.setrlimit(resource.RLIMIT_FSIZE, (500, 500))
main()
"""


@pytest.mark.parametrize("jobs", ["1", "2"])
def test_ctrl_c_does_not_wait_for_a_kernel(file, tmp_path, jobs):
    text, out = file("t.tagged", TEXT * 200), file("out.conllu", "old")
    with subprocess.Popen(
        [sys.executable, "-c", STUCK, "parse", MODEL, text, "-o", out, "--jobs", jobs],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            assert process.stdout.readline() == b"stuck\n"
            with pytest.raises(subprocess.TimeoutExpired):
                process.wait(0.2)
            process.send_signal(signal.SIGINT)
            said = process.communicate(timeout=30)[1]
        finally:
            process.kill()
    assert (process.returncode, said.strip()) == (1, b"Aborted!")
    assert out.read_text() == "old" and set(tmp_path.iterdir()) == {text, out}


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

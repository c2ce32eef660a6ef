"""Reading lines of text, and writing files whole or not at all. ``-`` is a standard stream."""

from __future__ import annotations

import contextlib
import gzip
import io
import os
import re
import shutil
import sys
import tempfile
import tomllib
import zlib
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import IO, Any, TextIO, cast

from semiparse.core.errors import InputError, Place, SemiparseError

StrPath = str | os.PathLike[str]

MAX_LINE = 100_000_000

_KEY_PART = r"""[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+"""
_TOML_LIMITS = {
    "this key is over the limit of 100 parts": rf"(?m)(?:^|[\[{{,])(?:{_KEY_PART}\.){{100}}",
    "this number is over the limit of 500 digits": r"(?m)(?:^|[\[=,])[ \t]*+[+-]?[0-9]\w{500}",
}
"""The time that `tomllib` takes grows with the square of either."""

_unfinished: set[Path] = set()


def display_name(path: StrPath) -> str:
    """How messages name a file."""
    return "standard input" if str(path) == "-" else str(path)


def output_name(path: StrPath) -> str:
    """How messages name a file that is being written."""
    return "standard output" if str(path) == "-" else str(path)


def extension_of(path: StrPath) -> str:
    """The extension in lower case, not counting .gz."""
    return Path(os.fspath(path).lower().removesuffix(".gz")).suffix


def read_lines(path: StrPath) -> Iterator[str]:
    """The lines of a UTF-8 file, gzipped or not, without their endings (LF, CR LF or CR)."""
    name = display_name(path)
    number = 0
    try:
        with contextlib.ExitStack() as stack:
            raw: IO[bytes] | gzip.GzipFile
            if str(path) == "-":
                raw = sys.stdin.buffer
            else:
                raw = stack.enter_context(Path(path).open("rb"))
                if str(path).lower().endswith(".gz"):
                    raw = stack.enter_context(gzip.GzipFile(fileobj=raw))
            # Bad bytes become lone surrogates, so that the error can name their line.
            text = io.TextIOWrapper(raw, encoding="utf-8-sig", errors="surrogateescape")
            stack.callback(text.detach)
            for number, line in enumerate(iter(partial(text.readline, MAX_LINE + 1), ""), 1):
                if len(line) > MAX_LINE:
                    cause = f"this line is over the limit of {MAX_LINE:,} characters"
                    raise InputError(cause, Place(name, number))
                if not line.isascii():
                    line.encode()
                    line = line.removeprefix("\ufeff")  # left by joining files that had one
                if "\0" in line:
                    raise InputError(_NOT_UTF8, Place(name, number))
                yield line.removesuffix("\n")
    except UnicodeError:
        raise InputError(_NOT_UTF8, Place(name, number)) from None
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"cannot be read: {reason(error)}", Place(name)) from None


_NOT_UTF8 = "this is not UTF-8 text; save the file as UTF-8"


def read_text(path: StrPath) -> str:
    """A whole small file."""
    return "".join(f"{line}\n" for line in read_lines(path))


def read_toml(path: StrPath) -> dict[str, Any]:
    """The table in a TOML file."""
    return parse_toml(read_text(path), display_name(path))


def parse_toml(text: str, file: str) -> dict[str, Any]:
    """The table in the text of a TOML file."""
    for limit, pattern in _TOML_LIMITS.items():
        if over := re.search(pattern, text):
            raise InputError(limit, Place(file, text.count("\n", 0, over.end()) + 1))
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        at = re.fullmatch(r"(.*) \(at line (\d+), (column \d+)\)", str(error))
        cause, line = (f"{at[1]} ({at[3]})", int(at[2])) if at else (error, text.count("\n"))
        raise InputError(f"this is not TOML: {cause}", Place(file, line)) from None
    except RecursionError:
        raise InputError("its lists are nested too deeply", Place(file)) from None


def reason(error: BaseException) -> str:
    """The cause of an operating-system error, without its number."""
    return getattr(error, "strerror", None) or str(error)


def _unwritable(path: StrPath, cause: str) -> SemiparseError:
    return SemiparseError(f"{output_name(path)}: cannot be written: {cause}")


def check_writable(path: StrPath) -> None:
    """Raise now, before long work, if `write_binary` could not start. Leaves nothing behind."""
    if str(path) == "-":
        return
    target = Path(path)
    try:
        if target.is_dir():
            raise _unwritable(path, "it is a folder")
        if not target.exists() or target.is_file():
            folder = next(parent for parent in target.resolve().parents if parent.exists())
            tempfile.NamedTemporaryFile(dir=folder).close()
    except OSError as error:
        raise _unwritable(path, reason(error)) from None


@contextlib.contextmanager
def write_binary(path: StrPath) -> Iterator[IO[bytes]]:
    """A stream whose bytes replace ``path`` only if the block ends without an error."""
    target = Path(path)
    scratch = None
    try:
        if str(path) == "-":
            sys.stdout.flush()
            yield sys.stdout.buffer
            sys.stdout.buffer.flush()
            return
        if not target.exists() or target.is_file():  # a device or a pipe cannot be replaced
            target = target.resolve()
            target.parent.mkdir(parents=True, exist_ok=True)
            scratch = _scratch_for(target)
        with (scratch or target).open("wb") as stream:
            yield stream
            if scratch:
                stream.flush()
                os.fsync(stream.fileno())
        if scratch:
            if target.exists():
                shutil.copymode(target, scratch)
            scratch.replace(target)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise _unwritable(path, reason(error)) from None
    finally:
        if scratch:
            _discard(scratch)


@contextlib.contextmanager
def scratch_beside(target: Path) -> Iterator[Path]:
    """An empty folder on the target's disk. It and its parent are scratch space, then removed."""
    scratch = _scratch_for(target)
    try:
        (new := scratch / target.name).mkdir(parents=True)
        yield new
    except OSError as error:
        raise _unwritable(target, reason(error)) from None
    finally:
        _discard(scratch)


def _scratch_for(target: Path) -> Path:
    scratch = target.with_name(f".{target.name[:60]}.{os.urandom(4).hex()}.tmp")
    _unfinished.add(scratch)
    return scratch


def _discard(scratch: Path) -> None:
    with contextlib.suppress(OSError):  # a read-only disk refuses even if it is not there
        if scratch.is_dir():
            shutil.rmtree(scratch, ignore_errors=True)
        else:
            scratch.unlink()
    _unfinished.discard(scratch)


def discard_unfinished() -> None:
    """Remove scratch files and folders, as the process is about to end without unwinding."""
    for scratch in list(_unfinished):
        _discard(scratch)


@contextlib.contextmanager
def write_text(path: StrPath) -> Iterator[TextIO]:
    """Like `write_binary`, for UTF-8 text with LF endings, gzipped if the name ends in .gz."""
    with write_binary(path) as raw, contextlib.ExitStack() as stack:
        if str(path).lower().endswith(".gz"):
            zipped = gzip.GzipFile("", "wb", compresslevel=6, fileobj=raw, mtime=0)
            raw = cast(IO[bytes], stack.enter_context(zipped))
        text = io.TextIOWrapper(raw, encoding="utf-8", newline="\n")
        stack.callback(text.detach)
        yield text

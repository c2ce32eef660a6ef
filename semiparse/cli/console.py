"""What commands say on standard error: warnings, errors and progress."""

from __future__ import annotations

import contextlib
import errno
import logging
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, TypeVar

import click

from semiparse.core.errors import SemiparseError, log

if TYPE_CHECKING:
    from semiparse.core.loop import Loop

T = TypeVar("T")

_CLEAR_LINE = "\r\x1b[K"
_NO_ROOM = {errno.ENOSPC, errno.EFBIG, errno.EDQUOT}


class _Echo(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(("Warning: " if record.levelno >= logging.WARNING else "") + record.getMessage())


def say(message: str) -> None:
    """Write a line to standard error, in the place of any progress bar."""
    click.echo(_CLEAR_LINE * sys.stderr.isatty() + message, err=True)


@contextlib.contextmanager
def messages() -> Iterator[None]:
    """Show the library's log, and turn its errors into a message with exit status 1."""
    handler, level = _Echo(), log.level
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    try:
        yield
    except SemiparseError as error:
        raise click.ClickException(str(error)) from None
    finally:
        log.removeHandler(handler)
        log.setLevel(level)


def last_words(error: BaseException) -> BaseException:
    """What ends the process. A file's fault, or a lack of room or memory, becomes a message."""
    if isinstance(error, MemoryError):
        say("Error: there is not enough memory")
        error = SystemExit(1)
    elif isinstance(error, OSError) and error.errno in _NO_ROOM:
        say(f"Error: {error.filename or 'the output'} cannot be written: {error.strerror}")
        error = SystemExit(1)
    elif isinstance(error, OSError) and error.filename and error.strerror:
        say(f"Error: {error.filename}: {error.strerror}")
        error = SystemExit(1)
    if isinstance(error, SystemExit) and error.code and sys.stdout:
        try:
            sys.stdout.flush()
        except OSError:  # Python would try again at its exit, and show the exception
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    return error


@contextlib.contextmanager
def progress(items: Iterable[T], label: str, output: str | None = None) -> Iterator[Iterable[T]]:
    """Count sentences as they pass, on a terminal that the results are not going to."""
    if not sys.stderr.isatty() or (output == "-" and sys.stdout.isatty()):
        yield items
        return
    with click.progressbar(
        items, label=label, show_pos=True, file=sys.stderr, update_min_steps=100
    ) as bar:
        yield bar


@contextlib.contextmanager
def rounds_shown(rounds: int) -> Iterator[Callable[[Loop], None]]:
    """A function to call after each round: it says the result and, on a terminal, moves a bar."""
    hidden = not sys.stderr.isatty()
    with click.progressbar(
        length=rounds + 1, label="Rounds", file=sys.stderr, hidden=hidden
    ) as bar:

        def on_round(loop: Loop) -> None:
            for row in loop.curve[-len(loop.students) :]:
                scores = {"dev": row.dev_score, "test": row.score}
                say(
                    f"Round {row.round}, {row.model}: "
                    f"{row.sentences:,} sentences, {row.parts:,} parts"
                    + "".join(
                        f", {k} {loop.metric} {v:.2f}" for k, v in scores.items() if v is not None
                    )
                )
            bar.update(loop.round - bar.pos)  # a run may go on from any round

        yield on_round

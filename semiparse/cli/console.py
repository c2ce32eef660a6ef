"""What commands say on standard error: warnings, errors and progress."""

from __future__ import annotations

import contextlib
import logging
from collections.abc import Iterator

import click

from semiparse.core.errors import SemiparseError, log


class _Echo(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(("Warning: " if record.levelno >= logging.WARNING else "") + record.getMessage())


def say(message: str) -> None:
    """Write a line to standard error."""
    click.echo(message, err=True)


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

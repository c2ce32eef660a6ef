"""Ends a command soon after Ctrl-C or SIGTERM, though a kernel is in the middle of long work."""

from __future__ import annotations

import atexit
import contextlib
import os
import signal
import socket
import sys
import threading
from collections.abc import Callable, Iterator
from typing import Any, NoReturn

from semiparse.core.files import discard_unfinished

_GRACE, _TIDYING = 0.5, 0.2
"""The seconds that the command has to unwind by itself, and then those for exit handlers."""
_USUAL: dict[int, Any] = {signal.SIGINT: signal.default_int_handler, signal.SIGTERM: signal.SIG_DFL}
_SHOW_CURSOR = b"\x1b[?25h"

_ending = threading.Lock()


@contextlib.contextmanager
def stopping_promptly(hurried: Callable[[], bool]) -> Iterator[None]:
    """A signal unwinds the block and ends the process, with 128 plus its number as exit status.

    Python handles a signal only between kernel calls, but it tells a socket at once. So a thread
    that listens there can end the process without unwinding, if the command is to be ``hurried``.
    """
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    ours = [number for number, usual in _USUAL.items() if signal.getsignal(number) == usual]
    listener, bell = socket.socketpair()
    bell.setblocking(False)
    heard: list[int] = []
    ended = threading.Event()

    def interrupt(number: int, _: object) -> None:
        heard.append(number)
        if len(heard) == 1 or not hurried():  # another would break into the tidying
            raise KeyboardInterrupt

    def watch() -> None:
        with listener:
            for (number,) in iter(lambda: listener.recv(1), b""):
                if number in ours and not ended.wait(_GRACE) and hurried():
                    _end(number)

    earlier = signal.set_wakeup_fd(bell.fileno(), warn_on_full_buffer=False)
    threading.Thread(target=watch, daemon=True).start()
    try:
        for number in ours:
            signal.signal(number, interrupt)
        yield
    except BaseException:  # an import or a library may have made another error of the interrupt
        if heard:
            with contextlib.suppress(Exception):
                sys.stdout.flush()
            _end(heard[0])
        raise
    finally:
        for number in ours:
            signal.signal(number, _USUAL[number])
        signal.set_wakeup_fd(earlier)
        ended.set()
        bell.close()


def _end(number: int) -> NoReturn:
    """Python's own exit would wait for every thread, and free every object."""
    with _ending:
        try:
            # One of these removes each `TemporaryDirectory` that is still in use.
            handlers = threading.Thread(target=atexit._run_exitfuncs, daemon=True)
            handlers.start()
            handlers.join(_TIDYING)
            discard_unfinished()
            os.write(2, _SHOW_CURSOR * os.isatty(2) + b"\nAborted!\n")  # a progress bar hides it
        finally:
            os._exit(128 + number)

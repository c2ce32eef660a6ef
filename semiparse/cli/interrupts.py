"""Ends a command soon after Ctrl-C, though a kernel or a thread is in the middle of long work."""

from __future__ import annotations

import contextlib
import os
import signal
import socket
import threading
from collections.abc import Iterator

from semiparse.core.files import discard_unfinished

_GRACE = 0.5
"""The seconds that the command has to end by itself."""


@contextlib.contextmanager
def stopping_promptly() -> Iterator[None]:
    """For commands that leave nothing to tidy but the files that they were writing.

    Python raises KeyboardInterrupt only between kernel calls, but it tells a socket at once.
    """
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    listener, bell = socket.socketpair()
    bell.setblocking(False)
    ended = threading.Event()

    def watch() -> None:
        with listener:
            heard = any(signal.SIGINT in some for some in iter(lambda: listener.recv(64), b""))
            if heard and not ended.wait(_GRACE):
                try:
                    discard_unfinished()
                    if bell.fileno() >= 0:  # or else the command has said so
                        os.write(2, b"\nAborted!\n")
                finally:
                    os._exit(1)

    earlier = signal.set_wakeup_fd(bell.fileno(), warn_on_full_buffer=False)
    threading.Thread(target=watch, daemon=True).start()
    try:
        yield
    finally:
        signal.set_wakeup_fd(earlier)
        bell.close()
        # Python would wait at its exit for threads that are still at work.
        if all(t.daemon or t is threading.main_thread() for t in threading.enumerate()):
            ended.set()

"""Limits of time and memory for the tests that feed damaged files to the readers."""

import contextlib
import resource
import signal
from pathlib import Path

SECONDS, BYTES = 20, 2 << 30
"""What one file may take, in CPU time and in further memory."""


@contextlib.contextmanager
def capped():
    """Too much memory is a MemoryError, and too much time a failure. On Linux only."""
    if not (sizes := Path("/proc/self/statm")).exists():
        yield
        return

    def late(*_):
        raise AssertionError(f"it took over {SECONDS} seconds")

    limits, handler = resource.getrlimit(resource.RLIMIT_AS), signal.signal(signal.SIGPROF, late)
    most = int(sizes.read_text().split()[0]) * resource.getpagesize() + BYTES
    if limits[0] == resource.RLIM_INFINITY:
        resource.setrlimit(resource.RLIMIT_AS, (most, limits[1]))
    signal.setitimer(signal.ITIMER_PROF, SECONDS)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, handler)
        resource.setrlimit(resource.RLIMIT_AS, limits)

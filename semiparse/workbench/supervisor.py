"""Runs the trainer as a process of its own, and says what state it is in."""

from __future__ import annotations

import contextlib
import json
import os
import subprocess
import sys
import threading
import time
from pathlib import Path
from typing import Any

from semiparse.core.errors import log

_LONGEST_WAIT = 300


class Supervisor:
    """A trainer that dies is started again, after a wait that doubles if it keeps dying."""

    def __init__(self, folder: Path, jobs: int | None = None) -> None:
        self._command = [
            sys.executable,
            "-P",
            "-m",
            f"{__package__}.trainer",
            str(folder.resolve()),
            str(jobs or 1),
        ]
        self._stopping, self._starting = threading.Event(), threading.Lock()
        self._thread = threading.Thread(target=self._run, daemon=True)
        self.process: subprocess.Popen[str] | None = None
        self.state: dict[str, Any] = {"doing": "starting", "failure": None}
        """What it is doing, and why it last failed if it has not succeeded since."""

    def start(self) -> None:
        """Begin, in the background."""
        self._thread.start()

    def stop(self) -> None:
        """End the trainer, whatever it is doing."""
        with self._starting:
            self._stopping.set()
            if self.process:
                self.process.kill()
        self._thread.join()

    def _run(self) -> None:
        wait = 2.0
        while not self._stopping.is_set():
            began = time.monotonic()
            try:
                cause = self._follow()
            except OSError as error:
                cause = str(error)
            if self._stopping.is_set():
                return
            wait = 2.0 if time.monotonic() - began > _LONGEST_WAIT else min(2 * wait, _LONGEST_WAIT)
            self._note(
                {
                    "doing": "stopped",
                    "failure": f"The trainer stopped ({cause}) and will be started again.",
                }
            )
            self._stopping.wait(wait)

    def _follow(self) -> str:
        """Run one trainer to its end. It ends by itself when its standard input does."""
        environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
        with self._starting:
            if self._stopping.is_set():
                return ""
            pipe = subprocess.PIPE
            self.process = subprocess.Popen(
                self._command, stdin=pipe, stdout=pipe, text=True, env=environment
            )
        with self.process as process:
            for line in process.stdout or ():
                with contextlib.suppress(ValueError, TypeError):
                    self._note(json.loads(line))
            code = process.wait()
        return f"signal {-code}" if code < 0 else f"exit status {code}"

    def _note(self, news: dict[str, Any]) -> None:
        state = self.state | news
        if state["failure"] and state["failure"] != self.state["failure"]:
            log.warning("%s", state["failure"])
        self.state = state

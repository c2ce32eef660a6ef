"""The trainer's process. It has the lowest priority, and tells its state in lines of JSON."""

from __future__ import annotations

import json
import os
import signal
import sys
import threading
import time
import traceback
from typing import Any, NoReturn

_POLL = 0.3
_RETRY = 60


def _end_with_parent() -> NoReturn:
    while os.read(0, 1024):
        pass
    os._exit(0)


def main(folder: str, jobs: str) -> NoReturn:
    """Keep the models, the queue and the doubts up to date, until standard input ends."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    if hasattr(os, "nice"):
        os.nice(19)
    channel = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # whatever a plugin prints

    def tell(**news: Any) -> None:
        print(json.dumps(news), file=channel, flush=True)

    from semiparse.core.errors import SemiparseError, log
    from semiparse.workbench.coach import Coach
    from semiparse.workbench.store import Store

    log.setLevel("ERROR")  # a learner would repeat its warnings after every sentence
    coach = None
    while True:
        try:
            coach = coach or Coach(Store(folder), int(jobs), lambda doing: tell(doing=doing))
            coach.catch_up()
            tell(failure=None)
            coach.use_spare_time()
            tell(doing="idle")
            while not coach.is_behind():
                time.sleep(_POLL)
        except Exception as error:
            if not isinstance(error, SemiparseError):
                traceback.print_exc()
            cause = str(error) if isinstance(error, SemiparseError) else repr(error)
            tell(doing="idle", failure=f"Retraining failed: {cause}")
            retry = time.monotonic() + _RETRY
            while not (coach and coach.has_news()) and time.monotonic() < retry:
                time.sleep(_POLL)


if __name__ == "__main__":
    main(*sys.argv[1:])

"""Makes an experiment's runs, several at once, on threads or on a cluster."""

from __future__ import annotations

import contextlib
import functools
import logging
import math
import tempfile
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, as_completed, wait
from contextvars import ContextVar
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import attrs
import numpy as np

from semiparse.core.checkpoints import round_of
from semiparse.core.curve import Round
from semiparse.core.data import Sentence
from semiparse.core.errors import InputError, Place, SemiparseError, log
from semiparse.core.files import reason, write_binary
from semiparse.core.loop import Loop
from semiparse.core.parallel import connected, on_threads, threads
from semiparse.core.runs import learn

if TYPE_CHECKING:
    from semiparse.core.cluster import Cluster

SHIFT = 60.0
"""After so many seconds, a run on a cluster sends its folder home at the end of a round."""


@attrs.frozen(eq=False)
class Data:
    """An experiment's sentences. The pool has no repeats, and none of the other sets'."""

    labelled: Sequence[Sentence] | None
    pool: Sequence[Sentence]
    dev: Sequence[Sentence] | None
    test: Sequence[Sentence]
    labelled_size: int | None
    pool_size: int | None

    def drawn(self, seed: int) -> dict[str, Any]:
        """The sets of a seed's runs. They are the same for every strategy."""
        rng = np.random.default_rng([seed, 0, 1])

        def split(some: Sequence[Sentence], size: int | None) -> list[list[Sentence]]:
            order = rng.permutation(len(some))
            return [
                [some[n] for n in np.sort(part)] for part in np.split(order, [size or len(some)])
            ]

        labelled, rest = split(self.labelled or self.pool, self.labelled_size)
        pool, _ = split(self.pool if self.labelled else rest, self.pool_size)
        return {"labelled": labelled, "pool": pool, "dev": self.dev, "test": self.test}


class Run(NamedTuple):
    """One strategy with one seed."""

    strategy: str
    seed: int
    arguments: Mapping[str, Any]
    """Those of `learn`, but for the data."""

    @property
    def name(self) -> str:
        """That of its folder."""
        return f"{self.strategy}-seed-{self.seed}"


_speaker: ContextVar[str | None] = ContextVar("speaker", default=None)


def _hush(record: logging.LogRecord) -> bool:
    if speaker := _speaker.get():
        record.msg, record.args = "%s: %s", (speaker, record.getMessage())
    return not speaker or record.levelno >= logging.WARNING


@contextlib.contextmanager
def speaking_as(name: str | None) -> Iterator[None]:
    """Let this thread log only its warnings, under a name. None undoes that."""
    log.addFilter(_hush)
    token = _speaker.set(name)
    try:
        yield
    finally:
        _speaker.reset(token)


class _Pause(Exception):
    """Ends a run between rounds. Its argument is the curve so far."""


def _advance(
    data: Data, run: Run, folder: Path, jobs: int, pause: Callable[[list[Round]], bool]
) -> tuple[list[Round], bool]:
    """Go on with a run until it ends or must pause. Gives its curve, and whether it has ended."""

    def on_round(loop: Loop) -> None:
        if pause(loop.curve):
            raise _Pause(loop.curve)

    arguments = {**run.arguments, **data.drawn(run.seed), "seed": run.seed, "jobs": jobs}
    try:
        with speaking_as(run.name):
            return learn(folder=folder, on_round=on_round, **arguments).curve, True
    except _Pause as paused:
        return paused.args[0], False


def _tell(run: Run, curve: Sequence[Round]) -> None:
    rows = [row for row in curve if row.round == curve[-1].round and row.score is not None]
    scores = "".join(f", {row.model} {row.score:.2f}" for row in rows)
    with speaking_as(None):
        log.info("%s: round %d%s", run.name, curve[-1].round, scores)


def perform(data: Data, runs: Sequence[Run], folder: Path, jobs: int | None) -> list[list[Round]]:
    """The curve of each run. Each goes on from whatever its own folder holds."""
    if cluster := connected.get():
        return _on_cluster(cluster, data, runs, folder)
    stopped, count = threading.Event(), threads(jobs)

    def work(run: Run) -> list[Round]:
        def pause(curve: list[Round]) -> bool:
            _tell(run, curve)
            return stopped.is_set()

        return _advance(data, run, folder / run.name, -(-count // len(runs)), pause)[0]

    with on_threads(work, count) as start:
        try:
            futures = list(map(start, runs))
            for future in as_completed(futures):
                future.result()
            return [future.result() for future in futures]
        finally:
            stopped.set()  # after a fault in one run, the others end their rounds


_Files = dict[str, bytes]


def _files(folder: Path) -> _Files:
    """A run's files, in the order in which they were written."""
    try:
        paths = [path for path in folder.rglob("[!.]*") if path.is_file()]
        paths.sort(key=lambda path: path.stat().st_mtime_ns)
        return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}
    except OSError as error:
        raise InputError(f"cannot be read: {reason(error)}", Place(str(folder))) from None


def _update(folder: Path, old: _Files, new: _Files) -> None:
    # Only the last round's models come, so no new round may count before all else is there.
    rounds = {name: number for name in new if (number := round_of(name)) is not None}
    for name in sorted(new, key=lambda name: -rounds.get(name, math.inf)):
        if old.get(name) != new[name]:
            with write_binary(folder / name) as stream:
                stream.write(new[name])
    for name in old.keys() - new.keys():
        (folder / name).unlink(missing_ok=True)


def _shift(
    data: Data, runs: Sequence[Run], seconds: float, number: int, home: str, files: _Files
) -> tuple[_Files, list[Round], bool]:
    """On a worker, which may share no disk with its client: advance a copy of a run's folder."""
    with tempfile.TemporaryDirectory(prefix="semiparse-") as scratch:
        folder, end = Path(scratch), time.monotonic() + seconds
        _update(folder, {}, files)
        try:
            curve, ended = _advance(data, runs[number], folder, 1, lambda _: time.monotonic() > end)
        except SemiparseError as error:
            error.args = (str(error).replace(scratch, home),)
            raise
        return _files(folder), curve, ended


def _on_cluster(
    cluster: Cluster, data: Data, runs: Sequence[Run], folder: Path
) -> list[list[Round]]:
    shift = functools.partial(_shift, data, runs, SHIFT)
    waiting, curves = deque(range(len(runs))), {}
    going: dict[Future[tuple[_Files, list[Round], bool]], tuple[int, _Files]] = {}
    while waiting or going:
        while waiting and len(going) < cluster.slots:
            number = waiting.popleft()
            sent = _files(home := folder / runs[number].name)
            going[cluster.submit(shift, number, str(home), sent)] = number, sent
        for future in wait(going, timeout=5, return_when=FIRST_COMPLETED).done:
            number, sent = going.pop(future)
            files, curves[number], ended = future.result()
            _update(folder / runs[number].name, sent, files)
            _tell(runs[number], curves[number])
            if not ended:
                waiting.appendleft(number)
    return [curves[number] for number in range(len(runs))]

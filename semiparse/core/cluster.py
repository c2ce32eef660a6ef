"""An `Executor` on dask.distributed that sends each function, grammar and corpus to a worker once.

A parcel is the result of a task whose argument is its bytes. Unlike scattered data, the scheduler
can make it again when the workers that held it are killed. Dask drops the copies that no waiting
task needs, so workers keep what they open, and a task brings only what its worker still lacks.
"""

from __future__ import annotations

import contextlib
import functools
import importlib
import itertools
import pickle
import threading
import time
import uuid
import warnings
import weakref
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Container
from concurrent.futures import Executor, Future, InvalidStateError
from typing import Any, NamedTuple, TypeVar

import attrs
import distributed

from semiparse import __version__
from semiparse.core import parcels
from semiparse.core.errors import SemiparseError, SetupError, log
from semiparse.core.interfaces import Grammar

R = TypeVar("R")

_LOOK_EVERY = 1.0
_PATIENCE = 12
"""Work that has begun outwaits so many timeouts with no worker, in case they are restarting."""


@attrs.define
class _Parcel:
    number: int
    needs: list[_Parcel]
    content: bytes
    sent: Any = None
    """Its Dask future, which takes the place of the content."""


class _Call(NamedTuple):
    function: object
    """Its parcels last as long as it does."""
    needs: list[_Parcel]
    arguments: bytes
    future: Future[Any]


class _Attempt(NamedTuple):
    call: _Call
    worker: str | None
    """The one that it is meant for."""
    among: Collection[str]
    """The workers that there were."""
    done: Future[tuple[str, bytes]]


class Cluster(Executor):
    """A connection to a scheduler. A function must not change once it has been submitted."""

    def __init__(self, address: str, timeout: float) -> None:
        self.address, self._timeout, self._name = address, timeout, uuid.uuid4().hex
        self._numbers = itertools.count()
        self._parcels: dict[int, _Parcel] = {}  # by the id of what they hold, while that lives
        self._held: dict[str, set[int]] = defaultdict(set)
        self._pending: dict[Future[Any], _Attempt] = {}
        self._lock, self._ended = threading.RLock(), threading.Event()
        self._fault: SemiparseError | None = None
        try:
            if not address.strip():
                raise ValueError("the address is empty")
            connect: Any = distributed.Client
            self._client = connect(address.strip(), timeout=timeout, set_as_default=False)
        except (OSError, ValueError, TypeError, RuntimeError) as error:
            raise SetupError(
                f"cannot reach a Dask scheduler at {address!r} ({error}). "
                "Give the address that `dask scheduler` prints, such as tcp://127.0.0.1:8786."
            ) from None
        try:
            self._meet()
        except BaseException:
            self._client.close()
            raise
        self._executor = self._client.get_executor(pure=False)
        threading.Thread(target=self._watch, daemon=True).start()

    def _meet(self) -> None:
        def version() -> str:  # a local function travels whole, so it runs where this is missing
            try:
                return f"semiparse {importlib.import_module('semiparse').__version__}"
            except (ImportError, AttributeError):
                return "no semiparse"

        try:
            self._client.wait_for_workers(1, timeout=self._timeout)
        except TimeoutError:
            raise SetupError(
                f"the cluster at {self.address} has no workers. "
                f"Start some with: dask worker {self.address}"
            ) from None
        self._threads: dict[str, int] = self._client.nthreads()
        found = self._client.run(version, on_error="ignore")
        for who, has in {"the scheduler": self._client.run_on_scheduler(version), **found}.items():
            if has != f"semiparse {__version__}":
                raise SetupError(f"{who} has {has}; install semiparse {__version__} there too")

    @property
    def slots(self) -> int:
        """How many calls its workers can make at once."""
        return max(sum(self._threads.values()), 1)

    def keep(self, value: object) -> None:
        """Let a value that never changes stay on the workers, for each function that uses it."""
        self._parcel(value)

    def _parcel(self, value: object) -> _Parcel:
        if id(value) not in self._parcels:
            needs: dict[int, _Parcel] = {}

            def number_of(inner: object) -> int | None:
                if id(inner) not in self._parcels and not isinstance(inner, Grammar):
                    return None
                parcel = self._parcel(inner)
                needs.update({p.number: p for p in (*parcel.needs, parcel)})
                return parcel.number

            content = parcels.pack(value, number_of)
            weakref.finalize(value, self._parcels.pop, id(value), None)
            self._parcels[id(value)] = _Parcel(next(self._numbers), [*needs.values()], content)
        return self._parcels[id(value)]

    def submit(self, function: Callable[..., R], /, *arguments: Any, **keywords: Any) -> Future[R]:
        own = self._parcel(function)
        call = _Call(function, [*own.needs, own], parcels.pack((arguments, keywords)), Future())
        call.future.set_running_or_notify_cancel()
        threads, load = self._threads, Counter(a.worker for a in self._pending.copy().values())
        worker = min(threads, key=lambda w: (load[w] + 1) / threads[w], default=None)
        self._send(call, worker, {p.number for p in call.needs} - self._held[worker or ""])
        return call.future

    def _send(self, call: _Call, worker: str | None, lacking: Container[int]) -> None:
        alive = {parcel.number for parcel in (*self._parcels.copy().values(), *call.needs)}
        task = parcels.Task(self._name, [p.number for p in call.needs], alive, call.arguments)
        with self._lock, warnings.catch_warnings():
            if self._fault or self._client.status != "running":
                raise self._fault or self._lost()
            warnings.filterwarnings("ignore", "Sending large graph")
            sent = {p.number: self._sent(p) for p in call.needs if p.number in lacking}
            where = {"workers": worker, "allow_other_workers": True} if worker else {}
            done = self._executor.submit(
                parcels.perform, pickle.dumps(task), tuple(sent), *sent.values(), **where
            )
            self._pending[call.future] = _Attempt(call, worker, self._threads, done)
        done.add_done_callback(functools.partial(self._receive, call))

    def _receive(self, call: _Call, done: Future[tuple[str, bytes]]) -> None:
        if (latest := self._pending.get(call.future)) is None or latest.done is not done:
            return
        try:
            worker, content = self._result(done)
            outcome: parcels.Outcome = pickle.loads(content)
            if outcome.missing:  # the task went to another worker, or to a restarted one
                return self._send(call, worker, outcome.missing)
            if not outcome.error:
                self._held[worker].update(parcel.number for parcel in call.needs)
            for level, message in outcome.messages:
                log.log(level, "%s", message)
            self._settle(call.future, outcome.value, outcome.error)
        except Exception as error:
            self._settle(call.future, None, error)

    def _sent(self, parcel: _Parcel) -> Any:
        if parcel.sent is None:
            key = f"parcel-{self._name}-{parcel.number}"
            parcel.sent = self._client.submit(bytes, parcel.content, key=key, priority=1)
            parcel.content = b""
        return parcel.sent

    def _result(self, done: Future[R]) -> R:
        if done.cancelled():
            raise self._fault or self._lost()
        if isinstance(done.exception(), distributed.KilledWorker):
            raise SemiparseError(
                "the same piece of work was on several workers as they died. "
                "They may be short of memory; see their logs."
            )
        return done.result()

    def _lost(self) -> SemiparseError:
        return SemiparseError(f"lost the connection to the scheduler at {self.address}")

    def _settle(self, future: Future[Any], value: Any, error: Exception | None) -> None:
        self._pending.pop(future, None)
        with contextlib.suppress(InvalidStateError):  # it has been given up
            future.set_exception(error) if error else future.set_result(value)

    def _give_up(self, fault: SemiparseError) -> None:
        with self._lock:
            self._fault = self._fault or fault
            pending = self._pending.copy()
        for future in pending:
            self._settle(future, None, self._fault)

    def _watch(self) -> None:
        """Follow the workers as they come and go, and end any wait that would last for ever."""
        seen = time.monotonic()
        while not self._ended.wait(_LOOK_EVERY):
            try:
                self._threads = self._client.nthreads(callback_timeout=_PATIENCE * self._timeout)
                # Dask never starts a task that is meant for one worker and has outlived them all.
                for call, worker, among, done in self._pending.copy().values():
                    if worker and self._threads.keys().isdisjoint(among):
                        self._send(call, None, ())
                        done.cancel()
            except Exception:
                return self._give_up(self._lost())
            if self._threads or not self._pending:
                seen = time.monotonic()
            elif time.monotonic() - seen > _PATIENCE * self._timeout:
                return self._give_up(SemiparseError(f"all workers have left {self.address}"))

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        """Give up what is unfinished, free the workers' memory, and leave the cluster running."""
        self._ended.set()
        self._give_up(SetupError("the cluster is closed; read all results inside its with block"))
        if self._client.status == "running":
            with contextlib.suppress(Exception):
                self._client.run(parcels.forget, self._name, callback_timeout=self._timeout)
        self._client.close()
        self._parcels.clear()

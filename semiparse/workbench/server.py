"""A running workbench: the web server, the trainer, and the thread that loads its models."""

from __future__ import annotations

import contextlib
import logging
import signal
import socket
import sys
import threading
import webbrowser
from collections.abc import Callable
from typing import Any, Self

from semiparse.core.errors import SemiparseError, SetupError, log
from semiparse.core.files import StrPath, reason
from semiparse.core.locks import locked
from semiparse.workbench.access import Gate, checked_name, login_name
from semiparse.workbench.desk import Desk
from semiparse.workbench.store import Store, StoreError
from semiparse.workbench.supervisor import Supervisor

PORT = 8765
_TICK = 0.25


def _listen(host: str, port: int | None) -> socket.socket:
    """A socket on the port. With none given, that is the usual one or else any that is free."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server(
            (host.strip("[]"), PORT if port is None else port), family=family
        )
    except OSError as error:
        if port is None:
            return _listen(host, 0)
        raise SetupError(f"cannot listen on {host}, port {port}: {reason(error)}") from None


class Server:
    """Serves a workbench from threads of its own, inside a ``with`` block."""

    def __init__(
        self,
        folder: StrPath,
        *,
        host: str = "127.0.0.1",
        port: int | None = None,
        url: str | None = None,
        annotator: str | None = None,
        retrain: bool = True,
        jobs: int | None = None,
    ) -> None:
        self.gate, self._port = Gate(host, url), port
        self._annotator = checked_name(annotator) if annotator else login_name()
        self.store = Store(folder)
        self.desk = Desk(self.store)
        trains = retrain and self.store.settings.models
        self.supervisor = Supervisor(self.store.folder, jobs) if trains else None
        self._failure: str | None = None
        self._stopping = threading.Event()

    def __enter__(self) -> Self:
        with contextlib.ExitStack() as stack:
            stack.enter_context(self.store)
            self._claim(stack)
            listener = stack.enter_context(_listen(self.gate.host, self._port))
            self.port: int = listener.getsockname()[1]
            self._keep_up()
            if self.supervisor:
                self.supervisor.start()
                stack.callback(self.supervisor.stop)
            # A request that waits for a model to load should get its turn soon.
            stack.callback(sys.setswitchinterval, sys.getswitchinterval())
            sys.setswitchinterval(0.001)
            for work in (self._watch, self._web(listener)):
                thread = threading.Thread(target=work, daemon=True)
                thread.start()
                stack.callback(thread.join)
            stack.callback(self._stopping.set)
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    @property
    def url(self) -> str:
        """The page's address."""
        host = "127.0.0.1" if self.gate.on_all_interfaces else self.gate.host.strip("[]")
        return self.gate.url or f"http://{f'[{host}]' if ':' in host else host}:{self.port}/"

    def _claim(self, stack: contextlib.ExitStack) -> None:
        """Be the folder's one server."""
        folder = self.store.folder
        stack.enter_context(locked(folder, f"{folder}: it is being served already; use that page"))
        with self.store.reading() as db:
            if self.gate.needs_tokens and not db.one("SELECT count(*) FROM tokens"):
                raise SetupError(
                    "other machines could reach this server, so each annotator needs a token. "
                    f"Make them first: semiparse annotate {self.store.folder} --invite NAME"
                )

    def _web(self, listener: socket.socket) -> Callable[[], None]:
        from waitress import wasyncore
        from waitress.server import create_server

        from semiparse.workbench.app import MAX_REQUEST, create_app

        logging.getLogger("waitress.queue").setLevel(logging.ERROR)
        app = create_app(self.desk, self.gate, self._annotator, self._training)
        channels: dict[int, Any] = {}
        server: Any = create_server(
            app,
            channels,
            sockets=[listener],
            threads=8,
            max_request_body_size=2 * MAX_REQUEST,  # a little over, the app says why it refuses
            max_request_header_size=16_384,
            ident="semiparse",
        )

        def serve() -> None:
            while not self._stopping.is_set():
                wasyncore.loop(_TICK, map=channels, count=1)
            server.task_dispatcher.shutdown()
            wasyncore.close_all(channels)

        return serve

    def _training(self) -> dict[str, Any]:
        state = self.supervisor.state if self.supervisor else {"doing": "off", "failure": None}
        return state | {"failure": state["failure"] or self._failure}

    def _keep_up(self) -> None:
        with contextlib.suppress(StoreError):  # the log keeps all, and a failed save says why
            self.store.checkpoint()
        try:
            with self.store.reading() as db:
                self.store.refresh(db)
            if self.desk.proposers.refresh():
                self._failure = None
        except Exception as error:
            cause = str(error) if isinstance(error, SemiparseError) else repr(error)
            self._failure = f"The model could not be loaded: {cause}"

    def _watch(self) -> None:
        while not self._stopping.wait(_TICK):
            self._keep_up()


def annotate(
    folder: StrPath,
    *,
    browser: bool = True,
    until: Callable[[], bool] = lambda: False,
    **arguments: Any,
) -> None:
    """Serve a workbench until Ctrl-C, or ``until`` is true. The keywords are those of `Server`."""
    stop = threading.Event()
    with contextlib.ExitStack() as stack:
        if threading.current_thread() is threading.main_thread():
            # A terminal that is closed sends SIGHUP, which nohup has asked us to ignore.
            for number in {signal.SIGTERM, getattr(signal, "SIGHUP", signal.SIGTERM)}:
                if signal.getsignal(number) != signal.SIG_IGN:
                    earlier = signal.signal(number, lambda *_: stop.set())
                    stack.callback(signal.signal, number, earlier)
        server = stack.enter_context(Server(folder, **arguments))
        log.info("The workbench is at %s (Ctrl-C stops it; every edit is saved).", server.url)
        if server.gate.needs_tokens and not server.url.startswith("https:"):
            log.warning(
                "tokens and text cross the network unencrypted; see docs/workbench.md for HTTPS"
            )
        if browser:
            threading.Thread(target=webbrowser.open, args=[server.url], daemon=True).start()
        with contextlib.suppress(KeyboardInterrupt):
            while not (stop.wait(_TICK) or until()):
                pass

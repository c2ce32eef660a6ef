"""The page's files and its JSON interface."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any
from urllib.parse import unquote

import attrs
import flask
from flask import g, request
from werkzeug.exceptions import HTTPException

from semiparse.core.errors import SemiparseError, log
from semiparse.workbench import progress
from semiparse.workbench.access import Gate, checked_name, holder_of
from semiparse.workbench.desk import Desk, Stale
from semiparse.workbench.draft import Clash
from semiparse.workbench.editing import clean
from semiparse.workbench.listing import listing
from semiparse.workbench.project import add_text
from semiparse.workbench.store import StoreError

MAX_REQUEST = 1 << 20

_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'"
)
_HEADERS = {
    "Content-Security-Policy": _POLICY,
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cache-Control": "no-store",
}
_FAULTS = [
    (Stale, 409, "stale"),
    (Clash, 422, "clash"),
    (StoreError, 500, "failed"),
    (SemiparseError, 422, "refused"),
]


def _field(name: str, *kinds: type, default: Any = None) -> Any:
    try:
        body = request.get_json()
    except RecursionError:
        body = None
    value = body.get(name, default) if isinstance(body, dict) else None
    if type(value) not in kinds or (isinstance(value, int | float) and not abs(value) < 2**53):
        flask.abort(400, f"The request needs a JSON object with a valid {name}.")
    return value


def _guard(app: flask.Flask, desk: Desk, gate: Gate, annotator: str) -> None:
    @app.before_request
    def admit() -> None:
        headers = request.headers
        if not gate.admits(headers.get("Host", ""), headers.get("Origin")):
            flask.abort(403, "This Host or Origin is not the workbench's own; see annotate --url.")
        if request.endpoint in ("static", "page"):
            return
        if headers.get("Sec-Fetch-Site", "none") not in ("none", "same-origin"):
            flask.abort(403, "Another site cannot use the workbench.")
        if gate.needs_tokens:
            token = headers.get("Authorization", "").removeprefix("Bearer ")
            g.annotator = holder_of(desk.store, token) or flask.abort(
                401, "Give the token that you were sent."
            )
        else:
            g.annotator = checked_name(unquote(headers.get("X-Annotator", "")) or annotator)

    @app.after_request
    def seal(response: flask.Response) -> flask.Response:
        response.headers.update(_HEADERS)
        if request.path.endswith(".js") and response.status_code == 200:
            response.mimetype = "text/javascript"  # whatever the system's own table says
        return response

    @app.errorhandler(Exception)
    def fault(error: Exception) -> tuple[dict[str, Any], int]:
        if isinstance(error, HTTPException):
            return {"kind": "refused", "error": error.description}, error.code or 500
        for kind, code, name in _FAULTS:
            if isinstance(error, kind):
                return {"kind": name, "error": str(error)}, code
        log.error("%s failed: %r", request.endpoint, error, exc_info=error)
        return {"kind": "failed", "error": f"The server failed ({type(error).__name__})."}, 500


def create_app(
    desk: Desk, gate: Gate, annotator: str, training: Callable[[], dict[str, Any]]
) -> flask.Flask:
    """The application. ``annotator`` is whoever gives no name where no token is needed."""
    app = flask.Flask(__name__, static_folder="page")
    app.config["MAX_CONTENT_LENGTH"] = MAX_REQUEST
    app.json.sort_keys = False  # type: ignore[attr-defined]
    _guard(app, desk, gate, annotator)
    store = desk.store

    @app.get("/")
    def page() -> flask.Response:
        return app.send_static_file("index.html")

    @app.get("/api/workbench")
    def workbench() -> dict[str, Any]:
        settings = store.settings
        return {
            "name": store.folder.resolve().name,
            "annotator": g.annotator,
            "tokens": gate.needs_tokens,
            "formalism": settings.formalism,
            **{
                key: {"names": list(inventory.glosses.items()), "closed": inventory.closed}
                for key, inventory in [("labels", settings.labels), ("tags", settings.tags)]
            },
        }

    @app.get("/api/state")
    def state() -> dict[str, Any]:
        return {
            "training": training(),
            "models": list(desk.proposers.models),
            **progress.pulse(store, g.annotator),
        }

    @app.post("/api/next")
    def next_sentence() -> dict[str, Any]:
        request.get_json()
        return {"sentence": desk.next(g.annotator)}

    @app.post("/api/open")
    def open_sentence() -> dict[str, Any]:
        review = _field("review", bool, default=False)
        return {"sentence": desk.open(g.annotator, _field("id", int), review=review)}

    @app.post("/api/edit")
    def edit() -> dict[str, Any]:
        what = _field("id", int), _field("revision", int), _field("action", str)
        given, seconds = _field("given", dict, default={}), _field("seconds", int, float, default=0)
        return {"sentence": desk.edit(g.annotator, *what, given, seconds)}

    @app.post("/api/sentences")
    def sentences() -> dict[str, Any]:
        which, search = _field("which", str), _field("search", str, default="")
        return listing(store, g.annotator, which, clean(search), _field("offset", int, default=0))

    @app.post("/api/text")
    def text() -> dict[str, Any]:
        return {"added": add_text(store, _field("text", str))}

    @app.get("/api/progress")
    def report() -> dict[str, Any]:
        return attrs.asdict(progress.status_of(store))

    return app

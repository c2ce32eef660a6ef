"""Who may use a workbench's server: the names that it answers to, and annotators' tokens."""

from __future__ import annotations

import getpass
import hashlib
import ipaddress
import secrets
import unicodedata
from urllib.parse import urlsplit

import attrs
import regex

from semiparse.core.errors import SetupError
from semiparse.workbench.draft import IMPORTED
from semiparse.workbench.store import Store

_NAME = regex.compile(r"\w[\w .'@-]{0,59}").fullmatch
_AUTHORITY = regex.compile(r"(\[[0-9a-f:.]+\]|[a-z0-9._-]+)(:[0-9]{1,5})?").fullmatch


def checked_name(name: str) -> str:
    """An annotator's name, tidied."""
    name = unicodedata.normalize("NFC", " ".join(name.split()))
    if not _NAME(name) or name == IMPORTED:
        raise SetupError(
            f"{name[:70]!r} cannot be an annotator's name; "
            "use up to 60 letters, digits, spaces and . ' @ -"
        )
    return name


def login_name() -> str:
    """The name of whoever runs this program."""
    try:
        return checked_name(getpass.getuser())
    except (SetupError, OSError, KeyError):
        return "annotator"


def _hash(token: str) -> bytes:
    return hashlib.sha256(token.encode(errors="replace")).digest()  # too random to need a slow one


def issue_token(store: Store, annotator: str) -> str:
    """A new token, in the place of any that the annotator had. Only its hash is stored."""
    token = secrets.token_urlsafe(24)
    with store.writing() as db:
        db.execute(
            "INSERT OR REPLACE INTO tokens VALUES (?, ?)", (checked_name(annotator), _hash(token))
        )
    return token


def revoke_token(store: Store, annotator: str) -> None:
    """End an annotator's access, at once. Their work stays."""
    with store.writing() as db:
        if not db.execute(
            "DELETE FROM tokens WHERE annotator = ?", (checked_name(annotator),)
        ).rowcount:
            raise SetupError(f"{annotator} has no token")


def holder_of(store: Store, token: str) -> str | None:
    """The annotator that a token was issued to."""
    with store.reading() as db:
        name: str | None = db.one("SELECT annotator FROM tokens WHERE hash = ?", _hash(token))
    return name


def _address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(host.strip("[]"))
    except ValueError:
        return None


def _is_loopback(host: str) -> bool:
    address = _address(host)
    return address.is_loopback if address else host == "localhost"


@attrs.frozen
class Gate:
    """Where the server listens, and any address under which others reach it."""

    host: str = "127.0.0.1"
    url: str | None = None

    def __attrs_post_init__(self) -> None:
        if self.url is not None:
            scheme, _, authority = self.url.lower().removesuffix("/").partition("://")
            if scheme not in ("http", "https") or not _AUTHORITY(authority):
                raise SetupError(
                    "the URL must look like https://name or http://name:port, with no path"
                )

    @property
    def needs_tokens(self) -> bool:
        """Whether other machines can reach the server, directly or through a proxy."""
        return self.url is not None or not _is_loopback(self.host)

    @property
    def on_all_interfaces(self) -> bool:
        """Whether the host stands for every address of this machine."""
        address = _address(self.host)
        return bool(address and address.is_unspecified)

    def admits(self, host: str, origin: str | None) -> bool:
        """Whether the Host and Origin of a request are this server's own.

        Another site can point a name of its own at this machine, but cannot be a bare address.
        """
        if not (authority := _AUTHORITY(host.lower())):
            return False
        name, public = authority[1].strip("[]"), (self.url or "").lower().removesuffix("/")
        known = name in (self.host.lower().strip("[]"), urlsplit(public).hostname) or _is_loopback(
            name
        )
        if not (known or (self.on_all_interfaces and _address(name))):
            return False
        return origin is None or origin.lower() in (f"http://{host.lower()}", public or None)

"""Files and tagged archives of GitHub repositories, or of a mirror, read within limits."""

from __future__ import annotations

import contextlib
import gzip
import re
import tarfile
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO, Any, cast

import attrs

from semiparse import __version__
from semiparse.core.errors import SemiparseError, SetupError, log
from semiparse.core.files import reason

ARCHIVES = "https://github.com"
FILES = "https://raw.githubusercontent.com"

MAX_FILE = 20_000_000  # bytes, of a file that is read into memory
MAX_ARCHIVE = 5_000_000_000  # bytes, packed or unpacked
MAX_MEMBERS = 200_000
PATIENCE = 30  # seconds of silence

_BLOCK = 1 << 16
_HEADERS = 4 * _BLOCK  # the most that an archive may hold between two files
_MIRROR = re.compile(r"https?://(\[[0-9a-f:.]+\]|[\w.-]+)(:\d{1,5})?(/[\w.~%/+:@-]*)?", re.A | re.I)


class Failed(SemiparseError):
    """A download that did not give what it should."""

    def __init__(self, address: str, cause: str) -> None:
        super().__init__(f"{address}: cannot be fetched: {cause}")


class Missing(Failed):
    """The server says that there is no such thing."""


@attrs.define
class _Metered:
    """A stream that is refused once it passes a size."""

    source: Any
    address: str
    limit: int
    excess: str
    on_progress: Callable[[int], None] | None = None
    count: int = 0

    def read(self, size: int) -> bytes:
        data: bytes = self.source.read(size)
        self.count += len(data)
        if self.count > self.limit:
            raise Failed(self.address, self.excess)
        if self.on_progress:
            self.on_progress(self.count)
        return data


def _too_large(limit: int) -> str:
    return f"it is over the limit of {limit:,} bytes"


@attrs.frozen
class Server:
    """GitHub, or a mirror that has the paths of both its hosts under one address."""

    mirror: str | None = None
    on_progress: Callable[[int], None] | None = None

    def __attrs_post_init__(self) -> None:
        if self.mirror is not None and not _MIRROR.fullmatch(self.mirror):
            # Not quoted, as it may hold a password.
            raise SetupError("a mirror must look like https://host/path, with no login or query")

    def _address(self, host: str, path: str) -> str:
        return f"{(self.mirror or host).rstrip('/')}/{path}"

    def file_address(self, repository: str, branch: str, path: str) -> str:
        """Where one file of a repository is."""
        return self._address(FILES, f"{repository}/{branch}/{path}")

    def archive_address(self, repository: str, tag: str) -> str:
        """Where the whole of a repository is."""
        return self._address(ARCHIVES, f"{repository}/archive/refs/tags/{tag}.tar.gz")

    def text(self, address: str) -> str:
        """A small file."""
        with _opened(address) as response, _reading(address):
            data = _Metered(response, address, MAX_FILE, _too_large(MAX_FILE)).read(MAX_FILE + 1)
            if response.length:
                raise EOFError
        return data.decode("utf-8-sig", errors="replace")

    def unpack(self, address: str, wanted: str, folder: Path) -> dict[str, Path]:
        """Save the files of an archive whose paths, below its top folder, match a pattern.

        They get numbers for names, so nothing in the archive decides where a byte is written.
        """
        log.info("Downloading %s", address)
        saved: dict[str, Path] = {}
        with _opened(address) as response:
            packed = _Metered(
                response, address, MAX_ARCHIVE, _too_large(MAX_ARCHIVE), self.on_progress
            )
            for number, (name, blocks) in enumerate(_members(packed)):
                if re.fullmatch(wanted, name, re.ASCII):
                    saved[name] = folder / str(number)
                    with saved[name].open("wb") as file:
                        file.writelines(blocks)
        return saved


def _members(packed: _Metered) -> Iterator[tuple[str, Iterator[bytes]]]:
    """The path and the content of each plain file. Ends well only if the archive is whole."""
    address, size = packed.address, 0
    unzipped = gzip.GzipFile(fileobj=cast(IO[bytes], packed), mode="rb")
    plain = _Metered(unzipped, address, _HEADERS, "the archive is damaged")

    def blocks(stream: Any) -> Iterator[bytes]:
        with _reading(address):
            while block := stream.read(_BLOCK):
                yield block

    with (
        _reading(address),
        tarfile.open(fileobj=cast(IO[bytes], plain), mode="r|", bufsize=_BLOCK) as archive,
    ):
        for number, member in enumerate(archive, 1):
            size += abs(member.size)
            if max(size, plain.count) > MAX_ARCHIVE:
                raise Failed(address, f"unpacked, {_too_large(MAX_ARCHIVE)}")
            if number > MAX_MEMBERS:
                raise Failed(address, f"it is over the limit of {MAX_MEMBERS:,} files")
            plain.limit = plain.count + member.size + _HEADERS
            if member.isfile():
                yield member.name.partition("/")[2], blocks(archive.extractfile(member))
        for _ in blocks(plain):  # the checksum is at the very end
            pass


@contextlib.contextmanager
def _reading(address: str) -> Iterator[None]:
    from http.client import HTTPException

    try:
        yield
    except (gzip.BadGzipFile, zlib.error, tarfile.TarError, ValueError, RecursionError):
        raise Failed(address, "it is damaged, or is not a .tar.gz archive") from None
    except (EOFError, HTTPException, ConnectionError):
        raise Failed(address, "the download broke off; try again") from None
    except OSError as error:
        raise Failed(address, f"{reason(error)}; try again") from None


def _opened(address: str) -> Any:
    from http.client import HTTPException, responses
    from urllib import error, request

    class Redirects(request.HTTPRedirectHandler):
        def redirect_request(self, old: Any, *rest: Any) -> Any:
            new = super().redirect_request(old, *rest)
            if new and new.type not in ("https", old.type):
                rest[0].close()
                raise Failed(address, f"the server redirects from {old.type} to {new.type}")
            return new

    asking = request.Request(address, headers={"User-Agent": f"semiparse/{__version__}"})
    try:
        return request.build_opener(Redirects).open(asking, timeout=PATIENCE)
    except error.HTTPError as answer:
        answer.close()
        cause = f"the server answers {answer.code} {responses.get(answer.code, '')}".strip()
        raise (Missing if answer.code == 404 else Failed)(address, cause) from None
    except (HTTPException, ValueError, OverflowError):
        raise Failed(address, "there is no proper answer at this address") from None
    except OSError as fault:
        cause = reason(getattr(fault, "reason", fault))
        raise Failed(address, f"{cause}. Check the network, or name a --mirror") from None

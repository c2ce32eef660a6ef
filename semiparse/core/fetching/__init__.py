"""Public treebanks by name: each is downloaded once, from a tagged release, into a cache."""

from __future__ import annotations

import os
import re
from collections.abc import Callable
from pathlib import Path

from semiparse.core.errors import SetupError, log
from semiparse.core.fetching import cache as store
from semiparse.core.fetching import craft, ud
from semiparse.core.fetching.cache import Treebank
from semiparse.core.fetching.download import Server
from semiparse.core.files import StrPath, scratch_beside

__all__ = ["Treebank", "fetch", "list_treebanks"]


def fetch(
    name: str,
    *,
    release: str | None = None,
    cache: StrPath | None = None,
    mirror: str | None = None,
    on_progress: Callable[[int], None] | None = None,
) -> Treebank:
    """CRAFT or a UD treebank, from the cache if it is there.

    ``on_progress`` is given the number of bytes so far, again and again during a download.
    """
    root, server = _root(cache), _server(mirror, on_progress)
    if ud.folded(name) == "craft":
        name, release, download = craft.NAME, _release(release, craft.RELEASE), craft.download
    else:
        release, download = _release(release, ud.RELEASE), ud.download
        name = ud.resolve(name, release, root, server)
    folder = store.folder_of(root, name, release)
    treebank = store.kept(folder)
    if treebank is None:
        with scratch_beside(folder) as scratch:
            treebank = store.keep(download(server, name, release, scratch), folder)
    if not treebank.has_text:
        log.warning(
            "the text of %s is withheld for licence reasons, so its files have _ for words. "
            "They hold tags and trees alone; its README, in %s, says how to get the text.",
            name,
            folder,
        )
    return treebank


def list_treebanks(
    *, release: str | None = None, cache: StrPath | None = None, mirror: str | None = None
) -> list[str]:
    """The names that `fetch` takes: CRAFT, and the treebanks of a UD release."""
    return [craft.NAME, *ud.names(_release(release, ud.RELEASE), _root(cache), _server(mirror))]


def _root(cache: StrPath | None) -> Path:
    general = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache")
    root = Path(cache or os.environ.get("SEMIPARSE_CACHE") or general / "semiparse")
    try:
        return root.expanduser().absolute()
    except RuntimeError:
        raise SetupError(f"there is no home folder for {root}; name one with --cache") from None


def _server(mirror: str | None, on_progress: Callable[[int], None] | None = None) -> Server:
    return Server((mirror or os.environ.get("SEMIPARSE_MIRROR") or "").strip() or None, on_progress)


def _release(given: str | None, default: str) -> str:
    if given is None:
        return default
    # A float will not do: 2.10 is not 2.1.
    found = isinstance(given, str) and re.fullmatch(r"[rv]?([0-9]{1,3}(\.[0-9]{1,3}){1,2})", given)
    if not found:
        raise SetupError(f"a release is text such as {default!r}, not {given!r}")
    return found[1]

"""Finds an encoder by name or folder, and pins its revision."""

from __future__ import annotations

import contextlib
import hashlib
import json
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from semiparse.core.errors import SetupError, log

_NAME = re.compile(r"(\w[\w.-]*/)?\w[\w.-]*")
_COMMIT, _DIGEST = re.compile(r"[0-9a-f]{40}"), re.compile(r"sha256:[0-9a-f]{64}")
WEIGHTS = "model.safetensors"
"""The only file of weights that is read. An index of shards could name files of other kinds."""
_FILES = [
    *("config.json", WEIGHTS),
    *("tokenizer*.json", "special_tokens_map.json", "added_tokens.json"),
    *("vocab.txt", "vocab.json", "merges.txt", "*.model"),
]


class Source(NamedTuple):
    """A name on the Hugging Face Hub and its commit, or a folder and the digest of its files."""

    name: str
    revision: str

    @staticmethod
    def pinned(name: str, revision: str | None = None) -> Source:
        """That of a folder, or of a name at a branch, tag or commit."""
        folder = Path(os.path.expanduser(name))  # noqa: PTH111 (Path's raises for unknown users)
        if folder.is_dir():
            return Source(str(folder.resolve()), _digest(folder))
        return Source(name, _snapshot(name, revision).name)

    def checked(self) -> Source:
        """Itself, if it is as `pinned` makes them."""
        on_hub = _NAME.fullmatch(self.name) and _COMMIT.fullmatch(self.revision)
        if not (on_hub or _DIGEST.fullmatch(self.revision)):
            raise ValueError("it does not name an encoder and its revision")
        return self

    def folder(self, moved_to: str | None = None) -> Path:
        """Where its files are."""
        if _COMMIT.fullmatch(self.revision):
            return _snapshot(self.name, self.revision)
        folder = Path(os.path.expanduser(moved_to or self.name))  # noqa: PTH111
        advice = "say where that is now with --set encoder_folder=FOLDER, or train a new model"
        if not folder.is_dir():
            raise SetupError(f"{folder}, the folder of this model's encoder, is missing; {advice}")
        if _digest(folder) != self.revision:
            raise SetupError(f"{folder} is not the encoder that the model learned with; {advice}")
        return folder


def _require_weights(folder: Path, name: object) -> None:
    if not ((folder / WEIGHTS).is_file() and (folder / "config.json").is_file()):
        raise SetupError(
            f"the encoder {name} lacks config.json or model.safetensors; weights in other "
            "formats can run code when they are loaded, and are not used"
        )


def _digest(folder: Path) -> str:
    _require_weights(folder, folder)
    digest = hashlib.sha256()
    for path in sorted({p for pattern in _FILES for p in folder.glob(pattern) if p.is_file()}):
        try:
            with path.open("rb") as file:
                digest.update(os.fsencode(path.name) + hashlib.file_digest(file, "sha256").digest())
        except OSError as error:
            raise SetupError(f"{path} cannot be read: {error.strerror}") from None
    return f"sha256:{digest.hexdigest()}"


def _snapshot(name: str, revision: str | None) -> Path:
    """The files of a name, from the Hub only if they are not on this machine."""
    if not _NAME.fullmatch(name):
        raise SetupError(f"the encoder {name!r} is neither a folder nor a name on the Hub")
    from huggingface_hub import snapshot_download

    wanted: dict[str, Any] = {"revision": revision, "allow_patterns": _FILES}
    with contextlib.suppress(Exception):
        folder = Path(snapshot_download(name, local_files_only=True, **wanted))
        if all(any(folder.glob(p)) for p in ("config.json", WEIGHTS, "tokenizer*.json")):
            return folder
    log.info("Downloading the encoder %s from the Hugging Face Hub.", name)
    try:
        folder = Path(snapshot_download(name, **wanted))
    except Exception as error:  # the client has many, of its own and of its HTTP library
        cause = f"the encoder {name!r} is no folder, and could not be downloaded"
        raise SetupError(f"{cause}: {_first_line(error)}") from None
    _require_weights(folder, name)
    return folder


def _first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0] or type(error).__name__


@contextlib.contextmanager
def loading(folder: Path) -> Iterator[None]:
    """Makes any fault of an encoder's files into an error that names its folder."""
    try:
        yield
    except SetupError:
        raise
    except Exception as error:
        raise SetupError(
            f"the encoder in {folder} cannot be loaded: {_first_line(error)}"
        ) from None


def configuration(folder: Path) -> dict[str, Any]:
    """That of the encoder in a folder."""
    config = dict(json.loads((folder / "config.json").read_bytes()))
    # Either of these would have transformers load some other file.
    if (folder / "adapter_config.json").exists() or "transformers_weights" in config:
        raise ValueError(f"its weights must be in {WEIGHTS}, with no adapter")
    if config.get("quantization_config"):
        raise ValueError("it must not be quantised")
    return config

"""Finds an encoder by name or folder, pins its revision, and loads it as data and never as code."""

from __future__ import annotations

import contextlib
import hashlib
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from semiparse.core.errors import SetupError, log

_NAME = re.compile(r"(\w[\w.-]*/)?\w[\w.-]*")
_COMMIT, _DIGEST = re.compile(r"[0-9a-f]{40}"), re.compile(r"sha256:[0-9a-f]{64}")
_WEIGHTS = "model.safetensors"
"""The only file of weights that is read. An index of shards could name files of other kinds."""
_FILES = [
    *("config.json", _WEIGHTS),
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
    if not ((folder / _WEIGHTS).is_file() and (folder / "config.json").is_file()):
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
        if all(any(folder.glob(p)) for p in ("config.json", _WEIGHTS, "tokenizer*.json")):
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
def _loading(folder: Path) -> Iterator[dict[str, Any]]:
    """Keywords that load safely. Reports of unused weights are kept quiet."""
    from transformers.utils import logging

    level, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()  # type: ignore[no-untyped-call]
    logging.disable_progress_bar()  # type: ignore[no-untyped-call]
    try:
        yield {"local_files_only": True, "trust_remote_code": False}
    except SetupError:
        raise
    except Exception as error:
        raise SetupError(
            f"the encoder in {folder} cannot be loaded: {_first_line(error)}"
        ) from None
    finally:
        logging.set_verbosity(level)
        if bars:
            logging.enable_progress_bar()  # type: ignore[no-untyped-call]


def configuration(folder: Path) -> Any:
    """That of the encoder in a folder."""
    import transformers

    with _loading(folder) as safely:
        config = transformers.AutoConfig.from_pretrained(folder, **safely)
        if config.is_encoder_decoder or getattr(config, "quantization_config", None):
            raise ValueError("it must be an encoder alone, such as BERT, and not quantised")
        if min(config.num_hidden_layers, config.hidden_size) < 1:
            raise ValueError("it has no layers")
    return config


def model(folder: Path, layers: int) -> Any:
    """The first layers of the encoder in a folder."""
    import torch
    import transformers

    config = configuration(folder)
    with _loading(folder) as safely:
        # Each of these would have transformers load some other file.
        if (folder / "adapter_config.json").exists() or hasattr(config, "transformers_weights"):
            raise ValueError("its weights must be in model.safetensors, with no adapter")
        config.num_hidden_layers = layers
        loaded, report = transformers.AutoModel.from_pretrained(
            folder,
            config=config,
            use_safetensors=True,
            attn_implementation="eager",  # a configuration may name one that is downloaded
            dtype=torch.float32,
            output_loading_info=True,
            **safely,
        )
        if missing := sorted(key for key in report["missing_keys"] if "pooler" not in key):
            raise ValueError(f"it has no weights for {missing[0]}")
    return loaded.eval().requires_grad_(False)


def tokenizer(folder: Path) -> Any:
    """The `tokenizers.Tokenizer` of the encoder in a folder."""
    import tokenizers
    import transformers

    with _loading(folder) as safely:
        if (path := folder / "tokenizer.json").is_file():
            loaded = tokenizers.Tokenizer.from_file(str(path))
        elif any(any(folder.glob(pattern)) for pattern in ("vocab.*", "*.model")):
            loaded = transformers.AutoTokenizer.from_pretrained(folder, **safely).backend_tokenizer
        else:
            raise ValueError("it has no tokenizer")
    loaded.no_padding()
    loaded.no_truncation()
    loaded.encode_special_tokens = True  # a word such as <s> is text
    return loaded

"""The folders that hold fetched treebanks. Each appears whole or not at all."""

from __future__ import annotations

import hashlib
import json
import os
from pathlib import Path

import attrs

from semiparse.core.errors import SemiparseError, log

SPLITS = ("train", "dev", "test")
RECORD = "fetched.json"


@attrs.frozen
class Treebank:
    """A fetched treebank. A split that it lacks is None."""

    name: str
    release: str
    licence: str
    credit: str
    home: str
    has_text: bool
    folder: Path
    train: Path | None = None
    dev: Path | None = None
    test: Path | None = None

    @property
    def files(self) -> dict[str, Path]:
        """The splits that it has."""
        return {split: path for split in SPLITS if (path := getattr(self, split))}

    def __str__(self) -> str:
        return (
            f"{self.name}, release {self.release}\n"
            f"Licence: {self.licence}\nCredit: {self.credit}\nHome: {self.home}"
        )


def folder_of(root: Path, name: str, release: str) -> Path:
    """Where a treebank is kept."""
    return root / f"{name}-{release}"


def _checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def kept(folder: Path) -> Treebank | None:
    """The treebank in a folder, unless any of it is missing."""
    try:
        record = json.loads((folder / RECORD).read_bytes())
        paths = {split: folder / name for split, name in record["files"].items()}
        changed = [n for n, known in record["sha256"].items() if _checksum(folder / n) != known]
        treebank = Treebank(**record["about"], folder=folder, **paths)
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        return None
    for name in changed:
        log.warning("%s is not as it was fetched; delete it to get it again", folder / name)
    return treebank


def keep(new: Treebank, folder: Path) -> Treebank:
    """Move a treebank to its place. Files that are there stay: they may have been edited."""
    about = attrs.asdict(new, filter=attrs.filters.exclude("folder", *SPLITS))
    paths = sorted(new.folder.iterdir())
    record = {
        "about": about,
        "files": {split: path.name for split, path in new.files.items()},
        "sha256": {path.name: _checksum(path) for path in paths},
    }
    (new.folder / RECORD).write_text(json.dumps(record, indent=2) + "\n")
    for path in new.folder.iterdir():
        with path.open("rb") as file:
            os.fsync(file.fileno())
    try:
        new.folder.rename(folder)
    except OSError:
        for path in paths:
            if not (folder / path.name).exists():
                path.replace(folder / path.name)
        (new.folder / RECORD).replace(folder / RECORD)
    if treebank := kept(folder):
        return treebank
    raise SemiparseError(f"{folder}: cannot be read; delete it, and fetch again")

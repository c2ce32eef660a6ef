"""Putting an export's files in a folder, over none that a person has made or changed."""

from __future__ import annotations

import hashlib
import json
from pathlib import Path

from semiparse.core.errors import InputError, Place
from semiparse.core.files import read_text, write_binary, write_text

MANIFEST = "export.json"


def _digest(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def _listed(output: Path) -> dict[str, list[str]]:
    """The hashes that an earlier export's manifest gives to those of its files that are there."""
    if not (output / MANIFEST).exists():
        return {}
    try:
        return {
            name: list(map(str, digests))
            for name, digests in json.loads(read_text(output / MANIFEST))["sha256"].items()
            if (output / name).resolve().is_relative_to(output.resolve())
            and (output / name).exists()
        }
    except (ValueError, LookupError, TypeError, AttributeError, OSError, RecursionError):
        cause = "this is not an export's; choose another folder"
        raise InputError(cause, Place(str(output / MANIFEST))) from None


def move_in(scratch: Path, output: Path) -> None:
    """Put the files in place. The manifest lists each version that is ours to replace."""
    new = {p.relative_to(scratch).as_posix(): _digest(p) for p in sorted(scratch.rglob("*.*"))}
    old = _listed(output)
    present = [name for name in new | old if (output / name).exists()]
    for name in present:
        path = output / name
        if not path.is_file() or _digest(path) not in old.get(name, ()):
            cause = "this is not as an export left it, and would be lost; choose another folder"
            raise InputError(cause, Place(str(path)))

    def declare(digests: dict[str, list[str]]) -> None:
        with write_text(output / MANIFEST) as stream:
            json.dump({"sha256": digests}, stream, indent=1)
            stream.write("\n")

    declare(old | {name: [*old.get(name, ()), digest] for name, digest in new.items()})
    for name in new:
        with write_binary(output / name) as stream:
            stream.write((scratch / name).read_bytes())
    for name in set(present) - new.keys():
        (output / name).unlink()
    declare({name: [digest] for name, digest in new.items()})

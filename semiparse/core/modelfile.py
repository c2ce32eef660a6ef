"""Model files: a zip of JSON and NumPy arrays. Nothing in one is ever unpickled."""

from __future__ import annotations

import functools
import json
import zipfile
import zlib
from typing import TYPE_CHECKING, Any

import numpy as np

from semiparse import __version__
from semiparse.core import registry
from semiparse.core.errors import InputError, Place, SetupError
from semiparse.core.files import StrPath, reason, write_binary
from semiparse.core.interfaces import Grammar, Parser
from semiparse.core.options import values_of

if TYPE_CHECKING:
    from semiparse.core.interfaces import Arrays

EXTENSION = ".spm"
VERSION = 1

_HEADER = "model.json"
_ARRAYS = "arrays/"
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, LookupError, TypeError, ValueError)


def described(kind: str, component: object) -> dict[str, Any]:
    """A component's name and options, as JSON."""
    name = registry.name_of(kind, component)
    registry.find(kind, name)  # an unregistered one could not be loaded again
    return {"name": name, "options": values_of(component)}


def created(kind: str, description: dict[str, Any]) -> Any:
    """The component that was `described`."""
    return registry.create(kind, description["name"], **description["options"])


def filed(folder: str, arrays: Arrays) -> dict[str, Any]:
    """The arrays of one part of a grammar, under names of their own."""
    return {f"{folder}/{name}": array for name, array in arrays.items()}


def unfiled(folder: str, arrays: Arrays) -> dict[str, Any]:
    """The arrays that were `filed` in a folder."""
    prefix = f"{folder}/"
    return {name.removeprefix(prefix): a for name, a in arrays.items() if name.startswith(prefix)}


def write(path: StrPath, grammar: Grammar, parser: Parser) -> None:
    """Write a model file. The same model always gives the same bytes."""
    data, arrays = grammar.dump()
    header = {
        "format": VERSION,
        "written_by": __version__,
        "grammar": described("grammar", grammar),
        "parser": described("parser", parser),
        "data": data,
    }
    with (
        write_binary(path) as stream,
        zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        member = functools.partial(archive.open, mode="w", force_zip64=True)
        with member(_HEADER) as file:
            file.write(json.dumps(header).encode())
        for name, array in arrays.items():
            with member(f"{_ARRAYS}{name}.npy") as file:
                np.save(file, array, allow_pickle=False)


def looks_like_one(path: StrPath) -> bool:
    """Whether a file is a zip, whatever its name."""
    return zipfile.is_zipfile(path)


def read(path: StrPath) -> tuple[Grammar, Parser]:
    """The grammar and the parser in a model file."""
    place = Place(str(path))
    try:
        with zipfile.ZipFile(path) as archive:
            header = json.loads(archive.read(_HEADER))
            if header["format"] > VERSION:
                cause = f"this model has format {header['format']}, which needs a newer semiparse"
                raise InputError(cause, place)
            arrays = {
                name[len(_ARRAYS) : -len(".npy")]: np.load(archive.open(name), allow_pickle=False)
                for name in archive.namelist()
                if name.startswith(_ARRAYS) and name.endswith(".npy")
            }
        grammar, parser = (created(kind, header[kind]) for kind in ("grammar", "parser"))
        return grammar.restore(header["data"], arrays), parser
    except OSError as error:
        raise InputError(f"cannot be read: {reason(error)}", place) from None
    except SetupError as error:
        raise InputError(f"this model needs a plugin that is not at hand: {error}", place) from None
    except _DAMAGE as error:
        cause = f"this is not a model file (.spm) or a grammar file, or it is damaged ({error})"
        raise InputError(cause, place) from None

"""Model files: a zip of JSON and NumPy arrays. Nothing in one is ever unpickled."""

from __future__ import annotations

import functools
import json
import math
import tokenize
import zipfile
import zlib
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from semiparse import __version__
from semiparse.core import registry
from semiparse.core.errors import InputError, Place, SemiparseError, SetupError
from semiparse.core.files import StrPath, reason, write_binary
from semiparse.core.interfaces import Grammar, Parser
from semiparse.core.options import values_of
from semiparse.core.pipeline import check_parser

if TYPE_CHECKING:
    from semiparse.core.interfaces import Arrays

EXTENSION = ".spm"
VERSION = 2
"""Format 2 stores once an array that has several names. A file with none stays in format 1."""

_HEADER = "model.json"
_ARRAYS = "arrays/"
_DAMAGE = (
    zipfile.BadZipFile, zlib.error, EOFError, SyntaxError, tokenize.TokenError, RuntimeError,
    ArithmeticError, AttributeError, LookupError, TypeError, ValueError,
)  # fmt: skip
_FREE_BYTES, _FREE_HEADER_BYTES, _INFLATION = 1 << 30, 1 << 26, 20
"""A file, and its header, may unpack to so many bytes, plus so many for each of the file's."""
_MOST_EMPTY_ROWS = 1 << 24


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
    first: dict[int, str] = {}
    arrays = dict(arrays)  # which holds each, so that no id is used again
    twins = {
        name: first[id(a)] for name, a in arrays.items() if first.setdefault(id(a), name) != name
    }
    header = {
        "format": VERSION if twins else 1,
        "written_by": __version__,
        "grammar": described("grammar", grammar),
        "parser": described("parser", parser),
        "data": data,
        **({"twins": twins} if twins else {}),
    }
    with (
        write_binary(path) as stream,
        zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        member = functools.partial(archive.open, mode="w", force_zip64=True)
        with member(_HEADER) as file:
            file.write(json.dumps(header).encode())
        for name in first.values():
            with member(f"{_ARRAYS}{name}.npy") as file:
                np.save(file, arrays[name], allow_pickle=False)


def looks_like_one(path: StrPath) -> bool:
    """Whether a file is a zip, whatever its name."""
    return zipfile.is_zipfile(path)


def read(path: StrPath) -> tuple[Grammar, Parser]:
    """The grammar and the parser in a model file."""
    place = Place(str(path))
    try:
        header, arrays = contents(path)
        grammar, parser = (created(kind, header[kind]) for kind in ("grammar", "parser"))
        grammar = grammar.restore(header["data"], arrays)
        check_parser(grammar, parser)
        parser.suited_to(grammar)  # which checks its options against the grammar
        return grammar, parser
    except OSError as error:
        cause = f"cannot be read: {reason(error)}"
    except MemoryError:
        cause = "there is not enough memory to load this model, or it is damaged"
    except SetupError as error:
        cause = f"this model needs a plugin or an option that is not at hand: {error}"
    except SemiparseError as error:
        if isinstance(error, InputError) and error.place == place:
            raise
        cause = f"this model is damaged: {error}"
    except _DAMAGE as error:
        cause = f"this is not a model file (.spm) or a grammar file, or it is damaged ({error})"
    raise InputError(cause, place)


def contents(path: StrPath) -> tuple[dict[str, Any], dict[str, Any]]:
    """A model file's header and arrays. Sizes are checked before anything is unpacked."""
    with zipfile.ZipFile(path) as archive:
        first, members = archive.getinfo(_HEADER), archive.infolist()
        earned = _INFLATION * Path(path).stat().st_size
        size = sum(member.file_size for member in members)
        if size > _FREE_BYTES + earned or first.file_size > _FREE_HEADER_BYTES + earned:
            raise ValueError(f"it would unpack to {size:,} bytes, too many for its size")
        # With other methods, zipfile does not stop at the size that a member declares.
        if any(m.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for m in members):
            raise ValueError("it is compressed with another method than deflate")
        with archive.open(first) as file:
            header = json.loads(file.read(first.file_size))
        if header["format"] > VERSION:
            cause = f"this model has format {header['format']}, which needs a newer semiparse"
            raise InputError(cause, Place(str(path)))
        arrays = {
            member.filename[len(_ARRAYS) : -len(".npy")]: _array(archive, member)
            for member in members
            if member.filename.startswith(_ARRAYS) and member.filename.endswith(".npy")
        }
    twins = header.pop("twins", {})
    return header, arrays | {name: arrays[other] for name, other in twins.items()}


def _array(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> Any:
    npy: Any = np.lib.format
    with archive.open(member) as file:
        first_version = npy.read_magic(file) == (1, 0)
        read_header = npy.read_array_header_1_0 if first_version else npy.read_array_header_2_0
        shape, _, kind = read_header(file)
        size = math.prod(shape) * kind.itemsize
        hollow = not size and math.prod(filter(None, shape)) > _MOST_EMPTY_ROWS
        if hollow or size != member.file_size - file.tell():
            raise ValueError(f"{member.filename} does not hold the array that it describes")
        file.seek(0)
        return npy.read_array(file, allow_pickle=False)

"""Ways to damage the header and the arrays of a model, and what must then still hold."""

import contextlib
import copy
from unittest import mock

import numpy as np

import semiparse as sp
from semiparse.core import modelfile
from semiparse.core.output import write_parses

GONE = object()
VALUES = [GONE, None, True, -1, 0, 3, 10**6, 10**30, 0.5, float("nan"), "", "x", [], [[]], {}]


def _set(value):
    def change(array):
        changed = array.astype(array.dtype if abs(value) < 200 else np.result_type(array, "i4"))
        changed.reshape(-1)[:: max(array.size // 3, 1)] = np.array(value).astype(changed.dtype)
        return changed

    return change


def _extreme(array):
    return np.full_like(array, (np.finfo if array.dtype.kind == "f" else np.iinfo)(array.dtype).max)


ARRAY_CHANGES = {
    "gone": lambda a: GONE,
    "empty": lambda a: a[:0],
    "shorter": lambda a: a[:-1],
    "longer": lambda a: np.concatenate([a, a[:1]]),
    "narrower": lambda a: a[..., :-1],
    "deeper": lambda a: a[..., None],
    "scalar": lambda a: np.zeros((), a.dtype),
    "reversed": lambda a: a[::-1].copy(),
    "by columns": np.asfortranarray,
    "swapped": lambda a: a.astype(a.dtype.newbyteorder()),
    "bytes": lambda a: a.astype(np.int8),
    "text": lambda a: np.full(a.shape, b"x"),
    "nan": lambda a: np.full(a.shape, np.nan, a.dtype if a.dtype.kind == "f" else np.float16),
    "zeros": np.zeros_like,
    "greatest": _extreme,
    "negative": _set(-1),
    "a little out": _set(100),
    "far out": _set(2**31 - 1),
}


def _paths(value, path=()):
    """Every place in some JSON, but for the middles of long lists and tables."""
    if path:
        yield path
    if isinstance(value, dict | list):
        keys = list(value if isinstance(value, dict) else range(len(value)))
        few = len(keys) <= (20 if isinstance(value, dict) else 4)
        for key in keys if few else [keys[0], keys[-1]]:
            yield from _paths(value[key], (*path, key))


def damages(header, arrays):
    """All the damage to try: a path in the header with a value, or an array with a change."""
    in_header = [(path, value) for path in _paths(header) for value in VALUES]
    return in_header, [(name, change) for name in arrays for change in ARRAY_CHANGES]


def damaged(header, arrays, where, how):
    header, arrays = copy.deepcopy(header), dict(arrays)
    if isinstance(where, str):
        with np.errstate(all="ignore"):
            holder, key, value = arrays, where, ARRAY_CHANGES[how](np.atleast_1d(arrays[where]))
    else:
        holder, key, value = header, where[-1], copy.deepcopy(how) if how is not GONE else how
        for step in where[:-1]:
            holder = holder[step]
    if value is GONE:
        del holder[key]
    else:
        holder[key] = value
    return header, arrays


def loads_and_parses(contents, sentences, folder):
    """True if it does, and False if the file is refused by name. Any other end is a fault."""
    with mock.patch.object(modelfile, "contents", lambda path: contents):
        try:
            model = sp.load("damaged.spm")
        except sp.InputError as error:
            assert str(error).startswith("damaged.spm: ")
            return False
    with contextlib.suppress(sp.SemiparseError):  # such as for tags that it no longer knows
        name = "out.conllu" if model.grammar.formalism == "dependency" else "out.mrg"
        write_parses(model, sentences, folder / name, jobs=1)
        write_parses(model, sentences, folder / "out.jsonl", jobs=1)
    return True

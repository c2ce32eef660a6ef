"""Ways to damage the header and the arrays of a model, and what must then still hold."""

import contextlib
import copy
import json
import os
import random
from unittest import mock

import numpy as np
from caps import capped

import semiparse as sp
from semiparse.core import modelfile, registry
from semiparse.core.options import options_of
from semiparse.core.output import write_parses

TRIES = int(os.environ.get("SEMIPARSE_DAMAGES", "10"))
QUICK = {"effort": 0.01, "iterations": 2, "rounds": 1}
GONE, TWIN = "<gone>", "<twin>"
"""A twin is a copy of its neighbour."""
VALUES = [None, True, -1, 0, 3, 10**6, 10**30, 0.5, float("nan"), "", "x", [], [[]], {}]


def dependencies(words, tags, heads):
    arcs = [sp.Arc(head, word, "new" if head else "root") for word, head in enumerate(heads, 1)]
    return sp.DependencyTree(words.split(), tags.split(), arcs)


TREES = {
    "dependency": [
        dependencies("the boat sank .", "DET NOUN VERB PUNCT", [2, 3, 0, 3]),
        dependencies("it left", "PRON VERB", [2, 0]),
        dependencies("zzz", "NEW", [0]),
    ],
    "constituency": [
        sp.from_brackets("(S (NP (DT the) (NN boat)) (VP (VBD sank)) (. .))"),
        sp.from_brackets("(S (NP (PRP it)) (VP (VBD left)))"),
        sp.from_brackets("(NEWP (NEW zzz))"),
    ],
}


def _set(value):
    def change(array):
        changed = array.astype(array.dtype if abs(value) < 200 else np.result_type(array, "i4"))
        changed.reshape(-1)[:: max(array.size // 3, 1)] = np.array(value).astype(changed.dtype)
        return changed

    return change


def _extreme(array):
    return np.full_like(array, (np.finfo if array.dtype.kind == "f" else np.iinfo)(array.dtype).max)


def _scattered(*values):
    """Half of the entries, or the last alone, take these values."""

    def change(array):
        rng, changed = np.random.default_rng(0), array.copy()
        flat = changed.reshape(-1)[-1 if len(values) == 1 else 0 :]
        hit = (rng.random(flat.size) < 0.5) | (flat.size == 1)
        flat[hit] = np.array(values).astype(array.dtype)[rng.integers(len(values), size=hit.sum())]
        return changed

    return change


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
    "one infinite": _scattered(np.inf),
    "one huge": _scattered(1e308),
    "holes": _scattered(0, 0),
    "ragged": _scattered(1e-44, 3e38),
    "very ragged": _scattered(1e-320, 1e300),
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


def some_damages(header, arrays):
    """A sample of each kind: a path in the header with a value, or an array with a change."""
    in_header = [(path, value) for path in _paths(header) for value in (GONE, TWIN, *VALUES)]
    kinds = in_header, [(name, change) for name in arrays for change in ARRAY_CHANGES]
    rng = random.Random(0)
    return [damage for kind in kinds for damage in rng.sample(kind, min(TRIES, len(kind)))]


def damaged(header, arrays, where, how):
    header, arrays = copy.deepcopy(header), dict(arrays)
    if isinstance(where, str):
        with np.errstate(all="ignore"):
            holder, key, value = arrays, where, ARRAY_CHANGES[how](np.atleast_1d(arrays[where]))
    else:
        holder, key, value = header, where[-1], copy.deepcopy(how)
        for step in where[:-1]:
            holder = holder[step]
    if value is GONE:
        del holder[key]
    elif value is TWIN:
        keys = list(holder if isinstance(holder, dict) else range(len(holder)))
        holder[key] = copy.deepcopy(holder[keys[keys.index(key) - 1]])
    else:
        holder[key] = value
    return header, arrays


def _loaded(contents):
    with mock.patch.object(modelfile, "contents", lambda path: contents):
        return sp.load("damaged.spm")


def _parse(model, trees, folder):
    sentences = [tree.bare(tags=True) for tree in trees]
    with contextlib.suppress(sp.SemiparseError):  # such as for tags that it no longer knows
        name = "out.conllu" if model.grammar.formalism == "dependency" else "out.mrg"
        write_parses(model, sentences, folder / name, jobs=1)
        write_parses(model, sentences, folder / "out.jsonl", jobs=1)


def trained_further(model, trees):
    """With its own learner, briefly."""
    learner = registry.find("learner", model.grammar.default_learner)
    settings = {key: value for key, value in QUICK.items() if key in options_of(learner)}
    return sp.train(model, trees, settings=settings, jobs=1)


@capped()
def loads_and_works(contents, trees, folder):
    """True if it parses and learns, and False if it is refused by name. Any other end is a fault.

    ``trees`` has some for each formalism. What is learned must make a file that opens.
    """
    try:
        model = _loaded(contents)
    except sp.InputError as error:
        assert str(error).startswith("damaged.spm: ")
        return False
    own = trees[model.grammar.formalism]
    _parse(model, own, folder)
    try:
        further = trained_further(model, own)
    except sp.SemiparseError:
        return True
    data, arrays = further.grammar.dump()
    grammar = further.grammar.restore(json.loads(json.dumps(data)), arrays)
    _parse(sp.Model(grammar, further.parser), own, folder)
    return True

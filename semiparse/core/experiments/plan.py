"""What an experiment's file asks for, with a caller's changes to it."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import attrs

from semiparse.core import registry
from semiparse.core.errors import InputError, Place, SetupError, unknown
from semiparse.core.experiments.document import (
    FLAG,
    SCALAR,
    TABLE,
    TEXT,
    Document,
    Keys,
    Kind,
    check,
    list_of,
    up_to,
    whole,
)
from semiparse.core.files import StrPath
from semiparse.core.formats import files_of

SETS = ("labelled", "pool", "dev", "test")
READING = ("format", "tagset", "tokenized")
MAX_RUNS = 10_000

_SHIPPED = Path(__file__).parents[2] / "experiments"
_NAME = re.compile(r"\w[\w.+-]{0,59}")
_TEXTS = list_of(TEXT, 'a list of names, such as ["a", "b"]')
_PATHS = Kind("a path, or a list of paths", lambda v: TEXT.accepts(v) or _TEXTS.accepts(v))
_NUMBERS = list_of(whole(0), "")
_SEEDS = Kind(
    "a list of different whole numbers, such as [1, 2, 3]",
    lambda v: _NUMBERS.accepts(v) and len(set(v)) == len(v),
)
_TOP = {"title": TEXT, "seeds": _SEEDS, "baseline": TEXT, "at": up_to(1), "accuracy": up_to(100)}
_TABLES = dict.fromkeys(("data", "defaults", "strategies"), TABLE)
_SIZES = {"labelled_size": whole(1), "pool_size": whole(1)}
_DATA = dict.fromkeys(SETS, _PATHS) | _SIZES | {"format": TEXT, "tagset": TEXT, "tokenized": FLAG}
_COMPONENTS = ("loop", "scorer", "selector", "oracle")
_STRATEGY = (
    dict.fromkeys((*_COMPONENTS, "unit"), TEXT)
    | dict.fromkeys(("batch", "candidates", "budget", "round_budget", "assess_every"), whole(1))
    | {"models": _TEXTS, "partial": FLAG, "rounds": whole(0), "pool_share": up_to(1), "set": TABLE}
)
_RIVALS = {"rounds": "pool_share", "pool_share": "rounds", "labelled": "labelled_size"}
_RIVALS |= {"accuracy": "at", "at": "accuracy"}
"""A key that is given again, further in, also takes the place of its rival."""


@attrs.frozen
class Strategy:
    """A way to run the loop."""

    name: str
    values: dict[str, Any]
    """Its keys, over those of the defaults."""
    settings: dict[str, Any]
    origins: dict[str, Keys]
    """Where each of those stands in the file."""


@attrs.frozen
class Plan:
    """An experiment."""

    document: Document
    name: str
    title: str
    seeds: list[int]
    baseline: str | None
    at: float
    """The share of the pool that the baseline has had, at the accuracy where costs are compared."""
    accuracy: float | None
    """That accuracy, if it is given outright."""
    data: dict[str, Any]
    strategies: list[Strategy]

    def fault(self, strategy: Strategy, cause: str) -> InputError:
        """The error for a strategy that cannot run, at the key that it names if there is one."""
        words = re.findall(r"[\w.-]*\w", cause)[:3]
        named = (k for key, k in strategy.origins.items() if {key, k[-1]} & set(words))
        keys = next(named, ("strategies", strategy.name))
        return InputError(f"strategy {strategy.name}: {cause}", self.document.place(keys))


def shipped() -> dict[str, Path]:
    """The experiments that come with semiparse, by name."""
    return {path.stem: path for path in sorted(_SHIPPED.glob("*.toml"))}


def read_plan(source: StrPath, changes: Mapping[str, Any]) -> Plan:
    """The experiment in a file, or a shipped one. ``changes`` override its keys.

    They may also have ``settings`` for every strategy, and ``only``, the strategies to run.
    """
    path = Path(source)
    if not (path.suffix or path.is_file() or str(source) == "-"):
        if str(source) not in shipped():
            raise unknown("experiment", str(source), shipped())
        path = shipped()[str(source)]
    document, folder = Document(path), path.parent
    changes = {key: value for key, value in changes.items() if value is not None}
    settings, only = changes.pop("settings", {}), changes.pop("only", ())
    for key in changes.keys() - set(SETS):
        check(key, changes[key], _TOP | _DATA | {k: v for k, v in _STRATEGY.items() if k != "set"})

    def changed(values: dict[str, Any], kinds: Mapping[str, Kind]) -> dict[str, Any]:
        return _over(values, {key: value for key, value in changes.items() if key in kinds})

    top = changed(_table(document, (), _TOP | _TABLES), _TOP)
    data = changed(_data(document, folder, changes), _DATA)
    strategies = [
        attrs.evolve(s, values=changed(s.values, _STRATEGY), settings=s.settings | dict(settings))
        for s in _strategies(document, folder, top.get("strategies", {}))
    ]
    names, baseline = [strategy.name for strategy in strategies], top.get("baseline")
    for name in [*only, *filter(None, [changes.get("baseline")])]:
        if name not in names:
            raise unknown("strategy", name, names)
    if baseline and baseline not in names:
        with document.blaming("baseline"):
            raise unknown("strategy", baseline, names)
    strategies = [s for s in strategies if not only or s.name in (*only, baseline)]
    seeds = list(top.get("seeds", [1, 2, 3]))
    if len(seeds) * len(strategies) > MAX_RUNS:
        raise InputError(f"this is over the limit of {MAX_RUNS:,} runs", document.place(("seeds",)))
    for key in ("pool", "test", "labelled"):
        if key not in data and not (key == "labelled" and "labelled_size" in data):
            cause = f"there is no {key} set: give --{key} FILE, or {key} under [data]"
            other = ", or labelled_size to draw it from the pool" * (key == "labelled")
            raise InputError(cause + other, Place(document.name))
    title, at, accuracy = top.get("title", path.stem), top.get("at", 0.5), top.get("accuracy")
    return Plan(document, path.stem, title, seeds, baseline, at, accuracy, data, strategies)


def _over(outer: Mapping[str, Any], inner: Mapping[str, Any]) -> dict[str, Any]:
    replaced = set(map(_RIVALS.get, inner))
    return {key: value for key, value in outer.items() if key not in replaced} | dict(inner)


def _table(document: Document, keys: Keys, kinds: Mapping[str, Kind]) -> dict[str, Any]:
    table = document.table(keys, kinds)
    for key in "rounds", "accuracy":
        if key in table and _RIVALS[key] in table:
            raise InputError(
                f"give {key} or {_RIVALS[key]}, not both", document.place((*keys, key))
            )
    return table


def _data(document: Document, folder: Path, changes: Mapping[str, Any]) -> dict[str, Any]:
    data = document.table(("data",), _DATA)
    for key in SETS:
        if key in data and key not in changes:
            names = [data[key]] if isinstance(data[key], str) else data[key]
            data[key] = [folder / name for name in names]
            try:
                files_of(data[key], changes.get("format", data.get("format")))
            except (InputError, SetupError) as error:
                raise InputError(str(error), document.place(("data", key))) from None
    return data | {"tagset": _beside(folder, data["tagset"])} if "tagset" in data else data


def _beside(folder: Path, value: Any) -> Any:
    """A value that names a file in the experiment's folder stands for that file."""
    if isinstance(value, str) and len(value) < 250 and "." in value and (folder / value).is_file():
        return str((folder / value).resolve())
    return value


def _strategies(document: Document, folder: Path, tables: dict[str, Any]) -> Iterator[Strategy]:
    if not tables:
        raise InputError("there is no strategy; add [strategies.NAME]", Place(document.name))
    document.table(("strategies",), dict.fromkeys(tables, TABLE))
    defaults, taken = _layer(document, folder, ("defaults",)), set()
    for name in tables:
        with document.blaming("strategies", name):
            if not _NAME.fullmatch(name) or name.casefold() in taken:
                raise SetupError(
                    f"{name!r} cannot name a folder: use up to 60 letters, digits and . + - _, "
                    "and let names differ in more than case"
                )
            taken.add(name.casefold())
            own = _layer(document, folder, ("strategies", name))
            values = _over(defaults.values, own.values)
            if lacking := [key for key in ("loop", "models") if key not in values]:
                raise SetupError(f"{name} has no {lacking[0]}; give that here or under [defaults]")
        settings, origins = defaults.settings | own.settings, defaults.origins | own.origins
        yield Strategy(name, values, settings, origins)


def _layer(document: Document, folder: Path, keys: Keys) -> Strategy:
    values = _table(document, keys, _STRATEGY)
    for kind in _COMPONENTS:
        if kind in values:
            with document.blaming(*keys, kind):
                registry.find(kind, values[kind])
    if "models" in values:
        with document.blaming(*keys, "models"):
            values["models"] = [_model(folder, name) for name in values["models"]]
    origins: dict[str, Keys] = {"unit": (*keys, "unit")} if "unit" in values else {}
    tables: list[tuple[Keys, dict[str, Any]]] = [((), values.pop("set", {}))]
    settings = {}
    for owner, table in tables:  # NAME.KEY = VALUE is a table in TOML
        for key, value in table.items():
            if isinstance(value, dict) and not owner:
                tables.append(((key,), value))
                continue
            name = ".".join((*owner, key))
            origins[name] = (*keys, "set", *owner, key)
            with document.blaming(*origins[name]):
                check(name, value, {name: SCALAR})
            settings[name] = _beside(folder, value)
    return Strategy(keys[-1], values, settings, origins)


def _model(folder: Path, name: str) -> str | Path:
    if Path(name).suffix:
        return folder / name
    registry.find("grammar", name)
    return name

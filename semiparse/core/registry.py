"""Finds components by kind and name. Nothing is imported before it is asked for."""

from __future__ import annotations

import functools
import importlib.metadata
import importlib.util
import inspect
import pkgutil
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import attrs
import pluggy

from semiparse.core import hookspecs, interfaces
from semiparse.core.errors import SetupError, log, unknown
from semiparse.core.options import converted, listed, listing, named_kinds, options_of, share
from semiparse.core.penalties import Constraint

GROUP = "semiparse"

KINDS: dict[str, type] = {
    "grammar": interfaces.Grammar,
    "parser": interfaces.Parser,
    "learner": interfaces.Learner,
    "constraint": Constraint,
    "scorer": interfaces.Scorer,
    "selector": interfaces.Selector,
    "oracle": interfaces.Oracle,
    "tokenizer": interfaces.Tokenizer,
    "loop": interfaces.Recipe,
}


class Extra(NamedTuple):
    """As a component's ``extra``: the extra of its package that it needs, and that one's modules.

    Its class must load without them. It is then listed as not installed, and cannot be made.
    """

    name: str
    modules: tuple[str, ...]


@attrs.frozen
class Entry:
    """A registered component."""

    kind: str
    name: str
    target: type | str
    package: str
    version: str

    def load(self) -> type[Any]:
        """Its class."""
        base, target = KINDS[self.kind], self.target
        try:
            cls = pkgutil.resolve_name(target) if isinstance(target, str) else target
            if not (isinstance(cls, type) and issubclass(cls, base)):
                raise TypeError(f"{cls!r} is not a subclass of {base.__name__}")
            if missing := getattr(cls, "__abstractmethods__", None):
                raise TypeError(f"{cls.__name__} lacks {', '.join(sorted(missing))}")
            options_of(cls)
        except (Exception, SystemExit) as error:
            what = f"the {self.kind} {self.name!r} of {self.package}"
            raise SetupError(f"{what} is broken: {_describe(error)}") from error
        return cls

    @property
    def to_install(self) -> str | None:
        """The command that installs what it lacks, if it lacks anything. Nothing is imported."""
        extra = getattr(self.load(), "extra", None)
        if not isinstance(extra, Extra) or all(map(importlib.util.find_spec, extra.modules)):
            return None
        return f"pip install '{self.package}[{extra.name}]'"


def _describe(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}"


@functools.cache
def _entries() -> dict[str, dict[str, Entry]]:
    entries: dict[str, dict[str, Entry]] = {kind: {} for kind in KINDS}
    points = importlib.metadata.entry_points(group=GROUP)
    # This package's own come first, so that no other can take their names.
    for point in sorted(points, key=lambda p: (p.module.split(".")[0] != GROUP, p.value)):
        package, version = (point.dist.name, point.dist.version) if point.dist else (point.name, "")
        try:
            found = list(offered(point.load(), package, version))
        except (Exception, SystemExit) as error:
            what = f"the plugin {point.name!r} of {package}"
            log.warning("%s is broken, and is left out: %s", what, _describe(error))
            continue
        for entry in found:
            first = entries[entry.kind].setdefault(entry.name, entry)
            if first.target != entry.target:
                what = f"the {entry.kind} {entry.name!r} of {package}"
                log.warning("%s is left out: %s already has that name", what, first.package)
    return entries


def offered(plugin: object, package: str, version: str) -> Iterator[Entry]:
    """The components that the hooks of a module give."""
    # A manager for each plugin, so that a fault in one hook is laid at the right door.
    manager = pluggy.PluginManager(GROUP)
    manager.add_hookspecs(hookspecs)
    manager.register(plugin)
    manager.check_pending()
    for kind in KINDS:
        for components in getattr(manager.hook, f"{GROUP}_{kind}s")():
            for name, target in components.items():
                yield Entry(kind, str(name), target, package, version)


def _of_kind(kind: str) -> dict[str, Entry]:
    if kind not in KINDS:
        raise unknown("kind of component", kind, KINDS)
    return _entries()[kind]


def register(kind: str, name: str, cls: type) -> None:
    """Give a class a name for the rest of this process, as a script or a notebook might."""
    _of_kind(kind)[name] = Entry(kind, name, cls, cls.__module__, "")


def has(kind: str, name: str) -> bool:
    """Whether a name is taken."""
    return name in _of_kind(kind)


def find(kind: str, name: str) -> type[Any]:
    """The class of a component."""
    entries = _of_kind(kind)
    if name not in entries:
        raise unknown(kind, name, entries)
    return entries[name].load()


def working(kind: str) -> Iterator[tuple[Entry, type[Any]]]:
    """Every component of a kind that loads, with its class. The others get a warning."""
    for entry in _of_kind(kind).values():
        try:
            yield entry, entry.load()
        except SetupError as error:
            log.warning("%s", error)


def name_of(kind: str, component: object) -> str:
    """The registered name of a component, or else that of its class."""
    cls = type(component)
    for entry in _of_kind(kind).values():
        # Compare names first, so that other plugins need not be imported.
        maybe = entry.target is cls or str(entry.target).endswith(f":{cls.__qualname__}")
        if maybe and entry.load() is cls:
            return entry.name
    return cls.__name__


def create(kind: str, name: str, /, **options: Any) -> Any:
    """A component by name. Options may be given as text."""
    cls = find(kind, name)
    if command := _of_kind(kind)[name].to_install:
        raise SetupError(f"the {kind} {name!r} is not installed: {command}")
    return cls(**converted(cls, options))


def create_all(kind: str, names: str) -> dict[str, Any]:
    """The components that a `naming` option lists, by name."""
    return {name: create(kind, name, **own) for name, own in listed(kind, names).items()}


def resolve(wanted: Sequence[tuple[str, Any]], settings: Mapping[str, Any] | None) -> list[Any]:
    """Components from (kind, name or object) pairs, with the settings shared among them."""
    made = [create(kind, c) if isinstance(c, str) else c for kind, c in wanted]
    for (kind, _), component in zip(wanted, made, strict=True):
        if not isinstance(component, KINDS[kind]):
            raise SetupError(f"{component!r} is neither a {kind} nor the name of one")
    if not settings:
        return made
    among = [(name_of(kind, c), type(c)) for (kind, _), c in zip(wanted, made, strict=True)]
    lists = []
    for number, component in enumerate(made):
        for key, kind in named_kinds(type(component)).items():
            given = {k: v for k, v in settings.items() if k in (key, f"{among[number][0]}.{key}")}
            text = share(given, [among[number]])[0].get(key, getattr(component, key))
            lists.append((number, key, entries := listed(kind, text)))
            among += [(name, find(kind, name)) for name in entries]
    shares = share(settings, among)
    # The settings of listed components are written into the list, and so are stored with it.
    inner = iter(shares[len(made) :])
    for number, key, entries in lists:
        shares[number][key] = listing({name: own | next(inner) for name, own in entries.items()})
    return [
        attrs.evolve(component, **converted(type(component), values)) if values else component
        for component, values in zip(made, shares, strict=False)
    ]


def list_plugins() -> list[dict[str, Any]]:
    """A description of every component that loads. ``not_installed`` has what one would need."""
    return [
        {
            "kind": kind,
            "name": entry.name,
            "package": entry.package,
            "version": entry.version,
            "summary": inspect.cleandoc(cls.__doc__ or "").partition("\n")[0],
            "options": [
                {"name": o.name, "type": o.type_name, "default": o.default, "help": o.help}
                for o in options_of(cls).values()
            ],
        }
        | ({"not_installed": entry.to_install} if entry.to_install else {})
        for kind in KINDS
        for entry, cls in working(kind)
    ]

"""Brings rules of at most two children into the order that the kernels need.

An empty rule makes a *silent* twin of its symbol, which covers no word. Cycles over the same words
are unrolled, level by level, until what is left of their weight is lost in rounding.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from semiparse.core.errors import SemiparseError

MOST_LEVELS = 2000
_PRECISION = 1e-16


class Symbol(NamedTuple):
    """``level`` is 0 for a symbol itself, -1 for its rules that leave a cycle, else a copy's."""

    kind: str
    key: Hashable
    silent: bool = False
    level: int = 0


class Rule(NamedTuple):
    """``source`` is the production whose count it gives, or -1."""

    parent: Symbol
    children: tuple[Symbol, ...]
    weight: float = 1.0
    source: int = -1

    @property
    def same_words(self) -> tuple[Symbol, ...]:
        """The children that cover no words but the parent's."""
        binary = len(self.children) == 2 and not self.children[1].silent
        return () if binary else self.children


def normalise(
    rules: list[Rule], lexical: list[Symbol]
) -> tuple[list[Symbol], list[Rule], set[Symbol]]:
    """The symbols in order, the rules, and the symbols that were on a cycle."""
    rules = _productive(_with_silent(rules), lexical)
    by_parent: dict[Symbol, list[Rule]] = {symbol: [] for symbol in lexical}
    for rule in rules:
        by_parent.setdefault(rule.parent, []).append(rule)
    below = {s: [c for rule in own for c in rule.same_words] for s, own in by_parent.items()}

    symbols: list[Symbol] = []
    ordered: list[Rule] = []
    endless: set[Symbol] = set()
    total: dict[Symbol, Any] = {}  # of each silent symbol's derivations
    for group in _components(below):
        own = [rule for symbol in group for rule in by_parent[symbol]]
        if len(group) > 1 or group[0] in below[group[0]]:
            endless.update(group)
            group, own = _unrolled(group, own, total)
        elif group[0].silent:
            total[group[0]] = sum(_value(rule, total) for rule in own)
        symbols += group
        ordered += own
    first = set(lexical)
    symbols = lexical + sorted((s for s in symbols if s not in first), key=lambda s: s.silent)
    return symbols, ordered, endless


def _productive(rules: list[Rule], given: Iterable[Symbol]) -> list[Rule]:
    """The rules whose children all derive something from the given symbols or from nothing."""
    waiting: dict[Symbol, list[int]] = defaultdict(list)
    for number, rule in enumerate(rules):
        for child in rule.children:
            waiting[child].append(number)
    missing = [len(rule.children) for rule in rules]
    found = [*given, *(rule.parent for rule in rules if not rule.children)]
    for symbol in found:
        for number in waiting.pop(symbol, ()):
            missing[number] -= 1
            if not missing[number]:
                found.append(rules[number].parent)
    return [rule for rule, count in zip(rules, missing, strict=True) if not count]


def _with_silent(rules: list[Rule]) -> list[Rule]:
    empty = _productive(rules, ())
    twin = {rule.parent: rule.parent._replace(silent=True) for rule in empty}
    result = [rule for rule in rules if rule.children]
    for rule in empty:
        children = tuple(twin[child] for child in rule.children)
        result.append(rule._replace(parent=twin[rule.parent], children=children))
    for rule in rules if twin else ():
        if len(rule.children) == 2:
            for heard, other in (rule.children, rule.children[::-1]):
                if other in twin:
                    result.append(rule._replace(children=(heard, twin[other])))
    return result


def _components(graph: Mapping[Symbol, list[Symbol]]) -> Iterator[list[Symbol]]:
    """The strongly connected components, each after those that it points to (Kosaraju)."""
    reverse: dict[Symbol, list[Symbol]] = {node: [] for node in graph}
    for node, targets in graph.items():
        for target in targets:
            reverse[target].append(node)
    seen: set[Symbol] = set()
    finished = [node for start in graph for node in _postorder(reverse, start, seen)]
    seen = set()
    return filter(None, (list(_postorder(graph, start, seen)) for start in reversed(finished)))


def _postorder(
    graph: Mapping[Symbol, list[Symbol]], start: Symbol, seen: set[Symbol]
) -> Iterator[Symbol]:
    stack = [] if start in seen else [(start, iter(graph[start]))]
    seen.add(start)
    while stack:
        node = next((target for target in stack[-1][1] if target not in seen), None)
        if node is None:
            yield stack.pop()[0]
        else:
            seen.add(node)
            stack.append((node, iter(graph[node])))


def _value(rule: Rule, values: Mapping[Symbol, Any]) -> Any:
    return math.prod((values[child] for child in rule.children), start=rule.weight)


def _unrolled(
    group: list[Symbol], rules: list[Rule], total: dict[Symbol, Any]
) -> tuple[list[Symbol], list[Rule]]:
    members = set(group)
    inner = [rule for rule in rules if members.intersection(rule.same_words)]
    leaving = [rule for rule in rules if not members.intersection(rule.same_words)]

    # Sum ever longer trips round the cycle: to the end if silent, or else to each way out.
    base: dict[Symbol, Any]
    if group[0].silent:
        base = {s: sum(_value(r, total) for r in leaving if r.parent == s) for s in group}
    else:
        base = dict(zip(group, np.eye(len(group)), strict=True))
    values = base
    for levels in range(1, MOST_LEVELS + 1):  # noqa: B007
        known, deeper = total | values, dict(base)
        for rule in inner:
            deeper[rule.parent] = deeper[rule.parent] + _value(rule, known)
        old, new = np.array(list(values.values())), np.array(list(deeper.values()))
        values = deeper
        if (new - old <= _PRECISION * new).all() or new.max() > 1e100:
            break
    if levels == MOST_LEVELS or new.max() > 1e100:
        names = ", ".join(sorted({str(s.key) for s in group if s.kind == "phrase"}))
        raise SemiparseError(f"the unary or empty rules for {names} form a cycle that hardly ends")
    if group[0].silent:
        total.update(values)

    symbols = [symbol._replace(level=-1) for symbol in group]
    result = [rule._replace(parent=rule.parent._replace(level=-1)) for rule in leaving]
    for level in range(levels, -1, -1):
        symbols += [symbol._replace(level=level) for symbol in group]
        result += [Rule(s._replace(level=level), (s._replace(level=-1),)) for s in group]
        for rule in inner if level < levels else ():
            children = (c._replace(level=level + 1) if c in members else c for c in rule.children)
            parent = rule.parent._replace(level=level)
            result.append(rule._replace(parent=parent, children=tuple(children)))
    return symbols, result

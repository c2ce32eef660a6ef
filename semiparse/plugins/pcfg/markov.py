"""Turns a treebank's counts into rules.

A phrase, told apart by its ancestors, has either an only child or several, which it generates left
to right, each given its nearest earlier siblings. Symbols, in the order that they are numbered:

- a *tag*, told apart by its parent;
- a *body*: all the children of a phrase that has several;
- a *phrase*, at each depth of a unary chain, which rewrites to its body or its only child;
- a *state*: the remaining children of a phrase, told apart by the siblings just before them.

So each tree has one derivation. Rare contexts are not told apart; they share the context OTHER.
"""

from __future__ import annotations

from collections import defaultdict
from typing import Any

import numpy as np

from semiparse.core.chart.rules import NONE, Floats, Ints, Rules, ints
from semiparse.plugins.pcfg.counts import (
    BRANCH,
    FIRST,
    LAST,
    OTHER,
    ROOT,
    START,
    TAG,
    Counts,
    Labels,
)
from semiparse.plugins.pcfg.siblings import States, common_starts
from semiparse.plugins.pcfg.tables import Table, distinct, interpolate

_RARE_SIBLING = 1e-3


class Markov:
    """The rules for one choice of contexts, which may be narrower than those that were counted."""

    def __init__(
        self,
        counts: Counts,
        ancestors: int,
        siblings: int,
        smoothing: float,
        rare: float,
        only: set[Labels] | None = None,
    ) -> None:
        """``only`` limits the pairs of a label and a nearest sibling that are told apart."""
        self._smoothing, self._rare, self._only = smoothing, rare, only
        self._ancestors, self._siblings = ancestors, siblings
        self._is_tag = [name.startswith(TAG) for name in counts.labels]
        counted = counts.phrases.rows.shape[1] - 3
        lineage = list(range(2 + ancestors))
        history = list(range(2 + counted, 2 + counted + siblings))
        phrases = Table.of(counts.phrases.rows[:, [*lineage, -1]], counts.phrases.counts)
        children = Table.of(
            counts.children.rows[:, [*lineage, *history, -1]], counts.children.counts
        )

        self._common = common_starts(phrases.rows[:, 1:-1], phrases.counts, rare)
        for table in (phrases, children):
            lineages, place = distinct(table.rows[:, 1 : 2 + ancestors])
            kinds = [self._kind(tuple(row)) for row in lineages.tolist()]
            table.rows[:, 1 : 2 + ancestors] = np.reshape(kinds, lineages.shape)[place]
        self._phrases = _split(phrases, [1, 0])
        self._children = _split(children, [1])

        self._tag = {
            key: number
            for number, key in enumerate(sorted({
                (tag, parent if ancestors else OTHER)
                for tag, parent in distinct(counts.leaves.rows[:, 1:])[0].tolist()
            }))
        }  # fmt: skip
        self.tags = ints(list(self._tag))
        """The tag and the parent of each lexical symbol."""
        self._keys: list[tuple[Any, ...]] = [("tag", tag) for tag, _ in self._tag]
        self._blocks: list[tuple[Any, ...]] = []
        self._sources: list[tuple[str, Any, Any, Any]] = []
        self._build(counts)

    def _kind(self, lineage: Labels) -> Labels:
        """A label and as many of its ancestors as are common."""
        known = lineage[: self._ancestors + 1]
        while len(known) > 1 and known not in self._common:
            known = known[:-1]
        return known + (OTHER,) * (self._ancestors + 1 - len(known))

    def _reachable(self) -> list[tuple[int, Labels]]:
        """Each phrase symbol's depth and kind, the deepest first."""
        outcomes = {
            key: [label for label in set(table.rows[:, -1].tolist()) if not self._is_tag[label]]
            for key, table in (self._phrases | self._children).items()
        }
        found = [(0, self._kind((ROOT,)))]
        seen = set(found)
        for depth, kind in found:
            only = outcomes.get((kind[0], depth), [])
            below = [(depth + 1, label) for label in only if label != BRANCH]
            below += [(0, label) for label in outcomes[kind[0],]] if BRANCH in only else []
            fresh = {(d, self._kind((label, *kind))) for d, label in below} - seen
            seen |= fresh
            found += fresh
        return sorted(found, reverse=True)

    def _build(self, counts: Counts) -> None:
        phrases = self._reachable()
        kinds: dict[Labels, list[Labels]] = defaultdict(list)
        for depth, kind in phrases:
            kinds[kind[0], depth].append(kind)
        branching = sorted({
            kind for key, table in self._phrases.items() if BRANCH in table.rows[:, -1]
            for kind in kinds.get(key, ())
        })  # fmt: skip
        self._body = {kind: self._symbol("body", kind[0]) for kind in branching}
        self._phrase = {(d, kind): self._symbol("phrase", kind[0], d) for d, kind in phrases}
        states = len(self._keys)
        for key, of_key in kinds.items():
            if key in self._phrases:
                self._only_children(key[1], of_key, self._phrases[key])
        for key, table in self._children.items():
            if of_key := [kind for kind in branching if kind[0] == key[0]]:
                self._several_children(of_key, table)

        shown = sorted(range(ROOT + 1, len(counts.labels)), key=lambda n: not self._is_tag[n])
        place = {number: place for place, number in enumerate(shown)}
        above = {symbol: (*kind, OTHER)[1] for (_, kind), symbol in self._phrase.items()}
        above |= {symbol: parent for (_, parent), symbol in self._tag.items()}
        numbers = place | {ROOT: len(place)}
        self.parents = ints(
            [numbers.get(above.get(s, OTHER), NONE) for s in range(len(self._keys))]
        )
        """The label of each symbol's parent, or NONE if it has forgotten. The root's is last."""
        parent, left, right, weight = map(np.concatenate, zip(*self._blocks, strict=True))
        self._used = weight > 0
        self.rules = Rules(
            names=[counts.labels[number][1:] for number in shown],
            tags=sum(self._is_tag),
            label=[
                place.get(k[1], NONE) if k[0] in ("tag", "phrase") else NONE for k in self._keys
            ],
            lexical=len(self._tag),
            root=self._phrase[0, self._kind((ROOT,))],
            parent=parent[self._used],
            left=left[self._used],
            right=right[self._used],
            weight=weight[self._used],
            unfinished=np.arange(states, len(self._keys)),
            wrapper="TOP",
        )
        self._blocks.clear()

    def _symbol(self, *key: Any) -> int:
        self._keys.append(key)
        return len(self._keys) - 1

    def _child(self, label: int, kind: Labels, depth: int = 0) -> int:
        if label == BRANCH:
            return self._body[kind]
        if self._is_tag[label]:
            return self._tag[label, kind[0] if self._ancestors else OTHER]
        return self._phrase[depth, self._kind((label, *kind))]

    def _add(self, source: tuple[str, Any, Any, Any], *columns: Any) -> None:
        """Add a rule for each context and outcome. ``source`` says which row each would count."""
        self._blocks.append(tuple(column.ravel() for column in np.broadcast_arrays(*columns)))
        self._sources.append(source)

    def _only_children(self, depth: int, kinds: list[Labels], table: Table) -> None:
        outcomes, outcome = np.unique(table.rows[:, -1], return_inverse=True)
        contexts = ints(kinds)
        weight = interpolate(table.rows[:, 1:-1], outcome, table.counts, contexts, self._smoothing)
        parent = ints([[self._phrase[depth, kind]] for kind in kinds])
        child = [[self._child(o, kind, depth + 1) for o in outcomes.tolist()] for kind in kinds]
        source = ("phrases", np.full(len(outcomes), depth), contexts, outcomes)
        self._add(source, parent, ints(child), NONE, weight)

    def _several_children(self, kinds: list[Labels], table: Table) -> None:
        size, rows = self._ancestors + 1, table.rows
        labels, column = np.unique(rows[:, -1], return_inverse=True)
        later = rows[:, 0] & FIRST == 0
        contexts, place = distinct(rows[later, 1:-1])
        counts = np.bincount(place, table.counts[later])
        # Every kind tells the nearest sibling apart, unless it is rare under the label as a whole.
        least = min(self._rare, max(2, counts.sum() * _RARE_SIBLING))
        nearest = common_starts(contexts[:, size : size + 1], counts, least)
        if self._only is not None:
            nearest = {sibling for sibling in nearest if (kinds[0][0], *sibling) in self._only}
        states = States(
            kinds, nearest, common_starts(contexts, counts, self._rare, size + 2), contexts.shape[1]
        )
        rows[later, 1:-1] = np.reshape(states.of(contexts.tolist()), contexts.shape)[place]
        first = ints([kind + (START,) * self._siblings for kind in kinds])
        wanted = np.concatenate([first, ints(states.contexts)])

        # Back off from the far siblings, then from the ancestors, then from the nearest sibling.
        columns = list(range(1, size + self._siblings))
        columns.sort(key=lambda column: column != size)
        weight = interpolate(
            np.column_stack([later, rows[:, 1:][:, columns]]),
            2 * column + (rows[:, 0] & LAST),
            table.counts,
            np.column_stack([np.arange(len(wanted)) >= len(kinds), wanted[:, columns]]),
            self._smoothing,
        )
        weight = np.pad(weight, ((0, 0), (0, weight.shape[1] % 2)))
        state = ints([self._symbol("state", c[0], *c[size : size + 1]) for c in states.contexts])[
            :, None
        ]
        after_first, after = (state[0] + table for table in states.transitions(labels.tolist()))
        child = ints([[self._child(label, kind) for label in labels.tolist()] for kind in kinds])
        body = ints([[self._body[kind]] for kind in kinds])

        for flags in (FIRST, 0, LAST):
            those = slice(len(kinds)) if flags == FIRST else slice(len(kinds), None)
            possible = weight[those, flags & LAST :: 2]
            used = possible.any(0)
            if flags == FIRST:
                rule = body, child[:, used], after_first[:, used]
            else:
                rule = state, child[:, used][states.kind], NONE if flags == LAST else after[:, used]
            source = ("children", np.full(used.sum(), flags), wanted[those], labels[used])
            self._add(source, *rule, possible[:, used])

    def projection(self, coarse: Markov) -> Ints:
        """For each symbol, that of a grammar with no ancestors and at most one sibling."""
        number = {key: number for number, key in enumerate(coarse._keys)}
        return ints([number[key if key in number else (*key[:2], OTHER)] for key in self._keys])

    def events(self, rule_counts: Floats) -> tuple[Table, Table]:
        """The tables of phrases and of children in which the rules have these counts."""
        counts = np.zeros(len(self._used))
        counts[self._used] = rule_counts
        width = self._ancestors + 3
        found: dict[str, list[tuple[Any, Any]]] = {
            "phrases": [(np.zeros((0, width), int), [])],
            "children": [(np.zeros((0, width + self._siblings), int), [])],
        }
        for name, first, contexts, outcomes in self._sources:
            block, counts = np.split(counts, [len(contexts) * len(outcomes)])
            context, outcome = np.divmod(np.flatnonzero(block), len(outcomes))
            rows = np.column_stack([first[outcome], contexts[context], outcomes[outcome]])
            found[name].append((rows, block[block > 0]))
        phrases, children = (
            Table.of(*map(np.concatenate, zip(*blocks, strict=True))) for blocks in found.values()
        )
        return phrases, children


def _split(table: Table, columns: list[int]) -> dict[Labels, Table]:
    keys, place = distinct(table.rows[:, columns])
    return {tuple(key): table.where(place == number) for number, key in enumerate(keys.tolist())}

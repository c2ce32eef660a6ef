"""Inside-outside for a small grammar over a full chart, on the processor's widest vectors."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from semiparse.core.chart.constraints import Constraints
from semiparse.core.chart.processor import kernels
from semiparse.core.chart.rules import Flags, Floats, Ints, Rules, ints, offsets


class _Sparse(NamedTuple):
    """Rules by parent, then by the index of the value that they multiply."""

    start: Ints
    source: Ints
    weight: NDArray[Any]
    number: Ints


class Plan:
    """Rules, laid out for the sweep. Symbols before ``narrow`` cover one word at most."""

    def __init__(self, rules: Rules, real: type) -> None:
        binary, unary, silent = rules.by_kind()
        self.symbols, self.lexical, self.root = rules.spoken, rules.lexical, rules.root
        self.narrow = int(rules.parent[binary].min(initial=self.symbols))

        def by_parent(numbers: Ints, index: NDArray[Any], weight: Floats) -> _Sparse:
            order = np.lexsort((index, rules.parent[numbers]))
            start = offsets(rules.parent[numbers], self.symbols)
            return _Sparse(start, ints(index[order]), weight[order].astype(real), numbers[order])

        pairs = self._pair_up(rules.left[binary], rules.right[binary])
        self.binary = by_parent(binary, pairs, rules.weight[binary])

        total = np.zeros(len(rules.label) + 1)  # of each silent symbol; the last is NONE's
        total[-1] = 1
        for r in silent.tolist():
            total[rules.parent[r]] += rules.weight[r] * total[rules.left[r]] * total[rules.right[r]]
        weight = rules.weight[unary] * total[rules.right[unary]]
        self.unary = by_parent(unary, rules.left[unary], weight)
        from_narrow = rules.parent[unary[rules.left[unary] < self.narrow]]
        self.unary_wide = ints(self.unary.start[:-1] + np.diff(offsets(from_narrow, self.symbols)))

    def _pair_up(self, lefts: Ints, rights: Ints) -> NDArray[Any]:
        """Group the pairs of children in fours that share their left child and their splits."""
        left, left_place = np.unique(lefts, return_inverse=True)
        right, right_place = np.unique(rights, return_inverse=True)
        self.left, self.right = ints(left), ints(right)
        pairs, pair_of_rule = np.unique(left_place * len(right) + right_place, return_inverse=True)
        left_place, right_place = np.divmod(pairs, max(len(right), 1))
        run = 2 * left_place + (right[right_place] >= self.narrow)
        in_quad = (np.arange(len(pairs)) - np.searchsorted(run, run)) % 4
        quad = np.cumsum(in_quad == 0) - 1
        # A spare place repeats the first right child, and no rule reads its sum.
        quads = np.column_stack([left_place, *[right_place] * 4])[in_quad == 0]
        quads[quad, 1 + in_quad] = right_place
        self.quads = ints(quads.ravel())
        places: NDArray[Any] = (4 * quad + in_quad)[pair_of_rule]
        return places


class Dense:
    """Sweeps sentences in single precision, and again in double if that loses too much.

    Each method returns log Z first. That is -inf if it came to zero, and NaN if even doubles left
    their safe range; a `Forest` has no such limit.
    """

    def __init__(self, rules: Rules, single: bool = True) -> None:
        self.rules = rules
        self._kernels = kernels("dense")[0 if single else 1 :]
        self._sweeps: dict[Any, Any] = {}

    def keep(
        self, emissions: Floats, constraints: Constraints | None, threshold: float
    ) -> tuple[float, Flags]:
        """For each cell: which symbols' posteriors pass the threshold, and last whether any may."""
        n = len(emissions)
        keep = np.zeros((n * (n + 1) // 2, self.rules.spoken + 1), np.uint8)
        return self._run(emissions, constraints, threshold, keep, None, None), keep

    def count(
        self, emissions: Floats, constraints: Constraints | None, rule_counts: Floats
    ) -> tuple[float, Floats]:
        """Add the rules' expected counts, if log Z is finite, and return those of the emissions."""
        if self.rules.silent or (constraints and not constraints.unlabelled):
            raise ValueError("dense counts take neither silent rules nor labelled constraints")
        if rule_counts.shape != self.rules.weight.shape:
            raise ValueError("rule_counts must have a place for each rule")
        word_counts = np.zeros_like(emissions)
        return self._run(emissions, constraints, 0, None, rule_counts, word_counts), word_counts

    def _run(self, emissions: Floats, constraints: Constraints | None, *rest: Any) -> float:
        n, lexical = emissions.shape
        if lexical != self.rules.lexical or (
            constraints and len(constraints.row) != n * (n + 1) / 2
        ):
            raise ValueError("the emissions or the constraints do not fit the chart")
        if not emissions.size:
            return -math.inf
        known = (constraints.row, constraints.factors(self.rules)) if constraints else (None, None)
        for kernel in self._kernels:
            if kernel not in self._sweeps:
                self._sweeps[kernel] = kernel.Sweep(Plan(self.rules, kernel.REAL))
            sweep = self._sweeps[kernel]
            log_total: float = sweep.run(emissions, *known, *rest)
            if math.isfinite(log_total):
                break
        return log_total

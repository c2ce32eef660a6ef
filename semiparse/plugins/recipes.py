"""The methods that the one loop runs."""

from __future__ import annotations

from semiparse.core.interfaces import Recipe


class SampleSelection(Recipe):
    """A parser chooses the sentences that an oracle annotates for it."""

    scorer = "tree-entropy"
    selector = "top"
    oracle = "gold"

"""Heads and arguments of phrases, from a table or learned from trees."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from semiparse.core.data import ConstituencyTree
from semiparse.core.errors import log
from semiparse.core.files import StrPath
from semiparse.core.heads.dependencies import to_dependencies
from semiparse.core.heads.rules import HeadRules

__all__ = ["HeadRules", "heads_for", "to_dependencies"]


def heads_for(choice: StrPath, trees: Sequence[ConstituencyTree]) -> HeadRules:
    """The rules for these trees: ``auto``, ``learn``, a bundled table's name or a TOML file."""
    if choice == "auto":
        if _fits(penn := HeadRules.load("penn"), trees):
            log.info("Heads come from the Penn table.")
            return penn
        log.info("Heads are learned from the trees, whose labels the Penn table does not fit.")
    elif choice != "learn":
        rules = HeadRules.load(choice)
        if not _fits(rules, trees):
            log.warning("the head table %s lacks many of the labels of these trees", choice)
        return rules
    from semiparse.core.heads.learning import learn  # NumPy is slow to import

    return learn(trees)


def _fits(rules: HeadRules, trees: Sequence[ConstituencyTree]) -> bool:
    """Whether the table has a row for most of the phrases, and names the tags of half the words."""
    named = {name for steps in rules.heads.values() for step in steps for name in step.split()[1:]}
    named |= rules.punctuation | rules.conjunctions | rules.last_resort
    trees = trees[:: 1 + len(trees) // 1000]
    tags = Counter(tag in named for tree in trees for tag in tree.tags if tag)
    rows = Counter(
        tree.tagset.category(label) in rules.heads
        for tree in trees
        for _, _, label in tree.parts
        if label
    )
    return rows[True] >= 4 * rows[False] and tags[True] >= tags[False]

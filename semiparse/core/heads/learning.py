"""A head table from trees alone, with no knowledge of their language or their labels."""

from __future__ import annotations

import functools
from collections import Counter, defaultdict
from collections.abc import Sequence, Set

from semiparse.core.data import ConstituencyTree
from semiparse.core.heads.phrases import phrases
from semiparse.core.heads.ranking import Candidate, Productions, candidates
from semiparse.core.heads.rules import HeadRules, function_tags
from semiparse.core.spelling import is_mark
from semiparse.core.tagset import TagSet

_WORDS = 60_000


def learn(trees: Sequence[ConstituencyTree]) -> HeadRules:
    """The table that the trees suggest. Of many trees, an even sample is read."""
    trees = trees[:: 1 + sum(map(len, trees)) // _WORDS]
    full: Productions = Counter(phrase[:2] for tree in trees for phrase in phrases(tree))
    if not full:
        return HeadRules(heads={"": ("left",)})
    tagset = trees[0].tagset
    # Tags that differ only after a separator, such as a noun's cases, are ranked as one kind.
    kind = functools.cache(tagset.category)
    punctuation = _punctuation(trees)
    tags = {tag for tree in trees for tag in tree.tags if tag} - punctuation
    words = set(map(kind, tags))
    members: dict[str, set[str]] = defaultdict(set)
    for name in tags | {kind(parent) for parent, _ in full}:
        members[kind(name)].add(name)

    def names(kinds: Set[str]) -> frozenset[str]:
        return frozenset().union(*(members[name] for name in kinds))

    plain: Productions = Counter()
    for (parent, children), count in full.items():
        plain[kind(parent), tuple(kind(c) for c in children if c not in punctuation)] += count
    conjunctions = _conjunctions(plain, words)
    conjuncts = _mostly_opened_by(conjunctions, plain)
    productions = _without(conjunctions | conjuncts, plain)
    rows: dict[str, list[Candidate]] = defaultdict(list)
    for found in candidates(productions, words) if productions else ():
        rows[found.parent].append(found)

    clauses = _clauses(rows, words)
    flat = Counter[str]()
    for (parent, children), count in productions.items():
        flat[parent] += count * (parent not in ("", *clauses) and words.issuperset(children))
    base = max(sorted(+flat), key=flat.__getitem__, default=None)
    arguments = frozenset(filter(None, [base, *clauses]))
    verbal = rows[clauses[-1]] if clauses else []
    verbs = {c.child for c in verbal if c.specificity >= 0.5 and c.heads > 0.2 * c.uses}
    return HeadRules(
        base_phrase=base,
        verbs=names(verbs & words),
        conjunctions=names(conjunctions),
        punctuation=punctuation,
        last_resort=names(conjuncts),
        adjunct_functions=_adjunct_functions(full, arguments, tagset),
        argument_after_head=_with_objects(productions, rows, words) - arguments,
        argument_categories=dict.fromkeys(clauses, arguments),
        heads={parent: _steps(rows[parent], members) for parent in sorted({"", *rows})},
    )


def _steps(row: list[Candidate], members: dict[str, set[str]]) -> tuple[str, ...]:
    """A step for each child that ever heads the category, then the side that heads prefer."""
    sides = ("left", "right")
    steps = [
        " ".join([sides[c.from_right], *sorted(members[c.child])])
        for c in row
        if c.heads >= 0.02 * c.uses and members.get(c.child)
    ]
    return (*steps, sides[sum(c.heads if c.from_right else -c.heads for c in row) > 0])


def _punctuation(trees: Sequence[ConstituencyTree]) -> frozenset[str]:
    """The tags whose words are nearly all made of punctuation marks."""
    tokens = Counter(pair for tree in trees for pair in zip(tree.tags, tree.words, strict=True))
    balance = Counter[str | None]()
    for (tag, word), count in tokens.items():
        balance[tag] += count if is_mark(word) else -4 * count
    return frozenset(filter(None, +balance))


def _conjunctions(productions: Productions, words: Set[str]) -> set[str]:
    """The words that, between two siblings, mostly have like ones, and not of one kind only."""
    between = Counter[str]()
    joined: dict[str, Counter[str]] = defaultdict(Counter)
    for (_, children), count in productions.items():
        for left, child, right in zip(children, children[1:], children[2:], strict=False):
            between[child] += count
            if left == right != child and child in words:
                joined[child][left] += count
    return {
        child
        for child, kinds in joined.items()
        if kinds.total() > max(0.5 * between[child], 1.25 * max(kinds.values()))
    }


def _mostly_opened_by(kinds: Set[str], productions: Productions) -> set[str]:
    """The categories whose first child is mostly of these kinds."""
    balance = Counter[str]()
    for (parent, children), count in productions.items():
        balance[parent] += count if kinds & set(children[:1]) else -2 * count
    return set(filter(None, +balance))


def _without(kinds: Set[str], productions: Productions) -> Productions:
    kept: Productions = Counter()
    for (parent, children), count in productions.items():
        if rest := tuple(child for child in children if child not in kinds):
            kept[parent, rest] += count
    return kept


def _clauses(rows: dict[str, list[Candidate]], words: Set[str]) -> list[str]:
    """The categories on the usual way from the root down to the word that heads a sentence."""
    path = [""]
    while row := [c for c in rows.get(path[-1], ()) if c.child not in path]:
        below = max(row, key=lambda c: c.heads * (c.child not in words))
        if below.child in words or below.heads < sum(c.heads for c in row if c.child in words):
            break
        path.append(below.child)
    return path[1:]


def _adjunct_functions(full: Productions, arguments: Set[str], tagset: TagSet) -> frozenset[str]:
    """The function tags that are mostly on other categories than those of arguments."""
    balance = Counter[str]()
    for (label, _), count in full.items():
        for function in function_tags(label, tagset):
            balance[function] += -2 * count if tagset.category(label) in arguments else count
    return frozenset(+balance)


def _with_objects(
    productions: Productions, rows: dict[str, list[Candidate]], words: Set[str]
) -> frozenset[str]:
    """The categories that are mostly a word that heads them, and one phrase after it."""
    heads = {(c.parent, c.child) for row in rows.values() for c in row if 2 * c.heads > c.uses}
    balance = Counter[str]()
    for (parent, children), count in productions.items():
        fits = [child in words for child in children] == [True, False]
        balance[parent] += count if fits and (parent, children[0]) in heads else -count
    return frozenset(+balance)

"""Dependency trees from constituency trees."""

from __future__ import annotations

from semiparse.core.data import Arc, ConstituencyTree, DependencyTree
from semiparse.core.errors import InputError
from semiparse.core.formats.base import UNKNOWN
from semiparse.core.heads.phrases import phrases
from semiparse.core.heads.rules import HeadRules, function_tags


def to_dependencies(tree: ConstituencyTree, rules: HeadRules) -> DependencyTree:
    """The projective tree in which each phrase's head word governs those of its other children."""
    if tree.partial:
        raise InputError("a tree that lacks some of its brackets has no heads", tree.place)
    tree.validate()
    tagset = tree.tagset

    def relation(label: str, is_word: bool) -> str:
        if is_word or label == UNKNOWN:
            return "punct" if label in rules.punctuation else "dep"
        return (*function_tags(label, tagset), tagset.category(label))[0].lower()

    arcs = [Arc(0, word + 1, "root") for word in range(len(tree))]
    head_words = list(range(len(tree)))  # of the widest node so far that starts at each word
    for parent, children, is_word, starts in phrases(tree):
        head = head_words[starts[rules.analyse(parent, children, is_word, tagset)[0]]]
        for child, bare, start in zip(children, is_word, starts, strict=True):
            if (word := head_words[start]) != head:
                arcs[word] = Arc(head + 1, word + 1, relation(child, bare))
        head_words[starts[0]] = head
    context = tree.context()
    del context["record"]  # its traces and markup belong to the brackets
    return DependencyTree(tree.words, tree.tags, arcs, source=tree.source, **context)

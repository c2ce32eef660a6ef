"""Edits of the words themselves: their tags and columns, and where one ends and the next begins."""

from __future__ import annotations

import re

import attrs

from semiparse.core.formats.base import UNKNOWN
from semiparse.workbench.draft import MAX_WORDS, Draft, Refusal, Token, Word, space_after, spaced
from semiparse.workbench.editing.checks import check_word
from semiparse.workbench.editing.renumbering import renumbered
from semiparse.workbench.settings import Settings

_FEATURE = re.compile(
    r"[A-Z][A-Za-z0-9]*(\[[a-z0-9]+\])?=[A-Z0-9][A-Za-z0-9]*(,[A-Z0-9][A-Za-z0-9]*)*"
)


def retag(draft: Draft, settings: Settings, word: int, tag: str | None) -> Draft:
    """Lock a word's tag or, with None, take back the decision on it."""
    if tag is not None and not settings.tags.allows(tag):
        raise Refusal(f"The tag “{tag}” is not in the inventory.")
    return draft.with_word(check_word(draft, word), tag=tag, sure=tag is not None)


def describe(
    draft: Draft, settings: Settings, word: int, form: str, lemma: str, xpos: str, feats: str
) -> Draft:
    """Set a word's spelling, and the columns that no parser fills."""
    index = check_word(draft, word)
    if not form or " " in xpos:
        raise Refusal("XPOS cannot have a space." if form else "A word needs a form.")
    old = draft.words[index]
    return draft.with_word(
        index,
        form=form,
        lemma=lemma or UNKNOWN,
        xpos=xpos or UNKNOWN,
        feats=feats if feats == old.feats else _features(feats),
        leaf=old.leaf if form == old.form else "",
    )


def _features(text: str) -> str:
    features: dict[str, set[str]] = {}
    for item in text.replace("|", " ").split() if text != UNKNOWN else ():
        if not _FEATURE.fullmatch(item):
            raise Refusal(f"“{item}” is not a feature; write them like Case=Nom|Number=Sing.")
        name, _, values = item.partition("=")
        features.setdefault(name, set()).update(values.split(","))
    items = (f"{k}={','.join(sorted(values, key=str.lower))}" for k, values in features.items())
    return "|".join(sorted(items, key=str.lower)) or UNKNOWN


def _token_of(draft: Draft, index: int) -> Token | None:
    return next((token for token in draft.tokens if token.start <= index < token.end), None)


def split(draft: Draft, settings: Settings, word: int, pieces: str) -> Draft:
    """Make several words of one, at each ``|`` or else at each space. The first keeps its arc.

    If the pieces do not spell the word, it stays as their multiword token.
    """
    index = check_word(draft, word)
    old = draft.words[index]
    at_bars = "|" in pieces and "|" not in old.form
    forms = [form for piece in pieces.split("|" if at_bars else " ") if (form := piece.strip())]
    more = len(forms) - 1
    if more < 1:
        raise Refusal("Put a space or a | where the word divides.")
    if len(draft.words) + more > MAX_WORDS:
        raise Refusal(f"A sentence can have at most {MAX_WORDS:,} words.")
    inside = _token_of(draft, index)
    spelled = re.fullmatch(r"(\s*)".join(map(re.escape, forms)), old.form)
    spaces = [True] * len(forms)
    if spelled and not inside:
        spaces = [*map(bool, spelled.groups()), space_after(old.misc)]
    elif not inside and (settings.formalism != "dependency" or " " in old.form):
        raise Refusal(f"Those pieces do not spell {draft.quote(index)}.")
    words = [old._replace(form=forms[0], leaf=""), *map(Word, forms[1:])]
    words = [w._replace(misc=spaced(w.misc, space)) for w, space in zip(words, spaces, strict=True)]
    draft = renumbered(
        draft,
        settings.formalism,
        [*draft.words[:index], *words, *draft.words[word:]],
        lambda n: n + more * (n > word),
        lambda gap: gap + more * (gap >= word),
    )
    if spelled or inside:
        return draft
    token = Token(index, word + more, old.form, spaced(UNKNOWN, space_after(old.misc)))
    return attrs.evolve(draft, tokens=sorted([*draft.tokens, token]))


def join(draft: Draft, settings: Settings, word: int) -> Draft:
    """Make one word of this and the next. It keeps the arc and the columns of the higher."""
    index = check_word(draft, word)
    if word == len(draft.words):
        raise Refusal("This is the last word; to go on into the next sentence, join the sentences.")
    token = _token_of(draft, index)
    if token != _token_of(draft, word):
        raise Refusal("One of these is part of a multiword token; join the words of that first.")
    first, second = draft.words[index : word + 1]
    gap = " " * (space_after(first.misc) and not token)
    form, misc = first.form + gap + second.form, _united(first.misc, second.misc)
    if token and token.end - token.start == 2:
        form, misc = token.form, _united(misc, token.misc)
    lemmas = [w.lemma for w in (first, second) if w.lemma != UNKNOWN]
    kept, edge = word, word
    if settings.formalism == "dependency":
        kept = _higher(draft, word)
        dropped = 2 * word + 1 - kept
        draft = attrs.evolve(draft, marks=[mark for mark in draft.marks if mark.b != dropped])
    elif not any(mark.b == word for mark in draft.marks):
        edge = index  # the new word goes into the brackets that began with the second
    main, other = (first, second) if kept == word else (second, first)
    if other.sure and not main.sure:
        main = main._replace(tag=other.tag, sure=True)
    new = main._replace(form=form, misc=misc, lemma=gap.join(lemmas) or UNKNOWN, leaf="")
    return renumbered(
        draft,
        settings.formalism,
        [*draft.words[:index], new, *draft.words[word + 1 :]],
        lambda n: n - (n > word),
        lambda gap: edge if gap == word else gap - (gap > word),
    )


def _united(first: str, second: str) -> str:
    """Two MISC columns as one. The later decides whether a space follows."""
    items = [*spaced(first, True).split("|"), *second.split("|")]
    by_key = {item.partition("=")[0]: item for item in items if item != UNKNOWN}
    return "|".join(by_key.values()) or UNKNOWN


def _higher(draft: Draft, word: int) -> int:
    """Which of a word and the next has the arc that can stand for both."""
    arcs = {mark.b: mark for mark in draft.marks}

    def line(node: int) -> list[int]:
        return [node := arcs[node].a for _ in arcs if node in arcs]

    def claim(own: int, other: int) -> tuple[bool, int, int]:
        return own in line(other), arcs[own].lock if own in arcs else -1, -len(line(own))

    return word + (claim(word + 1, word) > claim(word, word + 1))


EDITS = {"tag": retag, "describe": describe, "split-word": split, "join-words": join}

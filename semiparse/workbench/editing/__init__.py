"""Edits, as functions from one draft to the next. Nothing here knows the store or a model."""

from __future__ import annotations

import inspect
import unicodedata
from collections.abc import Mapping
from typing import Any

from semiparse.workbench.draft import Draft, Refusal
from semiparse.workbench.editing import arcs, brackets, words
from semiparse.workbench.settings import Settings

MAX_TEXT = 2000

_TYPES: dict[str, tuple[type, ...]] = {
    "int": (int,),
    "bool": (bool,),
    "str": (str,),
    "int | None": (int, type(None)),
    "str | None": (str, type(None)),
}


def rules_of(settings: Settings) -> Any:
    """The module for a workbench's kind of tree. Both have the same public names."""
    return arcs if settings.formalism == "dependency" else brackets


def apply(draft: Draft, settings: Settings, action: str, given: Mapping[str, Any]) -> Draft:
    """The draft after one edit, whose arguments come from outside and are checked here."""
    edit = (words.EDITS | rules_of(settings).EDITS).get(action)
    if edit is None:
        raise Refusal(f"There is no edit called {action[:40]!r}.")
    signature = inspect.signature(edit)
    try:
        signature.bind(draft, settings, **given)
    except TypeError as error:
        raise Refusal(f"The edit {action} is malformed: {error}.") from None
    for name, value in given.items():
        if type(value) not in _TYPES[signature.parameters[name].annotation]:
            raise Refusal(f"The edit {action} is malformed: {name} has the wrong type.")
    checked = {k: clean(v) if isinstance(v, str) else v for k, v in given.items()}
    result: Draft = edit(draft, settings, **checked)
    return result


def clean(text: str) -> str:
    """Typed text as one line in NFC."""
    if len(text) > MAX_TEXT:
        raise Refusal(f"That is over the limit of {MAX_TEXT:,} characters.")
    text = " ".join(text.split())
    if any(unicodedata.category(letter) in ("Cc", "Cs") for letter in text):
        raise Refusal("That has a control character in it.")
    return unicodedata.normalize("NFC", text)


def lacking(draft: Draft, settings: Settings) -> str | None:
    """Why a draft is not yet a whole tree that could be accepted, if it is not."""
    if cause := rules_of(settings).lacking(draft, settings):
        return str(cause)
    for index, word in enumerate(draft.words):
        if word.tag is None:
            return f"Word {index + 1}, {draft.quote(index)}, has no tag."
        if not word.sure and not settings.tags.allows(word.tag):
            return f"The tag {word.tag} of {draft.quote(index)} is not in the inventory."
    for mark in draft.marks:
        if mark.label and not settings.labels.allows(mark.label, settings.category(mark.label)):
            return f"The label {mark.label} is not in the inventory."
    return None

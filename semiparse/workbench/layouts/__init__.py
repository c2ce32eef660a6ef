"""Between drafts and treebank files, keeping all that a file says beside its trees."""

from __future__ import annotations

import unicodedata

import attrs

from semiparse.core.data import ConstituencyTree, Sentence, Tree
from semiparse.core.errors import InputError
from semiparse.core.formats import conllu as conllu_format
from semiparse.core.formats import text
from semiparse.core.formats.base import UNKNOWN, one_token
from semiparse.workbench.draft import MAX_WORDS, Draft, Lock, Mark, Word, spaced
from semiparse.workbench.layouts import brackets, conllu
from semiparse.workbench.settings import Settings


def draft_of(sentence: Sentence, settings: Settings) -> Draft:
    """A sentence as it was read, with its parts and tags locked."""
    if len(sentence) > MAX_WORDS:
        cause = f"this sentence is over the workbench's limit of {MAX_WORDS:,} words"
        raise InputError(f"{cause}; divide it with a blank line", sentence.place)
    parts = sentence.parts if isinstance(sentence, Tree) else ()
    if parts and sentence.formalism != settings.formalism:
        cause = f"this is a {sentence.formalism} tree, in a workbench for {settings.formalism}"
        raise InputError(cause, sentence.place)
    raw = text.record_of(sentence)
    spaces = raw.spaces if raw else [True] * len(sentence)
    forms = (unicodedata.normalize("NFC", one_token(word, " ")) for word in sentence.words)
    draft = Draft(
        [
            Word(form, tag, tag is not None, spaced(UNKNOWN, space))
            for form, tag, space in zip(forms, sentence.tags, spaces, strict=True)
        ],
        [Mark(a, b, label, Lock.WHOLE if label else Lock.SHAPE) for a, b, label in parts],
    )
    if conllu_format.record_of(sentence):
        draft = conllu.with_columns(draft, sentence)
    elif isinstance(sentence, ConstituencyTree) and sentence.complete:
        draft = brackets.with_markup(attrs.evolve(draft, closed=True), sentence, settings)
    if len(draft.empties) > MAX_WORDS:
        cause = f"this sentence is over the workbench's limit of {MAX_WORDS:,} empty elements"
        raise InputError(cause, sentence.place)
    return draft

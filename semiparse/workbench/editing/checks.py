"""What every edit asks of its arguments."""

from __future__ import annotations

from semiparse.workbench.draft import Draft, Refusal
from semiparse.workbench.settings import Settings


def check_word(draft: Draft, word: int) -> int:
    """The index of a word that is counted from 1."""
    if not 0 < word <= len(draft.words):
        raise Refusal(f"There is no word {word}; this sentence has {len(draft.words)}.")
    return word - 1


def check_label(settings: Settings, label: str) -> None:
    """Refuse a label that the inventory does not allow."""
    if not settings.labels.allows(label, settings.category(label)):
        raise Refusal(f"The label “{label}” is not in the inventory.")

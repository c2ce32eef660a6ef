"""Punctuation, where no tag says what is."""

from __future__ import annotations

import unicodedata


def is_mark(word: str) -> bool:
    """Whether a word is spelled as punctuation. Penn-style text opens its quotes with backticks."""
    return all(unicodedata.category(c)[0] == "P" or c == "`" for c in word)

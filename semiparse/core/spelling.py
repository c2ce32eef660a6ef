"""What every model takes from the spelling of a word, in any script."""

from __future__ import annotations

import unicodedata

from semiparse.core.formats.brackets import unescape


def normal_form(word: str) -> str:
    """One spelling for words that differ only in Unicode composition or in Penn's escapes."""
    return unescape(unicodedata.normalize("NFC", word))


def is_mark(word: str) -> bool:
    """Whether a word is spelled as punctuation. Penn-style text opens its quotes with backticks."""
    return all(unicodedata.category(c)[0] == "P" or c == "`" for c in word)


class _Classes(dict[int, str]):
    def __missing__(self, code: int) -> str:
        category = unicodedata.category(chr(code))
        special = {"Lu": "A", "Lt": "A", "Pd": "-"}.get(category)
        self[code] = special or {"L": "a", "M": "a", "N": "0"}.get(category[0], ".")
        return self[code]


CLASSES = _Classes()
"""For `str.translate`: ``A`` a capital, ``a`` another letter, ``0`` a digit, ``-``, or ``.``."""

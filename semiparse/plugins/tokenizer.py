"""Splits raw text in any script into sentences and words, as treebanks do."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Literal

import attrs
import regex

from semiparse.core.errors import InputError, Place, unknown
from semiparse.core.files import StrPath, read_toml
from semiparse.core.interfaces import Tokenizer
from semiparse.core.options import option

Offsets = tuple[int, int]
Rules = dict[str, frozenset[str]]

_MARK = r"[[\p{M}\p{Cf}\p{Emoji_Modifier}]--\u200b]"
_CJK = r"[\p{Han}\p{Hiragana}\p{Katakana}ー]"
_LETTER = rf"[[\p{{L}}\p{{N}}]--{_CJK}]"
_RUN = rf"{_LETTER}[{_LETTER}{_MARK}]*+"
_STOP = r"[\p{Sentence_Terminal}…\u037e།។]"
_IN_URL = r"""[^\s<>"“”«»()\[\]\u3000-\u303f\uff00-\uff65]"""

# The first alternative that fits wins. In order: a plain word (for speed), a URL, a mail address,
# abbreviations, an ordinal, clitics, a telephone number or date, a number, any other word, a Penn
# bracket, kana, a smiley, final punctuation, emoji, a repeated sign, any other character. Every
# repeat that can fail is bounded or possessive, which keeps the search linear.
_WORD = r"""
    \p{Cf}*+ (?:
        (?P<word> [A-Za-z]++ (?=[ ]) )
      | (?: [a-z]{2,8}:// | www\. | mailto: )
        (?: IN_URL | \( IN_URL{0,80}+ \) )* (?<! [.,;:!?'’*،؛؟।۔…] )
      | LETTER [[\w.+%-]--CJK]{0,63}+ @ RUN (?: [.-] RUN )*+
      | (?P<short>
            (?: SHORT | (?: \p{L&} \. ){1,9} \p{L&} | \p{Lu} \p{M}*+ (?: \.-\p{Lu} )? )
            \. (?! \.\. | \p{Ll} | \d )
        )
      | NUMBERED \. (?= \s{0,9}+ (?: \p{Lu}?\d | [IVX]{2} ) )
      | \d{1,2} \. (?= \s{1,9}+ AFTER_ORDINAL \b )
      | (?! \p{L}{0,9} ENCLITIC \b ) PROCLITIC (?= \p{L} )
      | (?= ['’] ) (?: ENCLITIC | . \d0s ) (?! [\w'’] )
      | (?: \d{3} - )? \d{3} - \d{4} (?! \w ) | \d{4} - \d\d - \d\d (?! \w )
      | \d++ (?: [.,:/٫٬] \d++ | [\xa0\u202f] \d{3} (?! \d ) ){1,9}+ (?! -? LETTER | \.\p{Ll} )
      | (?P<word>
            (?: (?<! \S ) (?: [@\#] (?= \p{L} ) | \. (?= \d ) ) )?
            RUN (?: (?: [-‐‑'’·_״׳] | (?<= \d ) [.,:٫٬] (?= \d ) | (?<= \p{Lu} ) & (?= \p{Lu} )
                      | \. (?= [\p{Ll}\d] | (?i: com | net | org ) \b ) )
                    RUN )*+
        )
      | -[LR][RSC]B-
      | \p{Hiragana}++ | [\p{Katakana}ー]++
      | (?<! \S ) [:;=] -? [()DPp] (?! [\w(] )
      | (?P<stop> STOP++ (?: (?<= \. ) (?: [ ]\. ){2,} (?! \w ) )? )
      | \p{Regional_Indicator}{2}
      | \p{Extended_Pictographic} (?: MARK++ (?<= \u200d ) \p{Extended_Pictographic} )*+
      | (?P<repeated> [-=*_~+\#<>$`'] ) (?P=repeated)*+
      | [^\s\x1c-\x1f]
    ) [MARK\u200b]*+
    | \p{Cf}++
"""

_HYPHEN = regex.compile(r"[-‐]")
_QUOTE = regex.compile(r"""["“”„«»]|``|''""")
_CLOSER = regex.compile(r"""\p{Pe}|(?<=\S)(?:[”’]|["'\p{Pi}\p{Pf}]{1,9}+(?![\p{L}\p{N}]))""")
_GOES_ON = regex.compile(r"[,;:،؛、，]|[とっ](?<=[」』].)")
_ENDED = regex.compile(rf"""(?r){_STOP}[\s"'\p{{Pe}}\p{{Pi}}\p{{Pf}}\p{{Cf}}]{{0,9}}""")
_SMILEY = regex.compile(r"[:;=]-?[()DPp](?!\w)|\p{Emoji_Presentation}")
_BULLET = regex.compile(r"(?:[-*•–]|\d{1,2}[.)])\s")
_NEWLINE = regex.compile(r"[\n\r\u2028\u2029]")


def _read_rules(path: StrPath, keys: Iterable[str] | None = None) -> Rules:
    place = Place(str(path))
    table = read_toml(path)
    for key, value in table.items():
        if keys and key not in keys:
            raise InputError(str(unknown("key", key, keys)), place)
        if not isinstance(value, str):
            raise InputError(f"{key} must be one string, with spaces between its words", place)
    return {key: frozenset(value.split()) for key, value in table.items()}


def _with_capitals(words: Iterable[str]) -> set[str]:
    bare = [word.removesuffix(".") for word in words]
    return {*bare, *(f(w) for w in bare if w.islower() for f in (str.capitalize, str.upper))}


def _any_of(words: Iterable[str]) -> str:
    longest_first = sorted(words, key=lambda word: (-len(word), word))
    choices = "|".join(map(regex.escape, longest_first)).replace("'", "['’]")
    return f"(?:{choices or '(?!)'})"


class _Words:
    """Finds the words of a text."""

    def __init__(self, rules: Rules, split_hyphens: bool) -> None:
        enclitic = f"(?i:{_any_of(rules['enclitics'])})"
        period = r"(?=[\w\p{M}]{1,20}+\.)"  # spares most words the search through a list
        pieces = {
            "SHORT": period + _any_of(_with_capitals(rules["titles"] | rules["abbreviations"])),
            "NUMBERED": period + _any_of(_with_capitals(rules["before_numbers"])),
            "AFTER_ORDINAL": _any_of(rules["after_ordinals"]),
            "PROCLITIC": f"(?i:{_any_of(rules['proclitics'])})",
            "ENCLITIC": enclitic,
        }
        pieces |= {"IN_URL": _IN_URL, "LETTER": _LETTER, "RUN": _RUN, "CJK": _CJK}
        pieces |= {"STOP": _STOP, "MARK": _MARK}
        pattern = regex.sub("|".join(pieces), lambda name: pieces[name[0]], _WORD)
        self.pattern = regex.compile(pattern, regex.VERBOSE | regex.VERSION1)
        self.enclitic = regex.compile(f"(?r){enclitic}")
        self.fused = {w.replace("|", "").lower(): w.find("|") for w in rules["fused"] if "|" in w}
        self.prefixes = {prefix.lower() for prefix in rules["hyphen_prefixes"]}
        self.split_hyphens = split_hyphens

    def find(self, text: str) -> tuple[list[Offsets], dict[int, str]]:
        """The words, and by position those that may end a sentence: ``stop`` or ``short``."""
        words: list[Offsets] = []
        kinds = {}
        for match in self.pattern.finditer(text):
            kind = match.lastgroup
            if kind == "word" and (not (word := match[0]).isalnum() or word.lower() in self.fused):
                cuts = sorted({*match.span(), *self._cuts(text, *match.span())})
                words.extend(itertools.pairwise(cuts))
                continue
            if kind in ("stop", "short"):
                kinds[len(words)] = kind
            words.append(match.span())
        return words, kinds

    def _cuts(self, text: str, start: int, end: int) -> Iterator[int]:
        if 0 < (cut := self.fused.get(text[start:end].lower(), 0)) < end - start:
            yield start + cut
        while clitic := self.enclitic.match(text, start, end):
            yield (end := clitic.start())
        if self.split_hyphens:
            for hyphen in _HYPHEN.finditer(text, start, end):
                if text[start : hyphen.start()].lower() not in self.prefixes:
                    yield from hyphen.span()
                start = hyphen.end()


@attrs.frozen
class UnicodeTokenizer(Tokenizer):
    """Splits text in any script by rules, much as the Penn Treebank and UD do."""

    hyphens: Literal["split", "keep"] = option(
        "split", "Whether well-known is three words, as in CRAFT and UD English, or one."
    )
    newline: Literal["auto", "space", "break", "sentence"] = option(
        "auto",
        "What a line end means: nothing (space), the end of a sentence (break), or the only end"
        " of a sentence (sentence). With auto, the shape of each paragraph decides.",
    )
    rules: str | None = option(None, "A TOML file with lists of abbreviations and clitics.")
    _words: _Words = attrs.field(init=False, eq=False, repr=False)
    _titles: set[str] = attrs.field(init=False, eq=False, repr=False)
    _starters: frozenset[str] = attrs.field(init=False, eq=False, repr=False)

    def __attrs_post_init__(self) -> None:
        rules = _read_rules(Path(__file__).with_suffix(".toml"))
        if self.rules:
            rules |= _read_rules(self.rules, rules)
        object.__setattr__(self, "_words", _Words(rules, self.hyphens == "split"))
        object.__setattr__(self, "_titles", _with_capitals(rules["titles"]))
        object.__setattr__(self, "_starters", rules["starters"])

    def split(self, paragraph: str) -> Iterator[list[Offsets]]:
        words, kinds = self._words.find(paragraph)
        if not words:
            return
        ends = self._with_lines(paragraph, words, set(self._ends(paragraph, words, kinds)))
        for first, last in itertools.pairwise(sorted({0, *ends, len(words)})):
            sentence = words[first:last]
            start, end = sentence[-1]
            if kinds.get(last - 1) == "short" and paragraph[end - 1] == ".":
                # Treebanks give the period of a last abbreviation to the sentence.
                sentence[-1:] = [(start, end - 1), (end - 1, end)]
            yield sentence

    def _ends(self, text: str, words: list[Offsets], kinds: dict[int, str]) -> Iterator[int]:
        """The positions of the words before which punctuation ends a sentence."""
        forms = [text[start:end] for start, end in words]
        quotes = [0, *itertools.accumulate(len(f) < 3 and bool(_QUOTE.match(f)) for f in forms)]

        def closes(i: int) -> bool:
            start, end = words[i]
            second = quotes[i] % 2 and not quotes[i + 1] % 2 and forms[i] not in ("«", "„", "``")
            loose = second and not text[end : end + 1].isalnum()
            return bool(loose or _CLOSER.match(text, start) or _SMILEY.match(text, start))

        first = 0
        for stop, kind in kinds.items():
            after = stop + 1
            while after < len(words) and closes(after):
                after += 1
            if after == len(words) or kinds.get(after) == "stop":
                continue
            mark, before, following = forms[stop], forms[stop - 1], forms[after]
            numbers_an_item = mark == "." and stop == first + 1 and before.isdigit()
            if kind == "short":
                ends = mark[:-1] not in self._titles and following in self._starters
            elif _GOES_ON.match(text, words[after][0]) or stop == first or numbers_an_item:
                ends = False
            elif mark.endswith(("..", ". .", "…")):
                ends = not following.islower() and following != "I"
            elif mark.isascii() and words[after - 1][1] == words[after][0]:
                ends = following.istitle() or not following.isascii()
            elif following.islower() and following.isalpha():
                # Not in '"Why?" he asked', nor after what may be an unlisted abbreviation.
                ends = after == stop + 1 and (mark != "." or len(before) > 3 or before[-1] in ")]")
            else:
                ends = True
            if ends:
                yield (first := after)

    def _with_lines(self, text: str, words: list[Offsets], ends: set[int]) -> set[int]:
        """The ends of sentences, once the ends of lines have had their say."""
        if self.newline == "space" or (self.newline == "auto" and not _NEWLINE.search(text)):
            return ends
        gaps = enumerate(itertools.pairwise(words), 1)
        breaks = [i for i, ((_, end), (start, _)) in gaps if _NEWLINE.search(text, end, start)]
        if self.newline != "auto":
            return {*breaks, *ends} if self.newline == "break" else {*breaks}
        edges = itertools.pairwise([0, *breaks, len(words)])
        lines = [text[words[first][0] : words[last - 1][1]] for first, last in edges]
        width = max(map(len, lines))
        # A wrapped line is full: the first word of the next would not have fitted.
        filled = [len(a) + 1 + len(b.split()[0]) for a, b in itertools.pairwise(lines)]
        ragged = [length < 0.7 * width for length in filled]
        ended = [bool(_ENDED.match(line)) for line in lines]
        if any(ended) or ends:
            by_line = sum(ended[:-1]) > max(1, len(breaks) / 2) or all(ended)
            by_line = by_line and (any(ragged) or sum(ended) > 0.8 * len(lines))
            by_line |= sum(ended) > 0.3 * len(lines) and sum(ragged) > max(4, len(breaks) / 2)
        else:
            by_line = any(ragged) or width < 50
        if by_line:
            # Many ends inside the lines show that each is a paragraph.
            return {*breaks} if len(ends - {*breaks}) * 10 <= len(lines) else {*breaks, *ends}
        return ends | {
            i
            for i, short, line, below in zip(breaks, ragged, lines, lines[1:], strict=False)
            if (short and not below[0].islower() and not line.endswith(","))
            or (_BULLET.match(below) and (_BULLET.match(line) or line.endswith(":")))
        }

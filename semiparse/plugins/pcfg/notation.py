"""Reads and writes grammars in NLTK's notation: ``NP -> Det N [0.6] | 'they' [0.4]``."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from semiparse.core.errors import InputError, Place, SemiparseError, located, log
from semiparse.core.files import StrPath, display_name, read_lines, write_text
from semiparse.core.spelling import normal_form
from semiparse.plugins.pcfg.productions import Production, Productions, Word

_TOLERANCE = 0.01
_NAME = r"""(?:(?!->)[^\s'"‘“\[\]|→])+"""
_HEAD = re.compile(rf"({_NAME})\s*(?:->|→)")
_START = re.compile(rf"%\s*start\s+({_NAME})\s*(?:#.*)?")
_ITEM = re.compile(
    rf"""\s*(?:(?P<comment>\#.*)|(?P<bar>\|)|\[(?P<probability>[^\]]*)\]
    |(?P<word>'[^']*'|"[^"]*"|‘[^’]*’|“[^”]*”)|(?P<name>{_NAME})|(?P<stray>\S))""",
    re.VERBOSE,
)

Right = tuple[str | Word, ...]


def read_productions(path: StrPath) -> Productions:
    """The rules of a file. If none has a probability, a symbol's rules are equally likely."""
    start = None
    rules: dict[str, list[tuple[Right, float | None, Place]]] = defaultdict(list)
    for line, place in _statements(path):
        if directive := _START.fullmatch(line):
            start = directive[1], place
        elif head := _HEAD.match(line):
            rules[head[1]] += [(*rule, place) for rule in _alternatives(line[head.end() :], place)]
        else:
            raise InputError("expected a rule like A -> B 'word' [0.5], or %start A", place)
    if not rules:
        raise InputError("there are no rules", Place(display_name(path)))
    if start and start[0] not in rules:
        raise InputError(f"the start symbol {start[0]} has no rules", start[1])

    weighted = any(p is not None for of_symbol in rules.values() for _, p, _ in of_symbol)
    merged: dict[tuple[str, Right], float] = defaultdict(float)
    undefined: dict[str, Place] = {}
    for left, of_symbol in rules.items():
        for right, probability, place in of_symbol:
            if weighted and probability is None:
                raise InputError(f"a rule for {left} has no [probability], though others do", place)
            merged[left, right] += 1 / len(of_symbol) if probability is None else probability
            undefined |= {s: place for s in right if isinstance(s, str) and s not in rules}
        total = sum(probability or 0 for _, probability, _ in of_symbol)
        if weighted and abs(total - 1) > _TOLERANCE + 1e-9:
            cause = f"the probabilities of the rules for {left} sum to {total:g}, not 1"
            raise InputError(cause, of_symbol[0][2])
    for name, place in undefined.items():
        log.warning("%s", located(f"{name} has no rules; if it is a word, put it in quotes", place))
    productions = [Production(*rule, probability) for rule, probability in merged.items()]
    return Productions.of(start[0] if start else productions[0].left, productions)


def _statements(path: StrPath) -> Iterator[tuple[str, Place]]:
    """Lines that are not comments, joined after a backslash and before a leading bar."""
    pieces: list[str] = []
    place, continued = Place(display_name(path)), False
    for number, line in enumerate(map(str.strip, read_lines(path)), 1):
        if not line or line.startswith("#"):
            continue
        if not pieces or not (continued or line.startswith("|")):
            if pieces:
                yield " ".join(pieces), place
            pieces, place = [], Place(place.file, number)
        elif any(item["comment"] for item in _ITEM.finditer(pieces[-1])):
            pieces[-1] = "".join(i[0] for i in _ITEM.finditer(pieces[-1]) if not i["comment"])
        continued = line.endswith("\\")
        pieces.append(line.removesuffix("\\"))
    if pieces:
        yield " ".join(pieces), place


def _alternatives(text: str, place: Place) -> Iterator[tuple[Right, float | None]]:
    right: list[str | Word] = []
    probability = None
    for item in _ITEM.finditer(text):
        if item["stray"]:
            causes = {"[": "a [ is never closed", "-": "a line holds two arrows"}
            causes |= dict.fromkeys("'\"‘“", "a quote is never closed")
            raise InputError(causes.get(item["stray"], f"{item['stray']} is out of place"), place)
        if item["bar"]:
            yield tuple(right), probability
            right, probability = [], None
        elif item["comment"]:
            break
        elif probability is not None:
            raise InputError(f"{item[0].strip()} follows a probability; is a | missing?", place)
        elif item["name"]:
            right.append(item["name"])
        elif item["word"]:
            right += [Word(normal_form(word))] if (word := item["word"][1:-1]) else []
        else:
            probability = _probability(item["probability"], place)
    yield tuple(right), probability


def _probability(text: str, place: Place) -> float:
    try:
        if 0 <= float(text) <= 1:
            return float(text)
    except ValueError:
        pass
    raise InputError(f"[{text}] is not a probability between 0 and 1, like [0.25]", place)


def write_productions(productions: Productions, path: StrPath) -> None:
    """Write one rule a line."""
    with write_text(path) as stream:
        stream.write(f"%start {productions.names[0]}\n")
        for left, right, probability in productions:
            number = np.format_float_positional(probability, trim="0")
            stream.write(" ".join([left, "->", *map(_written, right), f"[{number}]\n"]))


def _written(symbol: str | Word) -> str:
    if isinstance(symbol, str):
        return symbol
    for opening, closing in ("''", '""', "“”"):
        if closing not in symbol.text:
            return opening + symbol.text + closing
    raise SemiparseError(f"the word {symbol.text} cannot be quoted; save the model as .spm")

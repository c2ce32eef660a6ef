"""CoNLL-X: the first eight columns of CoNLL-U, then a projective head and its relation."""

from __future__ import annotations

import functools

from semiparse.core.data import Sentence
from semiparse.core.formats import conllu
from semiparse.core.formats.base import UNKNOWN, Format, Output


def _write(sentence: Sentence, output: Output) -> str:
    lines, record = conllu.lines_of(sentence), conllu.record_of(sentence)
    if not record or record.universal:
        rows = [line.split("\t")[: conllu.DEPS] for line in lines]
        kept = ["\t".join([*row, UNKNOWN, UNKNOWN]) for row in rows if row[conllu.ID].isdigit()]
        if record and kept != lines:
            lost = "comments, multiword tokens, empty nodes, DEPS and MISC"
            output.notes[f"CoNLL-X has no place for {lost}"] += 1
        lines = kept
    return "\n".join(lines) + "\n\n"


_read = functools.partial(conllu.read, universal=False)

FORMAT = Format("conllx", (".conll", ".conllx"), "dependency", _read, _write)

"""CoNLL-U. A sentence keeps its lines, so that writing it changes only what has changed."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from semiparse.core.data import Arc, DependencyTree, Sentence
from semiparse.core.errors import InputError, Place
from semiparse.core.formats import text
from semiparse.core.formats.base import UNKNOWN, Format, Output, Source, known, memoized, tokens
from semiparse.core.formats.conllu_cells import filled

MAX_LINES = 100_000
CONFIDENCE = "Confidence="
"""Starts the entry of MISC that holds the probability of a word's arc."""

ID, FORM, LEMMA, UPOS, XPOS, FEATS, HEAD, DEPREL, DEPS, MISC = range(10)
_READ = (FORM, UPOS, HEAD, DEPREL)

_IDS = [f"\n{word}" for word in range(1, 1000)]
_OTHER_ID = re.compile(r"[0-9]{1,9}[-.][0-9]{1,9}").fullmatch
_NO_ARC = "\t".join([UNKNOWN] * 3)
_SENT_ID = re.compile(r"^#[ \t]*sent_id[ \t]*=[ \t]*(.*\S)", re.MULTILINE)
_RANKING = re.compile(r"# (rank|log_joint) = ").match
_OPENING = re.compile(r"#[ \t]*(new(doc|par)\b|parallel_id|global\.)").match
_BREAKS = re.compile(r"[\t\n\r]")


class Record(NamedTuple):
    """A sentence's lines, and what was read from them."""

    text: str
    first_line: int
    universal: bool
    """Whether the file was CoNLL-U and not CoNLL-X."""
    words: tuple[str, ...]
    tags: tuple[str | None, ...]
    parts: tuple[Arc, ...]

    def line_of(self, word: int) -> int:
        """The line of a word, counted from 1."""
        return self.first_line + self.text.count("\n", 0, f"\n{self.text}".find(f"\n{word}\t"))


def read(source: Source, *, universal: bool = True) -> Iterator[Sentence]:
    """The sentences of a CoNLL-U or CoNLL-X file."""
    make = {"tags": _tagged, "words": _tree}.get(source.purpose, _sound_tree)
    for first, lines in _blocks(source):
        try:
            sentence = make(lines, Place(source.name, first), universal)
        except InputError as error:
            source.on_fault(error)
        else:
            yield sentence


def _blocks(source: Source) -> Iterator[tuple[int, list[str]]]:
    """Runs of lines, with the number of the first. Comments alone belong to the next run."""
    lines: list[str] = []
    for number, line in enumerate(itertools.chain(source.lines, [""]), 1):
        if line and not line.isspace():
            lines.append(line)
        elif lines and lines[-1].lstrip()[:1] in "#" and _comments_only(lines):
            lines.append("")
        elif lines:
            yield number - len(lines), lines
            lines = []
        if len(lines) > MAX_LINES:
            cause = f"this sentence is over the limit of {MAX_LINES:,} lines; a blank line ends one"
            raise InputError(cause, Place(source.name, number + 1 - len(lines)))


def _comments_only(lines: list[str]) -> bool:
    since_blank = itertools.takewhile(bool, reversed(lines))
    return all(line.lstrip().startswith("#") for line in since_blank)


def _columns(
    lines: list[str], place: Place, universal: bool, wanted: tuple[int, ...]
) -> tuple[str, list[list[str]]]:
    """A sentence's text as it should have been typed, and some columns of its words."""
    block = "\n".join(lines)
    if columns := _tidy_columns(lines, block, wanted):
        return block, columns
    lines, rows = _tidied(lines, place, universal)
    return "\n".join(lines), [[row[i] for row in rows] for i in wanted]


def _tagged(lines: list[str], place: Place, universal: bool) -> Sentence:
    forms, upos = _columns(lines, place, universal, (FORM, UPOS))[1]
    return Sentence(forms, map(known, upos), place=place)


def _sound_tree(lines: list[str], place: Place, universal: bool) -> DependencyTree:
    tree = _tree(lines, place, universal)
    if not _reaches_root(tree.parts):
        tree.validate()
    return tree


def _tree(lines: list[str], place: Place, universal: bool) -> DependencyTree:
    block, (forms, upos, heads, labels) = _columns(lines, place, universal, _READ)
    record = Record(block, place.line or 1, universal, tuple(forms), tuple(map(known, upos)), ())
    try:
        parts = tuple(filter(None, map(_arc, zip(heads, itertools.count(1), labels))))
    except ValueError as error:
        head, word = error.args
        cause = f"HEAD is {head[:40]!r} where a word's number, 0 or _ is needed"
        raise InputError(cause, Place(place.file, record.line_of(word))) from None
    record = Record(*record[:-1], parts)
    named = _SENT_ID.search(block) if "sent_id" in block else None
    name = named[1] if named else None
    return DependencyTree(record.words, record.tags, parts, id=name, place=place, record=record)


def _tidy_columns(lines: list[str], block: str, wanted: tuple[int, ...]) -> list[list[str]] | None:
    """The columns that are read, cut all at once. None leaves the lines to `_tidied`."""
    if "  " in f" {block} ".replace("\t", " ").replace("\n", " "):  # an empty or padded cell
        return None
    rows = [line for line in lines if line[0] != "#"]
    # Each line's first cell starts with a line feed, which shows where the cells fall out of step.
    cells = "\t\n".join(["", *rows]).split("\t")[1:]
    if len(cells) != 10 * len(rows):
        return None
    ids, columns = cells[::10], [cells[i::10] for i in wanted]
    if ids != _IDS[: len(ids)]:
        is_word = [not (id[0] == "\n" and _OTHER_ID(id, 1)) if len(id) > 3 else True for id in ids]
        ids, *columns = (list(itertools.compress(c, is_word)) for c in (ids, *columns))
    return columns if ids and ids == _IDS[: len(ids)] else None


def _reaches_root(arcs: tuple[Arc, ...]) -> bool:
    """A quick pass for complete, sound trees: going up twice as far each time, all end at 0."""
    above = [0, *[arc[0] for arc in arcs]]
    if not arcs or arcs[-1].dependent != len(arcs) or max(above) > len(arcs):
        return False
    for _ in range(len(arcs).bit_length()):
        above = [above[word] for word in above]
        if not any(above):
            return True
    return False


@memoized
def _arc(cells: tuple[str, int, str]) -> Arc | None:
    head, word, label = cells
    if head == UNKNOWN:
        return None
    if not (head.isascii() and head.isdigit() and len(head) < 10):
        raise ValueError(head, word)
    return Arc(int(head), word, known(label))


def _tidied(lines: list[str], place: Place, universal: bool) -> tuple[list[str], list[list[str]]]:
    """The lines as they should have been typed and the words' rows, or else the first fault."""
    tidy: list[str] = []
    rows: list[list[str]] = []
    for number, line in enumerate(lines, place.line or 1):
        if line.lstrip()[:1] in "#":
            tidy.append(line.lstrip().rstrip("\t"))
            continue
        here = Place(place.file, number)
        row = [value.strip(" ") for value in line.lstrip().split("\t")]
        while len(row) > 10 and not row[-1]:
            row.pop()
        if len(row) == 1 and len(tokens(line)) == 10:
            row = tokens(line)
        if len(row) == 8 and not universal:  # the projective columns are often left out
            row += [UNKNOWN, UNKNOWN]
        if len(row) != 10:
            count = f"{len(row)} tab-separated column{'s' * (len(row) > 1)}"
            raise InputError(f"{count} where 10 are needed", here)
        if not row[FORM]:
            raise InputError("the word in the FORM column is missing", here)
        row = [value or UNKNOWN for value in row]
        if row[ID] == str(len(rows) + 1):
            rows.append(row)
        elif not _OTHER_ID(row[ID]):
            hint = "; a blank line must end each sentence" if row[ID] == "1" else ""
            raise InputError(f"ID is {row[ID][:40]!r} where {len(rows) + 1} is needed{hint}", here)
        tidy.append("\t".join(row))
    if not rows:
        raise InputError("this sentence has no words", place)
    return tidy, rows


def record_of(sentence: Sentence) -> Record | None:
    """The lines that these words were read from."""
    record = sentence.record
    return record if isinstance(record, Record) and record.words == sentence.words else None


def arcs_of(sentence: Sentence) -> tuple[Arc, ...]:
    """The arcs to write for a sentence."""
    return sentence.parts if isinstance(sentence, DependencyTree) else ()


def lines_of(sentence: Sentence) -> list[str]:
    """The lines of a sentence's record, or new ones, with its own tags and arcs in them."""
    record, parts = record_of(sentence), arcs_of(sentence)
    # A parser's tree that merely equals the one read must not be given that one's DEPS.
    same_arcs = record is not None and record.parts is parts
    if record and same_arcs and record.tags == sentence.tags:
        return record.text.split("\n")
    block = record.text if record else "\n".join(_lines(sentence))
    tags = list(map(_column, sentence.tags))
    if same_arcs:
        return filled(block, tags, None, None).split("\n")
    arcs = [_NO_ARC] * len(tags)
    for arc in parts:
        if 0 < arc[1] <= len(tags):
            arcs[arc[1] - 1] = _arc_cells(arc)
    confidence = getattr(sentence, "confidence", None) or ()
    fitting = zip(parts, confidence, strict=True) if len(confidence) == len(parts) else ()
    sure, universal = {arc[1]: value for arc, value in fitting}, not record or record.universal

    def misc(word: int, old: str) -> str:
        """Neither an earlier confidence nor CoNLL-X's PDEPREL applies to a new arc."""
        entries = old.split("|") if old != UNKNOWN and (universal or "=" in old) else []
        entries = [entry for entry in entries if not entry.startswith(CONFIDENCE)]
        if word in sure:
            entries.append(f"{CONFIDENCE}{sure[word]:.4f}")
        return "|".join(entries) or UNKNOWN

    changes = sure or not universal or CONFIDENCE in block
    return filled(block, tags, arcs, misc if changes else None).split("\n")


@memoized
def _arc_cells(arc: Arc) -> str:
    return f"{arc.head}\t{_column(arc.label)}\t{UNKNOWN}"


@memoized
def _column(value: str | None) -> str:
    return _BREAKS.sub(" ", value or "").strip(" ") or UNKNOWN


def _lines(sentence: Sentence) -> Iterator[str]:
    raw = text.record_of(sentence)
    for i, word in enumerate(sentence.words):
        misc = "SpaceAfter=No" if raw and not raw.spaces[i] else UNKNOWN
        yield f"{i + 1}\t{_column(word)}\t_\t_\t_\t_\t_\t_\t_\t{misc}"


def _write(sentence: Sentence, output: Output) -> str:
    lines, record = lines_of(sentence), record_of(sentence)
    if not (record and (record.universal or lines[0].startswith("#"))):
        if record:
            lines = [_without_projective(line) for line in lines]
        raw = text.record_of(sentence)
        surface = raw.text if raw else " ".join(map(_column, sentence.words))
        name = "_".join((sentence.id or "").split()) or output.count
        lines = [f"# sent_id = {name}", f"# text = {surface}", *lines]
    if [arc[0] for arc in arcs_of(sentence)].count(0) > 1:
        output.notes["several roots are kept, though Universal Dependencies allows one"] += 1
    return "\n".join(lines) + "\n\n"


def write_ranked(trees: Sequence[tuple[Sentence, float]], output: Output) -> str:
    """One sentence's best trees, each with comments for its rank and its log probability.

    After the first, a tree's id ends in its rank, and it starts no document or paragraph.
    """
    blocks = []
    for rank, (tree, log_joint) in enumerate(trees, 1):
        lines = [line for line in _write(tree, output).split("\n") if not _RANKING(line)]
        words = next(n for n, line in enumerate(lines) if line[:1] not in "#")
        comments = lines[:words]
        if rank > 1:
            kept = (line for line in comments if not _OPENING(line))
            comments = [_SENT_ID.sub(rf"\g<0>-rank{rank}", line) for line in kept]
        comments += [f"# rank = {rank}", f"# log_joint = {log_joint:.6f}"]
        blocks.append("\n".join(comments + lines[words:]))
    return "".join(blocks)


def _without_projective(line: str) -> str:
    row = line.split("\t")
    is_projective = len(row) == 10 and row[DEPS].isdigit()
    return "\t".join([*row[:DEPS], UNKNOWN, UNKNOWN]) if is_projective else line


FORMAT = Format("conllu", (".conllu",), "dependency", read, _write)

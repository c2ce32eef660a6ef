"""Finds the faults in a file, and counts what it holds."""

from __future__ import annotations

from collections import Counter
from typing import Any

import attrs

from semiparse.core.data import ConstituencyTree, DependencyTree, Sentence, Tree
from semiparse.core.errors import InputError, Place, SemiparseError, SetupError
from semiparse.core.files import StrPath, display_name
from semiparse.core.formats import brackets, corpus_search, format_of, is_model, read

MAX_FAULTS = 20

COUNTS = (
    "sentences",
    "words",
    "complete trees",
    "partial trees",
    "non-projective trees",
    "trees with several roots",
    "untagged words",
)


@attrs.define
class Findings:
    """What `check` found in one file."""

    name: str
    is_model: bool = False
    counts: Counter[str] = attrs.Factory(Counter)
    """Of the sound sentences, under the names in `COUNTS`."""
    faults: list[SemiparseError] = attrs.Factory(list)
    hints: list[str] = attrs.Factory(list)

    def __str__(self) -> str:
        items = [_counted(self.counts[what], what) for what in COUNTS if self.counts[what]]
        if self.faults:
            items.insert(0, _counted(len(self.faults), "faults"))
        nothing = "a model that loads" if self.is_model else "no sentences"
        return f"{self.name}: {', '.join(items) or nothing}"

    def add_fault(self, error: InputError) -> None:
        """Keep a fault, or stop the reading if it is the last that will be kept."""
        if len(self.faults) + 1 == MAX_FAULTS:
            raise InputError(f"{error.cause} (the rest of the file is not checked)", error.place)
        self.faults.append(error)


def _counted(count: int, plural: str) -> str:
    if count != 1:
        return f"{count:,} {plural}"
    noun, with_, rest = plural.partition(" with ")
    return f"1 {noun.removesuffix('s')}{with_}{rest}"


def is_projective(tree: DependencyTree) -> bool:
    """Whether no known arcs cross, with the root standing before the first word."""
    around = [len(tree)]
    for start, end in sorted((min(arc[:2]), -max(arc[:2])) for arc in tree.parts):
        while around[-1] <= start:
            around.pop()
        if -end > around[-1]:
            return False
        around.append(-end)
    return True


def _count(sentence: Sentence, counts: Counter[str]) -> None:
    counts["sentences"] += 1
    counts["words"] += len(sentence)
    counts["untagged words"] += sentence.tags.count(None)
    if isinstance(sentence, Tree) and (sentence.complete or sentence.parts):
        counts["complete trees" if sentence.complete else "partial trees"] += 1
    if isinstance(sentence, DependencyTree):
        counts["non-projective trees"] += not is_projective(sentence)
        counts["trees with several roots"] += sentence.heads.count(0) > 1


def check(path: StrPath, **reading: Any) -> Findings:
    """Read one file with the keywords of `read`, going on after faults, or load one model."""
    findings = Findings(display_name(path), is_model(path))
    counts, hyphenated, ids = findings.counts, 0, 0
    try:
        if findings.is_model:
            from semiparse.core.model import load

            load(path)
            return findings
        format = format_of(path, reading.get("format"))
        for sentence in read(path, **reading, on_fault=findings.add_fault):
            _count(sentence, counts)
            if isinstance(sentence, ConstituencyTree):
                hyphenated += sum("-" in word[1:-1] for word in sentence.words)
                ids += sentence.tags[-1] == "ID"
    except SemiparseError as error:
        if isinstance(error, SetupError) and not findings.is_model:
            raise  # a mistyped option is no fault of the file's
        named = findings.name in str(error)
        findings.faults.append(error if named else InputError(str(error), Place(findings.name)))
        return findings
    options = []
    if format is brackets.FORMAT and ids > counts["sentences"] / 2:
        options.append(("trees end in ID nodes", "--format psd"))
    if format in (brackets.FORMAT, corpus_search.FORMAT) and hyphenated > 0.7 * counts["words"]:
        psd = "" if format is corpus_search.FORMAT else "--format psd "
        options.append(("leaves look like word-lemma", f"{psd}--tagset icepahc"))
    findings.hints += [f"most {sign}; try {option}" for sign, option in options]
    return findings

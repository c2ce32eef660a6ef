"""A workbench as treebank files. Nothing that is only suggested leaves it."""

from __future__ import annotations

import csv
import hashlib
import json
import tempfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import attrs

from semiparse.core.errors import InputError, Place, log
from semiparse.core.files import StrPath, check_writable, read_text, write_binary, write_text
from semiparse.core.formats import format_of, partial, read
from semiparse.core.formats.base import Output
from semiparse.core.modelfile import EXTENSION
from semiparse.workbench.coach import Coach
from semiparse.workbench.draft import IMPORTED, Draft, spaced
from semiparse.workbench.layouts import brackets, conllu
from semiparse.workbench.settings import Settings
from semiparse.workbench.store import FINAL, Store
from semiparse.workbench.verdicts import Entry, entries

MANIFEST = "export.json"
RECORD = "annotators.csv"
_FOLDERS = {"accepted": "", "unannotated": "unannotated/"}


def export(folder: StrPath, output: StrPath, *, jobs: int | None = None) -> dict[str, int]:
    """Write the trees by split, who made them, and the model. Returns each file's sentences.

    In ``output``, only the unchanged files of an earlier export are replaced.
    """
    output = Path(output)
    if str(output) == "-" or output.is_file():
        raise InputError("an export needs a folder", Place(str(output)))
    check_writable(output / MANIFEST)
    with Store(folder) as store, tempfile.TemporaryDirectory() as temporary:
        scratch, settings = Path(temporary), store.settings
        with store.reading() as db:
            listed = _uniquely_named(list(entries(db, settings.formalism, everything=True)))
        counts = _write_trees(listed, settings, scratch)
        _write_record(listed, scratch / RECORD)
        try:
            _write_models(store, scratch, jobs)
        except Exception as error:  # no plugin's fault may lock the trees in
            log.warning("the model is left out, since its training failed: %s", error)
        _move_in(scratch, output)
    return counts


def _uniquely_named(listed: list[Entry]) -> list[Entry]:
    names, seen, changed = {entry.name for entry in listed}, set(), 0
    for n, entry in enumerate(listed):
        if entry.name in seen:
            name = f"{entry.name}-{entry.id}"
            while name in names:
                name += "x"
            listed[n], changed = entry._replace(name=name), changed + 1
        seen.add(entry.name)
    if changed:
        log.warning("%d sentence ids came more than once, and were given a suffix", changed)
    return listed


def _makers(entry: Entry) -> dict[str, str]:
    """Who annotated a sentence here, who then reviewed it, and whose suggestions they saw."""
    used = [copy for copy in entry.verdict.copies if copy.author != IMPORTED]
    finals = [copy.author for copy in used if copy.seat == FINAL]
    own = [copy.seat for copy in used if copy.seat]
    if finals and not own:
        own = [copy.seat for copy in entry.copies.values() if copy.seat and not copy.untouched]
    shown = (copy.draft.suggester for copy in used)
    makers = {"annotated_by": own, "reviewed_by": finals, "suggested_by": filter(None, shown)}
    return {key: ", ".join(dict.fromkeys(names)) for key, names in makers.items()}


def _write_trees(listed: Sequence[Entry], settings: Settings, scratch: Path) -> dict[str, int]:
    extension = format_of("", settings.format).extensions[0]
    groups: dict[str, list[Entry]] = defaultdict(list)
    for entry in listed:
        status = entry.verdict.status
        whole = status == "accepted" or settings.formalism == "dependency"
        ending = extension if whole else partial.FORMAT.extensions[0]
        groups[f"{_FOLDERS.get(status, 'unfinished/')}{entry.split}{ending}"].append(entry)
    released = (entry.verdict.draft for entry in listed if entry.verdict.status == "accepted")
    enhanced = settings.formalism == "dependency" and any(map(conllu.has_graph, released))
    for name, group in groups.items():
        with write_text(scratch / name) as stream:
            stream.writelines(_texts(group, settings, enhanced and "/" not in name))
        if "/" not in name:
            _check(scratch / name, group, settings)
    return {
        name: len(groups[name]) for name in sorted(groups, key=lambda name: ("/" in name, name))
    }


def _texts(group: Sequence[Entry], settings: Settings, enhanced: bool) -> Iterator[str]:
    for entry, following in zip(group, [*group[1:], None], strict=True):
        status, draft, _ = entry.verdict
        if settings.formalism == "dependency":
            if following and any(map(conllu.opens_paragraph, following.verdict.draft.comments)):
                draft = _ending_in_space(draft)
            remarks = [f"# {key} = {names}" for key, names in _makers(entry).items() if names]
            yield conllu.text_of(draft, entry.name, remarks, enhanced=enhanced)
        elif status == "accepted":
            yield brackets.text_of(draft, entry.name, settings)
        else:
            yield partial.FORMAT.write(draft.tree(settings.formalism), Output())


def _ending_in_space(draft: Draft) -> Draft:
    """UD allows no SpaceAfter=No before a paragraph, and a split gives sentences new neighbours."""
    if draft.tokens and (last := draft.tokens[-1]).end == len(draft.words):
        return attrs.evolve(
            draft, tokens=[*draft.tokens[:-1], last._replace(misc=spaced(last.misc, True))]
        )
    return draft.with_word(len(draft.words) - 1, misc=spaced(draft.words[-1].misc, True))


def _check(path: Path, group: Sequence[Entry], settings: Settings) -> None:
    """Read a file back, which validates its trees, and compare it with what it should hold."""
    trees = list(read(path, tagset=settings.tagset))
    wanted = [entry.verdict.draft.tree(settings.formalism) for entry in group]
    pairs = zip(group, wanted, trees, strict=False)
    wrong = [e.name for e, a, b in pairs if (len(a), a.parts) != (len(b), getattr(b, "parts", ()))]
    if wrong or len(trees) != len(group):
        log.warning(
            "%s does not read back as annotated; see sentence %s", path.name, ", ".join(wrong[:5])
        )


def _cell(value: object) -> str:
    """A value that no spreadsheet takes for a formula."""
    text = str(value)
    return f"'{text}" if text[:1] in ("=", "+", "-", "@") else text


def _write_record(listed: Sequence[Entry], path: Path) -> None:
    with write_text(path) as stream:
        writer = csv.writer(stream, lineterminator="\n")
        writer.writerow(
            [
                "id",
                "split",
                "status",
                "annotated_by",
                "reviewed_by",
                "suggested_by",
                "seconds",
                "notes",
                "text",
            ]
        )
        for entry in listed:
            if entry.verdict.status != "unannotated":
                makers, copies = _makers(entry), entry.copies.values()
                makers["annotated_by"] = makers["annotated_by"] or IMPORTED
                row = [entry.name, entry.split, entry.verdict.status, *makers.values()]
                row += [str(round(sum(copy.seconds for copy in copies)))]
                row += [
                    " | ".join(copy.note for copy in copies if copy.note),
                    entry.verdict.draft.text,
                ]
                writer.writerow(map(_cell, row))


def _write_models(store: Store, scratch: Path, jobs: int | None) -> None:
    if store.settings.models:
        for number, model in enumerate(Coach(store, jobs).current_models(), 1):
            model.save(scratch / f"model{f'-{number}' * (number > 1)}{EXTENSION}")


def _digest(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def _move_in(scratch: Path, output: Path) -> None:
    """Put the files in place. The manifest lists each version that is ours to replace."""
    new = {p.relative_to(scratch).as_posix(): _digest(p) for p in sorted(scratch.rglob("*.*"))}
    old: dict[str, list[str]] = {}
    if (output / MANIFEST).exists():
        try:
            old = dict(json.loads(read_text(output / MANIFEST))["sha256"])
        except (ValueError, LookupError, TypeError):
            raise InputError(
                "this is not an export's; choose another folder", Place(str(output / MANIFEST))
            ) from None
    old = {
        name: old[name]
        for name in old
        if (output / name).resolve().is_relative_to(output.resolve())
    }
    present = [name for name in new | old if (output / name).exists()]
    for name in present:
        path = output / name
        if not path.is_file() or _digest(path) not in old.get(name, ()):
            cause = "this is not as an export left it, and would be lost; choose another folder"
            raise InputError(cause, Place(str(path)))

    def declare(digests: dict[str, list[str]]) -> None:
        with write_text(output / MANIFEST) as stream:
            json.dump({"sha256": digests}, stream, indent=1)
            stream.write("\n")

    declare(old | {name: [*old.get(name, ()), digest] for name, digest in new.items()})
    for name in new:
        with write_binary(output / name) as stream:
            stream.write((scratch / name).read_bytes())
    for name in set(present) - new.keys():
        (output / name).unlink()
    declare({name: [digest] for name, digest in new.items()})

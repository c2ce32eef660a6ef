"""A workbench as treebank files. Nothing that is only suggested leaves it."""

from __future__ import annotations

import tempfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import attrs

from semiparse.core.errors import InputError, Place, log
from semiparse.core.files import StrPath, check_writable, write_text
from semiparse.core.formats import format_of, partial, read
from semiparse.core.formats.base import Output
from semiparse.core.modelfile import EXTENSION
from semiparse.workbench.coach import Coach
from semiparse.workbench.credits import makers_of, write_record
from semiparse.workbench.draft import Draft, spaced
from semiparse.workbench.layouts import brackets, conllu
from semiparse.workbench.manifest import MANIFEST, move_in
from semiparse.workbench.settings import Settings
from semiparse.workbench.store import Store
from semiparse.workbench.verdicts import Entry, entries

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
        write_record(listed, scratch / RECORD)
        try:
            _write_models(store, scratch, jobs)
        except Exception as error:  # no plugin's fault may lock the trees in
            log.warning("the model is left out, since its training failed: %s", error)
        move_in(scratch, output)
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
            remarks = [f"# {key} = {names}" for key, names in makers_of(entry).items() if names]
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


def _write_models(store: Store, scratch: Path, jobs: int | None) -> None:
    if store.settings.models:
        for number, model in enumerate(Coach(store, jobs).current_models(), 1):
            model.save(scratch / f"model{f'-{number}' * (number > 1)}{EXTENSION}")

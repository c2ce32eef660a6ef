"""The treebanks of Universal Dependencies, each from its own repository."""

from __future__ import annotations

import contextlib
import difflib
import itertools
import json
import re
import shutil
import unicodedata
from pathlib import Path

from semiparse.core.errors import SetupError
from semiparse.core.fetching.cache import SPLITS, Treebank, folder_of
from semiparse.core.fetching.download import ARCHIVES, MAX_FILE, Failed, Missing, Server
from semiparse.core.files import write_text

RELEASE = "2.17"
OWNER = "UniversalDependencies"

_CATALOGUE = (f"{OWNER}/docs-automation", "master")
_NAME = re.compile(r"UD_([A-Za-z_]{1,60})(?:-([A-Za-z0-9]{1,60}))?")
_DATA = r"([a-z0-9_]{1,60}-ud-(train|dev|test))(-[a-z0-9-]{1,30})?\.conllu"
_NOTICE = r"(README|LICENSE)(\.md|\.txt)?"


def folded(name: str) -> str:
    """A name without its UD_, case, accents, spaces and punctuation."""
    plain = unicodedata.normalize("NFKD", name).casefold().strip()
    return "".join(filter(str.isalnum, re.sub(r"^ud[\W_]", "", plain)))


def names(release: str, root: Path, server: Server) -> dict[str, str]:
    """The treebanks of a release, each with the code of its language."""
    path = root / f"UD-{release}.json"
    with contextlib.suppress(OSError, ValueError, AttributeError):
        known = json.loads(path.read_bytes())
        return {name: str(code) for name, code in known.items() if _NAME.fullmatch(name)}
    address = server.file_address(*_CATALOGUE, "valdan/releases.json")
    try:
        releases = json.loads(server.text(address))["releases"]
        if release not in releases:
            known = ", ".join(filter(re.compile(r"[0-9.]+").fullmatch, releases))
            raise SetupError(f"UD has no release {release}. The releases are: {known}.")
        found = [m for name in releases[release]["treebanks"] if (m := _NAME.fullmatch(name))]
    except (ValueError, LookupError, TypeError, RecursionError):
        raise Failed(address, "it is not UD's list of releases") from None
    codes = _codes(server)
    treebanks = {name[0]: codes.get(folded(name[1]), "") for name in found}
    with write_text(path) as stream:
        json.dump(treebanks, stream, indent=2)
    return treebanks


def _codes(server: Server) -> dict[str, str]:
    codes, language = {}, ""
    with contextlib.suppress(Missing):  # a mirror may do without
        for line in server.text(server.file_address(*_CATALOGUE, "codes_and_flags.yaml")).split(
            "\n"
        ):
            key, _, value = line.partition(":")
            if key.strip() == "lcode":
                codes[language] = folded(value.partition("#")[0])
            elif line[:1].isalpha():
                language = folded(key)
    return codes


def resolve(given: str, release: str, root: Path, server: Server) -> str:
    """The official name for any spelling of it, of its code, or of a language that has only it."""
    official = _NAME.fullmatch(given)
    if official and folder_of(root, given, release).is_dir():
        return given
    try:
        treebanks = names(release, root, server)
    except Missing:
        if official:  # a mirror may hold archives alone
            return given
        raise
    whole: dict[str, str] = {}
    by_language: dict[str, list[str]] = {}
    for name, code in treebanks.items():
        language, _, own = name.partition("-")
        for spelling in dict.fromkeys(filter(None, [folded(language), code])):
            whole.setdefault(spelling + folded(own), name)
            by_language.setdefault(spelling, []).append(name)
    key = folded(given)
    meant = by_language.get(key) or ([whole[key]] if key in whole else [])
    if len(meant) == 1:
        return meant[0]
    if meant:
        raise SetupError(f"{given!r} has several treebanks. Name one of: {', '.join(meant)}.")
    spellings = {"craft": ["CRAFT"]} | {key: [name] for key, name in whole.items()} | by_language
    close = difflib.get_close_matches(key[:200], spellings, cutoff=0.7)
    near = list(dict.fromkeys(name for spelling in close for name in spellings[spelling]))
    raise SetupError(
        f"there is no treebank {given!r} in UD {release}."
        + (f" Did you mean {' or '.join(near[:6])}?" if near else "")
        + " semiparse fetch --list shows them all."
    )


def download(server: Server, name: str, release: str, folder: Path) -> Treebank:
    """Fill a folder with one file for each split, joined from its parts if it comes in several."""
    address = server.archive_address(f"{OWNER}/{name}", f"r{release}")
    files: dict[str, Path] = {}
    about: dict[str, str] = {}
    for path, saved in sorted(server.unpack(address, f"{_DATA}|{_NOTICE}", folder.parent).items()):
        if part := re.fullmatch(_DATA, path):
            _append(saved, files.setdefault(part[2], folder / f"{part[1]}.conllu"))
            continue
        if path.startswith("README"):
            about |= _metadata(saved)
        saved.replace(folder / path)
    if not files:
        raise Failed(address, "it has no train, dev or test file in CoNLL-U")
    people = [" ".join(reversed(p.split(", ", 1))) for p in _listed(about.get("contributors", ""))]
    withheld = about.get("includes text", "").lower() == "no" or any(map(_wordless, files.values()))
    return Treebank(
        name,
        release,
        licence=about.get("license") or "not stated in its README; see the files in its folder",
        credit=f"{', '.join(people) or 'Its contributors'}, for Universal Dependencies",
        home=f"{ARCHIVES}/{OWNER}/{name}",
        has_text=not withheld,
        folder=folder,
        **{split: files.get(split) for split in SPLITS},
    )


def _listed(text: str) -> list[str]:
    return list(filter(None, map(str.strip, text.split(";"))))


def _append(part: Path, whole: Path) -> None:
    if not whole.exists():
        part.replace(whole)
        return
    with whole.open("r+b") as output, part.open("rb") as source:
        output.seek(max(whole.stat().st_size - 2, 0))
        ending = output.read()
        output.write(b"\n" * (2 - len(ending) + len(ending.rstrip(b"\n"))))
        shutil.copyfileobj(source, output)
    part.unlink()


def _start(path: Path, size: int) -> str:
    with path.open("rb") as file:
        return file.read(size).decode("utf-8-sig", errors="replace")


def _metadata(readme: Path) -> dict[str, str]:
    """The fields of the block that ends each treebank's README, with nothing unprintable."""
    block = _start(readme, MAX_FILE).rpartition("Machine-readable metadata")[2]
    fields = (line.partition(":") for line in block.splitlines())
    return {
        key.strip().lower(): "".join(filter(str.isprintable, " ".join(value[:5000].split())))
        for key, _, value in fields
    }


def _wordless(conllu: Path) -> bool:
    rows = (line.split("\t") for line in _start(conllu, 200_000).split("\n"))
    words = [row[1] for row in itertools.islice((row for row in rows if len(row) == 10), 1000)]
    return 2 * words.count("_") > len(words)

"""The Penn-style trees of the CRAFT corpus, in its official splits."""

from __future__ import annotations

import re
from pathlib import Path

from semiparse.core.fetching.cache import SPLITS, Treebank
from semiparse.core.fetching.download import ARCHIVES, Failed, Server

NAME = "CRAFT"
RELEASE = "5.0.2"
REPOSITORY = "UCDenver-ccp/CRAFT"
CREDIT = (
    "University of Colorado. Verspoor et al. (2012), A corpus of full-text journal articles is a "
    "robust evaluation tool for revealing differences in performance of biomedical natural "
    "language processing tools, BMC Bioinformatics 13:207"
)

_IDS = "articles/ids/craft-ids-{}.txt"
_TREES = "structural-annotation/treebank/penn/{}.tree"
_NOTICES = ("LICENSE.txt", "README.md")
_WANTED = "|".join([_IDS.format("[a-z]+"), _TREES.format("[0-9]+"), *_NOTICES])
_NOT_RUNNING_TEXT = re.compile(rb"\(\s*\((TITLE|HEADING|CAPTION|CIT)\b")


def download(server: Server, name: str, release: str, folder: Path) -> Treebank:
    """Fill a folder with the running text of each split's articles, in the order of their list."""
    address = server.archive_address(REPOSITORY, f"v{release}")
    saved = server.unpack(address, _WANTED, folder.parent)

    def file(path: str) -> Path:
        if path not in saved:
            raise Failed(address, f"it has no file {path[:100]!r}")
        return saved[path]

    files = {split: folder / f"{split}.mrg" for split in SPLITS}
    for split, path in files.items():
        with path.open("wb") as output:
            for article in dict.fromkeys(file(_IDS.format(split)).read_text("latin-1").split()):
                with file(_TREES.format(article)).open("rb") as lines:  # one tree on each
                    trees = filter(None, map(bytes.strip, lines))
                    output.writelines(t + b"\n" for t in trees if not _NOT_RUNNING_TEXT.match(t))
    for notice in _NOTICES:
        file(notice).replace(folder / notice)
    home = f"{ARCHIVES}/{REPOSITORY}"
    return Treebank(name, release, "CC BY 3.0", CREDIT, home, True, folder, **files)

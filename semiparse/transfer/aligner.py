"""Word alignment by eflomal (Östling and Tiedemann 2016), which is an optional extra."""

from __future__ import annotations

import itertools
import subprocess
import tempfile
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from semiparse.core.data import Sentence
from semiparse.core.errors import SemiparseError, SetupError
from semiparse.core.formats.base import memoized
from semiparse.transfer.links import Links, read_links

_STEM = 5
"""Words that begin with the same letters are one word, as the text may be little."""
_SAME_STEM, _SAME_TAG = 1.0, 0.1
"""What the prior adds to the count of two stems, if they are alike, or have had one tag."""
_TAGGED_PAIRS = 5000
"""How many pairs of sentences give the prior from tags. More text needs none."""
_SAMPLERS, _EFFORT = 1, 0.3


def eflomal() -> Any:
    """The package, or an error that says how to get it."""
    try:
        import eflomal
    except ImportError:
        raise SetupError(
            "aligning words needs eflomal: pip install 'semiparse[align]'. "
            "Or give --alignments FILE, from any aligner that writes lines such as 0-0 1-2"
        ) from None
    return eflomal


@memoized
def _stem(word: str) -> str:
    letters = unicodedata.normalize("NFKD", word.casefold())
    return "".join(c for c in letters if not "\u0300" <= c <= "\u036f")[:_STEM]


def align(source: Sequence[Sentence], target: Sequence[Sentence]) -> list[Links]:
    """The links that are found in both directions. eflomal takes no seed, so runs differ."""
    aligner = eflomal().Aligner(n_samplers=_SAMPLERS, rel_iterations=_EFFORT)
    # It is given numbers, since words may hold spaces.
    number: dict[str, int] = defaultdict(itertools.count().__next__)
    stems = [[[number[_stem(w)] for w in s.words] for s in side] for side in (source, target)]
    texts = ([" ".join(map(str, sentence)) for sentence in side] for side in stems)
    priors = list(_priors(source, target, *stems)) or None
    with tempfile.TemporaryDirectory() as folder:
        paths = [str(Path(folder, name)) for name in ("forward", "reverse")]
        try:
            aligner.align(*texts, *paths, priors_input=priors)
        except (OSError, subprocess.CalledProcessError) as error:
            raise SemiparseError(f"eflomal failed: {error}") from None
        forward, reverse = (read_links(path, source, target) for path in paths)
    return list(map(symmetrised, forward, reverse))


def symmetrised(forward: Links, reverse: Links) -> Links:
    """The links of both directions, and those of either whose words have no other."""
    both = {*forward} & {*reverse}
    sources, targets = {i for i, _ in both}, {j for _, j in both}
    free = [(i, j) for i, j in {*forward, *reverse} if i not in sources and j not in targets]
    own, others = Counter(i for i, _ in free), Counter(j for _, j in free)
    return sorted([*both, *((i, j) for i, j in free if own[i] == others[j] == 1)])


def _priors(
    source: Sequence[Sentence],
    target: Sequence[Sentence],
    source_stems: list[list[int]],
    target_stems: list[list[int]],
) -> Iterator[str]:
    prior: dict[tuple[int, int], float] = {}
    pairs = zip(source, target, source_stems, target_stems, strict=True)
    for one, other, own, others in itertools.islice(pairs, _TAGGED_PAIRS):
        tagged = defaultdict(list)
        for tag, stem in zip(other.tags, others, strict=True):
            tagged[tag].append(stem)
        for tag, stem in zip(one.tags, own, strict=True):
            prior |= {(stem, like): _SAME_TAG for like in tagged[tag] if tag}
    shared = set(itertools.chain(*source_stems)).intersection(itertools.chain(*target_stems))
    prior |= {(stem, stem): _SAME_STEM for stem in sorted(shared)}
    return (f"LEX\t{i}\t{j}\t{count}" for (i, j), count in prior.items())

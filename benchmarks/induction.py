"""Every learner of `induce` on every corpus: UAS without punctuation, and CPU seconds."""

import argparse
import tempfile
from pathlib import Path
from statistics import fmean

from common import LANGUAGES, QUICK, craft, row, table, timed, ud

import semiparse as sp
from semiparse.core.formats.converting import convert

CORPORA = [*LANGUAGES, "craft"]

# name: the keywords of induce
ROWS = {
    "the default": {},
    "`guided`": {"learner": "guided"},
    "`em`": {"learner": "em"},
    "`viterbi-em`": {"learner": "viterbi-em"},
    "`softmax-em`": {"learner": "softmax-em"},
    "`vb`": {"learner": "vb"},
    "`vb`, EVG": {"learner": "vb", "settings": {"extended": True}},
    "`vb`, L-EVG": {"learner": "vb", "settings": {"extended": True, "lexical": True}},
    "`pr`, rules": {"learner": "pr", "settings": {"constraints": "rules"}},
    "`pr`, sparsity": {"learner": "pr", "settings": {"constraints": "sparsity"}},
    "`pr`, entropy": {"learner": "pr", "settings": {"constraints": "entropy"}},
    "`pr-vb`": {"learner": "pr-vb"},
    "`contrastive`": {"learner": "contrastive"},
    "`logistic-normal`": {"learner": "logistic-normal"},
    "`shared-logistic-normal`": {"learner": "shared-logistic-normal"},
    "`lateen`, on `dmv`": {"learner": "lateen", "model": "dmv"},
    "`lateen`": {"learner": "lateen"},
    "`recombine`": {"learner": "recombine"},
    "`reducibility`": {"learner": "reducibility"},
    "`tsg`": {"learner": "tsg"},
    "`convex`": {"learner": "convex"},
    "`convex-dmv`": {"learner": "convex-dmv"},
    "`rerank`": {"learner": "rerank"},
    "`random`": {"model": "random"},
    "`left`": {"model": "left"},
    "`right`": {"model": "right"},
    "`train dmv`, on the trees": None,
}


def splits(corpus: str) -> list[list[sp.Sentence]]:
    """The training and test trees. CRAFT's get their heads from the Penn table."""
    if corpus != "craft":
        return [list(sp.read(ud(corpus, split))) for split in ("train", "test")]
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, f"{split}.conllu") for split in ("train", "test")]
        for file in files:
            convert(craft() / f"{file.stem}.mrg", file, heads="penn")
        return [list(sp.read(file)) for file in files]


def main(wanted: list[str], names: list[str]) -> None:
    corpora = {name: splits(name) for name in names}
    languages = [name for name in names if name != "craft"]
    table("learner", *(name[:2] for name in languages), "UD mean", "CRAFT", "CPU seconds")
    for name, keywords in ROWS.items():
        if wanted and not any(word in name for word in wanted):
            continue
        scores, seconds = {}, {}
        for corpus, (train, test) in corpora.items():
            if keywords is None:
                model, seconds[corpus] = timed(sp.train, "dmv", train)
            else:
                model, seconds[corpus] = timed(sp.induce, train, **keywords)
            trees = [parse.tree for parse in model.parse(test, jobs=1)]
            scores[corpus] = sp.evaluate(test, trees, punctuation=False).uas
        mean = fmean(map(scores.get, languages)) if languages else ""
        rest = mean, scores.get("craft", ""), seconds.get("en_ewt", "")
        row(name, *map(scores.get, languages), *rest)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", help="only the rows whose names have these words")
    usual = ["en_ewt", "craft"] if QUICK else CORPORA
    parser.add_argument("--corpora", nargs="+", choices=CORPORA, default=usual)
    arguments = parser.parse_args()
    main(arguments.rows, arguments.corpora)

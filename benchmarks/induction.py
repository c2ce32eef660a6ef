"""Every learner of `induce` on every corpus: UAS without punctuation, and CPU seconds."""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np
from common import LANGUAGES, craft, row, ud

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
    row("learner", *(name.split("_")[0] for name in names), "UD mean", "CPU seconds, en", "all")
    for name, keywords in ROWS.items():
        if wanted and not any(word in name for word in wanted):
            continue
        scores, seconds = {}, {}
        for corpus, (train, test) in corpora.items():
            start = time.process_time()
            model = sp.train("dmv", train) if keywords is None else sp.induce(train, **keywords)
            seconds[corpus] = time.process_time() - start
            trees = [parse.tree for parse in model.parse(test, jobs=1)]
            scores[corpus] = sp.evaluate(test, trees, punctuation=False).uas
        mean = np.mean([scores.get(language, np.nan) for language in LANGUAGES])
        figures = *scores.values(), mean, seconds.get("en_ewt", np.nan), sum(seconds.values())
        row(name, *(f"{value:.1f}" for value in figures))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", help="only the rows whose names have these words")
    parser.add_argument("--corpora", nargs="+", choices=CORPORA, default=CORPORA)
    arguments = parser.parse_args()
    main(arguments.rows, arguments.corpora)

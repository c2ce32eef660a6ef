"""Every learner of `induce` on every language: UAS without punctuation, and CPU seconds."""

import argparse
import time

import numpy as np
from common import LANGUAGES, row, ud

import semiparse as sp

# name: the keywords of induce
ROWS = {
    "`guided` (default)": {},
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
    "`random`": {"model": "random"},
    "`left`": {"model": "left"},
    "`right`": {"model": "right"},
    "`train dmv`, on the trees": None,
}


def main(wanted: list[str]) -> None:
    corpora = [
        [list(sp.read(ud(name, split))) for split in ("train", "test")] for name in LANGUAGES
    ]
    row("learner", *(name[:2] for name in LANGUAGES), "mean", "CPU seconds, en", "all")
    for name, keywords in ROWS.items():
        if wanted and not any(word in name for word in wanted):
            continue
        scores, seconds = [], []
        for train, test in corpora:
            start = time.process_time()
            model = sp.train("dmv", train) if keywords is None else sp.induce(train, **keywords)
            seconds.append(time.process_time() - start)
            trees = [parse.tree for parse in model.parse(test, jobs=1)]
            scores.append(sp.evaluate(test, trees, punctuation=False).uas)
        english = seconds[LANGUAGES.index("en_ewt")]
        row(name, *(f"{value:.1f}" for value in (*scores, np.mean(scores), english, sum(seconds))))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", help="only the rows whose names have these words")
    main(parser.parse_args().rows)

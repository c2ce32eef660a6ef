"""The tagger's accuracy, confidence and cost on each treebank."""

import numpy as np
from common import data, row, table, timed

import semiparse as sp
from semiparse.core.tagging import Tagger

SETS = {
    "craft/train.mrg": "CRAFT",
    "craft/train-500.mrg": "CRAFT",
    "ud/en_ewt/train-500.conllu": "English EWT",
    "ud/wo_wtb/train.conllu": "Wolof WTB",
    "ud/vi_vtb/train.conllu": "Vietnamese VTB",
}


def accuracy_and_confidence(tagger: Tagger, gold: list[sp.Sentence]) -> tuple[str, str]:
    marginals = np.concatenate([tagger.marginals(sentence.words) for sentence in gold])
    right = np.array(tagger.tags)[marginals.argmax(1)] == [tag for s in gold for tag in s.tags]
    return f"{100 * right.mean():.1f}", f"{100 * marginals.max(1).mean():.1f}"


def main() -> None:
    table("training set", "sentences", "CPU seconds", "dev", "test", "mean confidence on test")
    for file, name in SETS.items():
        path = data() / file
        train, dev, test = (
            list(sp.read(path.with_stem(stem))) for stem in (path.stem, "dev", "test")
        )
        tagger, seconds = timed(Tagger().add, train)
        on_dev, _ = accuracy_and_confidence(tagger, dev)
        row(name, len(train), seconds, on_dev, *accuracy_and_confidence(tagger, test))


if __name__ == "__main__":
    main()

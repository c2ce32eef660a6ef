"""Transfer and word classes: accuracy on test sets, and CPU seconds. No target tree is used."""

import argparse
import tempfile
from pathlib import Path

import common
import numpy as np
from common import CODES, LANGUAGES, data, has, row, table, ud

import semiparse as sp


def timed(learn, *arguments, **keywords):
    """A model, and the CPU seconds that it took on one thread, with those of the aligner."""
    return common.timed(learn, *arguments, jobs=1, **keywords)


def scores(model, language, split="test", punctuation=False):
    gold = list(sp.read(ud(language, split)))
    trees = [parse.tree for parse in model.parse(gold, jobs=1)]
    return sp.evaluate(gold, trees, punctuation=punctuation)


def both(model, language):
    found = scores(model, language)
    return f"{found.uas:.1f} / {found.las:.1f}"


def by_language(name, learn, las=True):
    """A row of the UAS on each language, their mean, the mean LAS and the mean time."""
    found = [(scores(model, lang), time) for lang in LANGUAGES for model, time in [learn(lang)]]
    means = np.mean([(own.uas, own.las, time) for own, time in found], 0)
    row(name, *(own.uas for own, _ in found), *(means if las else means[::2]))


def english():
    source, targets = ud("en_ewt", "train"), ["fr_gsd", "de_gsd"]
    table("UAS / LAS", "fr", "de", "CPU seconds")
    model, time = timed(sp.transfer_direct, source)
    row("plain", *(both(model, language) for language in targets), f"{time:.0f}")
    runs = [timed(sp.transfer_direct, source, ud(language, "train")) for language in targets]
    cells = (both(model, language) for (model, _), language in zip(runs, targets, strict=True))
    row("`--target`", *cells, f"{runs[0][1]:.0f}")


def others():
    def rest(language):
        return [ud(name, "train") for name in LANGUAGES if name != language]

    table("UAS", *CODES, "mean", "mean LAS", "CPU seconds")
    by_language("`induce`", lambda name: timed(sp.induce, ud(name, "train")))
    by_language("plain", lambda name: timed(sp.transfer_direct, rest(name)))
    by_language("`--target`", lambda name: timed(sp.transfer_direct, rest(name), ud(name, "train")))


def projection():
    pud = {code: data() / "pud" / f"{code}.conllu" for code in ("en", "fr", "de")}
    targets = {"fr": "fr_gsd", "de": "de_gsd"}

    def words(code):
        return [sentence.words for sentence in sp.read(pud[code])]

    if not has("eflomal", "projection"):
        return
    table("UAS / LAS", *targets, "CPU seconds")
    plain = timed(sp.transfer_direct, pud["en"])
    for name, learn in {
        "direct": lambda code: plain,
        "direct, `--target`": lambda code: timed(sp.transfer_direct, pud["en"], pud[code]),
        "projection": lambda code: timed(sp.transfer_project, pud["en"], pud[code]),
        "projection, two sources": lambda code: timed(
            sp.transfer_project, [pud[other] for other in pud if other != code], pud[code]
        ),
        "projection, no tags": lambda code: timed(sp.transfer_project, pud["en"], words(code)),
    }.items():
        runs = {language: learn(code) for code, language in targets.items()}
        cells = (both(model, language) for language, (model, _) in runs.items())
        row(name, *cells, f"{runs['fr_gsd'][1]:.0f}")


def classes():
    def learn(name):
        return timed(sp.induce, ud(name, "train"), settings={"classes": 32})

    table("UAS", *CODES, "mean", "CPU seconds")
    by_language("`induce`", learn, las=False)


def features():
    table("LAS on dev", "trees", "words of text", "without", "with classes")
    for language, trees in ("en_ewt", 500), ("wo_wtb", 200), ("vi_vtb", 200):
        text = list(sp.read(ud(language, "train")))
        given = list(sp.read(ud(language, "train-500"))) if trees == 500 else text[::5][:trees]
        with tempfile.TemporaryDirectory() as folder:
            sp.induce_classes(text).save(path := Path(folder, "classes.tsv"))
            models = [sp.train("arc", given, settings=s, jobs=1) for s in ({}, {"classes": path})]
        cells = (f"{scores(model, language, 'dev', True).las:.1f}" for model in models)
        row(language, len(given), f"{sum(map(len, text)):,}", *cells)


TABLES = {table.__name__: table for table in (english, others, projection, classes, features)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", help=f"any of {', '.join(TABLES)}; by default all")
    for wanted in parser.parse_args().tables or TABLES:
        TABLES[wanted]()

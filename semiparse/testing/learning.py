"""The contracts of grammars and learners."""

from __future__ import annotations

import io
import json
from collections.abc import Sequence

import numpy as np

from semiparse.core.annotation import agreement
from semiparse.core.data import Tree
from semiparse.core.estimation import Counting, Expecting, Parametric
from semiparse.core.interfaces import Training
from semiparse.core.model import Model
from semiparse.core.options import is_trained, values_of
from semiparse.testing.parsing import answers, knowing, require_same
from semiparse.testing.rig import Broken, Rig, contract, fingerprint, require

_BASES = {"counts": Counting, "expected_counts": Expecting, "multinomials": Parametric}
_FORGETTING = 0.1
"""How much F1 or LAS learning in two steps may lose, on the trees of the first."""


@contract("grammar", lambda grammar: _BASES.keys() & grammar.offers)
def has_what_it_offers(rig: Rig) -> None:
    """It has the methods that learners will call."""
    for offer in sorted(_BASES.keys() & rig.component.offers):
        for name in sorted(_BASES[offer].__abstractmethods__):
            require(hasattr(type(rig.component), name), f"to offer {offer}, it must have {name}")


@contract("grammar")
def knows_if_trained(rig: Rig) -> None:
    """What it learns is kept in fields that are declared as learned."""
    for trial in rig.trials:
        if trial.trainer.learner.needs_examples:
            require(is_trained(trial.model.grammar), "training must fill a field made by learned()")


@contract("grammar")
def survives_a_model_file(rig: Rig) -> None:
    """What `dump` gives can be stored without pickle, and `restore` makes the same model of it."""
    for trial in rig.trials:
        grammar, stored = trial.model.grammar, io.BytesIO()
        data, arrays = grammar.dump()
        try:
            text = json.dumps(data)
            for array in arrays.values():
                np.save(stored, array, allow_pickle=False)
        except (TypeError, ValueError) as error:
            raise Broken(f"dump must give JSON, and arrays of plain values: {error}") from None
        stored.seek(0)
        loaded = {name: np.load(stored) for name in arrays}
        restored = type(grammar)(**values_of(grammar)).restore(json.loads(text), loaded)
        require(values_of(restored) == values_of(grammar), "restore must keep the options")
        again = Model(restored, trial.model.parser)
        pairs = zip(trial.parses(), trial.parses(again), strict=True)
        for one, other in pairs:
            before, after = (answers(parse, again.parser.offers) for parse in (one, other))
            require_same(before, after, "after dump and restore", one.sentence)
        require(fingerprint(restored) == fingerprint(grammar), "a second dump must be the same")


@contract("grammar")
@contract("learner")
def leaves_the_old_grammar(rig: Rig) -> None:
    """Going on from a trained grammar makes a new one, with the same options."""
    for trial in rig.trials:
        old = trial.train(trial.trees[:10])
        before, options = fingerprint(old.grammar), values_of(old.grammar)
        new = trial.train(trial.trees[5:15], old).grammar
        require(fingerprint(old.grammar) == before, "training must not change the old grammar")
        kept = type(new) is type(old.grammar) and values_of(new) == options
        require(kept, "the new grammar must have the class and the options of the old one")


@contract("learner")
def learns_repeatably(rig: Rig) -> None:
    """A seed settles the result, for any number of threads and any iterable of examples."""
    for trial in rig.trials:
        start = trial.trainer.start
        training = Training(start.parser, seed=0, jobs=3)
        again = trial.trainer.learner.learn(start.grammar, list(trial.trees), training)
        require(
            fingerprint(again) == fingerprint(trial.model.grammar),
            "the same seed must give the same grammar, for any number of threads, and from "
            "examples that can be read only once",
        )


def _fit(model: Model, trees: Sequence[Tree]) -> float:
    pairs = zip(trees, model.parse_batch(trees), strict=True)
    return sum(agreement(tree, parse.tree) for tree, parse in pairs) / len(trees)


@contract("learner", lambda learner: learner.incremental and learner.needs_examples)
def remembers_earlier_examples(rig: Rig) -> None:
    """Given new examples alone, it learns them and does not forget the old ones."""
    for trial in rig.trials:
        new = trial.held_out[:1]
        stepwise, at_once = trial.train(new, trial.model), trial.train([*trial.trees, *new])
        learned = fingerprint(stepwise.grammar) != fingerprint(trial.model.grammar)
        require(learned, "an incremental learner must learn from new examples")
        lost = _fit(at_once, trial.trees) - _fit(stepwise, trial.trees)
        require(lost < _FORGETTING, "an incremental learner must keep what the grammar has learned")


@contract("learner", lambda learner: learner.takes_partial)
def learns_from_parts(rig: Rig) -> None:
    """The known parts of a partial tree make a difference."""
    for trial in rig.trials:
        whole, rest = trial.trees[:10], trial.trees[10:20]
        halves = ([knowing(tree, tree.parts[n::2]) for tree in rest] for n in (0, 1))
        models = (trial.train([*whole, *half]) for half in halves)
        differ = len({fingerprint(model.grammar) for model in models}) == 2
        require(differ, "a learner that takes partial trees must use their known parts")

"""What the checks share: the list of contracts, small treebanks, and models trained on them."""

from __future__ import annotations

import functools
import hashlib
import itertools
import json
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import attrs
import numpy as np

from semiparse.core import registry
from semiparse.core.data import Formalism, Sentence, Tree
from semiparse.core.errors import SetupError
from semiparse.core.heads import HeadRules, to_dependencies
from semiparse.core.inputs import Sentences, sentences_of
from semiparse.core.interfaces import Grammar
from semiparse.core.model import Model, ModelLike
from semiparse.core.options import converted, is_trained, options_of
from semiparse.core.parse import Parse, lazy
from semiparse.core.toy_treebank import generate
from semiparse.core.training import Trainer

FORMALISMS: tuple[Formalism, ...] = ("constituency", "dependency")
_HELD_OUT = 10
_LONGEST = 12


class Broken(AssertionError):
    """A component does not keep a contract."""


def require(holds: object, promise: str, sentence: Sentence | None = None) -> None:
    """Raise `Broken`, with what should have been so and where it was not."""
    __tracebackhide__ = True
    if not holds:
        raise Broken(promise if sentence is None else f"{promise}: {' '.join(sentence.words)}")


def close(one: float, other: float, tolerance: float = 1e-4) -> bool:
    """Whether two numbers differ by no more than single precision explains."""
    return math.isclose(one, other, rel_tol=tolerance, abs_tol=tolerance)


class Contract(NamedTuple):
    """A check, and the components that it is for."""

    kind: str | None
    applies: Callable[[Any], object]
    run: Callable[[Rig], None]


CONTRACTS: list[Contract] = []


def contract(
    kind: str | None, applies: Callable[[Any], object] = lambda component: True
) -> Callable[[Callable[[Rig], None]], Callable[[Rig], None]]:
    """List a function as a contract of one kind of component, or of every kind."""

    def listed(run: Callable[[Rig], None]) -> Callable[[Rig], None]:
        CONTRACTS.append(Contract(kind, applies, run))
        return run

    return listed


def toy_trees(formalism: Formalism = "constituency", count: int = 50) -> list[Tree]:
    """Short generated trees with Penn tags, always the same. They are for tests, not figures."""
    return list(_toy_trees(formalism, count))


@functools.cache
def _toy_trees(formalism: Formalism, count: int) -> list[Tree]:
    short = (tree for tree in generate(100 * count, seed=1) if len(tree) <= _LONGEST)
    trees = [
        attrs.evolve(tree, id=f"toy-{n}") for n, tree in zip(range(count), short, strict=False)
    ]
    if formalism == "constituency":
        return list(trees)
    rules = HeadRules.load("penn")
    return [to_dependencies(tree, rules) for tree in trees]


def fingerprint(grammar: Grammar) -> str:
    """A digest of what a grammar has learned."""
    data, arrays = grammar.dump()
    stored = json.loads(json.dumps(data, default=repr), parse_int=float)
    digest = hashlib.sha256(json.dumps(stored, sort_keys=True).encode())
    for name in sorted(arrays):
        digest.update(np.asarray(arrays[name]).tobytes())
    return digest.hexdigest()


@attrs.frozen(eq=False, slots=False)
class Trial:
    """A grammar, a parser and a learner, with trees to learn from and others to parse."""

    trainer: Trainer
    trees: Sequence[Tree]
    held_out: Sequence[Tree]

    @lazy
    def model(self) -> Model:
        """The model that has learned the trees."""
        return self.train(self.trees)

    def train(self, trees: Sequence[Tree], earlier: Model | None = None, jobs: int = 1) -> Model:
        """A new model."""
        return self.trainer.train(trees, earlier=earlier, jobs=jobs)

    @lazy
    def sentences(self) -> list[Sentence]:
        """The held-out trees, a few that were learned, and some awkward sentences."""
        first = self.held_out[0]
        odd = itertools.cycle(["Ωμέγα", "x(y)", "7½", "a b"])
        strange = [next(odd) if word.isalnum() else word for word in first.words]
        return [
            *self.held_out,
            *self.trees[:3],
            *(Sentence(first.words[:n], first.tags[:n], id=f"first-{n}") for n in (1, 2, 3)),
            Sentence(strange, first.tags, id="strange"),
        ]

    def parses(self, model: Model | None = None) -> list[Parse]:
        """New parses of the sentences, made in one batch."""
        return (model or self.model).parse_batch(self.sentences)


class Rig:
    """A component on trial, with the others that it needs. Nothing is trained until asked for."""

    def __init__(
        self,
        kind: str,
        component: Any,
        model: ModelLike | None,
        trees: Sentences | None,
        settings: Mapping[str, Any],
    ) -> None:
        self.kind, self.name = kind, registry.name_of(kind, component)
        self._model, self._trees, self._settings = model, trees, settings
        self.component = self._set_up(component)

    def _set_up(self, component: Any) -> Any:
        if is_trained(component):
            return component
        cls, wanted = type(component), getattr(component, "trial_settings", {})
        own = {k: v for k, v in self._settings.items() if k.replace("-", "_") in options_of(cls)}
        values = converted(cls, {**wanted, **own})
        return attrs.evolve(component, **values) if values else component

    @lazy
    def treebanks(self) -> dict[Formalism | None, list[Tree]]:
        """The trees of each formalism that is to be tried."""
        if self._trees is None:
            return {formalism: toy_trees(formalism) for formalism in FORMALISMS}
        trees = [t for t in sentences_of(self._trees) if isinstance(t, Tree) and t.complete]
        if len(trees) < 2 * _HELD_OUT:
            raise SetupError(f"the checks need at least {2 * _HELD_OUT} whole trees")
        return {trees[0].formalism: trees}

    @lazy
    def trials(self) -> list[Trial]:
        """For each formalism that has one, the first model that can work with the component."""
        found: dict[Formalism | None, Trial] = {}
        refusals = []
        for model in self._models():
            try:
                trainer = self._trainer(model)
                if self._model is not None or self.kind == "grammar":  # else it may download
                    trainer = trainer.for_formalism(next(iter(self.treebanks)))
                formalism = trainer.start.grammar.formalism
                if formalism in found or not (trees := self.treebanks.get(formalism)):
                    continue
                trial = _trial(trainer, trees[:-_HELD_OUT], trees[-_HELD_OUT:])
                trial.model  # noqa: B018
                found[formalism] = trial
            except SetupError as error:
                refusals.append(str(error))
            if len(found) == len(self.treebanks):
                break
        if not found:
            why = refusals[0] if refusals else "Give model= and trees= that suit it."
            raise SetupError(f"no model can try the {self.kind} {self.name!r}. {why}")
        return list(found.values())

    def _models(self) -> Iterator[ModelLike]:
        component = self.component
        if self.kind == "grammar" or self._model is not None:
            yield component if self.kind == "grammar" else self._model  # type: ignore[misc]
            return
        grammars = [cls for _, cls in registry.working("grammar")]
        if self.kind == "parser":
            grammars = [cls for cls in grammars if issubclass(cls, component.grammars)]
        if self.kind == "learner":
            grammars = [cls for cls in grammars if component.needs <= cls.offers]
        role = f"default_{self.kind}"
        own = [cls for cls in grammars if getattr(cls, role, None) == self.name]
        # A component that asks nothing of a grammar may still be meant for just its own.
        yield from (cls() for cls in (own if own and not component.needs else grammars))

    def _trainer(self, model: ModelLike) -> Trainer:
        plan = Trainer.plan(model)
        parts = [
            self.component if kind == self.kind else self._set_up(usual)
            for (kind, _), usual in zip(plan, registry.resolve(plan, None), strict=True)
        ]
        trainer = Trainer.of([("grammar", parts[0])], parts)
        if self.kind == "scorer":
            lacking = self.component.needs - trainer.start.parser.offers - {"gold", "others"}
            if lacking:
                raise SetupError(f"{trainer.start.name} lacks {', '.join(sorted(lacking))}.")
        return trainer


_trials: dict[object, Trial] = {}


def _trial(trainer: Trainer, trees: Sequence[Tree], held_out: Sequence[Tree]) -> Trial:
    """The same for the same components and trees, so that each model is trained once."""
    parts = trainer.start.grammar, trainer.start.parser, trainer.learner
    if is_trained(parts[0]):
        return Trial(trainer, trees, held_out)
    key = *((type(part), repr(part)) for part in parts), *trees, *held_out
    return _trials.setdefault(key, Trial(trainer, trees, held_out))

"""The ``ensemble`` Grammar: its members, and how they are named and stored."""

from __future__ import annotations

import hashlib
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self

import attrs

from semiparse.core import registry
from semiparse.core.data import Formalism
from semiparse.core.errors import SetupError
from semiparse.core.interfaces import Grammar, Learner
from semiparse.core.model import Model
from semiparse.core.modelfile import created, described, filed, unfiled
from semiparse.core.options import is_trained, learned, option, with_settings
from semiparse.core.parse import lazy
from semiparse.core.sharing import sharing
from semiparse.core.training import Trainer

if TYPE_CHECKING:
    from semiparse.core.interfaces import Arrays

_KINDS = ("grammar", "parser", "learner")


class Member(NamedTuple):
    """One model of an ensemble."""

    model: Model
    learner: Learner
    given: bool
    """Whether it came trained, from a file."""

    @staticmethod
    def named(entry: str) -> Member:
        """The member for a name or a file, with any settings, as in ``pcfg:vertical=2``."""
        name, options = with_settings(entry)
        if not name:
            raise SetupError("members must be names or model files, with commas between them")
        plan = Trainer.plan(name)
        trainer = Trainer.of(plan, registry.resolve(plan, options))
        if "marginals" not in trainer.start.parser.offers:
            raise SetupError(f"{name} cannot be in an ensemble: its parser offers no marginals")
        return Member(trainer.start, trainer.learner, is_trained(trainer.start.grammar))

    def for_formalism(self, formalism: Formalism | None) -> Member:
        """The member for one kind of tree, if it can learn either."""
        return self._replace(model=Trainer(self.model, self.learner).for_formalism(formalism).start)

    @property
    def fixed(self) -> bool:
        """Whether it can never learn more, as that would take examples that the ensemble lacks."""
        return self.given and not self.learner.incremental


class Seen(NamedTuple):
    """The examples of the last training."""

    size: int
    digest: str


@attrs.frozen(eq=False, slots=False)
class Ensemble(Grammar):
    """Several models for one kind of tree, combined through their part marginals."""

    default_parser: ClassVar[str] = "combine"
    default_learner: ClassVar[str] = "members"
    offers: ClassVar[frozenset[str]] = frozenset({"members"})

    members: str = option(
        "pcfg,collins,ltag",
        "Names to train and model files to take, with commas between; NAME:KEY=VALUE sets options.",
    )
    trained: tuple[Member, ...] | None = learned()
    seen: Seen | None = learned()

    @property
    def entries(self) -> list[str]:
        """What the option says of each member."""
        if not isinstance(self.members, str):
            raise SetupError(f"members must be one string, with commas, not {self.members!r}")
        return [entry.strip() for entry in self.members.split(",")]

    @lazy
    def team(self) -> tuple[Member, ...]:
        """The trained members or, before training, those that the option names."""
        if self.trained:
            return self.trained
        team = tuple(map(Member.named, self.entries))
        kinds = {m.model.grammar.formalism: e for m, e in zip(team, self.entries, strict=True)}
        kinds = {kind: entry for kind, entry in kinds.items() if kind}
        if len(kinds) > 1:
            clash = " and ".join(f"{entry} is for {kind}" for kind, entry in kinds.items())
            raise SetupError(f"members must be for the same kind of tree, but {clash}")
        return tuple(member.for_formalism(next(iter(kinds), None)) for member in team)

    def for_formalism(self, formalism: Formalism) -> Self:
        told = attrs.evolve(self)
        vars(told)["team"] = tuple(member.for_formalism(formalism) for member in self.team)
        return told

    @property
    def formalism(self) -> Formalism:  # type: ignore[override]
        """That of its members."""
        return self.team[0].model.grammar.formalism

    @property
    def labels_arcs(self) -> bool:  # type: ignore[override]
        """Whether any member does."""
        return any(member.model.grammar.labels_arcs for member in self.team)

    def dump(self) -> tuple[dict[str, Any], Arrays]:
        members = []
        arrays: dict[str, Any] = {}
        for number, (model, learner, given) in enumerate(self.team):
            data, own = model.grammar.dump()
            components = zip(_KINDS, (model.grammar, model.parser, learner), strict=True)
            header = {kind: described(kind, component) for kind, component in components}
            members.append({**header, "given": given, "data": data})
            arrays |= filed(str(number), own)
        return {"members": members, "seen": self.seen}, _merged(arrays)

    @sharing()
    def restore(self, data: dict[str, Any], arrays: Arrays) -> Self:
        team = []
        for number, member in enumerate(data["members"]):
            grammar, parser, learner = (created(kind, member[kind]) for kind in _KINDS)
            grammar = grammar.restore(member["data"], unfiled(str(number), arrays))
            team.append(Member(Model(grammar, parser), learner.suited_to(grammar), member["given"]))
        if len(team) != len(self.entries):
            raise ValueError("it does not hold the members that it names")
        if len({member.model.grammar.formalism for member in team}) > 1:
            raise ValueError("its members are for different kinds of tree")
        seen = Seen(int(data["seen"][0]), str(data["seen"][1])) if data["seen"] else None
        return attrs.evolve(self, trained=tuple(team), seen=seen)


def _merged(arrays: Arrays) -> Arrays:
    """With one object for arrays that are equal, as a shared tagger's are, so it is stored once."""
    first: dict[object, Any] = {}
    return {
        name: first.setdefault((a.dtype.str, a.shape, hashlib.sha256(a.tobytes()).digest()), a)
        for name, a in arrays.items()
    }

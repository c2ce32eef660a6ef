"""Contract checks for components, chosen by what each declares. They need no test framework.

Under pytest::

    @pytest.mark.parametrize("check", testing.contracts(my_plugin), ids=str)
    def test_contract(check):
        check()
"""

from __future__ import annotations

from collections.abc import Mapping
from types import ModuleType
from typing import Any

import attrs

from semiparse.core import registry
from semiparse.core.errors import SetupError
from semiparse.core.inputs import Sentences
from semiparse.core.model import ModelLike
from semiparse.testing import choosing, declarations, learning, parsing  # noqa: F401
from semiparse.testing.rig import CONTRACTS, Broken, Contract, Rig, toy_trees

__all__ = ["Broken", "Check", "contracts", "toy_trees"]


@attrs.frozen(eq=False)
class Check:
    """One contract, for one component. Calling it raises `Broken` if the contract is not kept."""

    _rig: Rig
    _contract: Contract

    @property
    def name(self) -> str:
        """That of the contract."""
        return self._contract.run.__name__

    def __call__(self) -> None:
        __tracebackhide__ = True
        self._contract.run(self._rig)

    def __str__(self) -> str:
        return f"{self._rig.kind}-{self._rig.name}-{self.name}"


def contracts(
    subject: object,
    *,
    model: ModelLike | None = None,
    trees: Sentences | None = None,
    settings: Mapping[str, Any] | None = None,
) -> list[Check]:
    """The checks for a component, for its class, or for each component of a plugin's module.

    Components are tried with ``model``, by default the first registered grammar of each formalism
    that suits them, trained on ``trees``, by default `toy_trees`. ``settings`` go to whichever
    components have those options. A module's components are registered if it is not installed.
    """
    if not isinstance(subject, ModuleType):
        component = subject() if isinstance(subject, type) else subject
        rig = Rig(_kind_of(component), component, model, trees, settings or {})
        own = [c for kind in (None, rig.kind) for c in CONTRACTS if c.kind == kind]
        return [Check(rig, contract) for contract in own if contract.applies(rig.component)]
    entries = list(registry.offered(subject, subject.__name__, ""))
    if not entries:
        raise SetupError(f"{subject.__name__} has no function marked with semiparse.hookimpl")
    for entry in entries:
        if not registry.has(entry.kind, entry.name):
            registry.register(entry.kind, entry.name, entry.load())
        elif (owner := registry.find(entry.kind, entry.name)) is not entry.load():
            raise SetupError(f"the {entry.kind} name {entry.name!r} is taken by {owner.__module__}")
    return [
        check
        for entry in entries
        for check in contracts(entry.load(), model=model, trees=trees, settings=settings)
    ]


def _kind_of(component: object) -> str:
    for kind, base in registry.KINDS.items():
        if isinstance(component, base):
            return kind
    raise SetupError(f"{component!r} is neither a component, its class, nor a plugin's module")

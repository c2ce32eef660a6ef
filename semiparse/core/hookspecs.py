"""The hooks that a plugin implements. Each returns its components by name.

A component is given as a class, or as ``"package.module:Class"`` to be imported on first use.
"""

from __future__ import annotations

from collections.abc import Mapping

import pluggy

hookspec = pluggy.HookspecMarker("semiparse")
hookimpl = pluggy.HookimplMarker("semiparse")

Components = Mapping[str, type | str]


@hookspec
def semiparse_grammars() -> Components | None:
    """Subclasses of `Grammar`."""


@hookspec
def semiparse_parsers() -> Components | None:
    """Subclasses of `Parser`."""


@hookspec
def semiparse_learners() -> Components | None:
    """Subclasses of `Learner`."""


@hookspec
def semiparse_constraints() -> Components | None:
    """Subclasses of `Constraint`."""


@hookspec
def semiparse_scorers() -> Components | None:
    """Subclasses of `Scorer`."""


@hookspec
def semiparse_selectors() -> Components | None:
    """Subclasses of `Selector`."""


@hookspec
def semiparse_oracles() -> Components | None:
    """Subclasses of `Oracle`."""


@hookspec
def semiparse_tokenizers() -> Components | None:
    """Subclasses of `Tokenizer`."""


@hookspec
def semiparse_loops() -> Components | None:
    """Subclasses of `Recipe`."""

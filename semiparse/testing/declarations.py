"""The contracts of every component, and those of tokenizers."""

from __future__ import annotations

import attrs

from semiparse.core.options import converted, options_of, values_of
from semiparse.testing.rig import Rig, contract, require

_UNDECORATED = type(attrs.field())
_DECLARATIONS = frozenset({"needs", "offers", "grammars", "streams", "incremental", "trusts"})
_TEXT = "Dr. Ångström didn't  wait (or did he?).\tIt cost $1.50… 雨 fell!"


@contract(None)
def describes_itself(rig: Rig) -> None:
    """It has a summary, and its declarations are not taken for options."""
    cls = type(rig.component)
    require(cls.__doc__, "the class must have a docstring, whose first line is its summary")
    for name in sorted(_DECLARATIONS & options_of(cls).keys()):
        require(False, f"{name} has become an option; annotate it as a ClassVar, or not at all")
    for name in ("needs", "offers"):
        declared: object = getattr(rig.component, name, frozenset())
        require(isinstance(declared, frozenset), f"{name} must be a frozenset of strings")


@contract(None)
def options_can_be_typed(rig: Rig) -> None:
    """Each option comes back from the text that ``--set`` would be given."""
    cls = type(rig.component)
    undecorated = any(isinstance(value, _UNDECORATED) for value in vars(cls).values())
    require(not undecorated, "a class with options or learned fields must have @attrs.frozen")
    for name, value in values_of(rig.component).items():
        typed = converted(cls, {name: "none" if value is None else str(value)})[name]
        require(typed == value, f"{name} must be a bool, int, float, str or Literal, or else None")


@contract("tokenizer")
def keeps_all_text(rig: Rig) -> None:
    """Words come in order, do not overlap, and leave out nothing but spaces."""
    words = [_TEXT[a:b] for sentence in rig.component.split(_TEXT) for a, b in sentence]
    kept = all(words) and "".join("".join(words).split()) == "".join(_TEXT.split())
    require(kept, f"the words must be all of {_TEXT!r} but its spaces, not {words}")

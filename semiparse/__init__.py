"""Good syntactic parsers from few trees or none. Each name is imported when it is first used."""

from __future__ import annotations

import importlib
from typing import Any

__version__ = "0.1.0"

_MODULES = {
    "data": "Arc ConstituencyTree DependencyTree Sentence Span Tree",
    "errors": "InputError SemiparseError SetupError Waiting",
    "evaluation": "compare evaluate",
    "formats": "read write",
    "formats.brackets": "from_brackets",
    "formats.nltk_trees": "from_nltk to_nltk",
    "hookspecs": "hookimpl",
    "interfaces": "Answer Candidates Grammar Learner Oracle Parser Question Recipe Scorer Selector "
    "Tokenizer Training",
    "loop": "Loop",
    "model": "Model load",
    "options": "learned option",
    "output": "write_parses",
    "parse": "Parse lazy",
    "registry": "create list_plugins register",
    "runs": "learn",
    "selection": "select",
    "training": "assess train",
}
_HOME = {name: module for module, names in _MODULES.items() for name in names.split()}

__all__ = sorted(_HOME)  # noqa: PLE0605


def __getattr__(name: str) -> Any:
    if name not in _HOME:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.core.{_HOME[name]}"), name)


def __dir__() -> list[str]:
    return __all__

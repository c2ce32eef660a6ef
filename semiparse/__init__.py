"""Good syntactic parsers from few trees or none. Each public name loads on its first use."""

import functools
import importlib
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

if TYPE_CHECKING:
    from semiparse.api import *  # noqa: F403
else:

    @functools.cache
    def _homes() -> dict[str, str]:
        """The module of each name in `semiparse.api`, which is read and not run."""
        import ast
        import importlib.util

        api = importlib.util.find_spec(f"{__name__}.api")
        if (source := api.loader.get_source(api.name)) is None:  # installed as bytecode alone
            return dict.fromkeys(importlib.import_module(api.name).__all__, api.name)
        imports = (node for node in ast.parse(source).body if isinstance(node, ast.ImportFrom))
        return {alias.name: node.module for node in imports for alias in node.names}

    def __getattr__(name: str) -> Any:
        if name == "__all__":
            return sorted(_homes())
        if name.startswith("_") or name not in _homes():
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        value = globals()[name] = getattr(importlib.import_module(_homes()[name]), name)
        return value

    def __dir__() -> list[str]:
        return sorted(_homes())

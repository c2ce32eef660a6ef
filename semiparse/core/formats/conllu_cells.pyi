from collections.abc import Callable

def filled(
    text: str, tags: list[str], arcs: list[str] | None, misc: Callable[[int, str], str] | None
) -> str: ...

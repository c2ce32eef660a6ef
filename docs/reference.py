"""Writes commands.md and components.md from the code. With --check, fails if they are stale."""

import inspect
import re
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import click

from semiparse.cli import main
from semiparse.core import registry

NOTE = "<!-- Written from the code by `make reference`. Edit the code, not this page. -->"
SHARED_BY = 4  # an option that so many commands have is described once


def prose(text: str) -> str:
    """Plain text, or a docstring's, as one line of Markdown that may stand in a table."""
    pieces = " ".join(text.replace("``", "`").replace("\b", "").split()).split("`")
    pieces[::2] = [re.sub(r"([\\*<$\[]|\b_|_\b)", r"\\\1", piece) for piece in pieces[::2]]
    return "`".join(pieces).replace("|", r"\|")


def table(header: tuple[str, ...], rows: Iterable[tuple[str, ...]]) -> str:
    lines = [f"| {' | '.join(map(prose, row))} |" for row in [header, *rows]]
    return "\n".join([lines[0], "| --- " * len(header) + "|", *lines[1:]])


def contexts(parent: click.Context) -> Iterator[click.Context]:
    """Those of the commands in a group, and in the groups in it."""
    for name in parent.command.list_commands(parent):
        context = click.Context(parent.command.get_command(parent, name), parent, name)
        yield from contexts(context) if isinstance(context.command, click.Group) else [context]


def options(context: click.Context) -> list[tuple[str, str]]:
    records = (
        p.get_help_record(context) for p in context.command.params if isinstance(p, click.Option)
    )
    return [(f"`{usage}`", meaning) for usage, meaning in filter(None, records)]


def commands() -> Iterator[str]:
    found = list(contexts(click.Context(main, info_name="semiparse")))
    counts = Counter(option for context in found for option in options(context))
    # Two options of one name cannot both be the shared one.
    shared = {usage: text for (usage, text), n in counts.most_common()[::-1] if n >= SHARED_BY}
    names = [context.command_path.partition(" ")[2] for context in found]
    yield "# Commands"
    yield NOTE
    yield (
        "`semiparse COMMAND --help` says the same as this page. Results go to standard output or "
        "to `-o`,\nand messages to standard error. `--set` takes the options of the "
        "[components](components.md)."
    )
    yield " · ".join(f"[{name}](#{name.replace(' ', '-')})" for name in names)
    yield "## Shared options"
    yield table(("option", "meaning"), sorted(shared.items()))
    for name, context in zip(names, found, strict=True):
        yield f"## {name}"
        yield f"    semiparse {name} {' '.join(context.command.collect_usage_pieces(context))}"
        yield from map(prose, inspect.cleandoc(context.command.help or "").split("\n\n"))
        common = [option for option in options(context) if option in shared.items()]
        if own := [option for option in options(context) if option not in common]:
            yield table(("option", "meaning"), own)
        if common:
            yield f"[Shared](#shared-options): {', '.join(prose(usage) for usage, _ in common)}."


def typed(value: Any) -> str:
    text = str(value).lower() if value is None or isinstance(value, bool) else str(value)
    return f"`{text}`" if text else ""


def components() -> Iterator[str]:
    plugins = [plugin for plugin in registry.list_plugins() if plugin["package"] == "semiparse"]
    kinds = {kind: [p for p in plugins if p["kind"] == kind] for kind in registry.KINDS}
    yield "# Components"
    yield NOTE
    yield (
        "These are built in; `semiparse list-plugins` shows those of [plugins](plugins.md) too. "
        "`--set KEY=VALUE`\nsets an option of every component in use that has it, and "
        "`--set NAME.KEY=VALUE` that of one."
    )
    yield "\n".join(
        f"- **{kind.title()}s:** " + ", ".join(f"[{p['name']}](#{kind}-{p['name']})" for p in some)
        for kind, some in kinds.items()
    )
    for kind, some in kinds.items():
        yield f"## {kind.title()}s"
        for plugin in some:
            yield f"### {kind} `{plugin['name']}`"
            yield prose(plugin["summary"])
            if rows := [
                (f"`{o['name']}`", o["type"].replace("|", ", "), typed(o["default"]), o["help"])
                for o in plugin["options"]
            ]:
                yield table(("option", "type", "default", "meaning"), rows)


if __name__ == "__main__":
    for page in (commands, components):
        path, text = Path(__file__).with_name(f"{page.__name__}.md"), "\n\n".join(page()) + "\n"
        if "--check" not in sys.argv:
            path.write_text(text, "utf-8")
        elif not path.exists() or path.read_text("utf-8") != text:
            sys.exit(
                f"docs/{path.name} is stale. Run: make reference (or python docs/reference.py)"
            )

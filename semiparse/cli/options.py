"""Options that mean the same in every command."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import click

Command = Callable[..., None]


def _pairs(_: click.Context, __: click.Parameter, values: tuple[str, ...]) -> dict[str, str]:
    for value in values:
        if "=" not in value:
            raise click.BadParameter(f"{value!r} is not KEY=VALUE")
    return {key.strip(): value.strip() for key, _, value in (v.partition("=") for v in values)}


jobs = click.option(
    "--jobs", type=click.IntRange(1, 1024), metavar="N", help="Threads.  [default: all cores]"
)
seed = click.option(
    "--seed", type=click.IntRange(min=0), default=0, metavar="N", help="Random seed.  [default: 0]"
)
settings = click.option(
    "--set",
    "settings",
    multiple=True,
    metavar="KEY=VALUE",
    callback=_pairs,
    help="Set an option of a component; list-plugins shows them.",
)
output = click.option(
    "-o", "--output", default="-", metavar="OUT", help="Where to write.  [default: standard output]"
)
output_format = click.option(
    "--to", metavar="FORMAT", help="The output's format, if its extension does not say."
)

_READING = {
    "format": {"metavar": "FORMAT", "help": "The input's format, if its extension does not say."},
    "tokenized": {"is_flag": True, "help": "Text is one sentence a line, split at spaces."},
    "tokenizer": {"metavar": "NAME", "help": "The plugin that splits raw text."},
    "tagset": {"metavar": "NAME|FILE", "help": "Conventions of bracketed input.  [default: penn]"},
}


def reading(command: Command) -> Command:
    """Add the options for reading. They arrive as ``reading``, the keywords of `read`."""

    @functools.wraps(command)
    def gathered(**arguments: Any) -> None:
        keywords = {name: arguments.pop(name) for name in _READING}
        command(reading=keywords, **arguments)

    decorated: Command = gathered
    for name, attributes in reversed(_READING.items()):
        decorated = click.option(f"--{name}", **attributes)(decorated)  # type: ignore[arg-type]
    return decorated

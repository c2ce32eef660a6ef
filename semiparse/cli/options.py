"""Options that mean the same in every command."""

from __future__ import annotations

import functools
import inspect
import os
import re
from collections.abc import Callable
from typing import Any

import click

Command = Callable[..., None]


def _pairs(_: click.Context, __: click.Parameter, values: tuple[str, ...]) -> dict[str, str]:
    for value in values:
        if "=" not in value:
            raise click.BadParameter(f"{value!r} is not KEY=VALUE")
    return {key.strip(): value.strip() for key, _, value in (v.partition("=") for v in values)}


_jobs = click.option(
    "--jobs", type=click.IntRange(1, 1024), metavar="N", help="Threads.  [default: all cores]"
)
_scheduler = click.option(
    "--scheduler", metavar="ADDRESS", help="Share the work with this Dask cluster."
)
seed = click.option(
    "--seed", type=click.IntRange(min=0), default=0, metavar="N", help="Random seed.  [default: 0]"
)
_settings = click.option(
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
model_file = click.option(
    "-o", "--output", required=True, metavar="OUT", help="The model file to write."
)
learner = click.option(
    "--learner", metavar="NAME", help="How to learn.  [default: the model's own]"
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


def number(name: str, help: str, least: int = 1, **more: Any) -> Callable[[Command], Command]:
    """An option that takes a whole number."""
    return click.option(name, type=click.IntRange(min=least), metavar="N", help=help, **more)


def jobs(command: Command) -> Command:
    """Add --jobs, and --scheduler, which runs the command in a `cluster` block."""

    @functools.wraps(command)
    def connected(scheduler: str | None, **arguments: Any) -> None:
        if scheduler is not None:
            from semiparse.core.parallel import cluster

            click.get_current_context().with_resource(cluster(scheduler))
        command(**arguments)

    return _jobs(_scheduler(connected))


def _spare(values: list[str], arguments: dict[str, Any]) -> None:
    """Refuse to write over a file that an option names, as in ``dmv:rules=mine.toml``."""
    from semiparse.core.formats.converting import refuse_overwriting

    names = {name for value in values for name in (value, *re.split("[,:=]", value))}
    # A bare word or a number is a choice, and an output may well be named after it.
    files = [n for n in names if re.search(r"/|\.[^\d]", n) and os.path.isfile(n)]  # noqa: PTH113
    for output in filter(None, map(arguments.get, ["output", "report"])):
        refuse_overwriting(files, output)


def reading(command: Command) -> Command:
    """Add the options for reading, which arrive as ``reading``, the keywords of `read`, and --set.

    The tokenizer takes its settings. A command with a ``settings`` parameter gets the others.
    """
    takes_settings = "settings" in inspect.signature(command).parameters

    @functools.wraps(command)
    def gathered(settings: dict[str, str], **arguments: Any) -> None:
        keywords = {name: arguments.pop(name) for name in _READING}
        _spare([keywords["tagset"] or "", *settings.values()], arguments)
        if settings:
            from semiparse.core import options, registry

            name = keywords["tokenizer"] or "default"
            own = options.options_of(registry.find("tokenizer", name))
            keys = [key for key in settings if key.replace("-", "_") in own or not takes_settings]
            keywords["tokenizer"] = registry.create(
                "tokenizer", name, **{key: settings.pop(key) for key in keys}
            )
        command(reading=keywords, **arguments, **({"settings": settings} if takes_settings else {}))

    decorated: Command = _settings(gathered)
    for name, attributes in reversed(_READING.items()):
        decorated = click.option(f"--{name}", **attributes)(decorated)  # type: ignore[arg-type]
    return decorated

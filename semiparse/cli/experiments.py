"""The command that compares strategies."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from semiparse.cli import options
from semiparse.cli.console import say

_Decorator = Callable[[options.Command], options.Command]


def _list(context: click.Context, _: click.Parameter, wanted: bool) -> None:
    if wanted and not context.resilient_parsing:
        from semiparse.core.experiments.plan import shipped
        from semiparse.core.files import read_toml

        for name, path in shipped().items():
            click.echo(f"{name}\n    {read_toml(path)['title']}\n    {path}")
        context.exit()


def _seeds(_: click.Context, __: click.Parameter, text: str | None) -> list[int] | None:
    try:
        return None if text is None else [int(seed) for seed in text.split(",")]
    except ValueError:
        raise click.BadParameter(f"{text!r} is not a list such as 1,2,3") from None


def _files(name: str, help: str) -> _Decorator:
    return click.option(name, multiple=True, metavar="FILE", help=help)


@click.command()
@click.argument("experiment")
@click.option("-o", "--output", "folder", required=True, metavar="DIR", help="For the results.")
@_files("--pool", "The sentences to choose from.")
@_files("--test", "Trees for the curves; they steer nothing.")
@_files("--dev", "Trees that decide which round's model is kept.")
@_files("--labelled", "The seed trees.  [default: drawn from the pool]")
@options.number("--labelled-size", "Draw so many seed trees.")
@options.number("--pool-size", "Draw so many sentences of the pool.")
@click.option("--seeds", metavar="N,N,...", callback=_seeds, help="The random seeds.")
@click.option("--only", multiple=True, metavar="NAME", help="Run this strategy, and the baseline.")
@click.option("--baseline", metavar="NAME", help="The strategy that savings are against.")
@options.number("--rounds", "For every strategy.", least=0)
@options.number("--batch", "For every strategy.")
@options.number("--candidates", "For every strategy.")
@options.number("--assess-every", "For every strategy.")
@click.option(
    "--list",
    is_flag=True,
    is_eager=True,
    expose_value=False,
    callback=_list,
    help="List the shipped experiments.",
)
@options.reading
@options.jobs
def run(
    experiment: str, folder: str, reading: dict[str, Any], settings: dict[str, str], **changes: Any
) -> None:
    """Compare strategies over several seeds. EXPERIMENT is a TOML file, or a shipped one's name.

    Options take the place of what the file says. DIR gets a folder for each run, curves.csv,
    savings.csv and report.html. The same command goes on with an experiment that was stopped.
    """
    from semiparse.core.experiments.plan import SETS
    from semiparse.core.experiments.running import run_experiment
    from semiparse.core.runs import REPORT

    changes |= {name: [Path(file) for file in changes[name]] or None for name in SETS}
    changes |= {name: value for name, value in reading.items() if value}
    click.echo(run_experiment(experiment, folder, settings=settings, **changes))
    say(f"\nThe report is {Path(folder) / REPORT}")

"""The commands that decide what to annotate."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import click

from semiparse.cli import options
from semiparse.cli.console import progress, rounds_shown, say
from semiparse.core.errors import Waiting
from semiparse.core.files import check_writable
from semiparse.core.formats import format_of, read, write
from semiparse.core.formats.converting import refuse_overwriting

_scorer = click.option("--scorer", metavar="NAME", help="[default: tree-entropy]")
_selector = click.option("--selector", metavar="NAME", help="[default: top]")


@click.command()
@click.argument("model_file")
@click.argument("pool")
@click.option("-n", type=click.IntRange(min=1), required=True, help="How many sentences.")
@_scorer
@_selector
@click.option("--exclude", metavar="FILE", multiple=True, help="Sentences to pass over.")
@options.output
@options.output_format
@options.reading
@options.seed
@options.jobs
def select(
    model_file: str,
    pool: str,
    exclude: tuple[str, ...],
    output: str,
    to: str | None,
    reading: dict[str, Any],
    settings: dict[str, str],
    **arguments: Any,
) -> None:
    """Choose the sentences most worth annotating, the most wanted first.

    They are written as text, one a line, or in a format for trees with the model's proposals.
    """
    from semiparse.core import selection

    refuse_overwriting([model_file, pool, *exclude], output, reading["format"])
    check_writable(output)
    written_as = format_of(output, to).name
    known = read(exclude, purpose="words", **reading)
    with progress(read(pool, purpose="words", **reading), "Scoring") as sentences:
        choices = selection.select(
            Path(model_file), sentences, exclude=known, settings=settings, **arguments
        )
    write((choice.proposal for choice in choices), output, format=written_as)


@click.command()
@click.argument("loop")
@click.option(
    "--model", "models", multiple=True, required=True, metavar="NAME", help="Or a model file."
)
@click.option("--labelled", required=True, metavar="FILE", help="The seed trees.")
@click.option("--pool", required=True, metavar="FILE", help="The sentences to choose from.")
@click.option("-o", "--output", "folder", required=True, metavar="DIR", help="The run's folder.")
@click.option("--dev", metavar="FILE", help="Trees that decide which round's model is kept.")
@click.option("--test", metavar="FILE", help="Trees for the curve; they steer nothing.")
@_scorer
@_selector
@click.option("--oracle", metavar="NAME", help="[default: gold]")
@click.option("--rounds", type=click.IntRange(min=0), default=10, metavar="N", help="[default: 10]")
@click.option(
    "--batch",
    type=click.IntRange(min=1),
    default=100,
    metavar="N",
    help="Sentences chosen a round.  [default: 100]",
)
@click.option(
    "--candidates",
    type=click.IntRange(min=1),
    metavar="N",
    help="Sentences scored a round.  [default: 10 batches]",
)
@options.reading
@options.seed
@options.jobs
def learn(
    loop: str,
    models: tuple[str, ...],
    folder: str,
    reading: dict[str, Any],
    settings: dict[str, str],
    **arguments: Any,
) -> None:
    """Grow a training set round by round. LOOP is a method, such as sample-selection.

    DIR gets curve.csv, report.html, the model, and the trees that it was given.
    """
    from semiparse.core import runs

    for name in ("labelled", "pool", "dev", "test"):
        arguments[name] = arguments[name] and read(arguments[name], **reading)
    try:
        with rounds_shown(arguments["rounds"]) as on_round:
            runs.learn(
                loop, models, folder=folder, on_round=on_round, settings=settings, **arguments
            )
    except Waiting as waiting:
        say(str(waiting))
    else:
        say(f"The report is {Path(folder) / runs.REPORT}")

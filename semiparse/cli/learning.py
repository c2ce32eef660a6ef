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


@click.command()
@click.argument("model_file")
@click.argument("pool")
@click.option("-n", type=click.IntRange(min=1), required=True, help="How many sentences.")
@click.option("--scorer", metavar="NAME", help="[default: expected-errors]")
@click.option("--selector", metavar="NAME", help="[default: weighted; with --scorer, top]")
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
    from semiparse import selection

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
@click.option("--scorer", metavar="NAME", help="[default: the loop's]")
@click.option("--selector", metavar="NAME", help="[default: the loop's]")
@click.option("--oracle", metavar="NAME", help="[default: gold, if the loop asks one]")
@click.option("--partial", is_flag=True, help="Ask only about the doubtful parts.")
@options.number("--rounds", "[default: the loop's, or until --budget is spent]", least=0)
@options.number(
    "--batch", "The most sentences chosen a round for each model.  [default: the loop's]"
)
@options.number("--candidates", "Sentences scored a round.  [default: in proportion to the batch]")
@options.number("--budget", "The most to ask the oracle for in all.")
@options.number("--round-budget", "The most to ask the oracle for in a round.")
@click.option(
    "--unit",
    type=click.Choice(["parts", "words", "sentences"]),
    default="parts",
    help="What the budgets count.  [default: parts]",
)
@options.number(
    "--assess-every", "Score --test every N rounds, and at the end.  [default: 1]", default=1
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
    """Grow a training set round by round.

    LOOP is sample-selection, self-training, co-training, corrected-co-training or a plugin's.
    DIR gets curve.csv, report.html, the models, and the trees that they were given. The same
    command goes on with a run that was stopped.
    """
    from semiparse.core import registry, runs

    recipe = registry.find("loop", loop)
    for name in ("labelled", "dev", "test"):
        arguments[name] = arguments[name] and read(arguments[name], **reading)
    if recipe.oracle or arguments["oracle"] or arguments["scorer"]:
        arguments["pool"] = read(arguments["pool"], **reading)
    else:
        arguments["pool"] = read(arguments["pool"], purpose="words", **reading)
    rounds = recipe.rounds if arguments["rounds"] is None else arguments["rounds"]
    try:
        with rounds_shown(rounds) as on_round:
            done = runs.learn(
                loop, models, folder=folder, on_round=on_round, settings=settings, **arguments
            )
    except Waiting as waiting:
        say(str(waiting))
    else:
        say(f"Kept {runs.kept_rounds(done)}.")
        say(f"The report is {Path(folder) / runs.REPORT}")

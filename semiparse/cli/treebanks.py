"""Commands that work on files of sentences and trees: convert, check and show."""

from __future__ import annotations

import itertools
import shutil
from typing import Any

import click

from semiparse.cli import options
from semiparse.cli.console import say
from semiparse.core.errors import InputError
from semiparse.core.files import write_text
from semiparse.core.formats import checking, converting, files_of

_SHOWN = 20


@click.command()
@click.argument("source", metavar="IN")
@click.argument("output", metavar="OUT")
@options.output_format
@click.option(
    "--heads",
    metavar="auto|learn|penn|FILE",
    help="The head table that turns brackets into dependencies.  [default: auto]",
)
@click.option("--save-heads", metavar="FILE", help="Write that table as TOML, to edit and reuse.")
@options.reading
def convert(source: str, output: str, reading: dict[str, Any], **writing: str | None) -> None:
    """Write the sentences of IN, a file or a folder, in the format of OUT.

    In CoNLL-U or CoNLL-X, constituency trees become dependency trees.
    """
    count = converting.convert(source, output, **writing, **reading)
    if output != "-":
        say(f"Wrote {count:,} sentence{'s' * (count != 1)} to {output}")


@click.command()
@click.argument("paths", metavar="FILE...", nargs=-1, required=True)
@options.reading
def check(paths: tuple[str, ...], reading: dict[str, Any]) -> None:
    """Find the faults in treebanks, texts and models, and count what they hold.

    The exit status is 1 if there is any fault.
    """
    sound = True
    for path in paths:
        try:
            files = files_of(path, reading["format"])
        except InputError as error:
            say(f"Error: {error}")
            files, sound = [], False
        for file in files:
            findings = checking.check(file, **reading)
            for fault in findings.faults:
                say(f"Error: {fault}")
                sound = False
            click.echo(findings)
            for hint in findings.hints:
                say(f"Hint: {findings.name}: {hint}")
    if not sound:
        raise click.exceptions.Exit(1)


@click.command()
@click.argument("path", metavar="FILE")
@options.output
@click.option("--svg", is_flag=True, help="Draw as SVG, as is done when OUT ends in .svg.")
@click.option("-s", "--sentence", metavar="NUMBER|ID", help="The first sentence to draw.")
@click.option(
    "-n",
    "count",
    type=click.IntRange(1, 1_000_000),
    metavar="N",
    help=f"How many sentences to draw.  [default: {_SHOWN}, or 1 with --sentence]",
)
@options.reading
def show(
    path: str,
    output: str,
    svg: bool,
    sentence: str | None,
    count: int | None,
    reading: dict[str, Any],
) -> None:
    """Draw trees in the terminal or as SVG."""
    from semiparse.core.drawing import to_svg, to_text

    svg = svg or output.lower().endswith(".svg")
    if not (svg or output == "-" or output.lower().endswith(".txt")):
        raise click.BadParameter("the name must end in .svg or .txt", param_hint="-o")
    converting.refuse_overwriting(path, output, reading["format"])
    sentences = converting.read_from(path, sentence or "1", **reading)
    trees = list(itertools.islice(sentences, count or (1 if sentence else _SHOWN)))
    more = not (count or sentence) and next(sentences, None) is not None
    width = shutil.get_terminal_size().columns
    drawings = [to_svg(trees)] if svg else [to_text(tree, width) for tree in trees]
    with write_text(output) as stream:
        stream.write("\n\n".join(drawing.rstrip("\n") for drawing in drawings) + "\n")
    if more:
        say(f"These are the first {_SHOWN} sentences; -n and --sentence choose others.")

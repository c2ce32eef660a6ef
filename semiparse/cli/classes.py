"""The command that finds word classes."""

from __future__ import annotations

from typing import Any

import click

from semiparse.cli import options
from semiparse.cli.console import progress
from semiparse.core.classes.table import CLASSES, MAX_CLASSES
from semiparse.core.files import check_writable, extension_of
from semiparse.core.formats import FORMATS, read
from semiparse.core.formats.converting import refuse_overwriting


@click.command()
@click.argument("files", metavar="TEXT...", nargs=-1, required=True)
@options.output
@click.option(
    "-n",
    type=click.IntRange(2, MAX_CLASSES),
    default=CLASSES,
    metavar="N",
    help=f"How many classes.  [default: {CLASSES}]",
)
@options.reading
def classes(files: tuple[str, ...], output: str, n: int, reading: dict[str, Any]) -> None:
    """Sort the words of some text into classes, and write each word, a tab and its class.

    Give the file to train or induce with --set classes=FILE.
    """
    from semiparse.core.classes.clustering import induce_classes

    check_writable(output)
    refuse_overwriting(files, output, reading["format"])
    if any(extension_of(output) in known.extensions for known in FORMATS if known.formalism):
        raise click.UsageError(f"{output} names a treebank; end the name of the classes in .tsv")
    with progress(read(files, purpose="tags", **reading), "Reading") as sentences:
        found = induce_classes(sentences, n)
    found.save(output)

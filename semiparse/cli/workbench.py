"""The commands of the workbench."""

from __future__ import annotations

import json
import shlex
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import attrs
import click

from semiparse.cli import options
from semiparse.cli.console import say
from semiparse.core.formats import read

if TYPE_CHECKING:
    from semiparse.workbench.progress import Status

_folder = click.argument("folder", metavar="DIR")


@click.command()
@_folder
@click.argument("files", metavar="[FILE]...", nargs=-1)
@click.option(
    "--formalism",
    type=click.Choice(["dependency", "constituency"]),
    help="[default: that of the models or trees given, or else dependency]",
)
@click.option("--labelled", metavar="FILE", multiple=True, help="Seed trees, to train on.")
@click.option("--review", is_flag=True, help="The trees in FILE are proposals, to be corrected.")
@click.option(
    "--model",
    "models",
    multiple=True,
    metavar="NAME",
    help="Or a model file to start from. With two, corrected co-training.",
)
@click.option(
    "--dev", metavar="N|FILE", help="Sentences for the curve.  [default: up to 50 of FILE]"
)
@click.option(
    "--test", metavar="N|FILE", help="Sentences that steer nothing.  [default: up to 100]"
)
@click.option("--labels", metavar="FILE", help="The labels allowed, one a line.  [default: UD's]")
@click.option("--tags", metavar="FILE", help="The tags allowed, one a line.  [default: UD's]")
@click.option(
    "--overlap",
    type=click.FloatRange(0, 1),
    metavar="SHARE",
    help="The share of sentences that get two annotators.  [default: 0]",
)
@click.option("--scorer", metavar="NAME", help="[default: the loop's]")
@click.option("--selector", metavar="NAME", help="[default: the loop's]")
@click.option("--add", is_flag=True, help="Add text to a workbench, or change its settings.")
@options.reading
@options.seed
@options.jobs
def init(
    folder: str,
    files: tuple[str, ...],
    labelled: tuple[str, ...],
    reading: dict[str, Any],
    settings: dict[str, str],
    **arguments: Any,
) -> None:
    """Make a workbench in DIR, from raw text or a treebank."""
    from semiparse.workbench import project

    for split in ("dev", "test"):
        if (given := arguments[split]) is not None:
            counted = given.removeprefix("-").isdecimal()
            arguments[split] = int(given) if counted else read(given, **reading)
    text, seeds = read(files, **reading), read(labelled, **reading)
    made = project.init(folder, text, labelled=seeds, settings=settings, **arguments)
    say("\n".join(_splits(made)))
    say(f"Next: semiparse annotate {shlex.quote(folder)}")


@click.command()
@_folder
@click.option(
    "--port", type=click.IntRange(0, 65535), metavar="N", help="[default: 8765, or any free]"
)
@click.option("--no-browser", is_flag=True, help="Do not open the page.")
@click.option("--as", "annotator", metavar="NAME", help="Your name.  [default: your login]")
@click.option(
    "--host",
    default="127.0.0.1",
    metavar="ADDRESS",
    help="Where to listen. Beyond loopback, annotators need tokens.  [default: 127.0.0.1]",
)
@click.option("--url", metavar="URL", help="The address that others use, as behind a proxy.")
@click.option("--invite", metavar="NAME", multiple=True, help="Print a new token, and exit.")
@click.option("--revoke", metavar="NAME", multiple=True, help="Withdraw a token, and exit.")
@click.option(
    "--jobs",
    type=click.IntRange(1, 1024),
    metavar="N",
    help="Threads for retraining.  [default: 1]",
)
def annotate(
    folder: str,
    no_browser: bool,
    invite: tuple[str, ...],
    revoke: tuple[str, ...],
    **arguments: Any,
) -> None:
    """Annotate in a browser, while the parser learns."""
    if not (invite or revoke):
        from semiparse.workbench import server

        server.annotate(folder, browser=not no_browser, **arguments)
        return
    from semiparse.workbench.access import issue_token, revoke_token
    from semiparse.workbench.store import Store

    with Store(folder) as store:
        for name in revoke:
            revoke_token(store, name)
        for name in invite:
            click.echo(f"{name}\t{issue_token(store, name)}")
    if invite:
        say("A token is shown only this once. The page asks each annotator for theirs.")


@click.command()
@_folder
@click.option("--json", "as_json", is_flag=True, help="Write every figure as JSON.")
def status(folder: str, as_json: bool) -> None:
    """Say how far a workbench has come."""
    from semiparse.workbench import progress

    found = progress.status(folder)
    click.echo(json.dumps(attrs.asdict(found), indent=2) if as_json else "\n".join(_report(found)))


@click.command()
@_folder
@click.option("-o", "--output", metavar="FOLDER", help="Where to write the treebank and the model.")
@click.option("--backup", metavar="FILE", help="Copy the whole workbench to a new file.")
@options.jobs
def export(folder: str, output: str | None, backup: str | None, jobs: int | None) -> None:
    """Write a workbench's trees by split, who made them, and its model."""
    from semiparse.workbench import exporting
    from semiparse.workbench.store import Store

    if not (output or backup):
        raise click.UsageError("Give -o FOLDER, --backup FILE or both.")
    if backup:
        with Store(folder) as store:
            store.back_up(backup)
    if output:
        counts = exporting.export(folder, output, jobs=jobs)
        for name, count in counts.items():
            say(f"{count:>9,}  {output.rstrip('/')}/{name}")
        if all("/" in name for name in counts):
            say("No tree has been accepted yet.")


def _splits(found: Status) -> Iterator[str]:
    yield f"A {found.formalism} workbench, training {' and '.join(found.models) or 'nothing'}."
    yield " " * 5 + "".join(f"{kind:>12}" for kind in found.splits["train"])
    for split, counts in found.splits.items():
        yield f"{split:5}" + "".join(f"{count:>12,}" for count in counts.values())


def _report(found: Status) -> Iterator[str]:
    yield from _splits(found)
    if found.flagged:
        yield f"Flagged: {found.flagged:,}"
    for row in found.annotators:
        yield f"{row['name']}: {row['accepted']:,} accepted, {row['minutes']:,.0f} minutes"
    for row in found.agreement:
        line = f"{' and '.join(row['annotators'])} share {row['sentences']:,}"
        if row["labelled"] is not None:
            shares = (f"{row[key]:.1f}% {key}" for key in ("labelled", "unlabelled", "tags"))
            line += f"; agreement: {', '.join(shares)}"
        yield line
    for last in found.curve[-1:]:
        score = (
            "no dev trees to score it on"
            if last["score"] is None
            else f"dev {found.metric} {last['score']:.2f}"
        )
        yield f"The model has learned from {last['sentences']:,} sentences; {score}."
